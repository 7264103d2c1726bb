//! The robot's topics, and what clients publish on them.

use crate::body::{MAX_SPEED_MPS, Velocity};
use crate::bridge::{ConnectionId, Request};
use crate::config::Distro;
use crate::faults::Switch;
use crate::msgs::{self, PoseWithCovarianceStamped, SpeedLimit, Text, Twist, TwistStamped};
use crate::simulator::Simulator;
use crate::{battery, objects};
use serde_json::{Value, json};

pub const STATUS: &str = "/navigate_to_pose/_action/status";
pub const DEADMAN: &str = "/rosclaw/deadman";
const HEARTBEAT: &str = "/rosclaw/heartbeat";

impl Simulator {
    /// The type of a topic that the robot or any client uses.
    pub(crate) fn topic_type(&self, topic: &str) -> Option<String> {
        let from_clients = || {
            let mut clients = self.bridge.connections.values();
            clients.find_map(|client| {
                client.advertised.get(topic).or(client.expected.get(topic)).cloned()
            })
        };
        self.own_topic_type(topic).map(String::from).or_else(from_clients)
    }

    fn own_topic_type(&self, topic: &str) -> Option<&'static str> {
        let stamped = self.config.distro == Distro::Kilted;
        let twist =
            if stamped { "geometry_msgs/msg/TwistStamped" } else { "geometry_msgs/msg/Twist" };
        Some(match topic {
            "/lamp" | "/lamp_state" => "std_msgs/msg/Bool",
            "/tf" | "/tf_static" => "tf2_msgs/msg/TFMessage",
            "/clock" if self.config.clock => "rosgraph_msgs/msg/Clock",
            "/odom" => "nav_msgs/msg/Odometry",
            "/scan" => "sensor_msgs/msg/LaserScan",
            battery::TOPIC => "sensor_msgs/msg/BatteryState",
            objects::TOPIC => "vision_msgs/msg/Detection3DArray",
            "/cmd_vel" => twist,
            DEADMAN | HEARTBEAT if !self.faults.has(Switch::NoDeadman) => "std_msgs/msg/String",
            _ if !self.config.nav2 => return None,
            "/cmd_vel_nav" => twist,
            "/map" => "nav_msgs/msg/OccupancyGrid",
            "/plan" => "nav_msgs/msg/Path",
            "/amcl_pose" if self.has_covariance() => "geometry_msgs/msg/PoseWithCovarianceStamped",
            "/initialpose" => "geometry_msgs/msg/PoseWithCovarianceStamped",
            "/goal_pose" => "geometry_msgs/msg/PoseStamped",
            "/speed_limit" => "nav2_msgs/msg/SpeedLimit",
            STATUS => "action_msgs/msg/GoalStatusArray",
            _ => return None,
        })
    }

    /// The type that a request may use: the one it gives, unless the topic already has another.
    fn agreed_type(&self, request: &Request) -> Option<String> {
        match (self.topic_type(&request.topic), &request.kind) {
            (Some(known), Some(given)) => msgs::same_type(&known, given).then_some(known),
            (known, given) => known.or_else(|| given.clone()),
        }
    }

    pub(crate) fn subscribe(&mut self, id: ConnectionId, request: &Request) {
        let Some(kind) = self.agreed_type(request) else { return };
        self.bridge.subscribe(id, request, kind);
        if self.own_topic_type(&request.topic).is_some()
            && let Some(message) = self.latched(&request.topic)
        {
            self.bridge.replay(id, &request.topic, message);
        }
    }

    pub(crate) fn advertise(&mut self, id: ConnectionId, request: Request) {
        let Some(connection) = self.bridge.connections.get_mut(&id) else { return };
        match request.kind.filter(|_| request.op == "advertise") {
            Some(kind) => connection.advertised.insert(request.topic, kind),
            None => connection.advertised.remove(&request.topic),
        };
    }

    pub(crate) fn publish(&mut self, id: ConnectionId, request: &Request) {
        let topic = request.topic.as_str();
        let Some(kind) = self.agreed_type(request) else { return };
        let advertised =
            self.bridge.connections.get(&id).and_then(|client| client.advertised.get(topic));
        if !request.msg.is_object()
            || advertised.is_some_and(|given| !msgs::same_type(given, &kind))
        {
            return;
        }
        if self.own_topic_type(topic).is_none() || self.take_message(topic, &request.msg).is_ok() {
            self.bridge.publish(topic, self.now.wall, || &request.msg);
        }
    }

    fn take_message(&mut self, topic: &str, message: &Value) -> Result<(), String> {
        match topic {
            "/cmd_vel" | "/cmd_vel_nav" => {
                let Twist { linear, angular } = match self.config.distro {
                    Distro::Kilted => msgs::read::<TwistStamped>(message)?.twist,
                    Distro::Humble | Distro::Jazzy => msgs::read(message)?,
                };
                let velocity = Velocity::new(linear.x, angular.z);
                self.steering = (velocity != Velocity::ZERO).then_some((velocity, self.now.stamp));
                self.counts.velocity_commands += u64::from(self.steering.is_some());
            }
            "/lamp" => self.streams.lamp_on = message["data"] == true,
            "/speed_limit" => {
                let SpeedLimit { percentage, speed_limit, .. } = msgs::read(message)?;
                let unit_mps = if percentage { MAX_SPEED_MPS / 100.0 } else { 1.0 };
                self.nav2.speed_limit_mps = speed_limit * unit_mps;
            }
            "/initialpose" => {
                let PoseWithCovarianceStamped { header, pose } = msgs::read(message)?;
                if header.frame_id == "map" {
                    // A robot that knows where it is goes there, as Nav2's loopback simulator does.
                    let told = pose.pose.planar();
                    match self.localiser.is_astray() {
                        true => self.localiser.tell(told, self.body.pose, self.body.odometry),
                        false => self.body.pose = told,
                    }
                    self.docking.note_pose(self.body.pose);
                    self.faults.switches.remove(&Switch::PoorLocalisation);
                    self.streams.note_motion(self.now.wall);
                    self.publish_amcl_pose();
                }
            }
            "/goal_pose" => {
                let target = self.in_map_frame(&msgs::read(message)?);
                self.navigate(target.ok_or(0));
            }
            HEARTBEAT => self.deadman.hear(&msgs::read::<Text>(message)?.data, self.now.wall),
            _ => {}
        }
        Ok(())
    }

    /// What the deadman publishes after a trip.
    pub(crate) fn restore_speed_limit(&mut self, limit_mps: f64) {
        self.nav2.speed_limit_mps = limit_mps;
        let header = msgs::header(self.now.stamp, "");
        let message = || json!({"header": header, "percentage": false, "speed_limit": limit_mps});
        self.bridge.publish("/speed_limit", self.now.wall, message);
    }
}
