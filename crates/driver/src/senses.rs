//! What the robot's topics say. Forgotten whenever their connection is.

use crate::delay::Delay;
use crate::laser::{Echoes, Laser, Scan};
use crate::odometry::{History, Odometry};
use crate::tf::{Lookup, Tree};
use crate::{Output, Wiring, millis, speed_limit::SpeedLimit};
use contracts::{Moment, Pose, Sample, Uncertainty};
use glam::{DAffine3, DQuat, DVec3};
use rosbridge::{Payload, msg, op};
use serde::Deserialize;
use serde_json::Value;
use std::time::Duration;

/// With no odometry for this long, the link counts as dead, whatever the socket says.
pub(crate) const SILENCE: Duration = millis(2500);
/// A little longer, so that a dead link is not mistaken for a lost localiser or deadman.
const STALE: Duration = millis(3000);
/// A latched command from long ago arrives right after subscribing, and must not be obeyed.
const LATCHED_WITHIN: Duration = millis(1000);
const ASK_AGAIN_AFTER: Duration = millis(10_000);
/// A spinning laser bends its scan by as much as the body turns meanwhile. More is not matched.
const MOST_BEND_RAD: f64 = 0.08;
/// A scan whose stamp is older than this is not late, but stamped by another clock.
const MOST_LATE_S: f64 = 30.0;
pub(crate) const STRING: &str = "std_msgs/msg/String";
pub(crate) const POSE_WITH_COVARIANCE: &str = "geometry_msgs/msg/PoseWithCovarianceStamped";

#[derive(Default)]
pub(crate) struct Senses {
    pub subscribed: Moment,
    /// TF gave no odometry, so the odometry topic stands in for that link.
    pub uses_odom_topic: bool,
    ask_again_at: Moment,
    pub delay: Delay,
    /// The frame of the latest scan, if TF does not place it.
    pub unplaced_laser: Option<String>,
    pub tree: Tree,
    odometry: Option<Odometry>,
    history: History,
    /// The localiser has jumped, and what Nav2 marked on its costmap before lies in the wrong place.
    pub has_jumped: bool,
    pub laser: Laser,
    last_scan_stamp_s: f64,
    clock_heard: Option<Moment>,
    pub uncertainty: Option<Uncertainty>,
    /// The navigator's goals, old ones too, and whether each is active.
    pub goals: Vec<(Value, bool)>,
    /// In the odometry frame, so that they stay put while the body moves.
    pub obstacles: Option<(Moment, Vec<Pose>)>,
    deadman: Option<(Moment, Deadman)>,
    pub deadman_trips: u32,
}

#[derive(Deserialize)]
struct Deadman {
    state: String,
    hears_heartbeat: bool,
    others_limit: Option<crate::speed_limit::Reported>,
}

pub(crate) fn is_fresh(heard: Moment, now: Moment, limit: Duration) -> bool {
    now.saturating_sub(heard) < limit
}

fn subscribe_to_goals(names: &Wiring) -> Value {
    op::subscribe(
        &format!("{}/_action/status", names.navigate_action),
        "action_msgs/msg/GoalStatusArray",
    )
}

fn subscribe_to_fixed_frames(names: &Wiring) -> Value {
    op::subscribe_latched(&names.tf_static_topic, "tf2_msgs/msg/TFMessage")
}

impl Senses {
    pub fn new(subscribed: Moment) -> Self {
        Self { subscribed, ask_again_at: subscribed + ASK_AGAIN_AFTER, ..Self::default() }
    }

    /// All that a new connection subscribes to.
    pub fn subscriptions(&self, names: &Wiring) -> Vec<Value> {
        let mut frames = vec![
            op::subscribe(&names.emergency_stop_topic, &names.emergency_stop_type),
            subscribe_to_fixed_frames(names),
            op::subscribe(&names.tf_topic, "tf2_msgs/msg/TFMessage"),
            op::subscribe_throttled(&names.clock_topic, "rosgraph_msgs/msg/Clock", 200),
            subscribe_to_goals(names),
            op::subscribe(&names.deadman_topic, STRING),
            op::subscribe(&names.round_trip_topic, STRING),
            op::subscribe(&names.speed_limit_topic, crate::speed_limit::TYPE),
            op::subscribe(&names.scan_topic, "sensor_msgs/msg/LaserScan"),
            op::subscribe_throttled(&names.plan_topic, "nav_msgs/msg/Path", 500),
        ];
        frames.extend(names.relay_chat.then(|| op::subscribe(&names.command_topic, STRING)));
        frames.extend(self.latched_and_missing(names));
        frames
    }

    fn latched_and_missing(&self, names: &Wiring) -> impl Iterator<Item = Value> {
        let covariance = || op::subscribe(&names.covariance_topic, POSE_WITH_COVARIANCE);
        let frames = self.unplaced_laser.as_ref().map(|_| subscribe_to_fixed_frames(names));
        self.uncertainty.is_none().then(covariance).into_iter().chain(frames)
    }

    /// A bridge under load drops frames, and a latched one comes again only to a new subscription.
    /// A goal that stays listed as active while the robot stands may be such a loss too.
    pub fn ask_again(&mut self, names: &Wiring, now: Moment) -> Vec<Value> {
        if now < self.ask_again_at {
            return Vec::new();
        }
        self.ask_again_at = now + ASK_AGAIN_AFTER;
        let stands = self.odometry.is_some_and(|odometry| odometry.at_rest());
        let goals = (self.goal_active() && stands).then(|| subscribe_to_goals(names));
        let frames = self.latched_and_missing(names).chain(goals);
        frames
            .flat_map(|frame| [op::unsubscribe(frame["topic"].as_str().unwrap_or_default()), frame])
            .collect()
    }

    /// Takes in one message. What it returns is for the shell.
    pub fn hear(
        &mut self,
        names: &Wiring,
        limit: &mut SpeedLimit,
        (topic, message): (&str, Payload),
        now: Moment,
    ) -> Option<Output> {
        let unreadable = || Some(Output::Dropped(format!("a message on {topic} of another shape")));
        self.read(names, limit, (topic, message), now).unwrap_or_else(unreadable)
    }

    /// `None` for a message that cannot be read.
    fn read(
        &mut self,
        names: &Wiring,
        limit: &mut SpeedLimit,
        (topic, message): (&str, Payload),
        now: Moment,
    ) -> Option<Option<Output>> {
        if topic == names.tf_topic || topic == names.tf_static_topic {
            let received = (topic == names.tf_topic).then_some(now);
            let links = message.read::<msg::TfMessage>()?.transforms;
            links.iter().for_each(|link| self.tree.insert(link, received));
            self.uses_odom_topic &=
                !links.iter().any(|link| link.header.frame_id == names.odom_frame);
            self.follow_odometry(names, now);
        } else if topic == names.odom_topic && self.uses_odom_topic {
            let msg::Odometry { header, child_frame_id, pose } = message.read()?;
            let link = msg::TransformStamped { header, child_frame_id, transform: pose.pose };
            self.tree.insert(&link, Some(now));
            self.follow_odometry(names, now);
        } else if topic == names.clock_topic {
            self.clock_heard = Some(now);
        } else if topic.strip_suffix("/_action/status") == Some(&names.navigate_action) {
            let goals = message.read::<msg::GoalStatusArray>()?.status_list.into_iter();
            let active = |status| msg::status::ACTIVE.contains(&status);
            self.goals = goals.map(|it| (it.goal_info.goal_id.uuid, active(it.status))).collect();
        } else if topic == names.covariance_topic {
            self.uncertainty = Some(uncertainty(&message.read::<msg::Odometry>()?.pose.covariance));
        } else if topic == names.deadman_topic {
            let deadman: Deadman =
                serde_json::from_str(&message.read::<msg::Data<String>>()?.data).ok()?;
            deadman.others_limit.into_iter().for_each(|report| limit.hear_report(report));
            self.hear_deadman(deadman, now);
        } else if topic == names.speed_limit_topic {
            limit.hear(message.read()?);
        } else if topic == names.scan_topic {
            return Some(self.hear_scan(names, &message.read()?, now).map(Output::Scan));
        } else if topic == names.plan_topic {
            let poses = message.read::<msg::Path>()?.poses;
            let points = poses.iter().map(|it| [it.pose.position.x, it.pose.position.y]);
            return Some(Some(Output::Path(points.collect())));
        } else if topic == names.command_topic && names.relay_chat {
            let text = message.read::<msg::Data<String>>()?.data;
            let is_new = !is_fresh(self.subscribed, now, LATCHED_WITHIN);
            return Some(is_new.then_some(Output::Heard(text)));
        }
        Some(None)
    }

    fn base_in(&self, frame: &str, names: &Wiring) -> Option<Lookup> {
        names.base_frames.iter().find_map(|base| self.tree.lookup(frame, base))
    }

    fn follow_odometry(&mut self, names: &Wiring, now: Moment) {
        let Some(base) = self.base_in(&names.odom_frame, names) else { return };
        let is_new = self.odometry.is_none_or(|known| base.stamp_s > known.latest.stamp_s);
        if is_new && base.stamp_s.is_finite() {
            let pose = self.on_map(names, now).map(|found| found.pose());
            let sample = Sample { stamp_s: base.stamp_s, odometry: base.pose(), pose };
            if let Some(known) = self.odometry.filter(|known| known.jumps_to(sample)) {
                self.has_jumped = true;
                self.laser.belief_jumped(known.at_rest());
            }
            self.history.push(sample);
            let first = Odometry::first(sample, now);
            self.odometry = Some(self.odometry.map_or(first, |known| known.then(sample, now)));
        }
    }

    fn hear_deadman(&mut self, deadman: Deadman, now: Moment) {
        let was_tripped = self.deadman.as_ref().is_none_or(|(_, was)| was.state == "tripped");
        self.deadman_trips += u32::from(deadman.state == "tripped" && !was_tripped);
        self.deadman = Some((now, deadman));
    }

    fn hear_scan(
        &mut self,
        names: &Wiring,
        scan: &msg::LaserScan,
        now: Moment,
    ) -> Option<Vec<[f64; 2]>> {
        let (body, stamp_s) = (self.odometry?, scan.header.stamp.seconds());
        let laser = self.tree.lookup(&names.odom_frame, &scan.header.frame_id);
        self.unplaced_laser = laser.is_none().then(|| format!("{:.100}", scan.header.frame_id));
        let laser = laser?.transform;
        // A frame that comes after a newer one shows where the body was.
        if stamp_s < self.last_scan_stamp_s && self.laser.is_alive(now) {
            return None;
        }
        // Never ahead of odometry, or one wild stamp would shut out the scans after it.
        self.last_scan_stamp_s = stamp_s.min(body.latest.stamp_s);
        let Pose { x, y, yaw } = body.latest.odometry;
        let base =
            DAffine3::from_rotation_translation(DQuat::from_rotation_z(yaw), DVec3::new(x, y, 0.0));
        let echoes = Echoes::read(scan, base.inverse() * laser);
        let taken = self.when_taken(scan, &body);
        let from = taken.map_or(body.latest.odometry, |(_, from)| from);
        let points = Vec::from_iter(echoes.points.iter().map(|&point| from.compose(point)));
        let odom = self.tree.lookup(&names.map_frame, &names.odom_frame).map(|it| it.pose());
        let seen_from = |odom: Pose| points.iter().map(move |&point| odom.compose(point));
        let on_map = odom.map(|odom| seen_from(odom).map(|it| [it.x, it.y]).collect());
        self.obstacles = Some((now, points));
        if names.has_laser {
            let ways = echoes.ways;
            let scan = taken.map(|(stamp_s, odometry)| Scan { echoes, stamp_s, odometry });
            self.laser.hear(ways, scan, now);
        }
        on_map
    }

    /// The stamp of a scan, and the odometry halfway through it. `None` for one that is bent, or
    /// that cannot be placed. A laser with a clock of its own is placed only at rest.
    fn when_taken(&self, scan: &msg::LaserScan, body: &Odometry) -> Option<(f64, Pose)> {
        let stamp_s = scan.header.stamp.seconds();
        let end_s = stamp_s + scan.time_increment.unwrap_or(0.0).abs() * scan.ranges.len() as f64;
        match [stamp_s, (stamp_s + end_s) / 2.0, end_s].map(|stamp_s| self.history.at(stamp_s)) {
            [Some(start), Some(middle), Some(end)] => {
                (start.turn_to(end).abs() <= MOST_BEND_RAD).then_some((stamp_s, middle))
            }
            _ if (0.0..MOST_LATE_S).contains(&(body.latest.stamp_s - stamp_s)) => {
                (stamp_s >= body.still_since_s()).then_some((stamp_s, body.latest.odometry))
            }
            _ => body.at_rest().then_some((body.latest.stamp_s, body.latest.odometry)),
        }
    }

    /// An operator who tells the robot what it believes already causes no jump, and has the
    /// laser start afresh all the same.
    pub fn note_told(&mut self, pose: Pose) {
        let told = |body: &Odometry| Sample { pose: Some(pose), ..body.latest };
        if self.odometry.is_some_and(|body| !body.jumps_to(told(&body))) {
            self.laser.belief_jumped(true);
        }
    }

    /// The next question for the matcher, if one is due.
    pub fn ask_laser(&mut self, is_idle: bool, now: Moment) -> Option<Output> {
        self.laser.ask(self.odometry.as_ref()?, is_idle, now).map(Output::Match)
    }

    pub fn odometry(&self, now: Moment) -> Option<&Odometry> {
        self.odometry.as_ref().filter(|odometry| is_fresh(odometry.received, now, SILENCE))
    }

    /// When odometry last arrived, or failing that, when we asked for it.
    pub fn last_heard(&self) -> Moment {
        self.odometry.map_or(self.subscribed, |odometry| odometry.received)
    }

    pub fn has_had_odometry(&self) -> bool {
        self.odometry.is_some()
    }

    pub fn on_map(&self, names: &Wiring, now: Moment) -> Option<Lookup> {
        self.base_in(&names.map_frame, names).filter(|found| is_fresh(found.received, now, STALE))
    }

    pub fn goal_active(&self) -> bool {
        self.goals.iter().any(|(_, active)| *active)
    }

    /// For when the navigator is known to have no goal, though its last status said otherwise.
    pub fn end_goals(&mut self) {
        self.goals.iter_mut().for_each(|(_, active)| *active = false);
    }

    pub fn sim_clock(&self, now: Moment) -> bool {
        self.clock_heard.is_some_and(|heard| is_fresh(heard, now, STALE))
    }

    /// While it is, it would cancel a new goal along with the old.
    pub fn deadman_is_stopping(&self, now: Moment) -> bool {
        self.deadman
            .as_ref()
            .is_some_and(|(at, it)| it.state == "tripped" && is_fresh(*at, now, STALE))
    }

    pub fn deadman_alive(&self, now: Moment) -> bool {
        self.deadman
            .as_ref()
            .is_some_and(|(at, it)| it.hears_heartbeat && is_fresh(*at, now, STALE))
    }
}

/// A variance that is missing or not a number counts as huge.
fn uncertainty(covariance: &[Option<f64>]) -> Uncertainty {
    let deviation =
        |index: usize| covariance.get(index).copied().flatten().unwrap_or(1e6).abs().sqrt();
    Uncertainty { xy_m: deviation(0).max(deviation(7)), yaw_rad: deviation(35) }
}
