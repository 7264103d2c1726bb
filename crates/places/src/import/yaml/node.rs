//! A YAML tree that keeps its order, with every scalar as text.

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};

#[derive(Debug)]
pub enum Node {
    /// Empty for null.
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

impl Node {
    pub fn parse(text: &str) -> Result<Vec<Self>, String> {
        // A place may be called "N" or "off".
        let options = serde_saphyr::options! { strict_booleans: true };
        serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
            let odd = text.lines().position(|line| line.contains(['\u{a0}', '\u{3000}']));
            let hint = odd
                .map(|index| format!("; line {} holds a space that is not a plain one", index + 1));
            error.without_snippet().to_string() + &hint.unwrap_or_default()
        })
    }

    pub fn pairs(&self) -> &[(String, Node)] {
        match self {
            Self::Map(pairs) => pairs,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.pairs().iter().find(|(other, _)| other == key).map(|(_, value)| value)
    }

    /// A list of scalars, also when it was typed as `1, 2` or `(1, 2)`.
    pub fn texts(&self) -> Option<Vec<String>> {
        match self {
            Self::Text(text) => {
                Some(text.trim_matches(['(', ')']).split(',').map(|it| it.trim().into()).collect())
            }
            Self::List(items) => items
                .iter()
                .map(|item| if let Self::Text(text) = item { Some(text.clone()) } else { None })
                .collect(),
            Self::Map(_) => None,
        }
    }

    /// Without the keys that only wrap the whole, such as a node's name and `ros__parameters`.
    pub fn unwrapped(&self) -> &Self {
        let is_place = |node: &Self| {
            node.texts().is_some()
                || ["x", "pose", "position"].iter().any(|it| node.get(it).is_some())
        };
        match self.pairs() {
            [(_, inner)] if !is_place(inner) => inner.unwrapped(),
            _ => self,
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyNode)
    }
}

struct AnyNode;

macro_rules! scalars {
    ($($visit:ident: $kind:ty),*) => {
        $(fn $visit<E: Error>(self, value: $kind) -> Result<Node, E> {
            Ok(Node::Text(value.to_string().trim().into()))
        })*
    };
}

impl<'de> Visitor<'de> for AnyNode {
    type Value = Node;

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("YAML")
    }

    fn visit_unit<E: Error>(self) -> Result<Node, E> {
        Ok(Node::Text(String::new()))
    }

    fn visit_none<E: Error>(self) -> Result<Node, E> {
        self.visit_unit()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut pairs: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| pairs.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Node::Map)
    }
}
