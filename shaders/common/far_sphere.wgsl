// The sphere term for a small or distant sphere, without trigonometry.
//
// A sphere of radius r at distance d, with its centre at height h over the tangent plane, hides
// F = r² H / d³. Clear of the horizon H is max(h, 0), and that is exact. Where the horizon cuts
// the sphere, H gains r g(|h| / r), with g(x) = ((2 + x²) sqrt(1 - x²) / 3 - x acos x) / π as r / d
// goes to 0. The quartic below has g's value and slope at both ends, and is within 0.0005 of it.

const FAR_FIT = vec3(0.21221, -0.07558, -0.057);

// H for four heights.
fn far_height(h: vec4<f32>, radius: vec4<f32>) -> vec4<f32> {
    let x = min(abs(h) / radius, vec4(1.0));
    let rest = 1.0 - x;
    return max(h, vec4(0.0)) + radius * rest * rest * (FAR_FIT.x + x * (FAR_FIT.y + x * FAR_FIT.z));
}

// dH / dh.
fn far_height_slope(h: f32, radius: f32) -> f32 {
    let x = min(abs(h) / radius, 1.0);
    let rest = 1.0 - x;
    let fit = FAR_FIT.x + x * (FAR_FIT.y + x * FAR_FIT.z);
    let fall = rest * (2.0 * fit - rest * (FAR_FIT.y + 2.0 * x * FAR_FIT.z));
    return select(fall, 1.0 - fall, h > 0.0);
}

// The most by which F is wrong where the horizon cuts the sphere, for s = r / d up to 1/2.
fn far_error(s: f32) -> f32 {
    return s * s * s * (0.0005 + 0.075 * s * s);
}
