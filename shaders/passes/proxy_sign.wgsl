// proxy_sign: makes distances negative where the generalised winding number says inside. Distant
// nodes count as dipoles (Barill and others, 2018).
//
// The host declares CORNERS. With it, a block is the eight corners of a brick, and sums the
// triangles that are far from the brick, whose part is smooth across it. Without it, a block is
// 2×2×2 voxels, sums the other triangles, and adds a blend of the corners.
//
// Unchecked: as for proxy_exact; `far_parts` has an entry for each brick.

#include "walk"

@group(0) @binding(5) var field: texture_storage_3d<r32float, read_write>;
@group(0) @binding(6) var dipoles: texture_2d<f32>;
@group(0) @binding(7) var<storage, read_write> far_parts: array<mat2x4<f32>>;
@group(0) @binding(8) var<storage, read_write> ambiguous: atomic<u32>;

const SPACING = select(1.0, 7.0, CORNERS);
// A node within this many voxels of a brick is near it.
const NEAR = 6.0;
// A near node up to this size goes to the voxels whole; a larger one is split.
const SMALL = 8.0;
// A node counts as a dipole from this many of its radii away.
const DIPOLE_RADII = 2.5;
// So does one of little area, such as a rod: its error is below area × radius / distance³.
const SLIGHT = 0.15;
// A node of less area than this holds only sheets that were dropped, or nothing to speak of.
const NO_AREA = 1e-12;
// Beside a lone sheet the number is just under 1/2, and the sums' error must not tip it over.
const INSIDE = 0.53;
// Numbers this near 1/2 are counted as ambiguous.
const DOUBT = 0.1;

var<private> brick: vec3<f32>;
// Triangles before this one belong to a node that went to the voxels.
var<private> taken_until: u32;

fn begin(block: u32) {
    let voxel = select(voxel_of(block), 8u * brick_at(block), CORNERS);
    corner = vec3<f32>(voxel);
    brick = vec3<f32>(voxel & vec3(~7u));
}

// The way from a box to the brick.
fn gap_to_brick(low: vec3<f32>, high: vec3<f32>) -> vec3<f32> {
    return max(max(low - brick - 7.0, brick - high), vec3(0.0));
}

// The distance from a box to the nearest of the block's points.
fn nearest_point(low: vec3<f32>, high: vec3<f32>) -> f32 {
    let first = max(low - corner, corner - high);
    let second = max(low - corner - SPACING, corner + SPACING - high);
    return length(max(min(first, second), vec3(0.0)));
}

fn dipole_layer(to_centroid: vec3<f32>, normal: vec3<f32>) -> vec4<f32> {
    let x = to_centroid.x - ALONG_X * SPACING;
    let y = to_centroid.y - ALONG_Y * SPACING;
    let inverse = inverseSqrt(x * x + y * y + to_centroid.z * to_centroid.z);
    return (x * normal.x + y * normal.y + to_centroid.z * normal.z) * inverse * inverse * inverse;
}

fn opens(at: Node, counts: bool) -> bool {
    let record = record_of(at);
    let low = textureLoad(boxes, record, 0).xyz;
    let high = textureLoad(boxes, record + SECOND, 0).xyz;
    let sphere = textureLoad(dipoles, record, 0);
    let sums = textureLoad(dipoles, record + SECOND, 0);
    // Whole numbers, so that both kinds of block decide alike however the sums are compiled.
    let gap = min(floor(gap_to_brick(low, high)), vec3(NEAR));
    let is_near = dot(gap, gap) < NEAR * NEAR;
    if is_near && (at.level == 0u || all(high - low < vec3(SMALL))) {
        taken_until = max(taken_until, end_of(at));
    }
    let is_taken = at.first < taken_until;
    let has_area = sums.w > NO_AREA;
    if is_near && !is_taken {
        return has_area;
    }
    if is_taken == CORNERS || !has_area {
        return false;
    }
    let away = nearest_point(sphere.xyz, sphere.xyz);
    let clear = nearest_point(low, high);
    let is_slight = sums.w * min(sphere.w, clear) < SLIGHT * clear * clear * clear;
    if away <= DIPOLE_RADII * sphere.w + 1e-6 && !is_slight {
        return true;
    }
    let normal = sums.xyz * f32(counts);
    let to_centroid = sphere.xyz - corner;
    values += mat2x4(dipole_layer(to_centroid, normal), dipole_layer(to_centroid - vec3(0.0, 0.0, SPACING), normal));
    return false;
}

// Van Oosterom and Strackee's formula, for corners A, B and C seen from the point:
//
//   tan(Ω / 2) = A · B × C / ((|A| |B| + A · B) |C| + C · (|A| B + |B| A))
//
// Both brackets cancel beside a long base AB, where they take forms without a difference.
fn solid_angles(t: Triangle, layer: f32) -> vec4<f32> {
    let p = layer_in(t, layer, SPACING);
    let off_base = p[1] * p[1] + p[2] * p[2];
    let to_b = t.base - p[0];
    let to_c = mat2x4(t.apex.x - p[0], t.apex.y - p[1]);
    let a = sqrt(p[0] * p[0] + off_base);
    let b = sqrt(to_b * to_b + off_base);
    let c = sqrt(to_c[0] * to_c[0] + to_c[1] * to_c[1] + p[2] * p[2]);
    let a_dot_b = off_base - p[0] * to_b;
    let beside = a_dot_b < vec4(0.0);
    let first = select(a * b + a_dot_b, t.base * t.base * off_base / (a * b - a_dot_b), beside);
    let along = select(a * to_b - b * p[0], t.base * (to_b - p[0]) * off_base / (a * to_b + b * p[0]), beside);
    let below = first * c + to_c[0] * along + (p[2] * p[2] - to_c[1] * p[1]) * (a + b);
    let above = -p[2] * t.base * t.apex.y;
    return select(2.0 * atan2(above, below), vec4(0.0), above == vec4(0.0));
}

fn visit(t: Triangle) {
    values += mat2x4(solid_angles(t, 0.0), solid_angles(t, 1.0));
}

fn merged(a: vec4<f32>, b: vec4<f32>) -> vec4<f32> {
    return a + b;
}

// Returns 1 for an ambiguous voxel.
fn store(voxel: vec3<u32>, solid_angle: f32, far: mat2x4<f32>) -> u32 {
    if any(voxel >= walk.dims) {
        return 0u;
    }
    let f = vec3<f32>(voxel % 8u) / 7.0;
    let layer = mix(far[0], far[1], f.z);
    let row = mix(layer.xy, layer.zw, f.y);
    let winding = (solid_angle + mix(row.x, row.y, f.x)) / 12.566371;
    // A solid that is inside out is the same as its reverse, but the air that sheets face is outside.
    if select(abs(winding), winding, walk.has_sheets != 0u) > INSIDE {
        textureStore(field, voxel, -abs(textureLoad(field, voxel)));
    }
    return u32(abs(abs(winding) - 0.5) < DOUBT);
}

fn store_layer(voxel: vec3<u32>, angles: vec4<f32>, far: mat2x4<f32>) -> u32 {
    return store(voxel, angles.x, far) + store(voxel + point_of(1u), angles.y, far)
        + store(voxel + point_of(2u), angles.z, far) + store(voxel + point_of(3u), angles.w, far);
}

fn finish(block: u32, is_whole: bool) {
    if CORNERS {
        far_parts[block] = values;
    } else if is_whole {
        let far = far_parts[block / 64u];
        let voxel = vec3<u32>(corner);
        let doubtful = store_layer(voxel, values[0], far) + store_layer(voxel + point_of(4u), values[1], far);
        if doubtful > 0u {
            atomicAdd(&ambiguous, doubtful);
        }
    }
}
