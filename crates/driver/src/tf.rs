//! The latest transform of each TF link.

use contracts::{Moment, Pose};
use glam::{DAffine3, DQuat, DVec3};
use rosbridge::msg;
use std::collections::HashMap;

const STEPPED_BACK_AFTER: std::time::Duration = crate::millis(3000);
const MAX_FRAMES: usize = 1024;
const MAX_DEPTH: usize = 32;
/// No robot's frame is this far from its parent; a sum of such numbers could overflow.
const MAX_OFFSET_M: f64 = 1e8;

/// A transform, and how recent its least recent moving link is.
#[derive(Clone, Copy)]
pub(crate) struct Lookup {
    pub transform: DAffine3,
    pub stamp_s: f64,
    pub received: Moment,
}

impl Lookup {
    const STATIC: Self =
        Self { transform: DAffine3::IDENTITY, stamp_s: f64::INFINITY, received: Moment::MAX };

    /// To a later stamp; and once nothing later has come for a while, to a clock that stepped back.
    fn gives_way(&self, stamp_s: f64, now: Moment) -> bool {
        let has_stalled = now.saturating_sub(self.received) >= STEPPED_BACK_AFTER;
        stamp_s > self.stamp_s || (stamp_s < self.stamp_s && has_stalled)
    }

    pub fn pose(&self) -> Pose {
        let (at, ahead) = (self.transform.translation, self.transform.matrix3.x_axis);
        Pose::new(at.x, at.y, ahead.y.atan2(ahead.x))
    }
}

#[derive(Default)]
pub(crate) struct Tree {
    parents: HashMap<String, (String, Lookup)>,
}

impl Tree {
    /// `received` is `None` for a static link. A repeated or late transform changes nothing.
    pub fn insert(&mut self, link: &msg::TransformStamped, received: Option<Moment>) {
        let msg::Pose { position: p, orientation: q } = link.transform;
        let (offset, turn) = (DVec3::new(p.x, p.y, p.z), DQuat::from_xyzw(q.x, q.y, q.z, q.w));
        if offset.length() > MAX_OFFSET_M || (turn.length() - 1.0).abs() > 0.1 {
            return;
        }
        let transform = DAffine3::from_rotation_translation(turn.normalize(), offset);
        let stamp_s = link.header.stamp.seconds();
        let new = received.map_or(Lookup { transform, ..Lookup::STATIC }, |received| Lookup {
            transform,
            stamp_s,
            received,
        });
        let parent = link.header.frame_id.trim_start_matches('/');
        let child = link.child_frame_id.trim_start_matches('/');
        let has_room = self.parents.len() < MAX_FRAMES;
        match self.parents.get_mut(child) {
            Some((known_parent, old)) if received.is_none_or(|now| old.gives_way(stamp_s, now)) => {
                parent.clone_into(known_parent);
                *old = new;
            }
            None if has_room => drop(self.parents.insert(child.into(), (parent.into(), new))),
            _ => {}
        }
    }

    /// Where `frame` is, in its ancestor `within`.
    pub fn lookup(&self, within: &str, frame: &str) -> Option<Lookup> {
        let (mut frame, mut chain) = (frame.trim_start_matches('/'), Lookup::STATIC);
        for _ in 0..MAX_DEPTH {
            if frame == within {
                return Some(chain);
            }
            let (parent, link) = self.parents.get(frame)?;
            chain = Lookup {
                transform: link.transform * chain.transform,
                stamp_s: link.stamp_s.min(chain.stamp_s),
                received: link.received.min(chain.received),
            };
            frame = parent;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_transform_changes_nothing_and_a_clock_that_steps_back_is_followed() {
        let mut tree = Tree::default();
        let mut hear = |stamp_s, x, now_ms| {
            let stamp = msg::Time::from_seconds(stamp_s);
            let header = msg::Header { stamp, frame_id: "map".into() };
            let transform = msg::Pose::planar(x, 0.0, 0.0);
            let link = msg::TransformStamped { header, child_frame_id: "odom".into(), transform };
            tree.insert(&link, Some(crate::millis(now_ms)));
            tree.lookup("map", "odom").unwrap().pose().x
        };
        let heard =
            [(1e9, 1.0, 0), (5.0, 2.0, 2999), (1e9, 3.0, 3000), (8.0, 4.0, 3000), (9.0, 5.0, 3001)];
        assert_eq!(
            heard.map(|(stamp_s, x, now_ms)| hear(stamp_s, x, now_ms)),
            [1.0, 1.0, 1.0, 4.0, 5.0]
        );
    }
}
