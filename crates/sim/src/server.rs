//! The WebSocket server and the timer around the core.

use crate::{Args, ConnectionId, Output, Simulator};
use anyhow::Context;
use futures_util::{SinkExt, StreamExt};
use std::collections::HashMap;
use std::io::Write;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_tungstenite::tungstenite::handshake::server::{
    Callback, ErrorResponse, Request, Response,
};
use tokio_tungstenite::tungstenite::http::{StatusCode, Uri, header};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Message, Utf8Bytes};

const MAX_CONNECTIONS: usize = 256;
const MAX_FRAME_BYTES: usize = 1 << 20;
/// A client that falls this far behind is dropped.
const MAX_UNSENT_FRAMES: usize = 16_384;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

enum Event {
    Opened(Client, oneshot::Sender<ConnectionId>),
    Frame(ConnectionId, Utf8Bytes),
    Closed(ConnectionId),
}

/// Dropping it cuts the socket, even in the middle of a write.
struct Client {
    frames: mpsc::Sender<String>,
    _keep_open: oneshot::Sender<()>,
}

/// Serves the simulator until SIGINT or SIGTERM.
pub fn run(args: Args) -> anyhow::Result<()> {
    let (map, config) = args.world()?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut terminate = signal(SignalKind::terminate())?;
        let listener = TcpListener::bind(&args.listen)
            .await
            .with_context(|| format!("cannot listen on {}", args.listen))?;
        writeln!(std::io::stdout(), "ready: ws://{}", listener.local_addr()?)?;
        tokio::select! {
            () = serve(listener, Simulator::new(map, config)) => {}
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
        Ok(())
    })
}

/// Serves a simulator on a listener until the future is dropped.
pub async fn serve(listener: TcpListener, simulator: Simulator) {
    let (events, inbox) = mpsc::channel(256);
    tokio::join!(accept(listener, events), drive(simulator, inbox));
}

async fn drive(mut simulator: Simulator, mut inbox: mpsc::Receiver<Event>) {
    let started = Instant::now();
    let mut clients = HashMap::new();
    let mut events = Vec::new();
    loop {
        let wake = simulator.next_wake();
        tokio::select! {
            _ = inbox.recv_many(&mut events, 256) => {}
            () = sleep_until(started + wake.unwrap_or_default()), if wake.is_some() => {
                // After a stall, heartbeats already in a socket must be heard before the deadman looks.
                tokio::task::yield_now().await;
                events.extend(std::iter::from_fn(|| inbox.try_recv().ok()).take(256));
            }
        }
        let now = started.elapsed();
        for event in events.drain(..) {
            match event {
                Event::Opened(client, reply) => {
                    let id = simulator.connect(now);
                    clients.insert(id, client);
                    let _ = reply.send(id);
                }
                Event::Frame(id, text) => simulator.receive(id, &text, now),
                Event::Closed(id) => {
                    clients.remove(&id);
                    simulator.disconnect(id);
                }
            }
        }
        if simulator.next_wake().is_some_and(|wake| wake <= now) {
            simulator.advance(now);
        }
        while let Some(output) = simulator.poll_output() {
            let (id, open) = match output {
                Output::Send(id, text) => {
                    (id, clients.get(&id).is_some_and(|it| it.frames.try_send(text).is_ok()))
                }
                Output::Close(id) => (id, false),
            };
            if !open {
                clients.remove(&id);
            }
        }
        // Lets the sockets work even when the timer is always due.
        tokio::task::yield_now().await;
    }
}

async fn accept(listener: TcpListener, events: mpsc::Sender<Event>) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                let Ok(place) = places.clone().try_acquire_owned() else { continue };
                let events = events.clone();
                tokio::spawn(async move {
                    if let Err(error) = converse(stream, events).await {
                        tracing::debug!(%error, "a connection failed");
                    }
                    drop(place);
                });
            }
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

async fn converse(stream: TcpStream, events: mpsc::Sender<Event>) -> anyhow::Result<()> {
    stream.set_nodelay(true)?;
    let config = WebSocketConfig::default()
        .read_buffer_size(4096)
        .max_message_size(Some(MAX_FRAME_BYTES))
        .max_frame_size(Some(MAX_FRAME_BYTES));
    let handshake =
        tokio_tungstenite::accept_hdr_async_with_config(stream, LocalPagesOnly, Some(config));
    let (mut sink, mut source) = timeout(HANDSHAKE_TIMEOUT, handshake).await??.split();

    let (frames, mut outgoing) = mpsc::channel(MAX_UNSENT_FRAMES);
    let (_keep_open, dropped) = oneshot::channel();
    let (reply, id) = oneshot::channel();
    events.send(Event::Opened(Client { frames, _keep_open }, reply)).await?;
    let id = id.await?;

    let read = async {
        while let Some(message) = source.next().await {
            if let Message::Text(text) = message? {
                events.send(Event::Frame(id, text)).await?;
            }
        }
        anyhow::Ok(())
    };
    let write = async {
        while let Some(text) = outgoing.recv().await {
            sink.feed(Message::text(text)).await?;
            if outgoing.is_empty() {
                sink.flush().await?;
            }
        }
        anyhow::Ok(())
    };
    let outcome = tokio::select! {
        outcome = read => outcome,
        outcome = write => outcome,
        _ = dropped => Ok(()),
    };
    events.send(Event::Closed(id)).await?;
    outcome
}

/// A browser lets any web page open a WebSocket to this machine, but says which page it was.
struct LocalPagesOnly;

impl Callback for LocalPagesOnly {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        if request
            .headers()
            .get_all(header::ORIGIN)
            .iter()
            .all(|origin| is_loopback(origin.as_bytes()))
        {
            return Ok(response);
        }
        let mut refusal =
            ErrorResponse::new(Some("Only pages on this machine may use the simulator.\n".into()));
        *refusal.status_mut() = StatusCode::FORBIDDEN;
        Err(refusal)
    }
}

fn is_loopback(origin: &[u8]) -> bool {
    Uri::try_from(origin).ok().as_ref().and_then(Uri::host).is_some_and(|host| {
        host.eq_ignore_ascii_case("localhost")
            || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    })
}
