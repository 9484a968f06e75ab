// What the passes of the default build share.
//
// The flood runs on nodes, at the corners of each 2×2×2 voxels, so that eight surround every voxel.
// A node holds the nearest point on a surface that it has heard of, in fixed point.

// A run of layers of voxels or of nodes, whose marks fit one buffer.
struct Slab {
    // The whole grid, in voxels.
    dims: vec3<u32>,
    voxel: f32,
    // The whole grid, in the slab's own cells.
    cells: vec3<u32>,
    // Fixed-point steps in a voxel.
    steps: f32,
    first_layer: u32,
    end_layer: u32,
    holds_nodes: u32,
    // The most voxels by which proxy_resolve may understate a distance.
    most_lowering: f32,
}

// Nodes this many nodes from a triangle are marked. It passes √3, so that a speck in front of a
// wall is some node's nearest surface unless it is within two thirds of a voxel of the wall.
const NODE_REACH = 1.75;
// Voxels this near a triangle are marked, and get exact distances.
const VOXEL_REACH = 1.25;
// A node's mark holds the way to the surface in this many steps a cell, from 128.
const MARK_STEPS = 127.0 / NODE_REACH;
// Fixed point counts from this many voxels below the first centre, to take in the reach of a node.
const POINT_MARGIN = 4.0;
// Real points use less than half of the range, so this one is farther from every node than any.
const NO_POINT = vec4(65535u);

fn mark_index(slab: Slab, cell: vec3<u32>) -> u32 {
    return ((cell.z - slab.first_layer) * slab.cells.y + cell.y) * slab.cells.x + cell.x;
}

// Where a node lies, in fixed-point steps.
fn node_place(node: vec3<f32>, steps: f32) -> vec3<f32> {
    return (2.0 * node - 0.5 + POINT_MARGIN) * steps;
}

// Four fixed-point coordinates less `origin`. Setting the exponent is quicker than converting.
fn coordinates(fixed: vec4<u32>, origin: f32) -> vec4<f32> {
    return bitcast<vec4<f32>>(fixed | vec4(0x4b000000u)) - (8388608.0 + round(origin));
}

// Four points less `origin`, as their x, their y and their z.
fn points_from(a: vec4<u32>, b: vec4<u32>, c: vec4<u32>, d: vec4<u32>, origin: vec3<f32>) -> mat3x4<f32> {
    return mat3x4(
        coordinates(vec4(a.x, b.x, c.x, d.x), origin.x),
        coordinates(vec4(a.y, b.y, c.y, d.y), origin.y),
        coordinates(vec4(a.z, b.z, c.z, d.z), origin.z),
    );
}
