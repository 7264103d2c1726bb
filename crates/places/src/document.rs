//! The places file as its author laid it out. Every id given here is that of a parsed place.

use crate::Place;
use contracts::Pose;
use toml_edit::{Array, Decor, DocumentMut, Item, Key, Table, TableLike, TomlError, Value};

const BOM: &str = "\u{feff}";

pub struct Document {
    toml: DocumentMut,
    bom: bool,
    crlf: bool,
    changed: bool,
}

impl Document {
    pub fn parse(text: &str) -> Result<Self, TomlError> {
        let toml = text.trim_start_matches(BOM).replace("\r\n", "\n").parse()?;
        Ok(Self { toml, bom: text.starts_with(BOM), crlf: text.contains("\r\n"), changed: false })
    }

    pub fn changed_text(&self) -> Option<String> {
        let text =
            self.changed.then(|| format!("{}{}", if self.bom { BOM } else { "" }, self.toml))?;
        Some(if self.crlf { text.replace('\n', "\r\n") } else { text })
    }

    pub fn discard(&mut self) {
        self.changed = false;
    }

    fn places(&mut self) -> &mut dyn TableLike {
        self.changed = true;
        let places = self.toml.entry("places").or_insert_with(|| {
            let mut table = Table::new();
            table.set_implicit(true);
            table.into()
        });
        places.as_table_like_mut().expect("`places` was parsed as a table")
    }

    fn place(&mut self, id: &str) -> &mut dyn TableLike {
        let place = self.places().get_mut(id).and_then(Item::as_table_like_mut);
        place.expect("the place was parsed as a table")
    }

    pub fn add(&mut self, place: &Place) {
        let mut table = Table::new();
        table.insert("names", Array::from_iter(&place.names).into());
        // A note at the end of the file stays with what it follows.
        let notes = self.toml.trailing().as_str().unwrap_or_default().trim_end().to_owned();
        if !notes.is_empty() && !self.toml.get("places").is_some_and(Item::is_value) {
            table.decor_mut().set_prefix(notes + "\n\n");
            self.toml.set_trailing("");
        }
        self.places().insert(&place.id, table.into());
        self.set_pose(&place.id, place.pose);
        self.set_map(&place.id, place.map.as_deref());
    }

    pub fn set_pose(&mut self, id: &str, pose: Pose) {
        for (key, number) in [("x", pose.x), ("y", pose.y), ("yaw", pose.yaw)] {
            self.set(id, key, number.into());
        }
    }

    pub fn set_map(&mut self, id: &str, digest: Option<&str>) {
        match digest {
            Some(digest) => self.set(id, "map", digest.into()),
            None => drop(self.place(id).remove("map")),
        }
    }

    fn set(&mut self, id: &str, key: &str, mut value: Value) {
        let place = self.place(id);
        match place.get_mut(key).and_then(Item::as_value_mut) {
            Some(old) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            None => drop(place.insert(key, value.into())),
        }
    }

    fn names(&mut self, id: &str) -> &mut Array {
        let names = self.place(id).get_mut("names").and_then(Item::as_array_mut);
        names.expect("`names` was parsed as an array")
    }

    pub fn add_name(&mut self, id: &str, name: &str) {
        self.names(id).push(name);
    }

    pub fn replace_name(&mut self, id: &str, index: usize, name: &str) {
        self.names(id).replace(index, name);
    }

    pub fn remove_name(&mut self, id: &str, index: usize) {
        let names = self.names(id);
        let removed = names.remove(index);
        // The comment after a name is kept as the start of the next.
        let before = prefix(removed.decor());
        match names.get_mut(index) {
            Some(next) => {
                let after = prefix(next.decor());
                let kept = if after.contains('#') {
                    before.trim_end_matches(' ').to_owned() + &after
                } else {
                    before
                };
                next.decor_mut().set_prefix(kept);
            }
            None if before.contains('#') => {
                let after = names.trailing().as_str().unwrap_or_default().to_owned();
                names.set_trailing(before + &after);
            }
            None => {}
        }
    }

    pub fn change_id(&mut self, old: &str, new: &str) {
        let places = self.places();
        // Taking out every later place too keeps the order.
        let keys = places.iter().map(|(id, _)| id).skip_while(|id| *id != old);
        let keys: Vec<Key> = keys.filter_map(|id| places.key(id).cloned()).collect();
        let items: Vec<_> = keys.iter().rev().filter_map(|key| places.remove(key)).collect();
        for (mut key, item) in keys.into_iter().zip(items.into_iter().rev()) {
            if key.get() == old {
                key = Key::new(new).with_leaf_decor(key.leaf_decor().clone());
            }
            places.entry_format(&key).or_insert(item);
        }
    }

    /// The comments above a place may be about more than it, so they stay.
    pub fn remove(&mut self, id: &str) {
        let places = self.places();
        let next = places.iter().map(|(id, _)| id).skip_while(|other| *other != id).nth(1);
        let next = next.map(String::from);
        let mut notes = String::new();
        with_decor_above(places, id, |decor| notes = prefix(decor));
        places.remove(id);
        if !notes.contains('#') {
            return;
        }
        match next {
            Some(next) => {
                with_decor_above(places, &next, |decor| decor.set_prefix(notes + &prefix(decor)))
            }
            None => {
                let trailing = self.toml.trailing().as_str().unwrap_or_default();
                self.toml.set_trailing(notes + trailing);
            }
        }
    }
}

fn prefix(decor: &Decor) -> String {
    decor.prefix().and_then(|text| text.as_str()).unwrap_or_default().to_owned()
}

/// A place is a `[table]`, dotted keys or an inline table, and each keeps its comments elsewhere.
fn with_decor_above(places: &mut dyn TableLike, id: &str, visit: impl FnOnce(&mut Decor)) {
    match places.get_key_value_mut(id) {
        Some((_, Item::Table(table))) if !table.is_dotted() => visit(table.decor_mut()),
        Some((_, Item::Table(table))) => {
            if let Some((mut first, _)) = table.iter_mut().next() {
                visit(first.leaf_decor_mut());
            }
        }
        Some((mut key, _)) => visit(key.leaf_decor_mut()),
        None => {}
    }
}
