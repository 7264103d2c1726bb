use places::import::{Angles, Options, read};

fn summary(bytes: &[u8], options: &Options) -> String {
    let found = match read(bytes, options) {
        Ok(found) => found,
        Err(problem) => return problem.message,
    };
    let each = found.places.iter().map(|place| format!("{} {}", place.names.join("/"), place.pose));
    each.collect::<Vec<_>>().join("; ")
}

fn check(cases: &[(&str, &str)], fits: impl Fn(&str, &str) -> bool) {
    let read = |(text, expected): &(&str, &str)| {
        let got = summary(text.as_bytes(), &Options::default());
        (!fits(&got, expected)).then(|| format!("{text}\n=> {got}"))
    };
    let wrong: Vec<_> = cases.iter().filter_map(read).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

const DOOR: &str = "door (1.50, -2.00, 1.57 rad)";

#[test]
fn tables_read_the_same_however_they_were_saved() {
    let same = [
        "name,x,y,yaw\ndoor,1.5,-2,1.5708",
        "name,Ｘ,y,yaw\n-,(cm),m,°\ndoor,１５０,－２,90\nTotal,150,-2,90",
        "\u{feff}Name , X (m), Y [m], Yaw (°)\r\n\r\n\"door\", 1.5 ,−2,90\r\n,,,\r\n",
        "sep=;\nname;x;y;theta\rdoor;1,500;-2;1,5708\r",
        "Floor 2\t\t\nExported: today\nY\tX\tLocation\theading_deg\tnote\n-2\t1.5\tdoor\t450\tby the lift",
        "名称,X坐标（毫米）,Y坐标（毫米）,朝向\ndoor,1500,-2000,90°",
        "id,name,x,y,z,qx,qy,qz,qw,frame_id\n7,door,1.5,-2,0,0,0,-0.7071,-0.7071,map",
        "# name,x,y,yaw\n# a note\ndoor,\"1,5\",-2,1.5708",
    ];
    check(&same.map(|text| (text, DOOR)), str::eq);
    check(
        &[
            (
                "name,名称,aliases,x,y\ndoor,门口,\"gate, DOOR\",1,2",
                "door/门口/gate (1.00, 2.00, 0.00 rad)",
            ),
            ("x,y\n1,2", "waypoint 1 (1.00, 2.00, 0.00 rad)"),
        ],
        str::eq,
    );
}

#[test]
fn a_doubtful_table_names_the_line_and_the_cause() {
    let cases = [
        (
            "name,x,y,yaw\n\na,1,2,0\r\n\r\nb,1,2,90",
            "line 5: the heading 90 is more than a full turn",
        ),
        ("name,x,y\na,\"1,234\",2", "two ways"),
        ("name;x (mm);y (mm)\na;1.250;0,5", "point could be read two ways"),
        ("name,x,y\na,1,5,2,5", "line 2 has more cells"),
        ("name,x,y\na,1,", "both x and y"),
        ("name,x,y\na,#REF!,2", "\"#REF!\", which is not a number"),
        ("name,x,y\na,inf,2", "not a number"),
        ("name,x,y\n,1,2", "line 2 has no name"),
        ("what,x,y\na,1,2", "no column is headed \"name\""),
        ("name,x,x,y\na,1,2,3", "x is given twice"),
        ("name,x,y,frame\na,1,2,odom", "map frame"),
        ("name,x,y\n", "0 places"),
        ("door,1,2\ndesk,3,4", "header has name, x and y"),
        ("", "header has name, x and y"),
    ];
    check(&cases, |got, cause| got.contains(cause));
}

#[test]
fn options_settle_the_unit_and_the_encoding() {
    let degrees = Options { angles: Some(Angles::Degrees), ..Options::default() };
    assert_eq!(summary(b"name,x,y,yaw\ndoor,1.5,-2,90", &degrees), DOOR);
    let gbk = b"name,x,y\n\xc3\xc5\xbf\xda,1,2";
    assert!(summary(gbk, &Options::default()).contains("--encoding gbk"));
    assert!(summary(gbk, &Options { encoding: Some("GBK".into()), ..degrees }).starts_with("门口"));
    let utf16 = "\u{feff}name\tx\ty\tyaw\r\ndoor\t1.5\t-2\t1.5708".encode_utf16();
    assert_eq!(
        summary(&utf16.flat_map(u16::to_le_bytes).collect::<Vec<_>>(), &Options::default()),
        DOOR
    );
}

#[test]
fn waypoint_yaml_reads_the_same_in_each_common_shape() {
    let same = [
        "door: [1.5, -2, 1.5708]",
        "# name, x, y, yaw\ndoor: 1.5, -2, 1.5708",
        "door: {x: 1.5, y: -2, theta: 1.5708}",
        "- {name: door, x: 1.5, y: -2, z: 0, yaw_deg: 90}",
        "- door:\n    X: '1.5'\n    Y: -2\n    Yaw: 1.5708",
        "frame_id: map\nwaypoints:\n  - id: 4\n    name: door\n    pose: [1.5, -2, 1.5708]\n    wait: 3",
        "locations:\n  door: {position: [1.5, -2, 0], orientation: [0, 0, 0.7071, 0.7071]}",
        "poses:\n- name: door\n  header: {frame_id: map}\n  pose:\n    position: {x: 1.5, y: -2, z: 0}\n    \
         orientation: {x: 0, y: 0, z: 0.7071, w: 0.7071}",
        "points:\n  door: {x: 1.5, y: -2, z: 0.7071, w: 0.7071}",
        "goals:\n  door: {pose: [1.5, -2, 0], orientation: [0, 0, 0.7071, 0.7071]}",
        "/**:\n  ros__parameters:\n    use_sim_time: true\n    door: [1.5, -2, 0, 0, 0, 0.7071, 0.7071]",
        "{\"places\": [{\"names\": [\"door\"], \"pose\": {\"x\": 1.5, \"y\": -2, \"yaw\": 1.5708}}]}",
        "docks:\n  door:\n    type: dockv3\n    frame: map\n    pose: [1.5, -2, 1.5708]\n    id: '42'",
        "docking_server:\n  ros__parameters:\n    gains: [1, 2, 3]\n    docks: [door]\n    \
         door: {type: a, pose: [1.5, -2, 1.5708]}",
    ];
    check(&same.map(|text| (text, DOOR)), str::eq);
}

#[test]
fn rviz_writes_w_first() {
    let rviz = |orientation: &str| {
        let block = |numbers: &str| {
            numbers.split(' ').map(|it| format!("\n      - {it}")).collect::<String>()
        };
        format!(
            "waypoints:\n  waypoint0:\n    pose:{}\n    orientation:{}",
            block("1 2 0.5"),
            block(orientation)
        )
    };
    let cases = [
        (&*rviz("1 0 0 0"), "waypoint0 (1.00, 2.00, 0.00 rad)"),
        (&rviz("0.7071 0 0 -0.7071"), "waypoint0 (1.00, 2.00, -1.57 rad)"),
        (&rviz("0 0 0 1"), "waypoint0 (1.00, 2.00, 3.14 rad)"),
        ("no: {position: [1, 2, 0], orientation: [0, 0, 0, 1]}", "no (1.00, 2.00, 0.00 rad)"),
    ];
    check(&cases, str::eq);
}

#[test]
fn doubtful_yaml_names_the_place_and_the_cause() {
    let cases = [
        ("docks:\n  a: {type: t, frame: odom, pose: [1, 2, 0]}", "a: the frame is \"odom\""),
        ("frame_id: odom\nwaypoints: [[1, 2]]", "map frame"),
        ("a: [1, 2, 3, 4]", "is not [x, y] or [x, y, yaw]"),
        ("a: {x: 1, y: 2}\nb: {latitude: 1, longitude: 2}", "b: it needs both x and y"),
        ("a: {pose: [1, 2, 0], orientation: [0.5, 0.5, 0.5, 0.5]}", "turn on the floor"),
        ("a: [1, 2]\na: [3, 4]", "duplicate"),
        ("a:\n  x:\u{a0}1\n  y: 2", "line 2 holds a space"),
        ("a: [1, 2", "line 1"),
        (&"[".repeat(10_000), "neither"),
    ];
    check(&cases, |got, cause| got.contains(cause));
}
