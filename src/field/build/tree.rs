//! The tree over the scene's triangles that exact distances and signs walk; see `tree.wgsl`.

use super::instances::GridScene;
use crate::gpu::{Gpu, Recorder, Scratch, Texture};
use crate::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use glam::{UVec2, UVec3};
use wgpu::TextureFormat;

const KEYS: &str = "proxy_tree_keys";
const SORT: &str = "proxy_tree_sort";
const FIT: &str = "proxy_tree_fit";
pub(super) const PASSES: [&str; 3] = [KEYS, SORT, FIT];

/// Two sort entries, a triangle's record, 4/3 of a node's, and 1/3 of a node in the fit's buffer.
pub(super) const BYTES_PER_TRIANGLE: u64 = 16 + 48 + 86 + 22;
const FITTED_BYTES: u64 = 64;
const RECORD_ROW: u32 = 2048;
/// A sort entry has 26 bits for the triangle's number.
const MOST_TRIANGLES: u64 = 1 << 26;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct TreeStep {
    dims: UVec3,
    triangles: u32,
    instances: u32,
    level: u32,
    padding: [u32; 2],
}

pub(super) struct Tree {
    pub count: u32,
    /// The level with one node.
    pub top: u32,
    pub triangles: Texture,
    pub boxes: Texture,
    pub dipoles: Texture,
}

/// The nodes above level 0, and the records to spare between levels.
fn inner_records(triangles: u32) -> u32 {
    triangles / 3 + 16
}

/// Refuses more triangles than this device can hold a tree of.
pub(super) fn check_size(gpu: &Gpu, triangles: u32) -> Result<()> {
    let records = u64::from(gpu.device().limits().max_texture_dimension_2d * RECORD_ROW);
    let most = (gpu.max_binding() / FITTED_BYTES * 3).min(records * 3 / 4).min(MOST_TRIANGLES)
        / 100_000
        * 100_000;
    ensure!(
        u64::from(triangles) <= most,
        "the scene has {triangles} triangles after instancing, but an exact or signed build on this \
         adapter takes at most {most}"
    );
    Ok(())
}

pub(super) fn record(
    recorder: &mut Recorder,
    scratch: &mut Scratch,
    scene: &GridScene,
    dims: UVec3,
) -> Result<Tree> {
    let (gpu, count) = (recorder.gpu(), scene.triangles);
    let mut records = |label, records: u32, texels: u32| {
        let size = UVec2::new(records.min(RECORD_ROW) * texels, records.div_ceil(RECORD_ROW));
        scratch.image(gpu, label, size, TextureFormat::Rgba32Float)
    };
    let rounds = count.next_power_of_two().ilog2();
    let tree = Tree {
        count,
        top: rounds.div_ceil(2).max(1),
        triangles: records("tree triangles", count, 3)?,
        boxes: records("tree boxes", count + inner_records(count), 2)?,
        dipoles: records("tree dipoles", count + inner_records(count), 2)?,
    };
    let fitted =
        scratch.buffer(gpu, "fitted nodes", FITTED_BYTES * u64::from(inner_records(count)));
    let [mut entries, mut spare] = ["sort entries", "second sort entries"]
        .map(|label| scratch.buffer(gpu, label, 8 * u64::from(count)));
    let mut step = |level| {
        let step =
            TreeStep { dims, triangles: count, instances: scene.instances, level, padding: [0; 2] };
        scratch.uniform(gpu, "tree step", &step)
    };
    let [placed, indices, positions] = &scene.buffers;

    recorder.dispatch_linear(
        &gpu.kernel(KEYS, ""),
        &[placed, indices, positions, &step(0), &entries],
        count.div_ceil(64),
    );
    for round in 0..rounds {
        recorder.dispatch_linear(
            &gpu.kernel(SORT, ""),
            &[&step(round), &entries, &spare],
            count.div_ceil(64),
        );
        std::mem::swap(&mut entries, &mut spare);
    }
    for level in 1..=tree.top {
        recorder.dispatch_linear(
            &gpu.kernel(FIT, ""),
            &[
                placed,
                indices,
                positions,
                &step(level),
                &entries,
                &fitted,
                &tree.triangles,
                &tree.boxes,
                &tree.dipoles,
            ],
            count.div_ceil(1 << (2 * level)).div_ceil(64),
        );
    }
    Ok(tree)
}

#[test]
fn layouts_match_the_shaders() {
    use crate::gpu::shaders::{assert_layout, layout_of};
    assert_layout!("proxy_tree_fit", TreeStep { dims, triangles, instances, level });
    assert_eq!(layout_of(FIT, "Node").1 as u64, FITTED_BYTES);
}
