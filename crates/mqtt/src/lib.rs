//! A connection to the broker that mends itself.

pub mod ledger_topics;

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::percent_decode_str;
use reqwest::Url;
use rumqttc::{AsyncClient, ConnectionError, EventLoop, LastWill, MqttOptions, Outgoing, Packet};
use rumqttc::{QoS, SubscribeFilter, SubscribeReasonCode, TlsConfiguration, Transport};
use std::{fs, path::PathBuf, time::Duration};
use tokio::sync::mpsc;

pub const MAX_MESSAGE_BYTES: usize = 2 << 20;
/// A state repeats an order's nodes, and a refusal must not cost the connection.
const MAX_PACKET_BYTES: usize = 8 * MAX_MESSAGE_BYTES;
/// What VDA 5050 suggests.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
const RETRY_AFTER: Duration = Duration::from_millis(500);
const CLOSE_WITHIN: Duration = Duration::from_secs(2);
const QUEUE: usize = 256;
/// Not an option, because every user can read a process's arguments.
const PASSWORD: &str = "ROSCLAW_MQTT_PASSWORD";

#[derive(clap::Args)]
pub struct Access {
    /// The user at the broker; the password is in ROSCLAW_MQTT_PASSWORD
    #[arg(long, value_name = "NAME", env = "ROSCLAW_MQTT_USERNAME")]
    username: Option<String>,
    /// The authority of the broker's certificate, as PEM [default: the system's]
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// A certificate to show the broker, as PEM
    #[arg(long, value_name = "FILE", requires_all = ["key_file", "ca_file"])]
    cert_file: Option<PathBuf>,
    /// That certificate's key, as PEM
    #[arg(long, value_name = "FILE", requires = "cert_file")]
    key_file: Option<PathBuf>,
}

/// A name that can stand between two slashes of a topic, and in a file's name.
pub fn topic_level(name: &str) -> Result<String> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_.:-".contains(c);
    let fits = (1..=64).contains(&name.len()) && name.chars().all(plain);
    ensure!(fits, "a name is 1 to 64 of A-Z, a-z, 0-9, _ . : and -");
    Ok(name.into())
}

pub struct Broker {
    /// Without credentials.
    url: String,
    host: String,
    port: u16,
    login: Option<(String, String)>,
    transport: Transport,
}

impl Broker {
    pub fn new(url: &str, access: &Access) -> Result<Self> {
        const EXPECTED: &str = "the broker's URL must be mqtt://HOST[:PORT] or mqtts://HOST[:PORT]";
        let url = Url::parse(url.trim()).context(EXPECTED)?;
        let host = url.host_str().context(EXPECTED)?.to_owned();
        let read = |path: &PathBuf| fs::read(path).with_context(|| path.display().to_string());
        let (transport, usual_port) = match (url.scheme(), &access.ca_file) {
            ("mqtt" | "tcp", None) => (Transport::Tcp, 1883),
            ("mqtt" | "tcp", Some(_)) => bail!("--ca-file needs an mqtts:// URL"),
            ("mqtts" | "ssl", None) => (Transport::Tls(TlsConfiguration::default()), 8883),
            ("mqtts" | "ssl", Some(ca_file)) => {
                let own = access.cert_file.as_ref().map(read).transpose()?;
                let own = own.zip(access.key_file.as_ref().map(read).transpose()?);
                (Transport::tls(read(ca_file)?, own, None), 8883)
            }
            _ => bail!(EXPECTED),
        };
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let in_url = Some(url.username()).filter(|name| !name.is_empty()).map(decoded);
        let password = url.password().map(decoded).or_else(|| std::env::var(PASSWORD).ok());
        let login = in_url.or(access.username.clone()).map(|it| (it, password.unwrap_or_default()));
        let port = url.port().unwrap_or(usual_port);
        Ok(Self { url: format!("{}://{host}:{port}", url.scheme()), host, port, login, transport })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// `will` is a topic and a message, which the broker retains if the connection breaks.
    pub fn connect(&self, id: &str, topics: &[String], will: Option<(String, String)>) -> Link {
        let mut options = MqttOptions::new(id, &self.host, self.port);
        options.set_keep_alive(KEEP_ALIVE).set_transport(self.transport.clone());
        options.set_max_packet_size(MAX_PACKET_BYTES, MAX_PACKET_BYTES);
        if let Some((username, password)) = &self.login {
            options.set_credentials(username, password);
        }
        if let Some((topic, message)) = will {
            options.set_last_will(LastWill::new(topic, message, QoS::AtLeastOnce, true));
        }
        let (client, mut connection) = AsyncClient::new(options, QUEUE);
        connection.network_options.set_tcp_nodelay(true);
        let (sender, events) = mpsc::channel(QUEUE);
        let (url, subscriber, topics) = (self.url.clone(), client.clone(), topics.to_vec());
        tokio::spawn(async move {
            if let Err(error) = keep_up(connection, &url, subscriber, topics, &sender).await {
                let _ = sender.send(Err(error.context(format!("cannot use {url}")))).await;
            }
        });
        Link { client, events, up: false }
    }
}

pub enum Event {
    /// Connected and subscribed, for the first time or again.
    Up,
    Down,
    /// `retained` marks one that the broker kept from some earlier time.
    Message {
        topic: String,
        payload: Vec<u8>,
        retained: bool,
    },
}

pub struct Link {
    client: AsyncClient,
    events: mpsc::Receiver<Result<Event>>,
    up: bool,
}

impl Link {
    /// Fails when trying again cannot help, as with a wrong password. Safe to cancel.
    pub async fn next(&mut self) -> Result<Event> {
        let event = self.events.recv().await.context("the connection was closed")??;
        self.up = !matches!(event, Event::Down);
        Ok(event)
    }

    /// At most once, and never waits: what cannot go now would be stale later.
    pub fn send(&self, topic: String, message: String) -> bool {
        self.up && self.client.try_publish(topic, QoS::AtMostOnce, false, message).is_ok()
    }

    /// As [`Link::send`], for the broker to keep for later subscribers.
    pub fn retain(&self, topic: String, message: String) -> bool {
        self.up && self.client.try_publish(topic, QoS::AtLeastOnce, true, message).is_ok()
    }

    /// Sends what is queued, and leaves without the last will.
    pub async fn close(mut self) {
        if self.up && self.client.try_disconnect().is_ok() {
            let closed = async { while self.events.recv().await.is_some() {} };
            let _ = tokio::time::timeout(CLOSE_WITHIN, closed).await;
        }
    }
}

async fn keep_up(
    mut connection: EventLoop,
    url: &str,
    client: AsyncClient,
    topics: Vec<String>,
    events: &mpsc::Sender<Result<Event>>,
) -> Result<()> {
    use rumqttc::Event::{Incoming, Outgoing as Sent};
    let (mut has_worked, mut has_warned, mut leaving) = (false, false, false);
    loop {
        let event = match connection.poll().await {
            Ok(Incoming(Packet::ConnAck(_))) => {
                let filter = |topic: &String| SubscribeFilter::new(topic.clone(), QoS::AtLeastOnce);
                client.try_subscribe_many(topics.iter().map(filter))?;
                continue;
            }
            Ok(Incoming(Packet::SubAck(answer))) => {
                let refused = answer.return_codes.contains(&SubscribeReasonCode::Failure);
                ensure!(!refused, "it refuses a subscription to {}", topics.join(" or "));
                if has_warned {
                    tracing::info!("connected to {url}");
                }
                (has_worked, has_warned) = (true, false);
                Event::Up
            }
            Ok(Incoming(Packet::Publish(it))) => {
                Event::Message { topic: it.topic, payload: it.payload.into(), retained: it.retain }
            }
            // Closing first, with an acknowledgement unread, would reset the connection, and the
            // broker could lose the last messages.
            Ok(Sent(Outgoing::Disconnect)) => {
                leaving = true;
                continue;
            }
            Ok(_) => continue,
            Err(_) if leaving => return Ok(()),
            Err(error @ (ConnectionError::ConnectionRefused(_) | ConnectionError::Tls(_)))
                if !has_worked =>
            {
                bail!("{error}")
            }
            Err(error) => {
                if !std::mem::replace(&mut has_warned, true) {
                    tracing::warn!("no connection to {url}: {error}; trying again");
                }
                Event::Down
            }
        };
        let is_down = matches!(event, Event::Down);
        if events.send(Ok(event)).await.is_err() {
            return Ok(());
        }
        if is_down {
            tokio::time::sleep(RETRY_AFTER).await;
            // Drops what was queued for the old connection.
            connection.clean();
        }
    }
}
