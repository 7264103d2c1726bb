use super::*;
use crate::{DamageKind::*, PublicKey, export_bundle, verify_bundle};

fn export(folder: &Folder) -> (Vec<String>, PublicKey) {
    let mut text = Vec::new();
    let signed = export_bundle(folder.dir(), &mut text).unwrap();
    (String::from_utf8(text).unwrap().lines().map(Into::into).collect(), signed.public_key)
}

fn check(text: &str, key: Option<PublicKey>, outside: Option<&Folder>) -> Result<Seq> {
    let folder = Folder::new();
    fs::write(folder.file("bundle"), text).unwrap();
    let outside = outside.map(|folder| folder.file(files::CHECKPOINT));
    Ok(verify_bundle(&folder.file("bundle"), key, outside.as_deref())?.length)
}

#[test]
fn a_bundle_verifies_with_the_public_key_alone() {
    let folder = Folder::with_actions(3);
    let (lines, key) = export(&folder);
    let key = Some(format!(" {key}\n").to_uppercase().parse().unwrap());
    let text = lines.join("\n");
    assert_eq!(check(&text, key, None).unwrap(), 9);
    assert_eq!(
        check(&format!("\u{feff}{}\r\n\r\n", lines.join("\r\n\r\n")), None, None).unwrap(),
        9
    );
    assert!(refusal(check("", key, None)).contains("the checkpoint that starts"));
    assert!("abc".parse::<PublicKey>().is_err());

    let stranger = Folder::with(&[]);
    let (empty, other_key) = export(&stranger);
    assert_eq!(check(&empty[0], Some(other_key), None).unwrap(), 0);
    assert_eq!(damage(check(&text, Some(other_key), None)), (BadSignature, None));
    assert_eq!(damage(check(&text, None, Some(&stranger))), (OtherLedger, None));
    folder.open().append(&[stop(None)]).unwrap();
    assert_eq!(damage(check(&text, None, Some(&folder))), (CutOff, Some(10)));
}

#[test]
fn names_the_damage_to_a_bundle() {
    let folder = Folder::with_actions(2);
    let (good, key) = export(&folder);
    folder.open().append(&[stop(None)]).unwrap();
    let unsigned = export(&folder).0.pop().unwrap();
    let after = |change: &dyn Fn(&mut Vec<String>)| {
        let mut lines = good.clone();
        change(&mut lines);
        damage(check(&lines.join("\n"), Some(key), None))
    };
    assert_eq!(after(&|l| l[3] = l[3].replace("COMPLETED", "FAILED")), (Edited, Some(3)));
    assert_eq!(after(&|l| drop(l.remove(2))), (Deleted, Some(2)));
    assert_eq!(after(&|l| l.swap(2, 4)), (Reordered, Some(2)));
    assert_eq!(after(&|l| l.insert(3, l[1].clone())), (Forged, Some(3)));
    assert_eq!(after(&|l| l.push(unsigned.clone())), (Forged, Some(7)));
    assert_eq!(after(&|l| l.truncate(5)), (CutOff, Some(5)));
    assert_eq!(after(&|l| l[6].truncate(99)), (Corrupt, Some(6)));
    assert_eq!(after(&|l| l[0] = l[0].replace(":6,", ":5,")), (BadSignature, None));
}

#[test]
fn a_bundle_ends_at_its_checkpoint_while_the_writer_goes_on() {
    struct Busy(Ledger, Vec<u8>);
    impl std::io::Write for Busy {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.append(&vec![stop(None); 9]).unwrap();
            self.1.write(bytes)
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let folder = Folder::with_actions(3);
    let mut out = Busy(folder.open(), Vec::new());
    export_bundle(folder.dir(), &mut out).unwrap();
    assert_eq!(check(str::from_utf8(&out.1).unwrap(), None, None).unwrap(), 9);
}

#[test]
fn a_damaged_ledger_gives_no_bundle() {
    let folder = Folder::with_actions(4).after("DELETE FROM events WHERE seq = 2");
    assert_eq!(damage(export_bundle(folder.dir(), Vec::new())), (Deleted, Some(2)));
}
