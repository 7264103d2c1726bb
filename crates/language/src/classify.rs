//! Says what a sentence is when it is neither a command nor a stop. Nothing here can move the robot.

use crate::text::tokens::{Target, Token, words_in};
use crate::text::word::{PADDING, PAUSES, SIDES, Word::*, words};
use crate::{Question, Reading, Reason, Speed};

pub(crate) fn other(tokens: &[Token]) -> Reading {
    let said = words_in(tokens);
    let content = said.without(PADDING.and(PAUSES).and(words![Lead, Le]));
    let place = only_place(tokens);
    if content.any(words![Yes, Is, GoAhead])
        && content.within(words![Yes, Is, GoAhead, Go])
        && !said.has(QuestionMark)
    {
        return Reading::Confirm(true);
    }
    if content.any(words![No, Not]) && content.within(words![No, Not, Correct]) {
        return Reading::Confirm(false);
    }
    if !said.has(Device)
        && let Some(question) = question(tokens, place.clone())
    {
        return Reading::Question(question);
    }
    let moves = said.any(words![Go, Move, GoTo, Turn, Return, Patrol, Via, Toward, To, Charger]);
    let asks = said.any(words![Wh, WhereIs, HowFar])
        || said.any(words![Ma, QuestionMark]) && !said.any(words![Modal, Please]);
    // Nobody is to be found where they are not, or have left.
    let place = place.filter(|_| !said.any(words![Not, From, Left]) || asks);
    Reading::NoMotion(match place {
        _ if said.has(Approval) => Reason::ClaimsApproval,
        Some(place) if said.has(At) && !moves && !said.any(words![If, Not]) && said.has(Remark) => {
            Reason::Mentions { place }
        }
        _ if said.has(Device) && !said.any(words![GoTo, Return]) && (place.is_none() || !asks) => {
            Reason::NotForRobot
        }
        _ if said.has(If) => Reason::Hypothetical,
        _ if said.has(Said) => Reason::Reported,
        _ if said.has(Not)
            && said.any(SIDES.and(words![Go, Move, GoTo, Turn, Return, Stop, Halt])) =>
        {
            Reason::Negated
        }
        Some(place) if asks || !moves || said.has(Past) || said.has(Le) && said.has(Remark) => {
            Reason::Mentions { place }
        }
        _ if said.has(Past) && moves => Reason::Reported,
        _ if said.has(Retract) => Reason::Negated,
        _ if content.any(words![Slow, Fast])
            && content.within(words![Slow, Fast, Go, Move, Little, More, Modal, Ma]) =>
        {
            Reason::SpeedOnly(if said.has(Slow) { Speed::Slow } else { Speed::Fast })
        }
        _ if !content.within(words![Chat, Yes, Remark, Me, Ma]) => Reason::NotUnderstood,
        _ if said.has(Thanks) => Reason::Thanks,
        _ if said.has(Greeting) => Reason::Greeting,
        _ if said.has(Chat) || content.within(words![]) => Reason::ChitChat,
        _ => Reason::NotUnderstood,
    })
}

fn only_place(tokens: &[Token]) -> Option<String> {
    let mut ids = tokens.iter().flat_map(|token| match &token.target {
        Some(Target::Named(ids)) => &ids[..],
        _ => &[],
    });
    let first = ids.next()?;
    ids.all(|id| id == first).then(|| first.clone())
}

fn question(tokens: &[Token], place: Option<String>) -> Option<Question> {
    let said = words_in(tokens);
    let plain = [
        (WhyFailed, Question::WhyFailed),
        (ListPlaces, Question::ListPlaces),
        (Abilities, Question::Abilities),
        (LastAction, Question::LastAction),
        (Battery, Question::Battery),
        (Arrived, Question::Arrived),
        (WhereAreYou, Question::WhereAreYou),
        (Status, Question::Status),
    ];
    let unknowns = tokens.iter().filter(|token| token.word == Unknown).count();
    if let Some((_, question)) =
        plain.into_iter().find(|&(word, _)| said.has(word) && (unknowns <= 1 || word == WhyFailed))
    {
        return Some(question);
    }
    let asks = said.any(words![Ma, QuestionMark]);
    match place {
        Some(place) if said.has(HowFar) => Some(Question::DistanceTo { place }),
        Some(place) if said.has(WhereIs) => Some(Question::WhereIs { place }),
        _ if asks && unknowns == 0 && (said.has(Arrive) || said.has(GoTo) && said.has(Le)) => {
            Some(Question::Arrived)
        }
        None if said.has(WhereIs) && said.has(Lead) && unknowns == 0 => Some(Question::WhereAreYou),
        _ => None,
    }
}
