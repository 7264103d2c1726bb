//! Who is at the other end of the agents' socket.

use super::{Answer, Shared};
use axum::extract::{ConnectInfo, Request, connect_info::Connected};
use axum::{middleware::Next, response::Response, serve::IncomingStream};
use contracts::{Caller, api::CALLER_HEADER, code};
use tokio::net::UnixListener;

const MAX_NAME_CHARS: usize = 64;

#[derive(Clone)]
pub struct Peer {
    uid: Option<u32>,
}

impl Connected<IncomingStream<'_, UnixListener>> for Peer {
    fn connect_info(stream: IncomingStream<'_, UnixListener>) -> Self {
        Self { uid: stream.io().peer_cred().ok().map(|credentials| credentials.uid()) }
    }
}

/// Refuses other users, and gives the handlers a [`Caller`].
pub async fn admit(
    api: Shared,
    ConnectInfo(peer): ConnectInfo<Peer>,
    mut request: Request,
    next: Next,
) -> Answer<Response> {
    let allowed = |uid: &u32| *uid == api.own_uid || *uid == 0 || api.agent_uids.contains(uid);
    let uid = peer.uid.filter(allowed).ok_or_else(|| {
        code::FORBIDDEN.because("This user is not among the daemon's agent_uids in rosclaw.toml.")
    })?;
    let name =
        request.headers().get(CALLER_HEADER).and_then(|name| str::from_utf8(name.as_bytes()).ok());
    let name = name.unwrap_or("unnamed").chars().take(MAX_NAME_CHARS).collect();
    request.extensions_mut().insert(Caller { name, uid });
    Ok(next.run(request).await)
}

/// Whether the kernel has Landlock with its network rules, which agentd confines itself by.
#[cfg(target_os = "linux")]
pub fn system_can_confine() -> bool {
    use landlock::{AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr};
    let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    ruleset.handle_access(AccessNet::ConnectTcp).and_then(Ruleset::create).is_ok()
}

#[cfg(not(target_os = "linux"))]
pub fn system_can_confine() -> bool {
    false
}
