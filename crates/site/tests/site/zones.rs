use contracts::Pose;
use site::{Map, SiteError, Zones};

const SQUARE: &str = "polygon = [[0, 0], [1, 0], [1, 1], [0, 1]]";

/// Beside the file lies `mask.yaml`: 1 m cells from (10, 20), top row first.
fn load_with(zones: &str, mode: &str, yaw: f64, rows: &[&str]) -> Result<Zones, SiteError> {
    let folder = tempfile::tempdir().unwrap();
    let grey = |cell| match cell {
        '#' => 0,
        '+' => 153,
        _ => 255,
    };
    let mut pgm = format!("P5 {} {} 255\n", rows[0].len(), rows.len()).into_bytes();
    pgm.extend(rows.concat().chars().map(grey));
    let yaml = format!(
        "image: mask.pgm\nmode: {mode}\nresolution: 1.0\norigin: [10, 20, {yaw}]\nnegate: 0\n\
         occupied_thresh: 1.0\nfree_thresh: 0.0\n"
    );
    for (name, content) in [("mask.pgm", pgm), ("mask.yaml", yaml.into()), ("z", zones.into())] {
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    Zones::load(&folder.path().join("z"), "base")
}

fn load(zones: &str) -> Result<Zones, SiteError> {
    load_with(zones, "trinary", 0.0, &["."])
}

#[test]
fn a_missing_file_is_no_zones_but_a_broken_link_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("zones.toml");
    let zones = Zones::load(&path, "base").unwrap();
    assert!(zones.is_empty());
    assert_eq!(zones.digest(), load("format = 1").unwrap().digest());
    std::os::unix::fs::symlink("gone", &path).unwrap();
    assert!(Zones::load(&path, "base").is_err());
}

#[test]
fn a_disc_touches_a_polygon_by_its_inside_sides_and_corners() {
    let zones =
        load("[keep_out.ell]\npolygon = [[0,0],[4,0],[4,1],[1,1],[1,4],[0,4],[0,0]]").unwrap();
    for (x, y, radius_m, touches) in [
        (0.5, 0.5, 0.0, true),
        (0.5, 1.0, 0.1, true),
        (2.0, 2.0, 0.99, false),
        (2.0, 2.0, 1.01, true),
        (-0.3, -0.4, 0.49, false),
        (-0.3, -0.4, 0.51, true),
        (f64::NAN, 9.0, 0.1, true),
    ] {
        assert_eq!(zones.keep_out(x, y, radius_m), touches.then_some("ell"), "({x}, {y})");
    }
}

#[test]
fn the_lowest_speed_that_the_disc_touches_holds() {
    let zones = load(&format!(
        "[speed.a]\n{SQUARE}\nmax_mps = 0.3\n\
         [speed.b]\npolygon = [[1, 0], [2, 0], [2, 1]]\nmax_percent = 20"
    ))
    .unwrap();
    assert_eq!(zones.speed_limit_mps(0.5, 0.5, 0.2, 0.5), Some(0.3));
    assert_eq!(zones.speed_limit_mps(0.5, 0.5, 0.2, 0.25), Some(0.25));
    assert_eq!(zones.speed_limit_mps(0.9, 0.1, 0.2, 0.5), Some(0.1));
    assert_eq!(zones.speed_limit_mps(5.0, 5.0, 0.2, 0.5), None);
    assert_eq!(zones.keep_out(0.5, 0.5, 0.2), None);
}

#[test]
fn a_zone_binds_the_bodies_it_names_and_the_digest_follows_what_binds() {
    let all = load(&format!("[keep_out.a]\n{SQUARE}")).unwrap();
    let ours = load(&format!("# note\n[keep_out.a]\nbodies = ['base']\n{SQUARE}")).unwrap();
    let theirs = load(&format!("[keep_out.a]\nbodies = ['cart']\n{SQUARE}")).unwrap();
    let moved = load("[keep_out.a]\npolygon = [[0, 0], [1, 0], [1, 1], [0, 1.01]]").unwrap();
    assert_eq!(all.digest(), ours.digest());
    assert_ne!(all.digest(), moved.digest());
    assert!(theirs.is_empty());
    assert_eq!(theirs.bodies_named().collect::<Vec<_>>(), ["cart"]);
}

#[test]
fn only_black_cells_of_a_keep_out_mask_bar_the_way() {
    let rows = ["###.", "#.#+", "###."];
    let zones = load_with("[keep_out.m]\nmask = 'mask.yaml'", "scale", 0.0, &rows).unwrap();
    assert_eq!(zones.keep_out(10.5, 20.5, 0.0), Some("m"));
    assert_eq!(zones.keep_out(11.5, 21.5, 0.49), None);
    assert_eq!(zones.keep_out(11.5, 21.5, 0.51), Some("m"));
    assert_eq!(zones.keep_out(13.5, 21.5, 0.2), None);
    assert_eq!(zones.keep_out(9.7, 23.4, 0.49), None);
    assert_eq!(zones.keep_out(9.7, 23.4, 0.51), Some("m"));
    let outer = vec![[10.0, 20.0], [13.0, 20.0], [13.0, 23.0], [10.0, 23.0]];
    let hole = vec![[11.0, 21.0], [12.0, 21.0], [12.0, 22.0], [11.0, 22.0]];
    assert_eq!(zones.outlines()[0].polygons, [outer, hole]);
}

#[test]
fn a_speed_mask_is_scaled_as_nav2_scales_it() {
    let limits = |scale: &str| {
        let text = format!("[speed.m]\nmask = 'mask.yaml'\nscale = {{ {scale} }}");
        let zones = load_with(&text, "scale", 0.0, &[".+#"]).unwrap();
        [10.5, 11.5, 12.5].map(|x| zones.speed_limit_mps(x, 20.5, 0.1, 2.0))
    };
    // To Nav2 a limit of 0 is none.
    assert_eq!(limits("unit = 'percent', base = 100, multiplier = -1"), [None, Some(1.2), None]);
    assert_eq!(limits("unit = 'mps', base = 0, multiplier = 0.01"), [None, Some(0.4), Some(1.0)]);
}

#[test]
fn faults_name_the_zone_and_the_cause() {
    for (text, cause) in [
        ("format = 2", "format is 2"),
        ("\n", "is empty"),
        ("format =\u{a0}1", "U+00A0"),
        ("[keep_out.a]\npolygon = [[0，0]]", "U+FF0C"),
        (&format!("[keepout.a]\n{SQUARE}"), "keep_out"),
        ("[keep_out.a]", "either `polygon` or `mask`"),
        ("[keep_out.a]\npolygon = [[0,0],[1,0],[0,1],[1,1]]", "in order around"),
        ("[keep_out.a]\npolygon = [[0,0],[1,1],[2,2]]", "one line"),
        ("[keep_out.a]\npolygon = [[0,0],[1,1]]", "2 corners"),
        ("[keep_out.a]\npolygon = [[0,0],[1,1,1],[0,1]]", "is not [x, y]"),
        ("[keep_out.a]\npolygon = [[0,0],[1,nan],[0,1]]", "finite"),
        ("[keep_out.a]\nmask = 'gone.yaml'", "gone.yaml"),
        ("[keep_out.a]\nmask = 'mask.yaml'", "restricts anything"),
        (&format!("[keep_out.a]\n{SQUARE}\nbodies = []"), "`bodies` is empty"),
        (&format!("[keep_out.a]\n{SQUARE}\nmax_mps = 1"), "has no speed"),
        (&format!("[speed.a]\n{SQUARE}"), "zone \"a\": give one of"),
        (&format!("[speed.a]\n{SQUARE}\nmax_mps = 0"), "not above 0"),
        (&format!("[speed.a]\n{SQUARE}\nmax_percent = 101"), "at most 100"),
    ] {
        let message = load(text).unwrap_err().to_string();
        assert!(message.contains(cause), "{text}: {message}");
    }
    let turned = load_with("[keep_out.a]\nmask = 'mask.yaml'", "trinary", 0.5, &["#"]);
    assert!(turned.unwrap_err().to_string().contains("yaw of 0"));
}

#[test]
fn the_nearest_pose_can_be_asked_to_avoid_zones() {
    let zones = load("[keep_out.a]\npolygon = [[-2,-1],[-1.1,-1],[-1.1,0],[-2,0]]").unwrap();
    let outside = |x, y| zones.keep_out(x, y, 0.225).is_none();
    let found = Map::arena().nearest_where(Pose::new(-1.2, -0.5, 1.0), 0.22, outside);
    assert_eq!(found, Some(Pose::new(-0.87, -0.5, 1.0)));
}
