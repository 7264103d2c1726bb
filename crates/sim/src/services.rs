//! The ROS services that the robot offers.

use crate::actions::DISCOVERY;
use crate::body::{ACCELERATION_MPS2, MAX_SPEED_MPS, MAX_TURN_RPS, TURN_ACCELERATION_RPS2};
use crate::bridge::{Caller, ConnectionId, Request};
use crate::docking::DockAction;
use crate::faults::Switch;
use crate::follower::{XY_TOLERANCE_M, YAW_TOLERANCE_RAD};
use crate::msgs::{self, CancelGoal, GetParameters, TopicName};
use crate::nav2::{Server, Status};
use crate::simulator::Simulator;
use serde_json::{Value, json};
use std::time::Duration;

const CALL_TIMEOUT: Duration = Duration::from_secs(5);
const UNKNOWN_GOAL: u8 = 2;
const GOAL_TERMINATED: u8 = 3;

type Answer = Result<Value, String>;

impl Simulator {
    pub(crate) fn call_service(&mut self, connection: ConnectionId, request: Request) {
        let caller = Caller { connection, id: request.id, name: request.service };
        let Some((node, service)) = caller.name.trim_start_matches('/').split_once('/') else {
            return self.no_such_service(&caller);
        };
        self.counts.cancel_calls += u64::from(service == "_action/cancel_goal");
        let exists = match node {
            "rosapi" | "rosbridge_websocket" => true,
            "navigate_to_pose" | "bt_navigator" => self.navigator_exists(),
            "dock_robot" | "undock_robot" => self.docking_exists(),
            _ => self.config.nav2,
        };
        if !exists && self.config.nav2 && self.now.wall < self.ghost_until {
            self.bridge.set_blocked(connection, self.config.bridge.blocks());
            if self.config.bridge.follows_through() {
                let timeout = Err("Timeout exceeded while waiting for service response".into());
                self.answer_after(CALL_TIMEOUT, connection, response(&caller, timeout));
            }
            return;
        }
        match exists.then(|| self.serve(node, service, &request.args)).flatten() {
            Some(answer) => self.bridge.answer(connection, &response(&caller, answer)),
            None => self.no_such_service(&caller),
        }
    }

    fn no_such_service(&mut self, caller: &Caller) {
        self.bridge.set_blocked(caller.connection, self.config.bridge.blocks());
        let absent = Err(format!("Service {} does not exist", caller.name));
        self.answer_after(DISCOVERY, caller.connection, response(caller, absent));
    }

    fn serve(&mut self, node: &str, service: &str, args: &Value) -> Option<Answer> {
        let active = !self.faults.has(Switch::Inactive);
        Some(match (node, service) {
            ("dock_robot" | "undock_robot", "_action/cancel_goal") => {
                let action = DockAction::named(node)?;
                msgs::read(args).and_then(|request| self.cancel_docking(action, &request))
            }
            (_, "_action/cancel_goal") => {
                let server = match node {
                    "navigate_to_pose" => Server::Navigator,
                    "follow_path" => Server::FollowPath,
                    "spin" => Server::Spin,
                    "backup" => Server::BackUp,
                    "drive_on_heading" => Server::DriveOnHeading,
                    _ => return None,
                };
                msgs::read(args).and_then(|request| self.cancel(server, &request))
            }
            ("bt_navigator" | "controller_server" | "planner_server", "get_state") => {
                let (id, label) = if active { (3, "active") } else { (2, "inactive") };
                Ok(json!({"current_state": {"id": id, "label": label}}))
            }
            ("lifecycle_manager_navigation", "is_active") => {
                Ok(json!({"success": active && self.navigator_exists(), "message": ""}))
            }
            (
                "bt_navigator" | "controller_server" | "velocity_smoother" | "rosbridge_websocket",
                "get_parameters",
            ) => {
                msgs::read(args).map(|GetParameters { names }| {
                    // One unknown name empties the whole list.
                    let values: Option<Vec<_>> =
                        names.iter().map(|name| self.parameter(node, name)).collect();
                    json!({"values": values.unwrap_or_default()})
                })
            }
            ("global_costmap", "clear_entirely_global_costmap") => Ok(json!({"response": {}})),
            ("rosapi", "get_time") => Ok(json!({"time": msgs::time(self.now.stamp)})),
            ("rosapi", "topic_type") => msgs::read(args).map(
                |TopicName { topic }| json!({"type": self.topic_type(&topic).unwrap_or_default()}),
            ),
            _ => return None,
        })
    }

    fn cancel(&mut self, server: Server, request: &CancelGoal) -> Answer {
        let uuid = request.goal_info.goal_id.bytes().ok_or("a uuid has 16 bytes")?;
        let all = uuid == [0; 16];
        let named = self.nav2.running(server).filter(|goal| all || goal.uuid == uuid);
        let return_code = if all || named.is_some() {
            self.nav2.cancel(server);
            0
        } else if self.nav2.statuses.iter().any(|(goal, _)| goal.uuid == uuid) {
            GOAL_TERMINATED
        } else {
            UNKNOWN_GOAL
        };
        let canceling = Vec::from_iter(named.map(msgs::goal_info));
        Ok(json!({"return_code": return_code, "goals_canceling": canceling}))
    }

    fn cancel_docking(&mut self, action: DockAction, request: &CancelGoal) -> Answer {
        let uuid = request.goal_info.goal_id.bytes().ok_or("a uuid has 16 bytes")?;
        let all = uuid == [0; 16];
        let running = self.docking.goal.as_ref().filter(|goal| goal.action == action);
        let named = running.map(|goal| goal.id).filter(|goal| all || goal.uuid == uuid);
        if named.is_some() {
            self.end_docking(Status::Canceled, 0);
        }
        let return_code = if all || named.is_some() { 0 } else { UNKNOWN_GOAL };
        let canceling = Vec::from_iter(named.map(msgs::goal_info));
        Ok(json!({"return_code": return_code, "goals_canceling": canceling}))
    }

    fn parameter(&self, node: &str, name: &str) -> Option<Value> {
        let bridge = self.config.bridge;
        let value: Value = match (node, name) {
            ("rosbridge_websocket", "use_sim_time") => false.into(),
            (_, "use_sim_time") => self.config.clock.into(),
            (
                "rosbridge_websocket",
                "send_action_goals_in_new_thread" | "call_services_in_new_thread",
            ) => (!bridge.blocks()).into(),
            ("rosbridge_websocket", "default_call_service_timeout") if bridge.follows_through() => {
                CALL_TIMEOUT.as_secs_f64().into()
            }
            ("velocity_smoother", "max_velocity") => json!([MAX_SPEED_MPS, 0.0, MAX_TURN_RPS]),
            ("velocity_smoother", "max_decel") => {
                json!([-ACCELERATION_MPS2, 0.0, -TURN_ACCELERATION_RPS2])
            }
            ("controller_server", "goal_checker_plugins") => json!(["general_goal_checker"]),
            ("controller_server", "general_goal_checker.xy_goal_tolerance") => {
                XY_TOLERANCE_M.into()
            }
            ("controller_server", "general_goal_checker.yaw_goal_tolerance") => {
                YAW_TOLERANCE_RAD.into()
            }
            _ => return None,
        };
        Some(msgs::parameter(&value))
    }
}

pub fn response(caller: &Caller, answer: Answer) -> Value {
    let succeeded = answer.is_ok();
    let mut frame = caller.frame("service_response", "service", answer.unwrap_or_else(Value::from));
    frame["result"] = succeeded.into();
    frame
}
