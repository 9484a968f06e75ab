// proxy_flood: one step of a jump flood (Rong and Tan, 2006). Each node takes the nearest of the
// points that the 27 nodes a jump around it hold.
//
// A thread serves a column of 2×2 nodes a jump apart, for a run of layers. They share most of their
// neighbours, so it loads 16 points for every 4 nodes.
//
// Unchecked: the loops run over the layers of a run and four rows, nodes are clamped to the grid or
// tested against it, and no integer is divided.

#include "flood"

struct FloodStep {
    nodes: vec3<i32>,
    // The jump is 2 to this power.
    jump_bits: u32,
    steps: f32,
    // The layers that a thread serves.
    run: i32,
}

@group(0) @binding(0) var<uniform> flood: FloodStep;
@group(0) @binding(1) var points: texture_3d<u32>;
@group(0) @binding(2) var points_out: texture_storage_3d<rgba16uint, write>;

// The point of the node some jumps from `first`.
fn neighbour(first: vec3<i32>, jumps: vec3<i32>) -> vec4<u32> {
    return textureLoad(points, clamp(first + jumps * (1 << flood.jump_bits), vec3(0), flood.nodes - 1), 0);
}

// The best of a row for the two nodes along x. A score is the bits of a squared distance, with the
// neighbour's column, row and layer in the lowest six.
fn best_of(along_x: mat2x4<f32>, rest: vec4<f32>, numbers: vec4<u32>) -> vec2<u32> {
    let left = (bitcast<vec3<u32>>(along_x[0].xyz + rest.xyz) & vec3(~63u)) | numbers.xyz;
    let right = (bitcast<vec3<u32>>(along_x[1].yzw + rest.yzw) & vec3(~63u)) | numbers.yzw;
    return vec2(min(left.x, min(left.y, left.z)), min(right.x, min(right.y, right.z)));
}

fn squared(offsets: vec4<f32>) -> vec4<f32> {
    return offsets * offsets;
}

// The scores of 2×2 nodes in the layers before, at and after the one whose points are being read.
struct Scores {
    before: vec4<u32>,
    here: vec4<u32>,
    after: vec4<u32>,
}

// Offers the four points of row `y`, from -1 to 2, to the nodes within a jump of it.
fn offer(scores: Scores, first: vec3<i32>, y: i32, layer: i32) -> Scores {
    let jump = f32(2u << flood.jump_bits) * flood.steps;
    let row = points_from(
        neighbour(first, vec3(-1, y, layer)),
        neighbour(first, vec3(0, y, layer)),
        neighbour(first, vec3(1, y, layer)),
        neighbour(first, vec3(2, y, layer)),
        node_place(vec3<f32>(first), flood.steps) + vec3(0.0, 0.0, f32(layer) * jump),
    );
    let numbers = vec4(0u, 1u, 2u, 3u) + u32(16 * (layer & 3) + 4 * (y + 1));
    let xs = mat2x4(squared(row[0]), squared(row[0] - jump));
    let ys = mat2x4(squared(row[1]), squared(row[1] - jump));
    let zs = mat3x4(squared(row[2] + jump), squared(row[2]), squared(row[2] - jump));
    let too_far = select(vec4(0u), vec4(~0u), vec4(y, y, -y, -y) > vec4(1, 1, 0, 0));
    return Scores(
        min(scores.before, too_far | vec4(best_of(xs, ys[0] + zs[0], numbers), best_of(xs, ys[1] + zs[0], numbers))),
        min(scores.here, too_far | vec4(best_of(xs, ys[0] + zs[1], numbers), best_of(xs, ys[1] + zs[1], numbers))),
        min(scores.after, too_far | vec4(best_of(xs, ys[0] + zs[2], numbers), best_of(xs, ys[1] + zs[2], numbers))),
    );
}

fn keep(first: vec3<i32>, jumps: vec3<i32>, score: u32) {
    let node = first + jumps * (1 << flood.jump_bits);
    let number = vec3<i32>((vec3(score) >> vec3(0u, 2u, 4u)) & vec3(3u));
    let winner = vec3(number.xy, jumps.z + ((number.z - jumps.z + 1) & 3)) - 1;
    if all(node < flood.nodes) {
        textureStore(points_out, node, neighbour(first, winner));
    }
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let bits = vec3(flood.jump_bits);
    let first = vec3<i32>(id) + vec3<i32>((id >> bits) << bits) * vec3(1, 1, flood.run - 1);
    if any(first >= flood.nodes) {
        return;
    }
    let run = min(flood.run, ((flood.nodes.z - 1 - first.z) >> flood.jump_bits) + 1);
    var scores = Scores(vec4(~0u), vec4(~0u), vec4(~0u));
    for (var layer = -1; layer <= run; layer++) {
        scores = offer(scores, first, -1, layer);
        scores = offer(scores, first, 0, layer);
        scores = offer(scores, first, 1, layer);
        scores = offer(scores, first, 2, layer);
        if layer > 0 {
            keep(first, vec3(0, 0, layer - 1), scores.before.x);
            keep(first, vec3(1, 0, layer - 1), scores.before.y);
            keep(first, vec3(0, 1, layer - 1), scores.before.z);
            keep(first, vec3(1, 1, layer - 1), scores.before.w);
        }
        scores = Scores(scores.here, scores.after, vec4(~0u));
    }
}
