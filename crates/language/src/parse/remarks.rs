//! Sets aside remarks that cannot change the command beside them.

use super::statement::is_statement;
use crate::text::tokens::{Target, Token, word_at, words_in};
use crate::text::word::{DESTINATIONS, PADDING, PAUSES, SIDES, Word::*, Words, shade, words};

/// The most tokens of a remark that has no pause to set it off.
const MAX_RUN_ON: usize = 16;
const CHATTER: Words = words![Remark, Me, Le, Is, For, Little].and(PADDING);

const ACTIONS: Words =
    SIDES.and(words![Go, Move, GoTo, Turn, Return, Patrol, Wait, Charger, Place]);

/// The place that a remark in the same sentence named.
#[derive(Debug, Clone)]
pub(super) struct Mention {
    pub place: Option<String>,
    /// "I am in the kitchen", so that "come here" has a meaning.
    pub speaker_is_there: bool,
}

pub(super) fn set_aside(tokens: &[Token]) -> Option<(Vec<Token>, Option<Mention>)> {
    // 没电了就去充电 and 没电了再去充电 are rules for later.
    let leads_to_trip =
        |token: &Token| token.is(Filler, shade::THEREUPON) || words![Then, More].has(token.word);
    if let Some(i) = tokens.iter().position(|token| {
        !PADDING.has(token.word) && token.word != Lead || token.is(Filler, shade::THEREUPON)
    }) && words_in(&tokens[..i]).has(Aside)
        && tokens[i..]
            .iter()
            .find(|token| token.word != Comma && token.word != Lead)
            .is_some_and(leads_to_trip)
        && words_in(tokens).any(words![Place, Charger])
    {
        return None;
    }
    let (mut kept, mut mention) = (Vec::with_capacity(tokens.len()), None);
    let mut segments = tokens
        .split_inclusive(|token| PAUSES.has(token.word))
        .flat_map(unpunctuated)
        .filter(|part| !part.is_empty())
        .peekable();
    let mut reason_due = false;
    // The words of the remarks that were known only by their form.
    let (mut unread, mut interrupted) = (Words::default(), false);
    while let Some(segment) = segments.next() {
        let is_reason = std::mem::replace(
            &mut reason_due,
            segment[segment.len() - 1].is(Comma, shade::BECAUSE),
        );
        let next = segments.peek().map(|next| &next[0]);
        let addressed = next.is_some_and(|next| {
            matches!(next.word, Lead | Escort) || next.is(Please, shade::POLITE)
        });
        let known = is_remark(segment, addressed)
            || segments.peek().is_some_and(|next| is_endorsed(segment, next));
        // After a command, a word that nobody knows may take it back, unless "because" or "so that" says what it is for.
        let precedes = !words_in(&kept).any(ACTIONS);
        let may_retract = !precedes && !is_reason && words_in(segment).has(Unknown);
        if !known && (may_retract || !is_statement(segment, precedes)) {
            if is_reason && !words_in(segment).within(PADDING.and(PAUSES)) {
                return None;
            }
            // Between two commands, words that nobody knows may take the first one back.
            if interrupted && words_in(segment).any(ACTIONS) {
                return None;
            }
            kept.extend_from_slice(segment);
            continue;
        }
        kept.extend(
            segment.last().filter(|last| PAUSES.has(last.word) && !kept.is_empty()).cloned(),
        );
        if segments
            .peek()
            .is_some_and(|next| next.iter().take(2).any(|token| token.is(Filler, shade::THEREUPON)))
        {
            return None;
        }
        // "客人到了，再去前台" sets a condition.
        let leads_on = next.is_some_and(|next| next.word == Then || next.word == More && next.han);
        if kept.is_empty() && leads_on && words_in(segment).any(words![Arrive, Le, Place]) {
            return None;
        }
        if !known {
            interrupted |= words_in(&kept).any(ACTIONS);
            unread = unread.and(words_in(segment));
        }
        for (i, token) in segment.iter().enumerate() {
            if let Some(Target::Named(ids)) = &token.target {
                let clear = ids.len() == 1 && mention.is_none() && (known || locates(segment, i));
                let place = ids.first().filter(|_| clear).cloned();
                let speaker_is_there =
                    segment.windows(2).any(|pair| pair[0].word == Me && pair[1].word == At);
                mention = Some(Mention { place, speaker_is_there });
            }
        }
    }
    if unread == Words::default() {
        return Some((kept, mention));
    }
    // Beside words that nobody knows, "again" or "go back" may be about anything, and "there" anywhere.
    let said = words_in(&kept);
    // Several ways and no amount are directions for a walker.
    let ways = kept.iter().filter(|token| SIDES.and(words![Around]).has(token.word)).count();
    let explicit = said.any(words![Place, There, Here, Length, Angle, Time])
        || said.has(Charger) && said.any(words![Go, GoTo, Return, Lead, Please])
        || !unread.has(Device) && ways == 1 && said.any(words![Move, Turn, Little]);
    // "Wrap up at the door, but begin with the kitchen" may have named a step.
    let ordered = unread.has(Place) && said.any(words![But, Last, Earlier]);
    (explicit && !ordered)
        .then(|| (kept, mention.or(Some(Mention { place: None, speaker_is_there: false }))))
}

/// 阿姨叫你去厨房呢，去吧: somebody's wish, which the speaker then makes an order.
fn is_endorsed(wish: &[Token], next: &[Token]) -> bool {
    let (wished, then) = (words_in(wish), words_in(next).without(PADDING.and(PAUSES)));
    wish[0].is(Remark, shade::PERSON)
        && wish.iter().any(|token| token.is(Lead, shade::CAUSATIVE))
        && wished.within(PADDING.and(PAUSES).and(words![Remark, Lead, GoTo, Place, Suffix, Ma]))
        && then.has(GoTo)
        && then.within(words![GoTo, There, Lead])
}

/// Whether the place at `i` is where the statement puts its subject, rather than a landmark: "behind the kitchen".
fn locates(statement: &[Token], i: usize) -> bool {
    let previous = statement[..i].iter().rfind(|token| !PADDING.has(token.word));
    let whole = statement.get(i + 1).is_none_or(|next| {
        !words![Unknown, Remark, Device, Front, Rear].has(next.word)
            || next.word == Remark
                && [shade::COPULA, shade::PREDICATE, shade::ASPECT].contains(&next.value)
    });
    whole
        && !words_in(statement).has(Past)
        && previous.is_none_or(|previous| previous.word == At)
        && statement.iter().filter(|token| token.word == At).count() <= 1
}

/// Dictation leaves pauses out, so a remark may run straight into a command or out of one.
fn unpunctuated(segment: &[Token]) -> [&[Token]; 3] {
    let stands_apart = |part, precedes| is_remark(part, false) || is_statement(part, precedes);
    if is_remark(segment, false) {
        return [segment, &[], &[]];
    }
    let cuts = |part: &[Token]| 1..part.len().min(MAX_RUN_ON);
    let start = cuts(segment)
        .rfind(|&i| opens_command(&segment[..i], &segment[i]) && stands_apart(&segment[..i], true));
    let (head, rest) = segment.split_at(start.unwrap_or(0));
    let end = cuts(rest)
        .map(|i| rest.len() - i)
        .rfind(|&i| opens_remark(&rest[..i], &rest[i..]) && stands_apart(&rest[i..], false));
    let (command, tail) = rest.split_at(end.unwrap_or(rest.len()));
    [head, command, tail]
}

/// Whether `remark` is complete, so that it cannot be the subject of `next`.
fn opens_command(remark: &[Token], next: &Token) -> bool {
    // 让你 and 叫你 may be what the remark reports.
    if next.is(Lead, shade::CAUSATIVE) {
        return false;
    }
    let last = &remark[remark.len() - 1];
    let addressed = words![Lead, Please, Modal, Escort].has(next.word);
    if last.han {
        let spaced = |a: &Token, b: &Token| a.span.end < b.span.start;
        let paused =
            spaced(last, next) && !remark.windows(2).any(|pair| spaced(&pair[0], &pair[1]));
        let ended = words![Le, Ma].has(last.word) || last.is(Filler, shade::FINAL);
        let you = next.word == Lead || next.is(Please, shade::POLITE);
        return paused || addressed && ended || you && words![Place, Suffix].has(last.word);
    }
    let ended = words![Place, Here, There].has(last.word)
        || last.is(Remark, shade::PREDICATE)
        || last.is(Unknown, shade::INFLECTED)
        || next.is(Please, shade::POLITE);
    ended
        && remark.iter().any(is_copula)
        && (next.word == Please
            || words![Go, GoTo, Move, Turn, Return].has(next.word) && next.value != shade::GERUND)
}

fn opens_remark(command: &[Token], remark: &[Token]) -> bool {
    let done = command.iter().rfind(|token| !PADDING.has(token.word));
    let complete = done.is_some_and(|last| {
        DESTINATIONS.and(SIDES).and(words![Length, Angle, Little, Around]).has(last.word)
    });
    let first = &remark[0];
    let subject = first.word == Me || first.is(Remark, shade::PERSON);
    complete
        && if first.han {
            command[command.len() - 1].span.end < first.span.start
                || subject && done.is_some_and(|last| last.word != Place || first.word == Me)
        } else {
            (subject || first.word == Article || is_copula(first) && first.span.len() > 3)
                && remark.iter().any(is_copula)
        }
}

fn is_copula(token: &Token) -> bool {
    words![Remark, Me].has(token.word) && token.value == shade::COPULA
}

/// A stretch between pauses that only describes people and things: "a guest is waiting at the door".
fn is_remark(segment: &[Token], robot_addressed_next: bool) -> bool {
    let words = words_in(segment);
    let mut allowed = words![
        Place, At, To, Suffix, Lead, There, Here, Purpose, Arrive, And, Ma, Comma, Open, Close,
        Yes, Charger
    ];
    let mut content =
        segment.iter().filter(|token| !PADDING.and(PAUSES).has(token.word) && token.word != Lead);
    let Some(opener) = content.next() else { return false };
    // Without a predicate it may be one more destination, which must not be dropped: "the kitchen, the loading bay".
    let predicate = |token: &Token| token.is(Remark, shade::PREDICATE);
    let states = words
        .any(words![Le, Ma, At, Is, Arrive, Purpose, Lead, For, Here, Wait, GoTo, Go])
        || segment.iter().any(is_copula)
        || content.clone().next().map_or(predicate(opener), |_| content.clone().any(predicate));
    // 等 with a person is a reason, but with a time or an arrival it is a step or a condition.
    let someone = opener.word == Me
        || opener.is(Remark, shade::PERSON)
        || opener.is(Remark, shade::COPULA)
        || opener.word == Remark && words.has(At);
    let interrupts = segment
        .iter()
        .rfind(|token| !PADDING.and(PAUSES).has(token.word))
        .is_some_and(|last| last.is(Wait, 0.0));
    if someone && !interrupts
        || (0..segment.len()).any(|i| {
            segment[i].word == Wait && matches!(word_at(segment, i + 1), Some(Lead | Ma | At))
        })
    {
        allowed.add(Wait);
    }
    // 客人要去厨房 is somebody else's trip, as long as what follows is clearly the robot's.
    let others_trip = robot_addressed_next
        && (opener.word == Me || opener.is(Remark, shade::PERSON))
        && !words.has(Lead);
    if others_trip {
        allowed = allowed.and(words![Go, GoTo]);
    }
    let denies = segment.iter().any(|token| token.is(Ma, shade::NEGATING));
    if segment.windows(2).all(|pair| pair[0].word != Number || pair[1].word == Remark)
        && word_at(segment, segment.len() - 1) != Some(Number)
    {
        allowed.add(Number);
    }
    // "The note: go to the door" quotes.
    let quotes = segment.last().is_some_and(|last| last.is(Comma, shade::COLON));
    let sends = segment
        .windows(2)
        .any(|pair| pair[0].word == To && matches!(pair[1].word, Place | Article))
        && words.has(Place);
    words.within(CHATTER.and(allowed))
        && (words.any(words![Remark, Me])
            || opener.word == Purpose && opener.value != shade::WAIT_FOR_ME && !words.has(Place))
        && states
        && !(denies || quotes || sends && !others_trip)
        && !matches!(opener.word, Arrive | And | Is | Wait | To | At | Charger)
        && !(opener.word == Purpose && words.has(Place))
}
