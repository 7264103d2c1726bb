//! Nav2's docking server and one charging dock. Like the releases that people run, it asks neither
//! whether the robot is docked before it docks, nor before it undocks.

use crate::body::Velocity;
use crate::bridge::Caller;
use crate::config::Distro;
use crate::faults::Switch;
use crate::msgs::{self, DockRobot, UndockRobot};
use crate::nav2::{GoalId, Server, Status};
use crate::planner::ROBOT_RADIUS_M;
use crate::simulator::Simulator;
use contracts::Pose;
use serde_json::{Value, json};
use site::Map;
use std::time::Duration;

const DOCK_ID: &str = "home_dock";
/// From the staging pose to the contacts, where there is that much room.
const APPROACH_M: f64 = 0.4;
/// Nearer to the staging pose than this, the server does not call the navigator.
const STAGED_M: f64 = 0.5;
const CONTACT_M: f64 = 0.03;
/// The contacts part when the robot has moved this far.
const PARTED_M: f64 = 0.08;
const ALIGNED_RAD: f64 = 0.1;
const SPEED_MPS: f64 = 0.15;
const TURN_RPS: f64 = 0.75;
const CONTROL_TIMEOUT: Duration = Duration::from_secs(30);
const CHARGE_TIMEOUT: Duration = Duration::from_secs(5);

const DOCK_NOT_IN_DB: u16 = 901;
const FAILED_TO_STAGE: u16 = 903;
const FAILED_TO_CONTROL: u16 = 905;
const FAILED_TO_CHARGE: u16 = 906;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum DockAction {
    Dock,
    Undock,
}

impl DockAction {
    pub fn named(name: &str) -> Option<Self> {
        match name.trim_start_matches('/') {
            "dock_robot" => Some(Self::Dock),
            "undock_robot" => Some(Self::Undock),
            _ => None,
        }
    }

    pub fn kind(self) -> &'static str {
        match self {
            Self::Dock => "nav2_msgs/action/DockRobot",
            Self::Undock => "nav2_msgs/action/UndockRobot",
        }
    }

    fn status_topic(self) -> &'static str {
        match self {
            Self::Dock => "/dock_robot/_action/status",
            Self::Undock => "/undock_robot/_action/status",
        }
    }
}

#[derive(Clone, Copy)]
enum Stage {
    Staging(GoalId),
    Approach,
    WaitForCharge,
    BackOff { from: Pose },
}

pub struct DockGoal {
    pub caller: Caller,
    pub id: GoalId,
    pub action: DockAction,
    wants_feedback: bool,
    stage: Stage,
    /// The stamp at which the stage began.
    since: Duration,
}

pub struct Docking {
    staging: Pose,
    contacts: Pose,
    pub docked: bool,
    pub goal: Option<DockGoal>,
    pub goals_received: u64,
}

impl Docking {
    pub fn new(staging: Pose, map: &Map) -> Self {
        let run_m = map.free_run_m(staging, APPROACH_M, ROBOT_RADIUS_M + CONTACT_M);
        let contacts = staging.compose(Pose::new(run_m, 0.0, 0.0));
        Self { staging, contacts, docked: false, goal: None, goals_received: 0 }
    }

    /// Only docking makes contact; driving over the spot does not.
    pub fn note_pose(&mut self, pose: Pose) {
        self.docked &= pose.distance_to(self.contacts) <= PARTED_M;
    }
}

impl Simulator {
    /// Humble's Nav2 has no docking server.
    pub(crate) fn docking_exists(&self) -> bool {
        self.config.nav2 && self.config.distro != Distro::Humble
    }

    pub(crate) fn is_charging(&self) -> bool {
        let dead = self.faults.has(Switch::NoCharge) || self.faults.has(Switch::FalseDock);
        self.docking.docked && !dead
    }

    pub(crate) fn take_dock_goal(
        &mut self,
        action: DockAction,
        caller: &Caller,
        wants_feedback: bool,
        args: &Value,
    ) -> Result<(), String> {
        self.docking.goals_received += 1;
        let pose = self.body.pose;
        let asked = match action {
            DockAction::Dock => Some(msgs::read::<DockRobot>(args)?),
            DockAction::Undock => msgs::read::<UndockRobot>(args).map(|_| None)?,
        };
        if self.faults.has(Switch::Inactive) {
            self.turn_down(caller, "Action goal was rejected", Duration::ZERO);
            return Ok(());
        }
        self.end_docking(Status::Aborted, 0);
        let stage = match &asked {
            None => Ok(Stage::BackOff { from: pose }),
            Some(it) if it.use_dock_id == Some(false) || it.dock_id != DOCK_ID => {
                Err(DOCK_NOT_IN_DB)
            }
            Some(_) if self.docking.docked => Err(FAILED_TO_CONTROL),
            Some(it)
                if it.navigate_to_staging_pose == Some(false)
                    || pose.distance_to(self.docking.staging) < STAGED_M =>
            {
                Ok(Stage::Approach)
            }
            Some(_) => {
                self.navigate(Ok(self.docking.staging)).map(Stage::Staging).ok_or(FAILED_TO_STAGE)
            }
        };
        let (id, since, caller) = (self.nav2.new_id(self.now), self.now.stamp, caller.clone());
        let first = stage.unwrap_or(Stage::Approach);
        self.docking.goal =
            Some(DockGoal { caller, id, action, wants_feedback, stage: first, since });
        self.publish_dock_status(action, id, Status::Executing);
        match stage {
            Ok(_) => self.send_dock_feedback(),
            Err(code) => self.end_docking(Status::Aborted, code),
        }
        Ok(())
    }

    /// Ends the server's goal, if it has one.
    pub(crate) fn end_docking(&mut self, status: Status, error_code: u16) {
        let Some(goal) = self.docking.goal.take() else { return };
        if matches!(goal.stage, Stage::Staging(id) if self.nav2.running(Server::Navigator) == Some(id))
        {
            self.nav2.cancel(Server::Navigator);
        }
        self.publish_dock_status(goal.action, goal.id, status);
        let mut values = json!({"success": status == Status::Succeeded});
        if goal.action == DockAction::Dock {
            values["num_retries"] = 0.into();
        }
        if !self.faults.has(Switch::NoResult) {
            self.send_result(&goal.caller, status, error_code, values);
        }
    }

    /// The velocity that the server asks for, while it asks for any.
    pub(crate) fn step_docking(&mut self) -> Option<Velocity> {
        let DockGoal { stage, since, .. } = *self.docking.goal.as_ref()?;
        let (pose, elapsed) = (self.body.pose, self.now.stamp - since);
        match stage {
            _ if self.faults.false_success_m.is_some() => self.end_docking(Status::Succeeded, 0),
            Stage::Staging(id) if self.nav2.running(Server::Navigator) == Some(id) => {}
            Stage::Staging(id) if self.nav2.statuses.contains(&(id, Status::Succeeded)) => {
                self.enter(Stage::Approach)
            }
            Stage::Staging(_) => self.end_docking(Status::Aborted, FAILED_TO_STAGE),
            _ if elapsed > CONTROL_TIMEOUT => self.end_docking(Status::Aborted, FAILED_TO_CONTROL),
            Stage::Approach => match approach(pose, self.docking.contacts) {
                Some(velocity) => return Some(velocity),
                None => {
                    self.docking.docked = true;
                    self.enter(Stage::WaitForCharge);
                }
            },
            Stage::WaitForCharge if self.is_charging() || self.faults.has(Switch::FalseDock) => {
                self.end_docking(Status::Succeeded, 0)
            }
            Stage::WaitForCharge if elapsed > CHARGE_TIMEOUT => {
                self.end_docking(Status::Aborted, FAILED_TO_CHARGE)
            }
            Stage::WaitForCharge => {}
            Stage::BackOff { from } if pose.distance_to(from) < APPROACH_M => {
                return Some(Velocity::new(-SPEED_MPS, 0.0));
            }
            Stage::BackOff { .. } => self.end_docking(Status::Succeeded, 0),
        }
        None
    }

    fn enter(&mut self, stage: Stage) {
        if let Some(goal) = &mut self.docking.goal {
            (goal.stage, goal.since) = (stage, self.now.stamp);
        }
    }

    /// Undocking has no feedback.
    pub(crate) fn send_dock_feedback(&mut self) {
        let Some(goal) = self.docking.goal.as_ref().filter(|it| it.wants_feedback) else { return };
        let state = match goal.stage {
            _ if self.faults.has(Switch::NoFeedback) => return,
            Stage::Staging(_) => 1,
            Stage::Approach => 3,
            Stage::WaitForCharge => 4,
            Stage::BackOff { .. } => return,
        };
        let time = msgs::time(self.now.stamp - goal.id.accepted);
        let values = json!({"state": state, "docking_time": time, "num_retries": 0});
        let frame = goal.caller.frame("action_feedback", "action", values);
        self.bridge.send(goal.caller.connection, &frame);
    }

    fn publish_dock_status(&mut self, action: DockAction, id: GoalId, status: Status) {
        let list = || msgs::status_list([(id, status)]);
        self.bridge.publish(action.status_topic(), self.now.wall, list);
    }
}

/// Drives to the contacts and squares up to them. `None` once it has.
fn approach(pose: Pose, contacts: Pose) -> Option<Velocity> {
    let turn = |angle_rad: f64| (4.0 * angle_rad).clamp(-TURN_RPS, TURN_RPS);
    if pose.distance_to(contacts) <= CONTACT_M {
        let error_rad = pose.turn_to(contacts);
        return (error_rad.abs() > ALIGNED_RAD).then(|| Velocity::new(0.0, turn(error_rad)));
    }
    let ahead = pose.relative(contacts);
    let bearing_rad = ahead.y.atan2(ahead.x);
    let forward_mps = if bearing_rad.abs() < 2.0 * ALIGNED_RAD { SPEED_MPS } else { 0.0 };
    Some(Velocity::new(forward_mps, turn(bearing_rad)))
}
