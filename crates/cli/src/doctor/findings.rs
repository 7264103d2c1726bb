//! What the checks found, and how it is shown.

use serde::Serialize;
use std::fmt::{self, Display};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Ok,
    /// Worth mending, but the robot can be sent to a place all the same.
    Note,
    Fail,
}

impl Verdict {
    pub fn fail_if(needed: bool) -> Self {
        if needed { Self::Fail } else { Self::Note }
    }
}

#[derive(Serialize)]
struct Finding {
    check: &'static str,
    body_id: Option<String>,
    verdict: Verdict,
    detail: String,
    fix: Option<String>,
}

#[derive(Default, Serialize)]
#[serde(transparent)]
pub struct Findings {
    all: Vec<Finding>,
    #[serde(skip)]
    body_id: Option<String>,
}

impl Findings {
    pub fn of_body(id: &str) -> Self {
        Self { all: Vec::new(), body_id: Some(id.into()) }
    }

    pub fn ok(&mut self, check: &'static str, detail: impl Display) {
        self.push(Verdict::Ok, check, detail, None);
    }

    pub fn note(&mut self, check: &'static str, detail: impl Display, fix: impl Display) {
        self.problem(Verdict::Note, check, detail, fix);
    }

    pub fn fail(&mut self, check: &'static str, detail: impl Display, fix: impl Display) {
        self.problem(Verdict::Fail, check, detail, fix);
    }

    pub fn problem(
        &mut self,
        verdict: Verdict,
        check: &'static str,
        detail: impl Display,
        fix: impl Display,
    ) {
        self.push(verdict, check, detail, Some(fix.to_string()));
    }

    fn push(
        &mut self,
        verdict: Verdict,
        check: &'static str,
        detail: impl Display,
        fix: Option<String>,
    ) {
        // The alternate form gives an error's causes too.
        let (body_id, detail) = (self.body_id.clone(), format!("{detail:#}"));
        self.all.push(Finding { check, body_id, verdict, detail, fix });
    }

    pub fn append(&mut self, other: Self) {
        self.all.extend(other.all);
    }

    pub fn has_failure(&self) -> bool {
        self.count(Verdict::Fail) > 0
    }

    fn count(&self, verdict: Verdict) -> usize {
        self.all.iter().filter(|finding| finding.verdict == verdict).count()
    }
}

impl Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut heading = &None;
        for Finding { check, body_id, verdict, detail, fix } in &self.all {
            if let Some(id) = body_id.as_ref().filter(|_| body_id != heading) {
                writeln!(f, "\n{id}")?;
                heading = body_id;
            }
            let mut label = match verdict {
                Verdict::Ok => format!("ok    {check}"),
                Verdict::Note => format!("note  {check}"),
                Verdict::Fail => format!("FAIL  {check}"),
            };
            let fix = fix.iter().map(|fix| format!("fix: {fix}"));
            for line in detail.lines().map(String::from).chain(fix) {
                writeln!(f, "{:<19}{line}", std::mem::take(&mut label))?;
            }
        }
        match self.count(Verdict::Fail) {
            0 => write!(f, "\nReady."),
            failed => write!(f, "\nNot ready: {failed} of {} checks failed.", self.all.len()),
        }
    }
}
