// Walking the tree for a block of 2×2×2 points, which share each box and triangle that is loaded.
//
// Nodes are met in a fixed order, so a walk needs no stack. Each block first gets one thread and a
// budget of turns. A block that runs out joins the stragglers, and later gets a whole group, whose
// threads share out the subtrees. That bounds every loop, and the time of every dispatch.
//
// The host declares STRAGGLERS, which chooses between the two, and GROUP. The pass declares:
//   begin(block)                  sets `corner` and `values`
//   opens(node, counts) -> bool   whether to look inside; it may add to `values` only if `counts`
//   visit(triangle)               adds a triangle to `values`
//   merged(a, b) -> vec4<f32>     combines the values of two threads
//   finish(block, is_whole)       stores `values`

#include "triangle"
#include "tree"
#include "dispatch"

struct Walk {
    dims: vec3<u32>,
    voxel: f32,
    // Bricks of 8×8×8 voxels.
    bricks: vec3<u32>,
    triangles: u32,
    // The level with one node, and the level whose nodes a group shares out.
    top: u32,
    shared_level: u32,
    // Of blocks, or of places among the stragglers.
    first: u32,
    end: u32,
    budget: u32,
    // Whether sheets add to the winding number.
    has_sheets: u32,
}

struct Stragglers {
    count: atomic<u32>,
    blocks: array<u32>,
}

// A node is known by its level and its first triangle.
struct Node {
    first: u32,
    level: u32,
}

@group(0) @binding(0) var<uniform> walk: Walk;
@group(0) @binding(1) var triangles: texture_2d<f32>;
@group(0) @binding(2) var boxes: texture_2d<f32>;
@group(0) @binding(3) var<storage, read_write> stragglers: Stragglers;
// The groups that the stragglers need.
@group(0) @binding(4) var<storage, read_write> later_groups: array<atomic<u32>, 3>;

// The block's first point, and a value for each point: by z, then y and x within the vector.
var<private> corner: vec3<f32>;
var<private> values: mat2x4<f32>;
// In a group, the first triangle of the subtree that this thread is in or heading for.
var<private> subtree: u32;
var<private> node: Node;
// Whether `node` is a triangle that is to be visited.
var<private> waiting: bool;
var<workgroup> shares: array<mat2x4<f32>, select(1u, GROUP, STRAGGLERS)>;

const ALONG_X = vec4(0.0, 1.0, 0.0, 1.0);
const ALONG_Y = vec4(0.0, 0.0, 1.0, 1.0);

fn brick_at(brick: u32) -> vec3<u32> {
    let row = brick / walk.bricks.x;
    return vec3(brick - row * walk.bricks.x, row % walk.bricks.y, row / walk.bricks.y);
}

// The first voxel of a block. Those of a brick follow a Z curve, so that near threads walk alike.
fn voxel_of(block: u32) -> vec3<u32> {
    let bits = vec3(block) >> vec3(0u, 1u, 2u);
    return 8u * brick_at(block / 64u) + 2u * (bits & vec3(1u)) + ((bits & vec3(8u)) >> vec3(1u));
}

fn point_of(which: u32) -> vec3<u32> {
    return (vec3(which) >> vec3(0u, 1u, 2u)) & vec3(1u);
}

fn record_of(at: Node) -> vec2<u32> {
    return record_at(level_start(walk.triangles, at.level) + (at.first >> (2u * at.level)), 2u);
}

fn end_of(at: Node) -> u32 {
    return at.first + (1u << (2u * at.level));
}

// The largest node that starts where this one ends.
fn after(at: Node) -> Node {
    return Node(end_of(at), firstTrailingBit(end_of(at)) / 2u);
}

// Moves past `node`. A thread of a group goes from the root to each of its subtrees in turn.
fn pass_over() {
    node = after(node);
    let size = 1u << (2u * walk.shared_level);
    if STRAGGLERS && node.first >= subtree + size {
        subtree += GROUP * size;
        node = Node(select(0u, subtree, subtree >= walk.triangles), walk.top);
    }
}

// The block's points, `spacing` apart, in a triangle's frame: x, y and z of one layer.
fn layer_in(t: Triangle, layer: f32, spacing: f32) -> mat3x4<f32> {
    let frame = frame_of(t);
    let first = (corner - t.origin + vec3(0.0, 0.0, layer * spacing)) * frame;
    let x = ALONG_X * spacing;
    let y = ALONG_Y * spacing;
    return mat3x4(
        first.x + x * frame[0].x + y * frame[0].y,
        first.y + x * frame[1].x + y * frame[1].y,
        first.z + x * frame[2].x + y * frame[2].y,
    );
}

fn advance() {
    if waiting || node.first >= walk.triangles {
        return;
    }
    // A node above the subtrees counts for the thread that has its first.
    if !opens(node, node.first >= subtree) {
        pass_over();
    } else if node.level == 0u {
        waiting = true;
    } else {
        node.level--;
        node.first = max(node.first, (subtree >> (2u * node.level)) << (2u * node.level));
    }
}

// Whether the walk came to its end within the budget.
fn walk_tree(block: u32, thread: u32) -> bool {
    begin(block);
    subtree = thread << (2u * walk.shared_level);
    node = Node(select(0u, subtree, subtree >= walk.triangles), walk.top);
    for (var turn = 0u; node.first < walk.triangles && (STRAGGLERS || turn < walk.budget); turn++) {
        // Boxes are cheap and most are passed over, so a turn has several for one triangle.
        advance();
        advance();
        advance();
        if waiting {
            let at = record_at(node.first, 3u);
            let a = textureLoad(triangles, at, 0);
            let b = textureLoad(triangles, at + SECOND, 0);
            let c = textureLoad(triangles, at + THIRD, 0);
            visit(Triangle(a.xyz, a.w, b.xyz, c.xyz, vec2(b.w, c.w)));
            waiting = false;
            pass_over();
        }
    }
    return node.first >= walk.triangles;
}

fn walk_alone(block: u32) {
    if block >= walk.end {
        return;
    }
    let is_whole = walk_tree(block, 0u);
    finish(block, is_whole);
    if !is_whole {
        let place = atomicAdd(&stragglers.count, 1u);
        stragglers.blocks[place] = block;
        let groups = folded(place + 1u);
        atomicMax(&later_groups[0], groups.x);
        atomicMax(&later_groups[1], groups.y);
        atomicMax(&later_groups[2], 1u);
    }
}

fn walk_together(place: u32, thread: u32) {
    let exists = place < min(walk.end, atomicLoad(&stragglers.count));
    let block = stragglers.blocks[select(0u, place, exists)];
    if exists {
        walk_tree(block, thread);
    }
    shares[thread] = values;
    workgroupBarrier();
    if exists && thread == 0u {
        for (var other = 1u; other < GROUP; other++) {
            values = mat2x4(merged(values[0], shares[other][0]), merged(values[1], shares[other][1]));
        }
        finish(block, true);
    }
}

@compute @workgroup_size(GROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    if STRAGGLERS {
        walk_together(walk.first + linear_group(group), thread);
    } else {
        walk_alone(walk.first + linear_group(group) * GROUP + thread);
    }
}
