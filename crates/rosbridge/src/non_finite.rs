//! rosbridge writes null for a number that is not finite, except in arrays of a fixed size. There
//! it writes Python's bare words, which are no JSON.

const WORDS: [&str; 3] = ["NaN", "-Infinity", "Infinity"];

/// The frame with null in place of each such word. Strings stay as they are.
pub fn as_null(text: String) -> String {
    if !WORDS.iter().any(|word| text.contains(word)) {
        return text;
    }
    let (mut mended, mut rest) = (String::with_capacity(text.len()), text.as_str());
    let (mut in_string, mut is_escaped) = (false, false);
    while let Some(next) = rest.chars().next() {
        if let Some(after) =
            WORDS.iter().find_map(|it| rest.strip_prefix(it)).filter(|_| !in_string)
        {
            (mended, rest) = (mended + "null", after);
            continue;
        }
        in_string ^= next == '"' && !is_escaped;
        is_escaped = next == '\\' && !is_escaped;
        mended.push(next);
        rest = &rest[next.len_utf8()..];
    }
    mended
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_bare_words_become_null() {
        let frame = r#"{"a":[NaN, -Infinity,Infinity,-1],"电":"NaN \" Infinity\\","b":NaN}"#;
        let mended = r#"{"a":[null, null,null,-1],"电":"NaN \" Infinity\\","b":null}"#;
        assert_eq!(super::as_null(frame.into()), mended);
    }
}
