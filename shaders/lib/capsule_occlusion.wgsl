// capsule_occlusion: how much of the sky above a surface point a capsule hides, and how much that
// darkens the point.
//
//   var visibility = 1.0;
//   for each capsule { visibility *= 1.0 - co_capsule(p, n, a, b, radius, radius); }
//   let lit = co_lit(color, base_color, 1.0);
//   color *= co_multiplier(visibility, lit, 1.0, 1.0);

// The cosine-weighted share of the hemisphere above `p` that a sphere covers. `n` has length 1.
//
// This is the view factor from a tilted element to a sphere. With c the cosine between `n` and
// the centre, s and k the sine and cosine of the sphere's angular radius, and y = sqrt(s² - c²):
//
//   F = (c s² atan2(y, -c k) + atan2(y, k) - k y) / π
//
// Clear of the horizon y is 0, and F becomes c s² above it and 0 below. Inside the sphere s stops
// at 1, which gives (1 + c) / 2. `atan2` stands in for `acos`, which some drivers get wrong in the
// fourth digit, and k is kept above 0 so that it never sees (0, 0).
fn co_sphere(p: vec3<f32>, n: vec3<f32>, centre: vec3<f32>, radius: f32) -> f32 {
    let offset = centre - p;
    let inverse_distance = inverseSqrt(max(dot(offset, offset), 1e-36));
    let c = dot(n, offset) * inverse_distance;
    let s = min(radius * inverse_distance, 1.0);
    let k = sqrt(max(1.0 - s * s, 1e-14));
    let y = sqrt(max(s * s - c * c, 1e-30));
    return saturate((c * s * s * atan2(y, -c * k) + atan2(y, k) - k * y) * 0.31830989);
}

// `co_sphere` for the sphere of the capsule whose centre is nearest `p`.
fn co_capsule(
    p: vec3<f32>,
    n: vec3<f32>,
    a: vec3<f32>,
    b: vec3<f32>,
    radius_a: f32,
    radius_b: f32,
) -> f32 {
    let axis = b - a;
    let t = saturate(dot(p - a, axis) / max(dot(axis, axis), 1e-30));
    return co_sphere(p, n, a + t * axis, mix(radius_a, radius_b, t));
}

// How lit a pixel is, from 0 in shadow to 1 at `full_light`: its luminance over that of its base
// colour. Dividing channel by channel would fail on saturated colours.
fn co_lit(color: vec3<f32>, base_color: vec3<f32>, full_light: f32) -> f32 {
    let rec709 = vec3(0.2126, 0.7152, 0.0722);
    let luminance = dot(color, rec709);
    // Compilers may assume that floats are never NaN, so the bits are tested.
    let is_nan = (bitcast<u32>(luminance) & 0x7fffffffu) > 0x7f800000u;
    return select(saturate(luminance / (max(dot(base_color, rec709), 0.04) * full_light)), 0.0, is_nan);
}

// What to multiply a pixel's colour by. With `gate` at 1, what is already dark stays as it is.
fn co_multiplier(visibility: f32, lit: f32, strength: f32, gate: f32) -> f32 {
    return max(1.0 - strength * (1.0 - visibility) * mix(1.0, lit, gate), 0.0);
}
