//! Taking or refusing an order, as in figure 8 of the standard.

use super::Vehicle;
use super::journal::{Leg, Status, Task, digest};
use super::report::Error;
use crate::order::{self, MAX_NODES, Node, Order};
use contracts::{Measure, Pose, canonical_json};

const ORDER_ERROR: &str = "orderError";
const UPDATE_ERROR: &str = "orderUpdateError";

impl Vehicle {
    pub fn handle_order(&mut self, message: &[u8]) {
        self.owes_state = true;
        let refusal = match order::read::<Order>(message, self.address()) {
            Err(cause) => Err(Error::malformed("order", &cause)),
            Ok(order) => self.take(&order).map_err(|error| {
                error
                    .about("orderId", &order.order_id)
                    .about("orderUpdateId", order.order_update_id)
            }),
        };
        if let Err(warning) = refusal {
            self.journal.warn(warning);
        }
    }

    fn take(&mut self, order: &Order) -> Result<(), Error> {
        order.check_form().map_err(|cause| Error::malformed("order", &cause))?;
        let is_update = order.order_id == self.journal.order_id;
        if is_update && order.order_update_id == self.journal.order_update_id {
            return Ok(());
        }
        let digest = digest(canonical_json(order).as_bytes());
        if is_update {
            self.check_update(order)?;
            self.check_feasible(order)?;
            self.drop_horizon();
        } else {
            self.check_new(order, &digest)?;
            self.check_feasible(order)?;
            self.check_start(&order.nodes[0])?;
            let journal = &mut self.journal;
            (journal.order_id, journal.order_digest) = (order.order_id.clone(), digest.clone());
            (journal.was_cancelled, journal.receipts, journal.last_sequence_id) = (false, 0, 0);
            journal.held = None;
            journal.tasks.clear();
            self.append(Leg { edge: None, node: order.nodes[0].clone() });
        }
        // An update's first node is one that the vehicle has, and that one stands.
        for (edge, node) in order.edges.iter().zip(&order.nodes[1..]) {
            self.append(Leg { edge: Some(edge.clone()), node: node.clone() });
        }
        self.journal.order_update_id = order.order_update_id;
        self.journal.warnings.clear();
        self.journal.remember(digest);
        Ok(())
    }

    fn check_new(&self, order: &Order, digest: &String) -> Result<(), Error> {
        if self.journal.seen.contains(digest) {
            let why =
                format!("Order {} was taken before, and is not driven twice.", order.order_id);
            return Err(Error::warning(ORDER_ERROR, &why).hint("Give it a new orderId."));
        }
        if self.journal.has_work() {
            let why = "The vehicle still has nodes or actions to finish.";
            return Err(Error::warning(ORDER_ERROR, why).hint("Wait, or send cancelOrder."));
        }
        Ok(())
    }

    fn check_update(&self, order: &Order) -> Result<(), Error> {
        let journal = &self.journal;
        let base = || journal.legs.iter().map(|leg| &leg.node).filter(|node| node.released);
        let last = (&journal.last_node_id, journal.last_sequence_id);
        let (id, sequence) = base().next_back().map_or(last, |it| (&it.node_id, it.sequence_id));
        let first = &order.nodes[0];
        let why = if order.order_update_id < journal.order_update_id {
            format!("The vehicle already has update {}.", journal.order_update_id)
        } else if journal.was_cancelled {
            "That order was cancelled.".into()
        } else if (&first.node_id, first.sequence_id) != (id, sequence) {
            format!("An update must start at the base's end: node {id}, sequenceId {sequence}.")
        } else if base().count() + order.edges.len() > MAX_NODES {
            format!("The vehicle holds {MAX_NODES} nodes at most.")
        } else {
            return Ok(());
        };
        Err(Error::warning(UPDATE_ERROR, &why))
    }

    fn check_feasible(&self, order: &Order) -> Result<(), Error> {
        self.check_drivable().map_err(|why| Error::warning(ORDER_ERROR, &why))?;
        for node in &order.nodes {
            let refuse =
                |why: &str| Error::warning(ORDER_ERROR, why).about("nodeId", &node.node_id);
            let ours = &self.identity.map_id;
            match &node.node_position {
                None if node.released => return Err(refuse("A node has no nodePosition.")),
                Some(at) if at.map_id != *ours => {
                    let why = format!("The vehicle is on map {ours:?}, not {:?}.", at.map_id);
                    return Err(refuse(&why).hint("`rosclaw fleet --map-id` names its map."));
                }
                _ => {}
            }
            let mut actions = node.actions.iter();
            if let Some(it) = actions.find(|it| self.capability_for(&it.action_type).is_none()) {
                let why = format!("The vehicle cannot do {} on a node.", it.action_type);
                return Err(refuse(&why).about("actionId", &it.action_id));
            }
        }
        match order.edges.iter().find_map(|edge| Some((edge, edge.unusable_field()?))) {
            None => Ok(()),
            Some((edge, field)) => {
                let why = format!("Nav2 plans its own way, so an edge cannot have {field}.");
                let error = Error::warning(ORDER_ERROR, &why);
                Err(error.about("edgeId", &edge.edge_id).about("field", field))
            }
        }
    }

    pub(super) fn check_drivable(&self) -> Result<(), String> {
        match self.body.mode {
            _ if !self.is_connected() => Err("rosclawd is not answering.".into()),
            mode if mode.moves_body() => Ok(()),
            mode => Err(format!("The body is in {mode}, where nothing moves.")),
        }
    }

    fn check_start(&self, first: &Node) -> Result<(), Error> {
        let refuse =
            |why: &str| Error::warning("noRouteError", why).about("nodeId", &first.node_id);
        let (Some(pose), Some(at)) = (self.body.condition.best_pose(), &first.node_position) else {
            return Err(refuse("The vehicle does not know where it is."));
        };
        let away_m = pose.distance_to(Pose::new(at.x, at.y, 0.0));
        let range_m = self.tolerance(Measure::PositionErrorM);
        let range_m = range_m.max(at.allowed_deviation_xy.unwrap_or(0.0));
        // Docking takes the robot off the node on which it was asked for.
        let docked_here = self.is_docked() && first.node_id == self.journal.last_node_id;
        if away_m <= range_m || docked_here {
            return Ok(());
        }
        let why = format!("The first node is {away_m:.2} m away, and its range is {range_m} m.");
        Err(refuse(&why).hint("Start the order where the vehicle stands."))
    }

    fn drop_horizon(&mut self) {
        let journal = &mut self.journal;
        let horizon = journal.legs.iter().find(|leg| !leg.node.released);
        if let Some(from) = horizon.map(|leg| leg.node.sequence_id) {
            journal.legs.retain(|leg| leg.node.released);
            journal.tasks.retain(|task| task.node.is_none_or(|node| node < from));
        }
    }

    fn append(&mut self, mut leg: Leg) {
        let sequence = leg.node.sequence_id;
        for (index, action) in leg.node.actions.drain(..).enumerate() {
            let (key, result) = (format!("{sequence}.{index}"), String::new());
            let task = Task { action, node: Some(sequence), key, status: Status::Waiting, result };
            self.journal.tasks.push(task);
        }
        self.journal.legs.push_back(leg);
    }
}
