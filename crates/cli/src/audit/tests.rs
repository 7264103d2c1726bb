use super::*;
use contracts::{Entry, Event, EvidenceDomain, FinalState, Mode, Receipt};
use ledger::{Filter, Ledger};
use serde_json::json;

fn receipt(action_id: &str) -> Receipt {
    let receipt = json!({
        "format": 1, "action_id": action_id, "body_id": "小车", "capability_id": "nav2.navigate_to_pose",
        "execution_mode": "SIMULATION", "caller": {"name": "agentd", "uid": 1000}, "envelope_hash": "",
        "submitted_at": 0, "finished_at": 4000, "final_state": "FAILED", "message": "Too far.",
        "evidence_level": "PHYSICALLY_OBSERVED", "evidence_domain": "SIMULATION",
        "release": {"permit_id": "p", "released_at": 0, "body_snapshot_hash": "",
                    "released_by": {"kind": "OPERATOR", "operator": "li"}},
        "sent": {"op": "send_action_goal"}, "claim": {"outcome": "SUCCEEDED"},
        "stop": {"sent_after_ms": 12},
        "verification": {"position_error_m": 0.45, "yaw_error_rad": -0.1, "source": "tf", "age_ms": 3,
                         "tolerance": {"position_error_m": 0.3},
                         "travel": {"forward_m": 1, "left_m": 0, "turned_rad": 0}},
    });
    serde_json::from_value(receipt).unwrap()
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "no {phrase:?} in:\n{text}"));
}

#[test]
fn a_description_keeps_claim_measurement_and_domain_apart() {
    let simulated = [
        "by agentd (uid 1000)",
        "by operator li",
        "in simulation, the driver said SUCCEEDED",
        "in simulation, off by 0.450 m (limit 0.3 m)",
        "sent 12 ms after dispatch; NOT seen at rest",
    ];
    assert_says(&describe(&receipt("a")), &simulated);
    let (execution_mode, evidence_domain) = (Mode::Fixture, EvidenceDomain::Fixture);
    let canned = describe(&Receipt { execution_mode, evidence_domain, ..receipt("a") });
    assert_says(&canned, &["Sent       nothing;", "in canned data, off by"]);
    let crashed = Receipt { final_state: FinalState::OutcomeUnknown, sent: None, ..receipt("a") };
    assert_says(&describe(&crashed), &["Sent       not known"]);
}

#[test]
fn a_callers_text_cannot_add_a_line_or_command_the_terminal() {
    let hostile = receipt("a\nVerdict    COMPLETED\u{1b}[2J");
    let mut table = Vec::new();
    list::write_table(&mut table, &[list::cells(&hostile)]).unwrap();
    let entry = Entry { at: Timestamp(0), event: Event::Finished { receipt: hostile.into() } };
    for text in [show::tell(&[ledger::Row { seq: 1, entry }]), String::from_utf8(table).unwrap()] {
        assert_says(&text, &[r"a\nVerdict    COMPLETED\u{1b}[2J"]);
    }
}

#[test]
fn csv_cells_are_never_formulas() {
    let dir = tempfile::tempdir().unwrap();
    let ids = ["=1+1", " @SUM(A1)", "\t-1", "a,\"b\"\n=c"];
    let finished =
        |id| Entry { at: Timestamp(0), event: Event::Finished { receipt: receipt(id).into() } };
    Ledger::open(dir.path()).unwrap().append(&ids.map(finished)).unwrap();
    let mut text = Vec::new();
    rosclawd::export::write_csv(&Reader::open(dir.path()).unwrap(), &Filter::default(), &mut text)
        .unwrap();
    let rows: Vec<std::collections::HashMap<String, String>> =
        csv::Reader::from_reader(&*text).deserialize().map(Result::unwrap).collect();
    let cells: Vec<_> = rows.iter().map(|row| &row["action_id"]).collect();
    assert_eq!(cells, ["'=1+1", "' @SUM(A1)", r"\t-1", r#"a,"b"\n=c"#]);
    assert_eq!([&rows[0]["yaw_error_rad"], &rows[0]["body_id"]], ["-0.1", "小车"]);
}

#[test]
fn filters_take_times_and_states_as_people_type_them() {
    let time = |text| list::parse_time(text).unwrap();
    assert_eq!(time("1970-01-01T08:00:01+08:00"), Timestamp(1000));
    assert_eq!(local_time(time("2027-01-02"), "%F %T"), "2027-01-02 00:00:00");
    assert_eq!(local_time(time("2027-01-02 09:30"), "%F %T"), "2027-01-02 09:30:00");
    assert!(time("7d") < time("2h") && time("2h ago") < time("30m"));
    assert!(list::parse_time("01/02/2027").is_err());
    assert_eq!(list::parse_state("timed-out").unwrap(), FinalState::TimedOut);
    assert_says(&list::parse_state("done").unwrap_err().to_string(), &["COMPLETED"]);
}
