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
            way.has_echoed[usize::from(beam.y < 0.0)] |=
                beam.x.abs() > BESIDE && point.x.abs() > CLEAR_OF_BODY_M;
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
