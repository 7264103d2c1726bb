//! `rosclaw ledger show`: the story of an action, or of each action of a trace.

use super::describe::Lines;
use super::{describe, local_time, reader, stream};
use crate::context::Context;
use anyhow::{Result, bail, ensure};
use contracts::{Event, Receipt, operator::Order};
use ledger::{Filter, Row};
use serde_json::json;
use std::io::Write;

#[derive(clap::Args)]
pub struct Args {
    /// An action id, or a trace id
    id: String,
    /// Print the trip on the map, as an SVG picture
    #[arg(long, conflicts_with = "json")]
    svg: bool,
}

pub fn run(Args { id, svg }: Args, context: &Context) -> Result<bool> {
    let reader = reader(context)?;
    let of_trace = Filter { trace_id: Some(id.clone()), ..Filter::default() };
    if svg {
        let mut receipts = Vec::from_iter(reader.receipt(&id)?);
        if receipts.is_empty() {
            reader.receipts(&of_trace, |receipt| {
                receipts.push(receipt);
                std::ops::ControlFlow::Continue(())
            })?;
        }
        ensure!(!receipts.is_empty(), "the ledger has no receipt of an action or trace {id:?}");
        let picture = super::svg::draw(&context.home, &reader, &receipts)?;
        std::io::stdout().write_all(picture.as_bytes())?;
        return Ok(true);
    }
    let print = |action_id: &str, rows: &[Row]| {
        let story = json!({"action_id": action_id, "receipt": receipt(rows), "events": rows});
        context.print(&story, || tell(rows))
    };
    let rows = reader.story(&id)?;
    if !rows.is_empty() {
        print(&id, &rows)?;
        return Ok(true);
    }
    let mut found = false;
    let print_next = |Receipt { action_id, .. }| {
        if std::mem::replace(&mut found, true) && !context.json {
            context.print(&(), || "\n".into())?;
        }
        print(&action_id, &reader.story(&action_id)?)
    };
    stream(|each| reader.receipts(&of_trace, each), print_next)?;
    if !found {
        bail!("the ledger has no action, and no receipt of a trace, with the id {id:?}");
    }
    Ok(true)
}

fn receipt(rows: &[Row]) -> Option<&Receipt> {
    rows.iter().find_map(|row| match &row.entry.event {
        Event::Finished { receipt } => Some(&**receipt),
        _ => None,
    })
}

pub fn tell(rows: &[Row]) -> String {
    let open =
        || "No receipt yet: it is still open, or rosclawd has yet to restart and seal it.".into();
    let mut timeline = Lines::default();
    for Row { seq, entry } in rows {
        let at = local_time(entry.at, "%F %T%.3f");
        timeline.add(&format!("Row {seq}"), format!("{at}  {}", happening(&entry.event)));
    }
    format!("{}\n\n{}", receipt(rows).map_or_else(open, describe), timeline.finish())
}

fn happening(event: &Event) -> String {
    match event {
        Event::Submitted(action) => {
            let (caller, asked) = (&action.caller, &action.envelope);
            let (what, body, mode) = (&asked.capability_id, &asked.body_id, asked.execution_mode);
            format!("{caller} proposed {what} on {body}, in {mode}: {}", asked.arguments)
        }
        Event::Started(start) => {
            format!("{} released: {}", start.release.released_by, start.command)
        }
        Event::Finished { receipt } => format!("the receipt says {}", receipt.final_state),
        Event::Episode { sha256, .. } => format!("its episode was recorded, SHA-256 {sha256}"),
        Event::Stop { body_id, by, emergency } => {
            let stop = if *emergency { "an e-stop" } else { "a stop" };
            format!("{by} asked for {stop} of {}", body_id.as_deref().unwrap_or("every body"))
        }
        Event::Operator { operator, order } => format!("operator {operator} {}", ordered(order)),
        other => json!(other).to_string(),
    }
}

fn ordered(order: &Order) -> String {
    match order {
        Order::Arm => "armed rosclawd".into(),
        Order::Disarm => "disarmed rosclawd".into(),
        Order::Approve { .. } => "approved it".into(),
        Order::Deny { reason: None, .. } => "denied it".into(),
        Order::Deny { reason: Some(reason), .. } => format!("denied it: {reason}"),
        Order::Grant(grant) => {
            format!("gave {} standing approval {}", grant.caller, grant.grant_id)
        }
        Order::Revoke { grant_id } => format!("revoked standing approval {grant_id}"),
        Order::ClearEstop { body_id } => {
            format!("cleared the e-stop of {}", body_id.as_deref().unwrap_or("every body"))
        }
        Order::Recover { action_ids } => format!("reviewed {}", action_ids.join(", ")),
        Order::AcceptPose { body_id, pose } => {
            format!("accepted the laser's pose of {body_id}, {pose}")
        }
        Order::SetPose { body_id, pose } => format!("set the pose of {body_id} to {pose}"),
    }
}
