//! The test control: `/sim/state`, `/sim/set_fault` and `/sim/set_objects`. No fault touches it.

use crate::bridge::{Caller, ConnectionId, Output, Request, Role};
use crate::faults::{Change, Fault, Switch};
use crate::nav2::Status;
use crate::objects::{MAX_OBJECTS, Object};
use crate::services::response;
use crate::simulator::Simulator;
use contracts::Pose;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::time::Duration;

/// How long DDS goes on believing in a killed node.
const DISCOVERY_LEASE: Duration = Duration::from_secs(20);

#[derive(Default)]
pub(crate) struct Counts {
    pub goals_received: u64,
    pub cancel_calls: u64,
    pub velocity_commands: u64,
}

/// The truth, whatever the robot claims.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub pose: Pose,
    /// Where the robot believes itself to be.
    pub belief: Pose,
    pub moving: bool,
    /// NavigateToPose goals from clients, accepted or not.
    pub goals_received: u64,
    /// Whether a goal is on its way to Nav2, or any of Nav2's servers has one.
    pub goal_active: bool,
    pub cancel_calls: u64,
    /// Those that were not zero.
    pub velocity_commands: u64,
    pub speed_limit_mps: f64,
    pub peak_speed_mps: f64,
    pub deadman_trips: u64,
    pub collisions: u64,
    /// DockRobot and UndockRobot goals from clients.
    pub dock_goals_received: u64,
    pub docked: bool,
    pub charging: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SetObjects {
    objects: Vec<Object>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SetFault {
    name: String,
    value: Option<Value>,
}

impl Simulator {
    pub fn state(&self) -> State {
        State {
            pose: self.body.pose,
            belief: self.belief(),
            moving: self.body.moving(),
            goals_received: self.counts.goals_received,
            goal_active: self.nav2.busy()
                || self.next_delivery().is_some()
                || self.docking.goal.is_some(),
            cancel_calls: self.counts.cancel_calls,
            velocity_commands: self.counts.velocity_commands,
            speed_limit_mps: self.nav2.speed_limit_mps,
            peak_speed_mps: self.body.peak_speed_mps,
            deadman_trips: self.deadman.trips,
            collisions: self.body.collisions,
            dock_goals_received: self.docking.goals_received,
            docked: self.docking.docked,
            charging: self.is_charging(),
        }
    }

    pub fn set_fault(&mut self, fault: Fault, now: Duration) {
        self.catch_up(now);
        match fault.0 {
            Change::Switch(switch, on) => self.flip(switch, on),
            Change::FalseSuccess(short_m) => self.faults.false_success_m = short_m,
            Change::Abort(abort) => self.faults.abort = abort,
            Change::Lag(lag) => self.faults.lag = lag,
            Change::Obstacle(disc) => self.faults.obstacle = disc,
            Change::Preempt(Some(target)) => {
                self.navigate(Ok(target));
            }
            Change::Carry(Some(pose)) => {
                self.body.pose = pose;
                self.streams.note_motion(self.now.wall);
            }
            Change::Kidnap(Some(pose)) => {
                self.localiser.go_astray(self.belief(), self.body.odometry);
                self.body.pose = pose;
            }
            Change::Jump(Some(pose)) => self.localiser.go_astray(pose, self.body.odometry),
            Change::Kidnap(None) | Change::Jump(None) => self.localiser.recover(),
            Change::Drift(metres) => self.localiser.drift_m = metres,
            Change::Slip(share) => self.faults.slip = share,
            Change::People(count) => self.faults.people = count,
            Change::Slam(columns) => {
                self.faults.slam = columns;
                let map = self.occupancy_grid();
                self.bridge.publish("/map", self.now.wall, || map);
            }
            Change::ForgetSpeedLimit(true) => self.nav2.speed_limit_mps = 0.0,
            Change::DropConnections(true) => {
                let clients = self
                    .bridge
                    .connections
                    .iter()
                    .filter(|(_, it)| !matches!(it.role, Role::Control { .. }));
                for id in clients.map(|(id, _)| *id).collect::<Vec<_>>() {
                    self.bridge.close(id);
                }
            }
            Change::Preempt(None)
            | Change::Carry(None)
            | Change::DropConnections(false)
            | Change::ForgetSpeedLimit(false) => {}
        }
        self.settle();
    }

    fn flip(&mut self, switch: Switch, on: bool) {
        let switches = &mut self.faults.switches;
        let changed = if on { switches.insert(switch) } else { switches.remove(&switch) };
        match switch {
            _ if !changed => {}
            Switch::Inactive if on => {
                self.nav2.end(Status::Aborted, 0);
                self.end_docking(Status::Aborted, 0);
            }
            Switch::NavigatorKilled if on => {
                self.report_goals();
                self.nav2.kill_navigator();
                self.forget_accepted_goals();
                self.ghost_until = self.now.wall + DISCOVERY_LEASE;
            }
            Switch::NoDeadman => self.deadman.forget(),
            Switch::PoorLocalisation | Switch::SwellingCovariance => {
                self.streams.has_amcl = true;
                self.publish_amcl_pose();
            }
            _ => {}
        }
    }

    pub(crate) fn control(&mut self, connection: ConnectionId, request: Request) {
        let answer = match request.service.as_str() {
            "/sim/state" => Ok(json!(self.state())),
            "/sim/set_fault" => SetFault::deserialize(&request.args)
                .map_err(|error| error.to_string())
                .and_then(|SetFault { name, value }| {
                    Fault::new(&name, &value.unwrap_or(true.into()))
                })
                .map(|fault| {
                    self.set_fault(fault, self.now.wall);
                    json!({"success": true})
                }),
            "/sim/set_objects" => match SetObjects::deserialize(&request.args) {
                Ok(SetObjects { objects }) if objects.len() <= MAX_OBJECTS => {
                    self.config.objects = objects;
                    Ok(json!({"success": true}))
                }
                Ok(_) => Err(format!("there may be {MAX_OBJECTS} objects at most")),
                Err(error) => Err(error.to_string()),
            },
            other => Err(format!("Service {other} does not exist")),
        };
        let caller = Caller { connection, id: request.id, name: request.service };
        self.bridge
            .outputs
            .push_back(Output::Send(connection, response(&caller, answer).to_string()));
    }
}
