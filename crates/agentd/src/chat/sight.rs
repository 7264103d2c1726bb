//! What a look found, read from its receipt: the answer, the choice among candidates, and a pose beside one.

use super::labels::coordinates;
use super::steps::target_pose;
use crate::agent::Agent;
use crate::wording::{self, number, phrase};
use contracts::{Envelope, MissionStep, Mode, Pose, Receipt};
use language::{Choice, Lang, Thing};
use serde::Deserialize;

const OBJECTS: &str = "objects";
/// rosclawd keeps no more, so a list this long may have lost what was looked for.
const LONGEST_LIST: usize = 16;
/// How far a chosen thing may have moved, or its position wavered, between two looks.
const SAME_THING_M: f64 = 0.4;
const BESIDE_THING_M: f64 = 0.5;
const BESIDE_PERSON_M: f64 = 1.0;
/// How much further off the robot may stand where furniture is in the way.
const LEEWAY_M: f64 = 0.8;

#[derive(Debug, Clone, Deserialize)]
pub struct Candidate {
    label: String,
    x: f64,
    y: f64,
}

/// One look.
#[derive(Debug, Clone)]
pub struct Sight {
    from: Pose,
    /// Nearest first.
    seen: Vec<Candidate>,
}

impl Candidate {
    fn pose(&self) -> Pose {
        Pose::new(self.x, self.y, 0.0)
    }

    pub fn choice(&self) -> Choice {
        Choice::At([self.x, self.y])
    }
}

pub fn name(lang: Lang, thing: &Thing) -> String {
    let word = |section, word: &str| {
        wording::find(lang, &format!("{section}.{word}")).unwrap_or(word).to_owned()
    };
    let kind = word("thing", &thing.kind);
    match &thing.colour {
        Some(colour) => {
            phrase!(lang, "sight.coloured", colour = word("colour", colour), kind = kind)
        }
        None => kind,
    }
}

impl Sight {
    pub fn of(receipt: &Receipt) -> Option<Self> {
        let evidence = receipt.evidence.as_ref()?;
        let mut seen =
            Vec::<Candidate>::deserialize(&evidence.readings.get(OBJECTS)?.value).ok()?;
        let from = evidence.pose.unwrap_or_default();
        seen.sort_by(|a, b| from.distance_to(a.pose()).total_cmp(&from.distance_to(b.pose())));
        Some(Self { from, seen })
    }

    pub fn all(&self, thing: &Thing) -> Vec<&Candidate> {
        let fits = |it: &&Candidate| Thing::labelled(&it.label).is_some_and(|it| thing.covers(&it));
        self.seen.iter().filter(fits).collect()
    }

    /// `None` if it cannot be told: the list was cut short, or has one of that kind with no colour.
    pub fn shows(&self, thing: &Thing) -> Option<bool> {
        let may_be = |it: &Candidate| Thing::labelled(&it.label).is_some_and(|it| it.covers(thing));
        let doubtful = self.seen.len() >= LONGEST_LIST || self.seen.iter().any(may_be);
        let found = !self.all(thing).is_empty();
        (found || !doubtful).then_some(found)
    }

    /// The candidates that are left once the choice is applied.
    pub fn pick(&self, thing: &Thing, choice: Option<Choice>) -> Vec<&Candidate> {
        let all = self.all(thing);
        let Some(choice) = choice else { return all };
        let bearing = |it: &Candidate| {
            let local = self.from.relative(it.pose());
            local.y.atan2(local.x)
        };
        let rank = |nth: usize, it: &Candidate| match choice {
            Choice::Nth(wanted) => (nth == wanted).then_some(0.0),
            Choice::Nearest => Some(nth as f64),
            Choice::Farthest => Some(-(nth as f64)),
            Choice::Left => Some(-bearing(it)),
            Choice::Right => Some(bearing(it)),
            Choice::At([x, y]) => Some((it.x - x).hypot(it.y - y)).filter(|m| *m <= SAME_THING_M),
        };
        let ranked = all.into_iter().zip(1..).filter_map(|(it, nth)| Some((rank(nth, it)?, it)));
        Vec::from_iter(ranked.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, it)| it))
    }

    /// Every answer to "which one?" that means the `nth` candidate.
    pub fn ways_to_pick(&self, thing: &Thing, nth: usize) -> Vec<Choice> {
        let picked = |way| self.pick(thing, Some(way)).first().map(|it| it.choice());
        let ways =
            [Choice::Nth(nth), Choice::Nearest, Choice::Farthest, Choice::Left, Choice::Right];
        ways.into_iter().filter(|way| picked(*way) == picked(Choice::Nth(nth))).collect()
    }

    fn describe(&self, lang: Lang, it: &Candidate) -> String {
        let known = Thing::labelled(&it.label).map(|thing| name(lang, &thing));
        let (label, metres) = (known.unwrap_or(it.label.clone()), self.from.distance_to(it.pose()));
        let (at, metres) = (coordinates(it.pose()), number(metres, 1));
        phrase!(lang, "sight.item", thing = label, pose = at, metres = metres)
    }

    /// The answer to "is there…?", or with `None` to "what do you see?".
    pub fn answer(&self, lang: Lang, thing: Option<&Thing>) -> String {
        let list = |things: Vec<&Candidate>| {
            wording::list(lang, things.into_iter().map(|it| self.describe(lang, it)))
        };
        let others = (!self.seen.is_empty())
            .then(|| phrase!(lang, "sight.list", things = list(self.seen.iter().collect())));
        let Some(thing) = thing else {
            return others.unwrap_or_else(|| phrase!(lang, "sight.nothing"));
        };
        let key = match self.shows(thing) {
            Some(true) => {
                let found = list(self.all(thing));
                return phrase!(lang, "sight.yes", thing = name(lang, thing), things = found);
            }
            Some(false) => "sight.no",
            None => "sight.unsure",
        };
        let verdict = phrase!(lang, key, thing = name(lang, thing));
        wording::sentences(lang, [verdict].into_iter().chain(others))
    }

    pub fn which(&self, lang: Lang, thing: &Thing) -> String {
        let all = self.all(thing);
        let line = |(it, nth): (&&Candidate, usize)| format!("{nth}. {}", self.describe(lang, it));
        let lines: Vec<String> = all.iter().zip(1..).map(line).collect();
        phrase!(lang, "sight.which", count = all.len(), things = lines.join("\n"))
    }

    /// Short of the candidate on the line of sight, and facing it.
    pub fn beside(&self, it: &Candidate) -> Beside {
        let is_person = Thing::labelled(&it.label).is_some_and(|thing| thing.kind == "person");
        let gap_m = if is_person { BESIDE_PERSON_M } else { BESIDE_THING_M };
        let (thing, start) = (it.pose(), facing(self.from, it.pose()));
        let run_m = (start.distance_to(thing) - gap_m).max(0.0);
        Beside { thing, pose: start.compose(Pose::new(run_m, 0.0, 0.0)) }
    }
}

fn facing(from: Pose, thing: Pose) -> Pose {
    Pose { yaw: (thing.y - from.y).atan2(thing.x - from.x), ..from }
}

#[derive(Debug, Clone, Copy)]
pub struct Beside {
    thing: Pose,
    pose: Pose,
}

impl Beside {
    /// Aims `step` at the pose. Only the gate knows where the robot fits, so a dry run asks it, and its
    /// refusal moves the goal, as long as that stays near the thing and on this side of it.
    pub async fn aim(self, agent: &Agent, body_id: &str, action_id: &str, step: &mut MissionStep) {
        step.arguments["target_pose"] = target_pose(self.pose);
        let trial = Envelope::new(&format!("{action_id}-fit"), body_id, Mode::DryRun, step.clone());
        let nearest = agent.client.run(&trial).await.ok().and_then(|receipt| receipt.nearest_pose);
        let will_do = |near: &Pose| {
            let on_this_side = self.pose.relative(*near).x < self.pose.distance_to(self.thing);
            on_this_side && near.distance_to(self.pose) <= LEEWAY_M
        };
        if let Some(near) = nearest.filter(will_do) {
            step.arguments["target_pose"] = target_pose(facing(near, self.thing));
        }
    }
}
