//! A pack verifies only whole, signed, trusted and sound.

use pack::{Files, SecretKey, Trust, TrustedKey, VerifiedPack};

const POLICY: &str = "policies/bounded-yaw.toml";

fn bundled() -> Files {
    Files::bundled("nav2-sim").unwrap()
}

fn fault(files: &Files, trust: &Trust) -> String {
    VerifiedPack::verify(files, trust).err().unwrap().to_string()
}

#[test]
fn every_bundled_pack_is_signed_and_first_party() {
    for name in Files::bundled_names() {
        let pack = VerifiedPack::verify(&Files::bundled(name).unwrap(), &Trust::built_in());
        assert!(
            pack.unwrap_or_else(|error| panic!("{name}: {error}; run `cargo xtask sign-packs`"))
                .is_first_party()
        );
    }
}

#[test]
fn a_changed_missing_or_extra_file_is_named() {
    type Case = (fn(&mut Files), &'static str);
    let cases: [Case; 5] = [
        (
            |it| it.0.get_mut(POLICY).unwrap().push(b' '),
            "policies/bounded-yaw.toml: the file was changed",
        ),
        (|it| drop(it.0.remove(POLICY)), "policies/bounded-yaw.toml: the file was removed"),
        (|it| drop(it.0.insert("extra".into(), Vec::new())), "extra: the file was added"),
        (|it| drop(it.0.remove("signature.toml")), "signature.toml: the file is missing"),
        (
            |it| it.0.get_mut("checksums.sha256").unwrap().truncate(10),
            "checksums.sha256: does not match",
        ),
    ];
    for (change, words) in cases {
        let mut files = bundled();
        change(&mut files);
        let fault = fault(&files, &Trust::built_in());
        assert!(fault.starts_with(words), "{fault}");
    }
}

#[test]
fn trust_is_for_one_key_and_its_pack_names() {
    let (mut files, key) = (bundled(), SecretKey::generate());
    pack::sign(&mut files, &key).unwrap();
    let trust = |name: &str| {
        Trust::of(vec![TrustedKey {
            public_key: key.public(),
            packs: vec![name.into()],
            first_party: false,
        }])
    };
    assert!(fault(&files, &Trust::built_in()).contains("not trusted"));
    assert!(fault(&files, &trust("another")).contains("not trusted"));
    assert!(!VerifiedPack::verify(&files, &trust("nav2-sim")).unwrap().is_first_party());
}

#[test]
fn an_unsound_pack_cannot_be_signed() {
    let key = SecretKey::generate();
    let navigate = "capabilities/nav2.navigate_to_pose.toml";
    for (file, old, new, words) in [
        ("pack.toml", "\"forbidden\"", "\"allowed\"", "direct_driver_access"),
        ("pack.toml", "\"daemon_only\"", "\"direct\"", "agent_southbound"),
        ("pack.toml", "format = 1", "format = 2", "format 2"),
        ("pack.toml", "nav2-sim", "../up", "name must be"),
        ("pack.toml", "max_move_m = 5.0", "max_move_m = inf", "max_move_m"),
        ("pack.toml", "nav_speed_mps = 0.5", "", "needs the limit nav_speed_mps"),
        (navigate, "\"bounded-yaw\"", "\"absent\"", "policies/absent.toml"),
        (navigate, "tolerance = 0.3", "tolerance = 0.6", "tolerance <= ceiling"),
        (POLICY, "between", "beyond", "unknown variant"),
        (
            "schemas/base.move.v1.json",
            "\"type\": \"object\"",
            "\"$ref\": \"file:///absent.json\"",
            "base.move.v1.json",
        ),
        (POLICY, "", "", "private key"),
    ] {
        let mut files = bundled();
        let text = String::from_utf8(files.0[file].clone()).unwrap().replacen(old, new, 1);
        files.0.insert(file.into(), text.into());
        files.0.extend(old.is_empty().then(|| ("my.key".into(), key.to_file_text().into())));
        let fault = pack::sign(&mut files, &key).unwrap_err().to_string();
        assert!(fault.contains(words), "{fault}");
    }
}

#[test]
fn a_folder_reads_back_as_written_and_holds_no_links() {
    let folder = tempfile::tempdir().unwrap();
    bundled().write(folder.path()).unwrap();
    assert_eq!(Files::read(folder.path()).unwrap().0, bundled().0);
    std::os::unix::fs::symlink("pack.toml", folder.path().join("link")).unwrap();
    assert_eq!(Files::read(folder.path()).unwrap_err().file, "link");
}
