//! Planar poses and the little geometry that everyone needs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::f64::consts::{PI, TAU};
use std::fmt;

/// A position in metres and a heading in radians, counter-clockwise from +x.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pose {
    pub x: f64,
    pub y: f64,
    pub yaw: f64,
}

/// The same direction, within ±π.
pub fn wrap_angle(angle_rad: f64) -> f64 {
    if angle_rad.abs() <= PI { angle_rad } else { (angle_rad + PI).rem_euclid(TAU) - PI }
}

impl Pose {
    pub const fn new(x: f64, y: f64, yaw: f64) -> Self {
        Self { x, y, yaw }
    }

    pub fn distance_to(self, other: Self) -> f64 {
        (other.x - self.x).hypot(other.y - self.y)
    }

    /// The shortest signed turn from this heading to the other's.
    pub fn turn_to(self, other: Self) -> f64 {
        wrap_angle(other.yaw - self.yaw)
    }

    /// Takes `local`, given in this pose's own frame, into the frame that this pose is given in.
    pub fn compose(self, local: Self) -> Self {
        let (sin, cos) = self.yaw.sin_cos();
        Self {
            x: self.x + cos * local.x - sin * local.y,
            y: self.y + sin * local.x + cos * local.y,
            yaw: wrap_angle(self.yaw + local.yaw),
        }
    }

    /// `other` as seen from this pose: the inverse of [`Pose::compose`].
    pub fn relative(self, other: Self) -> Self {
        let (sin, cos) = self.yaw.sin_cos();
        let (dx, dy) = (other.x - self.x, other.y - self.y);
        Self { x: cos * dx + sin * dy, y: cos * dy - sin * dx, yaw: self.turn_to(other) }
    }
}

impl fmt::Display for Pose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({:.2}, {:.2}, {:.2} rad)", self.x, self.y, self.yaw)
    }
}
