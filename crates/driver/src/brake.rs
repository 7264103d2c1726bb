//! The stop recipe: cancel at every level, on connections kept for it, again and again, until
//! the command has ended and the robot is seen at rest.

use crate::executor::Robot;
use crate::{Lane, millis};
use contracts::Moment;
use rosbridge::{Payload, msg, op};
use std::{slice, time::Duration};

const REPEAT_EVERY: Duration = millis(50);
/// A lane that answers nothing for this long may be stuck behind a dead server.
const BLOCKED_AFTER: Duration = millis(1500);
const MAX_UNANSWERED: usize = 6;
const MAX_DOUBLINGS: u32 = 3;
/// The least pause between a lane's rounds. Only the navigator's first cancel can miss a goal of
/// ours; the other lanes repeat for what a dead navigator left behind.
const PAUSES: [Duration; LANES.len()] = [Duration::ZERO, millis(200), millis(400)];
const LONGEST_PAUSE: Duration = millis(1000);
/// With no result to go by, this much quiet shows that no goal is running or about to start.
/// A cancel has been seen to miss a goal for 135 ms, and a bridge waits 1 s for an absent server.
const QUIET: Duration = millis(1500);
/// A cancel sent this long after a goal cannot miss it.
const PAST_THE_GOAL: Duration = millis(300);
const LANES: [Lane; 3] = [Lane::StopNavigator, Lane::StopController, Lane::StopBehaviors];

/// A threaded 2.1.0 bridge polls on a thread for each call until it is answered, even once its
/// connection is gone, and sends no TF while it is swamped. So a lane has one round out at a time,
/// rests for longer after a slow answer, and doubles its patience each time it is replaced.
#[derive(Default, Clone, Copy)]
struct Unanswered {
    calls: usize,
    since: Moment,
    next_round: Moment,
    replacements: u32,
}

/// A controller that stalled wakes with a goal in its queue, and may answer a cancel before it takes
/// that goal. So only a second empty answer, to a cancel sent after the first, clears it.
#[derive(Default, Clone, Copy, PartialEq)]
enum Controller {
    #[default]
    InDoubt,
    IdleOnce {
        at_serial: u64,
    },
    Clear,
}

#[derive(Default)]
pub(crate) struct Brake {
    engaged: bool,
    next_round: Moment,
    /// When a cancel first went out, since the brake was engaged.
    pub first_sent: Option<Moment>,
    quiet_since: Option<Moment>,
    /// The first cancel sent well into the quiet. Under lag, answers to older ones prove nothing.
    telling_serial: Option<u64>,
    /// That cancel or a later one came back empty.
    answered: bool,
    controller: Controller,
    unanswered: [Unanswered; LANES.len()],
    serial: u64,
    engaged_at_serial: u64,
}

impl Brake {
    pub fn is_engaged(&self) -> bool {
        self.engaged
    }

    pub fn engage(&mut self) {
        if !self.engaged {
            *self = Self {
                engaged: true,
                unanswered: self.unanswered,
                serial: self.serial,
                engaged_at_serial: self.serial,
                ..Self::default()
            };
        }
    }

    pub fn release(&mut self) {
        (self.engaged, self.first_sent) = (false, None);
        self.doubt();
    }

    /// Whether a cancel still on its way could hit a goal sent now.
    pub fn has_cancels_in_flight(&self) -> bool {
        self.unanswered[..2].iter().any(|lane| lane.calls > 0)
    }

    /// Whether nothing is left to repeat, to wait for, or to replace.
    pub fn is_idle(&self) -> bool {
        !self.engaged && self.unanswered.iter().all(|lane| lane.calls == 0)
    }

    pub fn is_quiet(&self, now: Moment) -> bool {
        let lasted = self.quiet_since.is_some_and(|since| now >= since + QUIET);
        self.answered && lasted && !self.doubts_controller()
    }

    /// Whether a robot that stands still may yet be driven by a goal that its controller holds.
    pub fn doubts_controller(&self) -> bool {
        self.engaged && self.controller != Controller::Clear
    }

    /// A goal was still there to be cancelled.
    pub fn break_quiet(&mut self) {
        self.quiet_since = None;
    }

    /// The quiet must be seen again from its start.
    pub fn doubt(&mut self) {
        (self.quiet_since, self.telling_serial, self.answered) = (None, None, false);
    }

    pub fn lane_changed(&mut self, lane: Lane) {
        if let Some(index) = LANES.iter().position(|it| *it == lane) {
            self.unanswered[index].calls = 0;
        }
    }

    pub fn hear(
        &mut self,
        lane: Lane,
        (id, answer): (&str, Result<Payload, String>),
        robot: &mut Robot,
        now: Moment,
    ) {
        let Some(index) = LANES.iter().position(|it| *it == lane) else { return };
        let waiting = &mut self.unanswered[index];
        let pause = (now.saturating_sub(waiting.since) * 3).clamp(PAUSES[index], LONGEST_PAUSE);
        *waiting = Unanswered {
            calls: waiting.calls.saturating_sub(1),
            since: now,
            next_round: waiting.next_round.max(now + pause),
            replacements: 0,
        };
        let serial = id.strip_prefix("stop-").and_then(|serial| serial.parse::<u64>().ok());
        let is_telling = serial.zip(self.telling_serial).is_some_and(|(it, first)| it >= first);
        self.answered |= is_telling && lane != Lane::StopBehaviors;
        let answer = answer.map(Payload::read::<msg::CancelGoalResponse>);
        match (lane, answer) {
            (_, Ok(Some(answer))) if !answer.goals_canceling.is_empty() => {
                self.controller = Controller::InDoubt;
                self.doubt();
            }
            (Lane::StopNavigator, Ok(Some(_))) => robot.senses.end_goals(),
            (Lane::StopController, Ok(_)) => self.hear_idle_controller(serial),
            // The bridge gave up on a controller that is there. Any other error says that none is.
            (Lane::StopController, Err(error)) if error.starts_with("Timeout") => {}
            (Lane::StopController, Err(_)) => self.controller = Controller::Clear,
            _ => {}
        }
    }

    fn hear_idle_controller(&mut self, serial: Option<u64>) {
        self.controller = match self.controller {
            Controller::InDoubt if serial > Some(self.engaged_at_serial) => {
                Controller::IdleOnce { at_serial: self.serial }
            }
            Controller::IdleOnce { at_serial } if serial > Some(at_serial) => Controller::Clear,
            unchanged => unchanged,
        };
    }

    pub fn advance(&mut self, robot: &mut Robot, now: Moment) {
        for (lane, waiting) in LANES.into_iter().zip(&mut self.unanswered) {
            let patience = BLOCKED_AFTER * (1 << waiting.replacements);
            if waiting.calls > 0 && now >= waiting.since + patience {
                waiting.calls = 0;
                waiting.replacements = MAX_DOUBLINGS.min(waiting.replacements + 1);
                robot.wire.replace(lane);
            }
        }
        if !self.engaged {
            return;
        }
        if now >= self.next_round {
            self.next_round = now + REPEAT_EVERY;
            let cancelled = self.cancel_everything(robot, now);
            if robot.send_velocity(0.0, 0.0, now) || cancelled {
                self.first_sent.get_or_insert(now);
            }
        }
        if robot.goal_active() {
            self.controller = Controller::InDoubt;
        }
        if !robot.is_still_and_idle(now) {
            self.doubt();
        } else if now >= *self.quiet_since.get_or_insert(now) + PAST_THE_GOAL {
            self.telling_serial.get_or_insert(self.serial + 1);
        }
    }

    /// One round. False if no connection could carry it.
    pub fn cancel_everything(&mut self, robot: &mut Robot, now: Moment) -> bool {
        // The first round of a stop waits for nothing.
        let repeats = self.engaged && self.first_sent.is_some();
        (0..LANES.len()).for_each(|index| self.cancel_on(index, repeats, robot, now));
        robot.stops.send(&mut robot.wire, now);
        LANES[..2].iter().any(|&lane| robot.wire.is_open(lane))
    }

    /// With no zero velocity, so that a person with a joystick is not fought.
    pub fn cancel_controller(&mut self, robot: &mut Robot, now: Moment) {
        self.cancel_on(1, true, robot, now);
    }

    fn cancel_on(&mut self, index: usize, repeats: bool, robot: &mut Robot, now: Moment) {
        let (names, waiting) = (&robot.names, &mut self.unanswered[index]);
        let resting = waiting.calls > 0 || now < waiting.next_round;
        if (repeats && resting) || waiting.calls >= MAX_UNANSWERED {
            return;
        } else if waiting.calls == 0 {
            (waiting.since, waiting.next_round) = (now, now);
        }
        let actions = [
            slice::from_ref(&names.navigate_action),
            slice::from_ref(&names.controller_action),
            &names.behavior_actions,
        ];
        for action in actions[index] {
            self.serial += 1;
            let call = op::cancel_all_goals(&format!("stop-{}", self.serial), action);
            waiting.calls += usize::from(robot.wire.send(LANES[index], &call));
        }
    }
}
