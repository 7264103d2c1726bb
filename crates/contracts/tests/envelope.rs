//! What reads as an envelope, and what each refusal says.

use contracts::{Envelope, Mode, Timestamp, canonical_hash};

const SOUND: &str = r#"{"action_id": "a", "body_id": "b", "capability_id": "c",
    "execution_mode": "DRY_RUN", "arguments": {"x": 1}}"#;

fn parse(old: &str, new: &str) -> Result<Envelope, String> {
    Envelope::parse(SOUND.replacen(old, new, 1).as_bytes()).map_err(|problem| problem.message)
}

#[test]
fn spelling_does_not_change_the_hash() {
    let hash = canonical_hash(&parse("", "").unwrap());
    for (old, new) in [
        ("{", "\u{feff}{"),
        ("\n", "\r\n"),
        ("DRY_RUN", "dry-run"),
        (": 1}", ": 1.0}"),
        ("{", r#"{"trace_id": null,"#),
    ] {
        assert_eq!(canonical_hash(&parse(old, new).unwrap()), hash, "{new}");
    }
    assert_eq!(parse("", "").unwrap().execution_mode, Mode::DryRun);
}

#[test]
fn a_deadline_is_a_time_with_its_zone_or_milliseconds() {
    for time in [r#""1970-01-01T08:00:01.500+08:00""#, "1500"] {
        let envelope = parse("{", &format!(r#"{{"deadline_at": {time},"#)).unwrap();
        assert_eq!(envelope.deadline_at, Some(Timestamp(1500)));
    }
}

#[test]
fn a_refusal_names_its_cause() {
    let (deep, long) = (format!(": {}{}}}", "[".repeat(40), "]".repeat(40)), "a".repeat(70_000));
    for (old, new, words) in [
        ("{", r#"{"approved": true,"#, "unknown field `approved`"),
        ("{", r#"{"body_id": "again","#, "appears twice"),
        (
            "{",
            r#"{"deadline_at": "2027-01-02 09:30","#,
            "deadline_at: expected a time with its zone",
        ),
        ("{", r#"{"lease_ttl_ms": -1,"#, "lease_ttl_ms"),
        (": 1}", ": 1e999}", "out of range"),
        (": 1}", ": 9007199254740993}", "2^53"),
        (": 1}", r#": "\ud800"}"#, "bad JSON"),
        (": 1}", &deep, "nested deeper"),
        ("\"a\"", "\"\"", "action_id must have"),
        ("\"a\"", "\"..\"", "action_id must have"),
        ("DRY_RUN", "WET_RUN", "expected one of FIXTURE"),
        ("\"body_id\": \"b\",", "", "missing field `body_id`"),
        ("\"a\"", &format!("\"{long}\""), "65536 bytes"),
        (SOUND, "[]", "one JSON object"),
    ] {
        let message = parse(old, new).unwrap_err();
        assert!(message.contains(words), "{message}");
    }
}
