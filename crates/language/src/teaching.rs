//! Sentences that teach, rename or forget a place, and which names a place may have.
//!
//! Such a sentence fits one pattern of `lexicon/teaching.txt` from its first word to its last.

use std::ops::Range;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::places::keys;
use crate::text::atoms::{self, Atom};
use crate::text::lexicon::lines;
use crate::text::tokens::{tokenise, words_in};
use crate::text::trie::{Key, key};
use crate::text::word::{PADDING, PAUSES, SIDES, STOPS, Word, words};
use crate::{Context, Grammar, Lang, PlaceNames, Reading, Step, stop};

pub const MAX_NAME_CHARACTERS: usize = 64;
/// In characters for Chinese, and in words otherwise.
const MAX_NAME_ATOMS: usize = 12;
/// What 吧 follows where it means a bar, and so belongs to the name.
const BARS: &str = "酒水网书茶啡氧餐";

/// `place` is a known place's name, as it was said.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlaceEdit {
    /// Where the robot stands.
    Teach {
        name: String,
    },
    /// Perhaps the same, perhaps a remark.
    Suggest {
        name: String,
    },
    Alias {
        place: String,
        name: String,
    },
    Rename {
        place: String,
        name: String,
    },
    Forget {
        place: String,
    },
}

/// Why no place may have a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NameFault {
    Stop,
    /// It means something already, as "left" and "yes" do, or cannot follow "go to".
    Unsayable,
    TooLong,
}

/// Equal for names that the grammar cannot tell apart, such as 1号角 and 一號角.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct NameKey(Vec<Key>);

impl NameKey {
    pub fn of(name: &str) -> NameKey {
        NameKey(keys(name))
    }
}

pub fn check_name(name: &str) -> Result<(), NameFault> {
    if name.chars().nth(MAX_NAME_CHARACTERS).is_some() {
        return Err(NameFault::TooLong);
    }
    let (plain, context) = (tokenise(name, None), Context::default());
    // 等候区 holds a word for waiting. Said alone it stops the robot, named place or not.
    let only_waits = words_in(&plain).has(Word::Unknown)
        && !words_in(&plain).any(STOPS.without(words![Wait]).and(words![Not, No, Slow]));
    if stop::find(&plain, &context).is_some() && !only_waits {
        return Err(NameFault::Stop);
    }
    let taken = PADDING.and(PAUSES).and(SIDES).and(words![
        Here, There, Previous, Yes, No, Not, GoAhead, Go, Move, GoTo, To, Toward, Turn, Again,
        More, Farther, Undo, Slow, Fast, Length, Angle, Time, Me, Lead, Quote, And, Then, Around
    ]);
    let alone = Grammar::new([PlaceNames { id: name.into(), names: vec![name.into()] }]);
    let verb = if Lang::of(name) == Lang::Zh { "去" } else { "go to " };
    let goes_there = matches!(
        alone.understand(&format!("{verb}{name}"), &context),
        Reading::Plan(plan) if matches!(plan.steps[..], [Step::Goto { .. }])
    );
    let is_letter = matches!(name.as_bytes(), [letter] if letter.is_ascii_alphabetic());
    let is_free = is_letter || !words_in(&plain).within(taken);
    let usable = goes_there && is_free && !name.contains(char::is_control);
    usable.then_some(()).ok_or(NameFault::Unsayable)
}

enum Part {
    /// Longest first.
    Words(Vec<Vec<Key>>),
    Name,
    Place,
}

struct Pattern {
    heading: &'static str,
    parts: Vec<Part>,
    /// For each part that must be said, the [`sieve`] of its first atoms.
    needs: Vec<u128>,
}

/// Two lists of atoms have one in common only if their sieves overlap.
fn sieve<'a>(keys: impl IntoIterator<Item = &'a Key>) -> u128 {
    keys.into_iter().fold(0, |bits, key| bits | 1 << (key % 127))
}

static PATTERNS: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
    let (mut patterns, mut definitions, mut heading) = (Vec::new(), Vec::new(), "");
    for line in lines(include_str!("../lexicon/teaching.txt")) {
        if let Some(definition) = line.split_once(" = ") {
            definitions.push(definition);
        } else if line.starts_with('[') {
            heading = line;
        } else {
            let whole = format!("$open {line} $close");
            let whole = definitions.iter().fold(whole, |text, (word, is)| text.replace(word, is));
            let whole = whole.replace("NAME", "(NAME)").replace("PLACE", "(PLACE)");
            let parts = whole.split(['(', ')']).filter(|part| !part.trim().is_empty());
            let parts: Vec<_> = parts.map(Part::read).collect();
            let needs = parts.iter().filter_map(Part::needs).collect();
            patterns.push(Pattern { heading, parts, needs });
        }
    }
    patterns
});

pub(crate) fn load() {
    LazyLock::force(&PATTERNS);
}

impl Part {
    fn needs(&self) -> Option<u128> {
        let Part::Words(choices) = self else { return None };
        choices.iter().map(|choice| choice.first()).collect::<Option<Vec<_>>>().map(sieve)
    }

    fn read(text: &str) -> Part {
        match text {
            "NAME" => Part::Name,
            "PLACE" => Part::Place,
            _ => {
                let mut choices: Vec<_> = text.split('|').map(keys).collect();
                choices.sort_by_key(|choice| std::cmp::Reverse(choice.len()));
                Part::Words(choices)
            }
        }
    }
}

/// Which atoms the slots took.
#[derive(Default)]
struct Slots {
    name: Range<usize>,
    place: Range<usize>,
}

impl Grammar {
    /// The ids of the places that answer to exactly this name.
    pub fn called(&self, name: &str) -> Vec<String> {
        self.places.called(name)
    }

    /// The edit that the sentence asks for. [`Grammar::understand`] puts a stop before it.
    pub fn place_edit(&self, text: &str) -> Option<PlaceEdit> {
        let mut atoms = atoms::split(text);
        atoms.retain(|(atom, _)| *atom != Atom::Sign('"'));
        let asks = atoms.pop_if(|(atom, _)| *atom == Atom::Sign('?')).is_some();
        while atoms.pop_if(|(atom, _)| *atom == Atom::Sign(';')).is_some() {}
        let said: Vec<Key> = atoms.iter().map(|(atom, _)| key(atom)).collect();
        let held = sieve(&said);
        let (heading, mut slots) = PATTERNS
            .iter()
            .filter(|pattern| pattern.needs.iter().all(|needed| needed & held != 0))
            .find_map(|pattern| Some((pattern.heading, self.fit(&pattern.parts, &said, 0)?)))?;
        if asks && !words_in(&tokenise(text, None)).has(Word::Modal) {
            return None;
        }
        if let [(Atom::Han(last), _), (Atom::Han('吧'), _), ..] =
            atoms[slots.name.end.saturating_sub(1)..]
            && BARS.contains(last)
        {
            slots.name.end += 1;
        }
        let [name, place] = [slots.name, slots.place].map(|slot| match &atoms[slot] {
            [] => String::new(),
            all => text.chars().take(all[all.len() - 1].1.end).skip(all[0].1.start).collect(),
        });
        let edit = match heading {
            "[Forget]" => PlaceEdit::Forget { place },
            _ if !self.is_only_a_name(&name, heading == "[Suggest]") => return None,
            "[Teach]" => PlaceEdit::Teach { name },
            "[Suggest]" => PlaceEdit::Suggest { name },
            "[Alias]" => PlaceEdit::Alias { place, name },
            _ => PlaceEdit::Rename { place, name },
        };
        Some(edit)
    }

    fn fit(&self, parts: &[Part], said: &[Key], at: usize) -> Option<Slots> {
        let Some((part, later)) = parts.split_first() else {
            return (at == said.len()).then(Slots::default);
        };
        let after = |length: usize| self.fit(later, said, at + length);
        match part {
            Part::Words(choices) => choices
                .iter()
                .filter(|choice| said[at..].starts_with(choice))
                .find_map(|choice| after(choice.len())),
            Part::Name => (1..=MAX_NAME_ATOMS.min(said.len() - at))
                .find_map(|length| Some(Slots { name: at..at + length, ..after(length)? })),
            Part::Place => {
                self.places.spelled(&said[at..]).filter(|(_, owners)| owners.len() == 1).find_map(
                    |(length, _)| Some(Slots { place: at..at + length, ..after(length)? }),
                )
            }
        }
    }

    /// Not a question, and not a name with another clause run on to it.
    fn is_only_a_name(&self, name: &str, doubtful: bool) -> bool {
        let tokens = tokenise(name, Some(&self.places));
        let said = words_in(&tokens);
        let verbs = words![Go, GoTo, Move, Turn, Return, Patrol, Stop, Halt];
        let objects = SIDES.and(words![Place, Charger, Length, Angle, There]);
        let commands = tokens.windows(2).any(|pair| {
            let (first, second) = (pair[0].word, pair[1].word);
            verbs.has(first) && objects.has(second)
                || (first == Word::And || SIDES.has(first)) && verbs.has(second)
        });
        let clause = words![
            Then,
            But,
            If,
            Not,
            Ma,
            Wh,
            WhereIs,
            WhereAreYou,
            Correct,
            Comma,
            QuestionMark,
            Emergency
        ];
        let remark = words![Me, Place, Lead];
        let describes = name.ends_with('的');
        !(commands || describes || said.any(clause) || doubtful && said.any(remark))
    }
}
