//! One body's link: routes each input to the part that wants it, and spends permits.

mod link;

use crate::brake::Brake;
use crate::executor::{self, Robot};
use crate::heartbeat::Heartbeat;
use crate::map_feed::MapFeed;
use crate::rehearsal::{self, Rehearsal};
use crate::run::Run;
use crate::senses::{POSE_WITH_COVARIANCE, STRING};
use crate::stops::DeclaredStops;
use crate::{Lane, Output, Wiring, millis, stamped};
use contracts::{ClaimedOutcome, Condition, Moment, Observation, Pose, Problem, ScanMatch, code};
use gate::{Body, Instruction, Permit};
use rosbridge::{Incoming, msg};
use serde_json::json;
use std::time::Duration;

const POSE_GAP: Duration = millis(50);
/// A goal of ours that was never seen to start may yet. For this long, any new goal is cancelled.
const STRAY_GOAL_WATCH: Duration = millis(30_000);
/// Nav2 aborts when its controller does not take a path at once, and DDS may deliver that path
/// seconds later. For this long, motion with no goal above it has the controller cancelled.
const LATE_PATH_WATCH: Duration = millis(10_000);
/// A permit waits for the laser only until this long before it expires.
const SPEND_BY: Duration = millis(1500);

pub struct Driver {
    robot: Robot,
    brake: Brake,
    heartbeat: Heartbeat,
    /// `None` where the map comes from a file.
    map_feed: Option<MapFeed>,
    /// A permit that waits for its rehearsal, for the laser, or for cancels that could hit its goal.
    held: Option<(Box<Permit>, Option<Rehearsal>)>,
    run: Option<Run>,
    last_stop: Option<Moment>,
    stray_until: Moment,
    late_path_until: Moment,
    id_prefix: String,
    serial: u64,
    reported: (Condition, Moment),
}

impl Driver {
    /// `id_prefix` must be unique in the world: goal ids are shared by all of a bridge's clients.
    pub fn new(wiring: &Wiring, radius_m: f64, wants_map: bool, id_prefix: String) -> Self {
        let (wire, senses, probe, speed_limit, readings, stops) = Default::default();
        Self {
            robot: Robot {
                names: wiring.resolved(),
                radius_m,
                wire,
                senses,
                probe,
                speed_limit,
                readings,
                stops,
            },
            brake: Brake::default(),
            heartbeat: Heartbeat::default(),
            map_feed: wants_map.then(MapFeed::default),
            held: None,
            run: None,
            last_stop: None,
            stray_until: Moment::ZERO,
            late_path_until: Moment::ZERO,
            id_prefix,
            serial: 0,
            reported: Default::default(),
        }
    }

    /// With the readings and stops that the body's packs and settings declare.
    pub fn for_body(mut self, body: &Body) -> Self {
        self.robot.readings.sources = body.readings().clone();
        self.robot.stops = DeclaredStops::of(body, &self.robot.names);
        self
    }

    /// Whether the shell must keep this connection open.
    pub fn uses(&self, lane: Lane) -> bool {
        match lane {
            Lane::StopDeclared => self.robot.stops.needs_lane(),
            Lane::Map => self.map_feed.is_some(),
            _ => true,
        }
    }

    /// Stops whatever an earlier run of the daemon left going, and puts the speed limit back.
    pub fn stop_orphan(&mut self) {
        self.brake.engage();
        self.robot.speed_limit.set(None);
    }

    pub fn poll_output(&mut self) -> Option<Output> {
        self.robot.wire.outputs.pop_front()
    }

    /// How soon [`Driver::tick`] is due, if no input comes first.
    pub fn tick_period(&self) -> Duration {
        millis(if self.is_idle() { 250 } else { 25 })
    }

    pub fn is_idle(&self) -> bool {
        self.run.is_none() && self.held.is_none() && self.brake.is_idle()
    }

    pub fn received(&mut self, lane: Lane, text: &str, now: Moment) {
        let robot = &mut self.robot;
        let frame = match Incoming::parse(text) {
            _ if !robot.wire.is_open(lane) => return,
            None => return robot.wire.outputs.push_back(Output::Dropped(format!("{text:.200}"))),
            Some(frame) => frame,
        };
        match (lane, frame) {
            // Some robots publish "false" all day. Anything else is a stop.
            (Lane::Watch, Incoming::Publish { topic, message })
                if topic == robot.names.emergency_stop_topic
                    && message.read::<msg::Data<bool>>().is_none_or(|it| it.data) =>
            {
                robot.wire.outputs.push_back(Output::Emergency(topic.to_string()));
                robot.readings.hear(&robot.names, &robot.senses.tree, (&topic, message), now);
                self.stop(Problem::stopped(&topic, true), now);
            }
            (_, Incoming::Publish { topic, message }) if topic == robot.names.map_topic => {
                if let Some(feed) = &mut self.map_feed {
                    feed.arrived();
                    robot.wire.outputs.push_back(Output::Map(message.0.into()));
                }
            }
            (Lane::Watch, Incoming::Publish { topic, message })
                if topic == robot.names.round_trip_topic =>
            {
                let text =
                    message.read::<msg::Data<String>>().map(|it| it.data).unwrap_or_default();
                robot.senses.delay.hear(&text, &self.id_prefix, now);
            }
            (Lane::Watch, Incoming::Publish { topic, message }) => {
                let output =
                    robot.senses.hear(&robot.names, &mut robot.speed_limit, (&topic, message), now);
                robot.wire.outputs.extend(output);
                robot.readings.hear(&robot.names, &robot.senses.tree, (&topic, message), now);
            }
            (Lane::Goal, frame) => match (&mut self.run, &mut self.held) {
                (Some(run), _) => run.executor.hear(frame, &mut run.seen, now),
                (_, Some((_, Some(rehearsal)))) => rehearsal.hear(frame, &mut robot.wire),
                _ => {}
            },
            (Lane::Probe, Incoming::ServiceResponse { id, answer }) => {
                robot.probe.hear(&id, answer, &robot.names, now);
            }
            (Lane::StopDeclared, Incoming::ServiceResponse { answer, .. }) => {
                robot.stops.hear(now);
                let cancel = answer.ok().and_then(|it| it.read::<msg::CancelGoalResponse>());
                if cancel.is_some_and(|it| !it.goals_canceling.is_empty()) {
                    self.brake.break_quiet();
                }
            }
            (_, Incoming::ServiceResponse { id, answer }) => {
                self.brake.hear(lane, (&id, answer), robot, now)
            }
            _ => {}
        }
        self.tick(now);
    }

    /// The answer to an [`Output::Match`].
    pub fn matched(&mut self, found: ScanMatch, now: Moment) {
        self.robot.senses.laser.answered(found);
        self.tick(now);
    }

    /// Whether the laser is about to say something of where the body stands.
    pub fn awaits_laser(&self, now: Moment) -> bool {
        self.robot.awaits_laser(now)
    }

    pub fn carry_out(&mut self, instruction: Instruction, now: Moment) {
        match instruction {
            Instruction::Dispatch(permit) => self.hold(permit, now),
            Instruction::Halt { action_id, cause } => self.halt(&action_id, cause, now),
            Instruction::Limit { action_id, speed_mps } => {
                if let Some(run) = self.run.as_mut().filter(|run| run.action_id == action_id) {
                    run.executor.limit_speed(speed_mps, &mut self.robot);
                }
            }
        }
        self.tick(now);
    }

    fn hold(&mut self, permit: Box<Permit>, now: Moment) {
        if self.run.is_some() || self.held.is_some() {
            let busy = code::BODY_BUSY.because("The body's last action has not ended.");
            return self.report_unsent(permit.action_id(), busy, now);
        }
        let rehearsal = permit.rehearsal().map(|goal| {
            let is_stale = permit.may_send() && std::mem::take(&mut self.robot.senses.has_jumped);
            Rehearsal::start(self.next_id(), goal, is_stale, &mut self.robot)
        });
        self.held = Some((permit, rehearsal));
    }

    fn halt(&mut self, action_id: &str, cause: Problem, now: Moment) {
        if self.held.as_ref().is_some_and(|(permit, _)| permit.action_id() == action_id) {
            self.drop_held(cause, now);
        } else if let Some(run) = self.run.as_mut().filter(|run| run.action_id == action_id) {
            run.interrupt(cause, &mut self.brake, now);
        }
    }

    /// Stops the robot, whoever is driving it. False if no connection could carry that yet.
    pub fn stop(&mut self, cause: Problem, now: Moment) -> bool {
        self.last_stop = Some(now);
        self.drop_held(cause.clone(), now);
        match &mut self.run {
            Some(run) => run.interrupt(cause, &mut self.brake, now),
            None if self.robot.is_still_and_idle(now) && self.robot.link_up(now) => {
                self.brake.cancel_everything(&mut self.robot, now);
            }
            None => self.brake.engage(),
        }
        self.tick(now);
        self.robot.wire.is_open(Lane::StopNavigator)
    }

    pub fn set_pose(&mut self, pose: Pose) {
        self.robot.senses.note_told(pose);
        let Robot { wire, names, .. } = &mut self.robot;
        let msg::PoseStamped { header, pose } = stamped(&names.map_frame, pose);
        // A person places a robot to about 0.15 m and 0.1 rad.
        let mut covariance = vec![0.0; 36];
        (covariance[0], covariance[7], covariance[35]) = (0.0225, 0.0225, 0.01);
        let message = json!({"header": header, "pose": {"pose": pose, "covariance": covariance}});
        wire.publish(Lane::Watch, &names.initial_pose_topic, POSE_WITH_COVARIANCE, message);
    }

    pub fn say(&mut self, text: &str) {
        let Robot { wire, names, .. } = &mut self.robot;
        if names.relay_chat {
            wire.publish(Lane::Watch, &names.reply_topic, STRING, json!({"data": text}));
        }
    }

    pub fn tick(&mut self, now: Moment) {
        self.robot.stops.replace_if_blocked(&mut self.robot.wire, now);
        self.spend_held(now);
        if now < self.stray_until && self.sees_foreign_goal() {
            self.brake.engage();
        }
        if now < self.late_path_until && self.run.is_none() && self.robot.moves_with_no_goal(now) {
            self.brake.cancel_controller(&mut self.robot, now);
        }
        self.brake.advance(&mut self.robot, now);
        if self.run.as_mut().is_some_and(|run| run.advance(&mut self.robot, &mut self.brake, now)) {
            self.finish(now);
        }
        if self.run.is_none() && self.brake.is_quiet(now) {
            self.brake.release();
        }
        if self.run.is_none() && !self.brake.is_engaged() {
            self.heartbeat.guard(None);
            if self.robot.speed_limit.is_set() {
                self.robot.speed_limit.set(None);
            }
        }
        // Again, so that a fault found just now is acted on just now.
        self.brake.advance(&mut self.robot, now);
        self.keep_link(now);
        let question = self.robot.senses.ask_laser(self.run.is_none() && self.held.is_none(), now);
        self.robot.wire.outputs.extend(question);
        self.report_condition(false, now);
    }

    fn sees_foreign_goal(&self) -> bool {
        let superseded = |run: &Run| run.executor.is_superseded(&self.robot);
        self.run.as_ref().map_or(self.robot.goal_active(), superseded)
    }

    fn next_id(&mut self) -> String {
        self.serial += 1;
        format!("{}-{}", self.id_prefix, self.serial)
    }

    fn spend_held(&mut self, now: Moment) {
        let Some((permit, rehearsal)) = &self.held else { return };
        let unanswered = rehearsal.as_ref().is_some_and(|it| it.route.is_none());
        if unanswered && (now >= permit.expires() || !self.robot.link_up(now)) {
            let silent = code::GOAL_UNREACHABLE.because("The robot's planner did not answer.");
            return self.drop_held(silent, now);
        }
        let is_clear = self.robot.stops.is_clear_for(permit.capability_id(), &self.robot.wire);
        // No motion begins while the laser doubts where it would begin.
        let is_in_doubt = permit.moves_base()
            && now + SPEND_BY < permit.expires()
            && self.robot.awaits_laser(now);
        // Nor before the link has had the time to show its delay.
        let is_in_doubt = is_in_doubt || permit.steers() && self.robot.senses.delay.is_pending(now);
        let waits = self.brake.has_cancels_in_flight() || !is_clear || is_in_doubt;
        if unanswered || (waits && now < permit.expires()) {
            return;
        }
        if let Some((permit, rehearsal)) = self.held.take() {
            let action_id = permit.action_id().to_owned();
            let route = rehearsal.and_then(|it| it.route).unwrap_or(Ok(Vec::new()));
            if let Err(refusal) = route.and_then(|route| self.spend(*permit, &route, now)) {
                self.report_unsent(&action_id, refusal, now);
            }
        }
    }

    /// The only path to an executor's `start`.
    fn spend(&mut self, permit: Permit, route: &[Pose], now: Moment) -> Result<(), Problem> {
        let (action_id, deadline) = (permit.action_id().to_owned(), permit.deadline());
        let live = self.condition(now);
        let clearance = permit.spend(now, self.last_stop, &live, route)?;
        let odometry = self.robot.senses.odometry(now).copied();
        let start = odometry.ok_or_else(|| code::LINK_DOWN.because("No odometry is arriving."))?;
        let id = self.next_id();
        let mut executor = executor::for_command(&clearance, &id, &self.robot, start)
            .ok_or_else(|| code::UNKNOWN_CAPABILITY.because("Only a worker can do that."))?;
        let seen = Observation {
            sent: Some(executor.description()),
            start_pose: live.pose,
            planned: rehearsal::summary(route),
            ..Observation::default()
        };
        if !clearance.may_send {
            self.report(action_id, seen, now);
            return Ok(());
        }
        if let Some(speed_mps) = clearance.speed_mps {
            executor.limit_speed(speed_mps, &mut self.robot);
        }
        // The deadman hears of the action before the robot does.
        self.heartbeat.guard(Some(id));
        self.beat(now);
        let echo = json!({"action_id": action_id, "command": clearance.command});
        self.run = Some(Run::start(
            (action_id, deadline, clearance),
            executor,
            seen,
            start,
            &mut self.robot,
            now,
        ));
        let Robot { wire, names, .. } = &mut self.robot;
        if names.relay_chat {
            wire.publish(Lane::Watch, &names.echo_topic, STRING, json!({"data": echo.to_string()}));
        }
        Ok(())
    }

    fn drop_held(&mut self, cause: Problem, now: Moment) {
        let Some((permit, rehearsal)) = self.held.take() else { return };
        if rehearsal.is_some_and(|it| it.route.is_none()) && now >= permit.expires() {
            self.robot.wire.replace(Lane::Goal);
        }
        self.report_unsent(permit.action_id(), cause, now);
    }

    fn finish(&mut self, now: Moment) {
        let Some(mut run) = self.run.take() else { return };
        self.robot.stops.set_running(None);
        run.seen.interruption =
            run.seen.interruption.take().map(|cause| run.executor.reconsider(&self.robot, cause));
        if run.seen.rest.is_some() {
            self.brake.release();
        } else if run.seen.claim.is_none() && !run.seen.handed_over {
            self.robot.wire.replace(Lane::Goal);
        }
        if run.is_trip() && !run.seen.acknowledged && run.seen.claim.is_none() {
            self.stray_until = now + STRAY_GOAL_WATCH;
        }
        let outcome = run.seen.claim.as_ref().map(|claim| claim.outcome);
        if outcome == Some(ClaimedOutcome::Aborted) && !run.seen.handed_over {
            self.late_path_until = now + LATE_PATH_WATCH;
        }
        self.report(run.action_id, run.seen, now);
    }

    fn report_unsent(&mut self, action_id: &str, cause: Problem, now: Moment) {
        let unsent = Observation { interruption: Some(cause), ..Observation::default() };
        self.report(action_id.into(), unsent, now);
    }

    fn report(&mut self, action_id: String, observation: Observation, now: Moment) {
        // First, so that whoever sees the receipt also sees the body as it is now.
        self.report_condition(true, now);
        self.robot
            .wire
            .outputs
            .push_back(Output::Report { action_id, observation: observation.into() });
    }

    fn condition(&self, now: Moment) -> Condition {
        Condition {
            stopping: self.brake.is_engaged() || self.robot.senses.deadman_is_stopping(now),
            foreign_goal: self.sees_foreign_goal(),
            ..self.robot.condition(now)
        }
    }

    fn report_condition(&mut self, at_once: bool, now: Moment) {
        let (condition, (last, at)) = (self.condition(now), &self.reported);
        let (pose, readings) = (condition.pose.and(last.pose), last.readings.clone());
        let verdict = |of: &Condition| of.laser.map(|fix| fix.verdict);
        let only_moved = Condition { pose, readings, laser: last.laser, ..condition.clone() }
            == *last
            && verdict(&condition) == verdict(last)
            && condition.pose.is_some() == last.pose.is_some();
        if condition != *last && (at_once || !only_moved || now >= *at + POSE_GAP) {
            self.reported = (condition.clone(), now);
            self.robot.wire.outputs.push_back(Output::Condition(condition.into()));
        }
    }
}
