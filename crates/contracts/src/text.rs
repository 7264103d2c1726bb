//! Other people's text on a terminal.

/// Escapes what a terminal would act on: control characters and changes of writing direction.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    #[test]
    fn escapes_terminal_commands_and_keeps_words() {
        assert_eq!(super::printable("去\u{1b}[2J\n\u{202e}a"), "去\\u{1b}[2J\\n\\u{202e}a");
    }
}
