//! The seeded fault simulation. `FAULT_SEEDS=FROM..TO` chooses other seeds than the quick share.

use std::collections::BTreeMap;
use std::panic::catch_unwind;

#[test]
fn the_invariants_hold_on_every_seed() {
    let seeds = std::env::var("FAULT_SEEDS").unwrap_or("0..250".into());
    let (from, to) = seeds.split_once("..").expect("FAULT_SEEDS is FROM..TO");
    let seeds = from.parse::<u64>().unwrap()..to.parse().unwrap();
    let (mut reached, mut failed) = (BTreeMap::<String, u64>::new(), Vec::new());
    for seed in seeds.clone() {
        match catch_unwind(|| testkit::run_seed(seed)) {
            Ok(receipts) => receipts.into_iter().for_each(|receipt| {
                let code = receipt.error_code.as_ref().map(|code| code.to_string());
                let stretch = receipt.last_stretch.as_ref().map(|_| "last_stretch".into());
                let lost =
                    receipt.laser().filter(|fix| fix.contradicts()).map(|_| "contradicted".into());
                let state = Some(receipt.final_state.to_string());
                for name in [code, stretch, lost, state].into_iter().flatten() {
                    *reached.entry(name).or_default() += 1;
                }
            }),
            Err(_) if failed.len() < 5 => eprintln!("seed {}", failed.push_mut(seed)),
            Err(_) => break,
        }
    }
    println!("{reached:?}");
    assert!(failed.is_empty(), "these seeds broke an invariant: {failed:?}");

    // Faults that never bit would prove nothing.
    let endings = "COMPLETED FAILED BLOCKED CANCELLED TIMED_OUT OUTCOME_UNKNOWN DAEMON_RESTARTED \
                   LINK_LOST LEASE_EXPIRED NAV2_FINAL_POSE_OUTSIDE_TOLERANCE NAV2_PREEMPTED EMERGENCY_STOP \
                   NOT_LOCALISED last_stretch contradicted";
    for ending in endings.split(' ').filter(|_| seeds.end - seeds.start >= 250) {
        assert!(reached.contains_key(ending), "no seed reached {ending}");
    }
}
