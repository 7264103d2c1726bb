//! What may be taught.

use language::{Objection, Plan, Reading, Step, normal_form, vet_alias};

use crate::grammar_with;

#[test]
fn a_phrase_is_the_same_however_it_was_typed_and_a_question_is_another() {
    assert_eq!(normal_form("Zorble  two 電！"), normal_form("zorble 2电"));
    assert_ne!(normal_form("zorble?"), normal_form("zorble"));
}

#[test]
fn only_an_unread_sentence_without_a_stop_word_may_become_a_motion() {
    let trip =
        Reading::Plan(Plan { steps: vec![Step::Goto { place: "door".into() }], ..Plan::default() });
    let vet = |text| grammar_with(&[]).vet_phrase(text, &trip);
    assert_eq!(vet("zorble the bandersnatch"), Ok(()));
    assert_eq!(vet("turn left"), Err(Objection::AlreadyUnderstood));
    for text in ["don't dock yet", "先别离开充电桩"] {
        assert!(
            matches!(vet(text), Err(Objection::HoldsANegation | Objection::HoldsAStop)),
            "{text}"
        );
    }
    for text in ["stop", "别动", "zorble never stop zorbling"] {
        assert_eq!(vet(text), Err(Objection::HoldsAStop), "{text}");
    }
}

#[test]
fn an_alias_must_not_turn_a_labelled_sentence_into_a_trip() {
    assert_eq!(vet_alias("pantry", "snack corner"), Ok(()));
    assert_eq!(vet_alias("pantry", "halt"), Err(Objection::UnusableName));
    assert_eq!(vet_alias("pantry", "library"), Ok(()), "the set only lacked such a place");
    let misread = Objection::Misreads("go back to the previous song".into());
    assert_eq!(vet_alias("pantry", "previous song"), Err(misread));
}
