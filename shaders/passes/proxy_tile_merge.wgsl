// proxy_tile_merge: one thread a tile; boxes the smaller tiles within it.

#include "tile"

@group(0) @binding(0) var<uniform> level: TileLevel;
@group(0) @binding(1) var<storage, read> children: array<TileBounds>;
@group(0) @binding(2) var<storage, read_write> bounds: array<TileBounds>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if any(id.xy >= level.tiles) {
        return;
    }
    var positions = EMPTY_BOX;
    var normals = EMPTY_BOX;
    var anchor = vec3(0.0);
    var anchored = false;
    var thickness = 0.0;
    for (var i = 0u; i < TILE_FAN * TILE_FAN; i++) {
        let at = min(id.xy * TILE_FAN + vec2(i % TILE_FAN, i / TILE_FAN), level.child_tiles - 1u);
        let child = children[at.y * level.child_tiles.x + at.x];
        let solid = child.thickness >= 0.0;
        anchor = select(child.centre, anchor, anchored);
        anchored |= solid;
        positions = grown(positions, child.centre - child.reach, child.centre + child.reach, solid);
        normals = grown(normals, child.normal - child.normal_reach, child.normal + child.normal_reach, solid);
        let about_anchor = child.thickness + along_normals(child, child.centre - anchor);
        thickness = max(thickness, select(0.0, about_anchor, solid));
    }
    bounds[id.y * level.tiles.x + id.x] = bounds_from(positions, normals, anchor, thickness);
}
