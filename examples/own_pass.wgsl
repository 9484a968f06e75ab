// A lighting pass of the caller's own: for each point, what the scene proxy says of its surroundings.

#include "scene_proxy"

struct Params {
    // What `grid_params` gives.
    grid: array<vec4<f32>, 2>,
    lamp: vec4<f32>,
}

struct Reading {
    normal: vec3<f32>,
    distance: f32,
    // How far down the ground is, or -1.
    drop: f32,
    // Whether the lamp is hidden: 1 or 0.
    shadow: f32,
    padding: vec2<f32>,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var field: texture_3d<f32>;
@group(0) @binding(2) var<storage, read> points: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> readings: array<Reading>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= min(arrayLength(&points), arrayLength(&readings)) {
        return;
    }
    let g = spGridFrom(params.grid[0], params.grid[1]);
    let p = points[id.x].xyz;
    let up = vec3(0.0, 1.0, 0.0);
    let bias = 1.5 * g.voxel;
    readings[id.x] = Reading(
        spNormal(field, g, p, up),
        spDistance(field, g, p),
        spTrace(field, g, p, -up, 50.0, bias, spSteps(g)),
        f32(spOccluded(field, g, p, params.lamp.xyz, bias, spSteps(g))),
        vec2(0.0),
    );
}
