//! One suite that every executor passes: stop, deadline, silence and false success.

use super::*;

#[derive(Clone, Copy, PartialEq)]
enum Executor {
    Navigate,
    Move,
    Turn,
    RosAction,
    RosService,
    RosTopic,
    Observation,
    Worker,
    Reach,
}
use Executor::*;

const GOAL: &str = r#"
    moves_base = true
    [command]
    action = "navigate_to_pose"
    type = "nav2_msgs/action/NavigateToPose"
    message.pose = { header.frame_id = "map", pose = { position = { x = 1.0, y = 1.0, z = 0.0 }, orientation = { x = 0.0, y = 0.0, z = 0.0, w = 1.0 } } }
"#;
const CALL: &str = r#"command = { service = "lifecycle_manager_navigation/is_active", type = "std_srvs/srv/Trigger" }"#;
const MESSAGE: &str =
    r#"command = { topic = "lamp", type = "std_msgs/msg/Bool", message.data = true }"#;

impl Executor {
    fn has_worker(self) -> bool {
        matches!(self, Worker | Reach)
    }

    /// A site, and an action on it that goes on for long; or, if `lying`, that ends soon with
    /// its aim not reached.
    fn stage(self, lying: bool) -> (Site, Value) {
        let fault = if matches!(self, Move | Turn) { "stuck" } else { "false_success=1" };
        let options: &[&str] = if lying { &["--fault", fault] } else { &[] };
        let declared = |command: &str| {
            let rules = format!(
                "observe_within_ms = {}\nfixture.run_m = 3\n\
                 expects = [{{ reading = \"run_m\", require.between = [2.7, 3.3], code = \"NOT_THERE\" }}]\n",
                if lying { 3000 } else { 600_000 }
            );
            let command = command.replace(
                "x = 1.0, y = 1.0",
                if lying { "x = -0.9, y = -0.5" } else { "x = 1.0, y = 1.0" },
            );
            (declaring(&(rules + &command), options), envelope("test", json!({})))
        };
        let on_script = |capability_id| {
            let site = scripted(WORKER);
            site.wait_until_ready();
            (site, to_script(capability_id, if lying { LYING } else { ENDLESS }))
        };
        let on_base = |action| (Site::daemon(options), action);
        match self {
            Navigate if lying => on_base(go_to([-0.9, -0.5, 0.0])),
            Navigate => on_base(slow_trip()),
            Move => on_base(envelope("base.move", json!({"distance_m": 2.0, "speed_mps": 0.03}))),
            Turn => on_base(envelope("base.turn", json!({"angle_rad": 6.0, "speed_radps": 0.1}))),
            RosAction => declared(GOAL),
            RosService => declared(CALL),
            RosTopic => declared(MESSAGE),
            Observation => declared(""),
            Worker => on_script("grip"),
            Reach => on_script("sandbox.reach"),
        }
    }

    fn set_off(self) -> (Site, String) {
        let (site, action) = self.stage(false);
        let action_id = site.begin(&action);
        match self {
            RosService | RosTopic | Observation => {
                // Nothing moves, but the heartbeat names the action from its dispatch on.
                let mut peer = site.sim().peer();
                peer.send(json!({"op": "subscribe", "topic": "/rosclaw/heartbeat", "type": "std_msgs/msg/String"}));
                peer.next(|it| {
                    it["msg"]["data"].as_str().is_some_and(|it| it.contains("rosclaw-"))
                });
            }
            _ => site.wait_until_under_way(),
        }
        (site, action_id)
    }

    fn assert_rests(self, site: &Site, receipt: &Value) {
        assert!(receipt["stop"]["at_rest_after_ms"].is_u64(), "{receipt:#}");
        if !self.has_worker() {
            site.sim().assert_still();
        }
        site.wait_until_ready();
    }
}

fn stop(executor: Executor) {
    let (site, action_id) = executor.set_off();
    site.run(&["stop"]).ok();
    let receipt = site.receipt(&action_id);
    assert_ends(&receipt, "CANCELLED STOPPED");
    executor.assert_rests(&site, &receipt);
}

fn deadline(executor: Executor) {
    let (site, action) = executor.stage(false);
    let receipt = site.submit(&with(action, "/deadline_at", time_in(4000)));
    assert_ends(&receipt, "TIMED_OUT DEADLINE_EXCEEDED");
    executor.assert_rests(&site, &receipt);
}

fn silence(executor: Executor) {
    let (site, action_id) = executor.set_off();
    match executor.has_worker() {
        true => signal(script_pid(&site), Signal::STOP),
        false => site.sim().process.signal(Signal::STOP),
    }
    let receipt = site.receipt(&action_id);
    // Only what sent nothing can be known to have done nothing.
    let state = if executor == Observation { "FAILED" } else { "OUTCOME_UNKNOWN" };
    assert_eq!(receipt["final_state"], state, "{receipt:#}");
    assert!(receipt["verification"].is_null() && receipt["evidence"].is_null(), "{receipt:#}");
}

fn false_success(executor: Executor) {
    let (site, action) = executor.stage(true);
    let code = match executor {
        Navigate => "NAV2_FINAL_POSE_OUTSIDE_TOLERANCE",
        // These claim nothing until odometry shows it.
        Move | Turn => "BASE_DID_NOT_MOVE",
        RosAction | RosService | RosTopic | Observation => "NOT_THERE",
        Worker => "NOT_GRIPPED",
        Reach => "REACH_OUTSIDE_TOLERANCE",
    };
    assert_ends(&site.submit(&action), &format!("FAILED {code}"));
}

macro_rules! suite {
    ($($name:ident: $executor:ident,)*) => {$(
        mod $name {
            #[test] fn stop() { super::stop(super::$executor) }
            #[test] fn deadline() { super::deadline(super::$executor) }
            #[test] fn silence() { super::silence(super::$executor) }
            #[test] fn false_success() { super::false_success(super::$executor) }
        }
    )*};
}

suite! {
    navigate: Navigate,
    straight: Move,
    turn: Turn,
    ros_action: RosAction,
    ros_service: RosService,
    ros_topic: RosTopic,
    observation: Observation,
    worker: Worker,
    reach: Reach,
}
