// The G-buffer and camera, bound the same way in every pass over pixels.

// Positions are relative to a nearby origin. `h` is the pixel (x, y, 1).
struct Frame {
    // A pixel's surface is at `ray_origin * h + t * ray_direction * h`, where for a depth z
    // t = (dot(numerator.xyz, h) + numerator.w z) / (dot(denominator.xyz, h) + denominator.w z).
    ray_origin: mat3x3<f32>,
    ray_direction: mat3x3<f32>,
    numerator: vec4<f32>,
    denominator: vec4<f32>,
    // Depth outside this open interval is background.
    depth_range: vec2<f32>,
    size: vec2<u32>,
    // Whether z is a length along the ray.
    is_ray_length: u32,
    // Whether `scene_depth` holds positions instead.
    is_position: u32,
    // The gap at which a capsule stops occluding.
    fade: f32,
    floor: f32,
    strength: f32,
    gate: f32,
    full_light: f32,
    // Whether the shadow darkens the frame: 0 or 1.
    shadowing: f32,
}

struct Surface {
    position: vec3<f32>,
    normal: vec3<f32>,
    // False for background, whose position and normal are 0.
    solid: bool,
}

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(1) var scene_depth: texture_2d<f32>;
@group(0) @binding(2) var scene_normal: texture_2d<f32>;

// Compilers may assume that floats are never NaN, so the bits are tested. 0x501502f9 is 1e10.
fn is_moderate(v: vec3<f32>) -> bool {
    return all((bitcast<vec3<u32>>(v) & vec3(0x7fffffffu)) < vec3(0x501502f9u));
}

// The pixel that stands in for one past the edge.
fn within_frame(pixel: vec2<u32>) -> vec2<u32> {
    return min(pixel, frame.size - 1u);
}

fn surface_at(pixel: vec2<u32>) -> Surface {
    let texel = textureLoad(scene_depth, pixel, 0).xyz;
    let normal = textureLoad(scene_normal, pixel, 0).xyz;
    let h = vec3(vec2<f32>(pixel), 1.0);
    let direction = frame.ray_direction * h;
    let z = texel.x * select(1.0, inverseSqrt(dot(direction, direction)), frame.is_ray_length != 0u);
    let t = (dot(frame.numerator.xyz, h) + frame.numerator.w * z)
        / (dot(frame.denominator.xyz, h) + frame.denominator.w * z);
    let position = select(frame.ray_origin * h + t * direction, texel, frame.is_position != 0u);
    let squared = dot(normal, normal);
    let solid = is_moderate(position) & is_moderate(normal) & (squared > 1e-8)
        & (texel.x > frame.depth_range.x) & (texel.x < frame.depth_range.y);
    return Surface(
        select(vec3(0.0), position, solid),
        select(vec3(0.0), normal * inverseSqrt(squared), solid),
        solid,
    );
}

// What is left of a capsule's occlusion across a gap: all of it up to half the fade distance.
fn fade_weight(gap: f32) -> f32 {
    let x = saturate(2.0 - 2.0 * gap / frame.fade);
    return x * x * (3.0 - 2.0 * x);
}

// Columns x, y and z of a frame around the unit vector z (Duff and others, 2017).
fn basis_around(z: vec3<f32>) -> mat3x3<f32> {
    // The switch lies off every axis, so that rounding cannot flip the frame of a wall.
    let side = select(-1.0, 1.0, z.z > -0.3);
    let a = -1.0 / (side + z.z);
    let b = z.x * z.y * a;
    return mat3x3(
        vec3(1.0 + side * z.x * z.x * a, side * b, -side * z.x),
        vec3(b, side + z.y * z.y * a, -z.y),
        z,
    );
}
