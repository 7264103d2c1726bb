//! Seeded mutation of the three kinds of bytes that come from outside: envelopes, packs and
//! frames. `FUZZ_ROUNDS` sets how many of each.

use contracts::{Envelope, MissionStep, Mode, canonical_hash};
use pack::{Files, SecretKey, Trust, TrustedKey, VerifiedPack};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::json;
use std::time::Duration;
use testkit::bridge::{Bridge, Request, World};
use testkit::playback::{Playback, takes};
use testkit::rig::{BODY, Rig};

const TRIP: &str = include_str!("../captures/whole_trip_corner1.jsonl");
const ODD_VALUES: [&str; 16] = [
    "1e999",
    "1e308",
    "-1e308",
    "-0.0",
    "9007199254740993",
    "-9223372036854775808",
    "1e-320",
    "null",
    "true",
    "[]",
    "{}",
    "\"\"",
    "\"\\ud800\"",
    "\"\\u0000\"",
    "nan",
    "inf",
];

fn rounds() -> u64 {
    std::env::var("FUZZ_ROUNDS").map_or(2000, |rounds| rounds.parse().unwrap())
}

/// Mostly swaps a value for an odd one, which gets past the syntax check to the code behind it.
fn mutate(bytes: &[u8], rng: &mut StdRng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.random_range(1..3) {
        let at = rng.random_range(0..bytes.len());
        let until = |from: usize, ends: &[u8]| {
            bytes[from..]
                .iter()
                .position(|it| ends.contains(it))
                .map_or(bytes.len(), |it| from + it)
        };
        let (range, new) = match rng.random_range(0..8) {
            0 => (at..at + 1, vec![rng.random()]),
            1 => (at..at, bytes[at..until(at, b",\n")].to_vec()),
            2 => (at..at, b"[".repeat(200)),
            _ => {
                let start = (until(at, b":=") + 1).min(bytes.len());
                (start..until(start, b",}\n"), ODD_VALUES.choose(rng).unwrap().as_bytes().into())
            }
        };
        bytes.splice(range, new);
    }
    bytes
}

fn ready_rig<W: World>(world: W) -> Rig<W> {
    let mut rig = Rig::new(world, Mode::Simulation, 0);
    rig.run_until(Duration::from_secs(2), |_| false);
    rig
}

#[test]
fn an_envelope_is_refused_or_gets_a_receipt_that_the_ledger_can_hold() {
    let (mut rng, mut accepted) = (StdRng::seed_from_u64(1), 0);
    let mut rig = ready_rig(Playback::new(takes(TRIP).remove(0)));
    for round in 0..rounds() {
        let arguments = json!({"target_pose": {"frame_id": "map", "x": 1, "y": 2, "yaw": 0.5}, "goal_tolerance": {"xy_m": 0.2}, "speed_mps": 0.1});
        let sound = json!({
            "action_id": format!("a{round}"), "body_id": BODY, "capability_id": "nav2.navigate_to_pose",
            "execution_mode": "FIXTURE", "arguments": arguments, "deadline_at": rig.now.as_millis() + 9000, "lease_ttl_ms": 900,
            "mission": {"id": "m", "step": 0, "steps": [{"capability_id": "nav2.navigate_to_pose", "arguments": arguments}]},
        });
        let Ok(envelope) = Envelope::parse(&mutate(sound.to_string().as_bytes(), &mut rng)) else {
            continue;
        };
        let again = Envelope::parse(&serde_json::to_vec(&envelope).unwrap()).unwrap();
        assert_eq!(canonical_hash(&again), canonical_hash(&envelope));
        accepted += 1;
        rig.submit(envelope.clone());
        assert!(rig.run_until(Duration::from_secs(1), |rig| rig.is_idle()), "{envelope:?}");
        assert!(rig.ledger.receipt(&envelope.action_id).unwrap().is_some(), "{envelope:?}");
        rig.log.clear();
    }
    assert!(accepted > rounds() / 10);
    rig.ledger.verify().unwrap();
}

#[test]
fn a_changed_pack_never_verifies_and_a_signed_one_never_panics() {
    let (mut rng, key, sound) =
        (StdRng::seed_from_u64(2), SecretKey::generate(), Files::bundled("nav2-sim").unwrap());
    let own = Trust::of(vec![TrustedKey {
        public_key: key.public(),
        packs: vec!["nav2-sim".into()],
        first_party: false,
    }]);
    let names: Vec<_> = sound.0.keys().collect();
    for _ in 0..rounds() / 20 {
        let (mut files, name) = (sound.clone(), *names.choose(&mut rng).unwrap());
        files.0.insert(name.clone(), mutate(&sound.0[name], &mut rng));
        // The signature's own file is read as TOML, so its spacing is free.
        if files.0[name] != sound.0[name] && name != "signature.toml" {
            assert_eq!(
                VerifiedPack::verify(&files, &Trust::built_in()).err().map(|it| it.file).as_ref(),
                Some(name)
            );
        }
        if pack::sign(&mut files, &key).is_ok_and(|manifest| manifest.name == "nav2-sim") {
            assert!(VerifiedPack::verify(&files, &own).is_ok());
        }
    }
}

/// A recorded trip that ends 0.48 m off, with some of its frames garbled.
struct Garbled(Playback, StdRng);

impl World for Garbled {
    fn bridge(&mut self) -> &mut Bridge {
        self.0.bridge()
    }

    fn obey(&mut self, request: Request, now: Duration) {
        self.0.obey(request, now);
    }

    fn advance(&mut self, now: Duration) {
        self.0.advance(now);
        let Self(playback, rng) = self;
        let began = playback.sent.is_some();
        for frame in playback.bridge().outbox.iter_mut().filter_map(|(_, frame)| frame.as_mut()) {
            if began && rng.random_bool(0.3) {
                *frame = String::from_utf8_lossy(&mutate(frame.as_bytes(), rng)).into();
            }
        }
    }
}

#[test]
fn garbled_frames_end_in_a_receipt_and_never_in_a_false_success() {
    // A trip has about a thousand frames.
    for seed in 0..rounds() / 300 {
        let mut rig =
            ready_rig(Garbled(Playback::new(takes(TRIP).remove(0)), StdRng::seed_from_u64(seed)));
        let arguments =
            json!({"target_pose": {"frame_id": "map", "x": 1.0, "y": 1.0, "yaw": 1.57}});
        let step = MissionStep { capability_id: "nav2.navigate_to_pose".into(), arguments };
        rig.submit(Envelope {
            lease_ttl_ms: Some(60_000),
            ..Envelope::new("trip", BODY, Mode::Simulation, step)
        });
        assert!(
            rig.run_until(Duration::from_secs(90), |rig| rig.receipt("trip").is_some()),
            "seed {seed}"
        );
        let receipt = rig.receipt("trip").unwrap();
        assert!(
            receipt.sent.is_some() && !receipt.final_state.is_success(),
            "seed {seed}: {receipt:?}"
        );
        rig.ledger.verify().unwrap();
    }
}
