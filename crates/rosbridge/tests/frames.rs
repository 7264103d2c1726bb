//! Result shapes of each bridge and distribution, and messages that arrive in fragments.

use futures_util::SinkExt;
use rosbridge::{ActionResult, Event, Incoming};
use serde_json::json;

#[test]
fn a_result_is_read_in_each_of_its_shapes() {
    let ended = |status, values| Some(ActionResult::Ended { status, values });
    for (fields, expected) in [
        (
            r#""result": true, "status": 6, "values": {"error_code": 204}"#,
            ended(Some(6), json!({"error_code": 204})),
        ),
        (
            r#""result": true, "status": 4, "values": {"result": {}}"#,
            ended(Some(4), json!({"result": {}})),
        ),
        (
            r#""result": true, "values": {"status": 5, "result": {"a": 1}}"#,
            ended(Some(5), json!({"a": 1})),
        ),
        (r#""result": true, "status": "4", "values": {}"#, ended(None, json!({}))),
        (
            r#""result": false, "status": 4, "values": "No server""#,
            Some(ActionResult::BridgeError("No server".into())),
        ),
        (r#""result": "yes""#, None),
    ] {
        let text = format!(r#"{{"op": "action_result", "id": "g", {fields}}}"#);
        let result = Incoming::parse(&text).map(|frame| match frame {
            Incoming::Result { result, .. } => result,
            other => panic!("{other:?}"),
        });
        assert_eq!(result, expected, "{text}");
    }
}

#[tokio::test]
async fn interleaved_fragments_are_joined_and_what_is_dropped_is_told() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = format!("ws://{}", listener.local_addr().unwrap()).parse().unwrap();
    let (events, mut queue) = tokio::sync::mpsc::channel(8);
    tokio::spawn(rosbridge::keep_connected(endpoint, (), events));
    let mut bridge =
        tokio_tungstenite::accept_async(listener.accept().await.unwrap().0).await.unwrap();
    let fragments = [
        (0, 0, "lost"),
        (0, 2, "gap"),
        (0, 0, "one "),
        (1, 0, "[Na"),
        (0, 1, "whole "),
        (1, 1, "N"),
        (0, 2, "message"),
        (1, 2, "]"),
    ];
    for (id, num, data) in fragments {
        let frame = format!(
            r#"{{"op": "fragment", "id": "{id}", "data": "{data}", "num": {num}, "total": 3.9}}"#
        );
        bridge.send(frame.into()).await.unwrap();
    }
    bridge.send(vec![0_u8].into()).await.unwrap();
    let Some((_, Event::Opened(_sender))) = queue.recv().await else { panic!() };
    for expected in [
        r#"Dropped("a message that lacks a fragment")"#,
        r#"Text("one whole message")"#,
        r#"Text("[null]")"#,
        r#"Dropped("a binary frame")"#,
    ] {
        assert_eq!(format!("{:?}", queue.recv().await.unwrap().1), expected);
    }
}
