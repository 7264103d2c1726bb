use crate::File;
use contracts::api::MapInfo;
use contracts::{Home, Pose, Problem};
use places::Places;
use places::{Edited, Standpoint, first_seen};
use serde_json::{Value, json};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

const TABLES: &str = r#"# header

# above door
[places.door] # beside door
names = [
    "door", # first
    "门口", # second
]
x = 1 # beside x
y = 2

# above desk
[places.desk]
names = ["desk", "工位"]
x = 3
y = 4
# footer
"#;
const INLINE: &str = "# header\n[places]\n# above door\ndoor = { names = ['door', '门口'], x = 1, y = 2 }\n\
                      # above desk\ndesk = { names = ['desk', '工位'], x = 3, y = 4 }\n# footer\n";
const DOTTED: &str = "# header\n# above door\nplaces.door.names = ['door', '门口']\nplaces.door.x = 1\n\
                      places.door.y = 2\n# above desk\nplaces.desk.names = ['desk', '工位']\n\
                      places.desk.x = 3\nplaces.desk.y = 4\n# footer\n";

fn apply(file: &File, edit: Value) -> Result<Edited, Problem> {
    let origin = Pose::new(-50.0, -50.0, 0.0);
    let map = MapInfo {
        revision: String::new(),
        digest: "abc".into(),
        width: 100,
        height: 100,
        resolution_m: 1.0,
        origin,
    };
    let robot =
        Standpoint { map: Some(map), pose: Some(Pose::new(7.00004, 8.0, 0.5)), moving: false };
    places::edit(&file.path, &serde_json::from_value(edit).unwrap(), &robot)
}

fn summary(file: &File) -> String {
    let places = Places::load(&file.path).unwrap();
    let each = places.iter().map(|it| format!("{}={}@{}", it.id, it.names.join("/"), it.pose.x));
    each.collect::<Vec<_>>().join(" ")
}

#[test]
fn every_edit_keeps_the_comments_in_every_layout() {
    let (door, desk) = ("door=door/门口@1", "desk=desk/工位@3");
    let windows = format!("\u{feff}{}", TABLES.replace('\n', "\r\n"));
    for text in [TABLES, INLINE, DOTTED, &windows] {
        for (edit, expected) in [
            (
                json!({"edit": "teach", "name": " Big Printer "}),
                format!("{door} {desk} big_printer=Big Printer@7"),
            ),
            (
                json!({"edit": "teach", "name": "门口", "replace": true}),
                format!("door=door/门口@7 {desk}"),
            ),
            (
                json!({"edit": "rename", "place": "門口", "name": "大门"}),
                format!("door=door/大门@1 {desk}"),
            ),
            (
                json!({"edit": "rename", "place": "door", "name": "gate"}),
                format!("gate=gate/门口@1 {desk}"),
            ),
            (
                json!({"edit": "alias", "place": "desk", "name": "hot\"desk"}),
                format!("{door} desk=desk/工位/hot\"desk@3"),
            ),
            (json!({"edit": "unalias", "name": "门口"}), format!("door=door@1 {desk}")),
            (json!({"edit": "unalias", "name": "door"}), format!("门口=门口@1 {desk}")),
            (json!({"edit": "delete", "place": "door"}), desk.into()),
            (json!({"edit": "delete", "place": "工位"}), door.into()),
            (json!({"edit": "bind", "places": ["door", "desk"]}), format!("{door} {desk}")),
        ] {
            let file = File::with(text);
            apply(&file, edit.clone()).unwrap_or_else(|error| panic!("{edit}: {error}"));
            let after = file.text();
            assert_eq!(summary(&file), expected, "{edit}\n{after}");
            let goes_with_place = |comment: &str| {
                edit["edit"] == "delete"
                    && ["beside", "first", "second"].iter().any(|it| comment.contains(it))
            };
            for (_, comment) in text.lines().filter_map(|line| line.split_once('#')) {
                assert!(
                    after.contains(comment) || goes_with_place(comment),
                    "{edit}: {comment}\n{after}"
                );
            }
            assert_eq!(after.starts_with('\u{feff}'), text == windows);
            assert_eq!(after.lines().count() == after.matches("\r\n").count(), text == windows);
        }
    }
}

#[test]
fn a_refused_edit_names_its_cause_and_changes_nothing() {
    let file = File::with(site::DEFAULT_PLACES);
    for (edit, cause) in [
        (json!({"edit": "teach", "name": "Corner One"}), "\"corner_1\""),
        (json!({"edit": "teach", "name": "chargingstation"}), "\"charger\""),
        (json!({"edit": "teach", "name": "充电座"}), "\"charger\""),
        (json!({"edit": "teach", "name": "停"}), "stops the robot"),
        (json!({"edit": "teach", "name": ""}), "not be understood"),
        (
            json!({"edit": "teach", "name": "shelf", "pose": {"x": 60, "y": 0, "yaw": 0}}),
            "not on the map",
        ),
        (json!({"edit": "rename", "place": "spawn", "name": "CENTRE"}), "\"center\""),
        (json!({"edit": "bind", "places": ["spawn", "attic"]}), "no place called \"attic\""),
    ] {
        let message = apply(&file, edit.clone()).unwrap_err().message;
        assert!(message.contains(cause), "{edit}: {message}");
        assert_eq!(file.text(), site::DEFAULT_PLACES);
    }
    let teach = json!({"edit": "teach", "name": "shelf"});
    let broken = File::with("[places.a]\nx = 1");
    assert!(apply(&broken, teach.clone()).unwrap_err().message.contains("names"));
    fs::set_permissions(&file.path, Permissions::from_mode(0o444)).unwrap();
    assert!(apply(&file, teach).unwrap_err().message.contains("read-only"));
}

#[test]
fn an_edit_keeps_the_file_s_permissions_and_binds_to_the_map() {
    for (text, map) in [("", "abc"), ("map = 'any'\n", "any"), ("map = 'old'\n", "abc")] {
        let file = File::with(text);
        fs::set_permissions(&file.path, Permissions::from_mode(0o660)).unwrap();
        apply(&file, json!({"edit": "teach", "name": "shelf"})).unwrap();
        let places = Places::load(&file.path).unwrap();
        assert_eq!(places.get("shelf").unwrap().map.as_deref(), Some(map));
        assert_eq!(fs::metadata(&file.path).unwrap().permissions().mode() & 0o777, 0o660);
    }
}

#[test]
fn a_written_place_keeps_the_first_map_that_it_is_seen_with_until_it_moves() {
    let file = File::with(TABLES);
    let home = Home::new(file.path.parent().unwrap());
    fs::create_dir(home.agent()).unwrap();
    let maps = |present| -> Vec<_> {
        let places = first_seen::load(&home, present).unwrap();
        places.into_iter().map(|place| place.map.unwrap_or_default()).collect()
    };
    assert_eq!(maps(None), ["", ""]);
    assert_eq!(maps(Some("first")), ["first", "first"]);
    fs::write(&file.path, "").unwrap();
    assert_eq!(maps(Some("second")), [""; 0]);
    fs::write(&file.path, TABLES.replace("x = 3", "x = 5")).unwrap();
    assert_eq!(maps(Some("second")), ["first", "second"]);
    assert_eq!(maps(None), ["first", "second"]);
}
