//! Cuts atoms into lexicon words and place names, choosing the cut with the fewest pieces and unknowns.

use std::ops::Range;

use super::atoms::{self, Atom, Spanned};
use super::lexicon::{LEXICON, Sense};
use super::quantities;
use super::trie::{Key, key};
use super::word::{INTRODUCERS, STOPS, Word, Words, shade, words};
use crate::places::Places;

const WORD_COST: u32 = 10;
const UNKNOWN_COST: u32 = 40;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Target {
    /// The ids of the places that have the name that was said.
    Named(Vec<String>),
    Unknown(String),
    Pose {
        x: f64,
        y: f64,
        yaw: Option<f64>,
    },
    /// `There`, `Here`, `Previous` or `Earliest`.
    Referred(Word),
    /// Where the robot was before this place.
    Preceding(String),
}

#[derive(Debug, Clone)]
pub(crate) struct Token {
    pub word: Word,
    pub value: f64,
    pub target: Option<Target>,
    pub han: bool,
    /// In characters of the original text.
    pub span: Range<usize>,
}

impl Token {
    pub fn is(&self, word: Word, shade: f64) -> bool {
        self.word == word && self.value == shade
    }
}

pub(crate) fn word_at(tokens: &[Token], i: usize) -> Option<Word> {
    tokens.get(i).map(|token| token.word)
}

pub(crate) fn words_in(tokens: &[Token]) -> Words {
    let mut words = Words::default();
    tokens.iter().for_each(|token| words.add(token.word));
    words
}

#[derive(Clone, Copy)]
enum Piece<'a> {
    Entry(&'a [Sense]),
    Place(&'a [u32]),
    Lone,
}

/// The cheapest way found to reach a position.
#[derive(Clone, Copy)]
struct Arrival<'a> {
    cost: u32,
    from: usize,
    piece: Piece<'a>,
}

pub(crate) fn tokenise(text: &str, places: Option<&Places>) -> Vec<Token> {
    let mut atoms = atoms::split(text);
    atoms.iter_mut().for_each(|(atom, _)| mend(atom, places));
    let best = cut(&atoms, places);
    let mut tokens = Vec::new();
    let mut end = atoms.len();
    while end > 0 {
        let Arrival { from, piece, .. } = best[end];
        let (first, span) = (&atoms[from].0, atoms[from].1.start..atoms[end - 1].1.end);
        let han = atoms[from..end].iter().any(|(atom, _)| matches!(atom, Atom::Han(_)));
        let token = |word, value, target| Token { word, value, target, han, span: span.clone() };
        match (piece, first) {
            (Piece::Entry(senses), _) => {
                tokens.extend(senses.iter().rev().map(|&(word, v)| token(word, v, None)))
            }
            (Piece::Place(owners), _) => {
                tokens.push(token(Word::Place, 0.0, places.map(|p| Target::Named(p.ids(owners)))))
            }
            (Piece::Lone, Atom::Number(value)) => tokens.push(token(Word::Number, *value, None)),
            (Piece::Lone, Atom::Sign('-')) => tokens.push(token(Word::Minus, 0.0, None)),
            (Piece::Lone, Atom::Word(word)) if stems(word).next().is_some() => {
                let ending = if word.ends_with('s') { shade::PLURAL } else { shade::INFLECTED };
                tokens.push(token(Word::Unknown, ending, None))
            }
            (Piece::Lone, _) => tokens.push(token(Word::Unknown, 0.0, None)),
        }
        end = from;
    }
    tokens.reverse();
    quantities::unnumber(&mut tokens);
    quantities::group(&tokens)
}

/// What `word` may be an inflection of.
fn stems(word: &str) -> impl Iterator<Item = String> {
    [("s", ""), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e")].into_iter().filter_map(
        |(ending, lost)| {
            word.strip_suffix(ending)
                .filter(|stem| stem.len() > 2)
                .map(|stem| [stem, lost].concat())
        },
    )
}

/// Replaces a word that nobody knows with the one known word that it is a slip for.
fn mend(atom: &mut Atom, places: Option<&Places>) {
    let Atom::Word(typed) = atom else { return };
    let vocabularies =
        || places.map(|places| &places.vocabulary).into_iter().chain([&LEXICON.vocabulary]);
    if vocabularies().any(|vocabulary| vocabulary.knows(typed)) {
        return;
    }
    // An ending changes nothing about a word that never commands.
    let describes = |stem: &String| {
        let idle = words![Hedge, Said, Device];
        LEXICON.prefixes(&[key(&Atom::Word(stem.clone()))]).any(|(_, senses)| {
            idle.has(senses[0].0) || senses[0].0 == Word::Remark && typed.ends_with('s')
        })
    };
    let stem = stems(typed).find(describes);
    if let Some(stem) = stem {
        *typed = stem;
        return;
    }
    let mut unstretched: Vec<char> = typed.chars().collect();
    unstretched.dedup();
    let unstretched: String = unstretched.into_iter().collect();
    if typed.len() > unstretched.len() + 1 && LEXICON.vocabulary.knows(&unstretched) {
        *typed = unstretched;
        return;
    }
    let mut found =
        vocabularies().map(|vocabulary| vocabulary.mend(typed).take(3).collect::<Vec<_>>());
    let mended = match found.find(|words| !words.is_empty()).as_deref() {
        Some(&[word]) => word.clone(),
        // "Chargr" has lost a letter rather than slipped from "charge".
        Some(&[stem, word]) if word.starts_with(stem.as_str()) => word.clone(),
        _ => return,
    };
    drop(found);
    *typed = mended;
}

fn cut<'a>(atoms: &[Spanned], places: Option<&'a Places>) -> Vec<Arrival<'a>> {
    let keys: Vec<Key> = atoms.iter().map(|(atom, _)| key(atom)).collect();
    let mut best = vec![Arrival { cost: u32::MAX, from: 0, piece: Piece::Lone }; atoms.len() + 1];
    best[0].cost = 0;
    let mut place_expected = vec![false; atoms.len() + 1];
    for from in 0..atoms.len() {
        let so_far = best[from].cost;
        // Among equal cuts the later offer wins, which favours long words early in the sentence.
        let mut grammar_words = Vec::new();
        let mut offer = |length: usize, cost: u32, piece| {
            if so_far.saturating_add(cost) <= best[from + length].cost {
                best[from + length] = Arrival { cost: so_far.saturating_add(cost), from, piece };
            }
        };
        let known = matches!(atoms[from].0, Atom::Number(_) | Atom::Sign('-'));
        offer(1, if known { WORD_COST } else { UNKNOWN_COST }, Piece::Lone);
        for (length, senses) in LEXICON.prefixes(&keys[from..]) {
            let last = senses[senses.len() - 1].0;
            let transparent =
                matches!(last, Word::Article | Word::Filler | Word::Quote | Word::Back);
            place_expected[from + length] |=
                INTRODUCERS.has(last) || transparent && place_expected[from];
            if !words![Remark, Device, Suffix, Other, Hedge, Purpose, Filler, Chat].has(senses[0].0)
            {
                grammar_words.push(length);
            }
            offer(length, WORD_COST, Piece::Entry(senses));
        }
        let Some(places) = places else { continue };
        // A name that is also a word of the grammar is a name only where one is expected, so none can hide a stop.
        let expected = place_expected[from];
        for (length, owners) in places.spelled(&keys[from..]) {
            if expected || !holds_stop(&keys[from..from + length]) {
                let wins = expected || !grammar_words.contains(&length);
                offer(
                    length,
                    if wins { WORD_COST - 1 } else { WORD_COST + 1 },
                    Piece::Place(owners),
                );
            }
        }
        // 到七点 is "until seven", though it sounds like 到起点.
        let until = from > 0
            && atoms[from - 1].0 == Atom::Han('到')
            && atoms.get(from + 1).is_some_and(|a| a.0 == Atom::Han('点'));
        if expected && !until {
            for (length, owners) in [true, false]
                .into_iter()
                .flat_map(|blurred| places.sounded(&atoms[from..], blurred))
            {
                offer(length, WORD_COST + 5, Piece::Place(owners));
            }
        }
    }
    best
}

fn holds_stop(keys: &[Key]) -> bool {
    let mut senses =
        (0..keys.len()).flat_map(|i| LEXICON.prefixes(&keys[i..])).flat_map(|(_, senses)| senses);
    senses.any(|&(word, _)| STOPS.has(word))
}
