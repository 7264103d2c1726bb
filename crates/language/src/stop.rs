//! Finds a stop, also among words that nobody knows. A stop word counts unless it sits in a known trap.

use crate::text::tokens::{Target, Token, words_in};
use crate::text::word::{PADDING, PAUSES, STOPS, Word, Word::*, Words, shade, words};
use crate::{Context, Reading, Step};

/// How far from a stop word a trap is looked for. It keeps the work linear in an over-long text.
const REACH: usize = 16;

const MOTION: Words = words![
    Go, Move, GoTo, Turn, Forward, Backward, Back, Left, Right, Return, More, Farther, GoAhead
];

/// The most unknown words in a sentence where a weak stop word still counts.
const MAX_UNREAD: usize = 4;
const UNREAD: Words = words![Unknown, Hedge];

pub(crate) fn find(tokens: &[Token], context: &Context) -> Option<Reading> {
    let (mut found, mut emergency) = (false, false);
    let mut commanded = false;
    // With nothing under way, "enough" or 不去了 deep in other talk belongs to that talk.
    let chatting = context.plan().is_none()
        && tokens.iter().filter(|token| UNREAD.has(token.word)).count() > MAX_UNREAD;
    for segment in tokens.split(|token| PAUSES.has(token.word)) {
        // Set off and plain, it is an order whatever else is said.
        let chatting = chatting && words_in(segment).any(UNREAD.and(words![Me]));
        for (i, token) in segment.iter().enumerate() {
            let (before, after) = (
                &segment[i.saturating_sub(REACH)..i],
                &segment[i + 1..segment.len().min(i + REACH)],
            );
            let stops = match token.word {
                Not | Skip | Cancel | Retract | Wait if chatting => false,
                Not | Skip => calls_off(before, after, context),
                // "去厨房，算了" takes back its own words, and stops only what may be running.
                Retract if commanded && context.plan().is_none() => false,
                Cancel if token.value == shade::PROTEST && context.plan().is_none() => false,
                word => STOPS.has(word) && !is_trap(before, token, after, context),
            };
            found |= stops;
            emergency |= stops && token.word == Emergency;
            commanded |= MOTION.has(token.word);
        }
    }
    // "No no no!" at a robot that may be moving.
    let said = words_in(tokens);
    let insists = tokens.iter().filter(|token| words![No, Not].has(token.word)).count() > 1
        || tokens.iter().any(|token| {
            token.word == Not && (!token.han && !said.has(Filler) || context.plan().is_some())
        });
    let misled = context.plan().is_some()
        && said.has(Correct)
        && said.within(PADDING.and(PAUSES).and(words![No, Correct]));
    let protests = insists && said.within(PADDING.and(PAUSES).and(words![No, Not]));
    let careful = |token: &Token| token.is(Slow, shade::CAREFUL);
    let warns = tokens.first().is_some_and(careful)
        && tokens.get(1).is_some_and(|next| PAUSES.has(next.word))
        || tokens.iter().any(careful)
            && !chatting
            && !said.any(MOTION.and(words![Device, Wh, Place]));
    (found || warns || misled || protests && context.pending().is_none())
        .then_some(Reading::Stop { emergency })
}

/// Whether the only time named is a figure of speech: "hold still a sec", "freeze a minute".
pub(crate) fn is_offhand_pause(text: &str, tokens: &[Token]) -> bool {
    let mut times = tokens.iter().filter(|token| token.word == Time);
    let (Some(time), None) = (times.next(), times.next()) else { return false };
    let initial = text.chars().nth(time.span.start).map(|c| c.to_ascii_lowercase());
    let said = words_in(tokens);
    time.value == 1.0 && matches!(initial, Some('a' | 'o'))
        || time.value == 60.0 && initial == Some('a') && !said.any(words![For, More, Correct])
}

fn is_trap(before: &[Token], stop: &Token, after: &[Token], context: &Context) -> bool {
    let skipped = PADDING.and(words![Lead, Modal, More]);
    let previous = before
        .iter()
        .rev()
        .map(|token| token.word)
        .find(|&word| !skipped.has(word) && word != Earlier);
    let mut following = after.iter().filter(|token| !PADDING.has(token.word) && token.word != For);
    let next = following.next();
    let (earlier, later) = (words_in(before), words_in(after));
    let around = earlier.and(later);
    if stop.is(Wait, shade::TIMED)
        || previous == Some(Not)
        || previous == Some(Place) && earlier.has(Not) && earlier.has(At)
    {
        return true;
    }
    if stop.is(Halt, shade::ALARM) {
        return false;
    }
    let weak = words![Cancel, Retract, Wait].has(stop.word);
    let unknowns = before.iter().chain(after).filter(|token| UNREAD.has(token.word)).count();
    let tolerated = match (stop.word, previous) {
        // To a robot that may be moving, a doubtful stop is a stop.
        _ if context.plan().is_some() && (stop.word != Wait || stop.span.len() > 1) => REACH,
        (Cancel, _) => 1 + usize::from(stop.han),
        (Wait, _) if stop.han && next.is_none() && !after.is_empty() => 2,
        (Wait, None) if stop.han && after.first().is_some_and(|next| next.word == Filler) => 2,
        (_, None) if stop.span.len() > 1 => 1 + usize::from(stop.han),
        _ => 0,
    };
    // "I will wait" and "he had enough" tell of someone else.
    let narrated = context.plan().is_none()
        && (earlier.has(Hedge)
            || earlier.has(Past) && stop.word == Wait
            || stop.word == Wait
                && stop.span.len() == 1
                && after.first().is_some_and(|next| words![Me, Lead].has(next.word))
            || stop.word == Wait
                && next.is_some()
                && before.first().is_some_and(|first| first.is(Me, shade::SUBJECT)));
    if weak && (narrated || unknowns > tolerated || around.any(words![Other, Device, Wh, If]))
        || stop.word == Wait && around.has(Time)
    {
        return true;
    }
    // "Stop! Stop the…" and "快停" leave no doubt.
    let urgent = before.last().is_some_and(|token| token.is(Please, shade::URGENT));
    if urgent && !object(stop, after).has(Device)
        || next.is_some_and(|next| words![Stop, Halt].has(next.word))
    {
        return false;
    }
    let own_clause = || after.iter().take_while(|token| token.word != Lead);
    let asks_later = stop.han && own_clause().any(|t| words![Wh, WhereIs].has(t.word));
    // "Why are you still moving stop" has finished its question.
    let question_over = next.is_none()
        && before
            .last()
            .is_some_and(|last| MOTION.and(words![Ma, Le, Unknown, Please]).has(last.word));
    let asks = earlier.any(words![Wh, WhereIs, WhyFailed]) && !question_over
        || asks_later
        || own_clause().take_while(|token| token.word != Me).any(|token| token.word == Ma)
            && !around.any(words![Modal, Please]);
    let fronted = stop.han && earlier.has(Device) && earlier.has(Escort);
    let moves_too = later.has(And) && later.any(MOTION);
    let elsewhere =
        object(stop, after).has(Device) && !moves_too || fronted || previous == Some(Device);
    let at_a_place = words![Stop, Wait].has(stop.word)
        && next.is_some_and(|next| next.word == At || next.is(GoTo, shade::COMPLEMENT))
        && following.next().is_some_and(|place| {
            place.word == Place || place.word == Unknown && context.plan().is_none()
        });
    // 雨停了 has a subject of their own.
    let happened = stop.han
        && stop.word == Stop
        && next.is_some_and(|next| next.word == Le)
        && previous.is_some_and(|word| words![Unknown, Remark].has(word))
        && !around.any(words![Modal, Lead, Please, Filler, Escort, First])
        && context.plan().is_none();
    // "What part of stop don't you understand?" is no question to a robot that may be moving.
    asks && (context.plan().is_none() || earlier.has(WhyFailed) || later.has(Le))
        || elsewhere
        || happened
        || at_a_place
        || earlier.has(If) && earlier.has(Said)
        || earlier.has(Past) && later.has(Le)
}

/// The words that may name what is to be stopped: those up to the start of another clause.
fn object(stop: &Token, after: &[Token]) -> Words {
    let opens_clause = |token: &Token| {
        words![Lead, Purpose, Wait, Before, Then, And, Not, If, Le, Please, Wh].has(token.word)
            && !token.is(Please, shade::POLITE)
            || words![Remark, Me].has(token.word) && token.value == shade::COPULA
            || token.is(Remark, shade::PREDICATE)
            || token.is(Filler, shade::FINAL)
    };
    let paused = stop.han
        && after
            .first()
            .is_some_and(|next| next.han && next.span.start > stop.span.end && next.word != Device);
    words_in(
        &after
            [..if paused { 0 } else { after.iter().position(opens_clause).unwrap_or(after.len()) }],
    )
}

/// "别再往前了", "don't go any further", or a ban on the very thing that the robot was last told to do.
fn calls_off(before: &[Token], after: &[Token], context: &Context) -> bool {
    let said = words_in(before).and(words_in(after));
    // 去不去 asks.
    let asks = before
        .last()
        .zip(after.first())
        .is_some_and(|(a, b)| a.han && a.word == b.word && a.span.end + 1 == b.span.start);
    let running = context.plan().map_or(&[][..], |plan| &plan.steps);
    let bare = said.within(PADDING.and(words![Le, Correct]));
    if bare && !running.is_empty() {
        return true;
    }
    let requests = said.has(Modal) && !running.is_empty();
    if asks
        || said.has(Ma) && !requests
        || said.any(words![Device, Wh, If, Past, Said])
        || after.first().is_none_or(|next| STOPS.has(next.word))
    {
        return false;
    }
    let unknowns = after.iter().filter(|token| token.word == Unknown).count();
    let banned = |step: &Step| before.iter().chain(after).any(|token| names(token, step));
    let ended = said.any(words![Le, More, Farther])
        || after.last().is_some_and(|last| last.is(Filler, shade::FINAL));
    let nowhere = said.without(PADDING).within(words![Go, Move, Lead, First]);
    let no_longer = (ended || nowhere || !running.is_empty())
        && words_in(after).any(MOTION.without(words![More]));
    running.iter().any(banned)
        || no_longer
            && !said.has(Place)
            && (!running.is_empty() || unknowns <= if said.has(GoTo) { 0 } else { 4 })
}

fn names(token: &Token, step: &Step) -> bool {
    use crate::{MoveDirection as Way, TurnDirection as Side};
    let is = |words: &[Word]| words.contains(&token.word);
    match step {
        Step::Goto { place } => {
            is(&[There]) || matches!(&token.target, Some(Target::Named(ids)) if ids.contains(place))
        }
        Step::Move { direction: Way::Forward, .. } => is(&[Forward]),
        Step::Move { .. } => is(&[Backward, Back]),
        Step::Turn { direction: Side::Left, .. } => is(&[Left]),
        Step::Turn { direction: Side::Right, .. } => is(&[Right]),
        Step::Turn { .. } => is(&[Turn]),
        _ => false,
    }
}
