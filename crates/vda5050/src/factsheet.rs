//! The `factsheet` message, without its header.

use crate::adapter::{STATE_EVERY, VISUALIZE_EVERY};
use crate::order::{MAX_ACTIONS, MAX_ID_BYTES, MAX_NODES, START_CHARGING, STOP_CHARGING};
use crate::vehicle::Vehicle;
use mqtt::MAX_MESSAGE_BYTES;
use serde_json::{Value, json};

const INSTANT: [&str; 5] =
    ["cancelOrder", "startPause", "stopPause", "stateRequest", "factsheetRequest"];
const HONOURED: [(&str, &str); 6] = [
    ("order.nodes.nodePosition", "REQUIRED"),
    ("order.nodes.nodePosition.theta", "SUPPORTED"),
    ("order.nodes.nodePosition.allowedDeviationXY", "SUPPORTED"),
    ("order.nodes.nodePosition.allowedDeviationTheta", "SUPPORTED"),
    ("order.nodes.actions.actionParameters", "SUPPORTED"),
    ("order.edges.maxSpeed", "SUPPORTED"),
];

pub fn of(vehicle: &Vehicle) -> Value {
    let instant = INSTANT.map(|name| json!({"actionType": name, "actionScopes": ["INSTANT"]}));
    let dock_id = json!([{"key": "dockId", "valueDataType": "STRING", "isOptional": true}]);
    let charging = [(START_CHARGING, dock_id), (STOP_CHARGING, json!([]))];
    let charging = charging.into_iter().filter_map(|(name, parameters)| {
        Some(json!({
            "actionType": name, "actionScopes": ["INSTANT", "NODE"], "actionParameters": parameters,
            "actionDescription": vehicle.capability_for(name)?.description,
        }))
    });
    let honoured = HONOURED.map(|(name, support)| json!({"parameter": name, "support": support}));
    let width_m = 2.0 * vehicle.body.radius_m;
    json!({
        "typeSpecification": {
            "seriesName": "rosclaw",
            "seriesDescription": "A Nav2 base behind rosclawd. It plans its own way between nodes, \
                and stops on each. Its height and accelerations are not known, and read 0.",
            "agvKinematic": "DIFF", "agvClass": "CARRIER", "maxLoadMass": 0,
            "localizationTypes": ["NATURAL"], "navigationTypes": ["AUTONOMOUS"],
        },
        "physicalParameters": {
            "speedMin": 0.02, "speedMax": vehicle.top_speed_mps().unwrap_or(0.0),
            "accelerationMax": 0, "decelerationMax": 0, "heightMin": 0, "heightMax": 0,
            "width": width_m, "length": width_m,
        },
        "protocolLimits": {
            "maxStringLens": {"msgLen": MAX_MESSAGE_BYTES, "idLen": MAX_ID_BYTES},
            "maxArrayLens": {
                "order.nodes": MAX_NODES, "order.edges": MAX_NODES - 1,
                "node.actions": MAX_ACTIONS, "instantActions": MAX_ACTIONS,
            },
            "timing": {
                "minOrderInterval": 0, "minStateInterval": 0,
                "defaultStateInterval": STATE_EVERY.as_secs_f64(),
                "visualizationInterval": VISUALIZE_EVERY.as_secs_f64(),
            },
        },
        "protocolFeatures": {
            "optionalParameters": honoured,
            "agvActions": Value::from_iter(instant.into_iter().chain(charging)),
        },
        "agvGeometry": {},
        "loadSpecification": {"loadPositions": []},
    })
}
