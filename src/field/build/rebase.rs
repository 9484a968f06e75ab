//! Meshes that dwarf the grid, such as a terrain around a small `--bounds`.
//!
//! A 32-bit position is good to about a ten-millionth of its mesh's size, which can be many voxels.
//! Such a mesh is moved into the grid's space in f64, and its huge triangles are cut so that the
//! pieces near the grid are small.

use super::clip::{clip, fan};
use crate::Result;
use crate::model::{Aabb, FieldInfo, Instance, Mesh, Scene};
use glam::{DAffine3, DVec3};
use rayon::prelude::*;

/// The most voxels that a mesh or triangle may span, for an exact build and for another.
const EXACT_SPAN: f64 = 3600.0;
const ROUGH_SPAN: f64 = 100_000.0;

/// The scene with each oversized instance replaced, or `None` if it has none.
pub(super) fn rebased(scene: &Scene, info: &FieldInfo) -> Result<Option<Scene>> {
    let (grid, origin) = (info.grid.bounds(), info.grid.origin);
    let span = info.grid.voxel * if info.exact { EXACT_SPAN } else { ROUGH_SPAN };
    // What lies farther off than its own size is as precise as the distances to it.
    let is_oversized = |around: Aabb, grid: Aabb| {
        let gap = (around.min - grid.max).max(grid.min - around.max).max_element();
        around.size().max_element() > span.max(gap)
    };
    let needs_rebasing = |instance: &Instance| {
        is_oversized(
            scene.meshes[instance.mesh].bounds().transformed(&instance.world_from_mesh),
            grid,
        )
    };
    if !scene.instances.par_iter().with_min_len(4096).any(needs_rebasing) {
        return Ok(None);
    }
    let mut rebased = scene.clone();
    for instance in rebased.instances.iter_mut().filter(|instance| needs_rebasing(instance)) {
        let (mesh, transform) = (&scene.meshes[instance.mesh], instance.world_from_mesh);
        let mut positions: Vec<_> =
            mesh.positions().iter().map(|&p| transform.transform_point3(p) - origin).collect();
        let (mut triangles, grid) = (Vec::new(), Aabb { min: DVec3::ZERO, max: grid.size() });
        for &[a, b, c] in mesh.triangles() {
            let indices = if transform.matrix3.determinant() < 0.0 { [a, c, b] } else { [a, b, c] };
            let corners = indices.map(|index| positions[index as usize]);
            if !is_oversized(Aabb::around(corners), grid) {
                triangles.push(indices);
                continue;
            }
            for piece in cut(corners, grid.centre(), span / 2.0) {
                triangles.push([0, 1, 2].map(|corner| positions.len() as u32 + corner));
                positions.extend(piece);
            }
        }
        *instance = Instance::new(rebased.meshes.len(), DAffine3::from_translation(origin));
        rebased.meshes.push(Mesh::new(positions, triangles)?.into());
    }
    Ok(Some(rebased))
}

/// A triangle cut by nested cubes around `centre`, each four times the one inside it.
fn cut(corners: [DVec3; 3], centre: DVec3, innermost: f64) -> Vec<[DVec3; 3]> {
    let farthest =
        corners.map(|corner| (corner - centre).abs().max_element()).into_iter().fold(0.0, f64::max);
    let reaches = std::iter::successors(Some(innermost), |reach| Some(4.0 * reach));
    let reaches: Vec<_> = reaches.take_while(|&reach| reach < farthest).collect();
    let (mut pieces, mut rest) = (Vec::new(), corners.to_vec());
    for &reach in reaches.iter().rev() {
        rest = clip(rest, Aabb { min: centre - reach, max: centre + reach }, |beyond| {
            pieces.extend(fan(&beyond))
        });
    }
    pieces.extend(fan(&rest));
    pieces
}
