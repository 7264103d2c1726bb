//! The part of a robot that every test world shares: a rosbridge, its topics and Nav2's services.

use contracts::{Moment, Pose};
use serde_json::{Value, json};
use std::{collections::VecDeque, sync::Arc};

pub type Connection = usize;

/// Away from the map's frame, so that mixing the two up shows.
pub const ODOMETRY_FRAME: Pose = Pose::new(-2.0, -0.5, 0.3);

/// A robot on the far side of a rosbridge.
pub trait World {
    fn bridge(&mut self) -> &mut Bridge;
    fn obey(&mut self, request: Request, now: Moment);
    fn advance(&mut self, now: Moment);

    /// The map that the robot's laser sees. Without one it has no laser, and is on the open floor.
    fn room(&self) -> Option<Arc<site::Map>> {
        None
    }

    fn receive(&mut self, from: Connection, text: &str, now: Moment) {
        if let Some(request) = self.bridge().read(from, text) {
            self.obey(request, now);
        }
    }
}

/// Whom to answer, and under what id.
#[derive(Debug, Clone)]
pub struct Call(pub Connection, pub String);

pub enum Request {
    Goal(Call, Pose),
    CancelNavigator(Call),
    CancelController(Call),
    Velocity(f64, f64),
    SpeedLimit(f64),
    Heartbeat { guarding: bool },
}

#[derive(Clone, Copy, PartialEq, Default)]
pub enum Link {
    #[default]
    Up,
    /// Sockets open, and nothing passes.
    Deaf,
    Down,
}

#[derive(Clone, Copy, PartialEq, Default)]
pub enum Navigator {
    #[default]
    Active,
    Paused,
    /// Its services still seem to exist, and never answer.
    Killed,
}

#[derive(Default)]
pub struct Bridge {
    pub link: Link,
    pub navigator: Navigator,
    /// No `/clock`, and a localiser with a covariance.
    pub plays_hardware: bool,
    /// `None` closes the connection.
    pub outbox: VecDeque<(Connection, Option<String>)>,
    /// The status of each goal so far.
    pub goals: Vec<u8>,
    open: Vec<Connection>,
    watcher: Option<Connection>,
    connections_made: usize,
}

/// Free floor, wide enough for every goal in the captures.
pub fn open_floor() -> site::Grid {
    let (width, height, origin) = (60, 60, Pose::new(-60.0, -60.0, 0.0));
    site::Grid { width, height, resolution_m: 2.0, origin, cells: vec![0; 3600] }
}

/// Written by hand, since most of a seed's time would otherwise go into building JSON.
fn pose_text(at: &str, turned: &str, Pose { x, y, yaw }: Pose) -> String {
    let (z, w) = (yaw / 2.0).sin_cos();
    format!(r#"{{"{at}":{{"x":{x},"y":{y},"z":0}},"{turned}":{{"x":0,"y":0,"z":{z},"w":{w}}}}}"#)
}

pub(crate) fn header_text(stamp_s: f64, frame: &str) -> String {
    let (sec, nanosec) = (stamp_s as i64, (stamp_s.fract() * 1e9) as u32);
    format!(r#"{{"stamp":{{"sec":{sec},"nanosec":{nanosec}}},"frame_id":"{frame}"}}"#)
}

/// A `geometry_msgs` Pose or Transform.
pub fn read_pose(pose: &Value) -> Pose {
    let number = |a: &str, b: &str, axis: &str| pose[a][axis].as_f64().or(pose[b][axis].as_f64());
    let at = |axis| number("position", "translation", axis).unwrap_or(0.0);
    let turn = |axis| number("orientation", "rotation", axis).unwrap_or(0.0);
    Pose::new(at("x"), at("y"), contracts::wrap_angle(2.0 * turn("z").atan2(turn("w"))))
}

impl Bridge {
    pub fn connect(&mut self) -> Option<Connection> {
        self.connections_made += 1;
        (self.link != Link::Down).then(|| *self.open.push_mut(self.connections_made))
    }

    pub fn disconnect(&mut self, connection: Connection) {
        self.open.retain(|open| *open != connection);
    }

    pub fn drop_connection(&mut self, index: usize) {
        if !self.open.is_empty() {
            self.outbox.push_back((self.open.remove(index % self.open.len()), None));
        }
    }

    pub fn drop_connections(&mut self) {
        self.outbox.extend(self.open.drain(..).map(|connection| (connection, None)));
    }

    pub fn send(&mut self, to: Connection, text: String) {
        if self.link == Link::Up && self.open.contains(&to) {
            self.outbox.push_back((to, Some(text)));
        }
    }

    pub fn publish(&mut self, topic: &str, message: impl std::fmt::Display) {
        if let Some(watcher) = self.watcher {
            self.send(watcher, format!(r#"{{"op":"publish","topic":"{topic}","msg":{message}}}"#));
        }
    }

    /// Of a robot whose odometry is perfect.
    pub fn publish_pose(&mut self, pose: Pose, stamp_s: f64) {
        self.publish_tf(pose, ODOMETRY_FRAME.relative(pose), stamp_s);
    }

    pub fn publish_tf(&mut self, belief: Pose, odometry: Pose, stamp_s: f64) {
        let odom = belief.compose(odometry.relative(Pose::default()));
        let links = [("map", "odom", odom), ("odom", "base_link", odometry)];
        let [first, second] = links.map(|(parent, child, pose)| {
            let (header, pose) =
                (header_text(stamp_s, parent), pose_text("translation", "rotation", pose));
            format!(r#"{{"header":{header},"child_frame_id":"{child}","transform":{pose}}}"#)
        });
        self.publish("/tf", format_args!(r#"{{"transforms":[{first},{second}]}}"#));
    }

    pub fn publish_covariance(&mut self, variance: f64) {
        let pose = pose_text("position", "orientation", Pose::default());
        let covariance = json!([variance; 36].to_vec());
        let message =
            format!(r#"{{"header":{{}},"pose":{{"pose":{pose},"covariance":{covariance}}}}}"#);
        self.publish("/amcl_pose", message);
    }

    pub fn publish_clock(&mut self) {
        if !self.plays_hardware {
            self.publish("/clock", r#"{"clock":{"sec":1,"nanosec":0}}"#);
        }
    }

    /// Returns the new goal's index.
    pub fn add_goal(&mut self) -> usize {
        self.goals.push(2);
        self.publish_goals();
        self.goals.len() - 1
    }

    pub fn end_goal(&mut self, index: usize, status: u8) {
        self.goals[index] = status;
        self.publish_goals();
    }

    fn publish_goals(&mut self) {
        let goal =
            |(uuid, status)| json!({"goal_info": {"goal_id": {"uuid": uuid}}, "status": status});
        let goals: Vec<_> = self.goals.iter().enumerate().map(goal).collect();
        if self.navigator != Navigator::Killed {
            self.publish("/navigate_to_pose/_action/status", json!({"status_list": goals}));
        }
    }

    pub fn feedback(&mut self, Call(to, id): &Call, pose: Pose, stamp_s: f64) {
        let (header, pose) =
            (header_text(stamp_s, "map"), pose_text("position", "orientation", pose));
        let values = format!(r#"{{"current_pose":{{"header":{header},"pose":{pose}}}}}"#);
        self.send(*to, format!(r#"{{"op":"action_feedback","id":"{id}","values":{values}}}"#));
    }

    pub fn result(&mut self, Call(to, id): &Call, status: u8, values: Value) {
        let frame = json!({"op": "action_result", "id": id, "result": true, "status": status, "values": values});
        self.send(*to, frame.to_string());
    }

    fn answer(&mut self, Call(to, id): &Call, values: impl std::fmt::Display) {
        self.send(
            *to,
            format!(r#"{{"op":"service_response","id":"{id}","result":true,"values":{values}}}"#),
        );
    }

    pub fn answer_cancel(&mut self, call: &Call, hit: bool) {
        self.answer(
            call,
            if hit { r#"{"goals_canceling":[{}]}"# } else { r#"{"goals_canceling":[]}"# },
        );
    }

    fn read(&mut self, from: Connection, text: &str) -> Option<Request> {
        let frame: Value = serde_json::from_str(text).expect("the driver sends JSON");
        if self.link != Link::Up {
            return None;
        }
        let call = Call(from, frame["id"].as_str().unwrap_or_default().into());
        let name = ["topic", "service", "action"].iter().find_map(|key| frame[key].as_str())?;
        let (message, number) = (&frame["msg"], |it: &Value| it.as_f64().unwrap_or(0.0));
        match (frame["op"].as_str()?, name) {
            ("subscribe", topic) => self.subscribe(from, topic),
            ("publish", "/speed_limit") => {
                self.publish(name, message);
                return Some(Request::SpeedLimit(number(&message["speed_limit"])));
            }
            ("publish", "/rosclaw/round_trip") => self.publish(name, message),
            ("publish", "/cmd_vel_nav") => {
                let (linear, angular) = (&message["linear"]["x"], &message["angular"]["z"]);
                return Some(Request::Velocity(number(linear), number(angular)));
            }
            ("publish", "/rosclaw/heartbeat") => {
                let beat: Value = serde_json::from_str(message["data"].as_str()?).ok()?;
                return Some(Request::Heartbeat { guarding: beat["action"].is_string() });
            }
            ("send_action_goal", "/compute_path_to_pose") => {
                self.result(&call, 4, json!({"path": {"poses": [frame["args"]["goal"]]}}));
            }
            ("send_action_goal", _) => {
                return Some(Request::Goal(call, read_pose(&frame["args"]["pose"]["pose"])));
            }
            ("call_service", service) => return self.serve(call, service),
            _ => {}
        }
        None
    }

    fn subscribe(&mut self, from: Connection, topic: &str) {
        self.watcher = Some(from).filter(|_| topic != "/map").or(self.watcher);
        match topic {
            "/navigate_to_pose/_action/status" => self.publish_goals(),
            "/amcl_pose" if self.plays_hardware => self.publish_covariance(0.01),
            "/map" => {
                let site::Grid { width, height, resolution_m, origin, cells } = open_floor();
                let origin = pose_text("position", "orientation", origin);
                let info = format!(
                    r#"{{"width":{width},"height":{height},"resolution":{resolution_m},"origin":{origin}}}"#
                );
                let message = format!(r#"{{"info":{info},"data":{cells:?}}}"#);
                self.send(from, format!(r#"{{"op":"publish","topic":"/map","msg":{message}}}"#));
            }
            _ => {}
        }
    }

    fn serve(&mut self, call: Call, service: &str) -> Option<Request> {
        let of_navigator =
            service.starts_with("/bt_navigator") || service.starts_with("/navigate_to_pose");
        match service {
            _ if of_navigator && self.navigator == Navigator::Killed => {}
            "/navigate_to_pose/_action/cancel_goal" => return Some(Request::CancelNavigator(call)),
            "/follow_path/_action/cancel_goal" => return Some(Request::CancelController(call)),
            "/bt_navigator/get_state" => {
                let id = if self.navigator == Navigator::Active { 3 } else { 2 };
                self.answer(&call, format_args!(r#"{{"current_state":{{"id":{id}}}}}"#));
            }
            "/bt_navigator/get_parameters" => {
                self.answer(&call, json!({"values": [{"bool_value": !self.plays_hardware}]}));
            }
            "/rosapi/topic_type" => self.answer(&call, r#"{"type":"geometry_msgs/msg/Twist"}"#),
            _ => self.answer_cancel(&call, false),
        }
        None
    }
}
