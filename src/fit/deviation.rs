//! How well capsules stand in for a skin.

use super::cone::Cone;
use crate::model::Aabb;
use glam::DVec3;
use rayon::prelude::*;

/// Distances from a character's vertices to the surface of its capsules, in world units.
///
/// A vertex inside several capsules counts with its depth in the one that holds it deepest.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Deviation {
    /// The mean over the vertices.
    pub mean: f64,
    /// The largest.
    pub max: f64,
    /// The longest side of the box around the vertices, to compare the others with.
    pub extent: f64,
}

impl Deviation {
    pub(super) fn between(vertices: &[DVec3], cones: &[Cone]) -> Self {
        if vertices.is_empty() || cones.is_empty() {
            return Self::default();
        }
        let cones: Vec<_> = cones.iter().map(Cone::distance).collect();
        let to_union = |&vertex: &DVec3| {
            cones.iter().map(|distance| distance(vertex)).fold(f64::INFINITY, f64::min).abs()
        };
        let distances: Vec<_> = vertices.par_iter().with_min_len(1024).map(to_union).collect();
        Self {
            mean: distances.iter().sum::<f64>() / distances.len() as f64,
            max: distances.into_iter().fold(0.0, f64::max),
            extent: Aabb::around(vertices.iter().copied()).size().max_element(),
        }
    }

    /// The mean as a share of the extent.
    pub fn relative_mean(&self) -> f64 {
        if self.extent > 0.0 { self.mean / self.extent } else { 0.0 }
    }
}
