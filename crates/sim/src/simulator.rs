//! The core: takes frames and the time, steps the world, and gives frames.

use crate::actions::ClientGoal;
use crate::battery::Battery;
use crate::body::{Body, Velocity};
use crate::bridge::{Bridge, ConnectionId, Output, Request, Role};
use crate::config::Config;
use crate::control::Counts;
use crate::deadman::Deadman;
use crate::docking::Docking;
use crate::faults::{Faults, Switch};
use crate::localiser::Localiser;
use crate::nav2::{Nav2, Now, Status};
use crate::planner::Costmap;
use crate::streams::Streams;
use contracts::Pose;
use rand::SeedableRng;
use rand::rngs::StdRng;
use serde_json::Value;
use site::Map;
use std::time::Duration;

const PHYSICS_STEP: Duration = Duration::from_millis(20);
/// After a stall, a moving robot makes up no more of its own time than this.
const MAX_CATCH_UP: Duration = Duration::from_secs(2);
const COMMAND_TIMEOUT: Duration = Duration::from_secs(1);
/// While a client steers, time runs fast only this far past its last command. Otherwise a high
/// speed would multiply the client's reaction time.
const STEERING_LEAD: Duration = Duration::from_millis(50);
/// How long a refused connection has to show that it is the test control.
const REFUSAL_GRACE: Duration = Duration::from_secs(1);

/// Something to do later, in real time.
pub(crate) enum Timer {
    Answer(ConnectionId, Value),
    Refuse(ConnectionId),
}

/// A robot, its Nav2 and its rosbridge. Every `now` is real time since the simulator was made.
/// The same configuration and the same calls give the same frames.
pub struct Simulator {
    pub(crate) config: Config,
    pub(crate) map: Map,
    pub(crate) costmap: Costmap,
    pub(crate) now: Now,
    pub(crate) body: Body,
    pub(crate) localiser: Localiser,
    pub(crate) nav2: Nav2,
    pub(crate) docking: Docking,
    pub(crate) battery: Battery,
    pub(crate) deadman: Deadman,
    pub(crate) bridge: Bridge,
    pub(crate) streams: Streams,
    pub(crate) faults: Faults,
    pub(crate) counts: Counts,
    pub(crate) goals: Vec<ClientGoal>,
    /// A client's last non-zero velocity, and its stamp.
    pub(crate) steering: Option<(Velocity, Duration)>,
    /// Until then, the killed navigator's services still seem to exist.
    pub(crate) ghost_until: Duration,
    timers: Vec<(Duration, Timer)>,
}

impl Simulator {
    pub fn new(map: Map, config: Config) -> Self {
        let noise = config.noise.then(|| StdRng::seed_from_u64(config.seed));
        // The start's stamp keeps a restarted "real" robot from reusing goal ids.
        let ids =
            StdRng::seed_from_u64(!config.seed ^ u64::from(config.first_stamp.subsec_nanos()));
        let faults = config.faults.clone();
        let mut simulator = Self {
            now: Now { wall: Duration::ZERO, stamp: config.first_stamp },
            body: Body::new(config.start, noise),
            localiser: Localiser::default(),
            nav2: Nav2::new(ids),
            docking: Docking::new(config.charger, &map),
            battery: Battery::default(),
            deadman: Deadman::default(),
            bridge: Bridge::default(),
            streams: Streams::new(&config),
            faults: Faults::default(),
            counts: Counts::default(),
            goals: Vec::new(),
            steering: None,
            ghost_until: Duration::ZERO,
            timers: Vec::new(),
            costmap: Costmap::new(&map, &config.zones),
            config,
            map,
        };
        for fault in faults {
            simulator.set_fault(fault, Duration::ZERO);
        }
        simulator.ghost_until = Duration::ZERO;
        simulator
    }

    pub fn connect(&mut self, now: Duration) -> ConnectionId {
        if !self.faults.has(Switch::RefuseConnections) {
            return self.bridge.open(Role::Client);
        }
        let id = self.bridge.open(Role::Unwelcome);
        self.timers.push((now + REFUSAL_GRACE, Timer::Refuse(id)));
        id
    }

    /// The client has gone. Its goal has not.
    pub fn disconnect(&mut self, id: ConnectionId) {
        self.bridge.connections.remove(&id);
    }

    /// Takes one text frame. Like rosbridge, it says nothing about one that it cannot use.
    pub fn receive(&mut self, id: ConnectionId, text: &str, now: Duration) {
        self.catch_up(now);
        let request = serde_json::from_str::<Request>(text).unwrap_or_default();
        if let Some(connection) = self.bridge.connections.get_mut(&id) {
            let welcome = matches!(connection.role, Role::Client | Role::Control { welcome: true });
            if request.op == "call_service" && request.service.starts_with("/sim/") {
                connection.role = Role::Control { welcome };
                self.control(id, request);
            } else if !welcome && self.faults.has(Switch::RefuseConnections) {
                self.bridge.close(id);
            } else {
                connection.role = Role::Client;
                if !self.faults.has(Switch::Deaf) {
                    self.bridge.enqueue(id, request);
                }
            }
        }
        self.settle();
    }

    /// Does all that is due. Call it at [`Simulator::next_wake`].
    pub fn advance(&mut self, now: Duration) {
        self.catch_up(now);
        let now = self.now.wall;
        if let Some(restore_mps) = self.deadman.advance(now) {
            self.restore_speed_limit(restore_mps);
        }
        if self.deadman.is_stopping() {
            self.end_docking(Status::Canceled, 0);
            self.nav2.cancel_everything();
            self.steering = None;
        }
        for (_, timer) in self.timers.extract_if(.., |(due, _)| *due <= now) {
            match timer {
                Timer::Answer(id, frame) => self.bridge.answer(id, &frame),
                Timer::Refuse(_) if !self.faults.has(Switch::RefuseConnections) => {}
                Timer::Refuse(id) => {
                    if self.bridge.connections.get(&id).is_some_and(|it| it.role == Role::Unwelcome)
                    {
                        self.bridge.close(id);
                    }
                }
            }
        }
        self.deliver_goals();
        self.publish_streams();
        self.settle();
    }

    /// When there is next something to do; `None` while nothing moves and nobody listens.
    pub fn next_wake(&self) -> Option<Duration> {
        let others = [
            self.next_stream(),
            self.next_delivery(),
            self.deadman.deadline(),
            self.bridge.next_release(&self.faults),
        ];
        others.into_iter().flatten().chain(self.timers.iter().map(|(due, _)| *due)).min()
    }

    pub fn poll_output(&mut self) -> Option<Output> {
        self.bridge.outputs.pop_front()
    }

    pub(crate) fn answer_after(&mut self, delay: Duration, id: ConnectionId, frame: Value) {
        self.timers.push((self.now.wall + delay, Timer::Answer(id, frame)));
    }

    /// The pose that Nav2 steers by, and that TF gives.
    pub(crate) fn belief(&self) -> Pose {
        self.localiser.belief(self.body.pose, self.body.odometry)
    }

    pub(crate) fn busy(&self) -> bool {
        let commanded = self.nav2.busy() || self.docking.goal.is_some() || self.steering.is_some();
        commanded || self.body.moving()
    }

    /// Handles what the last change set free, and sends what it made.
    pub(crate) fn settle(&mut self) {
        self.report_goals();
        while let Some((id, request)) = self.bridge.next_request() {
            match request.op.as_str() {
                "subscribe" => self.subscribe(id, &request),
                "unsubscribe" => self.bridge.unsubscribe(id, &request),
                "advertise" | "unadvertise" => self.advertise(id, request),
                "publish" => self.publish(id, &request),
                "call_service" => self.call_service(id, request),
                "send_action_goal" => self.send_goal(id, request),
                "cancel_action_goal" => self.cancel_by_id(id, &request),
                _ => {}
            }
            self.report_goals();
        }
        self.bridge.flush(&self.faults, self.now.wall);
    }

    pub(crate) fn catch_up(&mut self, now: Duration) {
        let elapsed = now.saturating_sub(self.now.wall);
        self.now.wall += elapsed;
        let mut left = elapsed.mul_f64(self.config.speed);
        if let Some((_, given)) = self.steering {
            left = left.min(elapsed.max((given + STEERING_LEAD).saturating_sub(self.now.stamp)));
        }
        if self.busy() {
            left = left.min(MAX_CATCH_UP);
        }
        if self.is_charging() {
            self.battery.charge(left);
        }
        while self.busy() && !left.is_zero() {
            let dt = left.min(PHYSICS_STEP);
            left -= dt;
            self.step(dt);
        }
        self.now.stamp += left;
    }

    fn step(&mut self, dt: Duration) {
        self.now.stamp += dt;
        self.streams.note_motion(self.now.wall);
        self.steering.take_if(|(_, given)| self.now.stamp > *given + COMMAND_TIMEOUT);
        let dt_s = dt.as_secs_f64();
        let belief = self.belief();
        let costmap = self.costmap.seen_from(belief, &self.map);
        let from_nav2 = self.nav2.step(belief, dt_s, costmap, &mut self.faults, self.now);
        let from_client = self.steering.map(|(velocity, _)| velocity);
        let command = from_nav2.or(self.step_docking()).or(from_client).unwrap_or_default();
        self.body.step(command, dt_s, &self.map, &self.faults);
        self.localiser.note_travel(self.body.velocity.forward_mps * dt_s);
        self.battery.drain(self.body.velocity.forward_mps.abs() * dt_s);
        self.docking.note_pose(self.body.pose);
    }
}
