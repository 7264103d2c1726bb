//! What can be asked of the memory.

use crate::experience::Scope;
use crate::fact::{Fact, Finding};
use crate::store::{Heading, Memory};
use crate::topic::{PLACE, SIGHTING, Topic};
use anyhow::Result;
use contracts::{Pose, Timestamp};
use database::json_rows;
use rusqlite::params;

/// How many failed trips had this goal, or ended at this spot.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tally {
    pub pose: Pose,
    pub count: usize,
}

/// Each list has the most frequent first.
#[derive(Debug, Default, PartialEq)]
pub struct Failures {
    pub goals: Vec<Tally>,
    pub spots: Vec<Tally>,
}

impl Memory {
    /// The most recently touched first, in every scope.
    pub fn facts(&self, limit: usize) -> Result<Vec<Fact>> {
        self.facts_where(limit, |_| true)
    }

    /// The same, of those that are wanted.
    pub fn facts_where(&self, limit: usize, wanted: impl Fn(&Fact) -> bool) -> Result<Vec<Fact>> {
        let mut statement = self.0.prepare("SELECT heading FROM topics ORDER BY last_seq DESC")?;
        let (mut rows, mut facts) = (statement.query([])?, Vec::new());
        while facts.len() < limit
            && let Some(row) = rows.next()?
        {
            facts.extend(
                self.fact(serde_json::from_str(row.get_ref(0)?.as_str()?)?)?.filter(&wanted),
            );
        }
        Ok(facts)
    }

    fn about(&self, scope: &Scope, topic: Topic) -> Result<Option<Fact>> {
        Ok(self.find(scope, &topic)?.map(|heading| self.fact(heading)).transpose()?.flatten())
    }

    pub fn trip_time(
        &self,
        scope: &Scope,
        from: Pose,
        to: Pose,
        speed_mps: f64,
    ) -> Result<Option<Fact>> {
        Ok(self.about(scope, Topic::TripTime { from, to, speed_mps })?.filter(|fact| !fact.faded))
    }

    pub fn pace(&self, scope: &Scope, speed_mps: f64) -> Result<Option<Fact>> {
        self.about(scope, Topic::Pace { speed_mps })
    }

    pub fn place(&self, scope: &Scope, pose: Pose) -> Result<Option<Fact>> {
        self.about(scope, Topic::Place { pose })
    }

    pub fn trouble(&self, scope: &Scope, spot: Pose) -> Result<Option<Fact>> {
        Ok(self.about(scope, Topic::Trouble { spot })?.filter(|fact| !fact.faded))
    }

    /// The newest sighting of anything with a wanted label, one that has not faded if there is any.
    pub fn last_seen(&self, scope: &Scope, wanted: impl Fn(&str) -> bool) -> Result<Option<Fact>> {
        let sql = "SELECT heading FROM topics WHERE scope = ?1 AND kind = ?2";
        let mut facts = Vec::new();
        for heading in json_rows::<Heading>(&self.0, sql, params![scope.key(), SIGHTING])? {
            if matches!(&heading.topic, Topic::Sighting { label } if wanted(label)) {
                facts.extend(self.fact(heading)?);
            }
        }
        Ok(facts.into_iter().max_by_key(|fact| match fact.finding {
            Finding::Sighting { seen_at, .. } => Some((!fact.faded, seen_at)),
            _ => None,
        }))
    }

    /// The places whose newest try failed.
    pub fn failing_places(&self, scope: &Scope) -> Result<Vec<Fact>> {
        let sql = "SELECT heading FROM topics JOIN experiences ON seq = last_seq
                   WHERE topics.scope = ?1 AND kind = ?2 AND failed";
        let headings = json_rows(&self.0, sql, params![scope.key(), PLACE])?;
        headings.into_iter().filter_map(|heading| self.fact(heading).transpose()).collect()
    }

    /// Counts every failed trip since then, also beyond those that a fact rests on.
    pub fn failures(&self, scope: &Scope, since: Timestamp) -> Result<Failures> {
        let sql = "SELECT kind = ?3, x, y, count(*) AS times
                   FROM experiences JOIN mentions USING (seq) JOIN topics ON id = topic
                   LEFT JOIN forgotten USING (topic)
                   WHERE failed AND experiences.scope = ?1 AND at_ms >= ?2
                   AND at_ms > ifnull(through_ms, -1) GROUP BY id ORDER BY times DESC, max(seq) DESC";
        let (mut statement, mut failures) = (self.0.prepare(sql)?, Failures::default());
        for row in
            statement.query_map(params![scope.key(), since.0, PLACE], |row| row.try_into())?
        {
            let (is_goal, x, y, count): (bool, f64, f64, u32) = row?;
            let tallies = if is_goal { &mut failures.goals } else { &mut failures.spots };
            tallies.push(Tally { pose: Pose::new(x, y, 0.0), count: count as usize });
        }
        Ok(failures)
    }
}
