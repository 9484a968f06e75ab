// proxy_exact: replaces the flood's distances by those to the nearest triangles. Each of the
// flood's is the distance to some point on a surface, so no box beyond it needs opening.
//
// Unchecked: a walk moves on by a node or more each turn and stops at the last triangle, so it reads
// only the tree's records. Voxels are tested against the grid, and `stragglers` has room for every
// block of a dispatch. The only divisors are the counts of bricks, which are at least 1.

#include "walk"

@group(0) @binding(5) var field: texture_storage_3d<r32float, read_write>;

// The flood's points are rounded, by less than this many voxels.
const ROUNDING = 0.1;

// The square of a bound; 0 for a voxel past the grid, for which nothing then opens.
fn bound(voxel: vec3<u32>) -> f32 {
    let voxels = textureLoad(field, min(voxel, walk.dims - 1u)).x / walk.voxel + ROUNDING;
    return select(0.0, voxels * voxels, all(voxel < walk.dims));
}

fn bounds(voxel: vec3<u32>) -> vec4<f32> {
    return vec4(bound(voxel), bound(voxel + point_of(1u)), bound(voxel + point_of(2u)), bound(voxel + point_of(3u)));
}

fn begin(block: u32) {
    let voxel = voxel_of(block);
    corner = vec3<f32>(voxel);
    values = mat2x4(bounds(voxel), bounds(voxel + point_of(4u)));
}

fn opens(at: Node, counts: bool) -> bool {
    let low = textureLoad(boxes, record_of(at), 0).xyz - corner;
    let high = corner - textureLoad(boxes, record_of(at) + SECOND, 0).xyz;
    let first = max(max(low, high), vec3(0.0));
    let second = max(max(low - 1.0, high + 1.0), vec3(0.0));
    let x = vec2(first.x, second.x).xyxy;
    let y = vec2(first.y, second.y).xxyy;
    let flat = x * x + y * y;
    return any((flat + first.z * first.z < values[0]) | (flat + second.z * second.z < values[1]));
}

fn squared_distances(t: Triangle, layer: f32) -> vec4<f32> {
    let p = layer_in(t, layer, 1.0);
    let gap = gaps(t, p[0], p[1]);
    return gap[0] * gap[0] + gap[1] * gap[1] + p[2] * p[2];
}

fn visit(t: Triangle) {
    values = mat2x4(min(values[0], squared_distances(t, 0.0)), min(values[1], squared_distances(t, 1.0)));
}

fn merged(a: vec4<f32>, b: vec4<f32>) -> vec4<f32> {
    return min(a, b);
}

fn store(voxel: vec3<u32>, squared: f32) {
    if all(voxel < walk.dims) {
        textureStore(field, voxel, vec4(sqrt(squared) * walk.voxel));
    }
}

fn store_layer(voxel: vec3<u32>, squared: vec4<f32>) {
    store(voxel, squared.x);
    store(voxel + point_of(1u), squared.y);
    store(voxel + point_of(2u), squared.z);
    store(voxel + point_of(3u), squared.w);
}

// What an unfinished walk has found is a better bound for the next.
fn finish(block: u32, is_whole: bool) {
    store_layer(vec3<u32>(corner), values[0]);
    store_layer(vec3<u32>(corner) + point_of(4u), values[1]);
}
