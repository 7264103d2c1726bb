//! The commands that only the operator may run.

mod credential;
mod grant;
mod roster;

pub use credential::Credential;

use crate::context::{Context, block_on};
use anyhow::{Context as _, Result, bail};
use contracts::operator::{Desk, Order, Pending};
use contracts::{Pose, printable};

const POSE_SENT: &str = "The pose was sent; `rosclaw status` shows whether it took.";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Allow REAL actions, until a disarm or a restart
    Arm(Credential),
    /// Stop REAL actions, and void every approval
    Disarm(Credential),
    /// List what waits for approval, and the standing approvals
    Approvals(Credential),
    /// Release a waiting action, with the rest of its mission
    Approve {
        action_id: String,
        #[command(flatten)]
        credential: Credential,
    },
    /// Refuse a waiting action
    Deny {
        action_id: String,
        /// Goes into the receipt
        #[arg(long)]
        reason: Option<String>,
        #[command(flatten)]
        credential: Credential,
    },
    /// Approve a caller's actions in advance, within bounds
    Grant {
        #[command(flatten)]
        bounds: grant::Args,
        #[command(flatten)]
        credential: Credential,
    },
    /// End a standing approval, and stop what runs under it
    Revoke {
        grant_id: String,
        #[command(flatten)]
        credential: Credential,
    },
    /// Record that you checked the robot after an action of unknown outcome
    Recover(Credential),
    /// Tell the robot where it is on the map
    #[command(allow_negative_numbers = true)]
    SetPose {
        x: f64,
        y: f64,
        /// Radians
        yaw: f64,
        /// [default: the only base]
        #[arg(long, value_name = "ID")]
        body: Option<String>,
        #[command(flatten)]
        credential: Credential,
    },
    /// Give a lost robot the pose that its laser has found, and keep the standing approvals
    AcceptPose {
        /// [default: the only base]
        #[arg(long, value_name = "ID")]
        body: Option<String>,
        #[command(flatten)]
        credential: Credential,
    },
    /// Print the link to the operator console
    Console,
    /// Name the operators
    Operator {
        #[command(subcommand)]
        change: roster::Change,
        #[command(flatten)]
        credential: Credential,
    },
}

pub fn run(command: Command, context: &Context) -> Result<bool> {
    match command {
        Command::Arm(credential) => give(&credential, context, "Armed.", |_| Ok(Order::Arm)),
        Command::Disarm(credential) => {
            give(&credential, context, "Disarmed.", |_| Ok(Order::Disarm))
        }
        Command::Approvals(credential) => {
            let desk =
                block_on(async { Ok(credential.connect(&context.home).await?.desk().await?) })?;
            context.print(&desk, || describe(&desk)).map(|()| true)
        }
        Command::Approve { action_id, credential } => {
            give(&credential, context, "Approved.", |desk| {
                let pending = desk.pending.iter().find(|it| it.envelope.action_id == action_id);
                let pending =
                    pending.with_context(|| format!("no action {action_id:?} is waiting"))?;
                eprintln!("{}", describe_pending(pending));
                Ok(Order::Approve { envelope_hash: pending.envelope_hash.clone(), action_id })
            })
        }
        Command::Deny { action_id, reason, credential } => {
            give(&credential, context, "Denied.", |_| Ok(Order::Deny { action_id, reason }))
        }
        Command::Grant { bounds, credential } => give(&credential, context, "Granted.", |desk| {
            let grant = bounds.into_grant(desk)?;
            eprintln!("{}", printable(&grant::describe(&grant)));
            Ok(Order::Grant(grant))
        }),
        Command::Revoke { grant_id, credential } => {
            give(&credential, context, "Revoked.", |_| Ok(Order::Revoke { grant_id }))
        }
        Command::Recover(credential) => {
            give(&credential, context, "Nothing is left to review.", |desk| {
                let action_ids = desk.status.unreviewed.clone();
                action_ids.iter().for_each(|id| eprintln!("Reviewed: {}", printable(id)));
                Ok(Order::Recover { action_ids })
            })
        }
        Command::SetPose { x, y, yaw, body, credential } => {
            give(&credential, context, POSE_SENT, |desk| {
                let body_id = body.map_or_else(|| usual_body(desk), Ok)?;
                Ok(Order::SetPose { body_id, pose: Pose::new(x, y, yaw) })
            })
        }
        Command::AcceptPose { body, credential } => give(&credential, context, POSE_SENT, |desk| {
            let body_id = body.map_or_else(|| usual_body(desk), Ok)?;
            let pose = found_by_laser(desk, &body_id)?;
            eprintln!("The laser places {} at {pose}.", printable(&body_id));
            Ok(Order::AcceptPose { body_id, pose })
        }),
        Command::Console => {
            let status =
                block_on(async { Ok(client::Client::new(&context.home, "cli")?.status().await?) })?;
            let token =
                credential::local_token(&context.home).map(|token| format!("#token={token}"));
            let url = status.console_url + &token.unwrap_or_default();
            context.print(&serde_json::json!({"url": url}), || url.clone()).map(|()| true)
        }
        Command::Operator { change, credential } => roster::run(change, &credential, context),
    }
}

/// Gives the order that `choose` makes from the desk as it stands. JSON: the desk afterwards.
pub fn give(
    credential: &Credential,
    context: &Context,
    done: &str,
    choose: impl FnOnce(&Desk) -> Result<Order>,
) -> Result<bool> {
    let desk = block_on(async {
        let operator = credential.connect(&context.home).await?;
        let order = choose(&operator.desk().await?)?;
        Ok(operator.order(&order).await?)
    })?;
    context.print(&desk, || done.into()).map(|()| true)
}

/// The only body, or else the only base: `rosclaw up` adds an arm unasked.
fn usual_body(desk: &Desk) -> Result<String> {
    let bodies = &desk.status.bodies;
    match Vec::from_iter(bodies.iter().filter(|it| bodies.len() == 1 || !it.worker))[..] {
        [only] => Ok(only.body_id.clone()),
        _ => bail!("there are several bodies; say which with --body"),
    }
}

fn found_by_laser(desk: &Desk, body_id: &str) -> Result<Pose> {
    let body = desk.status.bodies.iter().find(|body| body.body_id == body_id);
    let laser = body.with_context(|| format!("there is no body {body_id:?}"))?.condition.laser;
    let lost = laser.filter(|fix| fix.contradicts());
    let lost = lost
        .context("the laser does not contradict the robot's pose, so there is nothing to accept")?;
    lost.pose.context("the laser has not found the robot; tell it with `rosclaw set-pose X Y YAW`")
}

fn describe(desk: &Desk) -> String {
    let mut lines: Vec<_> = desk.pending.iter().map(describe_pending).collect();
    if lines.is_empty() {
        lines.push("Nothing waits for approval.".into());
    }
    lines.extend(desk.grants.iter().map(|grant| printable(&grant::describe(grant))));
    lines.join("\n")
}

/// The caller's own words are escaped here, so that none can pass for a line of ours.
fn describe_pending(pending: &Pending) -> String {
    let Pending { envelope, caller, expires_at, .. } = pending;
    let (id, body, mode) = (&envelope.action_id, &envelope.body_id, envelope.execution_mode);
    let heading = format!("{id:?}: {caller} asks, until {expires_at}, that {body} in {mode}:");
    let steps = pending.commands.iter().zip(1..).map(|(command, n)| format!("  {n}. {command}"));
    let retry = envelope
        .retry_of
        .iter()
        .map(|failed| format!("  It follows up the failure of {failed:?}."));
    Vec::from_iter([heading].into_iter().chain(steps).chain(retry).map(|line| printable(&line)))
        .join("\n")
}

#[cfg(test)]
mod tests {
    use contracts::Command;
    use serde_json::json;

    #[test]
    fn a_callers_arguments_cannot_redraw_the_terminal_of_the_operator_who_approves() {
        let arguments = json!({"label": "\u{9b}2J\u{202e}"});
        let pending = json!({
            "envelope": {
                "action_id": "a", "body_id": "b", "capability_id": "sign.show",
                "execution_mode": "REAL", "arguments": arguments,
            },
            "envelope_hash": "", "caller": {"name": "c", "uid": 1}, "expires_at": 0,
            "commands": [Command::perform("sign.show", &arguments, None)],
        });
        let shown = super::describe_pending(&serde_json::from_value(pending).unwrap());
        assert!(shown.is_ascii() && shown.lines().count() == 2, "{shown:?}");
    }
}
