//! Looks at a robot through its bridge. It subscribes and asks, and never publishes.

use contracts::{Condition, Navigator};
use driver::{Driver, Lane, Output, Wiring};
use rosbridge::{Endpoint, Event, Incoming, msg, op};
use serde_json::{Value, json};
use site::Map;
use std::collections::BTreeSet;
use std::time::Duration;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout};

/// How long a part that is missing is waited for.
const PATIENCE: Duration = Duration::from_secs(6);
/// The deadman reports twice a second, and `/clock` more often.
const AT_LEAST: Duration = Duration::from_millis(1500);
const MAX_FRAMES_SHOWN: usize = 12;

#[derive(Default)]
pub struct Survey {
    pub condition: Condition,
    pub map: Option<anyhow::Result<Map>>,
    pub has_scan: bool,
    pub frames: BTreeSet<String>,
    /// Whether the deadman hears a heartbeat, if there is a deadman.
    pub deadman: Option<bool>,
}

/// Lets rosclawd's own driver judge the robot, with all that it would publish or cancel held back.
/// A heartbeat from here would end the deadman's watch over a running action.
pub async fn watch(
    endpoint: &Endpoint,
    names: &Wiring,
    radius_m: f64,
    map_file: Option<&Map>,
) -> Result<Survey, String> {
    let mut driver = Driver::new(names, radius_m, true, "doctor".into());
    let (events, mut inbox) = mpsc::channel(32);
    let (mut connections, mut senders) = (JoinSet::new(), Lane::ALL.map(|_| None));
    for lane in Lane::ALL {
        if matches!(lane, Lane::Watch | Lane::Probe | Lane::Map) {
            connections.spawn(rosbridge::keep_connected(endpoint.clone(), lane, events.clone()));
        } else {
            driver.opened(lane, Duration::ZERO);
        }
    }
    let (mut survey, began, mut has_opened) = (Survey::default(), Instant::now(), false);
    let mut question = None;
    while began.elapsed()
        < if survey.is_whole() && !driver.awaits_laser(began.elapsed()) {
            AT_LEAST
        } else {
            PATIENCE
        }
    {
        let event = timeout(driver.tick_period(), inbox.recv()).await.ok().flatten();
        let now = began.elapsed();
        match event {
            Some((_, Event::Closed(cause))) if !has_opened => return Err(cause),
            Some((lane, Event::Closed(_))) => driver.closed(lane, now),
            Some((lane, Event::Opened(sender))) => {
                (senders[lane as usize], has_opened) = (Some(sender), true);
                driver.opened(lane, now);
            }
            Some((lane, Event::Text(text))) => {
                survey.overhear(names, &text);
                driver.received(lane, &text, now);
            }
            Some((_, Event::Dropped(_))) | None => driver.tick(now),
        }
        let map = map_file.or(survey.map.as_ref().and_then(|map| map.as_ref().ok()));
        if let Some(scans) = question.take_if(|_| map.is_some()) {
            driver.matched(site::match_scans(map, scans), now);
        }
        while let Some(output) = driver.poll_output() {
            match output {
                Output::Send(lane, frame) if only_reads(lane, &frame) => {
                    let _ = senders[lane as usize].as_ref().map(|sender| sender.send(frame));
                }
                Output::Replace(lane) => senders[lane as usize] = None,
                Output::Condition(condition) => survey.condition = *condition,
                Output::Map(text) => survey.map = Some(rosclawd::read_map(&text)),
                Output::Match(scans) => question = Some(scans),
                _ => {}
            }
        }
    }
    Ok(survey)
}

fn only_reads(lane: Lane, frame: &str) -> bool {
    let frame: Value = serde_json::from_str(frame).unwrap_or_default();
    frame["op"] == "subscribe" || (lane == Lane::Probe && frame["op"] == "call_service")
}

impl Survey {
    fn is_whole(&self) -> bool {
        let Condition { link_up, pose, navigator, sim_clock, navigator_on_sim_time, .. } =
            self.condition;
        link_up
            && pose.is_some()
            && navigator == Navigator::Active
            && sim_clock == navigator_on_sim_time
            && self.map.is_some()
            && self.has_scan
            && self.deadman.is_some()
    }

    fn overhear(&mut self, names: &Wiring, text: &str) -> Option<()> {
        let Incoming::Publish { topic, message } = Incoming::parse(text)? else { return None };
        self.has_scan |= topic == names.scan_topic;
        if topic == names.deadman_topic {
            let report: Value =
                serde_json::from_str(&message.read::<msg::Data<String>>()?.data).ok()?;
            self.deadman = report["hears_heartbeat"].as_bool();
        } else if topic == names.tf_topic && self.frames.len() < MAX_FRAMES_SHOWN {
            for link in message.read::<msg::TfMessage>()?.transforms {
                self.frames.extend([link.header.frame_id.into(), link.child_frame_id.into()]);
            }
        }
        Some(())
    }
}

/// On a connection of its own, since a call that is never answered can block one.
pub async fn ask(endpoint: &Endpoint, service: &str, arguments: Value) -> Option<Value> {
    let (events, mut inbox) = mpsc::channel(4);
    let exchange = async {
        let (_, Event::Opened(sender)) = inbox.recv().await? else { return None };
        sender.send(op::call_service("doctor", service, arguments).to_string()).ok()?;
        loop {
            let (_, Event::Text(text)) = inbox.recv().await? else { return None };
            if let Some(Incoming::ServiceResponse { answer, .. }) = Incoming::parse(&text) {
                return answer.ok()?.read();
            }
        }
    };
    tokio::select! {
        answer = timeout(PATIENCE, exchange) => answer.ok()?,
        () = rosbridge::keep_connected(endpoint.clone(), (), events) => None,
    }
}

/// Each is an `rcl_interfaces/ParameterValue`. `None` unless the node has them all.
pub async fn parameters<const N: usize>(
    endpoint: &Endpoint,
    node: &str,
    names: [&str; N],
) -> Option<[Value; N]> {
    let answer =
        ask(endpoint, &format!("{node}/get_parameters"), json!({"names": &names[..]})).await?;
    let set = answer["values"].as_array()?.iter().filter(|value| value["type"] != 0);
    Vec::from_iter(set.cloned()).try_into().ok()
}
