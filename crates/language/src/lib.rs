//! Words to a plan, in Chinese and English.

pub mod corpus;
mod plan;
mod reading;

pub use corpus::Expect;
pub use plan::{Manner, MoveDirection, Plan, Speed, Step, TurnDirection};
pub use reading::{Clarification, Draft, Lang, Limit, Question, Reading, Reason};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PlaceNames {
    pub id: String,
    pub names: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Context {
    last: Option<Plan>,
}

impl Context {
    pub fn note(&mut self, reading: &Reading) {
        if let Reading::Plan(plan) = reading {
            self.note_plan(plan);
        }
    }

    pub fn note_plan(&mut self, plan: &Plan) {
        self.last = Some(plan.clone());
    }

    pub fn note_unfinished(&mut self) {
        self.last = None;
    }
}

#[derive(Debug)]
pub struct Grammar {
    places: Vec<PlaceNames>,
}

impl Grammar {
    pub fn new(places: impl IntoIterator<Item = PlaceNames>) -> Grammar {
        Grammar { places: places.into_iter().collect() }
    }

    pub fn understand(&self, text: &str, _context: &Context) -> Reading {
        let text = text.trim().to_lowercase();
        if text.starts_with("stop") || text.starts_with('停') || text == "急停" {
            return Reading::Stop { emergency: text == "急停" };
        }
        let name = ["go to the ", "go to ", "去"].iter().find_map(|verb| text.strip_prefix(verb));
        match self
            .places
            .iter()
            .find(|p| p.names.iter().any(|n| Some(n.to_lowercase().as_str()) == name))
        {
            Some(p) => Reading::Plan(Plan {
                steps: vec![Step::Goto { place: p.id.clone() }],
                ..Plan::default()
            }),
            None => Reading::NoMotion(Reason::NotUnderstood),
        }
    }
}
