// proxy_field_march: one thread a pixel; marches 16 cosine-weighted rays through a distance field.
//
// The pixels of each 4×4 block take different rays, 256 in all, which proxy_field_blend combines.

#include "frame"
#include "scene_proxy"

struct FieldMarch {
    origin_voxel: vec4<f32>,
    dims: vec4<f32>,
    first_row: u32,
    range: f32,
}

@group(0) @binding(3) var<uniform> march: FieldMarch;
@group(0) @binding(4) var field: texture_3d<f32>;
@group(0) @binding(5) var open_out: texture_storage_2d<r32float, write>;

const RAYS = 16u;
// Rays start this many voxels above the surface. One that stays two voxels from it misses.
const LIFT = 2.0;
const STEPS = 1000;

// A start above the surface and clear of others, or every ray would stop at once in a corner. It is
// led out in short steps, since one long one could land inside an object that is near.
fn clear_start(surface: Surface, pixel: vec2<u32>, g: SpGrid) -> vec3<f32> {
    var start = surface.position + 0.8 * g.voxel * surface.normal;
    // Right beside a wall the field cannot tell its sides apart, but the camera is on the near one.
    let ray = frame.ray_direction * vec3(vec2<f32>(pixel), 1.0);
    let back = -ray * inverseSqrt(max(dot(ray, ray), 1e-30));
    let is_crowded = abs(spDistance(field, g, start + 0.7 * g.voxel * surface.normal)) < g.voxel;
    start += select(1.2 * surface.normal, back, is_crowded) * g.voxel;
    for (var push = 0; push < 12; push++) {
        let clearance = spDistance(field, g, start) / g.voxel;
        let lack = min(0.9 * LIFT - abs(clearance), 0.7);
        if lack < 0.01 {
            break;
        }
        start += spNormal(field, g, start, surface.normal) * select(lack, -lack, clearance < 0.0) * g.voxel;
    }
    return start;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let pixel = id.xy + vec2(0u, march.first_row);
    if any(pixel >= frame.size) {
        return;
    }
    let surface = surface_at(pixel);
    let g = spGridFrom(march.origin_voxel, march.dims);
    let origin = clear_start(surface, pixel, g);
    let basis = basis_around(surface.normal);
    var open = RAYS;
    for (var ray = 0u; ray < RAYS && surface.solid; ray++) {
        // A Fibonacci spiral, dealt out in turn.
        let index = f32(ray * 16u + pixel.y % 4u * 4u + pixel.x % 4u);
        let ring = (index + 0.5) / f32(RAYS * 16u);
        let azimuth = 6.2831853 * fract(index * 0.618034);
        let direction = basis * vec3(vec2(cos(azimuth), sin(azimuth)) * sqrt(ring), sqrt(1.0 - ring));
        open -= u32(spMarch(field, g, origin, direction, 0.0, march.range, STEPS) >= 0.0);
    }
    // A start that had to be led far lies at the mouth of a crevice, which darkens inwards.
    let aside = length(cross(origin - surface.position, surface.normal)) / g.voxel;
    let shelter = select(1.0, saturate(1.6 - 0.35 * aside), surface.solid);
    textureStore(open_out, pixel, vec4(shelter * f32(open) / f32(RAYS)));
}
