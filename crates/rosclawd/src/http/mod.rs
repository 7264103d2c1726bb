//! The three listeners: the agents' socket, the operator's socket, and the console.

mod actions;
mod advice;
mod audit;
mod console;
mod monitor;
pub mod openapi;
mod peer;
mod stop;
mod watch;
mod witness;

use crate::core::Core;
use crate::operators::Operators;
use crate::settings::{DaemonSettings, Settings};
use anyhow::{Context, Result};
use axum::extract::{Query, rejection::QueryRejection};
use axum::routing::{get, post};
use axum::{Router, middleware};
use contracts::{Home, MAX_ENVELOPE_BYTES, code};
use http_server::{HttpError, Network, Pairing};
use peer::Peer;
use std::net::{Ipv4Addr, SocketAddr};
use std::os::unix::fs::PermissionsExt;
use std::{fs, path::Path, sync::Arc};
use tokio::net::{TcpListener, UnixListener};
use tokio::sync::{Semaphore, oneshot};

const NETWORK_PORT: u16 = 8444;

type Answer<T> = Result<T, HttpError>;
type Shared = axum::extract::State<Arc<Api>>;
type MaybeQuery<T> = Result<Query<T>, QueryRejection>;

struct Api {
    core: Arc<Core>,
    home: Home,
    operators: Arc<Operators>,
    own_uid: u32,
    agent_uids: Vec<u32>,
    can_confine: bool,
    console_url: String,
    console_network_url: Option<String>,
    pairing: Option<Pairing>,
    bridge_ports: Vec<u16>,
}

pub struct Listeners {
    agents: UnixListener,
    operator: UnixListener,
    console: TcpListener,
    console_url: String,
    network: Option<Network>,
}

impl Listeners {
    pub fn bind(home: &Home, settings: &DaemonSettings) -> Result<Self> {
        raise_open_file_limit();
        let address = settings.console.unwrap_or(SocketAddr::from((Ipv4Addr::LOCALHOST, 0)));
        let console = std::net::TcpListener::bind(address)
            .with_context(|| format!("the console cannot listen on {address}"))?;
        console.set_nonblocking(true)?;
        let mut shown = console.local_addr()?;
        if shown.ip().is_unspecified() {
            shown.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        let open = |network| Network::bind(network, NETWORK_PORT, home.root(), &home.daemon());
        let network =
            settings.network.as_ref().map(open).transpose().context("[daemon.network]")?;
        // With other users allowed, it is the check on each peer that keeps the rest out.
        let agents_mode = if settings.agent_uids.is_empty() { 0o600 } else { 0o666 };
        Ok(Self {
            agents: bind_socket(&home.socket(), agents_mode)?,
            operator: bind_socket(&home.admin_socket(), 0o600)?,
            console: TcpListener::from_std(console)?,
            console_url: format!("http://{shown}/"),
            network,
        })
    }

    /// Returns the console's URL.
    pub fn serve(
        self,
        core: Arc<Core>,
        home: &Home,
        settings: &Settings,
        operators: Operators,
    ) -> String {
        let endpoints = settings.bodies.values().filter_map(|body| body.endpoint().ok()?);
        let network = self.network.as_ref();
        let api = Arc::new(Api {
            console_network_url: network.map(|network| network.url.clone()),
            pairing: network.and_then(|network| network.pairing(operators.local_token()).ok()),
            core,
            home: home.clone(),
            operators: Arc::new(operators),
            own_uid: rustix::process::geteuid().as_raw(),
            agent_uids: settings.daemon.agent_uids.clone(),
            can_confine: peer::system_can_confine(),
            console_url: self.console_url.clone(),
            bridge_ports: endpoints.map(|endpoint| endpoint.port()).collect(),
        });
        let agents = agent_routes().layer(middleware::from_fn_with_state(api.clone(), peer::admit));
        let agents = finish(agents, &api).into_make_service_with_connect_info::<Peer>();
        let operator = finish(console::routes(&api).merge(monitor::routes()), &api);
        let console = operator.clone().layer(middleware::from_fn(http_server::guard));
        if let Some(network) = self.network {
            tracing::info!("the console is open to the local network at {}", network.url);
            tokio::spawn(network.serve(finish(console::routes(&api), &api)));
        }
        // A bridge's URL may carry a secret, so only the daemon's own user gets these.
        let operator = operator.route("/v1/options", get(axum::Json(settings.options.clone())));
        tokio::spawn(axum::serve(self.agents, agents).into_future());
        tokio::spawn(axum::serve(self.operator, operator).into_future());
        tokio::spawn(axum::serve(self.console, console).into_future());
        self.console_url
    }
}

fn agent_routes() -> Router<Arc<Api>> {
    Router::new()
        .route("/v1/actions", post(actions::submit))
        .route("/v1/actions/{action_id}", get(actions::look_up))
        .route("/v1/actions/{action_id}/renew", post(actions::renew))
        .route("/v1/actions/{action_id}/cancel", post(actions::cancel))
        .route("/v1/stop", post(stop::stop))
        .route("/v1/estop", post(stop::estop))
        .route("/v1/status", get(watch::status))
        .route("/v1/capabilities", get(watch::capabilities))
        .route("/v1/receipts", get(watch::receipts))
        .route("/v1/updates", get(watch::updates))
        .route("/v1/bodies/{body_id}/map.png", get(watch::map_png))
        .route("/v1/bodies/{body_id}/zones", get(watch::zones))
        .route("/v1/bodies/{body_id}/say", post(watch::say))
        .route("/v1/bodies/{body_id}/route", post(advice::route))
        .route("/v1/outcomes", get(advice::outcomes))
        .route("/v1/checkpoint", get(witness::checkpoint))
        .route("/v1/attestation", get(witness::attestation))
        .route("/openapi.json", get(async || axum::Json(openapi::document())))
        .merge(audit::routes())
        .merge(monitor::routes())
}

fn finish(routes: Router<Arc<Api>>, api: &Arc<Api>) -> Router {
    routes
        .fallback(async || HttpError(code::NOT_FOUND.because("There is no such endpoint.")))
        .method_not_allowed_fallback(async || {
            HttpError(code::BAD_REQUEST.because("This endpoint takes another HTTP method."))
        })
        .layer(axum::extract::DefaultBodyLimit::max(MAX_ENVELOPE_BYTES))
        .with_state(api.clone())
}

fn read_query<T>(query: MaybeQuery<T>) -> Answer<T> {
    Ok(query.map_err(|error| code::BAD_REQUEST.because(error.body_text()))?.0)
}

fn bind_socket(path: &Path, mode: u32) -> Result<UnixListener> {
    // We hold the home's lock, so a socket that is there is a dead daemon's.
    let _ = fs::remove_file(path);
    let listener = UnixListener::bind(path).with_context(|| {
        format!("cannot listen on {} (a socket's path may have about 100 bytes)", path.display())
    })?;
    fs::set_permissions(path, fs::Permissions::from_mode(mode))?;
    Ok(listener)
}

/// Idle connections must not use up the descriptors that a stop needs.
fn raise_open_file_limit() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
    // macOS reports no maximum, and refuses more than this.
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum.or(Some(10_240)), maximum });
}

/// Runs work that may wait for the disk or take long, off the thread that answers stops.
async fn aside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Answer<T> {
    Ok(tokio::task::spawn_blocking(work).await.map_err(crate::core::shutting_down)?)
}

/// Starts long work once it has its turn, behind everything else that the daemon does.
async fn in_turn(turns: &'static Semaphore, work: impl FnOnce() + Send + 'static) -> Answer<()> {
    let turn = turns.acquire().await.map_err(crate::core::shutting_down)?;
    let started = crate::in_background("background", move || {
        work();
        drop(turn);
    });
    Ok(started.map_err(|error| code::OVERLOADED.because(error.to_string()))?)
}

async fn in_turn_with_answer<T: Send + 'static>(
    turns: &'static Semaphore,
    work: impl FnOnce() -> T + Send + 'static,
) -> Answer<T> {
    let (answer, answered) = oneshot::channel();
    in_turn(turns, move || drop(answer.send(work()))).await?;
    Ok(answered.await.map_err(crate::core::shutting_down)?)
}
