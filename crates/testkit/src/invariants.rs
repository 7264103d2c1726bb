//! What must hold on every seed, judged from the wire, the ledger and the robot's true pose.

use crate::bridge::read_pose;
use crate::model::Model;
use crate::rig::{Happening, Rig};
use contracts::operator::Order;
use contracts::{Authority, Command, Event, FinalState, Mode, Moment, Pose, Receipt, Start};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
struct Story {
    submitted: Option<Moment>,
    start: Option<(Moment, Start)>,
    goals_sent: u32,
    has_moved: bool,
    /// A trip sent velocities of its own, for its last stretch.
    has_steered: bool,
    receipt: Option<Receipt>,
}

#[derive(Default)]
struct Judge {
    stories: BTreeMap<String, Story>,
    last_stop_asked: Option<Moment>,
    armed: bool,
    approved: BTreeSet<String>,
}

/// Returns every receipt.
pub fn check(rig: &Rig<Model>) -> Vec<Receipt> {
    let mut judge = Judge::default();
    for (at, happening) in &rig.log {
        match happening {
            Happening::Committed(entry) => judge.committed(&entry.event, entry.at.0, *at, rig),
            Happening::Sent(frame) => {
                judge.sent(&serde_json::from_str(frame).unwrap(), rig.world.laser.is_some())
            }
            Happening::StopAcknowledged { asked } => judge.last_stop_asked = Some(*asked),
            Happening::Announced(receipt) => {
                let durable = judge.stories[&receipt.action_id].receipt.as_ref();
                assert_eq!(
                    durable,
                    Some(&**receipt),
                    "a receipt was announced before it was durable"
                );
            }
        }
    }
    rig.ledger.verify().expect("the chain verifies");
    let receipts = judge.stories.into_iter().map(|(action_id, story)| {
        let receipt = story.receipt.unwrap_or_else(|| panic!("{action_id} has no receipt"));
        let says_unsent =
            receipt.sent.is_none() && receipt.final_state != FinalState::OutcomeUnknown;
        assert!(!(says_unsent && story.has_moved), "{action_id} was sent: {receipt:?}");
        let has_legs = receipt.last_stretch.as_ref().is_some_and(|it| !it.legs.is_empty());
        let was_reported = receipt.sent.is_some();
        assert!(
            has_legs || !story.has_steered || !was_reported,
            "an unrecorded last stretch: {receipt:?}"
        );
        receipt
    });
    receipts.collect()
}

impl Judge {
    fn committed(&mut self, event: &Event, recorded_ms: i64, at: Moment, rig: &Rig<Model>) {
        let story = event.action_id().map(|id| self.stories.entry(id.into()).or_default());
        match (event, story) {
            (Event::Submitted(_), Some(story)) => {
                let earlier = story.submitted.replace(crate::millis(recorded_ms as u64));
                assert!(earlier.is_none(), "an action was opened twice");
            }
            (Event::Started(start), Some(story)) => {
                assert!(
                    story.start.replace((at, start.clone())).is_none(),
                    "two permits for one action"
                );
                if rig.mode == Mode::Real {
                    let by_operator =
                        matches!(start.release.released_by, Authority::Operator { .. });
                    let approved = by_operator && self.approved.contains(&start.action_id);
                    assert!(self.armed && approved, "REAL was released unarmed or unapproved");
                }
            }
            (Event::Finished { receipt }, Some(story)) => {
                assert!(story.receipt.replace((**receipt).clone()).is_none(), "two receipts");
                if receipt.final_state == FinalState::Completed {
                    let (started, _) = story.start.as_ref().expect("COMPLETED with no permit");
                    check_true_pose(receipt, *started, &rig.world);
                }
            }
            (Event::Operator { order: Order::Approve { action_id, .. }, .. }, _) => {
                self.approved.insert(action_id.clone());
            }
            (Event::Operator { order: Order::Arm, .. }, _) => self.armed = true,
            (Event::Operator { order: Order::Disarm, .. } | Event::DaemonStarted { .. }, _) => {
                self.armed = false
            }
            _ => {}
        }
    }

    fn sent(&mut self, frame: &Value, has_laser: bool) {
        let goal = frame["args"].get("pose").map(|pose| read_pose(&pose["pose"]));
        let speeds = [&frame["msg"]["linear"]["x"], &frame["msg"]["angular"]["z"]];
        if goal.is_none() && speeds.iter().all(|speed| **speed == 0.0) {
            return;
        }
        // Every goal in a scenario is different, so a goal names its action.
        let permits =
            |story: &&mut Story| match (story.start.as_ref().map(|(_, it)| it.command), goal) {
                _ if story.receipt.is_some() => false,
                (Some(Command::Navigate { target, .. }), Some(goal)) => {
                    target.distance_to(goal) < 1e-9
                }
                (Some(Command::Move { .. } | Command::Turn { .. }), None) => true,
                (Some(Command::Navigate { .. }), None) => has_laser && story.goals_sent == 1,
                _ => false,
            };
        let story = self.stories.values_mut().filter(permits).min_by_key(|story| story.submitted);
        let story = story.unwrap_or_else(|| panic!("motion with no spent permit: {frame}"));
        assert!(story.submitted > self.last_stop_asked, "motion after a stop: {frame}");
        story.goals_sent += u32::from(goal.is_some());
        story.has_moved = true;
        story.has_steered |= goal.is_none() && story.goals_sent > 0;
        assert!(story.goals_sent <= 1, "a goal was sent twice: {frame}");
    }
}

fn check_true_pose(receipt: &Receipt, started: Moment, model: &Model) {
    let (command, measured) = (receipt.command.unwrap(), receipt.verification.as_ref().unwrap());
    let tolerance: Vec<_> = measured.tolerance.values().collect();
    // Standstill itself allows 5 mm and 0.01 rad, and the laser's estimate is good to a centimetre.
    let slack_m = if measured.laser.is_some() { 0.015 } else { 0.005 };
    let near = |pose: Pose, target: Pose| {
        pose.distance_to(target) <= tolerance[0] + slack_m
            && pose.turn_to(target).abs() <= tolerance[1] + 0.01
    };
    let rests = || model.rests.iter().filter(|(_, until)| *until > started).map(|(pose, _)| *pose);
    // A move or a turn counts from where the robot truly stood, whatever it believed.
    let is_reached_from = |(nth, start): (usize, Pose)| {
        rests().skip(nth).any(|end| near(end, command.end_from(start)))
    };
    assert!(rests().enumerate().any(is_reached_from), "the robot never rested there: {receipt:?}");
}
