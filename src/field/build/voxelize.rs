//! `proxy_voxelize`: marking the cells near triangles, a slab at a time.

use super::instances::GridScene;
use crate::Result;
use crate::gpu::{Binding, Gpu, Recorder, Scratch};
use crate::model::{FieldInfo, Grid};
use bytemuck::{Pod, Zeroable};
use glam::UVec3;
use wgpu::BufferUsages;

pub(super) const PASS: &str = "proxy_voxelize";

/// The triangles in one dispatch.
pub(super) const BATCH: u32 = 1 << 20;
/// The most bytes of marks at a time.
pub(super) const MARK_BYTES: u64 = 1 << 30;

/// As in `flood.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Slab {
    dims: UVec3,
    voxel: f32,
    pub cells: UVec3,
    steps: f32,
    pub first_layer: u32,
    pub end_layer: u32,
    holds_nodes: u32,
    most_lowering: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct VoxelizeBatch {
    first_triangle: u32,
    triangles: u32,
    instances: u32,
    is_queued: u32,
}

/// The number of nodes along each axis.
pub(super) fn nodes(grid: &Grid) -> UVec3 {
    (grid.dims + 1) / 2 + 1
}

/// The fixed-point steps in a voxel: as many as keep the grid and its margins within 15 bits.
///
/// It is even, so that nodes and voxels lie on whole steps.
pub(super) fn steps(grid: &Grid) -> f32 {
    (32_767 / (grid.dims.max_element() + 10) / 2 * 2) as f32
}

/// The slabs that cover the nodes, or the voxels, of a grid.
pub(super) fn slabs(gpu: &Gpu, info: &FieldInfo, holds_nodes: bool) -> impl Iterator<Item = Slab> {
    let grid = &info.grid;
    let cells = if holds_nodes { nodes(grid) } else { grid.dims };
    let layers = (mark_bytes(gpu, cells) / (4 * u64::from(cells.x * cells.y))) as u32;
    (0..cells.z).step_by(layers as usize).map(move |first_layer| Slab {
        dims: grid.dims,
        voxel: grid.voxel as f32,
        cells,
        steps: steps(grid),
        first_layer,
        end_layer: cells.z.min(first_layer + layers),
        holds_nodes: holds_nodes.into(),
        // An exact build takes these distances as upper bounds.
        most_lowering: if info.exact { 0.0 } else { 0.6 },
    })
}

/// The size of a buffer of marks. It holds only zeros between builds: whoever reads a mark wipes it.
fn mark_bytes(gpu: &Gpu, cells: UVec3) -> u64 {
    (4 * cells.as_u64vec3().element_product()).min(gpu.max_binding()).min(MARK_BYTES)
}

/// Marks the cells of `slab`, and returns its uniform and the marks.
///
/// Nodes and voxels write to buffers of their own, so the GPU marks voxels during the flood's last step.
pub(super) fn record(
    recorder: &mut Recorder,
    scratch: &mut Scratch,
    scene: &GridScene,
    slab: &Slab,
) -> Result<[wgpu::Buffer; 2]> {
    let gpu = recorder.gpu();
    let kernel = gpu.kernel(PASS, "");
    let uniform = scratch.uniform(gpu, "slab", slab);
    let cells = if slab.holds_nodes != 0 { "nodes" } else { "voxels" };
    let mut own = |label, bytes| scratch.buffer(gpu, &format!("{label} for {cells}"), bytes);
    let queue = own("large triangles", 4 * u64::from(scene.triangles.min(BATCH)));
    let label = if scene.triangles > BATCH { "marks of many batches" } else { "marks" };
    let marks = own(label, mark_bytes(gpu, slab.cells));
    gpu.check()?;
    // A dispatch may not bind the buffer that it takes its size from.
    let unused = scratch.buffer(gpu, "unused groups", 12);
    let [placed, indices, positions] = &scene.buffers;
    // Work that is split between marking and wiping may have been abandoned there.
    if scene.triangles > BATCH {
        recorder.encoder().clear_buffer(&marks, 0, None);
    }
    for first_triangle in (0..scene.triangles).step_by(BATCH as usize) {
        let triangles = BATCH.min(scene.triangles - first_triangle);
        // New counters cost the GPU less than clearing old ones between passes.
        let [lengths, groups] = ["queue lengths", "groups for large triangles"]
            .map(|label| gpu.buffer(label, 12, BufferUsages::STORAGE | BufferUsages::INDIRECT));
        for (is_queued, later) in [(0, &groups), (1, &unused)] {
            let batch =
                VoxelizeBatch { first_triangle, triangles, instances: scene.instances, is_queued };
            let batch = scratch.uniform(gpu, "voxelize batch", &batch);
            let bindings: [&dyn Binding; 9] =
                [placed, indices, positions, &uniform, &batch, &marks, &queue, &lengths, later];
            match is_queued {
                0 => recorder.dispatch_linear(&kernel, &bindings, triangles.div_ceil(64)),
                _ => recorder.dispatch_indirect(&kernel, &bindings, &groups),
            }
        }
        recorder.split(f64::from(first_triangle + triangles) / f64::from(scene.triangles))?;
    }
    Ok([uniform, marks])
}

#[test]
fn layouts_match_the_shaders() {
    use crate::gpu::shaders::assert_layout;
    assert_layout!(
        "proxy_voxelize",
        VoxelizeBatch { first_triangle, triangles, instances, is_queued }
    );
    assert_layout!(
        "proxy_voxelize",
        Slab { dims, voxel, cells, steps, first_layer, end_layer, holds_nodes, most_lowering }
    );
}
