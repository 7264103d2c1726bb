use super::*;
use crate::DamageKind::*;
use crate::files::{CHECKPOINT, DATABASE, KEYS, POSTURE, SHM, WAL};
use std::os::unix::fs::PermissionsExt;

fn open_ids(ledger: &Ledger) -> Vec<(String, bool)> {
    let actions = ledger.open_actions().unwrap().into_iter();
    actions.map(|open| (open.submission.envelope.action_id.clone(), open.start.is_some())).collect()
}

#[test]
fn makes_private_files_and_stores_canonical_bodies() {
    let home = Folder::new();
    let dir = home.file("home/daemon");
    let mut ledger = Ledger::open(&dir).unwrap();
    ledger.append(&[stop(None)]).unwrap();
    let sql = "SELECT body, synchronous, journal_mode FROM events, pragma_synchronous, pragma_journal_mode";
    let stored: (String, u8, String) = ledger.db.query_one(sql, [], |row| row.try_into()).unwrap();
    assert_eq!(stored, (contracts::canonical_json(&stop(None)), 2, "wal".into()));
    assert!(refusal(Ledger::open(&dir)).contains("stop rosclawd first"));
    drop(ledger);
    assert_eq!(fs::metadata(dir.join(WAL)).unwrap().len(), 0, "the database file holds every row");
    for path in fs::read_dir(&dir).unwrap().map(|file| file.unwrap().path()).chain([dir]) {
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn a_crash_while_making_the_ledger_leaves_a_folder_that_opens() {
    let made = Folder::new();
    drop(made.open());
    let steps = [DATABASE, CHECKPOINT, KEYS];
    for done in 0..=steps.len() {
        let folder = Folder::new();
        steps[..done].iter().for_each(|name| folder.take(name, &made));
        if let Some(name) = steps.get(done) {
            fs::write(folder.file(&format!("{name}.new")), "half writ").unwrap();
            assert!(matches!(folder.verify(), Err(Error::NoLedger(_))), "and no alarm");
        }
        folder.open().append(&action("a")).unwrap();
        assert_eq!(folder.verify().unwrap().length, 3);
    }
}

#[test]
fn a_crash_before_the_checkpoint_or_in_mid_commit_loses_no_commit() {
    let folder = Folder::with_actions(1);
    let before = folder.copy();
    let mut ledger = folder.open();
    ledger.append(&[action("b"), action("c")].concat()).unwrap();
    let committed = fs::read(folder.file(WAL)).unwrap().len();
    ledger.append(&action("d")).unwrap();
    let wal = fs::read(folder.file(WAL)).unwrap();
    for (cut, rows) in [(committed, 9), (committed + 100, 9), (wal.len() - 1, 9), (wal.len(), 12)] {
        let crashed = before.copy();
        crashed.remove(&[SHM]);
        fs::write(crashed.file(WAL), &wal[..cut]).unwrap();
        assert_eq!(crashed.verify().unwrap().length, rows);
        assert_eq!(crate::checkpoint(crashed.dir()).unwrap().length, rows);
        let _restarted = crashed.open();
        assert_eq!(crashed.signed_length(), rows);
    }
}

#[test]
fn posture_and_open_actions_survive_a_restart_at_any_row() {
    let posture = |body_id| entry(Event::Posture(latched(body_id)));
    let mut history = vec![posture("old"), submitted("z", "REAL"), started("z"), posture("new")];
    history.extend(action("a").into_iter().chain([submitted("y", "REAL")]).chain(action("b")));
    history.extend(action("c").into_iter().chain([started("none"), stop(None), stop(None)]));
    let (folder, mut unbroken) = (Folder::new(), Ledger::in_memory().unwrap());
    assert_eq!(unbroken.posture().unwrap(), Posture::default());
    for entry in history.chunks(1) {
        folder.open().append(entry).unwrap();
        unbroken.append(entry).unwrap();
        let restarted = folder.open();
        assert_eq!(restarted.open_actions().unwrap(), unbroken.open_actions().unwrap());
        assert_eq!(restarted.posture().unwrap(), unbroken.posture().unwrap());
    }
    for ledger in [unbroken, Folder::with(&history).open()] {
        assert_eq!(open_ids(&ledger), [("z".into(), true), ("y".into(), false)]);
        assert_eq!(ledger.posture().unwrap(), latched("new"));
        assert_eq!(ledger.receipt("a").unwrap(), Some(receipt("a")));
        assert_eq!(ledger.verify().unwrap().length, 17);
    }
}

#[test]
fn a_batch_with_a_repeat_is_refused_whole() {
    let mut ledger = Ledger::in_memory().unwrap();
    ledger.append(&[submitted("open", "REAL"), finished(receipt("done"))]).unwrap();
    let new = submitted("new", "REAL");
    for repeat in [submitted("open", "REAL"), submitted("done", "REAL"), finished(receipt("done"))]
    {
        assert!(matches!(ledger.append(&[new.clone(), repeat]), Err(Error::Duplicate { .. })));
    }
    assert!(matches!(ledger.append(&[new.clone(), new.clone()]), Err(Error::Duplicate { .. })));
    assert_eq!(open_ids(&ledger), [("open".into(), false)]);
    ledger.append(&[new]).unwrap();
    assert_eq!(ledger.verify().unwrap().length, 3);
}

#[test]
fn an_event_that_could_not_be_read_back_is_refused() {
    let mut ledger = Ledger::in_memory().unwrap();
    let nearest_pose = Some(contracts::Pose::new(f64::INFINITY, 0.0, 0.0));
    let endless = finished(contracts::Receipt { nearest_pose, ..receipt("a") });
    assert!(matches!(ledger.append(&[endless]), Err(Error::Unreadable { .. })));
    assert_eq!(ledger.receipt("a").unwrap(), None);
}

#[test]
fn a_full_disk_fails_the_batch_and_leaves_the_ledger_whole() {
    let folder = Folder::with_actions(1);
    let mut ledger = folder.open();
    let batch: Vec<_> = (0..9).flat_map(|n| action(&format!("b{n}"))).take(26).collect();
    ledger.db.execute_batch("PRAGMA max_page_count = 1").unwrap();
    assert!(refusal(ledger.append(&batch)).contains("disk is full"));
    assert_eq!((ledger.verify().unwrap().length, open_ids(&ledger)), (3, vec![]));
    ledger.db.execute_batch("PRAGMA max_page_count = 1000").unwrap();
    ledger.append(&batch).unwrap();
    assert_eq!(folder.verify().unwrap().length, 29);
}

#[test]
fn work_is_refused_for_as_long_as_checkpoints_cannot_be_written() {
    let folder = Folder::new();
    let mut ledger = folder.open();
    let obstacle = folder.file("ledger.checkpoint.new");
    fs::create_dir(&obstacle).unwrap();
    wait_until("a refusal", || ledger.append(&[stop(None)]).is_err());
    assert!(refusal(ledger.append(&[stop(None)])).contains("ledger.checkpoint.new"));
    fs::remove_dir(&obstacle).unwrap();
    ledger.append(&[stop(None)]).unwrap();
    drop(ledger);
    assert_eq!(folder.signed_length(), folder.verify().unwrap().length);
}

#[test]
fn checkpoints_and_the_database_file_follow_a_running_writer() {
    let folder = Folder::new();
    let mut ledger = folder.open();
    let size = || fs::metadata(folder.file(DATABASE)).unwrap().len();
    let empty = size();
    ledger.append(&[entry(Event::Posture(latched("tb3")))]).unwrap();
    wait_until("a checkpoint", || folder.signed_length() == 1);
    assert_eq!(files::read_json::<Posture>(&folder.file(POSTURE)).unwrap(), latched("tb3"));
    ledger.append(&vec![stop(None); 600]).unwrap();
    wait_until("the WAL emptied", || size() > empty);
}

#[test]
fn the_writer_does_not_build_on_an_end_that_was_tampered_with() {
    let good = Folder::with_actions(2);
    let longer = good.copy();
    longer.open().append(&[stop(None)]).unwrap();
    let graft = format!(
        "ATTACH '{}' AS other; INSERT INTO events SELECT * FROM other.events WHERE seq = 7",
        longer.file(DATABASE).display()
    );
    for (sql, expected) in [
        ("DELETE FROM events WHERE seq > 4", (CutOff, Some(5))),
        ("DELETE FROM events", (CutOff, Some(1))),
        ("UPDATE events SET body = '{}' WHERE seq = 6", (Edited, Some(6))),
        (&graft, (Forked, Some(7))),
    ] {
        let folder = good.copy();
        let mut ledger = folder.open();
        folder.sql(sql);
        assert_eq!(damage(ledger.append(&[stop(None)])), expected, "{sql}");
        assert!(ledger.verify().is_err());
        drop(ledger);
        assert_eq!(folder.signed_length(), 6);
    }
}

#[test]
fn the_writer_notices_that_its_database_was_replaced() {
    let folder = Folder::with_actions(1);
    let old = folder.copy();
    let mut ledger = folder.open();
    fs::rename(old.file(DATABASE), folder.file(DATABASE)).unwrap();
    wait_until("a refusal", || ledger.append(&[stop(None)]).is_err());
    assert_eq!(damage(ledger.append(&[stop(None)])), (FileMissing, None));
}

#[test]
fn verification_and_backup_raise_no_alarm_beside_a_writer() {
    let folder = Folder::new();
    let mut ledger = folder.open();
    std::thread::scope(|threads| {
        let auditor = threads.spawn(|| {
            for _ in 0..3 {
                let seen = folder.verify().unwrap().length;
                let copied = crate::backup(folder.dir(), Folder::new().dir()).unwrap().length;
                assert!(seen % 3 == 0 && seen <= copied);
            }
        });
        for n in (0..300).take_while(|_| !auditor.is_finished()) {
            ledger.append(&action(&n.to_string())).unwrap();
        }
    });
}
