//! Joins numbers and units into amounts (metres, degrees, seconds) and coordinates.

use std::f64::consts::TAU;

use super::tokens::{Target, Token, word_at};
use super::word::{Word, Word::*, shade, words};

/// Reads "1. … 2. …" as "then … then …".
pub(super) fn unnumber(tokens: &mut [Token]) {
    let mut item = 1.0;
    for i in 0..tokens.len() {
        let numbered = tokens[i].is(Number, item)
            && matches!(word_at(tokens, i + 1), Some(Comma | Close))
            && !matches!(word_at(tokens, i + 2), None | Some(Number | Minus));
        if numbered {
            (tokens[i].word, item) = (Then, item + 1.0);
        } else if i == 0 {
            return;
        }
    }
}

pub(super) fn group(tokens: &[Token]) -> Vec<Token> {
    let mut grouped: Vec<Token> = Vec::with_capacity(tokens.len());
    let (mut i, mut last_unit) = (0, None);
    while i < tokens.len() {
        let mut reader = Reader { tokens, at: i };
        let before = grouped.last().map(|token| token.word);
        let mut token = tokens[i].clone();
        if let Some(pose) = reader.attempt(|reader| reader.pose(before)) {
            (token.word, token.target) = (Place, Some(pose));
        } else if let Some(count) = reader.attempt(Reader::multiplier) {
            (token.word, token.value) = (Count, count);
        } else if let Some((word, value)) = reader.attempt(Reader::rate_or_amount) {
            if tokens[i..reader.at].iter().any(|token| token.word == More) {
                grouped.push(Token { word: More, ..token.clone() });
            }
            (token.word, token.value) = (word, value);
            let corrects = grouped
                .iter()
                .rfind(|t| !words![Comma, Filler].has(t.word))
                .is_some_and(|t| words![Correct, No, Not, Is].has(t.word));
            // In "forward 1 m, left 45, no, 30" the metres belong to another step.
            let mut since =
                grouped.iter().rev().take_while(|t| !words![Length, Angle, Time].has(t.word));
            let lends = |unit| {
                unit == Angle || !since.clone().any(|t| words![Turn, Left, Right].has(t.word))
            };
            let corrects = corrects
                && last_unit.is_some_and(|(unit, _)| lends(unit))
                && !since.any(|t| t.word == Number);
            match last_unit {
                // "Wait a minute, no, two".
                Some((word, size)) if token.word == Number && corrects => {
                    (token.word, token.value) = (word, value * size)
                }
                // After centimetres, a bare 5 is not five metres.
                Some((Length, size)) if token.word == Number && size != 1.0 && value <= 5.0 => {
                    token.word = Other
                }
                _ => {}
            }
            let unit = tokens[i..reader.at]
                .iter()
                .find(|unit| words![Metres, Degrees, Seconds].has(unit.word));
            last_unit = unit.map(|unit| (word, unit.value)).or(last_unit);
        } else {
            reader.at += 1;
        }
        token.span.end = tokens[reader.at - 1].span.end;
        grouped.push(token);
        i = reader.at;
    }
    grouped
}

/// Drops the noise that converting units leaves in the last digits.
fn tidy(value: f64) -> f64 {
    (value * 1e9).round() / 1e9
}

struct Reader<'a> {
    tokens: &'a [Token],
    at: usize,
}

impl<'a> Reader<'a> {
    fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.at;
        rule(self).or_else(|| {
            self.at = start;
            None
        })
    }

    fn take(&mut self, word: Word) -> Option<&'a Token> {
        let token = self.tokens.get(self.at).filter(|token| token.word == word)?;
        self.at += 1;
        Some(token)
    }

    fn signed(&mut self) -> Option<f64> {
        let sign = if self.take(Minus).is_some() { -1.0 } else { 1.0 };
        Some(sign * self.take(Number)?.value)
    }

    /// "2", "two and a half", "three quarters of a", "half a".
    fn number(&mut self) -> Option<f64> {
        let whole = self.attempt(Self::signed);
        if let Some(whole) = whole
            && let Some(part) =
                self.take(AndHalf).map(|_| 0.5).or_else(|| self.attempt(Self::decimal_comma))
        {
            return Some(whole + part.copysign(whole));
        }
        let Some(fraction) = self.take(Fraction) else { return whole };
        self.take(Article);
        Some(whole.unwrap_or(1.0) * fraction.value)
    }

    /// "x3".
    fn multiplier(&mut self) -> Option<f64> {
        self.take(X)?;
        Some(self.take(Number)?.value)
    }

    /// The ",5" of "1,5 m".
    fn decimal_comma(&mut self) -> Option<f64> {
        let (comma, digits) = (self.take(Comma)?, self.take(Number)?);
        let glued = self.tokens[self.at - 3].span.end == comma.span.start
            && comma.span.end == digits.span.start;
        let measured =
            self.tokens.get(self.at).is_some_and(|unit| unit.word == Metres && !unit.han);
        (glued && measured && digits.span.len() <= 2)
            .then(|| digits.value / 10f64.powi(digits.span.len() as i32))
    }

    fn unit(&mut self) -> Option<(Word, &'a Token)> {
        let units = [(Metres, Length), (Degrees, Angle), (Seconds, Time), (Times, Count)];
        units.into_iter().find_map(|(unit, amount)| Some((amount, self.take(unit)?)))
    }

    fn rate_or_amount(&mut self) -> Option<(Word, f64)> {
        let prefixed = self.take(PerSecond).is_some();
        let (word, value) = self.amount()?;
        if !prefixed && self.take(PerSecond).is_none() {
            return Some((word, value));
        }
        match word {
            Length => Some((Mps, value)),
            Angle => Some((RadPerS, tidy(value.to_radians()))),
            _ => None,
        }
    }

    fn amount(&mut self) -> Option<(Word, f64)> {
        // "A metre" and "another metre" count as one.
        let Some(number) = self.attempt(Self::number) else {
            self.take(Article)
                .filter(|article| article.value == shade::INDEFINITE)
                .or_else(|| self.take(More).filter(|more| !more.han))?;
            return self
                .unit()
                .filter(|(word, _)| *word != Count)
                .map(|(word, unit)| self.remainder(word, 1.0, unit));
        };
        let unit = self.attempt(|reader| {
            // 九十多度 is no exact amount.
            if reader
                .take(More)
                .or_else(|| reader.take(Filler))
                .is_some_and(|t| t.han && t.word == More)
            {
                return None;
            }
            reader.unit()
        });
        Some(unit.map_or((Number, number), |(word, unit)| self.remainder(word, number, unit)))
    }

    /// What follows a unit: 两米半, 一米五, "a metre and a half", "1 min 30 s".
    fn remainder(&mut self, word: Word, number: f64, unit: &Token) -> (Word, f64) {
        let rest = self.attempt(|reader| {
            if reader.take(AndHalf).is_some() {
                return Some(unit.value / 2.0);
            }
            reader.take(And);
            let half = reader.take(Fraction).filter(|fraction| fraction.han);
            let digits = half.or_else(|| reader.take(Number))?;
            let number = digits.value;
            match reader.unit() {
                Some((next, smaller)) => {
                    (next == word && smaller.value < unit.value).then_some(number * smaller.value)
                }
                None if !unit.han || word_at(reader.tokens, reader.at - 2) == Some(And) => None,
                None if half.is_some() => Some(number * unit.value),
                None if word != Length
                    || unit.value != 1.0
                    || number.fract() != 0.0
                    || number > 99.0 =>
                {
                    None
                }
                None if number >= 10.0 || digits.span.len() > 1 => Some(number / 100.0),
                // 一米二五.
                None => {
                    let next = reader
                        .attempt(|reader| reader.take(Number).filter(|digit| digit.value < 10.0));
                    Some(number / 10.0 + next.map_or(0.0, |digit| digit.value / 100.0))
                }
            }
        });
        let value = number * unit.value + rest.unwrap_or(0.0).copysign(number);
        (word, tidy(value))
    }

    /// "(1, 2)", "x=1 y=2 yaw=90°", "坐标 1 2", "go to 1, 2".
    fn pose(&mut self, before: Option<Word>) -> Option<Target> {
        let announced = self
            .take(Coordinates)
            .or_else(|| self.take(Suffix).filter(|_| before != Some(Place)))
            .is_some();
        if announced {
            self.take(Comma).or_else(|| self.take(Is));
        }
        let bracketed = self.take(Open).is_some();
        let labelled = word_at(self.tokens, self.at) == Some(X);
        let x = self.coordinate(X)?;
        let separated = self.take(Comma).or_else(|| self.take(And).filter(|_| labelled)).is_some();
        let y = self.coordinate(Y)?;
        let introduced = before.is_some_and(|word| words![GoTo, To, Return].has(word))
            && (separated || before == Some(GoTo));
        let mut yaw = self.attempt(|reader| {
            reader.yaw(bracketed || !labelled && reader.at + 2 >= reader.tokens.len())
        });
        if bracketed {
            self.take(Close)?;
            yaw = yaw.or_else(|| self.attempt(|reader| reader.yaw(false)));
        }
        (announced || bracketed || labelled || introduced).then_some(Target::Pose { x, y, yaw })
    }

    fn coordinate(&mut self, label: Word) -> Option<f64> {
        if self.take(label).is_some() {
            self.take(Is).or_else(|| self.take(Comma));
        }
        let value = self.signed()?;
        Some(value * self.take(Metres).map_or(1.0, |unit| unit.value))
    }

    fn yaw(&mut self, positional: bool) -> Option<f64> {
        self.take(Comma).or_else(|| self.take(And));
        if self.take(Yaw).is_some() {
            self.take(Is).or_else(|| self.take(Comma));
        } else if !positional {
            return None;
        }
        let value = self.signed()?;
        Some(match self.take(Degrees) {
            Some(unit) => tidy((value * unit.value).to_radians()),
            None if value.abs() > TAU => value.to_radians(),
            None => value,
        })
    }
}
