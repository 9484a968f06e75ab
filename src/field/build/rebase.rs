//! Meshes that dwarf the grid, such as a terrain around a small `--bounds`.
//!
//! A 32-bit position is good to about a ten-millionth of its mesh's size, which can be many voxels.
//! Such a mesh is moved into the grid's space in f64, and its huge triangles are cut so that the
//! pieces near the grid are small.

use super::clip::{clip, fan};
use crate::Result;
use crate::model::{Aabb, FieldInfo, Instance, Mesh, Scene};
use glam::{DAffine3, DVec3};

/// The most voxels that a mesh or triangle may span, for an exact build and for another.
const EXACT_SPAN: f64 = 3600.0;
const ROUGH_SPAN: f64 = 100_000.0;

fn span(info: &FieldInfo) -> f64 {
    info.grid.voxel * if info.exact { EXACT_SPAN } else { ROUGH_SPAN }
}

/// What lies farther off than its own size is as precise as the distances to it.
fn is_oversized(around: Aabb, grid: Aabb, span: f64) -> bool {
    let gap = (around.min - grid.max).max(grid.min - around.max).max_element();
    around.size().max_element() > span.max(gap)
}

/// Whether an instance of `scene` is too large for the grid as it is.
pub(super) fn is_needed(scene: &Scene, info: &FieldInfo) -> impl Fn(&Instance) -> bool {
    let (grid, span) = (info.grid.bounds(), span(info));
    move |instance| is_oversized(scene.loose_bounds_of(instance), grid, span)
}

/// The scene with each oversized instance replaced.
pub(super) fn rebased(scene: &Scene, info: &FieldInfo) -> Result<Scene> {
    let (grid, origin, span) = (info.grid.bounds(), info.grid.origin, span(info));
    let (mut rebased, is_needed) = (scene.clone(), is_needed(scene, info));
    for instance in rebased.instances.iter_mut().filter(|instance| is_needed(instance)) {
        let (mesh, transform) = (&scene.meshes[instance.mesh], instance.world_from_mesh);
        let mut positions: Vec<_> =
            mesh.positions().iter().map(|&p| transform.transform_point3(p) - origin).collect();
        let (mut triangles, grid) = (Vec::new(), Aabb { min: DVec3::ZERO, max: grid.size() });
        for &[a, b, c] in mesh.triangles() {
            let indices = if transform.matrix3.determinant() < 0.0 { [a, c, b] } else { [a, b, c] };
            let corners = indices.map(|index| positions[index as usize]);
            if !is_oversized(Aabb::around(corners), grid, span) {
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
    rebased.check().map(|()| rebased)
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
