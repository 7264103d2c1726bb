use contracts::Pose;
use places::Places;
use site::DEFAULT_PLACES;

const DOCK: &str = "[places.dock]\nnames = [\"Dock 1\"]\nx = 1\ny = 2.5\n";

#[test]
fn integers_are_numbers_and_yaw_is_optional() {
    let places = Places::parse(DOCK).unwrap();
    assert_eq!(places.get("dock").unwrap().pose, Pose::new(1.0, 2.5, 0.0));
    assert_eq!(places.get("Dock 1"), None);
    assert_eq!(Places::parse("").unwrap().iter().count(), 0);
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("\u{feff}{}", DEFAULT_PLACES.replace('\n', "\r\n"))).unwrap();
    assert_eq!(Places::load(file.path()).unwrap(), Places::parse(DEFAULT_PLACES).unwrap());
}

#[test]
fn ten_thousand_places_keep_their_order() {
    let ids: Vec<_> = (0..10_000).rev().map(|i| format!("p{i}")).collect();
    let text: String =
        ids.iter().map(|id| DOCK.replace("dock", id).replace("Dock 1", id)).collect();
    assert!(Places::parse(&text).unwrap().iter().map(|place| &place.id).eq(&ids));
}

#[test]
fn a_bad_place_is_named_with_its_cause() {
    let clash = format!("{}[places.dock]", DOCK.replace("dock", "bay").replace("Dock 1", "dock1"));
    for (from, to, cause) in [
        ("y = 2.5", "y = 2.5\nyaww = 1", "yaww"),
        ("y = 2.5", "", "`y`"),
        ("2.5", "nan", "`y`"),
        ("2.5", "-inf", "`y`"),
        ("2.5", "\"2.5\"", "`y`"),
        ("\"Dock 1\"", "", "name"),
        ("Dock 1", " ", "blank"),
        ("[places.dock]", &clash, "\"bay\""),
    ] {
        let error = Places::parse(&DOCK.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains("\"dock\"") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_bad_file_is_refused() {
    for (text, cause) in [
        (format!("format = 2\n{DOCK}"), "format is 2"),
        (DOCK.replace("places", "place"), "`place`"),
        (DOCK.repeat(2), "duplicate"),
    ] {
        let error = Places::parse(&text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
