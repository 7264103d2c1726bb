//! Action goals between a client and Nav2.

use crate::bridge::{Caller, ConnectionId, Request};
use crate::config::Distro;
use crate::docking::DockAction;
use crate::faults::Switch;
use crate::msgs::{self, ComputePathToPose, NavigateToPose, PoseStamped};
use crate::nav2::{Event, GoalId, Server, Status};
use crate::simulator::Simulator;
use crate::{planner, topics};
use contracts::Pose;
use serde_json::{Value, json};
use std::time::Duration;

const NAVIGATE: (&str, &str) = ("/navigate_to_pose", "nav2_msgs/action/NavigateToPose");
const COMPUTE_PATH: (&str, &str) = ("/compute_path_to_pose", "nav2_msgs/action/ComputePathToPose");
/// How long rosbridge looks for a server or a service.
pub const DISCOVERY: Duration = Duration::from_secs(1);

const INVALID_PLANNER: u16 = 201;
const PLANNER_TF_ERROR: u16 = 202;
/// Only Kilted has these; before it the code is 0.
const FAILED_TO_LOAD_TREE: u16 = 9001;
const NAVIGATOR_TF_ERROR: u16 = 9002;

/// A NavigateToPose goal that a client waits for.
pub struct ClientGoal {
    caller: Caller,
    wants_feedback: bool,
    stage: Stage,
}

enum Stage {
    InTransit { goal: NavigateToPose, due: Duration, cancelled: bool },
    Accepted(GoalId),
}

impl ClientGoal {
    fn is(&self, id: GoalId) -> bool {
        matches!(self.stage, Stage::Accepted(accepted) if accepted == id)
    }

    fn due(&self) -> Option<Duration> {
        match self.stage {
            Stage::InTransit { due, .. } => Some(due),
            Stage::Accepted(_) => None,
        }
    }
}

impl Simulator {
    pub(crate) fn send_goal(&mut self, connection: ConnectionId, request: Request) {
        let Some(kind) = &request.action_type else { return };
        let caller = Caller { connection, id: request.id, name: request.action };
        let is = |(name, wanted): (&str, &str)| {
            caller.name.trim_start_matches('/') == &name[1..] && msgs::same_type(kind, wanted)
        };
        self.bridge.set_blocked(connection, self.config.bridge.blocks());
        self.counts.goals_received += u64::from(is(NAVIGATE));
        let outcome = if is(NAVIGATE) && self.navigator_exists() {
            msgs::read(&request.args).map(|goal| {
                let due = self.now.wall + self.config.bridge.goal_transit();
                let stage = Stage::InTransit { goal, due, cancelled: false };
                self.goals.push(ClientGoal {
                    caller: caller.clone(),
                    wants_feedback: request.feedback,
                    stage,
                });
            })
        } else if is(COMPUTE_PATH) && self.config.nav2 {
            msgs::read(&request.args).map(|goal| self.compute_path(&caller, &goal))
        } else if let Some(action) = DockAction::named(&caller.name)
            && msgs::same_type(kind, action.kind())
            && self.docking_exists()
        {
            self.take_dock_goal(action, &caller, request.feedback, &request.args)
        } else {
            return self.turn_down(&caller, "No action server available", DISCOVERY);
        };
        if let Err(problem) = outcome {
            self.bridge.answer(connection, &failure(&caller, &problem));
        }
    }

    pub(crate) fn cancel_by_id(&mut self, connection: ConnectionId, request: &Request) {
        self.counts.cancel_calls += 1;
        let profile = self.config.bridge;
        let is_named = |caller: &Caller| {
            caller.id == request.id
                && (caller.connection == connection || profile.shares_goal_ids())
        };
        if self.docking.goal.as_ref().is_some_and(|goal| is_named(&goal.caller)) {
            self.end_docking(Status::Canceled, 0);
        }
        let named = self.goals.iter_mut().find(|goal| is_named(&goal.caller));
        match named.map(|goal| &mut goal.stage) {
            Some(Stage::InTransit { cancelled, .. }) => *cancelled = profile.follows_through(),
            Some(Stage::Accepted(_)) => self.nav2.cancel(Server::Navigator),
            None => {}
        }
    }

    pub(crate) fn navigator_exists(&self) -> bool {
        self.config.nav2 && !self.faults.has(Switch::NavigatorKilled)
    }

    pub(crate) fn next_delivery(&self) -> Option<Duration> {
        self.goals.iter().find_map(ClientGoal::due)
    }

    pub(crate) fn deliver_goals(&mut self) {
        let now = self.now.wall;
        let arrived: Vec<_> =
            self.goals.extract_if(.., |goal| goal.due().is_some_and(|due| due <= now)).collect();
        for ClientGoal { caller, wants_feedback, stage } in arrived {
            let Stage::InTransit { goal, cancelled, .. } = stage else { continue };
            let target = if goal.behavior_tree.is_empty() {
                self.in_map_frame(&goal.pose).ok_or(NAVIGATOR_TF_ERROR)
            } else {
                Err(FAILED_TO_LOAD_TREE)
            };
            let target =
                target.map_err(|code| if self.config.distro == Distro::Kilted { code } else { 0 });
            let Some(id) = self.navigate(target) else {
                self.turn_down(&caller, "Action goal was rejected", Duration::ZERO);
                continue;
            };
            self.goals.push(ClientGoal { caller, wants_feedback, stage: Stage::Accepted(id) });
            self.report_goals();
            // Nav2's first feedback comes before its first path.
            self.send_feedback(0.0);
            if cancelled {
                self.nav2.cancel(Server::Navigator);
            }
        }
    }

    /// Gives Nav2 a goal, unless it is in no state to take one.
    pub(crate) fn navigate(&mut self, target: Result<Pose, u16>) -> Option<GoalId> {
        (self.navigator_exists() && !self.faults.has(Switch::Inactive)).then(|| {
            let belief = self.belief();
            let costmap = self.costmap.seen_from(belief, &self.map);
            let id = self.nav2.navigate(target, belief, costmap, self.now);
            self.publish_plan();
            id
        })
    }

    /// Tells clients what Nav2 has decided since the last call.
    pub(crate) fn report_goals(&mut self) {
        for event in std::mem::take(&mut self.nav2.events) {
            match event {
                Event::Statuses(list) => {
                    self.bridge.publish(topics::STATUS, self.now.wall, || msgs::status_list(list));
                }
                Event::Ended { goal, status, error_code } => {
                    let Some(index) = self.goals.iter().position(|waiting| waiting.is(goal)) else {
                        continue;
                    };
                    let caller = self.goals.remove(index).caller;
                    if !self.faults.has(Switch::NoResult) {
                        let humble = self.config.distro == Distro::Humble;
                        let values = if humble { json!({"result": {}}) } else { json!({}) };
                        self.send_result(&caller, status, error_code, values);
                    }
                }
            }
        }
    }

    /// A killed navigator answers nobody.
    pub(crate) fn forget_accepted_goals(&mut self) {
        self.goals.retain(|goal| goal.due().is_some());
    }

    pub(crate) fn send_feedback(&mut self, distance_left_m: f64) {
        let Some(goal) = self.nav2.goal.as_ref().filter(|_| !self.faults.has(Switch::NoFeedback))
        else {
            return;
        };
        let Some(client) = self.goals.iter().find(|it| it.is(goal.id) && it.wants_feedback) else {
            return;
        };
        let speed_mps = self.body.velocity.forward_mps.abs();
        let time_left_s = if speed_mps > 0.01 { distance_left_m / speed_mps } else { 0.0 };
        let values = json!({
            "current_pose": msgs::pose_stamped(self.belief(), self.now.stamp),
            "navigation_time": msgs::time(self.now.stamp - goal.id.accepted),
            "estimated_time_remaining": msgs::time(Duration::from_secs_f64(time_left_s)),
            "number_of_recoveries": goal.recoveries,
            "distance_remaining": msgs::float32(distance_left_m),
        });
        self.bridge.send(
            client.caller.connection,
            &client.caller.frame("action_feedback", "action", values),
        );
    }

    pub(crate) fn in_map_frame(&self, stamped: &PoseStamped) -> Option<Pose> {
        let frame = match stamped.header.frame_id.as_str() {
            "map" => Pose::default(),
            "odom" => self.map_to_odom(),
            "base_link" | "base_footprint" => self.belief(),
            _ => return None,
        };
        Some(frame.compose(stamped.pose.planar()))
    }

    fn compute_path(&mut self, caller: &Caller, goal: &ComputePathToPose) {
        if self.faults.has(Switch::Inactive) {
            return self.turn_down(caller, "Action goal was rejected", Duration::ZERO);
        }
        let start =
            if goal.use_start { self.in_map_frame(&goal.start) } else { Some(self.belief()) };
        let planned = match start.zip(self.in_map_frame(&goal.goal)) {
            None => Err(PLANNER_TF_ERROR),
            Some(_) if !["", "GridBased"].contains(&goal.planner_id.as_str()) => {
                Err(INVALID_PLANNER)
            }
            Some((start, end)) => {
                planner::plan(self.costmap.seen_from(start, &self.map), start, end)
            }
        };
        let path = msgs::path(planned.as_deref().unwrap_or_default(), self.now.stamp);
        let values =
            Value::from_iter([("path", path), ("planning_time", msgs::time(Duration::ZERO))]);
        match planned {
            Ok(_) => self.send_result(caller, Status::Succeeded, 0, values),
            Err(code) => self.send_result(caller, Status::Aborted, code, values),
        }
    }

    pub(crate) fn send_result(
        &mut self,
        caller: &Caller,
        status: Status,
        error_code: u16,
        mut values: Value,
    ) {
        if self.config.distro != Distro::Humble {
            values["error_code"] = error_code.into();
            values["error_msg"] = "".into();
        }
        let mut frame = caller.frame("action_result", "action", values);
        frame["result"] = true.into();
        if self.faults.has(Switch::StatusInValues) {
            frame["values"] = json!({"status": status as u8, "result": frame["values"]});
        } else if !self.faults.has(Switch::NoStatus) {
            frame["status"] = (status as u8).into();
        }
        self.bridge.answer(caller.connection, &frame);
    }

    /// Older bridges say nothing, and a connection that the goal blocked stays blocked.
    pub(crate) fn turn_down(&mut self, caller: &Caller, reason: &str, delay: Duration) {
        if self.config.bridge.follows_through() {
            self.answer_after(delay, caller.connection, failure(caller, reason));
        }
    }
}

fn failure(caller: &Caller, reason: &str) -> Value {
    let mut frame = caller.frame("action_result", "action", reason.into());
    frame["status"] = 0.into();
    frame["result"] = false.into();
    frame
}
