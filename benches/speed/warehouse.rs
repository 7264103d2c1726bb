//! A warehouse and its places, at the usual size or several times that.

use crate::robot::Robot;
use crate::stage::Stage;
use std::fmt::Write;

/// Those of Nav2's warehouse, at 3 cm.
const CELLS: [f64; 2] = [1006.0, 1674.0];
const PLACES: usize = 1000;

/// Racks in rows, with a free strip along the lowest 8 m, where the benchmark's goals lie.
pub fn write_map(stage: &Stage, scale: usize) {
    let [width, height] = CELLS.map(|cells| (cells * (scale as f64).sqrt()) as usize);
    let mut image = format!("P5\n{width} {height}\n255\n").into_bytes();
    for y in (0..height).rev() {
        let is_rack = |x: usize| y > 270 && y % 300 < 240 && x % 100 < 30;
        image.extend((0..width).map(|x| if is_rack(x) { 0 } else { 254 }));
    }
    stage.write("map.pgm", image);
    stage.write(
        "map.yaml",
        "image: map.pgm\nresolution: 0.03\norigin: [-4, -4, 0]\nnegate: 0\n\
         occupied_thresh: 0.65\nfree_thresh: 0.1\n",
    );
}

/// Imports the places, with a name in each language.
pub fn import_places(stage: &Stage, scale: usize) {
    let mut table = String::from("name,aliases,x,y,yaw\n");
    for n in 1..=PLACES * scale {
        writeln!(table, "shelf {n},{n}号货架,{},{},0", n % 20, n / 20 % 3).unwrap();
    }
    stage.write("places.csv", table);
    stage.write("semantic-places.toml", site::DEFAULT_PLACES);
    stage.run(&["places", "import", "--yes", "places.csv"]);
}

/// Both daemons on the warehouse, with `scale` robots. Returns the chat link too.
pub fn start(scale: usize) -> (Vec<Robot>, Stage, String) {
    let (robots, mut stage) =
        (Vec::from_iter((0..scale).map(|_| Robot::start(false))), Stage::new());
    write_map(&stage, scale);
    import_places(&stage, scale);
    stage.start_bodies(&robots, "map = \"map.yaml\"");
    let (_, link) = stage.start(&["agentd", "--listen", "127.0.0.1:0"]);
    (robots, stage, link)
}
