//! The operator's API, served on the console port and on `daemon/admin.sock`.

use crate::api::Status;
use crate::{Caller, Command, Envelope, Pose, Timestamp};
use serde::{Deserialize, Serialize};

/// `POST /v1/operator/orders`. Each one is a ledger event.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case", deny_unknown_fields)]
pub enum Order {
    Arm,
    Disarm,
    /// The hash is that of the envelope the operator was shown.
    Approve {
        action_id: String,
        envelope_hash: String,
    },
    Deny {
        action_id: String,
        reason: Option<String>,
    },
    Grant(Grant),
    Revoke {
        grant_id: String,
    },
    ClearEstop {
        body_id: Option<String>,
    },
    /// The operator has checked on the robot after these actions of unknown outcome.
    Recover {
        action_ids: Vec<String>,
    },
    SetPose {
        body_id: String,
        pose: Pose,
    },
    /// Gives a lost robot the pose that its laser found, which is the one the operator was shown.
    /// Unlike `SetPose`, it leaves the approvals in force.
    AcceptPose {
        body_id: String,
        pose: Pose,
    },
}

/// A standing approval. Each action under it still gets its own permit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    pub grant_id: String,
    pub caller: Caller,
    pub bodies: Vec<String>,
    pub capabilities: Vec<String>,
    /// The robot must start, end and stay inside. `None` for anywhere.
    pub area: Option<Area>,
    /// How many actions it still covers.
    pub count: u32,
    pub expires_at: Timestamp,
}

/// A rectangle in the map frame.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Area {
    pub min_x: f64,
    pub min_y: f64,
    pub max_x: f64,
    pub max_y: f64,
}

impl Area {
    pub fn contains(&self, pose: Pose) -> bool {
        (self.min_x..=self.max_x).contains(&pose.x) && (self.min_y..=self.max_y).contains(&pose.y)
    }
}

/// `GET /v1/operator/desk`, and the answer to every order.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Desk {
    pub status: Status,
    pub pending: Vec<Pending>,
    pub grants: Vec<Grant>,
}

/// An action that waits for the operator.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pending {
    pub envelope: Envelope,
    pub envelope_hash: String,
    pub caller: Caller,
    /// All that an approval would release, in order: this action, then the rest of its mission.
    pub commands: Vec<Command>,
    pub expires_at: Timestamp,
}

/// `POST /v1/operator/login`, answered with a [`Session`].
#[derive(Serialize, Deserialize)]
pub struct Login {
    pub name: String,
    pub passphrase: String,
}

#[derive(Serialize, Deserialize)]
pub struct Session {
    /// For `Authorization: Bearer`.
    pub token: String,
}
