//! Completes a command with the answer to the question that it raised.

use crate::places::Places;
use crate::text::tokens::{Target, Token, words_in};
use crate::text::word::{PADDING, SIDES, Word::*, shade, words};
use crate::{Clarification, Draft, MoveDirection, Plan, Step, TurnDirection};

pub(crate) fn complete(
    question: &Clarification,
    text: &str,
    tokens: &[Token],
    places: &Places,
) -> Option<Plan> {
    let padding =
        PADDING.and(words![Comma, Yes, Is, Correct, Instead, Suffix, There, Lead, GoTo, To, Go]);
    let content: Vec<&Token> = tokens.iter().filter(|token| !padding.has(token.word)).collect();
    let said = words_in(tokens);
    let (draft, offered) = match question {
        Clarification::WhichWay { draft } => return with_side(draft, &content),
        Clarification::WhetherToDrive { draft } => {
            let agrees = said.any(words![Yes, Is, GoAhead])
                && said.within(PADDING.and(words![Comma, Yes, Is, GoAhead]));
            return agrees.then(|| draft.plan.clone());
        }
        Clarification::WhichPlace { candidates, draft } => (draft, &candidates[..]),
        Clarification::DidYouMean { place, draft, .. } => (draft, std::slice::from_ref(place)),
        Clarification::UnknownPlace { draft, .. } | Clarification::WhereTo { draft } => {
            (draft, &[][..])
        }
    };
    let place = match (&content[..], offered) {
        ([], [place]) if said.has(Yes) => place.clone(),
        ([Token { word: GoAhead, .. }], [place]) => place.clone(),
        (
            [Token { target: Some(Target::Named(ids)), .. }]
            | [Token { word: No, .. }, Token { target: Some(Target::Named(ids)), .. }],
            _,
        ) => only(ids.iter().filter(|id| ids.len() == 1 || offered.contains(id)))?.clone(),
        ([Token { word: Ordinal, value, .. }], [_, _, ..]) => {
            if *value < 0.0 { offered.last() } else { offered.get(*value as usize - 1) }?.clone()
        }
        ([Token { word: Earliest | First, .. }], [first, _, ..]) => first.clone(),
        _ => {
            // Part of a name: "A", "B那个". "A" is also an article, so it counts only when nothing else does.
            let parts = if content.is_empty() {
                tokens.iter().filter(|t| t.is(Article, shade::INDEFINITE)).collect()
            } else {
                content
            };
            let span = parts.first()?.span.start..parts.last()?.span.end;
            let part: String = text.chars().take(span.end).skip(span.start).collect();
            only(offered.iter().filter(|id| offered.len() > 1 && places.name_holds(id, &part)))?
                .clone()
        }
    };
    fill(draft, |_| Some(Step::Goto { place: place.clone() }))
}

fn with_side(draft: &Draft, content: &[&Token]) -> Option<Plan> {
    let side = only(content.iter().filter(|token| !words![Turn, Move].has(token.word)))?.word;
    let sign = if matches!(side, Left | Forward) { 1.0 } else { -1.0 };
    fill(draft, |step| match (step, side) {
        (&Step::Turn { angle_deg, manner, .. }, Left | Right) => {
            let direction = if side == Left { TurnDirection::Left } else { TurnDirection::Right };
            Some(Step::Turn {
                angle_deg: angle_deg.map(|angle| sign * angle.abs()),
                direction,
                manner,
            })
        }
        (&Step::Move { distance_m, manner, .. }, _)
            if SIDES.without(words![Left, Right, Opposite]).has(side) =>
        {
            let direction =
                if side == Forward { MoveDirection::Forward } else { MoveDirection::Backward };
            Some(Step::Move {
                distance_m: distance_m.map(|distance| sign * distance.abs()),
                direction,
                manner,
            })
        }
        _ => None,
    })
}

fn fill(draft: &Draft, answer: impl Fn(&Step) -> Option<Step>) -> Option<Plan> {
    let mut plan = draft.plan.clone();
    for &gap in &draft.gaps {
        let step = plan.steps.get_mut(gap)?;
        *step = answer(step)?;
    }
    Some(plan).filter(|plan| !plan.steps.is_empty())
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
