// proxy_seed: one thread a node; turns its mark into the point that it starts the flood with, and
// wipes the mark.
//
// Unchecked: there are no loops, and nodes are tested against the slab, which `marks` covers.

#include "flood"

@group(0) @binding(0) var<uniform> slab: Slab;
@group(0) @binding(1) var<storage, read_write> marks: array<u32>;
@group(0) @binding(2) var points_out: texture_storage_3d<rgba16uint, write>;

@compute @workgroup_size(16, 4, 2)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let node = id + vec3(0u, 0u, slab.first_layer);
    if any(node >= vec3(slab.cells.xy, slab.end_layer)) {
        return;
    }
    let mark = marks[mark_index(slab, node)];
    var point = NO_POINT;
    if mark != 0u {
        marks[mark_index(slab, node)] = 0u;
        let way = (vec3<f32>((vec3(mark) >> vec3(0u, 8u, 16u)) & vec3(255u)) - 128.0) / MARK_STEPS;
        point = vec4(vec3<u32>(node_place(vec3<f32>(node) + way, slab.steps) + 0.5), 0u);
    }
    textureStore(points_out, node, point);
}
