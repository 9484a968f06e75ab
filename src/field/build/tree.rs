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
    drops_sheets: u32,
    padding: u32,
}

pub(super) struct Tree {
    pub count: u32,
    /// The level with one node.
    pub top: u32,
    /// Whether sheets add to the winding number.
    pub has_sheets: bool,
    pub triangles: Texture,
    pub boxes: Texture,
    pub dipoles: Texture,
    dims: UVec3,
    /// The triangles' numbers, in sorted order.
    entries: wgpu::Buffer,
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

fn step(
    gpu: &Gpu,
    scratch: &mut Scratch,
    (scene, dims): (&GridScene, UVec3),
    level: u32,
    drops_sheets: bool,
) -> wgpu::Buffer {
    let (triangles, instances) = (scene.triangles, scene.instances);
    let drops_sheets = drops_sheets.into();
    let step = TreeStep { dims, triangles, instances, level, drops_sheets, padding: 0 };
    scratch.uniform(gpu, "tree step", &step)
}

pub(super) fn record(
    recorder: &mut Recorder,
    scratch: &mut Scratch,
    scene: &GridScene,
    dims: UVec3,
) -> Result<Tree> {
    let (gpu, count) = (recorder.gpu(), scene.triangles);
    let rounds = count.next_power_of_two().ilog2();
    let [mut entries, mut spare] = ["sort entries", "second sort entries"]
        .map(|label| scratch.buffer(gpu, label, 8 * u64::from(count)));
    let [placed, indices, positions] = &scene.buffers;
    let mut step = |round| step(gpu, scratch, (scene, dims), round, false);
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

    let mut records = |label, records: u32, texels: u32| {
        let size = UVec2::new(records.min(RECORD_ROW) * texels, records.div_ceil(RECORD_ROW));
        scratch.image(gpu, label, size, TextureFormat::Rgba32Float)
    };
    let tree = Tree {
        count,
        top: rounds.div_ceil(2).max(1),
        has_sheets: false,
        triangles: records("tree triangles", count, 3)?,
        boxes: records("tree boxes", count + inner_records(count), 2)?,
        dipoles: records("tree dipoles", count + inner_records(count), 2)?,
        dims,
        entries,
    };
    tree.fit(recorder, scratch, scene, None);
    Ok(tree)
}

impl Tree {
    /// Takes the area from the triangles whose bits are set in `sheets`, so that signs pass them by.
    pub fn leave_out(
        &mut self,
        recorder: &mut Recorder,
        scratch: &mut Scratch,
        scene: &GridScene,
        sheets: &wgpu::Buffer,
    ) {
        self.has_sheets = false;
        self.fit(recorder, scratch, scene, Some(sheets));
    }

    fn fit(
        &self,
        recorder: &mut Recorder,
        scratch: &mut Scratch,
        scene: &GridScene,
        sheets: Option<&wgpu::Buffer>,
    ) {
        let (gpu, [placed, indices, positions]) = (recorder.gpu(), &scene.buffers);
        let bytes = FITTED_BYTES * u64::from(inner_records(self.count));
        let fitted = scratch.buffer(gpu, "fitted nodes", bytes);
        for level in 1..=self.top {
            recorder.dispatch_linear(
                &gpu.kernel(FIT, ""),
                &[
                    placed,
                    indices,
                    positions,
                    &step(gpu, scratch, (scene, self.dims), level, sheets.is_some()),
                    &self.entries,
                    &fitted,
                    &self.triangles,
                    &self.boxes,
                    &self.dipoles,
                    // Without sheets to drop, the pass ignores what stands in for them.
                    sheets.unwrap_or(&self.entries),
                ],
                self.count.div_ceil(1 << (2 * level)).div_ceil(64),
            );
        }
    }
}

#[test]
fn layouts_match_the_shaders() {
    use crate::gpu::shaders::{assert_layout, layout_of};
    assert_layout!("proxy_tree_fit", TreeStep { dims, triangles, instances, level, drops_sheets });
    assert_eq!(layout_of(FIT, "Node").1 as u64, FITTED_BYTES);
}
