//! Waypoints in YAML or JSON: written by hand, saved by RViz's Nav2 panel, or a Nav2 dock database.

mod node;

use super::entry::{Entry, Field, Label, Read, check_frame, label, plain, yaw_of};
use node::Node;
use std::collections::BTreeSet;

const LISTS: [&str; 12] = [
    "waypoints",
    "places",
    "locations",
    "points",
    "goals",
    "poses",
    "targets",
    "stations",
    "spots",
    "rooms",
    "docks",
    "namedposes",
];
const NEITHER: &str =
    "this is neither a table whose header has name, x and y, nor YAML with waypoints";
const X: Label = (Field::X, None);
const Y: Label = (Field::Y, None);
const YAW: Label = (Field::Yaw, None);

#[derive(Default)]
struct Reader {
    entries: Vec<Entry>,
    notes: BTreeSet<String>,
    ignored: BTreeSet<String>,
    /// Four numbers in a list, whose order the whole file decides, and the entry they belong to.
    quaternions: Vec<(usize, [f64; 4])>,
    /// Some entry has `pose` and `orientation` as lists, the way RViz saves them.
    like_rviz: bool,
    docks: bool,
}

pub fn read(text: &str) -> Read {
    let documents = Node::parse(text).map_err(|error| format!("{NEITHER}: {error}"))?;
    let mut reader = Reader::default();
    for root in &documents {
        if !reader.named_lists(root)? {
            reader.list(root.unwrapped())?;
        }
    }
    if reader.entries.is_empty() {
        return Err(NEITHER.into());
    }
    let w_first = reader.order_quaternions();
    let Reader { entries, mut notes, ignored, like_rviz, docks, .. } = reader;
    if !ignored.is_empty() {
        notes.insert(format!(
            "These keys are left out: {:?}.",
            Vec::from_iter(ignored.iter().take(20))
        ));
    }
    if docks {
        notes.insert(
            "A dock's pose is that of the dock itself, where the robot may not fit.".into(),
        );
    }
    let format = match (docks, like_rviz && w_first) {
        (true, _) => "Nav2 dock database",
        (_, true) => "RViz waypoints",
        _ => "YAML",
    };
    Ok((format, entries, notes))
}

impl Reader {
    /// Reads every list with a well-known key, at any depth. Returns whether there was one.
    fn named_lists(&mut self, node: &Node) -> Result<bool, String> {
        let mut found = false;
        for (key, value) in node.pairs() {
            if !LISTS.contains(&plain(key).as_str()) || matches!(value, Node::Text(_)) {
                found |= self.named_lists(value)?;
                continue;
            }
            found = true;
            self.docks |= key == "docks";
            node.pairs().iter().try_for_each(|(key, value)| frame_among(key, value))?;
            // As ROS parameters, the list holds only names, and each has a key of its own beside it.
            let beside = |name: &String| node.pairs().iter().find(|(key, _)| key == name);
            match value
                .texts()
                .and_then(|names| names.iter().map(beside).collect::<Option<Vec<_>>>())
            {
                Some(pairs) => pairs.iter().try_for_each(|(name, it)| self.item(Some(name), it))?,
                None => self.list(value)?,
            }
        }
        Ok(found)
    }

    fn list(&mut self, node: &Node) -> Result<(), String> {
        if let Node::List(items) = node {
            return items.iter().try_for_each(|item| match item.pairs() {
                [(name, inner)] if !is_part(name) => self.item(Some(name), inner),
                _ => self.item(None, item),
            });
        }
        for (key, value) in node.pairs() {
            frame_among(key, value)?;
            match value {
                Node::Text(text) if !text.contains(',') => drop(self.ignored.insert(key.clone())),
                _ if key == "header" => {}
                _ => self.item(Some(key), value)?,
            }
        }
        Ok(())
    }

    fn item(&mut self, key: Option<&str>, node: &Node) -> Result<(), String> {
        let at = key.map_or_else(|| format!("item {}", self.entries.len() + 1), String::from);
        let mut entry = Entry { at, ..Entry::default() };
        self.pose(&mut entry, node, false).map_err(|why| format!("{}: {why}", entry.at))?;
        if let Some(key) = key {
            // A dock's `id` is its tag.
            entry.cells.retain(|((field, _), _)| *field != Field::Id);
            entry.cells.push(((Field::Name, None), key.into()));
            entry.cells.sort_by_key(|((field, _), _)| *field != Field::Name);
        }
        self.entries.push(entry);
        Ok(())
    }

    /// With `third_is_z`, three numbers are a position.
    fn pose(&mut self, entry: &mut Entry, node: &Node, third_is_z: bool) -> Result<(), String> {
        if let Some(numbers) = node.texts() {
            let quaternion = |index| Some((Field::Quaternion(index), None));
            let rest = match numbers.len() {
                2 => vec![],
                3 => vec![(!third_is_z).then_some(YAW)],
                6 => vec![None, None, None, Some(YAW)],
                7 => vec![None, quaternion(0), quaternion(1), quaternion(2), quaternion(3)],
                _ => return Err(format!("{numbers:?} is not [x, y] or [x, y, yaw]")),
            };
            let labels = [Some(X), Some(Y)].into_iter().chain(rest);
            entry
                .cells
                .extend(labels.zip(numbers).filter_map(|(label, text)| Some((label?, text))));
            return Ok(());
        }
        let has_heading = node.pairs().iter().any(|(key, _)| is_heading(key));
        for (key, value) in node.pairs() {
            match (plain(key).as_str(), label(key), value) {
                (_, _, Node::Text(text)) if text.is_empty() => {}
                ("pose" | "header" | "waypoint", _, Node::Map(_) | Node::List(_))
                | ("pose", ..) => {
                    self.like_rviz |= has_heading && value.texts().is_some();
                    self.pose(entry, value, has_heading)?;
                }
                ("position" | "translation" | "pos" | "xyz", ..) => {
                    if !has_heading && value.texts().is_some_and(|it| it.len() == 3) {
                        self.notes.insert("The third number of a position is read as z.".into());
                    }
                    self.pose(entry, value, true)?;
                }
                (_, Some(label), Node::Text(text)) => entry.cells.push((label, text.clone())),
                _ if is_heading(key) => self.orientation(entry, value)?,
                (_, Some((Field::Name | Field::Aliases, _)), Node::List(_))
                    if value.texts().is_some() && key != "location" && key != "point" =>
                {
                    let names = value.texts().into_iter().flatten();
                    entry.cells.extend(names.map(|name| ((Field::Name, None), name)));
                }
                ("location" | "point" | "coordinates" | "coords" | "xy", ..) => {
                    self.pose(entry, value, has_heading)?
                }
                ("z" | "stamp", ..) => {}
                _ => drop(self.ignored.insert(key.clone())),
            }
        }
        // `x, y, z, w` side by side is a common short form of a position and a turn.
        if let (Some(Node::Text(z)), Some(Node::Text(w))) = (node.get("z"), node.get("w")) {
            self.ignored.remove("w");
            let parts =
                [(2, z), (3, w)].map(|(at, it)| ((Field::Quaternion(at), None), it.clone()));
            entry.cells.extend(parts);
        }
        Ok(())
    }

    fn orientation(&mut self, entry: &mut Entry, node: &Node) -> Result<(), String> {
        if let Some(texts) = node.texts() {
            let numbers: Result<Vec<f64>, _> = texts.iter().map(|text| text.parse()).collect();
            match numbers.as_deref() {
                Ok(&[a, b, c, d]) => self.quaternions.push((self.entries.len(), [a, b, c, d])),
                Ok([0.0, 0.0, _]) => entry.cells.push((YAW, texts[2].clone())),
                _ => return Err(format!("{texts:?} is not a quaternion, nor [0, 0, yaw]")),
            }
        }
        for (key, value) in node.pairs() {
            let part = ["x", "y", "z", "w"].iter().position(|part| *part == plain(key));
            match (part.map(|index| (Field::Quaternion(index), None)).or(label(key)), value) {
                (Some(label), Node::Text(text)) => entry.cells.push((label, text.clone())),
                _ => drop(self.ignored.insert(key.clone())),
            }
        }
        Ok(())
    }

    /// RViz writes w first, and ROS messages last. Only one order makes a turn on the floor,
    /// except for [0, 0, 0, 1]. Returns whether w is first.
    fn order_quaternions(&mut self) -> bool {
        let arranged =
            |[a, b, c, d]: [f64; 4], w_first| if w_first { [b, c, d, a] } else { [a, b, c, d] };
        let fits =
            |w_first| self.quaternions.iter().all(|(_, it)| yaw_of(arranged(*it, w_first)).is_ok());
        let w_first = if fits(self.like_rviz) || !fits(!self.like_rviz) {
            self.like_rviz
        } else {
            !self.like_rviz
        };
        for (index, numbers) in &self.quaternions {
            let parts = arranged(*numbers, w_first).into_iter().enumerate();
            let cells =
                parts.map(|(at, number)| ((Field::Quaternion(at), None), number.to_string()));
            self.entries[*index].cells.extend(cells);
            let order = if w_first { "w, x, y, z, as RViz saves them" } else { "x, y, z, w" };
            self.notes.insert(format!("Quaternions are read as {order}."));
        }
        w_first
    }
}

fn is_heading(key: &str) -> bool {
    matches!(label(key), Some((Field::Yaw, _)))
        || ["quaternion", "rpy"].contains(&plain(key).as_str())
}

fn is_part(key: &str) -> bool {
    ["pose", "position", "waypoint", "point", "x", "y"].contains(&plain(key).as_str())
}

/// A frame given once for a whole list.
fn frame_among(key: &str, value: &Node) -> Result<(), String> {
    match (label(key), value) {
        (Some((Field::Frame, _)), Node::Text(frame)) => check_frame(frame),
        _ if key == "header" => value.pairs().iter().try_for_each(|(key, it)| frame_among(key, it)),
        _ => Ok(()),
    }
}
