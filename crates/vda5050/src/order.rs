//! What a master sends, and the checks on it that need no state.

use mqtt::MAX_MESSAGE_BYTES;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const MAX_NODES: usize = 2000;
pub const MAX_ACTIONS: usize = 16;
/// An order's id becomes part of an action id, which may have 256 bytes.
pub const MAX_ID_BYTES: usize = 128;

pub const START_CHARGING: &str = "startCharging";
pub const STOP_CHARGING: &str = "stopCharging";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    version: String,
    manufacturer: String,
    serial_number: String,
}

/// Without its header, which differs when a master sends the same order again.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Order {
    pub order_id: String,
    pub order_update_id: u32,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    pub node_id: String,
    pub sequence_id: u32,
    pub released: bool,
    pub node_position: Option<Position>,
    pub actions: Vec<Action>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Position {
    pub x: f64,
    pub y: f64,
    pub theta: Option<f64>,
    /// The standard's text and its 2.0 schema spell this differently.
    #[serde(rename = "allowedDeviationXY", alias = "allowedDeviationXy")]
    pub allowed_deviation_xy: Option<f64>,
    pub allowed_deviation_theta: Option<f64>,
    pub map_id: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Edge {
    pub edge_id: String,
    pub sequence_id: u32,
    pub released: bool,
    start_node_id: String,
    end_node_id: String,
    pub max_speed: Option<f64>,
    actions: Vec<Action>,
    trajectory: Option<Value>,
    corridor: Option<Value>,
    orientation: Option<f64>,
    orientation_type: Option<String>,
    rotation_allowed: Option<bool>,
    max_rotation_speed: Option<f64>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Action {
    pub action_id: String,
    pub action_type: String,
    action_parameters: Option<Vec<Parameter>>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Parameter {
    key: String,
    value: Value,
}

#[derive(Deserialize)]
pub struct InstantActions {
    pub actions: Vec<Action>,
}

/// Reads a message that must be for this manufacturer and serial number.
pub fn read<T: DeserializeOwned>(bytes: &[u8], vehicle: (&str, &str)) -> Result<T, String> {
    if bytes.len() > MAX_MESSAGE_BYTES {
        return Err(format!("a message may have {MAX_MESSAGE_BYTES} bytes at most"));
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let value: Value =
        serde_json::from_slice(bytes).map_err(|error| format!("bad JSON: {error}"))?;
    let Header { version, manufacturer, serial_number } = typed(&value)?;
    if version.split('.').next() != Some("2") {
        return Err(format!("version {version} is not 2.x"));
    }
    if (manufacturer.as_str(), serial_number.as_str()) != vehicle {
        return Err(format!("its header names another vehicle: {manufacturer}/{serial_number}"));
    }
    typed(&value)
}

fn typed<T: DeserializeOwned>(value: &Value) -> Result<T, String> {
    serde_path_to_error::deserialize(value).map_err(|error| error.to_string())
}

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise()) }
}

fn check_id(field: &str, id: &str) -> Result<(), String> {
    require(id.len() <= MAX_ID_BYTES, || format!("{field} may have {MAX_ID_BYTES} bytes at most"))
}

pub fn check_actions(actions: &[Action]) -> Result<(), String> {
    require(actions.len() <= MAX_ACTIONS, || format!("a list may have {MAX_ACTIONS} actions"))?;
    actions.iter().try_for_each(|action| {
        check_id("actionId", &action.action_id).and(check_id("actionType", &action.action_type))
    })
}

impl Order {
    /// Whether this is one path, with its base before its horizon.
    pub fn check_form(&self) -> Result<(), String> {
        let Self { order_id, nodes, edges, .. } = self;
        check_id("orderId", order_id)?;
        require(!["", ".", ".."].contains(&&**order_id), || format!("orderId is {order_id:?}"))?;
        require(nodes.len() <= MAX_NODES, || format!("an order may have {MAX_NODES} nodes"))?;
        require(nodes.len() == edges.len() + 1, || "it needs one node more than edges".into())?;
        require(nodes[0].released, || "its first node is not released".into())?;
        for Node { node_id, node_position, actions, .. } in nodes {
            check_id("nodeId", node_id).and(check_actions(actions))?;
            let Some(at) = node_position else { continue };
            // The standard's schema rounds π up, and masters round it further.
            let is_angle = at.theta.is_none_or(|theta| theta.abs() <= std::f64::consts::PI + 0.01);
            require(is_angle, || format!("theta of node {node_id} is not within ±π"))?;
            let is_range = at.allowed_deviation_xy.is_none_or(|metres| metres >= 0.0);
            require(is_range, || format!("allowedDeviationXY of node {node_id} is negative"))?;
        }
        for (edge, [from, to]) in edges.iter().zip(nodes.array_windows()) {
            let (id, start, end) = (&edge.edge_id, &from.node_id, &to.node_id);
            check_id("edgeId", id)?;
            let joins = (&edge.start_node_id, &edge.end_node_id) == (start, end);
            require(joins, || format!("edge {id} does not lead from {start} to {end}"))?;
            let counts_on = from.sequence_id.checked_add(1) == Some(edge.sequence_id)
                && edge.sequence_id.checked_add(1) == Some(to.sequence_id);
            require(counts_on, || format!("the sequenceIds do not count on at edge {id}"))?;
            let in_step = edge.released == to.released && (from.released || !to.released);
            require(in_step, || format!("base and horizon are mixed at edge {id}"))?;
            let moves = edge.max_speed.is_none_or(|speed| speed > 0.0);
            require(moves, || format!("maxSpeed of edge {id} is not above 0"))?;
        }
        Ok(())
    }
}

impl Edge {
    /// A demand on how to drive, which Nav2 would not keep.
    pub fn unusable_field(&self) -> Option<&'static str> {
        let is_global = self.orientation_type.as_deref() == Some("GLOBAL");
        let fields = [
            ("actions", !self.actions.is_empty()),
            ("trajectory", self.trajectory.is_some()),
            ("corridor", self.corridor.is_some()),
            ("orientation", self.orientation.is_some_and(|angle| angle != 0.0 || is_global)),
            ("rotationAllowed", self.rotation_allowed == Some(false)),
            ("maxRotationSpeed", self.max_rotation_speed.is_some()),
        ];
        fields.into_iter().find_map(|(field, is_set)| is_set.then_some(field))
    }
}

impl Action {
    pub fn parameter(&self, key: &str) -> Option<&Value> {
        self.action_parameters.iter().flatten().find(|it| it.key == key).map(|it| &it.value)
    }
}
