//! What a witness can tell from an answer.

use super::*;
use crate::{Attestation, Checkpoint};
use contracts::api::Challenge;

fn answer(folder: &Folder, held: &Checkpoint) -> Attestation {
    let challenge = Challenge { nonce: "n".into(), length: held.length };
    Attestation::make(folder.dir(), challenge).unwrap()
}

fn damage(outcome: Result<()>) -> Option<DamageKind> {
    outcome.err().map(|error| match error {
        Error::Damaged(damage) => damage.kind,
        other => panic!("{other}"),
    })
}

#[test]
fn a_restored_ledger_is_told_at_every_length() {
    let (site, restored) = (Folder::with_actions(2), Folder::new());
    crate::backup(site.dir(), restored.dir()).unwrap();
    site.open().append(&[action("b0"), action("b1")].concat()).unwrap();
    let held = crate::checkpoint(site.dir()).unwrap();
    let judge = |folder| damage(answer(folder, &held).continues(&held));

    let (short, forked) = (DamageKind::CutOff, DamageKind::Forked);
    for (n, expected) in [short, short, forked, forked, forked].into_iter().enumerate() {
        assert_eq!((judge(&site), judge(&restored)), (None, Some(expected)), "after {n} actions");
        site.open().append(&action(&format!("c{n}"))).unwrap();
        restored.open().append(&action(&format!("d{n}"))).unwrap();
    }
    assert_eq!(judge(&Folder::with_actions(9)), Some(DamageKind::OtherLedger));
}

#[test]
fn no_part_of_an_answer_can_be_swapped() {
    let site = Folder::with_actions(1);
    let held = crate::checkpoint(site.dir()).unwrap();
    site.open().append(&action("later")).unwrap();
    let genuine = answer(&site, &held);
    assert_eq!(damage(genuine.verify()), None);
    let challenge = Challenge { nonce: "other".into(), length: held.length };
    for altered in [
        Attestation { challenge, ..genuine.clone() },
        Attestation { head_then: None, ..genuine.clone() },
        Attestation { checkpoint: held, ..genuine.clone() },
    ] {
        assert_eq!(damage(altered.verify()), Some(DamageKind::BadSignature));
    }
}
