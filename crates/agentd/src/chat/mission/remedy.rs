//! Which next tries fit a failure. Whatever is not named here gets none.

use contracts::{Command, FinalState, Receipt, code};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Remedy {
    Again,
    /// The same goal at half the speed.
    Closer,
    Wait,
    LongerWait,
    WayRound,
}

/// Best first. Each is used once for a step. At a `known_trouble` spot, waiting has not helped.
pub fn remedies(failed: &Receipt, known_trouble: bool) -> &'static [Remedy] {
    use Remedy::*;
    // A move or a turn is relative, so doing it again would be another motion.
    let is_trip = matches!(failed.command, Some(Command::Navigate { .. }));
    if !is_trip || failed.final_state != FinalState::Failed || failed.verification.is_none() {
        return &[];
    }
    if failed.missed_its_target() {
        return &[Closer];
    }
    let Some(claim) =
        failed.claim.as_ref().filter(|_| failed.error_code == Some(code::NAV2_ABORTED))
    else {
        return &[];
    };
    match claim.error_code {
        // No reason, or a time-out or late transform, as a busy computer gives.
        Some(0 | 102 | 103 | 107 | 202 | 207 | 701 | 702 | 711 | 712 | 721 | 722 | 9002 | 9003) => {
            &[Again, Wait]
        }
        // The planner knows of the obstacle, and found no other way.
        Some(206 | 208) => &[Wait, LongerWait],
        _ if !claim.may_be_stuck() => &[],
        _ if known_trouble => &[WayRound, Wait, LongerWait],
        Some(_) => &[Wait, WayRound, LongerWait],
        None => &[Again, WayRound, Wait],
    }
}
