use crate::laser_world::{Dice, LONG, Laser, SHORT, World};
use contracts::Pose;
use site::laser::Finding::{CannotTell, Confirmed, Contradicted};
use site::laser::{Finding, Sweep, locate, search};
use site::{Bundled, Grid, Map};
use std::f64::consts::{PI, TAU};

const IN_ROOM: Pose = Pose::new(0.4, -0.3, 0.7);

/// An L-shaped room whose walls lie at all depths within their cells.
fn room() -> World {
    let [west, south, east, north] = [-3.01, -2.52, 4.03, 2.54];
    let corners = [[west, south], [east, south], [east, 1.02], [2.03, 1.02], [2.03, north]];
    World::default().wall(&corners).wall(&[[2.03, north], [west, north], [west, south]])
}

/// A corridor 2 m wide along x, with an alcove from x = -5 to -4.
fn corridor() -> World {
    let north = [[-30.0, 1.02], [-5.0, 1.02], [-5.0, 1.8], [-4.0, 1.8], [-4.0, 1.02], [30.0, 1.02]];
    World::default().wall(&north).wall(&[[-30.0, -0.98], [30.0, -0.98]])
}

fn shifted(pose: Pose, x: f64, y: f64) -> Pose {
    Pose::new(pose.x + x, pose.y + y, pose.yaw)
}

#[track_caller]
fn assert_at(found: Pose, truth: Pose, within_m: f64) {
    let (off_m, off_rad) = (found.distance_to(truth), found.turn_to(truth).abs());
    assert!(off_m <= within_m && off_rad <= within_m / 2.0, "{off_m} m, {off_rad} rad at {truth}");
}

#[track_caller]
fn assert_confirmed(finding: Finding, truth: Pose, within_m: f64) {
    let Confirmed(found) = finding else { panic!("{finding:?} at {truth}") };
    assert_at(found, truth, within_m);
}

#[track_caller]
fn assert_offered(finding: Finding, truth: Pose, within_m: f64) {
    let Contradicted(Some(found)) = finding else { panic!("{finding:?} at {truth}") };
    assert_at(found, truth, within_m);
}

#[test]
fn the_bundled_sites_confirm_sound_beliefs_to_a_centimetre_and_contradict_others() {
    let dice = &mut Dice(1);
    for map in Bundled::ALL.map(Bundled::map) {
        for laser in [SHORT, LONG, SHORT, LONG, SHORT, LONG] {
            let truth = dice.spot(&map);
            let people = World::default().crowded(truth, 3, 1.5, dice);
            let sweeps = [laser.sweep(&(&map, &people), truth, dice)];
            assert_confirmed(locate(&map, &sweeps, dice.near(truth)), truth, 0.01);
            for wrong in [shifted(truth, 0.25, -0.25), Pose { yaw: truth.yaw + 0.4, ..truth }] {
                assert_offered(locate(&map, &sweeps, wrong), truth, 0.01);
            }
            let kidnapped = locate(&map, &sweeps, dice.spot(&map));
            assert!(matches!(kidnapped, Contradicted(_)), "{kidnapped:?} at {truth}");
        }
    }
}

#[test]
fn thin_walls_give_the_same_close_estimate_from_any_sound_belief() {
    let dice = &mut Dice(2);
    for grid_yaw in [0.0, 0.3, 0.8] {
        let map = Map::from_grid(room().grid(0.05, 6.0, grid_yaw)).unwrap();
        let sweeps = [LONG.sweep(&room(), IN_ROOM, dice)];
        let Confirmed(first) = locate(&map, &sweeps, IN_ROOM) else { panic!("{grid_yaw}") };
        assert_at(first, IN_ROOM, 0.015);
        for _ in 0..3 {
            assert_confirmed(locate(&map, &sweeps, dice.near(IN_ROOM)), first, 0.002);
        }
    }
}

#[test]
fn any_laser_and_any_mount_will_do() {
    let (map, dice) = (room().map(), &mut Dice(3));
    for laser in [
        Laser { view_rad: PI, beams: 180, ..LONG },
        Laser { view_rad: PI, mount: Pose::new(-0.3, 0.1, PI), ..LONG },
        Laser { view_rad: -0.75 * TAU, mount: Pose::new(0.6, 0.0, 0.0), beams: 3000, ..LONG },
        Laser { beams: 100, range_m: 30.0, ..LONG },
    ] {
        let sweeps = [laser.sweep(&room(), IN_ROOM, dice)];
        assert_confirmed(locate(&map, &sweeps, dice.near(IN_ROOM)), IN_ROOM, 0.03);
        let wrong = locate(&map, &sweeps, shifted(IN_ROOM, -0.8, 0.5));
        let Contradicted(offer) = wrong else { panic!("{wrong:?}") };
        offer.inspect(|pose| assert_at(*pose, IN_ROOM, 0.03));
    }
}

#[test]
fn any_resolution_and_any_origin_will_do() {
    let dice = &mut Dice(4);
    let sweeps = [LONG.sweep(&room(), IN_ROOM, dice)];
    let utm = Pose::new(500_000.3, 5_400_000.7, -2.0);
    for (resolution_m, within_m) in [(0.01, 0.01), (0.03, 0.015), (0.1, 0.03), (0.2, 0.06)] {
        let grid = room().grid(resolution_m, 5.5, 0.3);
        let map = Map::from_grid(Grid { origin: utm.compose(grid.origin), ..grid }).unwrap();
        let truth = utm.compose(IN_ROOM);
        assert_confirmed(locate(&map, &sweeps, dice.near(truth)), truth, within_m);
        assert_offered(locate(&map, &sweeps, shifted(truth, 1.0, 0.0)), truth, within_m);
    }
}

#[test]
fn a_corridor_a_lone_wall_and_a_round_room_cannot_tell() {
    let dice = &mut Dice(5);
    let lone_wall = World::default().wall(&[[-30.0, 1.0], [30.0, 1.0]]);
    let round_room = World::default().disc(4.0, 0.0, 2.5);
    for world in [corridor(), lone_wall, round_room] {
        for (grid_yaw, x) in [(0.0, 4.0), (0.2, 5.0), (0.78, 3.0)] {
            let map = Map::from_grid(world.grid(0.05, 14.0, grid_yaw)).unwrap();
            let truth = Pose::new(x, 0.0, dice.within(PI));
            let sweeps = [SHORT.sweep(&world.clone().crowded(truth, 1, 0.7, dice), truth, dice)];
            assert_eq!(locate(&map, &sweeps, dice.near(truth)), CannotTell, "{truth}");
        }
    }
}

#[test]
fn a_belief_that_is_wrong_across_a_corridor_is_contradicted() {
    let (map, truth) = (corridor().map(), Pose::new(4.0, -0.2, 0.1));
    let sweeps = [SHORT.sweep(&corridor(), truth, &mut Dice(6))];
    for wrong in [shifted(truth, 0.0, 0.4), shifted(truth, 1.0, 0.9), Pose { yaw: 1.0, ..truth }] {
        assert_eq!(locate(&map, &sweeps, wrong), Contradicted(None), "{wrong}");
    }
}

/// The sweeps of a robot that drove past the alcove to `truth`, with odometry that drifts.
fn past_the_alcove(truth: Pose, dice: &mut Dice) -> Vec<Sweep> {
    let sweep = |back_m: f64| {
        let then = Pose::new(-1.02 * back_m, 0.02 * back_m, 0.015 * back_m);
        SHORT.placed(&corridor(), truth.compose(Pose::new(-back_m, 0.0, 0.0)), then, dice)
    };
    [0.0, 1.0, 2.0, 3.0].map(sweep).into()
}

#[test]
fn earlier_sweeps_resolve_a_corridor() {
    let (truth, dice) = (Pose::new(0.0, 0.1, 0.0), &mut Dice(7));
    for grid_yaw in [0.0, 0.2, 0.78] {
        let map = Map::from_grid(corridor().grid(0.05, 14.0, grid_yaw)).unwrap();
        let sweeps = past_the_alcove(truth, dice);
        assert_eq!(locate(&map, &sweeps[..1], truth), CannotTell);
        assert_confirmed(locate(&map, &sweeps, dice.near(truth)), truth, 0.1);
        assert_offered(locate(&map, &sweeps, shifted(truth, 1.2, 0.0)), truth, 0.1);
    }
}

#[test]
fn earlier_sweeps_never_outvote_the_newest() {
    let (map, before, dice) = (corridor().map(), Pose::new(0.0, 0.1, 0.0), &mut Dice(8));
    let mut sweeps = past_the_alcove(before, dice);
    for after in [Pose::new(6.0, -0.5, 0.0), Pose::new(0.0, 0.1, 1.0), Pose::new(-3.0, 0.1, 0.0)] {
        sweeps[0] = SHORT.sweep(&corridor(), after, dice);
        assert!(matches!(locate(&map, &sweeps, before), Contradicted(_)), "{after}");
        assert!(!matches!(locate(&map, &sweeps, after), Contradicted(_)), "{after}");
    }
    sweeps[0].echoes.clear();
    assert_eq!(locate(&map, &sweeps, before), CannotTell);
}

#[test]
fn a_crowd_cannot_tell() {
    let (map, dice) = (Bundled::Office.map(), &mut Dice(9));
    for _ in 0..6 {
        let truth = dice.spot(&map);
        let crowd = World::default().crowded(truth, 40, 1.2, dice);
        let sweeps = [LONG.sweep(&(&map, &crowd), truth, dice)];
        assert_eq!(locate(&map, &sweeps, dice.near(truth)), CannotTell, "{truth}");
    }
}

#[test]
fn glass_doors_and_furniture_do_not_contradict() {
    let dice = &mut Dice(10);
    let desk = [-2.0, 0.5, -0.5, 1.3];
    let glass = room().wall(&[[1.0, -2.52], [1.0, 2.54]]);
    for (what, mapped, real) in [
        ("a glass wall", glass, room()),
        ("an opened door", room().wall(&[[2.03, 1.02], [2.03, -0.2]]), room()),
        ("a desk removed", room().block(desk), room()),
        ("a desk added", room(), room().block(desk)),
        ("a desk moved", room().block(desk), room().block([-1.5, 0.2, 0.0, 1.0])),
        ("a box where the robot is", room().block([0.1, -0.6, 0.7, 0.0]), room()),
    ] {
        let sweeps = [LONG.sweep(&real, IN_ROOM, dice)];
        let finding = locate(&mapped.map(), &sweeps, dice.near(IN_ROOM));
        let found = matches!(finding, Confirmed(pose) if pose.distance_to(IN_ROOM) < 0.03);
        assert!(found, "{what}: {finding:?}");
    }
}

#[test]
fn specks_in_the_map_do_not_favour_a_twin_without_them() {
    let (plain, dice) = (World::default().block([-4.0, -2.0, 4.0, 2.0]), &mut Dice(20));
    let truth = Pose::new(2.0, 0.3, 0.0);
    let specks = (0..8).map(|i| [2.6 + 0.1 * f64::from(i), 0.35 * f64::from(i) - 1.0]);
    let map = specks.fold(plain.clone(), |all, [x, y]| all.wall(&[[x, y], [x, y + 0.01]])).map();
    let sweeps = [LONG.sweep(&plain, truth, dice)];
    assert_confirmed(locate(&map, &sweeps, dice.near(truth)), truth, 0.04);
}

#[test]
fn a_window_onto_the_unmapped_does_not_contradict() {
    let dice = &mut Dice(11);
    let real = World::default()
        .wall(&[[-3.01, -2.52], [-3.01, 2.54], [2.03, 2.54], [2.03, 1.02], [4.03, 1.02]])
        .wall(&[[4.03, 1.02], [4.03, -2.52]])
        .wall(&[[-9.0, -5.0], [9.0, -5.0]]);
    let sweeps = [LONG.sweep(&real, IN_ROOM, dice)];
    let finding = locate(&room().map(), &sweeps, dice.near(IN_ROOM));
    assert!(!matches!(finding, Contradicted(_)), "{finding:?}");
}

#[test]
fn gaps_in_the_map_do_not_contradict() {
    let dice = &mut Dice(12);
    let sweeps = [LONG.sweep(&room(), IN_ROOM, dice)];
    let known_up_to = |column: usize| {
        let mut grid = room().grid(0.05, 6.0, 0.0);
        grid.cells.chunks_mut(grid.width as usize).for_each(|row| row[column..].fill(-1));
        Map::from_grid(grid).unwrap()
    };
    assert_confirmed(locate(&known_up_to(140), &sweeps, dice.near(IN_ROOM)), IN_ROOM, 0.03);
    assert_eq!(locate(&known_up_to(70), &sweeps, dice.near(IN_ROOM)), CannotTell);
}

#[test]
fn a_belief_one_pillar_off_or_half_a_turn_round_is_contradicted() {
    let dice = &mut Dice(13);
    let pillars = (0..9).map(|i| [i % 3 - 1, i / 3 - 1].map(|step| 1.1 * f64::from(step)));
    let hall = pillars
        .fold(World::default().block([-2.6, -2.4, 2.9, 2.4]), |hall, [x, y]| hall.disc(x, y, 0.15));
    let (map, truth) = (hall.map(), Pose::new(-0.55, 0.5, 0.2));
    let sweeps = [SHORT.sweep(&hall, truth, dice)];
    assert_confirmed(locate(&map, &sweeps, dice.near(truth)), truth, 0.03);
    assert_offered(locate(&map, &sweeps, shifted(truth, 1.1, 0.0)), truth, 0.03);

    // Only its pillars tell the arena's two ends apart.
    let (map, truth) = (Map::arena(), Pose::new(1.2, 0.0, 0.4));
    let mirrored = Pose::new(0.0, 0.0, PI).compose(truth);
    assert_offered(locate(&map, &[LONG.sweep(&map, truth, dice)], mirrored), truth, 0.01);
}

#[test]
fn a_kidnap_to_a_place_that_is_not_on_the_map_is_contradicted() {
    let hall = World::default().block([-6.0, -5.0, 7.0, 4.0]);
    let sweeps = [LONG.sweep(&hall, IN_ROOM, &mut Dice(14))];
    assert_eq!(locate(&room().map(), &sweeps, IN_ROOM), Contradicted(None));
}

#[test]
fn search_finds_a_lost_robot_unless_two_places_look_alike() {
    let (map, dice) = (Map::arena(), &mut Dice(15));
    let truth = dice.spot(&map);
    assert_at(search(&map, &[LONG.sweep(&map, truth, dice)]).unwrap(), truth, 0.01);

    let plain = World::default().block([-2.0, -1.5, 2.0, 1.5]);
    let map = Map::from_grid(plain.grid(0.05, 3.0, 0.0)).unwrap();
    assert_eq!(search(&map, &[LONG.sweep(&plain, IN_ROOM, dice)]), None);
}

#[test]
fn search_asks_earlier_sweeps_when_the_newest_fits_many_places() {
    let (truth, dice) = (Pose::new(0.0, 0.1, 0.0), &mut Dice(16));
    let mut grid = corridor().grid(0.05, 9.0, 0.0);
    for (_, row) in grid.cells.chunks_mut(360).enumerate().filter(|(y, _)| y.abs_diff(185) > 35) {
        row.fill(-1);
    }
    let (map, mut sweeps) = (Map::from_grid(grid).unwrap(), past_the_alcove(truth, dice));
    sweeps.drain(1..3);
    assert_eq!(search(&map, &sweeps[..1]), None);
    assert_at(search(&map, &sweeps).unwrap(), truth, 0.1);
}

#[test]
fn search_gives_up_on_a_map_beyond_its_bound_and_locate_does_not() {
    let map = Map::from_grid(room().grid(0.1, 50.0, 0.3)).unwrap();
    let sweeps = [LONG.sweep(&room(), IN_ROOM, &mut Dice(17))];
    assert_eq!(search(&map, &sweeps), None);
    assert_confirmed(locate(&map, &sweeps, IN_ROOM), IN_ROOM, 0.03);
}

#[test]
fn hostile_numbers_cannot_tell() {
    let (map, truth) = (Map::arena(), Bundled::Arena.spawn());
    let good = SHORT.sweep(&map, truth, &mut Dice(18));
    assert_eq!((locate(&map, &[], truth), search(&map, &[])), (CannotTell, None));
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, f64::MIN, 1e18, -3e9, 500.0] {
        for believed in [Pose { x: bad, ..truth }, Pose::new(bad, bad, bad)] {
            assert_eq!(locate(&map, std::slice::from_ref(&good), believed), CannotTell, "{bad}");
        }
        let bad = bad as f32;
        for sweep in [
            Sweep { origin: [bad, 0.0], ..good.clone() },
            Sweep { echoes: vec![[bad, bad]; 100], ..good.clone() },
            Sweep { echoes: vec![[1.0, 1.0]; 100], ..good.clone() },
        ] {
            let sweeps = [sweep, good.clone()];
            assert_eq!((locate(&map, &sweeps, truth), search(&map, &sweeps)), (CannotTell, None));
        }
        let mut spotted = good.clone();
        spotted.echoes.iter_mut().step_by(5).for_each(|echo| echo[0] = bad);
        assert_confirmed(locate(&map, &[spotted], truth), truth, 0.01);
    }
}

#[test]
fn odd_maps_and_noise_confirm_nothing() {
    let dice = &mut Dice(19);
    let noise = (0..300).map(|_| [0; 2].map(|_| dice.within(3.0) as f32)).collect();
    let noise = Sweep { origin: [0.0; 2], echoes: noise };
    for sweep in [noise, SHORT.sweep(&room(), IN_ROOM, dice)] {
        for (resolution_m, side, value) in
            [(0.05, 1, 0), (0.05, 60, 100), (0.3, 9, 0), (10.0, 3, 0)]
        {
            let (origin, cells) = (Pose::default(), vec![value; (side * side) as usize]);
            let grid = Grid { width: side, height: side, resolution_m, origin, cells };
            let (map, sweeps) = (Map::from_grid(grid).unwrap(), [sweep.clone()]);
            assert!(!matches!(locate(&map, &sweeps, Pose::new(1.0, 1.0, 0.0)), Confirmed(_)));
            assert_eq!(search(&map, &sweeps), None);
        }
    }
}
