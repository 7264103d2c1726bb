//! What the robot publishes by itself, and how often. Rates are bounded in real time, whatever the speed.

use crate::body::{LIDAR, SCAN_RANGE_M, SCAN_RAYS, SCAN_STEP_RAD};
use crate::config::{Config, Distro};
use crate::faults::Switch;
use crate::lidar::{self, Disc};
use crate::simulator::Simulator;
use crate::topics::{DEADMAN, STATUS};
use crate::{battery, msgs, objects};
use contracts::Pose;
use serde_json::{Value, json};
use std::f64::consts::PI;
use std::time::Duration;

const MOVING_TICK: Duration = Duration::from_millis(20);
/// A client that steers in fast time needs odometry sooner.
const FASTEST_TICK: Duration = Duration::from_millis(5);
const RESTING_TICK: Duration = Duration::from_millis(100);
/// In simulated time. Across a longer gap in odometry, a client cannot tell that the robot stood still.
const LONGEST_GAP: Duration = Duration::from_millis(800);
/// The moving rate lasts this long into a rest, so that a client soon sees the standstill.
const AFTERGLOW: Duration = Duration::from_secs(1);
const TICKING_TOPICS: [&str; 6] =
    ["/tf", "/odom", "/clock", "/scan", battery::TOPIC, objects::TOPIC];

const CLOCK_PERIOD: Duration = Duration::from_millis(100);
const SCAN_PERIOD: Duration = Duration::from_millis(200);
const PLAN_PERIOD: Duration = Duration::from_secs(1);
const AMCL_PERIOD: Duration = Duration::from_millis(500);
const SENSES_PERIOD: Duration = Duration::from_millis(400);
const DEADMAN_PERIOD: Duration = Duration::from_millis(500);

/// Variances of position and heading.
const WELL_LOCALISED: (f64, f64) = (0.0025, 0.0012);
const POORLY_LOCALISED: (f64, f64) = (4.0, 1.5);

/// All that a scan depends on: the pose, what is on no map, and whether the robot moves.
type View = (Pose, Vec<Disc>, bool);

/// When something was last published, by whichever clock paces it.
#[derive(Default)]
struct Pace(Option<Duration>);

impl Pace {
    fn next(&self, period: Duration) -> Duration {
        self.0.map_or(Duration::ZERO, |last| last + period)
    }

    fn due(&mut self, now: Duration, period: Duration) -> bool {
        let due = now >= self.next(period);
        if due {
            self.0 = Some(now);
        }
        due
    }
}

#[derive(Default)]
pub struct Streams {
    pub has_amcl: bool,
    pub lamp_on: bool,
    lively_until: Duration,
    tick: Pace,
    clock: Pace,
    scan_by_stamp: Pace,
    scan_by_wall: Pace,
    plan: Pace,
    amcl: Pace,
    deadman: Pace,
    senses: Pace,
    amcl_pose: Pose,
    /// A resting robot's scan does not change, so its ranges are kept as text.
    ranges: Option<(View, String)>,
}

impl Streams {
    pub fn new(config: &Config) -> Self {
        Self { has_amcl: !config.clock, amcl_pose: config.start, ..Self::default() }
    }

    pub fn note_motion(&mut self, now: Duration) {
        self.lively_until = now + AFTERGLOW;
    }
}

impl Simulator {
    fn lively(&self) -> bool {
        self.busy() || self.now.wall < self.streams.lively_until
    }

    fn tick_period(&self) -> Option<Duration> {
        if self.steering.is_some() {
            Some(MOVING_TICK.div_f64(self.config.speed).clamp(FASTEST_TICK, MOVING_TICK))
        } else if self.lively() {
            Some(MOVING_TICK)
        } else {
            TICKING_TOPICS
                .iter()
                .any(|topic| self.bridge.is_subscribed(topic))
                .then(|| RESTING_TICK.min(LONGEST_GAP.div_f64(self.config.speed)))
        }
    }

    fn reports_deadman(&self) -> bool {
        self.bridge.is_subscribed(DEADMAN) && !self.faults.has(Switch::NoDeadman)
    }

    pub(crate) fn next_stream(&self) -> Option<Duration> {
        let tick = self.tick_period().map(|period| self.streams.tick.next(period));
        let deadman = self.reports_deadman().then(|| self.streams.deadman.next(DEADMAN_PERIOD));
        tick.into_iter().chain(deadman).min()
    }

    pub(crate) fn publish_streams(&mut self) {
        let (wall, stamp) = (self.now.wall, self.now.stamp);
        let changed = self.deadman.take_change();
        if self.reports_deadman() && (self.streams.deadman.due(wall, DEADMAN_PERIOD) || changed) {
            self.bridge.publish(DEADMAN, wall, || json!({"data": self.deadman.report(wall)}));
        }
        if !self.tick_period().is_some_and(|period| self.streams.tick.due(wall, period)) {
            return;
        }
        if !self.faults.has(Switch::TfStale) {
            self.publish_pose();
        }
        self.bridge.publish("/lamp_state", wall, || json!({"data": self.streams.lamp_on}));
        let scan_gap = if self.lively() { MOVING_TICK } else { SCAN_PERIOD };
        if self.bridge.is_subscribed("/scan")
            && !self.faults.has(Switch::NoLaser)
            && wall >= self.streams.scan_by_wall.next(scan_gap)
            && self.streams.scan_by_stamp.due(stamp, SCAN_PERIOD)
        {
            self.streams.scan_by_wall = Pace(Some(wall));
            self.publish_scan();
        }
        if self.config.clock && self.streams.clock.due(stamp, CLOCK_PERIOD) {
            self.bridge.publish("/clock", wall, || json!({"clock": msgs::time(stamp)}));
        }
        if self.streams.senses.due(wall, SENSES_PERIOD) {
            self.publish_senses();
        }
        if self.nav2.busy() {
            self.publish_navigation();
        }
        if self.belief() != self.streams.amcl_pose && self.streams.amcl.due(wall, AMCL_PERIOD) {
            self.publish_amcl_pose();
        }
    }

    /// This link takes up whatever the localiser thinks that odometry got wrong.
    pub(crate) fn map_to_odom(&self) -> Pose {
        self.belief().compose(self.body.odometry.relative(Pose::default()))
    }

    fn publish_pose(&mut self) {
        let (wall, stamp) = (self.now.wall, self.now.stamp);
        let localised = self.config.nav2.then(|| (("map", "odom"), self.map_to_odom()));
        for (link, pose) in
            localised.into_iter().chain([(("odom", "base_footprint"), self.body.odometry)])
        {
            self.bridge.publish(
                "/tf",
                wall,
                || json!({"transforms": [msgs::transform(stamp, link, pose, 0.0)]}),
            );
        }
        let velocity = self.body.velocity;
        self.bridge.publish("/odom", wall, || {
            let covariance = msgs::covariance(0.0, 0.0);
            json!({
                "header": msgs::header(stamp, "odom"),
                "child_frame_id": "base_link",
                "pose": {"pose": msgs::pose(self.body.odometry), "covariance": covariance},
                "twist": {"twist": msgs::twist(velocity.forward_mps, velocity.turn_rps), "covariance": covariance},
            })
        });
    }

    fn publish_senses(&mut self) {
        let (wall, stamp, charging) = (self.now.wall, self.now.stamp, self.is_charging());
        if !self.faults.has(Switch::BatterySilent) {
            self.bridge.publish(battery::TOPIC, wall, || self.battery.message(charging, stamp));
        }
        if !self.faults.has(Switch::DetectorSilent) {
            self.bridge.publish(objects::TOPIC, wall, || {
                objects::detections(&self.config.objects, self.body.pose, &self.map, stamp)
            });
        }
        self.send_dock_feedback();
    }

    fn publish_navigation(&mut self) {
        self.send_feedback(self.nav2.follower().map_or(0.0, |follower| follower.distance_left_m()));
        if self.now.wall >= self.streams.plan.next(PLAN_PERIOD) {
            self.publish_plan();
        }
        self.bridge.publish("/cmd_vel", self.now.wall, || {
            let twist = msgs::twist(self.body.velocity.forward_mps, self.body.velocity.turn_rps);
            match self.config.distro {
                Distro::Kilted => {
                    json!({"header": msgs::header(self.now.stamp, "base_link"), "twist": twist})
                }
                Distro::Humble | Distro::Jazzy => twist,
            }
        });
    }

    pub(crate) fn publish_plan(&mut self) {
        self.streams.plan = Pace(Some(self.now.wall));
        if let Some(follower) = self.nav2.follower() {
            self.bridge.publish("/plan", self.now.wall, || {
                msgs::path(follower.path_left(), self.now.stamp)
            });
        }
    }

    fn publish_scan(&mut self) {
        let people =
            lidar::people(self.faults.people, self.body.pose, self.now.stamp.as_secs_f64());
        let view = (
            self.body.pose,
            Vec::from_iter(people.chain(self.faults.obstacle)),
            self.body.moving(),
        );
        self.streams.ranges.take_if(|(seen, _)| *seen != view);
        let (_, ranges) = self.streams.ranges.get_or_insert_with(|| {
            let ranges = Value::from(self.body.scan(&self.map, &view.1)).to_string();
            (view, ranges)
        });
        let fields = json!({
            "header": msgs::header(self.now.stamp, "base_scan"),
            "angle_min": msgs::float32(-PI),
            "angle_max": msgs::float32(-PI + f64::from(SCAN_RAYS - 1) * SCAN_STEP_RAD),
            "angle_increment": msgs::float32(SCAN_STEP_RAD),
            "time_increment": 0.0,
            "scan_time": SCAN_PERIOD.as_secs_f32(),
            "range_min": 0.05_f32,
            "range_max": SCAN_RANGE_M,
            "intensities": [],
        });
        self.bridge.publish("/scan", self.now.wall, || with_field("ranges", ranges, &fields));
    }

    pub(crate) fn has_covariance(&self) -> bool {
        self.streams.has_amcl && !self.faults.has(Switch::NoCovariance)
    }

    pub(crate) fn publish_amcl_pose(&mut self) {
        self.streams.amcl_pose = self.belief();
        if self.has_covariance() && self.config.nav2 {
            let message = self.amcl_pose();
            self.bridge.publish("/amcl_pose", self.now.wall, || message);
        }
    }

    fn amcl_pose(&self) -> Value {
        let (xy, yaw) = if self.faults.has(Switch::PoorLocalisation) {
            POORLY_LOCALISED
        } else if self.faults.has(Switch::SwellingCovariance) {
            (self.localiser.swollen_deviation_m().powi(2), WELL_LOCALISED.1)
        } else {
            WELL_LOCALISED
        };
        json!({
            "header": msgs::header(self.now.stamp, "map"),
            "pose": {"pose": msgs::pose(self.belief()), "covariance": msgs::covariance(xy, yaw)},
        })
    }

    /// The message that a new subscriber gets at once.
    pub(crate) fn latched(&self, topic: &str) -> Option<String> {
        let message = match topic {
            "/map" => return Some(self.occupancy_grid()),
            "/tf_static" if !self.faults.has(Switch::NoTfStatic) => json!({"transforms": [
                msgs::transform(Duration::ZERO, ("base_footprint", "base_link"), Pose::default(), 0.01),
                msgs::transform(Duration::ZERO, ("base_link", "base_scan"), LIDAR, 0.122),
            ]}),
            "/amcl_pose" => self.amcl_pose(),
            STATUS if !self.nav2.statuses.is_empty() => {
                msgs::status_list(self.nav2.statuses.iter().copied())
            }
            _ => return None,
        };
        Some(message.to_string())
    }

    pub(crate) fn occupancy_grid(&self) -> String {
        let (grid, grown) = (self.map.grid(), self.faults.slam);
        let origin =
            grid.origin.compose(Pose::new(-f64::from(grown) * grid.resolution_m, 0.0, 0.0));
        let unknown = vec![-1; grown as usize];
        let rows = grid.cells.chunks(grid.width as usize);
        let cells = Vec::from_iter(rows.flat_map(|row| [&unknown[..], row])).concat();
        let fields = json!({
            "header": msgs::header(Duration::ZERO, "map"),
            "info": {
                "map_load_time": msgs::time(Duration::ZERO),
                "resolution": msgs::float32(grid.resolution_m),
                "width": grid.width + grown,
                "height": grid.height,
                "origin": msgs::pose(origin),
            },
        });
        with_field("data", &serde_json::to_string(&cells).expect("numbers serialise"), &fields)
    }
}

/// Adds a field that is JSON text already to an object, which spares a large array the trip through [`Value`].
fn with_field(key: &str, json: &str, object: &Value) -> String {
    format!(r#"{{"{key}":{json},{}"#, &object.to_string()[1..])
}
