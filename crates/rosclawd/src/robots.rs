//! `--robots N`: numbered copies of the simulated base.

use crate::settings::BodySettings;
use anyhow::{Result, bail};
use std::collections::BTreeMap;

const DIGITS: [&str; 10] = ["", "一", "二", "三", "四", "五", "六", "七", "八", "九"];

pub fn multiply(bodies: &mut BTreeMap<String, BodySettings>, count: u8) -> Result<()> {
    if count == 1 {
        return Ok(());
    }
    let mut bases = bodies.iter_mut().filter(|(_, body)| body.worker.is_none());
    let (id, first) = match (bases.next(), bases.next()) {
        (Some((id, body)), None) if body.rosbridge.is_none() => (id.clone(), body),
        _ => bail!("--robots needs settings with one base, which has no rosbridge"),
    };
    let copy = first.clone();
    // The first name in a language is the one that chat uses.
    first.names.splice(..0, names(1));
    for number in 2..=count {
        let mut body = copy.clone();
        body.names = names(number);
        bodies.insert(format!("{id}-{number}"), body);
    }
    Ok(())
}

fn names(number: u8) -> Vec<String> {
    let (tens, ones) = (usize::from(number / 10), DIGITS[usize::from(number % 10)]);
    let chinese = match tens {
        0 => ones.into(),
        1 => format!("十{ones}"),
        _ => format!("{}十{ones}", DIGITS[tens]),
    };
    vec![format!("{chinese}号车"), format!("{number}号车"), format!("robot {number}")]
}

#[test]
fn numbers_are_said_as_people_say_them() {
    let said = [2, 10, 12, 20, 32].map(|number| names(number).remove(0));
    assert_eq!(said, ["二号车", "十号车", "十二号车", "二十号车", "三十二号车"]);
}
