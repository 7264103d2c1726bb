//! Every sentence that agentd says comes from `wording/`, which has one file a language.

use language::Lang;
use std::collections::HashMap;
use std::fmt::{Display, Write};
use std::sync::LazyLock;

/// Sentences by section and name.
type Phrases = HashMap<String, HashMap<String, String>>;

static PHRASES: LazyLock<[Phrases; 2]> = LazyLock::new(|| {
    [include_str!("../wording/zh.toml"), include_str!("../wording/en.toml")]
        .map(|file| toml::from_str(file).expect("the wording is tables of text"))
});

/// So that the first message does not pay for it.
pub fn load() {
    LazyLock::force(&PHRASES);
}

fn phrases(lang: Lang) -> &'static Phrases {
    match lang {
        Lang::Zh => &PHRASES[0],
        Lang::En => &PHRASES[1],
    }
}

/// The sentence for a key such as `code.BODY_BUSY`, if this language has one.
pub fn find(lang: Lang, key: &str) -> Option<&'static str> {
    let (section, name) = key.split_once('.')?;
    phrases(lang).get(section)?.get(name).map(String::as_str)
}

/// Fills each `{name}` in one pass, so that braces in a value stay text.
pub fn fill(lang: Lang, key: &str, values: &[(&str, &dyn Display)]) -> String {
    let mut rest = find(lang, key).unwrap_or(key);
    let mut text = String::new();
    while let Some((before, after)) = rest.split_once('{')
        && let Some((name, after)) = after.split_once('}')
        && let Some((_, value)) = values.iter().find(|(known, _)| *known == name)
    {
        let _ = write!(text, "{before}{value}");
        rest = after;
    }
    text + rest
}

/// `phrase!(lang, "step.go", place = name)`
macro_rules! phrase {
    ($lang:expr, $key:expr $(, $name:ident = $value:expr)* $(,)?) => {{
        let text = $crate::wording::fill($lang, $key, &[$((stringify!($name), &$value)),*]);
        text
    }};
}
pub(crate) use phrase;

pub fn list<T: AsRef<str>>(lang: Lang, items: impl IntoIterator<Item = T>) -> String {
    join(lang, "join.list", items)
}

pub fn sentences<T: AsRef<str>>(lang: Lang, items: impl IntoIterator<Item = T>) -> String {
    join(lang, "join.sentences", items)
}

pub fn join<T: AsRef<str>>(lang: Lang, key: &str, items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<T> = items.into_iter().collect();
    let items: Vec<&str> = items.iter().map(T::as_ref).collect();
    items.join(find(lang, key).unwrap_or(" "))
}

/// The name in this language, or else the first, or else the id.
pub fn name_in<'a>(lang: Lang, names: &'a [String], id: &'a str) -> &'a str {
    names.iter().find(|name| Lang::of(name) == lang).or(names.first()).map_or(id, |name| name)
}

/// Rounded, without trailing zeros.
pub fn number(value: f64, decimals: i32) -> f64 {
    let scale = 10f64.powi(decimals);
    // Adding zero turns -0 into 0.
    (value * scale).round() / scale + 0.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::{BTreeMap, BTreeSet};

    /// English takes a cause from the receipt's own message, so it has few of its own.
    fn slots(lang: Lang) -> BTreeMap<String, BTreeSet<&'static str>> {
        let sections = phrases(lang)
            .iter()
            .filter(|(name, _)| !["code", "nav2_error", "thing", "colour"].contains(&&***name));
        let names = |text: &'static str| text.split(['{', '}']).skip(1).step_by(2).collect();
        sections
            .flat_map(|(section, texts)| {
                texts.iter().map(move |(key, text)| (format!("{section}.{key}"), names(text)))
            })
            .collect()
    }

    #[test]
    fn both_languages_say_the_same_things() {
        assert_eq!(slots(Lang::Zh), slots(Lang::En));
    }

    #[test]
    fn every_built_in_code_has_a_chinese_sentence() {
        let codes = contracts::code::ALL.iter().map(|(code, _)| format!("code.{code}"));
        let missing: Vec<String> = codes.filter(|key| find(Lang::Zh, key).is_none()).collect();
        assert_eq!(missing, [""; 0]);
    }

    #[test]
    fn every_key_in_the_source_has_a_sentence() {
        fn check(folder: &std::path::Path, known: &BTreeMap<String, BTreeSet<&str>>) {
            for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
                if path.is_dir() {
                    check(&path, known);
                    continue;
                }
                for text in std::fs::read_to_string(&path).unwrap().split('"') {
                    let is_key = text.split_once('.').is_some_and(|(section, name)| {
                        phrases(Lang::En).contains_key(section)
                            && name.chars().all(|c| c.is_ascii_lowercase() || c == '_')
                    });
                    assert!(!is_key || known.contains_key(text), "{text} in {path:?}");
                }
            }
        }
        check(concat!(env!("CARGO_MANIFEST_DIR"), "/src").as_ref(), &slots(Lang::En));
    }

    #[test]
    fn a_value_is_never_read_as_wording() {
        let text = phrase!(Lang::En, "ask.did_you_mean", heard = "{place}", place = "door");
        assert_eq!(text, "I don't know \"{place}\". Did you mean door?");
    }
}
