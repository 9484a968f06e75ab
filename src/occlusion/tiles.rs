//! Sorting capsules by tile: dropped, folded into one far term, or left for the pixels.

use super::frame::Job;
use crate::gpu::{Gpu, Recorder, Scratch, cover};
use bytemuck::{Pod, Zeroable};
use glam::UVec2;
use std::ops::Range;

/// Pixels along the side of a tile, at each level from the smallest up.
const SIDES: [u32; 3] = [8, 32, 128];
/// The words of a mask that one thread takes at each level. Few large tiles need many threads.
const SLICE_WORDS: [u32; 3] = [BATCH / 32, 16, 1];
/// The capsules in a batch.
pub(super) const BATCH: u32 = 4096;
/// The most that a band's masks or folds take. Each band waits for its own chain of small passes.
const BAND_BYTES: u64 = 128 << 20;
/// The pairs of pixel and capsule in a band or a submission, should no capsule be culled.
pub(super) const BAND_PAIRS: u64 = 1 << 35;

/// The visibility errs by at most `exp(-L) (RELATIVE L + ABSOLUTE)`, which stays under 0.0034.
const RELATIVE_ALLOWANCE: f32 = 0.007;
const ABSOLUTE_ALLOWANCE: f32 = 0.0018;
/// The most of the absolute allowance that one capsule brings.
const CAPSULE_ALLOWANCE: f32 = 1.2e-4;
/// A job with fewer pairs of pixel and capsule is quick anyway, and gets no allowance.
const SMALL_JOB: u64 = 1 << 24;

/// The sizes of `TileBounds` and `TileFold` in `tile.wgsl`.
const BOUNDS_BYTES: u64 = 64;
const FOLD_BYTES: u64 = 80;
/// A tile's masks for 32 capsules.
const MASK_BYTES: u64 = 8;

pub(super) const PASSES: [&str; 3] = ["proxy_tile_bounds", "proxy_tile_merge", "proxy_tile_cull"];

/// As in `tile.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct TileLevel {
    tiles: UVec2,
    parent_tiles: UVec2,
    child_tiles: UVec2,
    first_row: u32,
    first_capsule: u32,
    capsules: u32,
    words: u32,
    slice_words: u32,
    parent_slice_words: u32,
    allowance: f32,
    relative_allowance: f32,
    fade: f32,
    padding: u32,
}

/// One size of tile, over a band and a batch.
pub(super) struct Level {
    pub tiles: UVec2,
    slices: u32,
    pub uniform: wgpu::Buffer,
    bounds: wgpu::Buffer,
    pub folds: wgpu::Buffer,
    pub masks: wgpu::Buffer,
}

/// The most rows in a band of a frame this wide, for a batch of so many capsules.
pub(super) fn band_rows(gpu: &Gpu, width: u32, capsules: usize) -> u32 {
    let tiles = gpu.portion(BAND_PAIRS) / u64::from(SIDES[0] * SIDES[0]) / capsules.max(1) as u64;
    let tile_bytes = FOLD_BYTES.max(MASK_BYTES * capsules.div_ceil(32) as u64);
    let tiles = tiles.min(BAND_BYTES / tile_bytes) as u32;
    (tiles / width.div_ceil(SIDES[0]) * SIDES[0] / SIDES[2]).max(1) * SIDES[2]
}

/// Sorts a batch of capsules for a band of rows, and returns the level of the smallest tiles.
pub(super) fn cull(
    recorder: &mut Recorder,
    scratch: &mut Scratch,
    job: &Job,
    (first_row, rows): (u32, u32),
    batch: Range<u32>,
) -> Level {
    let gpu = recorder.gpu();
    let capsules = batch.len() as u32;
    let words = capsules.div_ceil(32);
    let depth = if words > 1 { SIDES.len() } else { 1 };
    let tiles_at = |level: usize| match level < depth {
        true => cover(UVec2::new(job.size.x, rows), SIDES[level]),
        false => UVec2::ZERO,
    };
    let pairs = job.size.as_u64vec2().element_product() * u64::from(job.capsules);
    let leeway = f32::from(pairs >= SMALL_JOB);
    let prepare = |level: usize| {
        let tiles = tiles_at(level);
        let slices = words.div_ceil(SLICE_WORDS[level]).max(1);
        let uniform = TileLevel {
            tiles,
            parent_tiles: tiles_at(level + 1),
            child_tiles: tiles_at(level.saturating_sub(1)),
            first_row,
            first_capsule: batch.start,
            capsules,
            words,
            slice_words: SLICE_WORDS[level],
            parent_slice_words: *SLICE_WORDS.get(level + 1).unwrap_or(&1),
            allowance: leeway * (ABSOLUTE_ALLOWANCE / job.capsules as f32).min(CAPSULE_ALLOWANCE),
            relative_allowance: leeway * RELATIVE_ALLOWANCE,
            fade: job.fade,
            padding: 0,
        };
        let uniform = scratch.uniform(gpu, "tile level", &uniform);
        let count = u64::from(tiles.element_product());
        let mut buffer = |name: &str, bytes: u64| {
            scratch.buffer(gpu, &format!("tile {name} {level}"), count * bytes)
        };
        Level {
            tiles,
            slices,
            uniform,
            bounds: buffer("bounds", BOUNDS_BYTES),
            folds: buffer("folds", FOLD_BYTES * u64::from(slices)),
            masks: buffer("masks", MASK_BYTES * u64::from(words)),
        }
    };
    let mut levels = Vec::from_fn(depth, prepare);

    let leaf = &levels[0];
    job.dispatch(
        recorder,
        &gpu.kernel(PASSES[0], ""),
        &[&leaf.uniform, &leaf.bounds],
        cover(leaf.tiles, 4),
    );
    for (child, level) in levels.iter().zip(&levels[1..]) {
        let groups = cover(level.tiles, 8).extend(1).into();
        recorder.dispatch(
            &gpu.kernel(PASSES[1], ""),
            &[&level.uniform, &child.bounds, &level.bounds],
            groups,
        );
    }
    // The largest tiles have no parent, and never read what stands in for one.
    let mut parent = [&job.shapes; 2];
    for level in levels.iter().rev() {
        recorder.dispatch(
            &gpu.kernel(PASSES[2], ""),
            &[
                &level.uniform,
                &job.shapes,
                &level.bounds,
                parent[0],
                parent[1],
                &level.folds,
                &level.masks,
            ],
            cover(level.tiles, 8).extend(level.slices).into(),
        );
        parent = [&level.folds, &level.masks];
    }
    levels.swap_remove(0)
}

#[test]
fn layouts_match_the_shaders() {
    use crate::gpu::shaders::{assert_layout, layout_of};
    assert_layout!(
        "proxy_tile_cull",
        TileLevel {
            tiles,
            parent_tiles,
            child_tiles,
            first_row,
            first_capsule,
            capsules,
            words,
            slice_words,
            parent_slice_words,
            allowance,
            relative_allowance,
            fade
        }
    );
    assert_eq!(layout_of("proxy_tile_cull", "TileBounds").1 as u64, BOUNDS_BYTES);
    assert_eq!(layout_of("proxy_tile_cull", "TileFold").1 as u64, FOLD_BYTES);
}
