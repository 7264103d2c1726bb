//! Starts the product as a user would, and talks to it as any outside program could.

mod http;
mod operator;
mod process;
mod simulator;
mod site;

pub use http::{Http, RUNTIME};
pub use operator::PASSPHRASE;
pub use process::{Process, Run};
pub use simulator::{Peer, Simulator};
pub use site::Site;

use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// Long enough for an unoptimised build on a busy machine. No test asserts on how long it took.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub const SPAWN: [f64; 3] = [-2.0, -0.5, 0.0];
pub const CHARGER: [f64; 3] = [-1.2, -0.5, 0.0];
/// The longest trip from spawn, for tests that act while the robot moves.
pub const CORNER: [f64; 3] = [1.0, 1.0, 1.57];

pub const SLOW_MPS: f64 = 0.1;

#[track_caller]
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let until = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < until, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(15));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// A SIMULATION envelope for the default body, with a new id.
pub fn envelope(capability_id: &str, arguments: Value) -> Value {
    static SERIAL: AtomicU64 = AtomicU64::new(1);
    json!({
        "action_id": format!("test-{}", SERIAL.fetch_add(1, Ordering::Relaxed)),
        "body_id": "turtlebot3", "capability_id": capability_id, "execution_mode": "SIMULATION",
        "arguments": arguments,
    })
}

pub fn go_to([x, y, yaw]: [f64; 3]) -> Value {
    let arguments = json!({
        "target_pose": {"frame_id": "map", "x": x, "y": y, "yaw": yaw},
        "goal_tolerance": {"xy_m": 0.3, "yaw_rad": 0.5},
        "expected_effect": {"kind": "navigate_to_pose"},
    });
    envelope("nav2.navigate_to_pose", arguments)
}

/// A trip of over half a minute at `--sim-speed 1`, for tests that act while the robot moves.
pub fn slow_trip() -> Value {
    with(go_to(CORNER), "/arguments/speed_mps", SLOW_MPS)
}

pub fn in_mode(mode: &str, envelope: Value) -> Value {
    with(envelope, "/execution_mode", mode)
}

/// With 1.0 written as 1, as the ledger holds it, so that equal receipts compare equal.
pub fn canonical(value: &Value) -> Value {
    serde_json::from_str(&contracts::canonical_json(value)).unwrap()
}

/// Everything but folders, at any depth.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// Milliseconds since 1970, this many from now.
pub fn time_in(ms: i64) -> i64 {
    jiff::Timestamp::now().as_millisecond() + ms
}

/// One `#[test]` for each row, which calls `$check` with the row's arguments.
macro_rules! cases {
    ($check:ident: $($name:ident($($argument:expr),* $(,)?);)*) => {
        $(#[test] fn $name() { $check($($argument),*); })*
    };
}
pub(crate) use cases;

#[track_caller]
pub fn assert_says(answer: &Value, words: &str) {
    assert!(answer["message"].as_str().is_some_and(|it| it.contains(words)), "{words}: {answer:#}");
}

/// Asserts an HTTP error's status and code.
#[track_caller]
pub fn assert_refused((status, answer): (u16, Value), expected: (u16, &str)) {
    assert_eq!((status, answer["error_code"].as_str().unwrap_or_default()), expected, "{answer}");
}

/// `value`, with the field at a JSON Pointer set or added.
pub fn with(mut value: Value, pointer: &str, field: impl Into<Value>) -> Value {
    *pointer.split('/').skip(1).fold(&mut value, |inner, key| &mut inner[key]) = field.into();
    value
}

/// Asserts a receipt's `"FINAL_STATE"` or `"FINAL_STATE ERROR_CODE"`.
#[track_caller]
pub fn assert_ends(receipt: &Value, expected: &str) {
    let parts = [&receipt["final_state"], &receipt["error_code"]].map(Value::as_str);
    let ended = parts.into_iter().flatten().collect::<Vec<_>>().join(" ");
    assert_eq!(ended, expected, "{receipt:#}");
}
