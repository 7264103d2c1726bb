//! The driver's connections, and all that it asks of its shell.

use contracts::{Condition, Observation, Sample, Scans};
use rosbridge::op;
use serde_json::Value;
use std::{collections::VecDeque, sync::Arc};

/// A running goal or a call to a dead server can block a connection, so each job has its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    /// Subscriptions and publications only, which never block.
    Watch,
    Goal,
    Probe,
    StopNavigator,
    StopController,
    StopBehaviors,
    /// Open only where a pack declares a stop that is a call.
    StopDeclared,
    /// Open only where the map comes from the robot.
    Map,
}

impl Lane {
    pub const ALL: [Self; 8] = [
        Self::Watch,
        Self::Goal,
        Self::Probe,
        Self::StopNavigator,
        Self::StopController,
        Self::StopBehaviors,
        Self::StopDeclared,
        Self::Map,
    ];
}

#[derive(Debug)]
pub enum Output {
    Send(Lane, String),
    /// Close this connection and open another.
    Replace(Lane),
    Condition(Box<Condition>),
    Progress {
        action_id: String,
        remaining: f64,
    },
    Sample {
        action_id: String,
        sample: Sample,
    },
    /// Exactly one for each permit.
    Report {
        action_id: String,
        observation: Box<Observation>,
    },
    /// A message came on this emergency stop topic. The driver is stopping the body already.
    Emergency(String),
    /// A `nav_msgs/OccupancyGrid`, left as text because parsing one would delay a stop.
    Map(String),
    /// Match these to the map, off this thread, and pass the answer to [`crate::Driver::matched`].
    Match(Arc<Scans>),
    Path(Vec<[f64; 2]>),
    Scan(Vec<[f64; 2]>),
    Heard(String),
    /// What came and could not be read, for the log.
    Dropped(String),
}

#[derive(Default)]
pub(crate) struct Wire {
    open: [bool; Lane::ALL.len()],
    advertised: Vec<(Lane, String)>,
    pub outputs: VecDeque<Output>,
}

impl Wire {
    pub fn is_open(&self, lane: Lane) -> bool {
        self.open[lane as usize]
    }

    pub fn set_open(&mut self, lane: Lane, open: bool) {
        self.open[lane as usize] = open;
        self.advertised.retain(|(on, _)| *on != lane);
    }

    /// False if the lane is closed. Nothing is kept for later.
    pub fn send(&mut self, lane: Lane, frame: &Value) -> bool {
        if self.is_open(lane) {
            self.outputs.push_back(Output::Send(lane, frame.to_string()));
        }
        self.is_open(lane)
    }

    pub fn advertise(&mut self, lane: Lane, topic: &str, message_type: &str) {
        let known = self.advertised.iter().any(|(on, name)| *on == lane && name == topic);
        if !known && self.send(lane, &op::advertise(topic, message_type)) {
            self.advertised.push((lane, topic.into()));
        }
    }

    pub fn publish(&mut self, lane: Lane, topic: &str, message_type: &str, message: Value) -> bool {
        self.advertise(lane, topic, message_type);
        self.send(lane, &op::publish(topic, message))
    }

    pub fn replace(&mut self, lane: Lane) {
        if self.is_open(lane) {
            self.set_open(lane, false);
            self.outputs.push_back(Output::Replace(lane));
        }
    }
}
