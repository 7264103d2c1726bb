//! Nav2's navigator and the servers under it. They are separate processes on a robot, so one can
//! drive on after the other has given up or died.

use crate::body::{MAX_SPEED_MPS, Velocity};
use crate::faults::{Faults, Switch};
use crate::follower::{Follower, Progress};
use crate::planner::{self, NO_VALID_PATH, ROBOT_RADIUS_M};
use contracts::Pose;
use rand::RngExt;
use rand::rngs::StdRng;
use site::Map;
use std::collections::VecDeque;
use std::time::Duration;

const FAILED_TO_MAKE_PROGRESS: u16 = 105;
const LISTED_GOALS: usize = 50;
/// How far into a goal the `abort` fault strikes.
const ABORT_AFTER: Duration = Duration::from_millis(400);
const SPIN: (Velocity, Duration) = (Velocity::new(0.0, 1.0), Duration::from_millis(1570));
const BACK_UP: (Velocity, Duration) = (Velocity::new(-0.15, 0.0), Duration::from_secs(2));
/// Real time that the navigator takes to see that someone cancelled the server under it.
const NOTICE_DELAY: Duration = Duration::from_millis(100);

/// The two clocks: the machine's, since the start, and the robot's.
#[derive(Debug, Clone, Copy)]
pub struct Now {
    pub wall: Duration,
    pub stamp: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct GoalId {
    pub uuid: [u8; 16],
    pub accepted: Duration,
}

/// `action_msgs/GoalStatus`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Status {
    Executing = 2,
    Canceling = 3,
    Succeeded = 4,
    Canceled = 5,
    Aborted = 6,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Server {
    Navigator,
    FollowPath,
    Spin,
    BackUp,
    DriveOnHeading,
}

pub enum Event {
    Statuses(Vec<(GoalId, Status)>),
    Ended { goal: GoalId, status: Status, error_code: u16 },
}

pub struct Goal {
    pub id: GoalId,
    target: Pose,
    pub recoveries: u16,
    /// Set while the recoveries run; the goal then aborts with it.
    failure: Option<u16>,
    idle_since: Option<Duration>,
}

enum Motion {
    Follow(Follower),
    Spin,
    BackUp,
}

pub struct Nav2 {
    pub goal: Option<Goal>,
    motion: Option<(GoalId, Motion)>,
    pub statuses: VecDeque<(GoalId, Status)>,
    /// 0 means none.
    pub speed_limit_mps: f64,
    pub events: Vec<Event>,
    rng: StdRng,
}

impl Nav2 {
    pub fn new(rng: StdRng) -> Self {
        Self {
            goal: None,
            motion: None,
            statuses: VecDeque::new(),
            speed_limit_mps: 0.0,
            events: Vec::new(),
            rng,
        }
    }

    pub fn busy(&self) -> bool {
        self.goal.is_some() || self.motion.is_some()
    }

    pub fn follower(&self) -> Option<&Follower> {
        match &self.motion {
            Some((_, Motion::Follow(follower))) => Some(follower),
            _ => None,
        }
    }

    /// Accepts a goal, preempting any other. `target` is an error code when the goal cannot be understood.
    pub fn navigate(
        &mut self,
        target: Result<Pose, u16>,
        pose: Pose,
        map: &Map,
        now: Now,
    ) -> GoalId {
        let id = self.new_id(now);
        if self.statuses.len() == LISTED_GOALS {
            self.statuses.pop_front();
        }
        self.statuses.push_back((id, Status::Executing));
        self.list_statuses();
        self.end(Status::Aborted, 0);
        let goal = Goal {
            id,
            target: target.unwrap_or(pose),
            recoveries: 0,
            failure: None,
            idle_since: None,
        };
        self.goal = Some(goal);
        match target.and_then(|target| planner::plan(map, pose, target)) {
            Ok(path) => self.start(Motion::Follow(Follower::new(path)), now),
            Err(NO_VALID_PATH) => self.recover(NO_VALID_PATH, now),
            Err(code) => self.end(Status::Aborted, code),
        }
        id
    }

    /// The goal that a server is working on.
    pub fn running(&self, server: Server) -> Option<GoalId> {
        match (server, &self.motion) {
            (Server::Navigator, _) => self.goal.as_ref().map(|goal| goal.id),
            (Server::FollowPath, Some((id, Motion::Follow(_))))
            | (Server::Spin, Some((id, Motion::Spin)))
            | (Server::BackUp, Some((id, Motion::BackUp))) => Some(*id),
            _ => None,
        }
    }

    pub fn cancel(&mut self, server: Server) {
        let Some(id) = self.running(server) else { return };
        self.motion = None;
        if server == Server::Navigator {
            self.set_status(id, Status::Canceling);
            self.end(Status::Canceled, 0);
        }
    }

    pub fn cancel_everything(&mut self) {
        self.cancel(Server::Navigator);
        self.motion = None;
    }

    /// The navigator dies without a word. The server under it carries on.
    pub fn kill_navigator(&mut self) {
        self.goal = None;
        self.statuses.clear();
    }

    /// Ends the navigator's goal, if there is one, and stops driving.
    pub fn end(&mut self, status: Status, error_code: u16) {
        self.motion = None;
        if let Some(goal) = self.goal.take() {
            self.set_status(goal.id, status);
            self.events.push(Event::Ended { goal: goal.id, status, error_code });
        }
    }

    /// The velocity that Nav2 asks for, while it asks for any.
    pub fn step(
        &mut self,
        pose: Pose,
        dt_s: f64,
        map: &Map,
        faults: &mut Faults,
        now: Now,
    ) -> Option<Velocity> {
        self.misbehave(pose, faults, now);
        let Some((id, motion)) = &mut self.motion else {
            // Nav2's tree takes a cancelled server for one that succeeded.
            let idle_since = *self.goal.as_mut()?.idle_since.get_or_insert(now.wall);
            if now.wall >= idle_since + NOTICE_DELAY {
                self.finish();
            }
            return None;
        };
        let elapsed = now.stamp - id.accepted;
        match motion {
            Motion::Follow(follower) => {
                let limited = self.speed_limit_mps > 0.0 && !faults.has(Switch::IgnoreSpeedLimit);
                let top_mps =
                    if limited { self.speed_limit_mps.min(MAX_SPEED_MPS) } else { MAX_SPEED_MPS };
                match follower.steer(pose, top_mps, dt_s, map) {
                    Progress::Drive(velocity) => return Some(velocity),
                    Progress::Arrived if faults.abort.is_some() && self.goal.is_some() => {
                        self.abort(faults)
                    }
                    Progress::Arrived => self.finish(),
                    Progress::Stalled => self.recover(FAILED_TO_MAKE_PROGRESS, now),
                }
            }
            Motion::Spin if elapsed < SPIN.1 => return Some(SPIN.0),
            Motion::Spin => self.start_recovery(Motion::BackUp, now),
            Motion::BackUp
                if elapsed < BACK_UP.1 && map.free_run_m(pose, -0.05, ROBOT_RADIUS_M) >= 0.05 =>
            {
                return Some(BACK_UP.0);
            }
            Motion::BackUp => self.finish(),
        }
        None
    }

    fn misbehave(&mut self, pose: Pose, faults: &mut Faults, now: Now) {
        let Some(goal) = &self.goal else { return };
        if faults.false_success_m.is_some_and(|short_m| pose.distance_to(goal.target) <= short_m) {
            self.end(Status::Succeeded, 0);
        } else if now.stamp >= goal.id.accepted + ABORT_AFTER {
            self.abort(faults);
        }
    }

    fn abort(&mut self, faults: &mut Faults) {
        let Some(abort) = faults.abort else { return };
        faults.abort.take_if(|abort| abort.once);
        let motion = self.motion.take().filter(|_| abort.controller_drives_on);
        self.end(Status::Aborted, abort.code);
        self.motion = motion;
    }

    fn finish(&mut self) {
        match self.goal.as_ref().and_then(|goal| goal.failure) {
            Some(code) => self.end(Status::Aborted, code),
            None => self.end(Status::Succeeded, 0),
        }
    }

    fn recover(&mut self, code: u16, now: Now) {
        if let Some(goal) = &mut self.goal {
            goal.failure = Some(code);
        }
        self.start_recovery(Motion::Spin, now);
    }

    fn start_recovery(&mut self, motion: Motion, now: Now) {
        self.motion = None;
        if let Some(goal) = &mut self.goal {
            goal.recoveries += 1;
            self.start(motion, now);
        }
    }

    fn start(&mut self, motion: Motion, now: Now) {
        self.motion = Some((self.new_id(now), motion));
    }

    pub fn new_id(&mut self, now: Now) -> GoalId {
        GoalId { uuid: self.rng.random(), accepted: now.stamp }
    }

    fn set_status(&mut self, id: GoalId, status: Status) {
        if let Some(entry) = self.statuses.iter_mut().find(|(listed, _)| *listed == id) {
            entry.1 = status;
        }
        self.list_statuses();
    }

    fn list_statuses(&mut self) {
        self.events.push(Event::Statuses(self.statuses.iter().copied().collect()));
    }
}
