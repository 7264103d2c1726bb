//! Takes what the links report to the gate, the matcher, the recorder and the update stream.

use crate::link::{Instruction, Reports};
use crate::{core::Core, maps, recorder::Note};
use contracts::api::Update;
use contracts::{Home, Scans};
use driver::Output;
use std::sync::Arc;

pub async fn run(core: Arc<Core>, home: Home, mut reports: Reports) {
    let maps = maps::spawn_reader(core.clone(), home);
    while let Some((body, output)) = reports.recv().await {
        let publish = |update: Update| drop(core.updates.send(update));
        match output {
            Output::Condition(condition) => {
                core.with_gate(|gate, now| gate.observe(&body, *condition, now))
            }
            Output::Progress { action_id, remaining } => {
                core.with_gate(|gate, _| gate.progress(&action_id, remaining));
            }
            Output::Report { action_id, observation } => core.with_gate(|gate, now| {
                // Past its receipt, an action's episode is closed and must stay as it is.
                if gate.report(&action_id, &observation, now) {
                    core.note(Note::Observation(action_id, now.wall, observation));
                }
            }),
            Output::Sample { action_id, sample } => {
                core.read(|gate, now| {
                    if gate.is_running(&action_id) {
                        core.note(Note::Sample(action_id, now.wall, sample));
                    }
                });
            }
            Output::Emergency(topic) => {
                core.with_gate(|gate, now| gate.emergency_signal(&body, &topic, now))
            }
            Output::Map(text) => drop(maps.send((body, text))),
            Output::Match(scans) => match_aside(core.clone(), body, scans),
            Output::Path(points) => publish(Update::Path { body_id: body.to_string(), points }),
            Output::Scan(points) => publish(Update::Scan { body_id: body.to_string(), points }),
            Output::Heard(text) => publish(Update::Heard { body_id: body.to_string(), text }),
            Output::Send(..) | Output::Replace(_) | Output::Dropped(_) => {}
        }
    }
}

/// The gate's thread answers stops, so it only hands the scans on.
fn match_aside(core: Arc<Core>, body_id: Arc<str>, scans: Arc<Scans>) {
    let map = core.read(|gate, _| gate.body(&body_id).ok()?.map().cloned());
    tokio::task::spawn_blocking(move || {
        core.instruct(&body_id, Instruction::Matched(site::match_scans(map.as_deref(), scans)));
    });
}
