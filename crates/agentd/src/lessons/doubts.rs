//! Sentences that the grammar missed, with what the talk after each showed it to mean.

use super::{Item, Lesson, Origin, item_id};
use crate::api::Card;
use language::{Clarification, Reading, Step, normal_form};
use std::collections::HashMap;

/// A later message is about something else.
const FOLLOW_UP_WITHIN_MS: i64 = 60_000;

/// Each exchange is a missed card and the cards after it. Exchanges and items are newest first.
pub fn items(exchanges: &[Vec<Card>]) -> Vec<Item> {
    let (mut items, mut positions) = (Vec::<Item>::new(), HashMap::new());
    for item in exchanges.iter().filter_map(|exchange| read(exchange)) {
        let position = *positions.entry(item.id.clone()).or_insert(items.len());
        match items.get_mut(position) {
            None => items.push(item),
            Some(known) if known.lesson.is_none() && item.lesson.is_some() => {
                *known = Item { count: known.count + 1, at: known.at, ..item };
            }
            Some(known) => known.count += 1,
        }
    }
    items
}

fn read(exchange: &[Card]) -> Option<Item> {
    let (missed, later) = exchange.split_first()?;
    let soon = later.iter().take_while(|card| card.at.0 - missed.at.0 <= FOLLOW_UP_WITHIN_MS);
    let next = soon.into_iter().find(|card| card.understood.reading != Reading::Confirm(false));
    let agreed = next.is_some_and(|card| card.understood.answers.as_ref() == Some(&missed.id));
    let then =
        next.filter(|card| card.understood.model.is_none()).map(|card| &card.understood.reading);

    let text = &missed.text;
    let phrase =
        |reading: &Reading| Some(Lesson::Phrase { text: text.clone(), reading: reading.clone() });
    let (subject, origin, lesson) = match (&missed.understood.reading, then) {
        (Reading::Ask(Clarification::DidYouMean { heard: name, place, .. }), _) => {
            let meant = then.and_then(only_place);
            let origin = if meant == Some(place) { Origin::Confirmed } else { Origin::Corrected };
            (name, origin, meant.map(|place| alias(place, name)))
        }
        (Reading::Ask(Clarification::UnknownPlace { name, .. }), _) => {
            (name, Origin::Corrected, then.and_then(only_place).map(|place| alias(place, name)))
        }
        (offered @ Reading::Plan(_), _) if agreed => (text, Origin::Confirmed, phrase(offered)),
        (stop @ Reading::Stop { .. }, _) => (text, Origin::Missed, phrase(stop)),
        (_, Some(meant @ (Reading::Plan(_) | Reading::Stop { .. }))) => {
            (text, Origin::Corrected, phrase(meant))
        }
        _ => (text, Origin::Missed, None),
    };
    let is_name = matches!(missed.understood.reading, Reading::Ask(_));
    Some(Item {
        id: item_id(&(is_name, normal_form(subject))),
        origin: if lesson.is_some() { origin } else { Origin::Missed },
        text: subject.clone(),
        is_name,
        said: text.clone(),
        count: 1,
        at: missed.at,
        lesson,
        meaning: None,
        action_ids: Vec::new(),
    })
}

fn alias(place: &str, name: &str) -> Lesson {
    Lesson::Alias { place: place.into(), name: name.into() }
}

pub fn only_place(reading: &Reading) -> Option<&String> {
    match reading {
        Reading::Plan(plan) => match &plan.steps[..] {
            [Step::Goto { place }] => Some(place),
            _ => None,
        },
        _ => None,
    }
}
