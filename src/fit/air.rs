//! How far a point lies outside the body.

use crate::model::Aabb;
use glam::{DVec3, USizeVec3};
use std::cell::OnceCell;

/// Cells along each side of the grid.
const CELLS: usize = 16;

/// Heights above the nearest sample's tangent plane, on a grid that is filled as it is used.
pub(super) struct Air {
    bounds: Aabb,
    /// Positions and outward normals.
    skin: Vec<(DVec3, DVec3)>,
    heights: Vec<OnceCell<f64>>,
}

impl Air {
    pub fn new(bounds: Aabb, skin: Vec<(DVec3, DVec3)>) -> Self {
        Self { bounds, skin, heights: vec![OnceCell::new(); (CELLS + 1).pow(3)] }
    }

    /// Zero inside the body.
    pub fn height(&self, point: DVec3) -> f64 {
        let at = (point - self.bounds.min) / self.bounds.size() * CELLS as f64;
        let cell = at.as_usizevec3().min(USizeVec3::splat(CELLS - 1));
        let within = at - cell.as_dvec3();
        let corner = |bits: usize| {
            let offset = USizeVec3::new(bits & 1, bits >> 1 & 1, bits >> 2);
            let share = DVec3::select(offset.cmpeq(USizeVec3::ONE), within, 1.0 - within);
            share.element_product() * self.node(cell + offset)
        };
        (0..8).map(corner).sum::<f64>().max(0.0)
    }

    fn node(&self, node: USizeVec3) -> f64 {
        *self.heights[(node.z * (CELLS + 1) + node.y) * (CELLS + 1) + node.x].get_or_init(|| {
            let point = self.bounds.min + node.as_dvec3() / CELLS as f64 * self.bounds.size();
            let ranked = self.skin.iter().map(|sample| (point.distance_squared(sample.0), sample));
            let nearest = ranked.reduce(|best, next| if next.0 < best.0 { next } else { best });
            nearest.map_or(0.0, |(_, &(position, normal))| (point - position).dot(normal))
        })
    }
}
