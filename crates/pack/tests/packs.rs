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

/// The faults of a pack after these edits, a line each.
fn faults(mut files: Files, edits: &[(&str, &str, &str)]) -> Vec<String> {
    for (file, old, new) in edits {
        let text = String::from_utf8(files.0[*file].clone()).unwrap();
        assert!(text.contains(old), "{old}");
        files.0.insert((*file).into(), text.replacen(old, new, 1).into());
    }
    let signed = pack::sign(&mut files, &SecretKey::generate());
    signed
        .err()
        .iter()
        .flat_map(|error| error.to_string().lines().map(String::from).collect::<Vec<_>>())
        .collect()
}

const LAMP: &str = "capabilities/lamp.set.toml";

#[test]
fn each_mistake_in_a_declared_capability_is_one_fault_with_its_place() {
    for (file, old, new, expected) in [
        (LAMP, "\"ros\"", "\"rso\"", "lamp.set.toml:4:12: unknown variant"),
        (LAMP, "\"ros\"", "\"ros\"\nmoves_bsae = true", "lamp.set.toml:5:1: unknown field"),
        (LAMP, "lamp.set.v1", "v2", "lamp.set.toml:2:12: the pack has no file schemas/v2.json"),
        (LAMP, "topic = ", "action = \"a\"\ntopic = ", "exactly one of"),
        (LAMP, "msg/Bool", "Bool", "package/msg/Name"),
        (LAMP, "data = \"$/on\"", "data = 9007199254740993", "could not hold"),
        (LAMP, "fixture = {", "# {", "fixture needs a canned value of lamp_on"),
        (LAMP, "code = ", "allow_silence = true\ncode = ", "silence can never"),
        (LAMP, "{ matches = { argument = \"/on\" } }", "{ one_of = [] }", "a list needs an entry"),
        (LAMP, "argument = \"/on\"", "argument = \"/off\"", "has no argument /off"),
        ("pack.toml", "topic = \"lamp_state\"", "", "a reading needs a topic"),
        ("schemas/lamp.set.v1.json", "false,", "false", "lamp.set.v1.json:4:3: expected"),
    ] {
        let found = faults(pack::scaffold("lamp").unwrap(), &[(file, old, new)]);
        assert!(found.len() == 1 && found[0].contains(expected), "{expected}: {found:#?}");
    }
}

#[test]
fn a_file_saved_with_a_bom_and_crlf_reads_the_same() {
    let mut files = pack::scaffold("lamp").unwrap();
    for content in files.0.values_mut() {
        *content =
            format!("\u{feff}{}", str::from_utf8(content).unwrap().replace('\n', "\r\n")).into();
    }
    assert_eq!(faults(files.clone(), &[]), [""; 0]);
    assert!(faults(files, &[(LAMP, "\"ros\"", "7")])[0].contains("lamp.set.toml:4:12"));
}

#[test]
fn what_moves_the_base_must_be_stoppable_and_a_worker_must_be_in_its_pack() {
    let moving = faults(
        pack::scaffold("lamp").unwrap(),
        &[(LAMP, "executor", "moves_base = true\nexecutor")],
    );
    assert!(moving.iter().any(|it| it.contains("[[stop]]")), "{moving:#?}");
    assert!(moving.iter().any(|it| it.contains("nav_speed_mps")), "{moving:#?}");
    let outside = ("pack.toml", "builtin = \"arm\"", "program = \"../worker\"");
    assert!(
        faults(Files::bundled("ur5e-sim").unwrap(), &[outside])[0].contains("no file ../worker")
    );
}

#[test]
fn an_argument_is_put_in_whole_and_never_read_as_a_template() {
    use serde_json::json;
    let arguments = json!({"a": "$/b", "b": {"c": [1, 2]}});
    let fill = |template| pack::fill(&template, &mut |at| arguments.pointer(at).cloned());
    let filled = fill(json!({"x": ["$/a", "$/b/c"], "y": "$$/a", "z": "cost $/a"}));
    assert_eq!(filled, Ok(json!({"x": ["$/b", [1, 2]], "y": "$/a", "z": "cost $/a"})));
    assert_eq!(fill(json!(["$/absent"])), Err("/absent".into()));
}
