//! The checks that need no robot: mode, timing, contract, policy, limits and the map.
//! Each accepts or refuses. None clamps.

use crate::body::{Body, Offer};
use crate::firewall;
use contracts::{
    Command, Drive, Envelope, Measure, Mode, Moment, Now, Pose, Problem, code, wrap_angle,
};
use pack::{Acceptance, Call, Executor};
use serde_json::Value;
use site::Fit;
use std::{sync::Arc, time::Duration};

/// A shorter lease would end before its holder could renew it.
const MIN_LEASE_MS: u64 = 100;

/// An envelope that passed every static check. Only [`check`] makes one.
#[derive(Clone)]
pub(crate) struct Checked {
    pub body: Arc<Body>,
    pub offer: Arc<Offer>,
    pub mode: Mode,
    pub command: Command,
    /// With the pack's defaults.
    pub arguments: Arc<Value>,
    /// The pack's own ROS command, with the arguments filled in.
    pub call: Option<Arc<Call>>,
    /// The commands of the mission's steps after this one.
    pub later_commands: Vec<Command>,
    /// With the caller's tighter tolerances applied.
    pub acceptance: Vec<Acceptance>,
    pub deadline: Moment,
    pub lease: Duration,
    _only_from_check: (),
}

impl Checked {
    /// Infinite for a measure that no rule bounds.
    pub fn tolerance(&self, measure: Measure) -> f64 {
        let rule = self.acceptance.iter().find(|rule| rule.measure == measure);
        rule.map_or(f64::INFINITY, |rule| rule.tolerance)
    }
}

pub(crate) fn check(body: &Arc<Body>, envelope: &Envelope, now: Now) -> Result<Checked, Problem> {
    let offer = body.offer(&envelope.capability_id)?;
    let mode = envelope.execution_mode;
    check_mode(body, offer, mode)?;
    check_binding(body, envelope)?;
    let (deadline, lease) = timing(offer, envelope, now)?;
    let Read { command, arguments, call, acceptance } =
        check_arguments(body, offer, &envelope.arguments)?;
    Ok(Checked {
        body: body.clone(),
        offer: offer.clone(),
        mode,
        command,
        arguments: arguments.into(),
        call: call.map(Arc::new),
        later_commands: check_mission(body, envelope)?,
        acceptance,
        deadline,
        lease,
        _only_from_check: (),
    })
}

pub(crate) fn check_mode(body: &Body, offer: &Offer, mode: Mode) -> Result<(), Problem> {
    // SIMULATION on a body set to anything else could be unapproved motion of hardware.
    if mode > body.mode() || (mode == Mode::Simulation && body.mode() != mode) {
        let message = format!("{} is set to {}, which rules out {mode}.", body.id(), body.mode());
        return Err(code::MODE_NOT_ALLOWED.because(message));
    }
    let pack = offer.pack.manifest();
    if !pack.modes.contains(&mode) {
        let message = format!("The pack {} does not allow {mode}.", pack.name);
        return Err(code::MODE_NOT_ALLOWED.because(message));
    }
    Ok(())
}

fn check_binding(body: &Body, envelope: &Envelope) -> Result<(), Problem> {
    let mode = envelope.execution_mode;
    let live = mode >= Mode::Shadow;
    let missing = [
        ("body_snapshot_hash", live && envelope.body_snapshot_hash.is_none()),
        ("deadline_at", live && envelope.deadline_at.is_none()),
        ("lease_ttl_ms", live && envelope.lease_ttl_ms.is_none()),
        ("replay_of", mode == Mode::Replay && envelope.replay_of.is_none()),
    ];
    if let Some((field, _)) = missing.iter().find(|(_, missing)| *missing) {
        return Err(code::FIELD_REQUIRED.because(format!("{mode} needs {field}.")));
    }
    if envelope.replay_of.is_some() && mode != Mode::Replay {
        return Err(code::MODE_NOT_ALLOWED.because(format!("replay_of rules out {mode}.")));
    }
    if !envelope.repairs.is_empty() && mode != Mode::Simulation {
        return Err(code::MODE_NOT_ALLOWED.because(format!("repairs rule out {mode}.")));
    }
    if envelope.body_snapshot_hash.as_ref().is_some_and(|hash| hash != body.snapshot_hash()) {
        let message = format!("The body's snapshot hash is now {}.", body.snapshot_hash());
        return Err(code::SNAPSHOT_MISMATCH.because(message));
    }
    Ok(())
}

/// The time of day is read once, here. From now on the deadline is monotonic.
fn timing(offer: &Offer, envelope: &Envelope, now: Now) -> Result<(Moment, Duration), Problem> {
    let (deadline, lease) = (offer.capability.deadline_ms, offer.capability.lease_ms);
    let left_ms = envelope.deadline_at.map_or(deadline.default as i64, |at| at.0 - now.wall.0);
    if !(1..=deadline.max as i64).contains(&left_ms) {
        let message =
            format!("The deadline is {left_ms} ms away; 1 to {} are allowed.", deadline.max);
        return Err(code::DEADLINE_INVALID.because(message));
    }
    let lease_ms = envelope.lease_ttl_ms.unwrap_or(lease.default);
    if !(MIN_LEASE_MS..=lease.max).contains(&lease_ms) {
        let message =
            format!("The lease is {lease_ms} ms; {MIN_LEASE_MS} to {} are allowed.", lease.max);
        return Err(code::LEASE_INVALID.because(message));
    }
    Ok((now.moment + Duration::from_millis(left_ms as u64), Duration::from_millis(lease_ms)))
}

/// What sound arguments come to.
struct Read {
    command: Command,
    arguments: Value,
    call: Option<Call>,
    acceptance: Vec<Acceptance>,
}

fn check_arguments(body: &Body, offer: &Offer, given: &Value) -> Result<Read, Problem> {
    let arguments = offer.capability.with_defaults(given);
    if offer.capability.executor == Executor::Navigate {
        body.require_map()?;
    }
    let on_map = |x, y| body.map().is_some_and(|map| map.contains(x, y));
    offer.capability.check(&arguments, &on_map)?;
    let acceptance = tighten(&offer.acceptance, &arguments)?;
    let reader = Arguments { offer, arguments: &arguments };
    let (command, call) = (reader.command()?, reader.call()?);
    match command {
        Command::Navigate { target, .. } => check_fit(body, target)?,
        Command::Reach { target, payload_kg } => {
            firewall::check_reach(offer, &acceptance, target, payload_kg)?
        }
        _ => {}
    }
    Ok(Read { command, arguments, call, acceptance })
}

fn check_mission(body: &Body, envelope: &Envelope) -> Result<Vec<Command>, Problem> {
    let Some(mission) = envelope.mission.as_ref().filter(|it| !it.steps.is_empty()) else {
        return Ok(Vec::new());
    };
    if !mission.steps.get(mission.step).is_some_and(|step| envelope.is_step(step)) {
        let message = format!("The envelope is not step {} of its mission.", mission.step);
        return Err(code::MISSION_MISMATCH.because(message));
    }
    let later = mission.steps.iter().skip(mission.step + 1);
    later
        .map(|step| {
            Ok(check_arguments(body, body.offer(&step.capability_id)?, &step.arguments)?.command)
        })
        .collect()
}

fn tighten(rules: &[Acceptance], arguments: &Value) -> Result<Vec<Acceptance>, Problem> {
    let mut rules = rules.to_vec();
    for rule in &mut rules {
        let Some(pointer) = &rule.tightened_by else { continue };
        let Some(wanted) = arguments.pointer(pointer).and_then(Value::as_f64) else { continue };
        if wanted > rule.tolerance {
            let message = format!("{pointer} is {wanted}; at most {} is allowed.", rule.tolerance);
            return Err(code::TOLERANCE_LOOSENED.because(message).breaching(
                pointer,
                wanted,
                rule.tolerance,
            ));
        }
        rule.tolerance = wanted;
    }
    Ok(rules)
}

fn check_fit(body: &Body, goal: Pose) -> Result<(), Problem> {
    let (map, radius_m) = (body.require_map()?, body.spec.radius_m);
    let (code, fault) = match map.fit(goal.x, goal.y, radius_m) {
        Fit::Fits => match body.keep_out(goal) {
            Some(zone) => (code::KEEP_OUT_ZONE, format!("touches the keep-out zone {zone:?}")),
            None => return Ok(()),
        },
        Fit::InObstacle => (code::GOAL_IN_OBSTACLE, "is inside an obstacle".into()),
        Fit::Unknown | Fit::OffMap => {
            (code::GOAL_IN_OBSTACLE, "is not in mapped free space".into())
        }
        Fit::TooClose { clearance_m } => (
            code::GOAL_TOO_CLOSE_TO_OBSTACLE,
            format!("is {clearance_m:.2} m from an obstacle, and the body needs {radius_m} m"),
        ),
    };
    let nearest_pose =
        map.nearest_where(goal, radius_m, |x, y| body.keep_out(Pose { x, y, ..goal }).is_none());
    let offer = nearest_pose.map(|pose| format!(" The nearest pose that fits is {pose}."));
    let message = format!("The goal {goal} {fault}.{}", offer.unwrap_or_default());
    Err(Problem { unfit_goal: Some(goal.into()), nearest_pose, ..code.because(message) })
}

/// Reads arguments as a command. The body's limits hold here whatever a pack's schema lets by.
struct Arguments<'a> {
    offer: &'a Offer,
    arguments: &'a Value,
}

impl Arguments<'_> {
    fn command(&self) -> Result<Command, Problem> {
        Ok(match self.offer.capability.executor {
            Executor::Navigate => Command::Navigate {
                target: self.target()?,
                speed_mps: self.speed("/speed_mps", "nav_speed_mps")?,
            },
            Executor::Move => Command::Move {
                distance_m: self.bounded("/distance_m", "max_move_m")?,
                drive: self.drive()?,
            },
            Executor::Turn => Command::Turn {
                angle_rad: self.bounded("/angle_rad", "max_turn_rad")?,
                drive: self.drive()?,
            },
            Executor::Reach => Command::Reach {
                target: [
                    self.number("/target/0")?,
                    self.number("/target/1")?,
                    self.number("/target/2")?,
                ],
                payload_kg: self.number("/payload_kg")?,
            },
            Executor::Ros | Executor::Worker => {
                let capability = &self.offer.capability;
                let speed_mps = capability.moves_base.then(|| self.offer.limit("nav_speed_mps"));
                Command::perform(&capability.id, self.arguments, speed_mps)
            }
        })
    }

    /// A field is never left to the robot's default for want of an argument.
    fn call(&self) -> Result<Option<Call>, Problem> {
        let Some(call) = &self.offer.capability.command else { return Ok(None) };
        let message = pack::fill(&call.message, &mut |at| self.arguments.pointer(at).cloned())
            .map_err(|at| code::ARGUMENTS_INVALID.because(format!("{at} must be given.")))?;
        Ok(Some(Call { message, ..call.clone() }))
    }

    fn target(&self) -> Result<Pose, Problem> {
        if self.arguments["target_pose"]["frame_id"] != "map" {
            return Err(code::ARGUMENTS_INVALID.because("A goal must be in the frame \"map\"."));
        }
        let (x, y) = (self.number("/target_pose/x")?, self.number("/target_pose/y")?);
        Ok(Pose::new(x, y, wrap_angle(self.number("/target_pose/yaw")?)))
    }

    fn drive(&self) -> Result<Drive, Problem> {
        Ok(Drive {
            speed_mps: self.speed("/speed_mps", "base_speed_mps")?,
            turn_radps: self.speed("/speed_radps", "base_turn_radps")?,
            accel_mps2: self.offer.limit("base_accel_mps2"),
            turn_accel_radps2: self.offer.limit("base_turn_accel_radps2"),
            wheel_speed_mps: self.offer.limit("wheel_speed_mps"),
        })
    }

    fn number(&self, pointer: &str) -> Result<f64, Problem> {
        let number = self.arguments.pointer(pointer).and_then(Value::as_f64);
        number
            .ok_or_else(|| code::ARGUMENTS_INVALID.because(format!("{pointer} must be a number.")))
    }

    fn bounded(&self, pointer: &str, limit_name: &str) -> Result<f64, Problem> {
        let (value, limit) = (self.number(pointer)?, self.offer.limit(limit_name));
        if value.abs() > limit {
            let message = format!("{pointer} is {value}, and the limit {limit_name} is {limit}.");
            return Err(code::LIMIT_EXCEEDED.because(message).breaching(pointer, value, limit));
        }
        Ok(value)
    }

    fn speed(&self, pointer: &str, limit_name: &str) -> Result<f64, Problem> {
        if self.arguments.pointer(pointer).is_none() {
            return Ok(self.offer.limit(limit_name));
        }
        // To Nav2, a speed limit of 0 means no limit.
        Some(self.bounded(pointer, limit_name)?)
            .filter(|speed| *speed > 0.0)
            .ok_or_else(|| code::ARGUMENTS_INVALID.because(format!("{pointer} must be above 0.")))
    }
}
