use crate::rig::{CORNER, stamped};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use sim::{Config, Simulator};
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream};
use tokio_tungstenite::tungstenite::{ClientRequestBuilder, Error, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};

type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

async fn start() -> ClientRequestBuilder {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("ws://{}", listener.local_addr().unwrap());
    let simulator = Simulator::new(site::Map::arena(), Config { speed: 50.0, ..Config::default() });
    tokio::spawn(sim::serve(listener, simulator));
    ClientRequestBuilder::new(url.parse().unwrap())
}

/// `None` once the socket has closed.
async fn next(socket: &mut Socket) -> Option<Message> {
    tokio::time::timeout(Duration::from_secs(60), socket.next()).await.expect("a frame comes")?.ok()
}

async fn ask(socket: &mut Socket, frame: Value) -> Value {
    socket.send(Message::text(frame.to_string())).await.unwrap();
    serde_json::from_str(next(socket).await.unwrap().to_text().unwrap()).unwrap()
}

async fn set_fault(socket: &mut Socket, name: &str) {
    let frame = json!({"op": "call_service", "service": "/sim/set_fault", "args": {"name": name, "value": true}});
    assert_eq!(ask(socket, frame).await["result"], true);
}

#[tokio::test]
async fn a_goal_runs_over_a_socket_that_can_go_deaf_and_be_dropped() {
    let server = start().await;
    let (mut client, _) = connect_async(server.clone()).await.unwrap();
    let (mut control, _) = connect_async(server).await.unwrap();
    let goal = json!({"op": "send_action_goal", "id": "g", "action": "/navigate_to_pose",
                      "action_type": "nav2_msgs/action/NavigateToPose", "args": {"pose": stamped(CORNER)}});
    assert_eq!(ask(&mut client, goal).await["status"], 4);

    set_fault(&mut control, "deaf").await;
    client.send(Message::Ping("there?".into())).await.unwrap();
    assert!(next(&mut client).await.unwrap().is_pong());

    set_fault(&mut control, "drop_connections").await;
    assert_eq!(next(&mut client).await, None);
}

#[tokio::test]
async fn only_pages_on_this_machine_may_connect() {
    let server = start().await;
    for (origin, allowed) in [
        ("http://localhost:8080", true),
        ("http://127.0.0.1", true),
        ("http://[::1]:3000", true),
        ("https://example.com", false),
        ("http://localhost.example.com", false),
        ("http://127.0.0.1.example.com", false),
        ("null", false),
    ] {
        match connect_async(server.clone().with_header("Origin", origin)).await {
            Ok(_) => assert!(allowed, "{origin}"),
            Err(Error::Http(response)) => assert!(!allowed && response.status() == 403, "{origin}"),
            Err(error) => panic!("{origin}: {error}"),
        }
    }
}
