// proxy_slice: one thread a pixel of a stack of parallel slices.

#include "scene_proxy"

// Pixel (x, y) of a slice lies at corner + (x + 0.5) across + (y + 0.5) down + depth normal, in voxels.
struct Slices {
    origin_voxel: vec4<f32>,
    dims: vec4<f32>,
    corner: vec4<f32>,
    across: vec3<f32>,
    width: u32,
    down: vec3<f32>,
    height: u32,
    normal: vec4<f32>,
}

@group(0) @binding(0) var<uniform> slices: Slices;
@group(0) @binding(1) var field: texture_3d<f32>;
@group(0) @binding(2) var<storage, read> depths: array<f32>;
@group(0) @binding(3) var<storage, read_write> distances: array<f32>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= slices.width || id.y >= slices.height {
        return;
    }
    let v = slices.corner.xyz + (f32(id.x) + 0.5) * slices.across + (f32(id.y) + 0.5) * slices.down
        + depths[id.z] * slices.normal.xyz;
    let g = spGridFrom(slices.origin_voxel, slices.dims);
    distances[(id.z * slices.height + id.y) * slices.width + id.x] = spSample(field, g, v);
}
