//! `proxy_exact` and `proxy_sign`: walking the tree in short dispatches; see `walk.wgsl`.

use super::tree::Tree;
use crate::field::GpuField;
use crate::gpu::{Binding, Gpu, Recorder, Scratch};
use crate::model::Grid;
use crate::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use glam::UVec3;

/// The blocks in one dispatch on a discrete GPU, and the turns that each may take. A larger budget
/// of turns makes for fewer blocks.
const PIECE: u32 = 1 << 20;
const PIECE_TURNS: u32 = 4096;
const FAR_PART_BYTES: u64 = 32;
/// The threads in a group of blocks, and in a straggler's group.
const GROUPS: [u32; 2] = [64, 256];

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Walk {
    dims: UVec3,
    voxel: f32,
    bricks: UVec3,
    triangles: u32,
    top: u32,
    shared_level: u32,
    first: u32,
    end: u32,
    budget: u32,
    has_sheets: u32,
    padding: [u32; 2],
}

/// What a walk finds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    Distances,
    /// The part of the winding number that is smooth across each brick.
    FarWinding,
    Signs,
}

impl Goal {
    /// The walks of a build, in order.
    pub fn all(exact: bool, signed: bool) -> impl Iterator<Item = Self> {
        let goals = [(Self::Distances, exact), (Self::FarWinding, signed), (Self::Signs, signed)];
        goals.into_iter().filter_map(|(goal, is_wanted)| is_wanted.then_some(goal))
    }

    /// The pass's name and prelude.
    pub fn pass(self, stragglers: bool) -> (&'static str, String) {
        let prelude = format!(
            "const STRAGGLERS = {stragglers}; const GROUP = {}u; const CORNERS = {};",
            GROUPS[usize::from(stragglers)],
            self == Self::FarWinding
        );
        (if self == Self::Distances { "proxy_exact" } else { "proxy_sign" }, prelude)
    }
}

fn bricks(grid: &Grid) -> UVec3 {
    (grid.dims + 7) / 8
}

fn far_part_bytes(grid: &Grid) -> u64 {
    FAR_PART_BYTES * u64::from(bricks(grid).element_product())
}

fn straggler_bytes(grid: &Grid) -> u64 {
    4 + 4 * u64::from(PIECE.min(64 * bricks(grid).element_product()))
}

/// Refuses a grid whose signs this device cannot work out.
pub(super) fn check_signed_size(gpu: &Gpu, grid: &Grid) -> Result<()> {
    let most = gpu.max_binding() / FAR_PART_BYTES * 512;
    ensure!(
        far_part_bytes(grid) <= gpu.max_binding(),
        "a signed field on this adapter has at most {most} voxels; lower the resolution"
    );
    Ok(())
}

/// The working memory for a grid.
pub(super) fn scratch_bytes(grid: &Grid) -> u64 {
    far_part_bytes(grid) + straggler_bytes(grid)
}

/// Walks the tree for every block of `target`, and adds the doubtful signs to `ambiguous`.
pub(super) fn record(
    recorder: &mut Recorder,
    scratch: &mut Scratch,
    goal: Goal,
    tree: &Tree,
    target: &GpuField,
    ambiguous: &wgpu::Buffer,
) -> Result<()> {
    let (gpu, grid) = (recorder.gpu(), &target.info.grid);
    let stragglers = scratch.buffer(gpu, "stragglers", straggler_bytes(grid));
    let groups = scratch.buffer(gpu, "groups for stragglers", 12);
    // A dispatch may not bind the buffer that it takes its size from.
    let unused = scratch.buffer(gpu, "unused groups", 12);
    let far_parts =
        (goal != Goal::Distances).then(|| scratch.buffer(gpu, "far winding", far_part_bytes(grid)));
    // The turns that a block needs grow with the root of the count, and a group is far less efficient.
    let budget = (4 * tree.count.isqrt()).clamp(1024, 16_000);
    // Runs on a range of blocks, or of stragglers; on all stragglers if there is no range.
    let mut dispatch = |recorder: &mut Recorder, together: bool, range: Option<[u32; 2]>| {
        let [first, end] = range.unwrap_or([0, u32::MAX]);
        let walk = Walk {
            dims: grid.dims,
            voxel: grid.voxel as f32,
            bricks: bricks(grid),
            triangles: tree.count,
            top: tree.top,
            // At most 4,096 subtrees to share out.
            shared_level: tree.top.saturating_sub(6),
            first,
            end,
            budget,
            has_sheets: tree.has_sheets.into(),
            padding: [0; 2],
        };
        let (name, prelude) = goal.pass(together);
        let (kernel, walk) = (gpu.kernel(name, &prelude), scratch.uniform(gpu, "walk", &walk));
        let later = if together { &unused } else { &groups };
        let mut bindings: Vec<&dyn Binding> =
            vec![&walk, &tree.triangles, &tree.boxes, &stragglers, later, &target.texture];
        if let Some(far_parts) = &far_parts {
            bindings.extend::<[&dyn Binding; 3]>([&tree.dipoles, far_parts, ambiguous]);
        }
        match range {
            Some(_) if together => recorder.dispatch_linear(&kernel, &bindings, end - first),
            Some(_) => {
                recorder.dispatch_linear(&kernel, &bindings, (end - first).div_ceil(GROUPS[0]))
            }
            None => recorder.dispatch_indirect(&kernel, &bindings, &groups),
        }
    };

    let turns = gpu.portion(u64::from(PIECE) * u64::from(PIECE_TURNS));
    let piece = (turns / u64::from(budget.max(PIECE_TURNS))) as u32 / GROUPS[0] * GROUPS[0];
    // So many stragglers can take no more turns than a piece.
    let slice = (turns / u64::from(tree.count.max(PIECE_TURNS))).max(1) as u32;
    let blocks = bricks(grid).element_product() * if goal == Goal::FarWinding { 1 } else { 64 };
    for [first, end] in ranges(blocks, piece) {
        recorder.encoder().clear_buffer(&stragglers, 0, Some(4));
        recorder.encoder().clear_buffer(&groups, 0, None);
        dispatch(recorder, false, Some([first, end]));
        // A turn passes at least one triangle or three of the nodes above them.
        if 2 * tree.count > budget {
            match recorder.read_now(&stragglers)? {
                Some(count) => ranges(count, slice).try_for_each(|range| {
                    dispatch(recorder, true, Some(range));
                    let done = f64::from(end - first) * f64::from(range[0]) / f64::from(count);
                    recorder.split((f64::from(first) + done) / f64::from(blocks))
                })?,
                None => dispatch(recorder, true, None),
            }
        }
        recorder.split(f64::from(end) / f64::from(blocks))?;
    }
    Ok(())
}

fn ranges(count: u32, length: u32) -> impl Iterator<Item = [u32; 2]> {
    (0..count).step_by(length as usize).map(move |first| [first, count.min(first + length)])
}

#[test]
fn layout_matches_the_shader() {
    crate::gpu::shaders::assert_layout!(
        "proxy_exact",
        Walk { dims, voxel, bricks, triangles, top, shared_level, first, end, budget, has_sheets }
    );
}
