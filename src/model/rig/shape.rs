//! Meshes that morph and follow bones.

use crate::model::Mesh;
use crate::{Result, ensure};
use glam::{DAffine3, DVec3, Vec3};
use rayon::prelude::*;
use std::sync::Arc;

/// One joint's share in moving a vertex.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Influence {
    /// An index into [`Skin::joints`](super::Skin::joints).
    pub joint: u32,
    /// The share. Those of one vertex are scaled to add up to 1.
    pub weight: f32,
}

/// A mesh, with the ways in which it can deform.
#[derive(Clone, Debug)]
pub struct Shape {
    /// The mesh before any deformation.
    pub mesh: Arc<Mesh>,
    /// For each morph target, the vertices that it moves and their offsets at weight 1.
    pub morphs: Vec<Vec<(u32, Vec3)>>,
    /// The same number for each vertex, or none. A vertex whose weights are all 0 follows its node.
    pub influences: Vec<Influence>,
}

impl Shape {
    /// A shape that cannot deform.
    pub fn rigid(mesh: Arc<Mesh>) -> Self {
        Self { mesh, morphs: Vec::new(), influences: Vec::new() }
    }

    /// The joints that move one vertex.
    pub fn influences_of(&self, vertex: usize) -> impl Iterator<Item = &Influence> {
        let each = self.influences.len() / self.mesh.positions().len();
        self.influences[vertex * each..][..each].iter().filter(|influence| influence.weight > 0.0)
    }

    /// Returns the number of joints that a skin needs.
    pub(super) fn check(&self) -> Result<usize> {
        let vertices = self.mesh.positions().len();
        ensure!(
            self.influences.len().is_multiple_of(vertices),
            "{} influences cannot be shared among {vertices} vertices",
            self.influences.len()
        );
        ensure!(
            self.morphs.iter().flatten().all(|&(vertex, _)| (vertex as usize) < vertices),
            "a morph target moves a vertex that is missing"
        );
        let active = self.influences.iter().filter(|influence| influence.weight > 0.0);
        Ok(active.map(|influence| influence.joint as usize + 1).max().unwrap_or(0))
    }

    pub(super) fn morphed(&self, weights: &[f64]) -> Vec<DVec3> {
        let mut positions = self.mesh.positions().to_vec();
        for (morph, &weight) in self.morphs.iter().zip(weights).filter(|pair| *pair.1 != 0.0) {
            for &(vertex, offset) in morph {
                positions[vertex as usize] += offset.as_dvec3() * weight;
            }
        }
        positions
    }

    /// Linear blend skinning.
    pub(super) fn skin(&self, positions: &mut [DVec3], joints: &[DAffine3], node: DAffine3) {
        positions.par_iter_mut().with_min_len(4096).enumerate().for_each(|(vertex, position)| {
            let (mut sum, mut total) = (DVec3::ZERO, 0.0);
            for influence in self.influences_of(vertex) {
                let weight = f64::from(influence.weight);
                sum += joints[influence.joint as usize].transform_point3(*position) * weight;
                total += weight;
            }
            *position = if total > 0.0 { sum / total } else { node.transform_point3(*position) };
        });
    }
}
