// proxy_field_blend: one thread a pixel; averages the marched rays of a block's worth of pixels on
// the same surface, and multiplies what an earlier pass found by the result.

#include "frame"

@group(0) @binding(3) var<uniform> voxel: f32;
@group(0) @binding(4) var marched: texture_2d<f32>;
@group(0) @binding(5) var carried: texture_2d<f32>;
@group(0) @binding(6) var open_out: texture_storage_2d<r32float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if any(id.xy >= frame.size) {
        return;
    }
    let centre = surface_at(id.xy);
    // At an edge the window moves inwards, so that it still holds every ray.
    let corner = clamp(vec2<i32>(id.xy) - 2, vec2(0), max(vec2<i32>(frame.size) - 5, vec2(0)));
    var sum = vec2(textureLoad(marched, id.xy, 0).x, 1.0) * 1e-6;
    for (var i = 0; i < 25; i++) {
        let offset = vec2(i % 5, i / 5);
        let pixel = within_frame(vec2<u32>(corner + offset));
        let other = surface_at(pixel);
        // The first and last column have the same rays and share their weight; so do the rows.
        let halves = select(vec2(1.0), vec2(0.5), offset % 4 == vec2(0));
        let off_plane = abs(dot(other.position - centre.position, centre.normal)) / voxel;
        let alike = saturate(2.0 * dot(other.normal, centre.normal) - 0.6) * saturate(2.0 - off_plane);
        sum += vec2(textureLoad(marched, pixel, 0).x, 1.0) * (halves.x * halves.y * alike);
    }
    let before = textureLoad(carried, min(id.xy, textureDimensions(carried) - 1u), 0).x;
    // Division on a GPU may miss 1 by a bit, and an open pixel must stay untouched.
    textureStore(open_out, id.xy, vec4(before * select(sum.x / sum.y, 1.0, sum.x >= sum.y)));
}
