//! Chat, missions, models and the web page. It proposes actions, and has no way to the robot.

mod agent;
pub mod api;
mod body;
mod card;
mod chat;
mod confine;
mod http;
pub mod learner;
pub mod lessons;
mod link;
mod model;
mod places;
mod record;
mod remote;
mod settings;
mod targets;
mod voice;
mod wording;

pub use chat::stop::direct_stop_reply;
pub use http::openapi::document as openapi;
pub use model::Models;
pub use remote::Remote;
pub use settings::Settings;

use agent::Agent;
use anyhow::{Context, Result, anyhow};
use contracts::Home;
use std::fs::{self, File};
use std::io::Write;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

/// The name under which the ledger records what agentd proposes.
const CALLER: &str = "agentd";
const NETWORK_PORT: u16 = 8443;
/// How long open requests get to finish at shutdown.
const LAST_ANSWERS_WITHIN: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, clap::Args)]
pub struct Args {
    /// Where the chat page and its API listen; port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8420")]
    pub listen: SocketAddr,
    /// Be the child process that reads and edits the places file for a confined agentd
    #[arg(long, hide = true)]
    keep_places: bool,
}

/// Serves until a signal comes. Call it before any thread starts: Landlock binds only the calling
/// thread and those that it starts later.
pub fn run(home: &Home, args: Args) -> Result<()> {
    if args.keep_places {
        return places::keeper::serve(home);
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(serve(home, args.listen));
    // A hung DNS look-up must not hold up the exit.
    runtime.shutdown_background();
    outcome
}

async fn serve(home: &Home, listen: SocketAddr) -> Result<()> {
    let mut shutdown = Box::pin(service::shutdown_signal()?);
    let settings = Settings::load(home)?;
    let _only_agentd = claim(home)?;
    let token = service::Token::kept_in(&remote::token_file(home))?;
    let listener = tokio::net::TcpListener::bind(listen)
        .await
        .with_context(|| format!("cannot listen on {listen}; choose another with --listen"))?;
    let address = reachable(listener.local_addr()?);
    let places = places::Source::open(home).await?;
    let open =
        |network| http_server::Network::bind(network, NETWORK_PORT, home.root(), &home.agent());
    let network = settings.network.as_ref().map(open).transpose().context("[agent.network]")?;
    let models = Models::new(&settings)?;
    let voice = settings.voice.as_ref().map(voice::Voice::new).transpose()?;
    let mut servers = models.urls();
    servers.extend(voice.iter().map(|voice| voice.url.clone()));
    let client = client::Client::new(home, CALLER)?;
    let daemon = tokio::select! {
        status = link::first_status(&client) => status,
        () = &mut shutdown => return Ok(()),
    };

    // Confined, agentd could not read the system's time zone.
    let time_zone = jiff::tz::TimeZone::system();
    let confinement = confine::agentd(home, &servers, &daemon.bridge_ports)?;
    wording::load();
    let surroundings =
        agent::Surroundings { client, places, models, voice, confinement, time_zone };
    let agent = Agent::new(home, settings, surroundings)?;
    chat::recovery::after_restart(&agent).await;
    let mut following = tokio::spawn(link::follow(agent.clone()));
    tokio::spawn(places::watch(agent.clone()));
    let mut linked = agent.linked.subscribe();
    tokio::select! {
        _ = linked.wait_for(|linked| *linked) => {}
        failure = &mut following => return Err(failure?),
        () = &mut shutdown => return Ok(()),
    }

    service::write_private(&remote::address_file(home), address.to_string().as_bytes())?;
    let server = tokio::spawn(http::serve(listener, network, agent.clone(), token.clone()));
    writeln!(std::io::stdout(), "ready: http://{address}/#token={}", token.expose())?;
    let outcome = tokio::select! {
        failure = following => Err(failure?),
        () = shutdown => Ok(()),
    };

    chat::stop::for_shutdown(&agent).await;
    let _ = tokio::time::timeout(LAST_ANSWERS_WITHIN, server).await;
    agent.record.flush().await;
    let _ = fs::remove_file(remote::address_file(home));
    outcome
}

/// Makes `agent/`, and holds it for as long as the returned file is open.
fn claim(home: &Home) -> Result<File> {
    let folder = home.agent();
    service::private_dir(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let lock = File::create(folder.join("lock"))?;
    lock.try_lock().map_err(|error| {
        anyhow!("another agentd seems to be using {}: {error}", home.root().display())
    })?;
    Ok(lock)
}

/// A listener on every interface is reached through loopback.
fn reachable(mut address: SocketAddr) -> SocketAddr {
    match address {
        _ if !address.ip().is_unspecified() => {}
        SocketAddr::V4(_) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        SocketAddr::V6(_) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
    }
    address
}
