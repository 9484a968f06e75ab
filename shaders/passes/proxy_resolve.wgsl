// proxy_resolve: one thread for a short column of voxels. A marked voxel takes the exact distance
// in its mark, which is wiped; any other takes that to the nearest point of the eight nodes around.
//
// That can overstate, where a surface is nearest to the voxel but to none of its nodes. Since
// d(p)² - |p|² is concave, blending the nodes' d² - |node - voxel|² bounds the voxel's d² from below.
// A distance far above that bound is lowered towards it.
//
// Unchecked: the loop has a constant bound, and voxels are tested against the slab, which `marks`
// covers. Every voxel has its eight nodes.

#include "flood"

@group(0) @binding(0) var<uniform> slab: Slab;
@group(0) @binding(1) var<storage, read_write> marks: array<u32>;
@group(0) @binding(2) var points: texture_3d<u32>;
@group(0) @binding(3) var field_out: texture_storage_3d<r32float, write>;

// A marked voxel is √3/2 from a node with a true nearest point, so it reads at most its reach plus
// √3. The rest is for rounding, which the host keeps to a few hundredths.
const MARKED = VOXEL_REACH + 2.5;
// The distance in voxels where the grid holds no surface.
const NOTHING = 1e15;

// The layers of nodes that a thread moves through, with two voxels for each.
const RUN = 8u;
// How many voxels a distance may lie above its lower bound.
const LEEWAY = 0.78;

// The points of four nodes in one layer, seen from a column's first voxel.
struct Layer {
    squared_aside: vec4<f32>,
    height: vec4<f32>,
    // The blend of the nodes' own squared distances.
    blend: f32,
}

fn layer_at(first: vec3<u32>, z: u32) -> Layer {
    let low = vec3(first.xy / 2u, z);
    let way = points_from(
        textureLoad(points, low, 0),
        textureLoad(points, low + vec3(1u, 0u, 0u), 0),
        textureLoad(points, low + vec3(0u, 1u, 0u), 0),
        textureLoad(points, low + vec3(1u, 1u, 0u), 0),
        (vec3<f32>(first) + POINT_MARGIN) * slab.steps,
    );
    // The voxel is half a voxel or one and a half past the lower node.
    let past = vec2<f32>(first.xy % 2u) + 0.5;
    let x = way[0] + (past.x - vec4(0.0, 2.0, 0.0, 2.0)) * slab.steps;
    let y = way[1] + (past.y - vec4(0.0, 0.0, 2.0, 2.0)) * slab.steps;
    let up = way[2] + (f32(first.z) + 0.5 - 2.0 * f32(z)) * slab.steps;
    let weights = 0.25 * vec2(2.0 - past.x, past.x).xyxy * vec2(2.0 - past.y, past.y).xxyy;
    return Layer(way[0] * way[0] + way[1] * way[1], way[2], dot(weights, x * x + y * y + up * up));
}

fn squared_distances(layer: Layer, up: u32) -> vec4<f32> {
    let height = layer.height - f32(up) * slab.steps;
    return height * height + layer.squared_aside;
}

fn resolve(first: vec3<u32>, up: u32, below: Layer, above: Layer) {
    let voxel = first + vec3(0u, 0u, up);
    if voxel.z >= slab.end_layer || voxel.z < slab.first_layer {
        return;
    }
    let four = min(squared_distances(below, up), squared_distances(above, up));
    let steps = sqrt(min(min(four.x, four.y), min(four.z, four.w)));
    let blend = mix(below.blend, above.blend, 0.25 + 0.5 * f32(up % 2u)) / (slab.steps * slab.steps);
    let least = sqrt(max(blend - 2.25, VOXEL_REACH * VOXEL_REACH));
    let lowered = steps / slab.steps - clamp(steps / slab.steps - least - LEEWAY, 0.0, slab.most_lowering);
    var voxels = select(lowered, NOTHING, steps > 32768.0 * sqrt(3.0));
    if voxels < MARKED {
        let mark = marks[mark_index(slab, voxel)];
        if mark != 0u {
            marks[mark_index(slab, voxel)] = 0u;
            voxels = sqrt(bitcast<f32>(~mark));
        }
    }
    textureStore(field_out, voxel, vec4(voxels * slab.voxel));
}

@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let first = vec3(id.xy, 2u * (slab.first_layer / 2u + RUN * id.z));
    if any(first >= slab.dims) {
        return;
    }
    var below = layer_at(first, first.z / 2u);
    for (var up = 0u; up < 2u * RUN && first.z + up < slab.end_layer; up += 2u) {
        let above = layer_at(first, (first.z + up) / 2u + 1u);
        resolve(first, up, below, above);
        resolve(first, up + 1u, below, above);
        below = above;
    }
}
