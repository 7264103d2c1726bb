//! One action on the robot, whatever its executor: going, then settling, then perhaps a last
//! stretch, then the report.

use crate::brake::Brake;
use crate::executor::{Executor, Robot, Step};
use crate::odometry::{Odometry, REST_S};
use crate::stretch::Stretch;
use crate::{Lane, Output, millis, readings};
use contracts::{Command, Moment, Observation, Problem, Rest, StopReport, code};
use gate::{Clearance, Task};
use std::time::Duration;

/// A robot still moving this long after its command ended is stopped.
pub(crate) const COAST: Duration = millis(2500);
/// With the silence that shows a dead link, this ends an action within 10 s.
pub(crate) const SETTLE_WITHIN: Duration = millis(6500);
pub(crate) const FRESH: Duration = millis(900);
/// How long a body at rest waits for the laser to make up its mind. After a halt it is less, since
/// the gate gives up on a report that takes long.
const LASER_WITHIN: Duration = millis(6000);
const LASER_AFTER_HALT: Duration = millis(2400);
const SAMPLE_GAP_S: f64 = 0.05;
const PROGRESS_GAP: Duration = millis(100);

pub(crate) struct Run {
    pub action_id: String,
    pub seen: Observation,
    pub executor: Box<dyn Executor>,
    command: Command,
    task: Task,
    stretch: Option<Stretch>,
    /// What the last stretch's present leg has shown. It must not pass for the command's claim.
    leg: Option<Observation>,
    /// Remembered here, since a new connection forgets it.
    has_laser: bool,
    start: Odometry,
    started: Moment,
    deadline: Moment,
    deadman_trips: u32,
    settling_since: Option<Moment>,
    /// The robot's stamp once the command was known to be over.
    rest_after_s: Option<f64>,
    /// Since when the base has stood, by our clock and by the robot's.
    resting_since: Option<(Moment, f64)>,
    observing_until: Option<Moment>,
    gave_up_lane: bool,
    sampled_s: f64,
    progress_due: Moment,
}

impl Run {
    pub fn start(
        (action_id, deadline, clearance): (String, Moment, Clearance),
        mut executor: Box<dyn Executor>,
        mut seen: Observation,
        start: Odometry,
        robot: &mut Robot,
        now: Moment,
    ) -> Self {
        let Clearance { command, task, approach, .. } = clearance;
        if matches!(command, Command::Move { .. } | Command::Turn { .. }) {
            seen.match_at_start = robot.senses.laser.match_at_rest(&start, f64::MIN).cloned();
        }
        robot.stops.set_running(task.call.as_ref().map(|_| task.capability_id.clone()));
        executor.start(robot, now);
        Self {
            action_id,
            seen,
            executor,
            command,
            task,
            stretch: approach.map(|approach| Stretch::new(approach, deadline)),
            leg: None,
            has_laser: false,
            resting_since: None,
            observing_until: None,
            start,
            started: now,
            deadline,
            deadman_trips: robot.senses.deadman_trips,
            settling_since: None,
            rest_after_s: None,
            gave_up_lane: false,
            sampled_s: f64::MIN,
            progress_due: now,
        }
    }

    pub fn is_trip(&self) -> bool {
        matches!(self.command, Command::Navigate { .. })
    }

    pub fn interrupt(&mut self, cause: Problem, brake: &mut Brake, now: Moment) {
        if let Some(stretch) = &mut self.seen.last_stretch {
            stretch.cut_short.get_or_insert_with(|| cause.clone());
        }
        self.seen.interruption.get_or_insert(cause);
        self.settling_since.get_or_insert(now);
        brake.engage();
    }

    /// True once the observation is complete.
    pub fn advance(&mut self, robot: &mut Robot, brake: &mut Brake, now: Moment) -> bool {
        self.sample(robot, now);
        self.has_laser |= self.command.moves_base() && robot.senses.laser.was_ever_heard();
        if self.settling_since.is_none() {
            self.go(robot, brake, now);
        }
        let Some(since) = self.settling_since else { return false };
        if self.executor.is_superseded(robot) && !brake.is_engaged() {
            let message = "Someone else sent the robot another goal, which it now follows.";
            self.seen.interruption = Some(code::NAV2_PREEMPTED.because(message));
            self.seen.handed_over = true;
        } else if now >= since + COAST {
            brake.engage();
        }
        self.seen.rest = self.rest(robot, brake, now);
        if self.is_observing(robot, now) || self.is_consulting_laser(robot, now) {
            self.settling_since = Some(now);
            return false;
        }
        if self.begins_leg(robot, brake, now) {
            return false;
        }
        let over =
            self.seen.rest.is_some() || self.seen.handed_over || now >= since + SETTLE_WITHIN;
        if over && brake.is_engaged() {
            let since_start = |at: Moment| at.saturating_sub(self.started).as_millis() as u64;
            self.seen.stop = Some(StopReport {
                sent_after_ms: brake.first_sent.map(since_start),
                at_rest_after_ms: self.resting_since.map(|(since, _)| since_start(since)),
            });
        }
        over
    }

    /// Takes the readings that are expected. True while there is reason to wait for more.
    fn is_observing(&mut self, robot: &mut Robot, now: Moment) -> bool {
        let Some(odometry) = robot.senses.odometry(now).filter(|_| self.seen.rest.is_some()) else {
            self.resting_since = None;
            self.seen.readings.clear();
            return false;
        };
        let since = *self.resting_since.get_or_insert((now, odometry.latest.stamp_s - REST_S));
        let until = *self.observing_until.get_or_insert(now + self.task.observe_within);
        self.seen.readings = robot.readings.taken_after(&self.task, since, now);
        if self.seen.interruption.is_some() || readings::meet(&self.task, &self.seen.readings) {
            return false;
        }
        if now >= until && self.task.call.is_some() {
            // What the command set going may go on, though it never had the effect expected.
            robot.stops.send(&mut robot.wire, now);
        }
        now < until
    }

    /// Takes the laser's word on the resting pose. True while there is reason to wait for it.
    fn is_consulting_laser(&mut self, robot: &Robot, now: Moment) -> bool {
        let (laser, body) = (&robot.senses.laser, robot.senses.odometry(now));
        self.seen.match_at_rest = None;
        let (true, Some(body), Some((since, _)), Some(after_s)) =
            (self.has_laser, body, self.resting_since, self.rest_after_s)
        else {
            return false;
        };
        let decided = laser.match_at_rest(body, after_s).cloned();
        let may_answer = laser.can_answer(body, now) || !laser.was_ever_heard();
        let patience =
            if self.seen.interruption.is_some() { LASER_AFTER_HALT } else { LASER_WITHIN };
        if decided.is_none() && may_answer && now < since + patience {
            return true;
        }
        self.seen.match_at_rest = Some(decided.unwrap_or_else(|| laser.at_worst()));
        self.seen.carried_pose = self.stretch.as_ref().and_then(|it| it.carried_to(body));
        false
    }

    /// Sets off on a leg of the last stretch, if the command ran to its end and left one to do.
    fn begins_leg(&mut self, robot: &mut Robot, brake: &mut Brake, now: Moment) -> bool {
        let may_go_on = self.seen.rest.is_some() && self.seen.interruption.is_none();
        let body = robot.senses.odometry(now).copied().filter(|_| may_go_on);
        let next =
            |(stretch, body): (&mut Stretch, _)| stretch.next(&mut self.seen, robot, body, now);
        let Some(leg) = self.stretch.as_mut().zip(body).and_then(next) else { return false };
        brake.release();
        self.executor = Box::new(leg);
        self.executor.start(robot, now);
        self.leg = Some(Observation::default());
        (self.seen.rest, self.seen.match_at_rest) = (None, None);
        (self.settling_since, self.rest_after_s) = (None, None);
        (self.resting_since, self.observing_until) = (None, None);
        true
    }

    fn go(&mut self, robot: &mut Robot, brake: &mut Brake, now: Moment) {
        let step = if !robot.link_up(now) {
            Step::Fault(code::LINK_LOST.because("The link to the robot broke or went silent."))
        } else if now >= self.deadline {
            Step::Fault(code::DEADLINE_EXCEEDED.because("The deadline passed."))
        } else if robot.senses.deadman_trips != self.deadman_trips {
            let message = "The deadman missed rosclawd's heartbeat, and stopped the robot.";
            Step::Fault(code::DEADMAN_TRIPPED.because(message))
        } else {
            self.step(robot, brake, now)
        };
        match step {
            Step::Going { remaining: Some(remaining) } if now >= self.progress_due => {
                self.progress_due = now + PROGRESS_GAP;
                let action_id = self.action_id.clone();
                robot.wire.outputs.push_back(Output::Progress { action_id, remaining });
            }
            Step::Going { .. } => {}
            Step::Ended => self.settling_since = Some(now),
            Step::Fault(cause) => self.interrupt(cause, brake, now),
        }
    }

    /// A leg that fails ends the last stretch and not the action, which may be close enough.
    fn step(&mut self, robot: &mut Robot, brake: &mut Brake, now: Moment) -> Step {
        let Some((leg, record)) = self.leg.as_mut().zip(self.seen.last_stretch.as_mut()) else {
            return self.executor.step(robot, &mut self.seen, now);
        };
        match self.executor.step(robot, leg, now) {
            Step::Going { .. } => Step::Going { remaining: None },
            Step::Ended => Step::Ended,
            Step::Fault(cause) => {
                record.cut_short.get_or_insert(cause);
                brake.engage();
                Step::Ended
            }
        }
    }

    fn rest(&mut self, robot: &mut Robot, brake: &mut Brake, now: Moment) -> Option<Rest> {
        let odometry = *robot.senses.odometry(now)?;
        let ended_after_s = self.executor.ended_after(robot);
        let is_quiet = brake.is_quiet(now)
            && self.executor.ends_with_standstill()
            && robot.stops.got_through();
        if ended_after_s.is_none() && !is_quiet {
            self.rest_after_s = None;
            return None;
        }
        if ended_after_s.is_none() && !std::mem::replace(&mut self.gave_up_lane, true) {
            // The goal gave no result, and may be blocking its connection.
            robot.wire.replace(Lane::Goal);
            if !self.seen.acknowledged {
                // Or it was held up on it, and may have got through at the last moment.
                brake.doubt();
                return None;
            }
        }
        // Under lag, poses from before the end keep arriving after it.
        let ended_s = ended_after_s.unwrap_or(f64::MIN).max(odometry.latest.stamp_s);
        let after_s = *self.rest_after_s.get_or_insert(ended_s);
        let is_fresh = |received: Moment| now.saturating_sub(received) < FRESH;
        let on_map = robot.senses.on_map(&robot.names, now);
        let on_map = on_map.filter(|found| found.stamp_s >= after_s && is_fresh(found.received));
        let placed = on_map.is_some() || !self.is_trip();
        let received = on_map.map_or(odometry.received, |found| found.received);
        let source = if self.is_trip() { "tf" } else { "odometry" };
        let settled = odometry.at_rest_after(after_s) && is_fresh(received) && robot.link_up(now);
        (settled && placed && !brake.doubts_controller()).then(|| Rest {
            pose: on_map.and(odometry.latest.pose),
            travel: odometry.travel_since(&self.start),
            source: source.into(),
            age_ms: now.saturating_sub(received).as_millis() as u64,
            uncertainty: robot.senses.uncertainty,
        })
    }

    fn sample(&mut self, robot: &mut Robot, now: Moment) {
        let latest = robot.senses.odometry(now).map(|odometry| odometry.latest);
        if let Some(sample) = latest.filter(|it| it.stamp_s >= self.sampled_s + SAMPLE_GAP_S) {
            self.sampled_s = sample.stamp_s;
            let action_id = self.action_id.clone();
            robot.wire.outputs.push_back(Output::Sample { action_id, sample });
        }
    }
}
