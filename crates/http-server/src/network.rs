//! A second listener that opens a page to the local network, over TLS.

use anyhow::{Context, Result, bail, ensure};
use axum::{Router, http::uri::Authority, middleware, serve::ListenerExt};
use qrcode::{QrCode, render::svg, render::unicode::Dense1x2};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use serde::{Deserialize, Serialize};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::{fs, io, sync::Arc, time::Duration};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, mpsc};
use tokio_rustls::TlsAcceptor;
use tokio_util::io::InspectReader;

/// The network must not use up the descriptors that a local stop needs.
const MAX_CONNECTIONS: usize = 512;
const HANDSHAKE_WITHIN: Duration = Duration::from_secs(10);
const OWN_CERTIFICATE: &str = "tls.pem";

/// `[agent.network]` or `[daemon.network]`. The table alone is enough.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NetworkSettings {
    listen: Option<SocketAddr>,
    /// What phones call this machine. By default, its address.
    name: Option<String>,
    certificate: Option<PathBuf>,
    key: Option<PathBuf>,
}

/// `GET /v1/pairing`
#[derive(Clone, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Pairing {
    pub link: String,
    pub qr_svg: String,
    /// The SHA-256 of the certificate, as browsers show it.
    pub fingerprint: String,
}

impl Pairing {
    /// For a terminal. The colours are set, since phones read only dark on light.
    pub fn qr_text(&self) -> Result<String> {
        let code = QrCode::new(&self.link)?.render::<Dense1x2>().build();
        Ok(code.lines().map(|line| format!("\x1b[30;107m{line}\x1b[0m\n")).collect())
    }
}

pub struct Network {
    listener: std::net::TcpListener,
    acceptor: TlsAcceptor,
    name: String,
    pub url: String,
    fingerprint: String,
}

impl Network {
    /// Files are named from `home`. Without them, a certificate is made once, in `private`.
    pub fn bind(
        settings: &NetworkSettings,
        port: u16,
        home: &Path,
        private: &Path,
    ) -> Result<Self> {
        let address = settings.listen.unwrap_or((Ipv4Addr::UNSPECIFIED, port).into());
        let listener = std::net::TcpListener::bind(address)
            .with_context(|| format!("cannot listen on {address}; choose another with `listen`"))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let name = settings.name.clone().unwrap_or_else(|| own_name(address.ip()));
        ensure!(
            name.parse::<Authority>().is_ok_and(|authority| authority.host() == name),
            "`name` must be a host name or an address, such as robot.local, with no port"
        );
        let (certificate, key) = match (&settings.certificate, &settings.key) {
            (Some(certificate), Some(key)) => (home.join(certificate), home.join(key)),
            (None, None) => self_signed(private, &name).map(|file| (file.clone(), file))?,
            _ => bail!("give both `certificate` and `key`, or neither"),
        };
        let (acceptor, fingerprint) = load_identity(&certificate, &key)?;
        let url = format!("https://{name}:{}/", address.port());
        Ok(Self { listener, acceptor, name, url, fingerprint })
    }

    pub fn pairing(&self, token: Option<&service::Token>) -> Result<Pairing> {
        let fragment = token.map(|token| format!("#token={}", token.expose()));
        let link = self.url.clone() + &fragment.unwrap_or_default();
        let qr_svg = QrCode::new(&link)?.render::<svg::Color>().build();
        Ok(Pairing { link, qr_svg, fingerprint: self.fingerprint.clone() })
    }

    pub async fn serve(self, router: Router) -> io::Result<()> {
        let guard = middleware::from_fn_with_state(self.name.into(), crate::guard::guard_network);
        let address = self.listener.local_addr()?;
        let (ready, connections) = mpsc::channel(1);
        tokio::spawn(shake_hands(TcpListener::from_std(self.listener)?, self.acceptor, ready));
        axum::serve(Secured { connections, address }, router.layer(guard)).await
    }
}

/// Home and office networks come before the ranges that containers and VPNs like.
fn own_name(bound: IpAddr) -> String {
    let addresses = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
    let usable = addresses.filter(|it| it.is_oper_up()).filter_map(|it| match it.ip() {
        IpAddr::V4(ip) if !ip.is_loopback() && !ip.is_link_local() => Some(ip),
        _ => None,
    });
    let best = usable.min_by_key(|ip| (ip.octets()[..2] != [192, 168], ip.octets()[0] != 10));
    match (bound, best) {
        (IpAddr::V6(ip), _) if !ip.is_unspecified() => format!("[{ip}]"),
        (ip, _) if !ip.is_unspecified() => ip.to_string(),
        (_, Some(ip)) => ip.to_string(),
        (_, None) => {
            tracing::warn!("no network address was found for the pairing link; set `name`");
            "localhost".into()
        }
    }
}

/// It is kept when the address changes, so that its fingerprint stays the one that people checked.
fn self_signed(private: &Path, name: &str) -> Result<PathBuf> {
    let file = private.join(OWN_CERTIFICATE);
    if !fs::exists(&file)? {
        let mut subject = rcgen::CertificateParams::new([name.trim_matches(['[', ']']).into()])?;
        subject.distinguished_name.push(rcgen::DnType::CommonName, "rosclaw");
        let key = rcgen::KeyPair::generate()?;
        let pem = subject.self_signed(&key)?.pem() + &key.serialize_pem();
        service::write_private(&file, pem.as_bytes())?;
    }
    Ok(file)
}

fn load_identity(certificate: &Path, key: &Path) -> Result<(TlsAcceptor, String)> {
    let unreadable =
        |what, file: &Path| format!("cannot read a PEM {what} from {}", file.display());
    let chain: Vec<_> = CertificateDer::pem_file_iter(certificate)
        .and_then(Iterator::collect)
        .with_context(|| unreadable("certificate", certificate))?;
    let own = chain.first().with_context(|| unreadable("certificate", certificate))?;
    let digest = contracts::sha256_hex(own).to_uppercase();
    let pairs = Vec::from_iter((0..digest.len()).step_by(2).map(|at| &digest[at..at + 2]));
    // The parser's own message could quote a line of the key.
    let key = PrivateKeyDer::from_pem_file(key).ok().with_context(|| unreadable("key", key))?;
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds anywhere")]
    let provider = rustls::crypto::ring::default_provider();
    let config = rustls::ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .context("the certificate and the key cannot be used together")?;
    Ok((Arc::new(config).into(), pairs.join(" ")))
}

trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

type Connection = (Box<dyn Stream>, SocketAddr);

/// Each handshake has a task of its own, so that a silent peer holds up no other.
async fn shake_hands(
    listener: TcpListener,
    acceptor: TlsAcceptor,
    ready: mpsc::Sender<Connection>,
) {
    let mut listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    let room = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(seat) = room.clone().acquire_owned().await {
        let (connection, peer) = axum::serve::Listener::accept(&mut listener).await;
        let (handshake, ready) = (acceptor.accept(connection), ready.clone());
        tokio::spawn(async move {
            if let Ok(Ok(stream)) = tokio::time::timeout(HANDSHAKE_WITHIN, handshake).await {
                let seated = InspectReader::new(stream, move |_| {
                    let _held_until_closed = &seat;
                });
                let _ = ready.send((Box::new(seated), peer)).await;
            }
        });
    }
}

struct Secured {
    connections: mpsc::Receiver<Connection>,
    address: SocketAddr,
}

impl axum::serve::Listener for Secured {
    type Io = Box<dyn Stream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> Connection {
        match self.connections.recv().await {
            Some(connection) => connection,
            None => std::future::pending().await,
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }
}
