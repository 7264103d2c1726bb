//! Groups tokens into clauses. A clause ends at a pause or a connective, or where a slot would be filled twice.

use super::clause::{Clause, Kind, TRAVEL};
use crate::Speed;
use crate::text::tokens::{Target, Token, words_in};
use crate::text::word::{DESTINATIONS, PADDING, PAUSES, SIDES, Word, Word::*, Words, shade, words};

const SLOTS: Words = SIDES.and(DESTINATIONS).and(words![Length, Angle, Number, Time, Little]);

pub(super) struct Sentence {
    pub clauses: Vec<Clause>,
    pub said: Words,
}

pub(super) fn clauses(tokens: &[Token]) -> Option<Sentence> {
    let said = words_in(tokens);
    // "你去厨房吗" asks; "你能去厨房吗" requests.
    let polite = |token: &Token| token.is(Modal, shade::POLITE) || token.is(Please, shade::POLITE);
    if said.any(words![Ma, QuestionMark]) && !tokens.iter().any(polite) {
        return None;
    }
    let mut splitter = Splitter::default();
    for (i, token) in tokens.iter().enumerate() {
        let next = tokens[i + 1..]
            .iter()
            .map(|token| token.word)
            .find(|&word| !PADDING.has(word) && word != More);
        splitter.take(token, next)?;
    }
    splitter.close();
    let Splitter { mut done, open } = splitter;
    // A sentence that breaks off ("go to the door, no") has not said what it wants.
    if open
        .marks
        .any(words![Not, Skip, No, Correct, Retract, Cancel, Before, After, Beforehand, Is])
        || open.link.has(Then) && done.last().is_some_and(|last| last.has(Correct))
        || open.link.has(But) && open.speed.is_none()
    {
        return None;
    }
    // "Reception next".
    if let [only] = &mut done[..]
        && open.link.has(Then)
    {
        only.link.add(Then);
    }
    if open.has(More) {
        done.push(open);
    } else if let Some(last) = done.last_mut() {
        last.marks = last.marks.and(open.marks.without(words![Lead]));
        last.speed = last.speed.or(open.speed);
    }
    Some(Sentence { clauses: done, said })
}

#[derive(Default)]
struct Splitter {
    done: Vec<Clause>,
    open: Clause,
}

impl Splitter {
    /// Ends the open clause. Marks with nothing to apply to wait for the next one.
    fn close(&mut self) {
        if !self.open.is_blank() {
            self.done.push(std::mem::take(&mut self.open));
        }
    }

    fn close_if(&mut self, condition: bool) {
        if condition {
            self.close();
        }
    }

    fn take(&mut self, token: &Token, next: Option<Word>) -> Option<()> {
        let word = token.word;
        let continues =
            next.is_some_and(|next| !PAUSES.has(next) && !words![And, Then, But, Le, Ma].has(next));
        let filled = self.open.has_slots();
        match word {
            // What may close a whole list says nothing of its last item.
            Filler if filled && [shade::FINAL, shade::SETS_OUT].contains(&token.value) => {
                return Some(());
            }
            Filler
                if self.open.is_blank()
                    && [shade::FINAL, shade::HESITATES].contains(&token.value) =>
            {
                self.open.marks.add(Aside)
            }
            Filler => {}
            _ if PADDING.has(word) => return Some(()),
            Ma => return (!continues).then_some(()),
            // 去不去 asks.
            Not if token.han && self.open.has_verb() && !filled => return None,
            _ if PAUSES.has(word) => {
                self.pause(next)?;
                match word {
                    Open => self.open.marks.add(Open),
                    Close => self.open.marks = self.open.marks.without(words![Open]),
                    _ => {}
                }
                return Some(());
            }
            And | Then | But => {
                self.close();
                self.open.link.add(word);
                return Some(());
            }
            Yes if !filled || !token.han && next.is_none() => return Some(()),
            Lead | Modal => self.close_if(filled && continues),
            // Chinese puts these before their clause; English may put them after it.
            First | Last | Earlier | More | Instead => self.close_if(
                filled
                    && continues
                    && (token.han || word == Last)
                    && (word != More
                        || self.open.has_verb()
                        || self.open.amount.is_some()
                        || !self.open.targets.is_empty() && next != Some(GoTo)),
            ),
            // 左边是厨房 describes.
            Is if !self.open.is_blank() && !self.open.has(Not) => return None,
            Before | After | Reorder | Correct | No | Retract | Cancel | Is => self.close(),
            Not | Skip => self
                .close_if(self.open.has_verb() || filled && !token.han || self.open.side.is_some()),
            Beforehand => {
                self.open.marks.add(if self.open.is_blank() { Earlier } else { Beforehand });
                self.close();
                return Some(());
            }
            Undo if token.value == shade::BACKS => self.open.marks.add(Backward),
            Again | Same | Undo | Shape | Farther | Each | For | Le | Around => {}
            Little => self.close_if(!self.open.targets.is_empty() && continues),
            Slow | Fast | Mps | RadPerS => return self.speed(token),
            Count => return self.open.count.replace(token.value).is_none().then_some(()),
            Go | Move | GoTo | To | Toward | At | From | Return | Via | Patrol | Arrive | Turn
            | Wait | Stop => {
                self.verb(token, next)?;
            }
            Halt if token.value != shade::ALARM => {
                self.close();
                self.open.marks.add(Stop);
            }
            // 往回 is against the last move, whichever way that went.
            Back if token.han => {
                self.side(word, next);
                self.open.marks.add(Opposite);
            }
            _ if SIDES.has(word) => self.side(word, next),
            _ if DESTINATIONS.has(word) => return self.target(token.target.clone()?),
            Length | Angle | Number | Scale | Time => return self.amount(word, token.value, next),
            _ => return None,
        }
        self.open.marks.add(word);
        Some(())
    }

    fn pause(&mut self, next: Option<Word>) -> Option<()> {
        let open = &self.open;
        if open.is_blank() && open.marks.any(words![Not, Skip]) {
            return None;
        }
        // "Go to, um, the kitchen".
        if !open.has_slots()
            && open.marks.any(words![GoTo, To, Patrol])
            && matches!(next, Some(Place | Comma))
            && !open.has(Back)
        {
            return Some(());
        }
        self.close();
        self.open.link.add(Comma);
        Some(())
    }

    fn speed(&mut self, token: &Token) -> Option<()> {
        let speed = match token.word {
            Slow => Speed::Slow,
            Fast => Speed::Fast,
            _ if token.value <= 0.0 => return None,
            Mps => Speed::Mps(token.value),
            _ => Speed::RadPerS(token.value),
        };
        match (self.open.speed, speed) {
            (Some(Speed::Mps(_) | Speed::RadPerS(_)), Speed::Mps(_) | Speed::RadPerS(_)) => {
                return None;
            }
            (Some(Speed::Slow | Speed::Mps(_) | Speed::RadPerS(_)), Speed::Slow | Speed::Fast) => {}
            _ => self.open.speed = Some(speed),
        }
        Some(())
    }

    fn verb(&mut self, token: &Token, next: Option<Word>) -> Option<()> {
        let (open, kind) = (&self.open, self.open.kind());
        let takes = |slots: Words| next.is_some_and(|next| slots.has(next));
        let ends = match (token.word, kind) {
            // "Wait at the door", "stop at the door"; but "turn left at the door" is a route.
            (At, Some(Kind::Rotation | Kind::Straight)) if takes(words![Place]) => return None,
            (At, Some(Kind::Trip)) if !open.marks.any(words![Wait, Stop]) => return None,
            (At, Some(Kind::Trip)) => true,
            // Before 在门口等我, 等一下 is "later".
            (At, Some(Kind::Pause))
                if token.han
                    && !open.has_slots()
                    && open.has(Wait)
                    && open.marks.any(words![Filler, Little]) =>
            {
                return None;
            }
            (At, _) => false,
            // 到了就左转.
            (Turn | Move, None) if open.has(Arrive) => true,
            (GoTo | To, Some(Kind::Pause))
                if open.has(Stop) && !open.has_slots() && token.value == shade::COMPLEMENT =>
            {
                false
            }
            // "Go to the kitchen stop" is an order to stop, but "到厨房停下" is a trip.
            (Stop, _) if !token.han && open.has_slots() && !takes(words![Time, For]) => {
                return None;
            }
            (Stop, _) if open.has(Stop) => return None,
            (Wait | Stop, Some(Kind::Trip)) => open.seconds.is_some() || open.has(Before),
            (Wait | Stop, Some(Kind::Pause)) => open.has_verb() && open.has_slots(),
            (Stop, Some(_)) if open.amount.is_some() => {
                self.close();
                self.open.link.add(Then);
                false
            }
            (Wait | Stop, _) => kind.is_some(),
            (Turn, Some(Kind::Rotation)) => {
                open.has(Turn)
                    && (open.side.is_some() && takes(SIDES)
                        || open.amount.is_some() && takes(SLOTS))
            }
            (Turn, Some(Kind::Straight)) => {
                open.amount.is_some() || open.side != Some(Back) || open.has_verb()
            }
            (Turn, _) => kind.is_some(),
            (Go | Move, Some(Kind::Straight)) => {
                let restates = open.amount.is_none() && next == open.side && !open.has_verb();
                open.side.is_some() && takes(SIDES) && !restates
                    || open.amount.is_some() && takes(SLOTS) && open.has_verb()
            }
            (_, Some(Kind::Trip)) => {
                takes(SLOTS.and(TRAVEL).without(words![There, Here]))
                    || words![Return, Via].has(token.word)
            }
            (_, Some(Kind::Straight)) => {
                open.amount.is_some() || open.side != Some(Back) && token.word != To
            }
            // 向左走 may mean sideways.
            (Go | Move, Some(Kind::Rotation)) if !open.has(Turn) && open.amount.is_none() => {
                takes(words![Angle]).then_some(false)?
            }
            (Return, None) => false,
            _ => kind.is_some(),
        };
        self.close_if(ends);
        Some(())
    }

    fn side(&mut self, side: Word, next: Option<Word>) {
        let open = &self.open;
        let turning = matches!(side, Left | Right);
        let clashes = match open.kind() {
            _ if open.side == Some(side) && open.amount.is_none() && !turning => false,
            // "Turn back to the left" only says which way.
            Some(Kind::Rotation) if matches!(open.side, Some(Back | Opposite)) && turning => false,
            _ if open.side.is_some() => true,
            Some(Kind::Trip) => {
                side != Back || next.is_some_and(|next| SLOTS.has(next) || next == To)
            }
            Some(Kind::Rotation) => {
                side == Forward || side == Backward && (open.amount.is_some() || open.has(Around))
            }
            Some(Kind::Straight) => turning,
            Some(Kind::Pause) => open.has_verb(),
            None => false,
        };
        self.close_if(clashes);
        self.open.side = Some(side);
    }

    fn target(&mut self, target: Target) -> Option<()> {
        let open = &mut self.open;
        if matches!(target, Target::Referred(There | Here))
            && !open.marks.any(TRAVEL.and(words![Go, Move]))
        {
            if target == Target::Referred(Here) && !open.has_verb() {
                return None;
            }
            // "Wait there", "从那里": where the robot will be anyway.
            open.marks = open.marks.without(words![At, From]).and(words![There]);
            return Some(());
        }
        // 朝门口开过去.
        if matches!(target, Target::Referred(There | Here)) && !open.targets.is_empty() {
            return Some(());
        }
        // "The kitchen door" is neither the kitchen nor the door.
        if !open.targets.is_empty() && !open.has(Patrol) {
            return None;
        }
        open.targets.push(target);
        Some(())
    }

    fn amount(&mut self, unit: Word, value: f64, next: Option<Word>) -> Option<()> {
        let open = &self.open;
        let side_follows = next.is_some_and(|next| SIDES.has(next));
        if unit == Time {
            let waits = open.marks.any(words![Wait, Stop]);
            // "前进一米五秒后左转".
            self.close_if(
                !waits
                    && next == Some(Then)
                    && (self.open.amount.is_some() || !self.open.targets.is_empty()),
            );
            return self.open.seconds.replace(value).is_none().then_some(());
        }
        let fits = match open.kind() {
            Some(Kind::Rotation) => unit != Length,
            Some(Kind::Straight) => unit != Angle || open.side == Some(Back),
            Some(Kind::Trip) => {
                open.marks.any(words![Wait, Patrol]) || unit == Angle && !open.has_verb()
            }
            Some(Kind::Pause) => unit == Number || unit == Scale,
            None => true,
        };
        if !fits || open.amount.is_some() {
            // "2 m forward 90° left" goes on; "turn left 2 m" makes no sense.
            if !side_follows || unit == Number {
                return None;
            }
            self.close();
        }
        // "Ten left" is what remains, not a turn.
        if unit == Number && side_follows && self.open.side.is_none() && !self.open.has_verb() {
            return None;
        }
        self.open.amount = Some((unit, value));
        Some(())
    }
}
