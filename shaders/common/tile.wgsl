// What the tile passes hand on to each other.

// Pixels along the side of the smallest tile.
const TILE = 8u;
// Tiles along the side of the next larger one.
const TILE_FAN = 4u;

// Boxes around the positions and normals of a tile's surfaces.
struct TileBounds {
    centre: vec3<f32>,
    // The largest |n · (p - centre)|, which is 0 on any plane. Negative for an empty tile.
    thickness: f32,
    reach: vec3<f32>,
    normal: vec3<f32>,
    normal_reach: vec3<f32>,
}

// The far capsules of a tile, folded into one term:
// -ln(visibility) = dot((n, 1), terms * (p - centre, 1)).
struct TileFold {
    terms: mat4x4<f32>,
    centre: vec3<f32>,
    // The error that the capsules still in the tile's masks may share between them.
    allowance: f32,
}

// One size of tile over a band of rows, for a batch of capsules.
//
// A tile has a mask with one bit for each capsule. The words of a mask are shared among threads in
// slices, and each slice has a fold of its own.
struct TileLevel {
    tiles: vec2<u32>,
    // Of the next larger level; 0 if there is none.
    parent_tiles: vec2<u32>,
    // Of the next smaller level.
    child_tiles: vec2<u32>,
    first_row: u32,
    first_capsule: u32,
    capsules: u32,
    words: u32,
    slice_words: u32,
    parent_slice_words: u32,
    // What each capsule may add to the error, outright and as a share of its own occlusion.
    allowance: f32,
    relative_allowance: f32,
    fade: f32,
}

struct Box {
    low: vec3<f32>,
    high: vec3<f32>,
}

const EMPTY_BOX = Box(vec3(1e30), vec3(-1e30));

fn grown(box: Box, low: vec3<f32>, high: vec3<f32>, counts: bool) -> Box {
    return Box(select(box.low, min(box.low, low), counts), select(box.high, max(box.high, high), counts));
}

// The most that |n · offset| can be in a tile.
fn along_normals(tile: TileBounds, offset: vec3<f32>) -> f32 {
    return abs(dot(tile.normal, offset)) + dot(tile.normal_reach, abs(offset));
}

// Bounds from boxes, and from a thickness that was measured about `anchor`.
fn bounds_from(positions: Box, normals: Box, anchor: vec3<f32>, thickness: f32) -> TileBounds {
    var tile = TileBounds(
        0.5 * (positions.high + positions.low),
        -1.0,
        max(0.5 * (positions.high - positions.low), vec3(0.0)),
        0.5 * (normals.high + normals.low),
        max(0.5 * (normals.high - normals.low), vec3(0.0)),
    );
    let about_centre = min(thickness + along_normals(tile, anchor - tile.centre), length(tile.reach));
    tile.thickness = select(-1.0, about_centre, positions.low.x <= positions.high.x);
    return tile;
}
