// A tree of boxes over the scene's triangles, which lie sorted along a Hilbert curve.
//
// Level 0 has a node for each triangle, and node i of a level holds nodes 4i to 4i + 3 of the level
// below, so no links are stored. Records lie in textures, which hold more than a default binding:
//
//   triangles  (origin, base), (along, apex.x), (across, apex.y)
//   boxes      (lowest corner, 0), (highest corner, 0)
//   dipoles    (centroid, radius about it), (the sum of the normals, each as long as its area, area)

struct TreeStep {
    // The grid, in voxels.
    dims: vec3<u32>,
    triangles: u32,
    instances: u32,
    // The level, or the round of the sort, that a dispatch works on.
    level: u32,
    // Whether the fit gives the triangles of sheets no area.
    drops_sheets: u32,
}

// A sort entry is (low word, high word), with the triangle's number in its lowest bits.
const NUMBER_BITS = 26u;

fn nodes_in(triangles: u32, level: u32) -> u32 {
    return ((triangles - 1u) >> (2u * level)) + 1u;
}

// Levels lie one after another. This sums a quarter, a sixteenth and so on, with a record to spare.
fn level_start(triangles: u32, level: u32) -> u32 {
    return 4u * (triangles - (triangles >> (2u * level))) / 3u + level;
}

// Where the first of a record's texels lies. A row holds 2,048 records.
fn record_at(record: u32, texels: u32) -> vec2<u32> {
    return vec2(record % 2048u * texels, record / 2048u);
}

const SECOND = vec2(1u, 0u);
const THIRD = vec2(2u, 0u);
