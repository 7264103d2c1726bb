//! Keeps the driver's connections in order: what each starts with, and what goes out regularly.

use super::Driver;
use crate::executor::Robot;
use crate::map_feed::MapFeed;
use crate::senses::{POSE_WITH_COVARIANCE, SILENCE, STRING};
use crate::{Lane, millis, speed_limit};
use contracts::Moment;
use rosbridge::op;
use std::time::Duration;

/// How long TF has to bring odometry before the odometry topic is tried.
const TF_WITHIN: Duration = millis(1500);

impl Driver {
    pub fn opened(&mut self, lane: Lane, now: Moment) {
        self.lane_changed(lane, true, now);
        if lane == Lane::Watch {
            self.robot.subscribe();
        }
        let Robot { wire, names, stops, .. } = &mut self.robot;
        // Advertised ahead of need, because a new publisher's first message can be lost.
        match lane {
            Lane::Watch => {
                stops.advertise(wire);
                wire.advertise(lane, &names.initial_pose_topic, POSE_WITH_COVARIANCE);
                // After subscribing: a bridge that sees its own latched publisher first is deaf
                // to everyone else's limits.
                wire.advertise(lane, &names.speed_limit_topic, speed_limit::TYPE);
                if names.relay_chat {
                    wire.advertise(lane, &names.reply_topic, STRING);
                    wire.advertise(lane, &names.echo_topic, STRING);
                }
                MapFeed::test_connection(wire, &names.round_trip_topic);
                self.robot.probe.forget();
            }
            Lane::Map => {
                self.map_feed.iter_mut().for_each(|it| it.subscribe(wire, &names.map_topic, now))
            }
            Lane::Probe => self.robot.probe.lane_reopened(),
            _ => {}
        }
        self.tick(now);
    }

    pub fn closed(&mut self, lane: Lane, now: Moment) {
        self.lane_changed(lane, false, now);
        self.tick(now);
    }

    fn lane_changed(&mut self, lane: Lane, open: bool, now: Moment) {
        self.robot.wire.set_open(lane, open);
        self.brake.lane_changed(lane);
        match lane {
            Lane::Watch => self.robot.forget_senses(now),
            Lane::StopDeclared => self.robot.stops.lane_changed(),
            _ => {}
        }
    }

    pub(super) fn beat(&mut self, now: Moment) {
        let Robot { wire, names, speed_limit, .. } = &mut self.robot;
        self.heartbeat.beat(wire, &names.heartbeat_topic, speed_limit.theirs_mps(), now);
    }

    /// Heartbeat, speed limit, delay and probe; and a new connection in place of a silent one.
    pub(super) fn keep_link(&mut self, now: Moment) {
        // The limit goes back before the deadman is let go, so that one of us puts it back.
        let Robot { wire, names, speed_limit, .. } = &mut self.robot;
        speed_limit.publish(wire, Lane::Watch, &names.speed_limit_topic, now);
        self.beat(now);
        let is_idle = self.is_idle();
        let Robot { wire, names, senses, probe, .. } = &mut self.robot;
        senses.delay.ask(wire, &names.round_trip_topic, &self.id_prefix, is_idle, now);
        self.map_feed.iter_mut().for_each(|feed| feed.advance(wire, now));
        probe.advance(wire, names, now);
        for frame in senses.ask_again(names, now) {
            wire.send(Lane::Watch, &frame);
        }
        let silent_for = now.saturating_sub(senses.last_heard());
        if silent_for >= SILENCE * if senses.has_had_odometry() { 1 } else { 2 } {
            // The silence may be the bridge at work on the map, which must not be begun again.
            Lane::ALL.into_iter().filter(|lane| *lane != Lane::Map).for_each(|it| wire.replace(it));
            self.robot.forget_senses(now);
        } else if silent_for >= TF_WITHIN && !senses.has_had_odometry() && !senses.uses_odom_topic {
            let subscribe = op::subscribe(&names.odom_topic, "nav_msgs/msg/Odometry");
            // A bridge that was deaf for a moment has missed every subscription, not just TF's.
            self.robot.subscribe();
            self.robot.senses.uses_odom_topic = self.robot.wire.send(Lane::Watch, &subscribe);
        }
    }
}
