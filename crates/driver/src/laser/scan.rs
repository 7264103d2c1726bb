//! One `LaserScan` as points on the floor, however the laser is mounted.

use contracts::{Pose, Sweep};
use glam::{DAffine3, DVec3};
use rosbridge::msg;

/// More echoes than this add time and disk to a match, and no accuracy.
const MOST_ECHOES: usize = 400;
/// No laser reaches further, and millimetres up to here fit any integer.
const FARTHEST_M: f64 = 1000.0;
/// The cosines of 5° and of 25°: a beam this near to the body's axis looks along it, or beside it.
const ALONG: f64 = 0.996;
const BESIDE: f64 = 0.906;
/// A nearer echo may be of the robot itself.
const CLEAR_OF_BODY_M: f64 = 0.4;

/// A scan in the frame of the body.
pub(crate) struct Echoes {
    origin: Pose,
    pub points: Vec<Pose>,
    /// Ahead, and behind.
    pub ways: [Way; 2],
}

/// What a scan shows of one direction of travel. rosbridge sends the same null for a beam that
/// is masked and one that met nothing, so only an echo shows that the laser sees.
#[derive(Clone, Copy, Default)]
pub(crate) struct Way {
    pub is_swept: bool,
    /// To its left, and to its right.
    pub has_echoed: [bool; 2],
}

impl Way {
    pub fn is_seen(self) -> bool {
        self.is_swept && self.has_echoed == [true; 2]
    }
}

impl Echoes {
    /// `mount` takes the laser's frame to the body's, and may turn it backwards or upside down.
    pub fn read(scan: &msg::LaserScan, mount: DAffine3) -> Self {
        let flat = |point: DVec3| Pose::new(point.x, point.y, 0.0);
        let (mut points, mut ways) = (Vec::new(), [Way::default(); 2]);
        let reach = scan.range_min..scan.range_max.min(FARTHEST_M);
        for (index, range) in scan.ranges.iter().enumerate() {
            let (sin, cos) = (scan.angle_min + index as f64 * scan.angle_increment).sin_cos();
            let beam = mount.transform_vector3(DVec3::new(cos, sin, 0.0));
            let way = &mut ways[usize::from(beam.x < 0.0)];
            way.is_swept |= beam.x.abs() > ALONG;
            // Many drivers write 0 for no echo, and give 0 as their least range too.
            let Some(range) = range.filter(|it| *it > 0.0 && reach.contains(it)) else { continue };
            let point = flat(mount.translation + beam * range);
            // Straight behind is where a mast or a load masks a laser, so beside it will not do.
            let looks_that_way = beam.x > BESIDE || beam.x < -ALONG;
            way.has_echoed[usize::from(beam.y < 0.0)] |=
                looks_that_way && point.x.abs() > CLEAR_OF_BODY_M;
            points.push(point);
        }
        Self { origin: flat(mount.translation), points, ways }
    }

    /// As seen from a frame in which the body stood at `from`, with `1 / thinned` of the detail.
    pub fn sweep(&self, from: Pose, thinned: usize) -> Sweep {
        let in_mm = |point: &Pose| {
            let at = from.compose(*point);
            [at.x, at.y].map(|metres| (metres * 1000.0).round() as i32)
        };
        let stride = (self.points.len() * thinned).div_ceil(MOST_ECHOES).max(1);
        let echoes_mm = self.points.iter().step_by(stride).map(in_mm).collect();
        Sweep { origin_mm: in_mm(&self.origin), echoes_mm }
    }
}

/// A scan in the frame of the laser itself, as the matcher takes it.
pub fn sweep_of(scan: &msg::LaserScan) -> Sweep {
    Echoes::read(scan, DAffine3::IDENTITY).sweep(Pose::default(), 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::DQuat;
    use std::f64::consts::PI;

    /// A beam for each of these degrees, with an echo at 2 m wherever `echoes` says so.
    fn read(degrees: [i32; 2], echoes: fn(i32) -> bool, turned: DQuat) -> Echoes {
        let scan = msg::LaserScan {
            header: Default::default(),
            angle_min: f64::from(degrees[0]).to_radians(),
            angle_increment: 1_f64.to_radians(),
            time_increment: None,
            range_min: 0.0,
            range_max: 10.0,
            ranges: (degrees[0]..degrees[1])
                .map(|at| Some(if echoes(at) { 2.0 } else { 0.0 }))
                .collect(),
        };
        Echoes::read(&scan, DAffine3::from_rotation_translation(turned, DVec3::new(0.1, 0.0, 0.3)))
    }

    #[test]
    fn an_echo_lies_where_it_is_however_the_laser_is_mounted() {
        for (turned, expected_mm) in [
            (DQuat::IDENTITY, [1832, 1000]),
            (DQuat::from_rotation_z(PI), [-1632, -1000]),
            (DQuat::from_rotation_x(PI), [1832, -1000]),
        ] {
            let sweep = read([-90, 90], |at| at == 30, turned).sweep(Pose::default(), 1);
            assert_eq!((sweep.origin_mm, sweep.echoes_mm), ([100, 0], vec![expected_mm]));
        }
    }

    #[test]
    fn it_sees_a_way_only_if_beams_go_there_and_come_back() {
        let sees = |echoes: Echoes| echoes.ways.map(Way::is_seen);
        let (upright, backwards) = (DQuat::IDENTITY, DQuat::from_rotation_z(PI));
        assert_eq!(sees(read([-180, 180], |_| true, upright)), [true, true]);
        assert_eq!(sees(read([-160, 160], |_| true, upright)), [true, false]);
        assert_eq!(sees(read([-90, 90], |_| true, backwards)), [false, true]);
        assert_eq!(sees(read([-180, 180], |at| at.abs() < 170, upright)), [true, false]);
        assert_eq!(sees(read([-180, 180], |at| at.abs() > 10, upright)), [true, true]);
        assert_eq!(sees(read([-180, 180], |at| at > 0, upright)), [false, false]);
    }
}
