//! The grammar's terminals. The lexicon files name them in their section headings.

use serde::Deserialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[rustfmt::skip]
pub(crate) enum Word {
    // `Other` is known, and never part of a command.
    Unknown, Other,
    // Padding. `Lead` opens a clause; `Modal` and `Please` make a question a request; `Ma` is 吗 and `Le` is 了.
    Filler, Article, Lead, Modal, Please, Ma, Le, Suffix, Aside,
    // Signs.
    Comma, QuestionMark, Open, Close, Quote,
    // Order. `Before` and `After` precede their clause and `Beforehand` follows it. 前 and 后 may be time or space.
    And, Then, But, Before, After, Beforehand, Front, Rear, First, Last, Earlier,
    // Verbs and prepositions. `Go` may take a place with no preposition and `Move` may not.
    Go, Move, GoTo, To, Toward, At, For, From, Return, Via, Patrol, Arrive, Turn, Wait, GoAhead, Shape,
    // Directions and manner.
    Forward, Backward, Back, Left, Right, Opposite, Around, Little, Slow, Fast,
    // Follow-ups.
    More, Farther, Again, Same, Scale, Undo, Each,
    // Changes of mind.
    Not, Skip, No, Yes, Correct, Instead, Retract, Reorder, Is,
    // Stops. `Stop` may end a trip ("stop at the door"); `Cancel` counts only among known words.
    Stop, Halt, Emergency, Cancel,
    // Destinations.
    Place, There, Here, Previous, Earliest, Charger, Ordinal, Coordinates, X, Y, Yaw,
    // What may stand beside a command without changing it.
    Purpose, Remark, Me, Escort,
    // Numbers and units, then the amounts made of them.
    Number, Minus, Fraction, AndHalf, Metres, Degrees, Seconds, Times, PerSecond,
    Length, Angle, Time, Count, Mps, RadPerS,
    // Why a sentence is no command.
    Wh, If, Hedge, Past, Said, Device, Approval, Greeting, Thanks, Chat,
    // Questions with an answer.
    WhereAreYou, Arrived, Status, WhyFailed, Abilities, ListPlaces, WhereIs, HowFar, LastAction, Battery,
}

const _: () = assert!((Word::Battery as u32) < u128::BITS);

/// A set of terminals.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Words(u128);

impl Words {
    pub const fn of(words: &[Word]) -> Words {
        match words {
            [] => Words(0),
            [word, rest @ ..] => Words(1 << *word as u32 | Words::of(rest).0),
        }
    }

    pub const fn and(self, other: Words) -> Words {
        Words(self.0 | other.0)
    }

    pub const fn without(self, other: Words) -> Words {
        Words(self.0 & !other.0)
    }

    pub fn add(&mut self, word: Word) {
        self.0 |= 1 << word as u32;
    }

    pub fn has(self, word: Word) -> bool {
        self.0 & 1 << word as u32 != 0
    }

    pub fn any(self, other: Words) -> bool {
        self.0 & other.0 != 0
    }

    pub fn within(self, other: Words) -> bool {
        self.0 & !other.0 == 0
    }
}

macro_rules! words {
    ($($word:ident),*) => { const { $crate::text::word::Words::of(&[$($crate::text::word::Word::$word),*]) } };
}
pub(crate) use words;

/// Words that carry no meaning wherever they stand.
pub(crate) const PADDING: Words = words![Filler, Article, Please, Aside, Greeting, Thanks];
pub(crate) const PAUSES: Words = words![Comma, QuestionMark, Open, Close];
/// Words after which a place name is expected.
pub(crate) const INTRODUCERS: Words =
    words![GoTo, To, Toward, At, From, Return, Via, Patrol, Arrive, Go];
pub(crate) const STOPS: Words = words![Stop, Halt, Emergency, Cancel, Retract, Wait];
pub(crate) const SIDES: Words = words![Forward, Backward, Back, Left, Right, Opposite];
pub(crate) const DESTINATIONS: Words = words![Place, There, Here, Previous, Earliest, Charger];

/// The values by which the lexicon tells shades of one terminal apart, as in `[At=1]`.
pub(crate) mod shade {
    /// `Article`: "a", which also counts one.
    pub const INDEFINITE: f64 = 1.0;
    /// `Aside`: "too far", which after a place objects to going there.
    pub const OBJECTS: f64 = 1.0;
    /// `At`: "by", which may lead a place or an amount.
    pub const BY: f64 = 1.0;
    /// `Comma`: a colon, which may open a quotation.
    pub const COLON: f64 = 1.0;
    /// `Correct`: 还是, which is also the "or" of a question.
    pub const OR: f64 = 1.0;
    /// `Filler`: 啦 and 吧, which end a clause.
    pub const FINAL: f64 = 1.0;
    /// `Remark` and `Me`: "is", "it's", "I'm", which show that a remark is a clause of its own.
    pub const COPULA: f64 = 2.0;
    /// Directions: the "l" of "l 90", which is only a letter without its amount.
    pub const INITIAL: f64 = 1.0;
    /// `Slow`: "careful", which alone is a warning.
    pub const CAREFUL: f64 = 1.0;
    /// `Wait`: "rest" and 数, which mean nothing without a time.
    pub const TIMED: f64 = -1.0;
    /// `Purpose`: 找, which is within a base's power only for people.
    pub const FOR_PEOPLE: f64 = 2.0;
    /// `Remark`: what is said of a person or a thing.
    pub const PREDICATE: f64 = 3.0;
    /// `Escort`: 送, which may take a place with no preposition.
    pub const DELIVERS: f64 = 1.0;
    /// `Comma`: "because", which only a remark may follow.
    pub const BECAUSE: f64 = 2.0;
    /// `Filler`: 的距离, which belongs beside an amount and elsewhere asks for one.
    pub const MEASURE: f64 = 2.0;
    /// `Undo`: "undo", which after a command in the same sentence takes it back.
    pub const WITHDRAWS: f64 = 1.0;
    /// `Undo`: 退回, which undoes a move but not a turn.
    pub const BACKS: f64 = 2.0;
    /// Any word: 还 or "same", too slight to be a command without other words.
    pub const SLIGHT: f64 = -2.0;
    /// `Filler`: 就, which makes a condition of a remark before it.
    pub const THEREUPON: f64 = 3.0;
    /// `Filler`: "just", which after a correction drops everything else.
    pub const ONLY: f64 = 4.0;
    /// `Filler`: "um", which between two of a kind corrects the first.
    pub const HESITATES: f64 = 6.0;
    /// `Filler`: 绕一下, which makes a call of "from" a place.
    pub const PASSES: f64 = 7.0;
    /// `Filler`: "in total", which may count repeats but leaves an amount in doubt.
    pub const TOTAL: f64 = 8.0;
    /// `Filler`: the 分 of 分两次, which divides an amount unless "each" is said.
    pub const DIVIDES: f64 = 9.0;
    /// `Move`: 后移, whose 后 may mean "after" when it follows another step.
    pub const TIME_OR_WAY: f64 = 4.0;
    /// `Move`: 走 and "drive", which nobody says to a media player.
    pub const DRIVES: f64 = 11.0;
    /// `Filler`: "also", after which an apology is no correction.
    pub const ALSO: f64 = 10.0;
    /// `Filler`: 出发, which is the verb if there is no other.
    pub const SETS_OUT: f64 = 5.0;
    /// `Purpose`: "to see", which may take a question.
    pub const LOOKS: f64 = 3.0;
    /// `Again`: 来回, which needs two ends.
    pub const SHUTTLES: f64 = 1.0;
    /// `Go`: "head over", which alone means "go there".
    pub const THITHER: f64 = 1.0;
    /// `GoTo`: 到, which may complete another verb.
    pub const COMPLEMENT: f64 = 1.0;
    /// Verbs: "going", which commands nothing by itself.
    pub const GERUND: f64 = 2.0;
    /// `Halt`: a cry of danger, which no neighbour makes harmless.
    pub const ALARM: f64 = 1.0;
    /// `Modal` and `Please`: a word that makes a request of a question.
    pub const POLITE: f64 = 0.0;
    /// `Lead`: 让你, whose subject may be anyone.
    pub const CAUSATIVE: f64 = 1.0;
    /// `No` and `Ma`: 不是, 没 and "no", which negate what directly follows.
    pub const NEGATING: f64 = 1.0;
    /// `Please`: "at once".
    pub const URGENT: f64 = 1.0;
    /// `Purpose`: 等我, which is a step when a time follows.
    pub const WAIT_FOR_ME: f64 = 1.0;
    /// `Remark`: someone who can follow a robot on foot.
    pub const PERSON: f64 = 1.0;
    /// `Article` and `Remark`: "that" and "it", which may mean the command itself.
    pub const ANAPHOR: f64 = 4.0;
    /// `Remark`: 很, 正在 and 已经, which only a statement holds.
    pub const ASPECT: f64 = 5.0;
    /// `Me`: "I" and "they", after which anything is a statement.
    pub const SUBJECT: f64 = 1.0;
    /// `Unknown`: ends in -ed or -ing.
    pub const INFLECTED: f64 = 1.0;
    /// `Unknown`: ends in -s, as a verb or a plural does.
    pub const PLURAL: f64 = 3.0;
    /// `Past`: "was" and 刚, which a reason may hold.
    pub const RECENT: f64 = 1.0;
    /// `Device`: a verb for work that a mobile base cannot do.
    pub const CHORE: f64 = 1.0;
    /// `GoTo`: 去, which is a trip wherever it stands.
    pub const DEPARTS: f64 = 3.0;
    /// `Cancel`: "ouch", which stops a robot that may be moving.
    pub const PROTEST: f64 = 1.0;
}
