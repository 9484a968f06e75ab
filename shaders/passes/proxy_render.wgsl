// proxy_render: one thread a pixel; sphere-traces the field and shades what it finds.

#include "scene_proxy"

// Lengths are in voxels from the grid's lowest corner. With `h` the pixel (x, y, 1), the point at
// a planar depth of t is `ray_origin * h + t * ray_direction * h`.
struct View {
    ray_origin: mat3x3<f32>,
    ray_direction: mat3x3<f32>,
    origin_voxel: vec4<f32>,
    dims: vec4<f32>,
    light: vec3<f32>,
    first_row: u32,
    // The depths between which surfaces are seen.
    clip: vec2<f32>,
    size: vec2<u32>,
}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var field: texture_3d<f32>;
// Linear colour, and planar depth in world units or -1.
@group(0) @binding(2) var picture: texture_storage_2d<rgba32float, write>;

// A flat sheet reads up to half a voxel, so the shell at this reading has no holes.
const SHELL = 0.6;
const STEPS = 4000;

const BACKGROUND = vec3(0.012, 0.014, 0.02);
const OUTSIDE = vec3(0.78, 0.72, 0.62);
const INSIDE = vec3(0.16, 0.4, 0.8);

// How open the space above a point of the shell is: 1 where the distance grows unhindered.
fn openness(g: SpGrid, v: vec3<f32>, normal: vec3<f32>) -> f32 {
    var open = 0.0;
    var height = max(1.0, length(g.dims) / 200.0);
    for (var tap = 0; tap < 4; tap++) {
        let free = abs(spDistance(field, g, (v + height * normal) * g.voxel)) / g.voxel;
        open += 0.25 * saturate((free - SHELL) / height);
        height *= 2.0;
    }
    return open;
}

fn shade(g: SpGrid, v: vec3<f32>, dir: vec3<f32>) -> vec3<f32> {
    let is_inside = spDistance(field, g, v * g.voxel) < 0.0;
    var slope = vec3(0.0);
    for (var side = 0; side < 6; side++) {
        let toward = vec3<f32>(vec3(0, 1, 2) == vec3(side / 2)) * f32(1 - 2 * (side % 2));
        // From a little way back, so that no sample lies behind a thin wall.
        slope += toward * spReading(field, g, v - 0.4 * dir + 0.5 * toward);
    }
    let normal = normalize(slope - 1e-3 * dir);
    let open = openness(g, v, normal);
    let light = 0.25 * open + 0.75 * saturate(dot(normal, view.light)) * sqrt(open) + 0.03;
    return select(OUTSIDE, INSIDE, is_inside) * light;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let pixel = id.xy + vec2(0u, view.first_row);
    if any(pixel >= view.size) {
        return;
    }
    let g = spGridFrom(view.origin_voxel, view.dims);
    let h = vec3(vec2<f32>(pixel), 1.0);
    let stretch = length(view.ray_direction * h);
    let dir = view.ray_direction * h / stretch;
    let crossing = spCrossing(g, view.ray_origin * h, dir);
    let first = max(view.clip.x * stretch, crossing.x);
    let span = min(view.clip.y * stretch, crossing.y) - first;
    let entry = view.ray_origin * h + first * dir;
    var t = 0.0;
    var gap = 0.0;
    for (var taken = 0; taken < STEPS && t <= span; taken++) {
        gap = spReading(field, g, entry + t * dir) - SHELL;
        if gap < 0.01 {
            break;
        }
        t += max(gap, 0.05);
    }
    var texel = vec4(BACKGROUND, -1.0);
    if t <= span {
        texel = vec4(shade(g, entry + t * dir, dir), max(first + t, 0.0) / stretch * g.voxel);
    }
    textureStore(picture, pixel, texel);
}
