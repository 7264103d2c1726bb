//! Places that keep failing, each with a pose close by that the evidence shows to be clear.

use super::{Item, Lesson, Origin, item_id};
use crate::agent::Agent;
use crate::places::Site;
use crate::wording::{number, phrase};
use anyhow::Result;
use language::Lang;
use memory::{Fact, Finding, Scope};

const FEWEST_FAILURES: usize = 3;
const HIGHEST_SUCCESS_RATE: f64 = 0.25;

pub async fn items(agent: &Agent, lang: Lang) -> Result<Vec<Item>> {
    let Some(recall) = &agent.recall else { return Ok(Vec::new()) };
    let scopes: Vec<_> = agent.bodies().iter().filter_map(|body| Scope::of(&body.live())).collect();
    let failing =
        recall.ask(move |memory| scopes.iter().map(|it| memory.failing_places(it)).collect());
    let (failing, site): (Vec<Vec<Fact>>, _) = (failing.await?, agent.site());
    Ok(failing.into_iter().flatten().filter_map(|fact| suggest(&site, lang, fact)).collect())
}

fn suggest(site: &Site, lang: Lang, fact: Fact) -> Option<Item> {
    let Finding::Place { pose, tries, failures, success_rate, clear_pose, .. } = fact.finding
    else {
        return None;
    };
    let to = clear_pose
        .filter(|_| failures >= FEWEST_FAILURES && success_rate <= HIGHEST_SUCCESS_RATE)?;
    let [x, y] = [to.x, to.y].map(|metres| number(metres, 3));
    let to = contracts::Pose { x, y, ..to };
    let place = memory::place_at(&site.places, &fact.scope.map, pose)?;
    let (name, metres) = (site.name(&place.id, lang), number(pose.distance_to(to), 2));
    let domain = phrase!(lang, &format!("domain.{}", fact.scope.evidence_domain));
    Some(Item {
        id: item_id(&(&place.id, &fact.id)),
        origin: Origin::Suggested,
        text: domain
            + &phrase!(
                lang,
                "review.suggestion",
                place = name,
                failures = failures,
                tries = tries,
                metres = metres
            ),
        is_name: false,
        said: String::new(),
        count: failures,
        at: fact.updated_at,
        lesson: Some(Lesson::Move { place: place.id.clone(), from: place.pose, to }),
        meaning: None,
        action_ids: fact.action_ids,
    })
}
