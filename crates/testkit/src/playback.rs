//! Plays one goal of a recorded transcript back to the driver.
//!
//! The goal's feedback and result are the recorded frames, at their recorded times, under the
//! driver's own goal id. A whole trip also has its recorded `/tf`. The other transcripts were
//! thinned or never subscribed to it, so there TF and the goal's status are made up from the poses
//! that were recorded; with none, the robot stays at spawn.
//! The recorded robot cannot react: a cancel changes nothing.

use crate::bridge::{Bridge, Call, Link, Navigator, Request, World, read_pose};
use crate::millis;
use contracts::{Moment, Pose};
use serde_json::Value;
use std::collections::VecDeque;

const SPAWN: Pose = Pose::new(-2.0, -0.5, 0.0);
/// The longest that a recorded robot went on turning after its result.
const COAST: Moment = millis(440);

enum Cue {
    /// To the goal's connection.
    Frame(Value),
    Topic(Value),
    Accepted,
    OtherGoalBegins,
    Link(Link),
    DropConnections,
    Navigator(Navigator),
}

/// One NavigateToPose goal, and what followed it.
pub struct Take {
    pub name: String,
    pub target: Pose,
    /// When the recording's client first asked for a cancel.
    pub cancel_after: Option<Moment>,
    pub result: Option<Value>,
    /// The last pose recorded before the next goal.
    pub final_pose: Pose,
    has_own_tf: bool,
    stamp_at_send_s: f64,
    cues: VecDeque<(Moment, Cue)>,
    track: Vec<(Moment, Pose)>,
}

fn is_goal(line: &Value) -> bool {
    line["dir"] == "send"
        && line["frame"]["op"] == "send_action_goal"
        && line["frame"]["action"].as_str().is_some_and(|it| it.contains("navigate"))
}

fn seconds(line: &Value) -> f64 {
    line["t"].as_f64().unwrap()
}

fn stamp_s(header: &Value) -> Option<f64> {
    Some(header["stamp"]["sec"].as_f64()? + header["stamp"]["nanosec"].as_f64()? * 1e-9)
}

pub fn takes(transcript: &str) -> Vec<Take> {
    let lines: Vec<Value> =
        transcript.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let has_own_tf =
        lines[0]["frame"]["about"].as_str().is_some_and(|it| it.contains("nothing thinned"));
    let goals = (0..lines.len()).filter(|&at| is_goal(&lines[at]));
    goals.map(|at| Take::cut(&lines[..at], &lines[at], &lines[at + 1..], has_own_tf)).collect()
}

impl Take {
    fn cut(before: &[Value], goal: &Value, after: &[Value], has_own_tf: bool) -> Self {
        let mut take = Self {
            name: goal["frame"]["id"].as_str().unwrap_or("unnamed").into(),
            target: read_pose(&goal["frame"]["args"]["pose"]["pose"]),
            cancel_after: None,
            result: None,
            final_pose: SPAWN,
            has_own_tf,
            stamp_at_send_s: 1000.0,
            cues: VecDeque::new(),
            track: Vec::new(),
        };
        let latched = before.iter().filter(|line| {
            has_own_tf && line["dir"] == "recv" && line["frame"]["topic"] == "/tf_static"
        });
        take.cues.extend(latched.map(|line| (Moment::ZERO, Cue::Topic(line["frame"].clone()))));
        let is_ours = |line: &Value| {
            line["conn"] == goal["conn"] && line["frame"]["id"] == goal["frame"]["id"]
        };
        let has_result = after.iter().any(|it| is_ours(it) && it["frame"]["op"] == "action_result");
        // With no feedback to go by, a goal counts as accepted at once, unless it was refused.
        let accepted = match after.iter().find(|it| is_ours(it) && it["dir"] == "recv") {
            Some(first_answer) => first_answer["frame"]["result"] == true,
            None => goal["frame"]["feedback"] == false,
        };
        if accepted && !has_own_tf {
            take.cues.push_back((Moment::ZERO, Cue::Accepted));
        }
        let mut other_goal_sent = None;
        for line in after {
            let (at, frame) =
                (Moment::from_secs_f64((seconds(line) - seconds(goal)).max(0.0)), &line["frame"]);
            let running = take.result.is_none();
            match (line["dir"].as_str().unwrap(), frame["op"].as_str().unwrap_or_default()) {
                ("send", _) if is_goal(line) && running && has_result => other_goal_sent = Some(at),
                ("send", _) if is_goal(line) => break,
                ("send", op) if running => take.note_request(at, op, frame),
                ("recv", op @ ("action_feedback" | "action_result"))
                    if is_ours(line) && running =>
                {
                    // A goal that waited in the bridge's queue preempted nothing.
                    if op == "action_result"
                        && other_goal_sent.is_some_and(|sent| at < sent + millis(200))
                    {
                        take.cues.push_back((at, Cue::OtherGoalBegins));
                    }
                    take.note_frame(at, frame);
                }
                ("recv", "publish") if has_own_tf => {
                    take.cues.push_back((at, Cue::Topic(frame.clone())))
                }
                ("event", _) => take.note_event(at, frame, line["conn"] == goal["conn"]),
                _ => {}
            }
        }
        take.final_pose = take.track.last().map_or(SPAWN, |(_, pose)| *pose);
        take
    }

    fn note_request(&mut self, at: Moment, op: &str, frame: &Value) {
        let service = frame["service"].as_str().unwrap_or_default();
        if op == "cancel_action_goal" || service.ends_with("cancel_goal") {
            self.cancel_after.get_or_insert(at);
        } else if service.ends_with("manage_nodes") && frame["args"]["command"] == 1 {
            self.cues.push_back((at, Cue::Navigator(Navigator::Paused)));
        }
    }

    fn note_frame(&mut self, at: Moment, frame: &Value) {
        let current = &frame["values"]["current_pose"];
        if frame["op"] == "action_result" {
            self.result = Some(frame.clone());
        } else if let Some(stamp_s) = stamp_s(&current["header"]) {
            if self.track.is_empty() {
                self.stamp_at_send_s = stamp_s - at.as_secs_f64();
            }
            self.track.push((at, read_pose(&current["pose"])));
        }
        self.cues.push_back((at, Cue::Frame(frame.clone())));
    }

    fn note_event(&mut self, at: Moment, event: &Value, on_our_connection: bool) {
        let pose =
            ["true_pose", "resting_pose", "pose"].iter().find_map(|key| event[key].as_array());
        if let Some([x, y, yaw]) = pose.and_then(|it| {
            <[_; 3]>::try_from(it.iter().filter_map(Value::as_f64).collect::<Vec<_>>()).ok()
        }) {
            let ended = self
                .result
                .as_ref()
                .and(self.cues.iter().rfind(|(_, cue)| matches!(cue, Cue::Frame(_))));
            self.track.push((
                ended.map_or(at, |(ended, _)| at.min(*ended + COAST)),
                Pose::new(x, y, yaw),
            ));
        }
        let cues = match event["note"].as_str().unwrap_or_default() {
            "killing rosbridge" => vec![Cue::DropConnections, Cue::Link(Link::Down)],
            "killing bt_navigator" | "bt_navigator killed" => {
                vec![Cue::Navigator(Navigator::Killed)]
            }
            note if note.starts_with("client ") && on_our_connection && self.result.is_none() => {
                vec![Cue::DropConnections]
            }
            // The bridge went deaf as the goal ended, which the recording noticed only later.
            "no /tf within 2 s" => {
                return self.cues.push_back((Moment::ZERO, Cue::Link(Link::Deaf)));
            }
            _ => return,
        };
        self.cues.extend(cues.into_iter().map(|cue| (at, cue)));
    }

    fn pose_at(&self, at: Moment) -> Pose {
        let next = self.track.partition_point(|(time, _)| *time <= at);
        match (self.track.get(next.wrapping_sub(1)), self.track.get(next)) {
            (Some(&(from, a)), Some(&(to, b))) => {
                let part = (at - from).div_duration_f64(to - from);
                Pose::new(
                    a.x + (b.x - a.x) * part,
                    a.y + (b.y - a.y) * part,
                    a.yaw + a.turn_to(b) * part,
                )
            }
            (only, other) => only.or(other).map_or(SPAWN, |(_, pose)| *pose),
        }
    }
}

pub struct Playback {
    bridge: Bridge,
    pub take: Take,
    /// When the driver's goal came, and from whom.
    pub sent: Option<(Moment, Call)>,
    ours: Option<usize>,

    reported: Moment,
}

impl Playback {
    pub fn new(take: Take) -> Self {
        Self { bridge: Bridge::default(), take, sent: None, ours: None, reported: Moment::ZERO }
    }

    fn play(&mut self, cue: Cue, call: &Call) {
        let bridge = &mut self.bridge;
        match cue {
            Cue::Frame(mut frame) => {
                if !self.take.has_own_tf && frame["result"] != false {
                    let index = *self.ours.get_or_insert_with(|| bridge.add_goal());
                    frame["status"]
                        .as_u64()
                        .iter()
                        .for_each(|status| bridge.end_goal(index, *status as u8));
                }
                frame["id"] = call.1.as_str().into();
                bridge.send(call.0, frame.to_string());
            }
            Cue::Topic(frame) => bridge.publish(frame["topic"].as_str().unwrap(), &frame["msg"]),
            Cue::Accepted => self.ours = Some(bridge.add_goal()),
            Cue::OtherGoalBegins => _ = bridge.add_goal(),
            Cue::Link(link) => bridge.link = link,
            Cue::DropConnections => bridge.drop_connections(),
            Cue::Navigator(navigator) => bridge.navigator = navigator,
        }
    }

    /// Before the goal, in the frames that a whole trip's own TF then takes over.
    fn stand_at_spawn(&mut self, stamp_s: f64) {
        let link = |parent, child, x, y| {
            serde_json::json!({
                "header": {"stamp": {"sec": stamp_s as i64, "nanosec": (stamp_s.fract() * 1e9) as u32}, "frame_id": parent},
                "child_frame_id": child,
                "transform": {"translation": {"x": x, "y": y, "z": 0}, "rotation": {"x": 0, "y": 0, "z": 0, "w": 1}},
            })
        };
        let links =
            [link("map", "odom", SPAWN.x, SPAWN.y), link("odom", "base_footprint", 0.0, 0.0)];
        self.bridge.publish("/tf", serde_json::json!({"transforms": links}));
    }
}

impl World for Playback {
    fn bridge(&mut self) -> &mut Bridge {
        &mut self.bridge
    }

    fn obey(&mut self, request: Request, now: Moment) {
        match request {
            Request::Goal(call, _) => {
                assert!(self.sent.replace((now, call)).is_none(), "a goal was sent twice");
            }
            Request::CancelNavigator(call) => {
                self.bridge.answer_cancel(&call, self.bridge.goals.contains(&2))
            }
            Request::CancelController(call) => self.bridge.answer_cancel(&call, false),
            _ => {}
        }
    }

    fn advance(&mut self, now: Moment) {
        let since_goal = self.sent.as_ref().map(|(at, _)| now - *at);
        if let Some((_, call)) = self.sent.clone() {
            while let Some((_, cue)) =
                self.take.cues.pop_front_if(|(at, _)| Some(*at) <= since_goal)
            {
                self.play(cue, &call);
            }
        }
        if now < self.reported + millis(50) {
            return;
        }
        self.reported = now;
        self.bridge.publish_clock();
        // However long the wait for the goal, its stamps stay below the recorded ones.
        let waiting_s = now.as_secs_f64() - 900.0;
        let stamp_s =
            self.take.stamp_at_send_s + since_goal.map_or(waiting_s, |it| it.as_secs_f64());
        match (self.take.has_own_tf, since_goal) {
            (true, None) => self.stand_at_spawn(stamp_s),
            (true, Some(_)) => {}
            (false, at) => {
                self.bridge.publish_pose(self.take.pose_at(at.unwrap_or_default()), stamp_s)
            }
        }
    }
}
