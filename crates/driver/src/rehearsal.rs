//! Asks the robot's own planner for the route, which reveals a goal that Nav2 would move.

use crate::executor::Robot;
use crate::navigate::read_claim;
use crate::{Lane, nav2_errors, planar, stamped};
use contracts::{ClaimedOutcome, PlannedPath, Pose, Problem, code};
use rosbridge::{ActionResult, Incoming, msg, op};
use serde::Deserialize;
use serde_json::json;

pub(crate) struct Rehearsal {
    id: String,
    pub route: Option<Result<Vec<Pose>, Problem>>,
}

impl Rehearsal {
    pub fn start(id: String, goal: Pose, robot: &mut Robot) -> Self {
        let (names, action_type) = (&robot.names, "nav2_msgs/action/ComputePathToPose");
        let goal = json!({"goal": stamped(&names.map_frame, goal)});
        robot
            .wire
            .send(Lane::Goal, &op::send_action_goal(&id, &names.planner_action, action_type, goal));
        Self { id, route: None }
    }

    pub fn hear(&mut self, frame: Incoming) {
        if let Incoming::Result { id, result } = frame
            && id == self.id
        {
            self.route.get_or_insert_with(|| read_route(&result));
        }
    }
}

fn read_route(result: &ActionResult) -> Result<Vec<Pose>, Problem> {
    let claim = read_claim(result);
    let why = match result {
        ActionResult::Ended { values, .. } if claim.outcome == ClaimedOutcome::Succeeded => {
            let poses = msg::Path::deserialize(&values["path"]).map(|path| path.poses);
            return Ok(poses.unwrap_or_default().iter().map(|it| planar(it.pose)).collect());
        }
        ActionResult::Ended { .. } => nav2_errors::explain(claim.error_code),
        ActionResult::BridgeError(words) => format!("{words:.300}"),
    };
    Err(code::GOAL_UNREACHABLE.because(format!("The robot's planner found no path. {why}")))
}

pub(crate) fn summary(route: &[Pose]) -> Option<PlannedPath> {
    let length_m: f64 = route.windows(2).map(|leg| leg[0].distance_to(leg[1])).sum();
    let end = *route.last()?;
    (length_m + end.yaw).is_finite().then_some(PlannedPath { end, length_m })
}
