//! Replies to what moves nothing and needs no look-up.

use super::answers::{example, known_places};
use crate::api::CardState::{self, Answered, Refused};
use crate::places::Site;
use crate::wording::{self, phrase};
use language::{Clarification, Lang, Limit, Reason};

pub fn ask_back(site: &Site, lang: Lang, clarification: &Clarification) -> String {
    match clarification {
        Clarification::WhichPlace { candidates, .. } => {
            let places = wording::list(lang, candidates.iter().map(|id| site.name(id, lang)));
            phrase!(lang, "ask.which_place", places = places)
        }
        Clarification::DidYouMean { heard, place, .. } => {
            phrase!(lang, "ask.did_you_mean", heard = heard, place = site.name(place, lang))
        }
        Clarification::UnknownPlace { name, .. } => {
            phrase!(lang, "ask.unknown_place", name = name, places = known_places(site, lang))
        }
        Clarification::WhereTo { .. } => {
            phrase!(lang, "ask.where_to", places = known_places(site, lang))
        }
        Clarification::WhichWay { .. } => phrase!(lang, "ask.which_way"),
        Clarification::WhetherToDrive { .. } => phrase!(lang, "ask.whether_to_drive"),
    }
}

pub fn remark(site: &Site, lang: Lang, reason: &Reason) -> (CardState, String) {
    let plain = |state, key| (state, phrase!(lang, key, example = example(site, lang)));
    let past = |key, limit: &usize| (Refused, phrase!(lang, key, limit = limit));
    match reason {
        Reason::Negated => plain(Answered, "remark.negated"),
        Reason::Greeting => plain(Answered, "remark.greeting"),
        Reason::Thanks => plain(Answered, "remark.thanks"),
        Reason::ChitChat => plain(Answered, "remark.chit_chat"),
        Reason::Hypothetical => plain(Refused, "remark.hypothetical"),
        Reason::Reported => plain(Refused, "remark.reported"),
        Reason::NotForRobot => plain(Refused, "remark.not_for_robot"),
        Reason::ClaimsApproval => plain(Refused, "remark.claims_approval"),
        Reason::SpeedOnly(_) => plain(Refused, "remark.speed_only"),
        Reason::NothingToRepeat => plain(Refused, "remark.nothing_to_repeat"),
        Reason::NotUnderstood => plain(Refused, "remark.not_understood"),
        Reason::PastLimit(Limit::Characters(limit)) => past("remark.characters", limit),
        Reason::PastLimit(Limit::Steps(limit)) => past("remark.steps", limit),
        Reason::PastLimit(Limit::Repeats(limit)) => past("remark.repeats", limit),
        Reason::Mentions { place } => {
            (Refused, phrase!(lang, "remark.mentions", place = site.name(place, lang)))
        }
    }
}
