// proxy_flood: one step of a jump flood (Rong and Tan, 2006). Each node takes the nearest of the
// points that the 27 nodes a jump around it hold.
//
// A thread serves 2×2×2 nodes a jump apart, which share most of their neighbours: 64 loads for 8.
//
// Unchecked: the loops have constant bounds, and nodes are clamped to the grid or tested against it.

#include "flood"

struct FloodStep {
    nodes: vec3<i32>,
    // The jump is 2 to this power.
    jump_bits: u32,
    steps: f32,
}

@group(0) @binding(0) var<uniform> flood: FloodStep;
@group(0) @binding(1) var points: texture_3d<u32>;
@group(0) @binding(2) var points_out: texture_storage_3d<rgba16uint, write>;

// The point of one of the 4×4×4 nodes around a thread's first.
fn neighbour(first: vec3<i32>, which: vec3<i32>) -> vec4<u32> {
    let node = first + (which - 1) * (1 << flood.jump_bits);
    return textureLoad(points, clamp(node, vec3(0), flood.nodes - 1), 0);
}

// The best of a row for the two nodes along x. A score is the bits of a squared distance, with the
// neighbour's number in the lowest six.
fn best_of(along_x: mat2x4<f32>, rest: vec4<f32>, numbers: vec4<u32>) -> vec2<u32> {
    let left = (bitcast<vec3<u32>>(along_x[0].xyz + rest.xyz) & vec3(~63u)) | numbers.xyz;
    let right = (bitcast<vec3<u32>>(along_x[1].yzw + rest.yzw) & vec3(~63u)) | numbers.yzw;
    return vec2(min(left.x, min(left.y, left.z)), min(right.x, min(right.y, right.z)));
}

fn squares(offsets: vec4<f32>, jump: f32) -> mat2x4<f32> {
    return mat2x4(offsets * offsets, (offsets - jump) * (offsets - jump));
}

fn keep(first: vec3<i32>, which: vec3<i32>, score: u32) {
    let node = first + which * (1 << flood.jump_bits);
    if all(node < flood.nodes) {
        textureStore(points_out, node, neighbour(first, vec3<i32>((vec3(score) >> vec3(0u, 2u, 4u)) & vec3(3u))));
    }
}

@compute @workgroup_size(8, 4, 2)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let bits = vec3(flood.jump_bits);
    let first = vec3<i32>(id + ((id >> bits) << bits));
    if any(first >= flood.nodes) {
        return;
    }
    let origin = node_place(vec3<f32>(first), flood.steps);
    let jump = f32(2u << flood.jump_bits) * flood.steps;
    // For the nodes of the near and far layer, in their low and high row.
    var near_low = vec2(~0u);
    var near_high = vec2(~0u);
    var far_low = vec2(~0u);
    var far_high = vec2(~0u);
    for (var z = 0; z < 4; z++) {
        for (var y = 0; y < 4; y++) {
            let row = points_from(
                neighbour(first, vec3(0, y, z)),
                neighbour(first, vec3(1, y, z)),
                neighbour(first, vec3(2, y, z)),
                neighbour(first, vec3(3, y, z)),
                origin,
            );
            let numbers = vec4(0u, 1u, 2u, 3u) + u32(16 * z + 4 * y);
            let xs = squares(row[0], jump);
            let ys = squares(row[1], jump);
            let zs = squares(row[2], jump);
            if (y < 3) & (z < 3) {
                near_low = min(near_low, best_of(xs, ys[0] + zs[0], numbers));
            }
            if (y > 0) & (z < 3) {
                near_high = min(near_high, best_of(xs, ys[1] + zs[0], numbers));
            }
            if (y < 3) & (z > 0) {
                far_low = min(far_low, best_of(xs, ys[0] + zs[1], numbers));
            }
            if (y > 0) & (z > 0) {
                far_high = min(far_high, best_of(xs, ys[1] + zs[1], numbers));
            }
        }
    }
    keep(first, vec3(0, 0, 0), near_low.x);
    keep(first, vec3(1, 0, 0), near_low.y);
    keep(first, vec3(0, 1, 0), near_high.x);
    keep(first, vec3(1, 1, 0), near_high.y);
    keep(first, vec3(0, 0, 1), far_low.x);
    keep(first, vec3(1, 0, 1), far_low.y);
    keep(first, vec3(0, 1, 1), far_high.x);
    keep(first, vec3(1, 1, 1), far_high.y);
}
