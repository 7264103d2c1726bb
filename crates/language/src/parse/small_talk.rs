//! Courtesies that hold the word of a follow-up and order nothing: "thanks again", "yeah, right".

use crate::text::tokens::{Token, words_in};
use crate::text::word::{PADDING, PAUSES, Word::*, words};

const IDIOMS: [&str; 5] = ["come again", "but then again", "往后再说", "都一样", "谢谢再来"];

/// Whether the sentence, or a stretch of it between pauses, is one.
pub(super) fn has_small_talk(text: &str, tokens: &[Token]) -> bool {
    let stretches = tokens.split(|token| PAUSES.has(token.word));
    stretches.chain([tokens]).any(|part| is_small_talk(text, part))
}

/// It goes by spelling, since "do it again" and "to the right" are the same terminals, and do command.
fn is_small_talk(text: &str, tokens: &[Token]) -> bool {
    let spelling = |first: &Token, last: &Token| {
        String::from_iter(text.chars().take(last.span.end).skip(first.span.start)).to_lowercase()
    };
    let counts = |token: &Token| !PADDING.and(PAUSES).and(words![Yes, Lead, Then]).has(token.word);
    let (Some(first), Some(last)) =
        (tokens.iter().position(counts), tokens.iter().rposition(counts))
    else {
        return false;
    };
    let said = words_in(tokens);
    let is_courteous = said.any(words![Thanks, Greeting]);
    match spelling(&tokens[first], &tokens[last]).as_str() {
        _ if IDIOMS.contains(&spelling(&tokens[0], &tokens[tokens.len() - 1]).as_str()) => true,
        _ if said.has(Please) => false,
        "right" => {
            is_courteous
                || said.any(words![Yes, Filler, Aside])
                || words_in(&tokens[last..]).has(Then)
        }
        "again" | "once more" | "once again" | "back" | "再一次" | "同样" | "同樣" => {
            let previous = tokens[..first].last();
            is_courteous || previous.is_some_and(|it| words![Lead, Aside, Filler].has(it.word))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::{Context, Grammar, Reading};

    fn moves_after_a_move(text: &str) -> bool {
        let (grammar, mut context) = (Grammar::new([]), Context::default());
        context.note(&grammar.understand("forward 1 m", &context));
        matches!(grammar.understand(text, &context), Reading::Plan(_))
    }

    #[test]
    fn a_courtesy_repeats_no_move_and_turns_no_robot() {
        let courtesies = "Thanks again!|thank you once more|once again, thanks|hello again|\
            well done again|there you go again|you again|come again|再一次感谢|同样感谢|\
            right, thanks|yeah right|oh right|right, got it|just right|about right|right then|\
            turn left, thanks again|再一次感谢，左转|往后再说|都一样|but then again|Come again.|\
            right, forward 2 m|right, turn left|right, wait a minute|right then, turn around";
        assert_eq!(
            Vec::from_iter(courtesies.split('|').filter(|it| moves_after_a_move(it))),
            [""; 0]
        );
    }

    #[test]
    fn a_follow_up_may_still_be_polite() {
        let commands = "again|ok, again|again please, thanks|do it again, thanks|再来一次谢谢|\
            right|ok, now right|then right|ok, to the right|thanks, turn right|\
            right, then forward 2 m|right 90, forward 2 m|right, 90 degrees";
        assert_eq!(
            Vec::from_iter(commands.split('|').filter(|it| !moves_after_a_move(it))),
            [""; 0]
        );
    }
}
