//! The product on top of the robot. What the receipts say is held against TF.

use super::*;

const SLOW: &str = "[bodies.turtlebot3.limits]\nnav_speed_mps = 0.1\n";

fn start(robot: &Robot, mode: &str, settings: &str) -> Site {
    let mut site = Site::empty();
    site.write("rosclaw.toml", settings);
    let [x, y, _] = LANE_END;
    let lane_end = format!("\n[places.lane_end]\nnames = ['通道口']\nx = {x}\ny = {y}");
    site.write("semantic-places.toml", &(site::DEFAULT_PLACES.to_owned() + &lane_end));
    site.start(&["up", "--listen", "127.0.0.1:0", "--rosbridge", &robot.url, "--mode", mode]);
    site.wait_until_ready();
    site
}

fn say(site: &Site, text: &str) -> Value {
    let receipt = site.run(&["say", "--json", text]).json()["receipts"][0].take();
    let Value::Object(seen) = &receipt["verification"] else { return receipt };
    println!(
        "{text}: {:.3} m, {:.3} rad",
        seen["position_error_m"].as_f64().unwrap(),
        seen["yaw_error_rad"].as_f64().unwrap()
    );
    receipt
}

#[test]
fn the_named_places_are_reached_and_verified() {
    on_each_robot("5", |robot| {
        let site = start(robot, "SIMULATION", "");
        assert_ends(&say(&site, "去起点"), "COMPLETED");
        for (words, goal) in [("去场地中心", CENTER), ("去起点", SPAWN), ("去充电桩", CHARGER)]
        {
            let receipt = say(&site, words);
            assert_ends(&receipt, "COMPLETED");
            let claimed_m = receipt["verification"]["position_error_m"].as_f64().unwrap();
            let true_m = robot.rest().distance_to(pose(goal));
            assert!((claimed_m - true_m).abs() < 0.01, "TF says {true_m} m: {receipt:#}");
        }
    });
}

/// On the stock TurtleBot3 world, corner 1 is such a place as it stands.
#[test]
fn a_place_in_a_pillar_is_refused_with_a_pose_nearby() {
    on_each_robot("1", |robot| {
        let map =
            rosclawd::read_map(&robot.first("/map", "nav_msgs/msg/OccupancyGrid").to_string())
                .unwrap();
        let blocked = |[x, y]: &[f64; 2]| map.clearance_m(*x, *y) == 0.0;
        let [x, y] = [[CORNER[0], CORNER[1]], [0.2, 0.6]].into_iter().find(blocked).unwrap();
        let site = start(robot, "SIMULATION", "");
        site.write(
            "semantic-places.toml",
            &format!("[places.corner_1]\nnames = ['1号角']\nx = {x}\ny = {y}"),
        );
        let receipt = say(&site, "去1号角");
        assert_ends(&receipt, "BLOCKED GOAL_IN_OBSTACLE");
        let nearby: Pose = serde_json::from_value(receipt["nearest_pose"].clone()).unwrap();
        println!("{}", receipt["message"]);
        assert!(nearby.distance_to(Pose::new(x, y, 0.0)) < 0.6);
        assert_eq!(map.fit(nearby.x, nearby.y, 0.22), site::Fit::Fits);
    });
}

#[test]
fn a_move_and_a_turn_are_verified() {
    on_each_robot("2", |robot| {
        let site = start(robot, "SIMULATION", "");
        assert_ends(&say(&site, "去起点"), "COMPLETED");
        for (words, wanted) in
            [("前进0.3米", [0.3, 0.0, 0.0]), ("左转90度", [0.0, 0.0, std::f64::consts::FRAC_PI_2])]
        {
            let before = robot.rest();
            assert_ends(&say(&site, words), "COMPLETED");
            let off = before.compose(pose(wanted)).relative(robot.rest());
            assert!(off.x.hypot(off.y) < 0.05 && off.yaw.abs() < 0.1, "{words}: off by {off}");
        }
    });
}

/// Returns the goal, once the robot is on its slow way there.
fn set_off(robot: &Robot, site: &Site) -> Pose {
    let (here, name, goal) = robot.far_place();
    site.agent().post("/v1/chat", &json!({"text": format!("去{name}")}));
    robot.wait_until_away_from(here);
    goal
}

#[test]
fn stop_brings_the_robot_to_rest_mid_trip() {
    on_each_robot("1", |robot| {
        let site = start(robot, "SIMULATION", SLOW);
        let goal = set_off(robot, &site);
        site.run(&["say", "停"]).ok();
        let receipt = wait_for("the receipt", || site.receipts().pop());
        assert_ends(&receipt, "CANCELLED STOPPED");
        println!("停: {}", receipt["stop"]);
        let claimed: Pose =
            serde_json::from_value(receipt["verification"]["pose"].clone()).unwrap();
        let rest = robot.rest();
        assert!(
            rest.distance_to(claimed) < 0.01 && rest.distance_to(goal) > 0.3,
            "{rest}: {receipt:#}"
        );
    });
}

#[test]
fn the_deadman_stops_the_robot_when_rosclawd_is_killed() {
    on_each_robot("1", |robot| {
        let mut site = Site::empty();
        let daemon = ["rosclawd", "--rosbridge", &robot.url, "--mode", "SIMULATION"];
        site.start(&daemon);
        site.wait_until_ready();
        wait_until("the deadman", || site.body()["condition"]["deadman"] == true);
        let (here, _, goal) = robot.far_place();
        let trip =
            site.begin(&with(go_to([goal.x, goal.y, goal.yaw]), "/arguments/speed_mps", 0.1));
        robot.wait_until_away_from(here);
        site.process.take().unwrap().end_with(rustix::process::Signal::KILL);
        let rest = robot.rest();
        assert!(rest.distance_to(goal) > 0.3, "the robot drove on to {rest}");
        site.start(&daemon);
        assert_ends(&site.receipt(&trip), "OUTCOME_UNKNOWN DAEMON_RESTARTED");
        site.wait_until_ready();
        assert!(robot.rest().distance_to(rest) < 0.01);
    });
}

#[test]
fn shadow_and_doctor_look_and_move_nothing() {
    on_each_robot("1", |robot| {
        let site = start(robot, "SHADOW", "");
        let (here, name, goal) = robot.far_place();
        let receipt = say(&site, &format!("去{name}"));
        assert_ends(&receipt, "CHECKED");
        assert!(
            receipt["planned"]["length_m"].as_f64().unwrap() > here.distance_to(goal) - 0.2,
            "{receipt:#}"
        );
        let report = site.run(&["doctor"]).ok().stdout;
        println!("{report}");
        for check in ["nav2", "tf", "clock", "cmd_vel", "deadman", "tolerance", "map"] {
            assert!(report.contains(&format!("ok    {check} ")), "{check}: {report}");
        }
        assert!(robot.rest().distance_to(here) < 0.002);
    });
}
