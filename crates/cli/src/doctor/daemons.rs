//! The checks on the two daemons, and on the models.

use super::findings::{Findings, Verdict};
use contracts::{Home, Mode, api::Status};
use language::PlaceNames;
use rosclawd::settings::Settings;
use std::os::unix::net::SocketAddr;

const START: &str = "Start it with `rosclaw up`, or give the --home in which it runs.";

pub fn rosclawd(found: &mut Findings, home: &Home, status: &Result<Status, client::Error>) {
    let socket = home.socket();
    match status {
        Ok(Status { refusing: Some(problem), .. }) => {
            found.fail("socket", problem, "Mend that, then restart rosclawd.");
        }
        Ok(status) => {
            found.ok("socket", format!("rosclawd {} is on {}", status.version, socket.display()));
            for action_id in &status.unreviewed {
                let detail = format!("The outcome of {action_id} is unknown.");
                found.fail("review", detail, "Check on the robot, then run `rosclaw recover`.");
            }
        }
        Err(_) if SocketAddr::from_pathname(&socket).is_err() => {
            let detail = format!("{} is too long a path for a socket.", socket.display());
            found.fail("socket", detail, "Choose a shorter --home.");
        }
        Err(_) if is_closed_to_us(home, status) => found.fail(
            "socket",
            "rosclawd does not admit this user.",
            "Run as rosclawd's user, or add yours to `agent_uids` under [daemon] in rosclaw.toml.",
        ),
        Err(_) => {
            found.fail(
                "socket",
                format!("rosclawd is not answering on {}", socket.display()),
                START,
            );
        }
    }
}

fn is_closed_to_us(home: &Home, status: &Result<Status, client::Error>) -> bool {
    let denied = |error: std::io::Error| error.kind() == std::io::ErrorKind::PermissionDenied;
    matches!(status, Err(client::Error::Refused(_)))
        || std::os::unix::net::UnixStream::connect(home.socket()).is_err_and(denied)
}

/// Returns whether agentd runs, or may run where this user cannot see it.
pub async fn agentd(
    found: &mut Findings,
    home: &Home,
    settings: Option<&Settings>,
    daemon: Option<&Status>,
) -> bool {
    let separated = settings.is_some_and(|settings| !settings.daemon.agent_uids.is_empty());
    let mut bodies = settings.into_iter().flat_map(|settings| settings.bodies.values());
    if daemon.is_some_and(|daemon| !daemon.can_confine) && !separated {
        found.problem(
            Verdict::fail_if(bodies.any(|body| body.mode() == Mode::Real)),
            "confinement",
            "This system has no Landlock, and agents run as rosclawd's user, which REAL refuses.",
            "Run agentd as another user, as the systemd units and compose.yaml do.",
        );
    }
    let (url, status) = match agentd::Remote::find(home) {
        Ok(remote) => (remote.url(), remote.status().await),
        Err(_) if separated && std::fs::read_dir(home.agent()).is_err() => {
            let detail = "It runs as another user, and cannot be seen from here.";
            found.note("agentd", detail, "Run `rosclaw status` as that user.");
            return true;
        }
        Err(error) => (String::new(), Err(error)),
    };
    let Ok(status) = status else {
        found.fail("agentd", "agentd is not answering.", START);
        return false;
    };
    match (status.linked, &status.record_problem) {
        (false, _) => found.fail("agentd", "It has no link to rosclawd.", "Start rosclawd."),
        (true, Some(problem)) => found.note("agentd", problem, "Check the disk's space."),
        (true, None) => found.ok("agentd", format!("The chat is on {url}")),
    }
    if status.confinement.notes.is_empty() {
        found.ok("confinement", "agentd can reach neither the robot nor rosclawd's files.");
    }
    for note in status.confinement.notes {
        found.note("confinement", note, "See docs/chat.md on confinement.");
    }
    true
}

/// Asks about one made-up sentence, so that nothing of the site's is sent.
pub async fn models(found: &mut Findings, home: &Home, agentd_runs: bool) {
    let Ok(settings) = agentd::Settings::load(home) else { return };
    let fix = "Check the server and [[agent.models]] in rosclaw.toml; see docs/models.md.";
    let models = match agentd::Models::new(&settings) {
        Ok(models) if models.is_empty() => {
            let detail = "None is set. Chat needs none, and asks back what it cannot read.";
            return found.note("model", detail, "To add one, see docs/models.md.");
        }
        Ok(models) => models,
        // It keeps agentd from starting, but one that runs has an environment of its own.
        Err(error) => return found.problem(Verdict::fail_if(!agentd_runs), "model", error, fix),
    };
    let door = PlaceNames { id: "door".into(), names: vec!["door".into()] };
    let mut consulted = models.consult("go to the door", &[], &[door], &[]).await;
    consulted.failures.dedup();
    consulted.failures.iter().for_each(|failure| found.note("model", failure, fix));
    if let Some((model, _)) = consulted.answer {
        found.ok("model", format!("{model} answers."));
    }
}
