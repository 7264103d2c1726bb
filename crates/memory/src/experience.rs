//! What one receipt teaches, if anything.

use contracts::api::BodyStatus;
use contracts::{
    Command, EvidenceDomain, FinalState, Mode, Pose, Receipt, Timestamp, canonical_hash, code,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The reading in which a pack reports what its detector sees.
const OBJECTS: &str = "objects";

/// What a fact holds for. Nothing carries over from one scope to another.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Scope {
    pub body_id: String,
    pub evidence_domain: EvidenceDomain,
    /// The map's digest.
    pub map: String,
}

impl Scope {
    /// The facts that bear on this body as it is set now. In SHADOW it is the live robot.
    pub fn of(body: &BodyStatus) -> Option<Self> {
        let mode = if body.mode == Mode::Shadow { Mode::Real } else { body.mode };
        Self::new(&body.body_id, mode, &body.map.as_ref()?.digest)
    }

    fn new(body_id: &str, mode: Mode, map: &str) -> Option<Self> {
        let evidence_domain = match mode {
            Mode::Simulation => EvidenceDomain::Simulation,
            Mode::Real => EvidenceDomain::Hardware,
            _ => return None,
        };
        Some(Self { body_id: body_id.into(), evidence_domain, map: map.into() })
    }

    pub(crate) fn key(&self) -> String {
        canonical_hash(self)[..16].into()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Experience {
    pub action_id: String,
    pub at: Timestamp,
    pub what: What,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum What {
    Trip(Trip),
    Look { from: Pose, seen: Vec<Seen> },
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Trip {
    pub from: Option<Pose>,
    /// For a stop on a way round, the goal at the end of it.
    pub goal: Pose,
    pub speed_mps: f64,
    pub end: End,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum End {
    Arrived {
        seconds: f64,
        error_m: f64,
        route_m: Option<f64>,
    },
    /// The driver claimed to be there, and was not.
    Missed {
        rest: Pose,
    },
    Stuck {
        rest: Pose,
    },
    /// For a reason that says nothing of where the robot stood.
    GaveUp,
    /// The map or the robot's planner showed that the goal does not fit.
    Refused {
        nearest: Option<Pose>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Seen {
    pub label: String,
    pub x: f64,
    pub y: f64,
}

impl Trip {
    pub fn failed(&self) -> bool {
        !matches!(self.end, End::Arrived { .. })
    }
}

impl Experience {
    pub fn of(receipt: &Receipt) -> Option<(Scope, Self)> {
        let scope = Scope::new(&receipt.body_id, receipt.execution_mode, receipt.map.as_ref()?)?;
        let what = match receipt.command {
            Some(Command::Navigate { target, speed_mps }) => {
                let from = receipt.verification.as_ref().and_then(|it| it.start_pose);
                What::Trip(Trip { from, goal: target, speed_mps, end: end_of(receipt)? })
            }
            None => {
                let end = End::Refused { nearest: receipt.nearest_pose };
                What::Trip(Trip {
                    from: None,
                    goal: **receipt.unfit_goal.as_ref()?,
                    speed_mps: 0.0,
                    end,
                })
            }
            _ => look_of(receipt)?,
        };
        Some((scope, Self { action_id: receipt.action_id.clone(), at: receipt.finished_at, what }))
    }

    pub fn trip(&self) -> Option<Trip> {
        match self.what {
            What::Trip(trip) => Some(trip),
            What::Look { .. } => None,
        }
    }
}

/// `None` for an end that says nothing of the place: a stop, a lost link, a busy body.
fn end_of(receipt: &Receipt) -> Option<End> {
    let has_code = |codes: &[_]| receipt.error_code.as_ref().is_some_and(|it| codes.contains(it));
    if has_code(&[code::GOAL_UNREACHABLE]) {
        return Some(End::Refused { nearest: receipt.nearest_pose });
    }
    let measured = receipt.verification.as_ref()?;
    let rest = measured.pose?;
    match receipt.final_state {
        FinalState::Completed => {
            let took_ms = receipt.finished_at.0 - receipt.release.as_ref()?.released_at.0;
            let (error_m, route_m) = (measured.position_error_m, measured.route_m);
            Some(End::Arrived { seconds: took_ms.max(0) as f64 / 1000.0, error_m, route_m })
        }
        _ if has_code(&[code::NAV2_ABORTED]) && receipt.claim.as_ref()?.may_be_stuck() => {
            Some(End::Stuck { rest })
        }
        _ if has_code(&[code::NAV2_ABORTED, code::DEADLINE_EXCEEDED]) => Some(End::GaveUp),
        _ => receipt.missed_its_target().then_some(End::Missed { rest }),
    }
}

fn look_of(receipt: &Receipt) -> Option<What> {
    let completed = receipt.final_state == FinalState::Completed;
    let evidence = receipt.evidence.as_ref().filter(|_| completed)?;
    let seen = Deserialize::deserialize(&evidence.readings.get(OBJECTS)?.value).ok()?;
    Some(What::Look { from: evidence.pose?, seen })
}
