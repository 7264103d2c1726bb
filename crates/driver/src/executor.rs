//! The one interface that every executor sits behind, and the robot as executors see it.

use crate::base::BaseMotion;
use crate::declared::Declared;
use crate::navigate::Navigation;
use crate::odometry::Odometry;
use crate::probe::Probe;
use crate::readings::Readings;
use crate::senses::Senses;
use crate::speed_limit::SpeedLimit;
use crate::stops::DeclaredStops;
use crate::wire::{Lane, Wire};
use crate::{VelocityType, Wiring};
use contracts::{Command, Condition, Moment, Navigator, Observation, Problem};
use gate::Clearance;
use rosbridge::{Incoming, msg};
use serde_json::{Value, json};

/// Carries out one command. Stopping, settling and reporting are the same for all, in `Run`.
pub(crate) trait Executor: Send {
    /// What [`Executor::start`] sends, for the receipt.
    fn description(&self) -> Value;

    fn start(&mut self, robot: &mut Robot, now: Moment);

    /// Before the start, or at any time after it.
    fn limit_speed(&mut self, speed_mps: f64, robot: &mut Robot);

    /// A frame from the goal lane.
    fn hear(&mut self, _frame: Incoming, _seen: &mut Observation, _now: Moment) {}

    /// Called after every input, until it gives anything but `Going` or the action is halted.
    fn step(&mut self, robot: &mut Robot, seen: &mut Observation, now: Moment) -> Step;

    /// `None` while the command may still move the body. Then, the robot's stamp before which
    /// no pose can be the resting one.
    fn ended_after(&self, robot: &Robot) -> Option<f64>;

    /// Whether what now drives the body is someone else's command, which must not be fought.
    fn is_superseded(&self, robot: &Robot) -> bool;

    /// The cause of an interruption, given all that is known by the end.
    fn reconsider(&self, _robot: &Robot, cause: Problem) -> Problem {
        cause
    }

    /// Whether a base that stands still shows that the command is over.
    fn ends_with_standstill(&self) -> bool {
        true
    }
}

pub(crate) enum Step {
    Going {
        remaining: Option<f64>,
    },
    Ended,
    /// The body must be stopped.
    Fault(Problem),
}

pub(crate) fn for_command(
    clearance: &Clearance,
    id: &str,
    robot: &Robot,
    start: Odometry,
) -> Option<Box<dyn Executor>> {
    Some(match clearance.command {
        Command::Navigate { target, speed_mps } => {
            Box::new(Navigation::new(id, target, speed_mps, robot, start))
        }
        Command::Move { distance_m, drive } => {
            Box::new(BaseMotion::straight(distance_m, drive, robot, start))
        }
        Command::Turn { angle_rad, drive } => {
            Box::new(BaseMotion::turn(angle_rad, drive, robot, start))
        }
        Command::Perform { speed_mps, .. } => {
            Box::new(Declared::new(id, clearance.task.call.clone(), speed_mps, &robot.names, start))
        }
        Command::Reach { .. } => return None,
    })
}

pub(crate) struct Robot {
    pub names: Wiring,
    pub radius_m: f64,
    pub wire: Wire,
    pub senses: Senses,
    pub probe: Probe,
    pub speed_limit: SpeedLimit,
    pub readings: Readings,
    pub stops: DeclaredStops,
}

impl Robot {
    pub fn link_up(&self, now: Moment) -> bool {
        let needed = Lane::ALL
            .into_iter()
            .filter(|lane| !matches!(lane, Lane::Probe | Lane::StopDeclared | Lane::Map));
        needed.into_iter().all(|lane| self.wire.is_open(lane))
            && self.senses.odometry(now).is_some()
    }

    /// The readings' come first, so that their throttles never slow a topic that the driver needs.
    pub fn subscribe(&mut self) {
        let Self { wire, names, senses, readings, .. } = self;
        for frame in [readings.subscriptions(names), senses.subscriptions(names)].concat() {
            wire.send(Lane::Watch, &frame);
        }
    }

    /// What came over a connection goes with it.
    pub fn forget_senses(&mut self, now: Moment) {
        self.senses = Senses::new(now);
        self.readings.forget();
    }

    /// A navigator that is gone leaves its last status behind, which means nothing.
    pub fn goal_active(&self) -> bool {
        self.senses.goal_active() && self.probe.navigator == Navigator::Active
    }

    pub fn is_still_and_idle(&self, now: Moment) -> bool {
        self.senses.odometry(now).is_some_and(Odometry::at_rest) && !self.goal_active()
    }

    pub fn moves_with_no_goal(&self, now: Moment) -> bool {
        self.senses.odometry(now).is_some_and(|it| !it.at_rest()) && !self.senses.goal_active()
    }

    /// Whether the laser is about to say something of where the body stands.
    pub fn awaits_laser(&self, now: Moment) -> bool {
        let at_rest = self.senses.odometry(now).filter(|body| body.at_rest());
        let laser = &self.senses.laser;
        at_rest.is_some_and(|body| {
            laser.can_answer(body, now) && laser.match_at_rest(body, f64::MIN).is_none()
        })
    }

    /// As if none of our actions ran and no stop were under way.
    pub fn condition(&self, now: Moment) -> Condition {
        Condition {
            link_up: self.link_up(now),
            pose: self.senses.on_map(&self.names, now).map(|found| found.pose()),
            uncertainty: self.senses.uncertainty,
            laser: self.senses.odometry(now).and_then(|body| self.senses.laser.fix(body, now)),
            at_rest: self.senses.odometry(now).is_some_and(Odometry::at_rest),
            stopping: false,
            sim_clock: self.senses.sim_clock(now),
            navigator: if self.probe.is_complete() {
                self.probe.navigator
            } else {
                Navigator::Unknown
            },
            navigator_on_sim_time: self.probe.on_sim_time == Some(true),
            foreign_goal: self.goal_active(),
            deadman: self.senses.deadman_alive(now),
            scan_missing: self.names.has_laser && self.senses.obstacles.is_none(),
            unplaced_laser: self.senses.unplaced_laser.clone().filter(|_| self.names.has_laser),
            readings: self.readings.shown(now),
            trouble: None,
        }
    }

    /// False if there is no connection for it, or the base's message type is not known yet.
    pub fn send_velocity(&mut self, linear_mps: f64, angular_radps: f64, now: Moment) -> bool {
        let Some((topic, kind)) = self.probe.velocity() else { return false };
        let twist = json!({
            "linear": msg::Vector3 { x: linear_mps, ..Default::default() },
            "angular": msg::Vector3 { z: angular_radps, ..Default::default() },
        });
        let (message_type, message) = match kind {
            VelocityType::Twist => ("geometry_msgs/msg/Twist", twist),
            VelocityType::TwistStamped => {
                // A base drops a command whose stamp is old by its own clock.
                let stamp_s = self.senses.odometry(now).map_or(0.0, |it| it.latest.stamp_s);
                let frame = self.names.base_frames.first().map_or("", String::as_str);
                let header =
                    msg::Header { stamp: msg::Time::from_seconds(stamp_s), frame_id: frame.into() };
                ("geometry_msgs/msg/TwistStamped", json!({"header": header, "twist": twist}))
            }
        };
        self.wire.publish(Lane::Watch, topic, message_type, message)
    }
}
