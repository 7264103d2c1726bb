//! Which topics an experience bears on, for them or against them.

use crate::experience::{End, Experience, Scope, Seen, Trip, What};
use crate::store::Memory;
use crate::topic::{SAME_START_M, SIGHTING, Topic};
use anyhow::Result;
use contracts::{Pose, Receipt};

/// An arrival from this near is no trip to time.
const ALREADY_THERE_M: f64 = 0.3;
/// A look from within these of an earlier one would show the same things.
const SAME_VIEW_M: f64 = 0.5;
const SAME_VIEW_RAD: f64 = 0.4;

/// Each topic, and for a sighting the pose that it was last seen from.
type Filed = Vec<(Topic, Option<Pose>)>;

impl Memory {
    pub(crate) fn file(&self, receipt: &Receipt) -> Result<()> {
        let Some((scope, mut experience)) = Experience::of(receipt) else { return Ok(()) };
        let topics = match &mut experience.what {
            What::Look { from, seen } => self.topics_of_look(&scope, *from, seen)?,
            What::Trip(trip) => {
                let topics = self.topics_of_trip(&scope, trip, receipt.retry_of.as_deref())?;
                topics.into_iter().map(|topic| (topic, None)).collect()
            }
        };
        self.put(&scope, &experience, &topics)
    }

    fn topics_of_trip(
        &self,
        scope: &Scope,
        trip: &mut Trip,
        retry_of: Option<&str>,
    ) -> Result<Vec<Topic>> {
        let failed = retry_of.map(|id| self.experience(id)).transpose()?.flatten();
        let goal = failed.and_then(|it| it.trip()).map_or(trip.goal, |failed| failed.goal);
        let is_on_the_way = std::mem::replace(&mut trip.goal, goal) != goal;
        let (place, speed_mps) = (Topic::Place { pose: goal }, trip.speed_mps);
        Ok(match (trip.end, trip.from) {
            (End::Stuck { rest }, _) => vec![place, Topic::Trouble { spot: rest }],
            (End::Arrived { .. }, _) if is_on_the_way => Vec::new(),
            (End::Arrived { route_m, .. }, Some(from))
                if from.distance_to(goal) > ALREADY_THERE_M =>
            {
                let mut topics = self.troubles_overcome(scope, from, &place)?;
                topics.extend(route_m.map(|_| Topic::Pace { speed_mps }));
                // A retry starts wherever the failure left the robot.
                topics.extend(retry_of.is_none().then_some(Topic::TripTime {
                    from,
                    to: goal,
                    speed_mps,
                }));
                topics.push(place);
                topics
            }
            _ => vec![place],
        })
    }

    /// The spots at which trips from here to this place were given up.
    fn troubles_overcome(&self, scope: &Scope, from: Pose, place: &Topic) -> Result<Vec<Topic>> {
        let Some(place) = self.find(scope, place)? else { return Ok(Vec::new()) };
        let is_start = |pose: Pose| pose.distance_to(from) <= SAME_START_M;
        let spots = self.evidence(&place.id)?.into_iter().filter_map(|it| match it.trip()? {
            Trip { from, end: End::Stuck { rest }, .. }
                if is_start(rest) || from.is_some_and(is_start) =>
            {
                Some(Topic::Trouble { spot: rest })
            }
            _ => None,
        });
        Ok(spots.collect())
    }

    /// What it shows, and what an earlier look from here showed and this one does not.
    fn topics_of_look(&self, scope: &Scope, from: Pose, seen: &[Seen]) -> Result<Filed> {
        let shown = seen.iter().map(|it| (Topic::Sighting { label: it.label.clone() }, Some(from)));
        let mut topics: Filed = shown.collect();
        for earlier in self.near(scope, SIGHTING, (from, SAME_VIEW_M))? {
            let Topic::Sighting { label } = &earlier.topic else { continue };
            let shows = |seen: &[Seen]| seen.iter().any(|it| it.label == *label);
            let view = self.evidence(&earlier.id)?.into_iter().find_map(|look| match look.what {
                What::Look { from, seen } if shows(&seen) => Some(from),
                _ => None,
            });
            if !shows(seen) && view.is_some_and(|view| view.turn_to(from).abs() <= SAME_VIEW_RAD) {
                topics.push((earlier.topic, view));
            }
        }
        Ok(topics)
    }
}
