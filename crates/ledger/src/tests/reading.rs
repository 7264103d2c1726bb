use super::*;
use crate::{DamageKind::*, Filter, Reader};
use contracts::{FinalState, Receipt, Timestamp, operator::Order};
use std::ops::ControlFlow::{Break, Continue};

fn list(reader: &Reader, filter: &Filter) -> Result<Vec<Receipt>> {
    let mut found = Vec::new();
    reader.receipts(filter, |receipt| {
        found.push(receipt);
        Continue(())
    })?;
    Ok(found)
}

#[test]
fn every_filter_and_page_agrees_with_a_plain_scan() {
    // The clock jumps about, as on a robot that has no battery for it.
    let all: Vec<_> = (0..14_usize)
        .map(|n| {
            let mut receipt = receipt(&n.to_string());
            receipt.body_id = ["a", "b"][n % 2].into();
            receipt.final_state = [FinalState::Failed, FinalState::Completed][(n % 3).min(1)];
            receipt.caller.name = ["cli", "agentd"][n / 10].into();
            receipt.trace_id = (n % 5 < 2).then(|| "t".into());
            receipt.finished_at = Timestamp(n as i64 * 5 % 14);
            receipt
        })
        .collect();
    let rows = all.iter().enumerate().flat_map(|(n, receipt)| {
        std::iter::repeat_n(stop(None), n % 3).chain([finished(receipt.clone())])
    });
    let folder = Folder::with(&rows.collect::<Vec<_>>());
    folder.verify().unwrap();
    let reader = Reader::open(folder.dir()).unwrap();
    for choice in 0..256 {
        let on = |bit: u32| choice >> bit & 1 == 1;
        let mut filter = Filter {
            body_id: on(0).then(|| "b".into()),
            state: on(1).then_some(FinalState::Completed),
            caller: on(2).then(|| "cli".into()),
            trace_id: on(3).then(|| "t".into()),
            since: on(4).then_some(Timestamp(5)),
            until: on(5).then_some(Timestamp(11)),
            except_state: on(6).then_some(FinalState::Completed),
            newest_first: on(7),
            ..Filter::default()
        };
        let mut expected = all.clone();
        expected.retain(|receipt| {
            let holds = [
                receipt.body_id == "b",
                receipt.final_state == FinalState::Completed,
                receipt.caller.name == "cli",
                receipt.trace_id.is_some(),
                receipt.finished_at.0 >= 5,
                receipt.finished_at.0 < 11,
                receipt.final_state != FinalState::Completed,
            ];
            (0..).zip(holds).all(|(bit, holds)| holds || !on(bit))
        });
        if filter.newest_first {
            expected.reverse();
        }
        assert_eq!(list(&reader, &filter).unwrap(), expected, "{filter:?}");
        filter.limit = Some(3);
        for page in expected.chunks(3) {
            assert_eq!(list(&reader, &filter).unwrap(), page, "{filter:?}");
            filter.after = page.last().map(|receipt| receipt.action_id.clone());
        }
        assert_eq!(list(&reader, &filter).unwrap(), []);
    }
    let lost = Filter { after: Some("none".into()), ..Filter::default() };
    assert!(matches!(list(&reader, &lost), Err(Error::UnknownCursor(_))));
    let mut calls = 0;
    let once = |_| {
        calls += 1;
        Break(())
    };
    reader.receipts(&Filter::default(), once).unwrap();
    assert_eq!(calls, 1);
}

#[test]
fn a_story_has_the_stops_and_orders_that_bore_on_the_action() {
    let order = |order| entry(Event::Operator { operator: "li".into(), order });
    let deny = |id: &str| order(Order::Deny { action_id: id.into(), reason: None });
    let episode = entry(Event::Episode { action_id: "a".into(), sha256: "ab".into() });
    let rows = [
        (stop(None), false),
        (submitted("a", "REAL"), true),
        (order(Order::Arm), true),
        (deny("other"), false),
        (deny(""), false),
        (submitted("open", "REAL"), false),
        (started("a"), true),
        (stop(Some("another body")), false),
        (stop(Some("turtlebot3")), true),
        (stop(None), true),
        (finished(receipt("a")), true),
        (stop(None), false),
        (episode, true),
    ];
    let folder = Folder::with(&rows.clone().map(|(entry, _)| entry));
    let reader = Reader::open(folder.dir()).unwrap();
    let all: Vec<_> =
        (1..).zip(&rows).map(|(seq, row)| crate::Row { seq, entry: row.0.clone() }).collect();
    let expected: Vec<_> = all.iter().filter(|row| rows[row.seq as usize - 1].1).cloned().collect();
    assert_eq!(reader.story("a").unwrap(), expected);
    let open: Vec<_> = reader.story("open").unwrap().iter().map(|row| row.seq).collect();
    assert_eq!(open, [6, 9, 10, 12]);
    assert_eq!(reader.story("none").unwrap(), []);
    assert_eq!(reader.episode_hash("a").unwrap().as_deref(), Some("ab"));
    assert_eq!(reader.episode_hash("open").unwrap(), None);
    assert_eq!(reader.receipt("a").unwrap(), Some(receipt("a")));
    assert_eq!(reader.receipt("open").unwrap(), None);

    let mut written = Vec::new();
    reader.write_rows(&mut written).unwrap();
    let lines = str::from_utf8(&written).unwrap().lines();
    let read = lines.map(|line| {
        let seq = serde_json::from_str::<serde_json::Value>(line).unwrap()["seq"].as_i64().unwrap();
        crate::Row { seq, entry: serde_json::from_str(line).unwrap() }
    });
    assert_eq!(Vec::from_iter(read), all);
}

#[test]
fn an_export_holds_the_rows_before_a_missing_one() {
    // The first, a middle and the last row of a block.
    for gone in [9, 11, 16] {
        let folder = Folder::with_actions(7);
        folder.sql(&format!("DELETE FROM events WHERE seq = {gone}"));
        let export = || {
            let mut lines = Vec::new();
            let outcome = Reader::open(folder.dir()).unwrap().write_rows(&mut lines);
            assert_eq!(damage(outcome), (crate::DamageKind::Deleted, Some(gone)));
            String::from_utf8(lines).unwrap()
        };
        let with_key = export();
        assert_eq!(with_key.lines().count() as i64, gone - 1);
        folder.remove(&[files::KEYS]);
        assert_eq!(export(), with_key);
    }
}

#[test]
fn no_question_is_answered_from_an_edited_row() {
    let folder = Folder::with_actions(2);
    folder.sql("UPDATE events SET body = replace(body, 'COMPLETED', 'FAILED') WHERE seq = 3");
    for has_key in [true, false] {
        if !has_key {
            folder.remove(&[files::KEYS]);
        }
        let reader = Reader::open(folder.dir()).unwrap();
        assert_eq!(reader.has_key(), has_key);
        assert_eq!(damage(reader.receipt("a0")), (Edited, Some(3)));
        assert_eq!(damage(reader.story("a0")), (Edited, Some(3)));
        assert_eq!(damage(list(&reader, &Filter::default())), (Edited, Some(3)));
        assert_eq!(damage(reader.write_rows(&mut Vec::new())), (Edited, Some(3)));
        assert_eq!(reader.story("a1").unwrap().len(), 3);
    }
    folder.sql("UPDATE events SET action_id = 'other' WHERE seq = 6");
    let keyless = Reader::open(folder.dir()).unwrap();
    assert_eq!(damage(keyless.receipt("other")), (IndexAltered, Some(6)));
}

#[test]
fn a_reader_sees_new_commits_and_makes_no_ledger() {
    let folder = Folder::new();
    assert!(matches!(Reader::open(folder.dir()), Err(Error::NoLedger(_))));
    assert!(matches!(folder.verify(), Err(Error::NoLedger(_))));
    assert_eq!(fs::read_dir(folder.dir()).unwrap().count(), 0);
    let mut ledger = folder.open();
    let reader = Reader::open(folder.dir()).unwrap();
    assert_eq!(reader.receipt("a").unwrap(), None);
    ledger.append(&action("a")).unwrap();
    let elsewhere = std::thread::spawn(move || reader.receipt("a").unwrap());
    assert_eq!(elsewhere.join().unwrap(), Some(receipt("a")));
}
