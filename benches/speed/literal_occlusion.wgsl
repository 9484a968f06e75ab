// The baseline for occlusion: every pixel loops over every capsule, and with RAYS above 0 every
// ray does too.

#include "frame"
#include "shape"
#include "capsule_occlusion"
#include "gbuffer_material"

@group(0) @binding(3) var scene_color: texture_2d<f32>;
@group(0) @binding(4) var scene_material: texture_2d<u32>;
@group(0) @binding(5) var<storage, read> shapes: array<Capsule>;
// The number of capsules, and the first row.
@group(0) @binding(6) var<uniform> job: vec2<u32>;
@group(0) @binding(7) var occlusion_out: texture_storage_2d<rgba16float, write>;

// Trigonometry only where the horizon cuts the sphere.
fn sphere_term(s: Surface, c: Capsule) -> f32 {
    let offset = c.a - s.position + c.axis * saturate(dot(s.position - c.a, c.axis) / max(dot(c.axis, c.axis), 1e-30));
    let height = dot(offset, s.normal);
    if abs(height) < c.radius {
        return co_sphere(vec3(0.0), s.normal, offset, c.radius);
    }
    let inverse = inverseSqrt(dot(offset, offset));
    return max(height, 0.0) * c.radius * c.radius * inverse * inverse * inverse;
}

fn is_open(p: vec3<f32>, d: vec3<f32>) -> bool {
    for (var i = 0u; i < job.x; i++) {
        let c = shapes[i];
        let ahead = vec2(dot(c.a - p, d), dot(c.axis, d));
        let a = c.a - p - ahead.x * d;
        let axis = c.axis - ahead.y * d;
        let t = saturate(-dot(a, axis) / max(dot(axis, axis), 1e-20));
        if dot(a + t * axis, a + t * axis) < c.radius * c.radius && ahead.x + t * ahead.y > 0.0 {
            return false;
        }
    }
    return true;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let pixel = id.xy + vec2(0u, job.y);
    if any(pixel >= frame.size) {
        return;
    }
    let s = surface_at(pixel);
    var visibility = 1.0;
    if s.solid && RAYS == 0u {
        for (var i = 0u; i < job.x; i++) {
            let c = shapes[i];
            visibility *= 1.0 - sphere_term(s, c);
        }
    } else if s.solid {
        for (var ray = 0u; ray < RAYS; ray++) {
            let share = 1.0 / f32(max(RAYS, 1u));
            let ring = (f32(ray) + 0.5) * share;
            let turn = 2.3999632 * f32(ray);
            let d = basis_around(s.normal) * vec3(vec2(cos(turn), sin(turn)) * sqrt(ring), sqrt(1.0 - ring));
            visibility -= select(share, 0.0, is_open(s.position, d));
        }
    }
    let color = textureLoad(scene_color, pixel, 0);
    let lit = co_lit(color.rgb, zero_gbuffer_base_color(scene_material, vec2<i32>(pixel)), 1.0);
    // Alpha takes the occlusion, for the benchmark to measure our error against.
    textureStore(occlusion_out, pixel, vec4(color.rgb * co_multiplier(visibility, lit, 1.0, 1.0), 1.0 - visibility));
}
