//! Asks the robot's own planner for the route, which reveals a goal that Nav2 would move.

use crate::executor::Robot;
use crate::navigate::read_claim;
use crate::wire::Wire;
use crate::{Lane, nav2_errors, planar, stamped};
use contracts::{ClaimedOutcome, PlannedPath, Pose, Problem, code};
use rosbridge::{ActionResult, Incoming, msg, op};
use serde::Deserialize;
use serde_json::{Value, json};

pub(crate) struct Rehearsal {
    id: String,
    /// The question, while it waits for the costmap to be cleared.
    unsent: Option<Value>,
    pub route: Option<Result<Vec<Pose>, Problem>>,
}

impl Rehearsal {
    /// A robot that was lost has marked what it saw in the wrong places. Nav2's own tree clears
    /// such a stale costmap when planning fails, but a bare question to the planner does not.
    pub fn start(id: String, goal: Pose, is_stale: bool, robot: &mut Robot) -> Self {
        let (names, action_type) = (&robot.names, "nav2_msgs/action/ComputePathToPose");
        let goal = json!({"goal": stamped(&names.map_frame, goal)});
        let question = op::send_action_goal(&id, &names.planner_action, action_type, goal);
        let clear = || op::call_service(&id, &names.clear_costmap_service, json!({}));
        let (first, unsent) = if is_stale { (clear(), Some(question)) } else { (question, None) };
        robot.wire.send(Lane::Goal, &first);
        Self { id, unsent, route: None }
    }

    pub fn hear(&mut self, frame: Incoming, wire: &mut Wire) {
        match frame {
            Incoming::Result { id, result } if id == self.id => {
                self.route.get_or_insert_with(|| read_route(&result));
            }
            Incoming::ServiceResponse { id, .. } if id == self.id => {
                self.unsent.take().map(|question| wire.send(Lane::Goal, &question));
            }
            _ => {}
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
