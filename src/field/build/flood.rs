//! The default build: voxelize, seed, flood and resolve.

use super::instances::GridScene;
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

/// The working memory for a grid, apart from the queues of large triangles.
pub(super) fn scratch_bytes(grid: &Grid) -> u64 {
    grid.memory_bytes().min(voxelize::MARK_BYTES)
        + 20 * voxelize::nodes(grid).as_u64vec3().element_product()
}

fn groups(threads: UVec3, group: [u32; 3]) -> [u32; 3] {
    [0, 1, 2].map(|axis| threads[axis].div_ceil(group[axis]))
}

/// The flood's jumps, as powers of two.
///
/// One round of halving jumps reaches every node. But a node at a face of the grid hears from one
/// side only, and a point that is nearest in a wedge along that face can miss it. Such wedges grow
/// with the grid, so a second, sparser round starts at an eighth of its span.
fn jumps(nodes: UVec3) -> Vec<u32> {
    let span = (nodes.max_element() - 1).next_power_of_two().ilog2();
    let second = (2..=span.saturating_sub(3)).rev().step_by(2);
    (1..span).rev().chain(second).chain([1, 0]).collect()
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

    for slab in voxelize::slabs(gpu, &target.info, true) {
        let [uniform, marks] = voxelize::record(recorder, scratch, scene, &slab)?;
        let threads = nodes.with_z(slab.end_layer - slab.first_layer);
        recorder.dispatch(
            &gpu.kernel(SEED, ""),
            &[&uniform, &marks, &points],
            groups(threads, [16, 4, 2]),
        );
    }

    let jumps = jumps(nodes);
    // A long run of layers saves loads, but a GPU needs about 60,000 threads to hide their delay.
    let run = if gpu.is_software() { 16 } else { (nodes.element_product() / 250_000).clamp(2, 16) };
    for (done, &jump_bits) in (1..).zip(&jumps) {
        let step =
            FloodStep { nodes, jump_bits, steps: voxelize::steps(grid), run, padding: [0; 2] };
        let (jump, spans) = (UVec3::splat(1 << jump_bits), UVec3::new(2, 2, run) << jump_bits);
        let threads = nodes / spans * jump + (nodes % spans).min(jump);
        let step = scratch.uniform(gpu, "flood step", &step);
        recorder.dispatch(
            &gpu.kernel(FLOOD, ""),
            &[&step, &points, &spare],
            groups(threads, [8, 8, 1]),
        );
        std::mem::swap(&mut points, &mut spare);
        if grid.voxel_count() > LARGE {
            recorder.split(f64::from(done) / (jumps.len() + 1) as f64)?;
        }
    }

    for slab in voxelize::slabs(gpu, &target.info, false) {
        let [uniform, marks] = voxelize::record(recorder, scratch, scene, &slab)?;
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
