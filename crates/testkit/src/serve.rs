//! Puts a [`World`] on a real WebSocket, in real time, for the real daemon.

use crate::bridge::{Connection, World};
use futures_util::{SinkExt, StreamExt};
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

/// One thread for every robot, so that a benchmark leaves the other core to the daemon.
static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap());

struct Shared<W> {
    world: W,
    sockets: HashMap<Connection, mpsc::UnboundedSender<String>>,
    started: Instant,
}

/// Serves until dropped.
pub struct Served<W> {
    pub url: String,
    shared: Arc<Mutex<Shared<W>>>,
    _task: JoinSet<()>,
}

fn act<W: World, T>(shared: &Mutex<Shared<W>>, act: impl FnOnce(&mut W, Duration) -> T) -> T {
    let Shared { world, sockets, started } = &mut *shared.lock().unwrap();
    let value = act(world, started.elapsed());
    for (connection, frame) in world.bridge().outbox.drain(..) {
        match frame {
            Some(text) => drop(sockets.get(&connection).map(|socket| socket.send(text))),
            None => drop(sockets.remove(&connection)),
        }
    }
    value
}

impl<W: World + Send + 'static> Served<W> {
    pub fn start(world: W, advance_every: Duration) -> Self {
        let listener = RUNTIME.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("ws://{}", listener.local_addr().unwrap());
        let shared = Arc::new(Mutex::new(Shared {
            world,
            sockets: HashMap::new(),
            started: Instant::now(),
        }));
        let (mut task, state) = (JoinSet::new(), shared.clone());
        let serve = async move {
            let (mut ticks, mut clients) = (tokio::time::interval(advance_every), JoinSet::new());
            ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Skip);
            loop {
                tokio::select! {
                    _ = ticks.tick() => act(&state, W::advance),
                    Ok((stream, _)) = listener.accept() => drop(clients.spawn(talk(stream, state.clone()))),
                }
            }
        };
        task.spawn_on(serve, RUNTIME.handle());
        Self { url, shared, _task: task }
    }

    pub fn with<T>(&self, look: impl FnOnce(&mut W, Duration) -> T) -> T {
        act(&self.shared, look)
    }
}

async fn talk<W: World>(stream: TcpStream, shared: Arc<Mutex<Shared<W>>>) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    let connection = act(&shared, |world, _| world.bridge().connect())?;
    let (sender, mut outgoing) = mpsc::unbounded_channel();
    shared.lock().unwrap().sockets.insert(connection, sender);
    let config = WebSocketConfig::default().read_buffer_size(4096);
    let mut socket =
        tokio_tungstenite::accept_async_with_config(stream, Some(config)).await.ok()?;
    loop {
        tokio::select! {
            text = outgoing.recv() => socket.send(text?.into()).await.ok()?,
            message = socket.next() => {
                let text = message?.ok()?.into_text().ok().filter(|text| !text.is_empty())?;
                act(&shared, |world, now| world.receive(connection, &text, now));
            }
        }
    }
}
