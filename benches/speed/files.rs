//! What is read from files: packs, maps and places.

use crate::measure::{Samples, Table, timed};
use crate::robot::Robot;
use crate::stage::{Stage, envelope_to};
use crate::warehouse;

pub fn run(table: &Table) {
    table.scaled(["`pack verify`, 6 capabilities"], verify_pack);
    table.scaled(["`places import`, 1,000 places"], |scale| {
        let stage = Stage::new();
        [Samples::of(3, |_| timed(|| warehouse::import_places(&stage, scale)))]
    });
    table.scaled(
        [
            "rosclawd start on the warehouse map",
            "pre-flight there: a DRY_RUN to its receipt",
            "the same, refused with the nearest clear pose",
        ],
        use_map,
    );
}

fn verify_pack(scale: usize) -> [Samples; 1] {
    let (stage, key) = (Stage::new(), pack::SecretKey::generate());
    let mut files = pack::scaffold("lamps").unwrap();
    for (name, text) in files.0.clone().iter().filter(|(name, _)| name.contains("lamp.set")) {
        for n in 1..6 * scale {
            let numbered = |text: &str| text.replace("lamp.set", &format!("lamp.set{n}"));
            files.0.insert(numbered(name), numbered(str::from_utf8(text).unwrap()).into());
        }
    }
    pack::sign(&mut files, &key).unwrap();
    files.write(&stage.path("lamps")).unwrap();
    let arguments = ["pack", "verify", "lamps", "--trust", &key.public().to_string()];
    [Samples::of(21, |_| timed(|| stage.run(&arguments)))]
}

fn use_map(scale: usize) -> [Samples; 3] {
    let (robot, mut stage) = (Robot::start(false), Stage::new());
    warehouse::write_map(&stage, scale);
    let arguments =
        ["rosclawd", "--rosbridge", &robot.served.url, "--mode", "SIMULATION", "--map", "map.yaml"];
    let starts = Samples::of(9, |_| {
        stage.end_all();
        timed(|| stage.start(&arguments))
    });
    let mut socket = stage.socket();
    // The second goal is in the middle of a rack.
    let goals = [([-2.0, -0.5], "CHECKED"), ([-0.55, 8.0], "BLOCKED")];
    let [clear, refused] = goals.map(|(goal, verdict)| {
        Samples::of(200, |serial| {
            let id = format!("{verdict:.1}{serial}");
            let envelope = envelope_to(goal, &id, "turtlebot3", "DRY_RUN");
            timed(|| {
                let receipt = socket.call("POST /v1/actions?wait=true", &envelope);
                assert!(receipt.contains(verdict), "{receipt}");
            })
        })
    });
    [starts, clear, refused]
}
