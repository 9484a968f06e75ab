// proxy_tile_bounds: four threads a tile; boxes its positions and normals. They take interleaved
// pixels, so that each of their loads falls in one cache line.
//
// Unchecked: the loops have constant bounds, pixels are clamped to the frame, and `bounds` has an
// entry for each tile of the level.

#include "frame"
#include "tile"

@group(0) @binding(3) var<uniform> level: TileLevel;
@group(0) @binding(4) var<storage, read_write> bounds: array<TileBounds>;

struct Part {
    positions: Box,
    normals: Box,
    anchor: vec3<f32>,
    thickness: f32,
}

var<workgroup> parts: array<Part, 64>;

// The group is one row, because lavapipe fills its vectors only along x.
@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let id = vec3(thread % 4u, thread / 4u % 4u, thread / 16u);
    let tile = group.xy * 4u + id.yz;
    let corner = tile * TILE + vec2(id.x % 2u, id.x / 2u + level.first_row);
    var positions = EMPTY_BOX;
    var normals = EMPTY_BOX;
    var anchor = vec3(0.0);
    var anchored = false;
    var thickness = 0.0;
    for (var y = 0u; y < TILE; y += 2u) {
        for (var x = 0u; x < TILE; x += 2u) {
            let s = surface_at(within_frame(corner + vec2(x, y)));
            anchor = select(s.position, anchor, anchored);
            anchored |= s.solid;
            positions = grown(positions, s.position, s.position, s.solid);
            normals = grown(normals, s.normal, s.normal, s.solid);
            thickness = max(thickness, abs(dot(s.normal, s.position - anchor)));
        }
    }
    if id.x != 0u {
        parts[thread] = Part(positions, normals, anchor, thickness);
    }
    workgroupBarrier();
    if id.x != 0u || any(tile >= level.tiles) {
        return;
    }
    for (var other = 1u; other < 4u; other++) {
        let part = parts[thread + other];
        let solid = part.positions.low.x <= part.positions.high.x;
        anchor = select(part.anchor, anchor, anchored);
        anchored |= solid;
        positions = grown(positions, part.positions.low, part.positions.high, solid);
        normals = grown(normals, part.normals.low, part.normals.high, solid);
        let lean = along_normals(bounds_from(part.positions, part.normals, part.anchor, 0.0), part.anchor - anchor);
        thickness = max(thickness, select(0.0, part.thickness + lean, solid));
    }
    bounds[tile.y * level.tiles.x + tile.x] = bounds_from(positions, normals, anchor, thickness);
}
