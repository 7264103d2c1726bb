use super::*;
use crate::files::{CHECKPOINT, DATABASE, KEYS, POSTURE};
use crate::{backup, set_aside};
use contracts::{BodySummary, Mode, Timestamp};

fn posture(latched: &[&str], ran_real: &[&str], unreviewed: &[&str]) -> Posture {
    let [latched, ran_real, unreviewed] =
        [latched, ran_real, unreviewed].map(|ids| ids.iter().map(|&id| id.into()).collect());
    Posture { latched, ran_real, unreviewed, ..Posture::default() }
}

#[test]
fn a_backup_opens_as_the_ledger_that_it_copied() {
    let (folder, copy) = (Folder::with_actions(1), Folder::new());
    let mut ledger = folder.open();
    ledger.append(&action("b")).unwrap();
    assert_eq!(backup(folder.dir(), copy.dir()).unwrap().head, ledger.verify().unwrap().head);
    assert_eq!(copy.signed_length(), 6);
    assert!(!copy.file(files::WAL).exists());
    assert!(refusal(backup(folder.dir(), copy.dir())).contains("not empty"));
    copy.open().append(&action("c")).unwrap();
    assert_eq!(copy.verify().unwrap().length, 9);
}

#[test]
fn setting_aside_keeps_the_evidence_and_the_strictest_posture() {
    let body = |id: &str, mode| BodySummary { body_id: id.into(), mode, snapshot_hash: "".into() };
    let bodies = vec![body("sim", Mode::Simulation), body("real", Mode::Real)];
    let folder = Folder::with(&[
        entry(Event::DaemonStarted { run_id: "1".into(), version: "1".into(), bodies }),
        entry(Event::BodyChanged(body("shadow", Mode::Shadow))),
        entry(Event::Posture(posture(&[], &["retired"], &["reviewed"]))),
        submitted("moving", "REAL"),
        submitted("simulated", "SIMULATION"),
        submitted("done", "REAL"),
        finished(receipt("done")),
        entry(Event::Posture(posture(&[], &[], &["unknown"]))),
        entry(Event::Posture(posture(&["stopped"], &[], &["cut off"]))),
    ]);
    let running = folder.open();
    assert!(matches!(set_aside(folder.dir(), None, Timestamp(0)), Err(Error::InUse(_))));
    drop(running);
    folder.sql("DELETE FROM events WHERE seq = 9");
    let evidence = fs::read(folder.file(DATABASE)).unwrap();
    let (aside, carried) = set_aside(folder.dir(), None, Timestamp(0)).unwrap();
    let all_bodies = ["real", "retired", "shadow", "sim", "stopped"];
    let unreviewed = ["cut off", "moving", "unknown"];
    let expected = posture(&all_bodies, &["real", "retired"], &unreviewed);
    assert_eq!(carried, Posture { unsettled: ["turtlebot3".into()].into(), ..expected });
    assert_eq!(folder.open().posture().unwrap(), carried);
    assert_eq!(folder.verify().unwrap().length, 1);
    assert_eq!(fs::read(aside.join(DATABASE)).unwrap(), evidence);
    assert_eq!(damage(crate::verify(&aside, None)), (DamageKind::CutOff, Some(9)));
}

#[test]
fn a_restore_does_not_bring_back_an_older_posture() {
    let (folder, copy) = (Folder::with_actions(1), Folder::new());
    backup(folder.dir(), copy.dir()).unwrap();
    let later =
        Posture { unsettled: ["tb3".into()].into(), ..posture(&["tb3"], &["tb3"], &["a9"]) };
    folder.open().append(&[entry(Event::Posture(later.clone()))]).unwrap();
    copy.open().append(&[submitted("moves nothing", "FIXTURE")]).unwrap();
    folder.remove(&[DATABASE, KEYS, CHECKPOINT]);
    // As an earlier attempt that crashed would leave it.
    fs::create_dir_all(folder.file("ledger.next/half")).unwrap();
    let (aside, _) = set_aside(folder.dir(), Some(copy.dir()), Timestamp(0)).unwrap();
    assert!(aside.join(POSTURE).exists());
    let ledger = folder.open();
    assert_eq!(ledger.posture().unwrap(), later);
    assert_eq!(ledger.receipt("a0").unwrap(), Some(receipt("a0")));
    crate::verify(folder.dir(), Some(&copy.file(CHECKPOINT))).unwrap();
}

#[test]
fn there_is_nothing_to_set_aside_in_an_empty_folder() {
    assert!(matches!(set_aside(Folder::new().dir(), None, Timestamp(0)), Err(Error::NoLedger(_))));
}
