//! What a row of a table and an item of YAML have in common: labelled cells that make a place.

use super::{Angles, Candidate, Found, MAX_PLACES};
use crate::names::same;
use contracts::{Pose, wrap_angle};
use std::collections::BTreeSet;
use std::f64::consts::TAU;

/// What a reader makes of a file: the format's name, the entries and notes.
pub type Read = Result<(&'static str, Vec<Entry>, BTreeSet<String>), String>;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Field {
    Name,
    /// Several names in one cell.
    Aliases,
    /// A name, unless it is a row number or a tag beside a real name.
    Id,
    X,
    Y,
    Yaw,
    /// Which of x, y, z and w.
    Quaternion(usize),
    Frame,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unit {
    PerMetre(f64),
    Angle(Angles),
}

pub type Label = (Field, Option<Unit>);

const UNITS: [(&str, Unit); 5] = [
    ("degrees degree deg 度 °", Unit::Angle(Angles::Degrees)),
    ("radians radian rad 弧度", Unit::Angle(Angles::Radians)),
    ("mm 毫米", Unit::PerMetre(1000.0)),
    ("cm 厘米", Unit::PerMetre(100.0)),
    ("metres meters metre meter m 米", Unit::PerMetre(1.0)),
];

const FIELDS: [(&str, Field); 11] = [
    (
        "name label place location waypoint point title room station placename locationname \
         waypointname pointname namezh namecn nameen chinese english chinesename englishname 名称 名字 \
         地点 位置 点位 地点名称 位置名称 点位名称 站点 中文名 英文名 名稱 地點",
        Field::Name,
    ),
    ("names alias aliases synonyms 别名 別名", Field::Aliases),
    ("id key 编号", Field::Id),
    ("x posx posex positionx posepositionx xpos xcoordinate x坐标 坐标x 横坐标", Field::X),
    ("y posy posey positiony posepositiony ypos ycoordinate y坐标 坐标y 纵坐标", Field::Y),
    (
        "yaw theta th θ heading angle orientation rotation direction 朝向 角度 方向 航向 航向角 偏航角",
        Field::Yaw,
    ),
    ("qx ox quatx orientationx poseorientationx", Field::Quaternion(0)),
    ("qy oy quaty orientationy poseorientationy", Field::Quaternion(1)),
    ("qz oz quatz orientationz poseorientationz", Field::Quaternion(2)),
    ("qw ow quatw orientationw poseorientationw", Field::Quaternion(3)),
    ("frame frameid 坐标系", Field::Frame),
];

/// Digits and signs as a Chinese keyboard or a word processor types them, made ASCII.
fn narrow(c: char) -> char {
    match c {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(c as u32 - 0xfee0).unwrap_or(c),
        '−' => '-',
        _ => c,
    }
}

/// Lower case, without spaces and signs.
pub fn plain(heading: &str) -> String {
    let kept = heading.chars().map(narrow).filter(|c| c.is_alphanumeric() || *c == '°');
    kept.flat_map(char::to_lowercase).collect()
}

/// Each way to take a unit off the end of the text, and first the text as it is.
fn without_unit(text: &str) -> impl Iterator<Item = (&str, Option<Unit>)> {
    let units = UNITS.iter().flat_map(|(words, unit)| words.split(' ').map(|word| (word, *unit)));
    let cut = units.filter_map(|(word, unit)| Some((text.strip_suffix(word)?, Some(unit))));
    [(text, None)].into_iter().chain(cut)
}

/// A cell that holds only a unit, such as "(mm)".
pub fn unit(cell: &str) -> Option<Unit> {
    without_unit(&plain(cell)).find_map(|(stem, unit)| unit.filter(|_| stem.is_empty()))
}

/// What a heading such as "X (m)" or "yaw_deg" stands for.
pub fn label(heading: &str) -> Option<Label> {
    without_unit(&plain(heading)).find_map(|(stem, unit)| {
        let (_, field) = FIELDS.iter().find(|(words, _)| words.split(' ').any(|it| it == stem))?;
        Some((*field, unit))
    })
}

#[derive(Debug, Default)]
pub struct Entry {
    pub at: String,
    /// None is blank.
    pub cells: Vec<(Label, String)>,
    /// Whether "1,234" is known to be a little more than one.
    pub decimal_comma: bool,
}

impl Entry {
    fn all(&self, field: Field) -> impl Iterator<Item = &str> {
        self.cells.iter().filter(move |((it, _), _)| *it == field).map(|(_, text)| text.as_str())
    }

    fn names(&self, position: usize, notes: &mut BTreeSet<String>) -> Vec<String> {
        let aliases = self
            .all(Field::Aliases)
            .flat_map(|cell| cell.split([',', ';', '|', '，', '；', '、', '\n']));
        let mut given: Vec<&str> = self.all(Field::Name).chain(aliases).collect();
        if self.all(Field::Name).next().is_none() {
            given.splice(0..0, self.all(Field::Id));
        }
        let mut names: Vec<String> = Vec::new();
        for name in given {
            let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
            if !name.is_empty() && !names.iter().any(|known| same(known, &name)) {
                names.push(name);
            }
        }
        if names.is_empty() {
            notes.insert("A place with no name is called by its number in the file.".into());
            names.push(format!("waypoint {position}"));
        }
        names
    }

    fn number(&self, field: Field) -> Result<Option<(f64, Option<Unit>)>, String> {
        let mut cells = self.cells.iter().filter(|((it, _), _)| *it == field);
        let Some(((_, unit), text)) = cells.next() else { return Ok(None) };
        let name = format!("{field:?}").to_lowercase();
        if cells.next().is_some() {
            return Err(format!("{name} is given twice"));
        }
        let typed =
            text.trim_start_matches('\'').chars().map(narrow).collect::<String>().to_lowercase();
        let could_be_thousands = |mark| {
            typed.split_once(mark).is_some_and(|(whole, part)| {
                whole.trim_start_matches('-') != "0"
                    && part.chars().take_while(char::is_ascii_digit).count() == 3
            })
        };
        // Where the comma is decimal, "1.250" millimetres may be 1250 of them.
        let in_millimetres = *unit == Some(Unit::PerMetre(1000.0)) || typed.ends_with("mm");
        let doubtful = match self.decimal_comma {
            true => (in_millimetres && could_be_thousands('.')).then_some("point"),
            false => could_be_thousands(',').then_some("comma"),
        };
        if let Some(mark) = doubtful {
            return Err(format!(
                "{name} is {text:?}, whose {mark} could be read two ways; write it without one"
            ));
        }
        let typed = typed.replace(',', ".");
        let read = without_unit(&typed).find_map(|(digits, own)| {
            Some((digits.trim().parse().ok().filter(|it: &f64| it.is_finite())?, own.or(*unit)))
        });
        read.map(Some).ok_or_else(|| format!("{name} is {text:?}, which is not a number"))
    }

    fn metres(&self, field: Field) -> Result<f64, String> {
        match self.number(field)? {
            Some((value, None)) => Ok(value),
            Some((value, Some(Unit::PerMetre(parts)))) => Ok(value / parts),
            Some(_) => Err("a coordinate is given as an angle".into()),
            None => Err("it needs both x and y".into()),
        }
    }

    fn yaw(&self, angles: Option<Angles>, notes: &mut BTreeSet<String>) -> Result<f64, String> {
        let mut parts = [None; 4];
        for (index, part) in parts.iter_mut().enumerate() {
            *part = self.number(Field::Quaternion(index))?.map(|(value, _)| value);
        }
        let (value, unit) = match self.number(Field::Yaw)? {
            Some((value, None)) => (value, angles),
            Some((value, Some(Unit::Angle(unit)))) => (value, Some(unit)),
            Some(_) => return Err("the heading is given as a length".into()),
            None if parts != [None; 4] => return yaw_of(parts.map(Option::unwrap_or_default)),
            None => {
                notes.insert("A place with no heading faces along +x.".into());
                return Ok(0.0);
            }
        };
        match unit {
            Some(Angles::Degrees) => Ok(value.to_radians()),
            Some(Angles::Radians) => Ok(value),
            None if value.abs() > TAU + 0.02 => Err(format!(
                "the heading {value} is more than a full turn in radians; if the file is in \
                 degrees, say so with --angles degrees"
            )),
            None => {
                notes.insert("Headings with no unit are read as radians.".into());
                Ok(value)
            }
        }
    }

    fn pose(&self, angles: Option<Angles>, notes: &mut BTreeSet<String>) -> Result<Pose, String> {
        self.all(Field::Frame).try_for_each(check_frame)?;
        let (x, y) = (self.metres(Field::X)?, self.metres(Field::Y)?);
        // Half a turn must not be rounded to past ±π.
        let yaw = (wrap_angle(self.yaw(angles, notes)?) * 1e6).round().clamp(-3141592.0, 3141592.0);
        Ok(Pose::new(x + 0.0, y + 0.0, yaw / 1e6 + 0.0))
    }
}

pub fn check_frame(frame: &str) -> Result<(), String> {
    match frame.trim_start_matches('/').eq_ignore_ascii_case("map") {
        true => Ok(()),
        false => Err(format!("the frame is {frame:?}; a place must be in the map frame")),
    }
}

/// The heading of a quaternion, given as x, y, z, w, that keeps a robot on its wheels.
pub fn yaw_of([x, y, z, w]: [f64; 4]) -> Result<f64, String> {
    let upright = z.hypot(w);
    if !(0.9..1.1).contains(&upright) || x.hypot(y) > 0.1 {
        return Err(format!(
            "x {x}, y {y}, z {z}, w {w} is not the quaternion of a turn on the floor"
        ));
    }
    Ok(wrap_angle(2.0 * z.atan2(w)))
}

pub fn resolve(
    format: &str,
    entries: &[Entry],
    mut notes: BTreeSet<String>,
    angles: Option<Angles>,
) -> Result<Found, String> {
    if !(1..=MAX_PLACES).contains(&entries.len()) {
        return Err(format!("the file has {} places; it needs 1 to {MAX_PLACES}", entries.len()));
    }
    let candidates = entries.iter().zip(1..).map(|(entry, position)| {
        let pose = entry.pose(angles, &mut notes).map_err(|why| format!("{}: {why}", entry.at))?;
        Ok(Candidate { at: entry.at.clone(), names: entry.names(position, &mut notes), pose })
    });
    let places = candidates.collect::<Result<_, String>>()?;
    Ok(Found { format: format.into(), notes: notes.into_iter().collect(), places })
}
