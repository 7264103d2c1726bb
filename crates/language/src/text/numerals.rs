//! Written and spoken numbers. Each reader returns the value and how much it consumed.

use super::atoms::{Atom, Spanned};

/// More digits than this are no amount, and are left to fail as several numbers in a row.
const MAX_DIGITS: usize = 15;

/// `12`, `1.5`, `.75`, `1/2`.
pub(super) fn digits(chars: &[char]) -> Option<(f64, usize)> {
    chars.first().filter(|c| c.is_ascii_digit() || **c == '.')?;
    let run = |from: usize| {
        chars.iter().skip(from).take(MAX_DIGITS).take_while(|c| c.is_ascii_digit()).count()
    };
    let value = |part: &[char]| {
        part.iter().map(|&c| if c == '点' { '.' } else { c }).collect::<String>().parse().ok()
    };
    let whole = run(0);
    let end = whole + 1 + run(whole + 1);
    match chars.get(whole) {
        Some('.') if end > whole + 1 => Some((value(&chars[..end])?, end)),
        _ if whole == 0 => None,
        Some('点') if end > whole + 1 => Some((value(&chars[..end])?, end)),
        Some('/') if end == 3 && whole == 1 && chars[0] < chars[2] => {
            Some((value(&chars[..1])? / value(&chars[2..3])?, end))
        }
        _ => Some((value(&chars[..whole])?, whole)),
    }
}

fn chinese_digit(c: char) -> Option<f64> {
    let c = match c {
        '〇' => '零',
        '两' | '俩' => '二',
        '幺' => '一',
        '仨' => '三',
        _ => c,
    };
    let digits = ['零', '一', '二', '三', '四', '五', '六', '七', '八', '九'];
    digits.iter().position(|digit| *digit == c).map(|value| value as f64)
}

/// 十五, 一百八 (180), 一百零八, 三零一, 零点五.
pub(super) fn chinese(chars: &[char]) -> Option<(f64, usize)> {
    chars.first().filter(|c| **c == '十' || chinese_digit(**c).is_some())?;
    let run =
        |from: usize| chars.iter().skip(from).take(MAX_DIGITS).map_while(|&c| chinese_digit(c));
    let spelled = run(0).count();
    // 两三 is "two or three", so two digits make one number only with a zero in them.
    let (mut value, mut end) = if spelled > 2 || spelled == 2 && run(0).any(|digit| digit == 0.0) {
        (run(0).fold(0.0, |value, digit| value * 10.0 + digit), spelled)
    } else {
        chinese_integer(chars)?
    };
    let decimals = run(end + 1).count();
    if chars.get(end) == Some(&'点') && decimals > 0 && chars.get(end + 1 + decimals) != Some(&'点')
    {
        let scale = 10f64.powi(decimals as i32);
        value = run(end + 1).fold(value, |value, digit| value * 10.0 + digit) / scale;
        end += 1 + decimals;
    }
    Some((value, end))
}

fn chinese_integer(chars: &[char]) -> Option<(f64, usize)> {
    let scale_at = |i: usize| {
        Some(10f64.powi("十百千".chars().position(|c| Some(&c) == chars.get(i))? as i32 + 1))
    };
    let (mut total, mut end, mut last_scale, mut after_zero) = (0.0, 0, f64::INFINITY, false);
    loop {
        match (chars.get(end).and_then(|&c| chinese_digit(c)), scale_at(end + 1)) {
            (Some(0.0), _) if end > 0 && last_scale > 10.0 && !after_zero => {
                (after_zero, end) = (true, end + 1)
            }
            (Some(digit), Some(scale)) if scale < last_scale => {
                (total, last_scale, end) = (total + digit * scale, scale, end + 2);
            }
            (Some(digit), _) => {
                let scale = if end == 0 || after_zero { 1.0 } else { last_scale / 10.0 };
                return Some((total + digit * scale, end + 1));
            }
            (None, _) if scale_at(end) == Some(10.0) && last_scale > 10.0 => {
                (total, last_scale, end) = (total + 10.0, 10.0, end + 1);
            }
            (None, _) => return (end > 0).then_some((total, end)),
        }
    }
}

const SMALL: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] =
    ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];

/// Replaces English number words with numbers.
pub(super) fn join_english(mut atoms: Vec<Spanned>) -> Vec<Spanned> {
    let mut joined = Vec::with_capacity(atoms.len());
    let mut i = 0;
    while i < atoms.len() {
        let (atom, length) = match English(&atoms[i..]).number() {
            Some((value, length)) => (Atom::Number(value), length),
            None => (std::mem::replace(&mut atoms[i].0, Atom::Sign(' ')), 1),
        };
        joined.push((atom, atoms[i].1.start..atoms[i + length - 1].1.end));
        i += length;
    }
    joined
}

struct English<'a>(&'a [Spanned]);

impl English<'_> {
    fn word(&self, i: usize) -> &str {
        match self.0.get(i) {
            Some((Atom::Word(word), _)) => match word.as_str() {
                "fourty" => "forty",
                "ninty" => "ninety",
                "won" if self.is_unit(i + 1) => "one",
                "to" | "too" if self.is_unit(i + 1) => "two",
                "tree" | "free" if self.is_unit(i + 1) => "three",
                "fore" if self.is_unit(i + 1) => "four",
                word => word,
            },
            _ => "",
        }
    }

    /// Before a unit, dictation's "too" can only be a number.
    fn is_unit(&self, i: usize) -> bool {
        let units = ["meter", "metre", "second", "minute", "feet"];
        matches!(self.0.get(i), Some((Atom::Word(word), _)) if units.contains(&word.trim_end_matches('s')))
    }

    fn digit(&self, i: usize) -> Option<f64> {
        SMALL[..10].iter().position(|&word| word == self.word(i)).map(|digit| digit as f64)
    }

    fn below_hundred(&self, i: usize) -> Option<(f64, usize)> {
        let said = self.word(i);
        if let Some(value) = SMALL.iter().position(|&word| word == said) {
            return Some((value as f64, i + 1));
        }
        let tens = 20.0 + 10.0 * TENS.iter().position(|&word| word == said)? as f64;
        Some(self.digit(i + 1).map_or((tens, i + 1), |ones| (tens + ones, i + 2)))
    }

    fn integer(&self) -> Option<(f64, usize)> {
        let (head, end) = match (self.word(0), self.word(1)) {
            ("hundred", _) => (1.0, 0),
            ("a", "hundred") => (1.0, 1),
            _ => self.below_hundred(0)?,
        };
        if self.word(end) == "hundred" {
            let tail = self.below_hundred(end + 1 + usize::from(self.word(end + 1) == "and"));
            return Some(
                tail.map_or((head * 100.0, end + 1), |(tail, end)| (head * 100.0 + tail, end)),
            );
        }
        // "One eighty", "three sixty".
        match self.below_hundred(end) {
            Some((tail, end)) if (1.0..=7.0).contains(&head) && tail >= 10.0 => {
                Some((head * 100.0 + tail, end))
            }
            _ => Some((head, end)),
        }
    }

    fn number(&self) -> Option<(f64, usize)> {
        matches!(self.0.first(), Some((Atom::Word(_), _))).then_some(())?;
        let whole = self.integer();
        let (value, end) = whole.unwrap_or((0.0, 0));
        if self.word(end) != "point" {
            return whole;
        }
        if let Some((hundredths, end)) =
            self.below_hundred(end + 1).filter(|&(value, _)| value >= 10.0)
        {
            return Some(((value * 100.0 + hundredths) / 100.0, end));
        }
        let decimals = || (end + 1..).take(MAX_DIGITS).map_while(|i| self.digit(i));
        match decimals().count() {
            0 => whole,
            n => Some((
                decimals().fold(value, |v, digit| v * 10.0 + digit) / 10f64.powi(n as i32),
                end + 1 + n,
            )),
        }
    }
}
