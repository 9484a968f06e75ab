//! Telling sheets from solids, so that a ground plane takes no inside from what stands on it.
//!
//! A sheet adds up to ±1/2 to the winding number all around it, which is as much as decides a sign.

use super::meshes::address;
use crate::gpu::Gpu;
use crate::model::{Mesh, Scene};
use glam::DVec3;
use rayon::prelude::*;
use std::collections::HashMap;
use std::sync::Arc;

/// A connected piece is a sheet if this share of its area faces one way. The share is 1 for a plane,
/// 0.58 for a floor with two walls, 0.2 for a box with no lid and 0 for anything closed.
const ONE_WAY: f64 = 0.5;

/// What a scene is made of.
#[derive(Clone)]
pub(super) enum Pieces {
    Solids,
    Sheets,
    /// With a bit for each of the scene's triangles, which is set in a sheet.
    Both(wgpu::Buffer),
}

/// The triangles that lie in sheets, by the address of their mesh, which is kept alive with them.
#[derive(Default)]
pub(super) struct KnownSheets(HashMap<usize, (Arc<Mesh>, Vec<u32>)>);

impl KnownSheets {
    /// Looks only at the meshes that the scene before did not have.
    pub fn pieces_of(&mut self, gpu: &Gpu, scene: &Scene) -> Pieces {
        let entry = |mesh: &Arc<Mesh>| {
            let known = self.0.get(&address(mesh)).cloned();
            (address(mesh), known.unwrap_or_else(|| (mesh.clone(), in_sheets(mesh))))
        };
        self.0 = scene.meshes.par_iter().map(entry).collect();

        let mut bits = vec![0_u32; scene.triangle_count().div_ceil(32) as usize];
        let (mut first, mut count) = (0, 0);
        for instance in &scene.instances {
            let (mesh, triangles) = &self.0[&address(&scene.meshes[instance.mesh])];
            for triangle in triangles.iter().map(|&triangle| first + triangle as usize) {
                bits[triangle / 32] |= 1 << (triangle % 32);
            }
            (first, count) = (first + mesh.triangles().len(), count + triangles.len());
        }
        match count {
            0 => Pieces::Solids,
            _ if count == first => Pieces::Sheets,
            _ => Pieces::Both(gpu.storage("sheets", &bits)),
        }
    }
}

/// The indices of the triangles that lie in sheets.
fn in_sheets(mesh: &Mesh) -> Vec<u32> {
    let (positions, mut joined) = (mesh.positions(), Joined::new(mesh.positions().len()));
    // Exporters repeat a vertex at a sharp edge or a seam. Adding zero turns -0 into 0.
    let place = |vertex: u32| (positions[vertex as usize] + 0.0).to_array().map(f64::to_bits);
    let mut places: Vec<_> = (0..positions.len() as u32).map(|v| (place(v), v)).collect();
    places.par_sort_unstable();
    for [a, b] in places.array_windows().filter(|[a, b]| a.0 == b.0) {
        joined.join(a.1, b.1);
    }
    for &[a, b, c] in mesh.triangles() {
        joined.join(a, b);
        joined.join(a, c);
    }

    let mut sums = vec![(DVec3::ZERO, 0.0); positions.len()];
    for corners in mesh.triangles() {
        let [a, b, c] = corners.map(|corner| positions[corner as usize]);
        let (normal, sum) = ((b - a).cross(c - a), &mut sums[joined.root(corners[0])]);
        *sum = (sum.0 + normal, sum.1 + normal.length());
    }
    let in_sheet = |(index, corners): (u32, &[u32; 3])| {
        let (normals, area) = sums[joined.root(corners[0])];
        (normals.length() > ONE_WAY * area).then_some(index)
    };
    (0..).zip(mesh.triangles()).filter_map(in_sheet).collect()
}

/// For each vertex, one of no higher index in the same piece.
struct Joined(Vec<u32>);

impl Joined {
    fn new(vertices: usize) -> Self {
        Self((0..vertices as u32).collect())
    }

    /// The first vertex of the piece.
    fn root(&mut self, vertex: u32) -> usize {
        let mut at = vertex as usize;
        while self.0[at] as usize != at {
            self.0[at] = self.0[self.0[at] as usize];
            at = self.0[at] as usize;
        }
        at
    }

    fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b) as u32;
    }
}
