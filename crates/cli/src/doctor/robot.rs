//! The checks that ask a robot: its bridge, Nav2, TF, clock, base and deadman.

use super::body::Patient;
use super::findings::{Findings, Verdict};
use super::survey::{self, Survey, parameters};
use crate::status::laser_says;
use contracts::{Condition, Measure, Mode, Navigator};
use driver::{VelocityType, Wiring};
use rosbridge::Endpoint;
use serde_json::json;
use site::Map;

const LAUNCH_BRIDGE: &str = "ros2 launch rosbridge_server rosbridge_websocket_launch.xml";
/// What is left of one second after the deadman's timeout and its first cancel.
const BRAKE_WITHIN_S: f64 = 0.35;

struct Visit<'a> {
    patient: &'a Patient<'a>,
    found: &'a mut Findings,
    endpoint: &'a Endpoint,
    names: &'a Wiring,
    seen: &'a Survey,
    mode: Mode,
}

/// Returns the map that the robot publishes.
pub async fn visit(
    found: &mut Findings,
    patient: &Patient<'_>,
    endpoint: &Endpoint,
) -> Option<Map> {
    let (names, mode) = (&patient.settings.ros.resolved(), patient.settings.mode());
    let seen = match survey::watch(
        endpoint,
        names,
        patient.settings.radius_m,
        patient.map_file.as_deref(),
    )
    .await
    {
        Ok(seen) => seen,
        Err(cause) if patient.served.is_some_and(|body| body.condition.link_up) => {
            let detail = format!("rosclawd reaches {endpoint}, but from here: {cause}");
            found.note("rosbridge", detail, "Run `rosclaw doctor` where rosclawd runs.");
            return None;
        }
        Err(cause) => {
            let fix =
                format!("On the robot, run `{LAUNCH_BRIDGE}`. Check the address and the firewall.");
            found.fail("rosbridge", format!("{endpoint}: {cause}"), fix);
            return None;
        }
    };
    found.ok("rosbridge", format!("{endpoint} answers."));
    let mut visit = Visit { patient, found, endpoint, names, seen: &seen, mode };
    visit.threading().await;
    let navigates = visit.nav2();
    visit.tf(navigates);
    visit.clock();
    visit.scan();
    visit.velocity().await;
    visit.deadman().await;
    if seen.condition.navigator == Navigator::Active {
        visit.tolerance().await;
    }
    let verdict = Verdict::fail_if(navigates && patient.map_file.is_none());
    let fix = "Start Nav2's map_server, or give the map's YAML file with --map.";
    match seen.map {
        Some(Ok(map)) => return Some(map),
        Some(Err(error)) => found.problem(verdict, "map", error, fix),
        None if patient.map_file.is_some() => {}
        None => found.problem(verdict, "map", format!("None came on {}.", names.map_topic), fix),
    }
    None
}

impl Visit<'_> {
    async fn threading(&mut self) {
        let names = ["send_action_goals_in_new_thread", "call_services_in_new_thread"];
        let fix = format!("Launch it with {}:=true {}:=true.", names[0], names[1]);
        let detail = match parameters(self.endpoint, "/rosbridge_websocket", names).await {
            Some(values) if values.iter().all(|value| value["bool_value"] == true) => {
                return self.found.ok("threading", "Goals and calls do not block the bridge.");
            }
            Some(_) => "A goal or a call blocks its connection.",
            None => "The bridge does not say whether a goal blocks its connection.",
        };
        let detail = format!("{detail} Our stop works either way; other clients' may not.");
        self.found.note("threading", detail, fix);
    }

    /// Returns whether the body is meant to navigate.
    fn nav2(&mut self) -> bool {
        let node = &self.names.navigator_node;
        let has_places = self.patient.places.is_none_or(|places| places.iter().next().is_some());
        let navigator = self.seen.condition.navigator;
        let navigates =
            self.patient.navigation.is_some() && (has_places || navigator != Navigator::Absent);
        let (detail, fix) = match navigator {
            Navigator::Active => {
                self.found.ok("nav2", format!("{node} is active."));
                return navigates;
            }
            Navigator::Inactive => (
                format!("{node} is paused, or still starting."),
                "Set the initial pose, which its start waits 60 s for. After that, launch it again.",
            ),
            Navigator::Absent => (
                format!("There is no {node}. The base can move and turn, but not go to a place."),
                "Launch Nav2. If it has a namespace, set `namespace` in the body's `ros` table.",
            ),
            Navigator::Unknown => {
                (format!("{node} does not answer."), "Restart Nav2, and then the bridge.")
            }
        };
        self.found.problem(Verdict::fail_if(navigates), "nav2", detail, fix);
        navigates
    }

    fn tf(&mut self, navigates: bool) {
        let Wiring { map_frame, odom_frame, base_frames, .. } = self.names;
        let Condition { link_up, pose, uncertainty, laser, .. } = self.seen.condition;
        let set_pose = "Tell the robot where it is: `rosclaw set-pose X Y YAW`, or in RViz.";
        let frames = Vec::from_iter(self.seen.frames.iter().cloned());
        let limits = self.patient.navigation.map(|it| &it.limits);
        let belief = limits.map(|limits| gate::check_belief(limits, self.mode, laser, uncertainty));
        let (detail, fix) = match (pose, belief) {
            _ if !link_up => {
                let base = base_frames.join(" or ");
                return self.found.fail(
                    "tf",
                    format!("No odometry from {odom_frame} to {base} arrives. TF has {frames:?}."),
                    "Start the base's driver, or set the frames in the body's `ros` table. \
                     If both are right, restart the bridge: it can go deaf.",
                );
            }
            (None, _) => (format!("TF has no way from {map_frame} to {odom_frame}."), set_pose),
            (_, Some(Err(why))) if laser.is_none() && uncertainty.is_none() => (
                why.message,
                "Start the laser and the localiser, or set `scan_topic` or `covariance_topic` in \
                 the body's `ros` table.",
            ),
            (_, Some(Err(why))) => (why.message, set_pose),
            (Some(pose), _) => {
                let laser = laser.map(|fix| format!(" The laser {}.", laser_says(fix.verdict)));
                let detail = format!("The robot is at {pose}.{}", laser.unwrap_or_default());
                return self.found.ok("tf", detail);
            }
        };
        self.found.problem(Verdict::fail_if(navigates), "tf", detail, fix);
    }

    fn clock(&mut self) {
        let Condition { sim_clock, navigator, navigator_on_sim_time, .. } = self.seen.condition;
        let has_nav2 = matches!(navigator, Navigator::Active | Navigator::Inactive);
        let topic = &self.names.clock_topic;
        match self.mode {
            Mode::Simulation if !sim_clock || (has_nav2 && !navigator_on_sim_time) => self.found.fail(
                "clock",
                format!("SIMULATION needs {topic} published, and Nav2 on use_sim_time."),
                "For a simulator, launch with use_sim_time:=true. For a real robot, use SHADOW.",
            ),
            Mode::Real if sim_clock || navigator_on_sim_time => self.found.fail(
                "clock",
                "REAL refuses a robot on simulated time.",
                format!("Launch with use_sim_time:=false, and end whatever publishes {topic}."),
            ),
            _ if navigator_on_sim_time && !sim_clock => self.found.fail(
                "clock",
                format!("Nav2 is on use_sim_time, but nothing publishes {topic}."),
                "Launch Nav2 with use_sim_time:=false.",
            ),
            _ if sim_clock => self.found.ok("clock", format!("{topic} is published: a simulation.")),
            _ => self.found.ok("clock", "The robot runs on real time."),
        }
    }

    fn scan(&mut self) {
        let topic = &self.names.scan_topic;
        if let Some(frame) = &self.seen.condition.unplaced_laser {
            let detail =
                format!("{topic} is in the frame {frame:?}, which TF does not place on the robot.");
            let fix = "Publish its transform on tf_static. If that is done, restart the bridge: \
                       while another client holds that topic, it passes on only one publisher's.";
            self.found.fail("scan", detail, fix);
        } else if self.seen.has_scan {
            self.found.ok("scan", format!("{topic} is published."));
        } else {
            let so = if self.names.has_laser { "REAL refuses" } else { "only the map guards" };
            let detail = format!("None came on {topic}, so {so} a straight move.");
            let fix = "Start the laser's driver, or set `scan_topic` in the body's `ros` table.";
            self.found.note("scan", detail, fix);
        }
    }

    async fn velocity(&mut self) {
        let bare = self.seen.condition.navigator == Navigator::Absent;
        let usual = if bare { "cmd_vel" } else { "cmd_vel_nav" };
        let topic = self.names.absolute(self.names.velocity_topic.as_deref().unwrap_or(usual));
        let answer =
            survey::ask(self.endpoint, "/rosapi/topic_type", json!({"topic": topic})).await;
        let set = self.names.velocity_type;
        let (wanted, setting) = match answer.as_ref().and_then(|answer| answer["type"].as_str()) {
            Some(kind) if kind.ends_with("/Twist") => (VelocityType::Twist, "twist"),
            Some(kind) if kind.ends_with("/TwistStamped") => {
                (VelocityType::TwistStamped, "twist_stamped")
            }
            Some(_) => {
                let detail =
                    format!("Nothing takes velocities on {topic}, so moves and turns would fail.");
                return self.found.note(
                    "cmd_vel",
                    detail,
                    "Set `velocity_topic` in the body's `ros` table.",
                );
            }
            None => {
                let sent = set.unwrap_or(VelocityType::Twist);
                let detail =
                    format!("rosapi does not answer, so {sent:?} goes to {topic} unchecked.");
                let fix =
                    format!("Start rosapi, as `{LAUNCH_BRIDGE}` does, or set `velocity_type`.");
                return self.found.note("cmd_vel", detail, fix);
            }
        };
        match set.filter(|set| *set != wanted) {
            None => self.found.ok("cmd_vel", format!("{topic} takes {wanted:?}.")),
            Some(set) => self.found.fail(
                "cmd_vel",
                format!("{topic} takes {wanted:?}, and would drop our {set:?} in silence."),
                format!("Set `velocity_type = \"{setting}\"` in the body's `ros` table."),
            ),
        }
    }

    async fn deadman(&mut self) {
        let verdict = Verdict::fail_if(self.mode == Mode::Real);
        let daemon_linked = self.patient.served.is_some_and(|body| body.condition.link_up);
        match self.seen.deadman {
            None => self.found.problem(
                verdict,
                "deadman",
                "None reports, so the robot would drive on if rosclawd died. REAL needs one.",
                "Run rosclaw_deadman.py on the robot; see docs/deadman.md.",
            ),
            Some(false) if daemon_linked => self.found.problem(
                verdict,
                "deadman",
                format!("It does not hear rosclawd on {}.", self.names.heartbeat_topic),
                "Give it and the body the same `heartbeat_topic`.",
            ),
            Some(true) => self.found.ok("deadman", "It runs, and hears a heartbeat."),
            Some(false) => self.found.ok("deadman", "It runs."),
        }
        if self.mode > Mode::Simulation && self.seen.condition.navigator == Navigator::Active {
            self.braking().await;
        }
    }

    async fn braking(&mut self) -> Option<()> {
        let node = self.names.absolute("velocity_smoother");
        let values = parameters(self.endpoint, &node, ["max_velocity", "max_decel"]).await?;
        let [turn_radps, decel] =
            values.map(|it| it["double_array_value"].as_array()?.last()?.as_f64());
        let (turn_radps, decel) = (turn_radps?, decel?.abs());
        if turn_radps / decel <= BRAKE_WITHIN_S {
            self.found.ok("braking", format!("Nav2 turns at up to {turn_radps} rad/s."));
            return None;
        }
        self.found.note(
            "braking",
            format!("From Nav2's {turn_radps} rad/s, the deadman needs over 1 s to bring rest."),
            format!(
                "Limit turning to {:.1} rad/s in {node}'s max_velocity and min_velocity.",
                (decel * BRAKE_WITHIN_S * 10.0).floor() / 10.0
            ),
        );
        None
    }

    async fn tolerance(&mut self) {
        let Some(navigation) = self.patient.navigation else { return };
        let node = self.names.absolute("controller_server");
        let Some((checker, theirs)) = goal_checker(self.endpoint, &node).await else {
            let fix = "See that its goal checker is tighter than the body's tolerances.";
            return self.found.note("tolerance", format!("{node} does not give its own."), fix);
        };
        let ours = [Measure::PositionErrorM, Measure::YawErrorRad]
            .map(|measure| navigation.tolerance.get(&measure).copied().unwrap_or(f64::INFINITY));
        let detail = format!(
            "Nav2 stops within {} m and {} rad; we accept {} m and {} rad.",
            theirs[0], theirs[1], ours[0], ours[1]
        );
        if ours[0] > theirs[0] && ours[1] > theirs[1] {
            return self.found.ok("tolerance", detail);
        }
        let is_confirmed = self.seen.condition.laser.and_then(|fix| fix.confirmed()).is_some();
        if is_confirmed && navigation.limits.get("last_stretch_m").is_some_and(|it| *it > theirs[0])
        {
            let detail = format!("{detail} The laser closes the gap, wherever it can tell.");
            return self.found.ok("tolerance", detail);
        }
        // Nav2 ends a trip as soon as it is within its own tolerance, so it rests at the edge.
        self.found.problem(
            Verdict::fail_if(ours[0] < theirs[0] || ours[1] < theirs[1]),
            "tolerance",
            format!("{detail} Trips that Nav2 calls done would not verify."),
            format!("Lower {checker}'s tolerances in {node}, or raise the body's `tolerances`."),
        );
    }
}

/// The name of Nav2's first goal checker, and its metres and radians.
async fn goal_checker(endpoint: &Endpoint, node: &str) -> Option<(String, [f64; 2])> {
    let [plugins] = parameters(endpoint, node, ["goal_checker_plugins"]).await?;
    let checker = plugins["string_array_value"][0].as_str()?;
    let [xy, yaw] = ["xy", "yaw"].map(|axis| format!("{checker}.{axis}_goal_tolerance"));
    let [xy, yaw] = parameters(endpoint, node, [&xy, &yaw]).await?;
    Some((checker.into(), [xy["double_value"].as_f64()?, yaw["double_value"].as_f64()?]))
}
