// proxy_resolve: one thread for the 2×2×2 voxels between eight nodes. A marked voxel takes the exact
// distance in its mark, which is wiped; any other takes that to the nearest of the nodes' points.
//
// Unchecked: there are no loops, nodes are tested against the grid, and voxels against the
// slab, which `marks` covers.

#include "flood"

@group(0) @binding(0) var<uniform> slab: Slab;
@group(0) @binding(1) var<storage, read_write> marks: array<u32>;
@group(0) @binding(2) var points: texture_3d<u32>;
@group(0) @binding(3) var field_out: texture_storage_3d<r32float, write>;

// A marked voxel is √3/2 from a node with a true nearest point, so it cannot read more than this.
const MARKED = VOXEL_REACH + 1.9;
// The distance in voxels where the grid holds no surface.
const NOTHING = 1e15;

// The points of the four nodes from `low` to `high` in one layer.
fn layer(low: vec2<u32>, high: vec2<u32>, z: u32, origin: vec3<f32>) -> mat3x4<f32> {
    return points_from(
        textureLoad(points, vec3(low, z), 0),
        textureLoad(points, vec3(high.x, low.y, z), 0),
        textureLoad(points, vec3(low.x, high.y, z), 0),
        textureLoad(points, vec3(high, z), 0),
        origin,
    );
}

fn squared_lengths(points: mat3x4<f32>, less: vec3<f32>) -> vec4<f32> {
    let x = points[0] - less.x;
    let y = points[1] - less.y;
    let z = points[2] - less.z;
    return z * z + y * y + x * x;
}

fn resolve(first: vec3<u32>, which: vec3<u32>, near: mat3x4<f32>, far: mat3x4<f32>) {
    let voxel = first + which;
    if any(voxel >= vec3(slab.cells.xy, slab.end_layer)) || voxel.z < slab.first_layer {
        return;
    }
    let place = vec3<f32>(which) * slab.steps;
    let four = min(squared_lengths(near, place), squared_lengths(far, place));
    let steps = sqrt(min(min(four.x, four.y), min(four.z, four.w)));
    var voxels = select(steps / slab.steps, NOTHING, steps > 32768.0 * sqrt(3.0));
    if voxels < MARKED {
        let mark = marks[mark_index(slab, voxel)];
        if mark != 0u {
            marks[mark_index(slab, voxel)] = 0u;
            voxels = sqrt(bitcast<f32>(~mark));
        }
    }
    textureStore(field_out, voxel, vec4(voxels * slab.voxel));
}

@compute @workgroup_size(16, 4, 2)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let low = id + vec3(0u, 0u, slab.first_layer / 2u);
    let high = low + 1u;
    let first = 2u * low;
    if any(first >= slab.dims) {
        return;
    }
    let origin = (vec3<f32>(first) + POINT_MARGIN) * slab.steps;
    let near = layer(low.xy, high.xy, low.z, origin);
    let far = layer(low.xy, high.xy, high.z, origin);
    resolve(first, vec3(0, 0, 0), near, far);
    resolve(first, vec3(1, 0, 0), near, far);
    resolve(first, vec3(0, 1, 0), near, far);
    resolve(first, vec3(1, 1, 0), near, far);
    resolve(first, vec3(0, 0, 1), near, far);
    resolve(first, vec3(1, 0, 1), near, far);
    resolve(first, vec3(0, 1, 1), near, far);
    resolve(first, vec3(1, 1, 1), near, far);
}
