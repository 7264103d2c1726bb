//! What kind of robot to play, and the command line that says so.

use crate::faults::Fault;
use crate::objects::{self, Object};
use crate::planner::ROBOT_RADIUS_M;
use anyhow::{Context, ensure};
use contracts::Pose;
use site::{Bundled, Fit, Map, Zones};
use std::f64::consts::FRAC_PI_4;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

const SPEEDS: RangeInclusive<f64> = 0.1..=100.0;
/// A chosen start leaves the robot room to turn and set off.
const START_CLEARANCE_M: f64 = 0.35;
const START_APART_M: f64 = 0.55;
/// Less than the robot is wide, so that no wall fits between two steps.
const START_STEP_M: f64 = 0.3;

#[derive(Debug, Clone, clap::Args)]
pub struct Args {
    /// Where to listen; port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:9090")]
    pub listen: String,
    /// Simulated seconds to each real one, from 0.1 to 100
    #[arg(long, value_name = "N", default_value_t = 1.0, value_parser = parse_speed)]
    pub sim_speed: f64,
    /// A bundled site: arena or office
    #[arg(long, value_name = "NAME", default_value = "arena")]
    pub site: Bundled,
    /// A Nav2 map's YAML file, in place of a bundled site
    #[arg(long, value_name = "FILE", conflicts_with = "site")]
    pub map: Option<PathBuf>,
    /// A zones file, whose keep-out zones the planner avoids as Nav2's keep-out filter makes it
    #[arg(long, value_name = "FILE")]
    pub zones: Option<PathBuf>,
    /// The body whose zones those are
    #[arg(long, value_name = "ID", default_value = "turtlebot3", requires = "zones")]
    pub body: String,
    /// Where the robot starts [default: spawn, or open space near it]
    #[arg(long, value_name = "X,Y,YAW", allow_hyphen_values = true, value_parser = parse_pose)]
    pub start: Option<Pose>,
    /// Leave room at the start for this many other robots
    #[arg(long, value_name = "N", default_value_t = 0, conflicts_with = "start")]
    pub beside: u8,
    /// Seeds the noise and the goal ids
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Add wheel slip and scan noise while the robot moves
    #[arg(long)]
    pub noise: bool,
    /// The rosbridge release to imitate
    #[arg(long, value_name = "PROFILE", value_enum, default_value_t)]
    pub bridge: BridgeProfile,
    /// The ROS 2 distribution whose messages to use
    #[arg(long, value_enum, default_value_t)]
    pub distro: Distro,
    /// Play a real robot: no /clock, use_sim_time false, wall-clock stamps, /amcl_pose
    #[arg(long)]
    pub no_clock: bool,
    /// Play a bare base on /cmd_vel, with no Nav2 and no map frame
    #[arg(long)]
    pub no_nav2: bool,
    /// Start with a fault switched on; may be repeated
    #[arg(long = "fault", value_name = "NAME[=VALUE]")]
    pub faults: Vec<Fault>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum BridgeProfile {
    #[default]
    #[value(name = "2.7.1")]
    V2_7_1,
    #[value(name = "2.1.0")]
    V2_1_0,
    #[value(name = "2.1.0-threaded")]
    V2_1_0Threaded,
    #[value(name = "2.0.8")]
    V2_0_8,
}

impl BridgeProfile {
    /// Whether a goal or a service call holds up every later frame of its connection.
    pub(crate) fn blocks(self) -> bool {
        matches!(self, Self::V2_1_0 | Self::V2_0_8)
    }

    /// Whether a rejected goal, an absent server and a dead service get an answer, and an early cancel is kept.
    pub(crate) fn follows_through(self) -> bool {
        self == Self::V2_7_1
    }

    pub(crate) fn shares_goal_ids(self) -> bool {
        matches!(self, Self::V2_1_0 | Self::V2_1_0Threaded)
    }

    /// How long a goal takes to reach Nav2. A cancel in that time finds nothing.
    pub(crate) fn goal_transit(self) -> Duration {
        Duration::from_millis(if self == Self::V2_1_0Threaded { 30 } else { 4 })
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Distro {
    Humble,
    #[default]
    Jazzy,
    Kilted,
}

#[derive(Debug, Clone)]
pub struct Config {
    pub start: Pose,
    /// Where docking begins, facing the dock.
    pub charger: Pose,
    pub objects: Vec<Object>,
    pub zones: Zones,
    pub speed: f64,
    pub seed: u64,
    pub noise: bool,
    pub bridge: BridgeProfile,
    pub distro: Distro,
    /// False plays a real robot.
    pub clock: bool,
    pub nav2: bool,
    /// The robot's time at the start.
    pub first_stamp: Duration,
    pub faults: Vec<Fault>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            start: Bundled::Arena.spawn(),
            charger: Bundled::Arena.place("charger"),
            objects: Vec::new(),
            zones: Zones::default(),
            speed: 1.0,
            seed: 0,
            noise: false,
            bridge: BridgeProfile::default(),
            distro: Distro::default(),
            clock: true,
            nav2: true,
            // ROS takes a zero stamp to mean "latest".
            first_stamp: Duration::from_secs(100),
            faults: Vec::new(),
        }
    }
}

impl Args {
    pub(crate) fn world(&self) -> anyhow::Result<(Map, Config)> {
        let map = self.map.as_deref().map_or_else(|| Ok(self.site.map()), Map::load)?;
        let mut zones = Zones::default();
        if let Some(file) = &self.zones {
            ensure!(file.exists(), "there is no zones file {}", file.display());
            zones = Zones::load(file, &self.body)?;
        }
        let defaults = Config::default();
        let start = match self.start {
            Some(start) => {
                let fits = map.fit(start.x, start.y, ROBOT_RADIUS_M) == Fit::Fits;
                let hint = || match map.nearest_fit(start, ROBOT_RADIUS_M) {
                    Some(near) => format!("try --start {},{},{}", near.x, near.y, near.yaw),
                    None => "there is no free space within 2 m".into(),
                };
                ensure!(fits, "the robot does not fit on the map at {start}; {}", hint());
                start
            }
            None => {
                let spawn = self.map.is_none().then(|| self.site.spawn());
                free_start(&map.with_keep_out(&zones), spawn)
                    .context("the map has no room for the robot")?
            }
        };
        let (charger, objects) = match self.map {
            None => (self.site.place("charger"), objects::of(self.site)),
            Some(_) => {
                let survey = map.with_keep_out(&zones).survey();
                (survey.map_or(start, |survey| survey.charger), Vec::new())
            }
        };
        let start = start_beside(&map.with_keep_out(&zones), start, charger, self.beside.into())
            .with_context(|| format!("the map has no room for {} more robots", self.beside))?;
        let config = Config {
            start,
            charger,
            objects,
            zones,
            speed: self.sim_speed,
            seed: self.seed,
            noise: self.noise,
            bridge: self.bridge,
            distro: self.distro,
            clock: !self.no_clock,
            nav2: !self.no_nav2,
            first_stamp: if self.no_clock {
                SystemTime::UNIX_EPOCH.elapsed()?
            } else {
                defaults.first_stamp
            },
            faults: self.faults.clone(),
        };
        Ok((map, config))
    }
}

fn free_start(map: &Map, spawn: Option<Pose>) -> Option<Pose> {
    let fitting = spawn.filter(|at| map.fit(at.x, at.y, START_CLEARANCE_M) == Fit::Fits);
    fitting.or_else(|| Some(map.survey()?.spawn))
}

/// Spreads out from `first` by straight, free steps, so that no robot starts behind a wall.
fn start_beside(map: &Map, first: Pose, charger: Pose, others: usize) -> Option<Pose> {
    let (mut starts, mut reached, mut next) = (vec![first], vec![first], 0);
    let is_apart = |at: Pose, from: &[Pose], by_m| from.iter().all(|it| it.distance_to(at) >= by_m);
    while starts.len() <= others {
        let from = *reached.get(next)?;
        next += 1;
        for eighth in 0..8 {
            let facing = Pose { yaw: f64::from(eighth) * FRAC_PI_4, ..from };
            let at = Pose { yaw: first.yaw, ..facing.compose(Pose::new(START_STEP_M, 0.0, 0.0)) };
            let fits = map.fit(at.x, at.y, ROBOT_RADIUS_M + 0.05) == Fit::Fits;
            if fits && is_apart(at, &reached, 0.9 * START_STEP_M) {
                reached.push(at);
                let is_clear =
                    is_apart(at, &starts, START_APART_M) && is_apart(at, &[charger], START_APART_M);
                starts.extend(is_clear.then_some(at));
            }
        }
    }
    Some(starts[others])
}

pub fn parse_speed(text: &str) -> Result<f64, String> {
    let speed = text.parse().ok().filter(|speed| SPEEDS.contains(speed));
    speed.ok_or_else(|| format!("expected a number from {} to {}", SPEEDS.start(), SPEEDS.end()))
}

fn parse_pose(text: &str) -> Result<Pose, &'static str> {
    let numbers: Result<Vec<f64>, _> = text.split(',').map(|part| part.trim().parse()).collect();
    match numbers.as_deref() {
        Ok(&[x, y, yaw]) if [x, y, yaw].iter().all(|value| value.is_finite()) => {
            Ok(Pose::new(x, y, contracts::wrap_angle(yaw)))
        }
        _ => Err("expected three numbers, as in -2.0,-0.5,0"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::Parser;

    #[derive(Parser)]
    struct Command {
        #[command(flatten)]
        args: Args,
    }

    fn config(flags: &str) -> anyhow::Result<Config> {
        let words = ["sim"].into_iter().chain(flags.split_whitespace());
        Ok(Command::try_parse_from(words)?.args.world()?.1)
    }

    #[test]
    fn flags_are_read() {
        assert_eq!(config("").unwrap().start, Pose::new(-2.0, -0.5, 0.0));
        let given =
            config("--start -1,0.5,3 --bridge 2.1.0-threaded --fault deaf --fault preempt=-1,0,0")
                .unwrap();
        assert_eq!(given.start, Pose::new(-1.0, 0.5, 3.0));
        assert_eq!((given.bridge, given.faults.len()), (BridgeProfile::V2_1_0Threaded, 2));
    }

    #[test]
    fn robots_start_apart() {
        let starts = [0, 1, 2, 31].map(|n| config(&format!("--beside {n}")).unwrap().start);
        assert_eq!(starts[0], Bundled::Arena.spawn());
        for (index, start) in starts.iter().enumerate() {
            assert!(starts[..index].iter().all(|it| it.distance_to(*start) > 0.5), "{starts:?}");
        }
    }

    #[test]
    fn a_bad_flag_names_its_cause() {
        for (flags, cause) in [
            ("--sim-speed 0", "0.1 to 100"),
            ("--sim-speed nan", "0.1 to 100"),
            ("--start 1,2", "three numbers"),
            ("--start 0.2,0.6,0", "try --start"),
            ("--map missing.yaml", "missing.yaml"),
            ("--zones missing.toml", "missing.toml"),
            ("--beside 200", "no room"),
            ("--site moon", "arena or office"),
        ] {
            let error = config(flags).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn the_start_is_found_on_a_map_far_from_spawn() {
        let far = site::Grid { origin: Pose::new(-100.0, 0.0, 0.0), ..Map::arena().grid().clone() };
        let map = Map::from_grid(far).unwrap();
        let start = free_start(&map, Some(Bundled::Arena.spawn())).unwrap();
        assert!(
            start.x > -94.3 && map.clearance_m(start.x, start.y) >= START_CLEARANCE_M,
            "{start}"
        );
    }
}
