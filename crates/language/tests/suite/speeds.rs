//! A speed that was asked for is never dropped.

use language::{Context, Grammar, PlaceNames, Reading, Speed};

#[test]
fn a_speed_given_for_a_trip_is_the_plans() {
    let door = PlaceNames { id: "door".into(), names: vec!["门口".into(), "door".into()] };
    let grammar = Grammar::new([door]);
    for (text, expected) in [
        ("go to the door at 0.05 m/s", Some(Speed::Mps(0.05))),
        ("以0.05米每秒去门口", Some(Speed::Mps(0.05))),
        ("slowly go to the door", Some(Speed::Slow)),
        ("drive forward 1 m at 0.1 m/s, then go to the door", None),
    ] {
        let Reading::Plan(plan) = grammar.understand(text, &Context::default()) else {
            panic!("{text}")
        };
        assert_eq!(plan.speed, expected, "{text}");
    }
}
