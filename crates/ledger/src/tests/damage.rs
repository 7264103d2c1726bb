use super::*;
use crate::DamageKind::*;
use crate::files::{CHECKPOINT, DATABASE, KEYS, POSTURE};
use crate::{Checkpoint, Reader, keys::Keys, row, verify};

const COLUMNS: &str =
    "kind, action_id, trace_id, body_id, state, caller, finished_ms, carry, prev, hash, mac, body";

#[test]
fn names_the_first_bad_row_and_the_kind_of_damage() {
    let copy_row = |from, to| {
        format!("INSERT INTO events SELECT {to}, {COLUMNS} FROM events WHERE seq = {from};")
    };
    let shift = |from, by| {
        format!(
            "UPDATE events SET seq = -seq WHERE seq >= {from};
             UPDATE events SET seq = {by} - seq WHERE seq < 0;"
        )
    };
    let renumber = |from, to| format!("UPDATE events SET seq = {to} WHERE seq = {from};");
    let set = |seq, change| format!("UPDATE events SET {change} WHERE seq = {seq}");
    let swap_bodies = "CREATE TEMP TABLE old AS SELECT seq, body FROM events;
        UPDATE events SET body = (SELECT body FROM old WHERE seq = 9 - events.seq) WHERE seq IN (3, 6)";
    let cases = [
        (set(6, "body = replace(body, 'COMPLETED', 'FAILED')"), Edited, 6),
        (set(12, "body = body || ' '"), Edited, 12),
        (set(1, "body = NULL"), Edited, 1),
        (set(4, "hash = zeroblob(32)"), Edited, 4),
        (set(4, "prev = zeroblob(32)"), Edited, 4),
        (set(4, "mac = zeroblob(32)"), Forged, 4),
        (set(3, "kind = 'EPISODE'"), Edited, 3),
        (set(3, "action_id = 'a1'"), Edited, 3),
        (set(3, "action_id = CAST(action_id AS BLOB)"), Edited, 3),
        (set(3, "trace_id = 't'"), Edited, 3),
        (set(3, "body_id = 'other'"), Edited, 3),
        (set(3, "state = 'FAILED'"), Edited, 3),
        (set(3, "caller = NULL"), Edited, 3),
        (set(3, "finished_ms = 1"), Edited, 3),
        (set(3, "finished_ms = 4000.5"), Edited, 3),
        (set(8, "carry = x''"), Forged, 8),
        ("DELETE FROM events WHERE seq = 1".into(), Deleted, 1),
        ("DELETE FROM events WHERE seq IN (5, 6)".into(), Deleted, 5),
        (format!("DELETE FROM events WHERE seq = 5; {}", shift(6, -1)), Deleted, 5),
        (renumber(4, 99) + &renumber(7, 4) + &renumber(99, 7), Reordered, 4),
        (renumber(4, 99), Reordered, 4),
        (renumber(4, 99) + &set(5, "body = '{}'"), Reordered, 4),
        (renumber(4, 99) + &set(99, "mac = zeroblob(32)"), Deleted, 4),
        (shift(4, 10), Reordered, 4),
        (swap_bodies.into(), Reordered, 3),
        (copy_row(2, 13), Forged, 13),
        (copy_row(2, 0), Forged, 0),
        (shift(5, 1) + &copy_row(2, 5), Forged, 5),
        (shift(5, 1) + "INSERT INTO events (seq, body) VALUES (5, '{}')", Forged, 5),
        ("INSERT INTO events (body) VALUES ('{}')".into(), Forged, 13),
        ("DELETE FROM events WHERE seq = 12".into(), CutOff, 12),
        ("DELETE FROM events".into(), CutOff, 1),
        ("DROP TABLE events".into(), CutOff, 1),
    ];
    let good = Folder::with_actions(4);
    assert_eq!(good.verify().unwrap().length, 12);
    for (sql, kind, seq) in cases {
        assert_eq!(damage(good.after(&sql).verify()), (kind, Some(seq)), "{sql}");
    }
    assert_eq!(
        refusal(good.after("DELETE FROM events WHERE seq = 2").verify()),
        "the ledger fails verification at row 2 (deleted): it is missing"
    );
}

#[test]
fn an_edited_row_with_a_twin_is_not_called_reordered() {
    let folder = Folder::with(&[stop(None), stop(None)]);
    folder.sql("UPDATE events SET body = '{}' WHERE seq = 1");
    assert_eq!(damage(folder.verify()), (Edited, Some(1)));
}

/// A change here would make every existing ledger fail verification.
#[test]
fn the_hash_and_hmac_of_a_row_keep_their_format() {
    use {hmac::Mac, sha2::Digest, sha2::Sha256};
    let folder = Folder::with(&[finished(receipt("a"))]);
    let keys = Keys::read(folder.dir()).unwrap();
    let db = crate::database::read_only(folder.dir()).unwrap();
    let (hash, mac, body): (Vec<u8>, Vec<u8>, String) =
        db.query_one("SELECT hash, mac, body FROM events", [], |row| row.try_into()).unwrap();
    let hashed = [&Sha256::digest(&keys.ledger_id), body.as_bytes()].concat();
    assert_eq!(hash, Sha256::digest(hashed).to_vec());
    let texts = b"\xFFtFINISHED\xFFta\xFFn\xFFtturtlebot3\xFFtCOMPLETED\xFFtagentd\xFFi";
    let covered = [&1_i64.to_be_bytes(), &*hash, texts, &4000_i64.to_be_bytes(), b"\xFFn"].concat();
    keys.for_rows().chain_update(covered).verify_slice(&mac).unwrap();
}

#[test]
fn text_cannot_be_moved_from_one_column_to_the_next() {
    let folder = Folder::with_actions(1);
    let key = Keys::read(folder.dir()).unwrap().for_rows();
    let db = crate::database::read_only(folder.dir()).unwrap();
    let checked = row::fetch(&db, &key, 3, |mut row| {
        use {hmac::Mac, rusqlite::types::ValueRef::Text};
        let mut mac = |body_id, state| {
            (row.tags.body_id, row.tags.state) = (Text(body_id), Text(state));
            row.hmac(&key).finalize().into_bytes()
        };
        Ok(mac(b"a\xFFtb", b"c") != mac(b"a", b"b\xFFtc"))
    });
    assert!(checked.unwrap());
}

#[test]
fn a_chain_rehashed_without_the_key_is_forged() {
    let folder = Folder::with_actions(1);
    let db = crate::database::read_only(folder.dir()).unwrap();
    let sql = "SELECT prev, replace(body, 'COMPLETED', 'FAILED') FROM events WHERE seq = 3";
    let (prev, body): (Vec<u8>, String) = db.query_one(sql, [], |row| row.try_into()).unwrap();
    let hash = hex::encode(row::link(&prev, body.as_bytes()));
    folder.sql(&format!(
        "UPDATE events SET body = '{body}', hash = x'{hash}', state = 'FAILED' WHERE seq = 3"
    ));
    assert_eq!(damage(folder.verify()), (Forged, Some(3)));
    assert_eq!(damage(Ledger::open(folder.dir())), (Forged, Some(3)));
    assert_eq!(damage(Reader::open(folder.dir()).unwrap().receipt("a0")), (Forged, Some(3)));
}

#[test]
fn catches_an_index_or_side_table_that_would_lie() {
    // Builds an index that is not what the schema then says it is.
    let disguise = |column, really| {
        format!(
            "CREATE TEMP TABLE old AS SELECT sql FROM sqlite_schema WHERE name = 'events_{column}';
             DROP INDEX events_{column}; CREATE INDEX events_{column} ON events {really};
             PRAGMA writable_schema = ON;
             UPDATE sqlite_schema SET sql = (SELECT sql FROM old) WHERE name = 'events_{column}'"
        )
    };
    let traced = contracts::Receipt { trace_id: Some("t".into()), ..receipt("b") };
    let good = Folder::with_actions(4);
    good.open().append(&[finished(traced)]).unwrap();
    for sql in [
        "DELETE FROM spans WHERE block = 0",
        "UPDATE spans SET state = 'FAILED' WHERE block = 1",
        "UPDATE spans SET caller = CAST(caller AS BLOB)",
        "UPDATE spans SET last_seq = first_seq",
        "UPDATE spans SET max_ms = 0",
        "DROP INDEX events_trace_id",
        "CREATE TRIGGER t BEFORE INSERT ON events BEGIN SELECT raise(IGNORE); END",
        &disguise("action_id", "(action_id) WHERE seq != 3"),
        &disguise("action_id", "(action_id DESC) WHERE action_id IS NOT NULL"),
        &disguise("action_id", "(CAST(action_id AS BLOB))"),
        &disguise("trace_id", "(trace_id) WHERE seq = 0"),
    ] {
        assert_eq!(damage(good.after(sql).verify()), (IndexAltered, None), "{sql}");
    }
    let misled = good.after(&disguise("action_id", "(replace(action_id, 'a1', 'x'))"));
    let reader = Reader::open(misled.dir()).unwrap();
    assert!(!matches!(reader.receipt("x"), Ok(Some(_))));
    assert_eq!(reader.story("x").unwrap_or_default(), []);
    good.after("ANALYZE; VACUUM; REINDEX").verify().unwrap();
}

#[test]
fn start_up_refuses_a_ledger_that_lost_something() {
    let good = Folder::with_actions(4);
    let refused = |folder: &Folder| {
        let found = damage(Ledger::open(folder.dir()));
        assert_eq!(damage(folder.verify()).0, found.0, "and the refusal changed nothing");
        found
    };
    let lost: [&[&str]; 6] = [
        &[DATABASE],
        &[CHECKPOINT],
        &[KEYS],
        &[DATABASE, CHECKPOINT],
        &[KEYS, CHECKPOINT],
        &[KEYS, DATABASE],
    ];
    for names in lost {
        let folder = good.copy();
        folder.remove(names);
        folder.remove(&[POSTURE]);
        assert_eq!(refused(&folder), (FileMissing, None), "{names:?}");
    }
    let only_posture = good.copy();
    only_posture.remove(&[KEYS, DATABASE, CHECKPOINT]);
    assert_eq!(refused(&only_posture), (FileMissing, None));

    let replaced = |content: &[u8]| {
        let folder = good.copy();
        fs::write(folder.file(DATABASE), content).unwrap();
        refused(&folder).0
    };
    assert_eq!(replaced(b""), FileMissing);
    assert_eq!(replaced(&[7; 4096]), Corrupt);
    assert_eq!(refused(&good.after("DELETE FROM events WHERE seq > 5")), (CutOff, Some(6)));
    assert_eq!(refused(&good.after("DELETE FROM events WHERE seq = 8")), (Deleted, Some(8)));
    assert_eq!(refused(&good.after("DROP TABLE spans")), (IndexAltered, None));
    // Row 7 is in an earlier block, and was open at that block's end.
    assert_eq!(refused(&good.after("UPDATE events SET body = '' WHERE seq = 7")).1, Some(7));

    let old_damage = good.after("UPDATE events SET body = '' WHERE seq = 2");
    drop(old_damage.open());
    assert_eq!(damage(old_damage.verify()), (Edited, Some(2)), "left to the full verification");
}

#[test]
fn holds_the_ledger_to_checkpoints() {
    let early = Folder::with_actions(1);
    let (late, fork) = (early.copy(), early.copy());
    late.open().append(&action("b")).unwrap();
    fork.open().append(&[action("c"), action("d")].concat()).unwrap();
    let against =
        |folder: &Folder, kept: &Folder| verify(folder.dir(), Some(&kept.file(CHECKPOINT)));
    assert_eq!(against(&late, &early).unwrap().checkpoints[1].length, 3);
    assert_eq!(damage(against(&early, &late)), (CutOff, Some(4)));
    assert_eq!(damage(against(&fork, &late)), (Forked, Some(6)));
    assert_eq!(damage(against(&late, &Folder::with(&[]))), (OtherLedger, None));

    let spliced = late.after(&format!(
        "ATTACH '{}' AS fork; REPLACE INTO events SELECT * FROM fork.events WHERE seq = 5",
        fork.file(DATABASE).display()
    ));
    assert_eq!(damage(spliced.verify()), (Forked, Some(5)));

    let signed = Checkpoint::read(&late.file(CHECKPOINT)).unwrap();
    let mut stranger = Keys::generate().unwrap();
    stranger.ledger_id.clone_from(&signed.ledger_id);
    for altered in [
        Checkpoint { length: 3, ..signed.clone() },
        Checkpoint { head: [0; 32], ..signed.clone() },
        Checkpoint { ledger_id: "other".into(), ..signed.clone() },
        Checkpoint::sign(&stranger, row::Tip { length: 6, head: signed.head }),
    ] {
        files::write_json(late.dir(), CHECKPOINT, &altered).unwrap();
        assert_eq!(damage(Ledger::open(late.dir())), (BadSignature, None));
    }
}

#[test]
fn says_so_when_a_format_is_newer() {
    let good = Folder::with(&[]);
    assert!(refusal(good.after("PRAGMA user_version = 2").verify()).contains("has format 2"));
    for name in [KEYS, CHECKPOINT] {
        let folder = good.copy();
        let text = fs::read_to_string(folder.file(name)).unwrap();
        fs::write(folder.file(name), text.replace(r#""format":1"#, r#""format":2"#)).unwrap();
        assert!(refusal(folder.verify()).contains("has format 2"), "{name}");
    }
}
