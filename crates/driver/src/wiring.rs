//! A body's ROS names. The defaults are stock Nav2's.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VelocityType {
    Twist,
    TwistStamped,
}

macro_rules! wiring {
    ($($name:ident = $default:literal,)*) => {
        /// A name without a leading `/` is taken within the namespace.
        #[derive(Debug, Clone, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct Wiring {
            pub namespace: String,
            pub map_frame: String,
            pub odom_frame: String,
            /// The first that TF can reach is used.
            pub base_frames: Vec<String>,
            /// By default `cmd_vel_nav`, ahead of Nav2's smoother and collision monitor, or
            /// `cmd_vel` where there is no Nav2.
            pub velocity_topic: Option<String>,
            /// By default as rosapi says, or Twist where there is no rosapi.
            pub velocity_type: Option<VelocityType>,
            pub wheel_track_m: f64,
            pub emergency_stop_type: String,
            pub behavior_actions: Vec<String>,
            /// Relays `nl_command`, `robot_say` and `action_cmd`.
            pub relay_chat: bool,
            pub has_laser: bool,
            $(pub $name: String,)*
        }

        impl Default for Wiring {
            fn default() -> Self {
                Self {
                    namespace: String::new(),
                    map_frame: "map".into(),
                    odom_frame: "odom".into(),
                    base_frames: vec!["base_link".into(), "base_footprint".into()],
                    velocity_topic: None,
                    velocity_type: None,
                    wheel_track_m: 0.287,
                    emergency_stop_type: "std_msgs/msg/Bool".into(),
                    behavior_actions: ["spin", "backup", "drive_on_heading"].map(Into::into).into(),
                    relay_chat: false,
                    has_laser: true,
                    $($name: $default.into(),)*
                }
            }
        }

        impl Wiring {
            /// With every topic, action and node name made absolute.
            pub fn resolved(&self) -> Self {
                Self {
                    behavior_actions: self.behavior_actions.iter().map(|it| self.absolute(it)).collect(),
                    $($name: self.absolute(&self.$name),)*
                    ..self.clone()
                }
            }
        }
    };
}

wiring! {
    navigate_action = "navigate_to_pose",
    planner_action = "compute_path_to_pose",
    controller_action = "follow_path",
    navigator_node = "bt_navigator",
    tf_topic = "tf",
    tf_static_topic = "tf_static",
    clock_topic = "/clock",
    odom_topic = "odom",
    map_topic = "map",
    scan_topic = "scan",
    plan_topic = "plan",
    covariance_topic = "amcl_pose",
    initial_pose_topic = "initialpose",
    clear_costmap_service = "global_costmap/clear_entirely_global_costmap",
    speed_limit_topic = "speed_limit",
    emergency_stop_topic = "emergency_stop",
    heartbeat_topic = "rosclaw/heartbeat",
    deadman_topic = "rosclaw/deadman",
    round_trip_topic = "rosclaw/round_trip",
    command_topic = "nl_command",
    reply_topic = "robot_say",
    echo_topic = "action_cmd",
}

impl Wiring {
    pub fn absolute(&self, name: &str) -> String {
        match self.namespace.trim_matches('/') {
            _ if name.starts_with('/') => name.into(),
            "" => format!("/{name}"),
            namespace => format!("/{namespace}/{name}"),
        }
    }
}
