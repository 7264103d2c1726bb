//! Decides how far to look for a better pose than the believed one, and what to say then.
//!
//! Beliefs and findings are poses of the robot, in the plan's frame.

use super::contest::{CLEAR_LEAD, Contest, FAIR_LEAD, TIE};
use super::evidence::Evidence;
use super::plan::Plan;
use super::reach::{is_close, look_close, look_far, look_wide};
use super::{Finding, NEAR_M, Sweep, is_near};
use contracts::Pose;

// A distant pose is the best of very many, so it needs more than `FAIR_LEAD` to refute a belief.
/// The lead that it needs when the belief sees through walls,
const LEAD_IF_BLOCKED: f64 = 2.0;
/// or else when it is the only place that fits,
const LEAD_IF_UNIQUE: f64 = 3.0;
/// or else when it fits on every side, since a new cupboard looks like some corner somewhere.
const LEAD_IF_SURROUNDED: f64 = 5.0;
/// The lead of a twin of the believed place: more than one person who stands where it has a pillar.
const LEAD_IF_TWIN: f64 = 2.0;
/// How far odometry may be off, as a share of the distance.
const DRIFT: f64 = 0.05;

/// Asks the newest sweep, and then each earlier one until one can tell.
pub(super) fn judge(plan: Plan, sweeps: &[Sweep], believed: Pose) -> Finding {
    let Some(mut newest) = sweeps.first().and_then(|sweep| Contest::new(plan, sweep)) else {
        return Finding::CannotTell;
    };
    let mut earlier = sweeps[1..].iter().filter_map(|sweep| Contest::new(plan, sweep));
    judge_alone(&mut newest, believed)
        .or_else(|| earlier.find_map(|then| recall(&newest, then, believed)))
        .unwrap_or(Finding::CannotTell)
}

/// What one sweep says, if it can tell. The more is left unexplained, the farther it looks.
fn judge_alone(contest: &mut Contest, believed: Pose) -> Option<Finding> {
    let centre = believed.compose(contest.mount);
    look_close(contest, centre);
    let best = contest.best(|_| true)?;
    let guess = best.pose;
    if !(best.fits_wholly() && is_near(guess, centre)) {
        look_wide(contest, guess);
    }
    if !held(contest, believed)?.fits_well() && !is_refuted(contest, believed) {
        look_far(contest, guess);
    }
    if let Some(pose) = confirm(contest, believed) {
        return Some(Finding::Confirmed(pose));
    }
    // After a kidnap the belief is no guide, so a place is offered only if none around it ties.
    let winner = contest.outright_winner().map(|winner| winner.pose);
    if let Some(place) = winner.filter(|place| !is_close(*place, centre)) {
        look_close(contest, place);
        look_wide(contest, place);
        look_far(contest, place);
    }
    let offer = contest.outright_winner().map(|winner| contest.estimate(winner));
    let offer = offer.filter(|pose| !is_near(*pose, believed));
    // A miss of little more than `NEAR_M` is measured, though the belief fits nearly as well.
    let allowed = contest.robot(held(contest, believed)?.pose);
    let just_missed = offer.is_some_and(|pose| is_near(pose, allowed));
    (just_missed || is_refuted(contest, believed)).then_some(Finding::Contradicted(offer))
}

/// What an earlier sweep says, if it pins the pose and the newest agrees.
fn recall(newest: &Contest, mut earlier: Contest, believed: Pose) -> Option<Finding> {
    let centre = believed.compose(earlier.mount);
    look_close(&mut earlier, centre);
    let pose = newest.endorse(earlier.estimate(earlier.outright_winner()?))?;
    if is_near(pose, believed) {
        return Some(Finding::Confirmed(pose));
    }
    let drift_m = DRIFT * earlier.mount.distance_to(newest.mount);
    let too_far = pose.distance_to(believed) > NEAR_M + drift_m;
    (too_far && is_refuted(&earlier, believed)).then_some(Finding::Contradicted(Some(pose)))
}

/// The best pose that the belief allows.
fn held<'a>(contest: &'a Contest, believed: Pose) -> Option<&'a Evidence> {
    contest.best(|laser| is_near(contest.robot(laser), believed))
}

/// The estimate, if the belief's best pose wins.
fn confirm(contest: &Contest, believed: Pose) -> Option<Pose> {
    let held = held(contest, believed)?;
    // Buildings repeat themselves, so a good fit need only tie with a distant twin. A poor fit must
    // lead it, since the distant poses show how well chance alone can do.
    let needed = |rival: &Evidence| match is_close(rival.pose, held.pose) {
        true => FAIR_LEAD,
        false if rival.fits() && !held.is_unopposed() => CLEAR_LEAD,
        false => -TIE,
    };
    // The same peak may be higher just outside what the belief allows.
    let top = contest.best(|pose| is_near(pose, held.pose))?;
    let estimate = contest.is_won_by(top, needed).then(|| contest.estimate(top))?;
    is_near(estimate, believed).then_some(estimate)
}

/// Whether the belief cannot be right, by itself or beside a much better pose.
fn is_refuted(contest: &Contest, believed: Pose) -> bool {
    let Some(held) = held(contest, believed) else { return false };
    let allowed = |entry: &&Evidence| is_near(contest.robot(entry.pose), believed);
    let blocked = contest.entries().iter().filter(allowed).all(Evidence::sees_through_walls);
    let beats = |rival: &Evidence, needed: f64| {
        let lead = rival.case_against(held, !blocked);
        (lead >= needed && rival.fits_well()) || (lead >= 2.0 * needed && rival.fits())
    };
    let surrounded = contest.is_surrounded();
    let refutes = |rival: &Evidence| match is_close(rival.pose, held.pose) {
        true => beats(rival, FAIR_LEAD),
        false if blocked => beats(rival, LEAD_IF_BLOCKED),
        false => surrounded && rival.fits_well() && beats(rival, LEAD_IF_SURROUNDED),
    };
    // People are no excuse against a twin that fits the same walls all round, and the pillars too.
    let wins = |winner: &Evidence| {
        beats(winner, LEAD_IF_UNIQUE)
            || (surrounded && held.fits() && winner.case_against(held, false) >= LEAD_IF_TWIN)
    };
    (blocked && held.is_impossible())
        || contest.entries().iter().any(refutes)
        || contest.outright_winner().is_some_and(wins)
}
