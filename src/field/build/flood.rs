//! The default build: voxelize, seed, flood and resolve.

use super::meshes::GridScene;
use super::voxelize;
use crate::Result;
use crate::field::GpuField;
use crate::gpu::{Recorder, Scratch};
use crate::model::Grid;
use bytemuck::{Pod, Zeroable};
use glam::UVec3;
use wgpu::TextureFormat;

const SEED: &str = "proxy_seed";
const FLOOD: &str = "proxy_flood";
const RESOLVE: &str = "proxy_resolve";
pub(super) const PASSES: [&str; 4] = [voxelize::PASS, SEED, FLOOD, RESOLVE];

/// A grid of more voxels gives each flood step a submission of its own.
const LARGE: usize = 1 << 27;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct FloodStep {
    nodes: UVec3,
    jump_bits: u32,
    steps: f32,
    run: u32,
    padding: [u32; 2],
}

/// The working memory for a grid, apart from the queue of large triangles.
pub(super) fn scratch_bytes(grid: &Grid) -> u64 {
    grid.memory_bytes().min(voxelize::MARK_BYTES)
        + 16 * voxelize::nodes(grid).as_u64vec3().element_product()
}

fn groups(threads: UVec3, group: [u32; 3]) -> [u32; 3] {
    [0, 1, 2].map(|axis| threads[axis].div_ceil(group[axis]))
}

pub(super) fn record(
    recorder: &mut Recorder,
    scratch: &mut Scratch,
    scene: &GridScene,
    target: &GpuField,
) -> Result<()> {
    let (gpu, grid) = (recorder.gpu(), &target.info.grid);
    let nodes = voxelize::nodes(grid);
    let mut points = scratch.volume(gpu, "flood", nodes, TextureFormat::Rgba16Uint)?;
    let mut spare = scratch.volume(gpu, "second flood", nodes, TextureFormat::Rgba16Uint)?;
    let label = if scene.triangles > voxelize::BATCH { "marks of many batches" } else { "marks" };
    let marks = scratch.buffer(gpu, label, voxelize::mark_bytes(gpu, grid));
    gpu.check()?;

    for slab in voxelize::slabs(gpu, &target.info, true) {
        let uniform = gpu.uniform("slab of nodes", &slab);
        voxelize::record(recorder, scratch, scene, &uniform, &marks)?;
        let threads = nodes.with_z(slab.end_layer - slab.first_layer);
        recorder.dispatch(
            &gpu.kernel(SEED, ""),
            &[&uniform, &marks, &points],
            groups(threads, [16, 4, 2]),
        );
    }

    // The jumps add up to one less than the span of the nodes; the seeds' reach covers the rest.
    let rounds = (nodes.max_element() - 1).next_power_of_two().ilog2();
    // A long run of layers saves loads, but a GPU needs about 60,000 threads to hide their delay.
    let run = if gpu.is_software() { 16 } else { (nodes.element_product() / 250_000).clamp(2, 16) };
    // The last two steps mend the few nodes, most of them at the grid's faces, that jumps miss.
    for (done, jump_bits) in (1..).zip((0..rounds).rev().chain([1, 0])) {
        let step =
            FloodStep { nodes, jump_bits, steps: voxelize::steps(grid), run, padding: [0; 2] };
        let (jump, spans) = (UVec3::splat(1 << jump_bits), UVec3::new(2, 2, run) << jump_bits);
        let threads = nodes / spans * jump + (nodes % spans).min(jump);
        let step = gpu.uniform("flood step", &step);
        recorder.dispatch(
            &gpu.kernel(FLOOD, ""),
            &[&step, &points, &spare],
            groups(threads, [8, 8, 1]),
        );
        std::mem::swap(&mut points, &mut spare);
        if grid.voxel_count() > LARGE {
            recorder.split(f64::from(done) / f64::from(rounds + 3))?;
        }
    }

    for slab in voxelize::slabs(gpu, &target.info, false) {
        let uniform = gpu.uniform("slab of voxels", &slab);
        voxelize::record(recorder, scratch, scene, &uniform, &marks)?;
        let threads = grid.dims.with_z(slab.end_layer.div_ceil(2) - slab.first_layer / 2);
        recorder.dispatch(
            &gpu.kernel(RESOLVE, ""),
            &[&uniform, &marks, &points, &target.texture],
            groups(threads, [16, 8, 8]),
        );
        recorder.split(f64::from(slab.end_layer) / f64::from(grid.dims.z))?;
    }
    Ok(())
}

#[test]
fn layout_matches_the_shader() {
    crate::gpu::shaders::assert_layout!("proxy_flood", FloodStep { nodes, jump_bits, steps, run });
}
