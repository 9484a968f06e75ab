// proxy_tile_bounds: one thread a tile; boxes its positions and normals.
//
// Unchecked: the loops have constant bounds, pixels are clamped to the frame, and `bounds` has an
// entry for each tile of the level.

#include "frame"
#include "tile"

@group(0) @binding(3) var<uniform> level: TileLevel;
@group(0) @binding(4) var<storage, read_write> bounds: array<TileBounds>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if any(id.xy >= level.tiles) {
        return;
    }
    let corner = id.xy * TILE + vec2(0u, level.first_row);
    var positions = EMPTY_BOX;
    var normals = EMPTY_BOX;
    var anchor = vec3(0.0);
    var anchored = false;
    var thickness = 0.0;
    for (var y = 0u; y < TILE; y++) {
        for (var x = 0u; x < TILE; x++) {
            let s = surface_at(within_frame(corner + vec2(x, y)));
            anchor = select(s.position, anchor, anchored);
            anchored |= s.solid;
            positions = grown(positions, s.position, s.position, s.solid);
            normals = grown(normals, s.normal, s.normal, s.solid);
            thickness = max(thickness, abs(dot(s.normal, s.position - anchor)));
        }
    }
    bounds[id.y * level.tiles.x + id.x] = bounds_from(positions, normals, anchor, thickness);
}
