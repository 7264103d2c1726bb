//! `rosclaw status`: asks the daemons, and says no more than they answer.

use crate::context::{Context, block_on};
use anyhow::Result;
use client::Client;
use contracts::LaserVerdict;
use contracts::api::{BodyStatus, Status};
use serde_json::json;

pub fn run(context: &Context) -> Result<bool> {
    let ask_daemon = async { anyhow::Ok(Client::new(&context.home, "cli")?.status().await?) };
    let ask_agent = async {
        let remote = agentd::Remote::find(&context.home)?;
        anyhow::Ok((remote.url(), remote.status().await?))
    };
    let (daemon, agent) = block_on(async { Ok(tokio::join!(ask_daemon, ask_agent)) })?;

    let (mut lines, mut problems) = (Vec::new(), Vec::new());
    match &daemon {
        Ok(status) => describe_daemon(status, &mut lines, &mut problems),
        Err(error) => problems.push(error.to_string()),
    }
    match &agent {
        Ok((url, status)) => {
            let confinement = &status.confinement;
            let confined = if confinement.files && confinement.network { "" } else { "NOT fully " };
            lines.push(format!("agentd      chat on {url}, {confined}confined"));
            let notes = confinement.notes.iter().chain(&status.record_problem);
            lines.extend(notes.map(|note| format!("            {note}")));
            problems.extend(status.places_problem.clone());
        }
        Err(error) => problems.push(error.to_string()),
    }
    lines.extend(problems.iter().map(|problem| format!("not ready   {problem}")));
    let ready = problems.is_empty();
    let agent =
        agent.ok().map(|(url, status)| json!({"url": url, "confinement": status.confinement, "record_problem": status.record_problem}));
    let report =
        json!({"ready": ready, "problems": problems, "rosclawd": daemon.ok(), "agentd": agent});
    context.print(&report, || lines.join("\n"))?;
    Ok(ready)
}

fn describe_daemon(status: &Status, lines: &mut Vec<String>, problems: &mut Vec<String>) {
    let armed = if status.armed { "ARMED" } else { "disarmed" };
    lines.push(format!(
        "rosclawd    {}, {armed}, console on {}",
        status.version, status.console_url
    ));
    if !status.can_confine {
        lines.push(
            "            This system has no Landlock: REAL needs agents to be another user.".into(),
        );
    }
    problems.extend(status.refusing.iter().map(ToString::to_string));
    problems.extend(status.unreviewed.iter().map(|action_id| {
        format!(
            "The outcome of {action_id} is unknown. Check the robot, then run `rosclaw recover`."
        )
    }));
    for body in &status.bodies {
        lines.push(format!("{:<11} {}, {}", body.body_id, body.mode, describe_body(body)));
        problems.extend(body.not_ready.iter().map(|why| format!("{}: {why}", body.body_id)));
    }
}

fn describe_body(body: &BodyStatus) -> String {
    let condition = &body.condition;
    let doing = match body.action.as_ref().and_then(|action| action.command) {
        _ if !condition.link_up => return "not connected".into(),
        _ if condition.stopping => "stopping".into(),
        Some(command) => format!("busy: {command}"),
        None if condition.at_rest => "at rest".into(),
        None => "moved by someone else".into(),
    };
    let laser = condition.laser.map(|fix| format!("; the laser {}", laser_says(fix.verdict)));
    let placed = |pose| format!("at {pose}, {doing}{}", laser.unwrap_or_default());
    condition.pose.map_or_else(|| doing.clone(), placed)
}

/// The end of a sentence that begins with the laser.
pub fn laser_says(verdict: LaserVerdict) -> &'static str {
    match verdict {
        LaserVerdict::Confirmed => "confirms the pose",
        LaserVerdict::Contradicted => "CONTRADICTS the pose",
        LaserVerdict::CannotTell => "cannot tell whether the pose is right",
    }
}
