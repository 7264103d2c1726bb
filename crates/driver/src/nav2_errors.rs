//! Nav2's error numbers, as sentences that a person can act on.

pub(crate) fn explain(error_code: Option<i64>) -> String {
    let advice = match error_code.unwrap_or(0) {
        0 => return "It gave no reason. A busy computer can cause this; try again.".into(),
        101 | 201 | 9001 => "A plugin or behaviour tree is missing. Check Nav2's parameters.",
        102 | 202 | 702 | 712 | 722 | 9002 => {
            "It could not place the robot on the map. Check TF and the localiser."
        }
        103 => "The controller was given an unusable path. Try again.",
        104 | 106 => {
            "The controller found no safe way forward. Clear the path, or move the robot away from obstacles."
        }
        105 => "The robot made no progress. Check whether it is stuck.",
        107 | 207 | 701 | 711 | 721 | 9003 => {
            "It ran out of time. Try again, and check the load on the robot's computer."
        }
        203 => "The robot is outside the map. Set its initial pose.",
        204 => "The goal is outside Nav2's map. Check that both sides use the same map.",
        205 => "The robot seems to stand in an obstacle. Move it clear, or set its initial pose.",
        206 => "Something is standing at the goal. Clear it, or choose a spot nearby.",
        208 => "There is no path to the goal. Open the way, or choose another goal.",
        703 | 714 | 723 => "A recovery move would have hit something. Give the robot more room.",
        _ => "See Nav2's log for the cause.",
    };
    format!("{advice} (Nav2 error {})", error_code.unwrap_or(0))
}
