// Distances to a triangle, measured in a frame of its own. Slivers, segments and points need no
// special case there.

// The corners are (0, 0), (base, 0) and `apex`. The base is the longest side, so the apex lies
// over it.
struct Triangle {
    origin: vec3<f32>,
    base: f32,
    along: vec3<f32>,
    across: vec3<f32>,
    apex: vec2<f32>,
}

fn lowest(corners: mat3x3<f32>) -> vec3<f32> {
    return min(corners[0], min(corners[1], corners[2]));
}

fn highest(corners: mat3x3<f32>) -> vec3<f32> {
    return max(corners[0], max(corners[1], corners[2]));
}

fn triangle_from(corners: mat3x3<f32>) -> Triangle {
    let sides = mat3x3(corners[1] - corners[0], corners[2] - corners[1], corners[0] - corners[2]);
    let lengths = vec3(dot(sides[0], sides[0]), dot(sides[1], sides[1]), dot(sides[2], sides[2]));
    let longest = max(lengths.x, max(lengths.y, lengths.z));
    let second = lengths.y == longest;
    let third = lengths.z == longest;
    let origin = select(select(corners[0], corners[1], second), corners[2], third);
    let to_apex = -select(select(sides[2], sides[0], second), sides[1], third);
    let side = select(select(sides[0], sides[1], second), sides[2], third);
    let along = select(vec3(1.0, 0.0, 0.0), side * inverseSqrt(longest), longest > 1e-30);
    // Taking the base's direction out twice leaves a true perpendicular even of rounding noise.
    let rough = to_apex - dot(to_apex, along) * along;
    let rise = rough - dot(rough, along) * along;
    let any_normal = select(vec3(0.0, -along.z, along.y), vec3(-along.y, along.x, 0.0), abs(along.x) > 0.5);
    let across = normalize(select(any_normal, rise, dot(rise, rise) > max(1e-30, 1e-16 * longest)));
    let base = dot(side, along);
    let apex = vec2(clamp(dot(to_apex, along), 0.0, base), max(dot(to_apex, across), 0.0));
    return Triangle(origin, base, along, across, apex);
}

// Multiplying an offset from the origin by this gives its coordinates in the triangle's frame.
fn frame_of(t: Triangle) -> mat3x3<f32> {
    return mat3x3(t.along, t.across, cross(t.along, t.across));
}

// The way from the triangle to four points in its plane, as their x and their y.
//
// Only one side can be nearest: the base for a point below it, else the side on the point's half.
fn gaps(t: Triangle, x: vec4<f32>, y: vec4<f32>) -> mat2x4<f32> {
    let run = vec2(t.apex.x, t.apex.x - t.base);
    let inverse = 1.0 / max(run * run + t.apex.y * t.apex.y, vec2(1e-30));
    let right = x > vec4(t.apex.x);
    let from_foot = select(x, x - t.base, right);
    let side_x = select(vec4(run.x), vec4(run.y), right);
    let slide = saturate((from_foot * side_x + y * t.apex.y) * select(vec4(inverse.x), vec4(inverse.y), right));
    let gap_y = y - slide * t.apex.y;
    let gap_x = from_foot - slide * side_x;
    let outward = (y * abs(side_x) > select(from_foot, -from_foot, right) * t.apex.y) | (y > vec4(t.apex.y));
    let beyond = x - clamp(x, vec4(0.0), vec4(t.base));
    let outside = outward | (beyond != vec4(0.0));
    let below = y <= vec4(0.0);
    return mat2x4(
        select(select(vec4(0.0), gap_x, outside), beyond, below),
        select(select(vec4(0.0), gap_y, outside), y, below),
    );
}
