//! Asks, again and again, whether Nav2 is active; and once, its clock and the base's message type.

use crate::wire::{Lane, Wire};
use crate::{VelocityType, Wiring, millis};
use contracts::{Moment, Navigator};
use rosbridge::{Payload, op};
use serde_json::{Value, json};
use std::time::Duration;

const ANSWER_WITHIN: Duration = millis(4000);
const LIFECYCLE_ACTIVE: i64 = 3;

#[derive(Clone, Copy, PartialEq)]
enum Question {
    State,
    SimTime,
    VelocityType,
}

#[derive(Default)]
pub(crate) struct Probe {
    pub navigator: Navigator,
    pub on_sim_time: Option<bool>,
    velocity: Option<(String, VelocityType)>,
    /// Once Nav2 has been seen, its loss must not send velocity around its collision monitor.
    had_navigator: bool,
    asked: Option<(Question, Moment)>,
    due: Moment,
    serial: u64,
}

impl Probe {
    /// What was learnt over a lost link may be of another robot.
    pub fn forget(&mut self) {
        *self = Self { serial: self.serial + 1, ..Self::default() };
    }

    pub fn ask_again(&mut self) {
        self.due = Moment::ZERO;
    }

    pub fn lane_reopened(&mut self) {
        self.asked = None;
    }

    /// The topic and type for velocity commands, once known.
    pub fn velocity(&self) -> Option<(&str, VelocityType)> {
        self.velocity.as_ref().map(|(topic, kind)| (topic.as_str(), *kind))
    }

    /// Whether the first round of questions is over.
    pub fn is_complete(&self) -> bool {
        self.velocity.is_some()
    }

    fn velocity_topic(&self, names: &Wiring) -> String {
        let default = if self.had_navigator { "cmd_vel_nav" } else { "cmd_vel" };
        names.absolute(names.velocity_topic.as_deref().unwrap_or(default))
    }

    pub fn advance(&mut self, wire: &mut Wire, names: &Wiring, now: Moment) {
        match self.asked {
            Some((_, at)) if now >= at + ANSWER_WITHIN => {
                self.take_answer(Err(String::new()), names, now);
                wire.replace(Lane::Probe);
            }
            None if wire.is_open(Lane::Probe) => self.ask(wire, names, now),
            _ => {}
        }
    }

    fn ask(&mut self, wire: &mut Wire, names: &Wiring, now: Moment) {
        let node = &names.navigator_node;
        let present = matches!(self.navigator, Navigator::Active | Navigator::Inactive);
        let (question, service, arguments) = if now >= self.due {
            self.due = now + millis(2000);
            (Question::State, format!("{node}/get_state"), json!({}))
        } else if present && self.on_sim_time.is_none() {
            (
                Question::SimTime,
                format!("{node}/get_parameters"),
                json!({"names": ["use_sim_time"]}),
            )
        } else if self.velocity.is_none() && self.navigator != Navigator::Unknown {
            let topic = json!({"topic": self.velocity_topic(names)});
            (Question::VelocityType, "/rosapi/topic_type".into(), topic)
        } else {
            return;
        };
        self.serial += 1;
        self.asked = Some((question, now));
        wire.send(Lane::Probe, &op::call_service(&self.call_id(), &service, arguments));
    }

    fn call_id(&self) -> String {
        format!("probe-{}", self.serial)
    }

    pub fn hear(&mut self, id: &str, answer: Result<Payload, String>, names: &Wiring, now: Moment) {
        if id == self.call_id() {
            self.take_answer(answer.map(|values| values.read().unwrap_or_default()), names, now);
        }
    }

    fn take_answer(&mut self, answer: Result<Value, String>, names: &Wiring, now: Moment) {
        let Some((question, _)) = self.asked.take() else { return };
        let values = answer.as_ref().unwrap_or(&Value::Null);
        match question {
            Question::State => {
                let navigator = match (&answer, values["current_state"]["id"].as_i64()) {
                    (_, Some(LIFECYCLE_ACTIVE)) => Navigator::Active,
                    (_, Some(_)) => Navigator::Inactive,
                    (Err(error), _) if error.contains("does not exist") => Navigator::Absent,
                    _ => Navigator::Unknown,
                };
                self.see_navigator(navigator);
                if navigator != Navigator::Active {
                    self.due = self.due.min(now + millis(500));
                }
            }
            Question::SimTime => self.on_sim_time = Some(values["values"][0]["bool_value"] == true),
            Question::VelocityType => {
                let stamped =
                    values["type"].as_str().is_some_and(|it| it.ends_with("TwistStamped"));
                let found = if stamped { VelocityType::TwistStamped } else { VelocityType::Twist };
                self.velocity =
                    Some((self.velocity_topic(names), names.velocity_type.unwrap_or(found)));
            }
        }
    }

    fn see_navigator(&mut self, navigator: Navigator) {
        // A "no" may have been a lost answer, and a changed Nav2 may be another one.
        if navigator != self.navigator || self.on_sim_time == Some(false) {
            self.on_sim_time = None;
        }
        if navigator == Navigator::Active && self.navigator != navigator {
            self.velocity = None;
        }
        self.had_navigator |= matches!(navigator, Navigator::Active | Navigator::Inactive);
        self.navigator = navigator;
    }
}
