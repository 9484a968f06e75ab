//! The shape that stands in for a limb.

use super::limits;
use crate::{Result, ensure};
use glam::DVec3;

/// A sphere swept from `a` to `b`, whose radius may change on the way.
#[derive(Clone, Debug, PartialEq)]
pub struct Capsule {
    /// The centre of one end, in world space.
    pub a: DVec3,
    /// The centre of the other end. Equal to `a` for a sphere.
    pub b: DVec3,
    /// The radius at `a`.
    pub radius: f64,
    /// The radius at `b`.
    pub radius_b: f64,
    /// A label for people; no result depends on it.
    pub name: Option<String>,
}

impl Capsule {
    /// An unnamed capsule of one radius.
    pub fn new(a: DVec3, b: DVec3, radius: f64) -> Self {
        Self { a, b, radius, radius_b: radius, name: None }
    }

    /// Refuses ends that are not finite, and radii that are negative or both zero.
    pub fn check(&self) -> Result<()> {
        let limit = limits::COORDINATE;
        ensure!(
            [self.a, self.b].iter().all(|end| end.abs().cmple(DVec3::splat(limit)).all()),
            "`a` and `b` must be finite and within {limit:e} of the origin"
        );
        let radii = [self.radius, self.radius_b];
        ensure!(
            radii.iter().all(|r| (0.0..=limit).contains(r)) && radii != [0.0; 2],
            "the radius must be above 0 and at most {limit:e}, but is {} at `a` and {} at `b`",
            self.radius,
            self.radius_b
        );
        Ok(())
    }
}
