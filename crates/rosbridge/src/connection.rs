//! One WebSocket to the bridge, opened again whenever it ends.

use crate::{fragments::Fragments, non_finite};
use futures_util::{SinkExt, StreamExt};
use std::{str::FromStr, time::Duration};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, timeout};
use tokio_tungstenite::tungstenite::{self, Message, http::Uri, protocol::WebSocketConfig};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};

/// Room for a map of 5,000 by 5,000 cells.
const MAX_MESSAGE_BYTES: usize = 128 << 20;
const CONNECT_WITHIN: Duration = Duration::from_secs(4);
const WRITE_WITHIN: Duration = Duration::from_secs(2);
const FIRST_RETRY: Duration = Duration::from_millis(50);
const SLOWEST_RETRY: Duration = Duration::from_secs(2);

type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// A bridge's address. It shows only host and port, since a URL may carry a secret.
#[derive(Clone)]
pub struct Endpoint(Uri);

impl Endpoint {
    pub fn port(&self) -> u16 {
        self.0.port_u16().unwrap_or(if self.0.scheme_str() == Some("wss") { 443 } else { 80 })
    }
}

impl FromStr for Endpoint {
    type Err = String;

    fn from_str(url: &str) -> Result<Self, String> {
        let uri =
            url.parse::<Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("ws" | "wss")));
        uri.map(Self)
            .ok_or_else(|| "a rosbridge URL looks like ws://robot:9090 or wss://robot".into())
    }
}

impl std::fmt::Display for Endpoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (scheme, host) = (self.0.scheme_str(), self.0.host());
        write!(f, "{}://{}:{}", scheme.unwrap_or_default(), host.unwrap_or_default(), self.port())
    }
}

/// Writes to one opening of a connection, so that nothing queued for it can reach the next.
/// Dropping it closes that opening, and another follows.
pub type Sender = mpsc::UnboundedSender<String>;

#[derive(Debug)]
pub enum Event {
    Opened(Sender),
    Text(String),
    /// What came and could not be passed on, in a few words.
    Dropped(&'static str),
    /// Also after each failed attempt to open, with its cause.
    Closed(String),
}

/// Runs until `events` is closed. Each event carries `tag`.
pub async fn keep_connected<T: Copy>(endpoint: Endpoint, tag: T, events: mpsc::Sender<(T, Event)>) {
    let mut pause = FIRST_RETRY;
    loop {
        let began = Instant::now();
        let ended = match open(&endpoint).await {
            Ok(socket) => pump(socket, tag, &events).await,
            Err(cause) => Err(cause),
        };
        let cause = ended.clone().err().unwrap_or_else(|| "replaced".into());
        if events.send((tag, Event::Closed(cause))).await.is_err() {
            return;
        }
        if ended.is_ok() || began.elapsed() > CONNECT_WITHIN {
            pause = FIRST_RETRY;
        } else {
            sleep(pause).await;
            pause = SLOWEST_RETRY.min(pause * 2);
        }
    }
}

async fn open(endpoint: &Endpoint) -> Result<Socket, String> {
    let config = WebSocketConfig::default()
        .read_buffer_size(4096)
        .max_message_size(Some(MAX_MESSAGE_BYTES))
        .max_frame_size(Some(MAX_MESSAGE_BYTES));
    let no_delay = true;
    let connect = tokio_tungstenite::connect_async_with_config(&endpoint.0, Some(config), no_delay);
    let opened = timeout(CONNECT_WITHIN, connect).await.map_err(|_| "no answer")?;
    let (socket, _) = opened.map_err(|error| error.to_string())?;
    // Once we give a connection up, the kernel must not go on retransmitting a goal on it.
    socket.get_ref().get_ref().set_zero_linger().map_err(|error| error.to_string())?;
    Ok(socket)
}

/// What is queued leaves in one write, so that a goal does not wait behind its speed limit's.
async fn write_all(
    socket: &mut Socket,
    first: String,
    queued: &mut mpsc::UnboundedReceiver<String>,
) -> tungstenite::Result<()> {
    socket.feed(Message::text(first)).await?;
    while let Ok(text) = queued.try_recv() {
        socket.feed(Message::text(text)).await?;
    }
    socket.flush().await
}

/// `Ok` when our side ended it.
async fn pump<T: Copy>(
    mut socket: Socket,
    tag: T,
    events: &mpsc::Sender<(T, Event)>,
) -> Result<(), String> {
    let (sender, mut outgoing) = mpsc::unbounded_channel();
    let mut fragments = Fragments::default();
    let mut event = Some(Event::Opened(sender));
    loop {
        // Writing goes on while the reader is behind, so that a stop never waits for it.
        tokio::select! {
            biased;
            text = outgoing.recv() => {
                let Some(text) = text else { return Ok(()) };
                let written = timeout(WRITE_WITHIN, write_all(&mut socket, text, &mut outgoing)).await;
                written.map_err(|_| "the bridge reads nothing")?.map_err(|error| error.to_string())?;
            }
            room = events.reserve(), if event.is_some() => match room.ok().zip(event.take()) {
                Some((room, event)) => room.send((tag, event)),
                None => return Ok(()),
            },
            message = socket.next(), if event.is_none() => match message {
                Some(Ok(Message::Text(text))) => {
                    event = match fragments.whole(text.as_str().into(), MAX_MESSAGE_BYTES) {
                        Ok(whole) => whole.map(non_finite::as_null).map(Event::Text),
                        Err(what) => Some(Event::Dropped(what)),
                    };
                }
                Some(Ok(Message::Binary(_))) => event = Some(Event::Dropped("a binary frame")),
                Some(Ok(_)) => {}
                Some(Err(error)) => return Err(error.to_string()),
                None => return Err("the bridge closed the connection".into()),
            },
        }
    }
}
