// scene_proxy: reading a distance field.
//
//   let g = spGridFrom(params[0], params[1]);
//   let d = spDistance(field, g, p);
//   let n = spNormal(field, g, p, vec3(0.0, 1.0, 0.0));
//   let t = spTrace(field, g, p, n, 50.0, g.voxel * 1.5, 128);
//   let hidden = spOccluded(field, g, a, b, g.voxel * 1.5, 128);
//
// The field is a `texture_3d<f32>` of world-space distances at voxel centres, signed or not. It is
// read with `textureLoad`, so it needs no sampler and no filterable format.
//
// `p` is a position in the space of the grid's origin. `v` is one in voxels from the lowest corner.

struct SpGrid {
    // The lowest corner.
    origin: vec3<f32>,
    voxel: f32,
    dims: vec3<f32>,
}

// The eight voxels around a position, and its place among them.
struct SpCell {
    near: vec4<f32>,
    far: vec4<f32>,
    // From 0 to 1, or up to a half past that between the outermost centres and the grid's faces.
    at: vec3<f32>,
}

// At d voxels from a surface the blend of the eight voxels around reads at most sqrt(d² + 3/4), so
// up to √3/2 on the surface itself. A step is that much shorter than the reading.
const SP_SURFACE = 0.87;
// A reading under this is a hit. It is below 1.5 cos 45°, so that a ray with the usual bias leaves
// a surface within 45° of its normal.
const SP_HIT = 0.98;
// A reading that is no hit has sqrt(SP_HIT² - 3/4) = 0.46 voxel of free space around it.
const SP_LEAST_STEP = 0.4;

fn spGridFrom(origin_voxel: vec4<f32>, dims: vec4<f32>) -> SpGrid {
    return SpGrid(origin_voxel.xyz, origin_voxel.w, dims.xyz);
}

// Whether `p` lies within the grid's box.
fn spInside(g: SpGrid, p: vec3<f32>) -> bool {
    let v = (p - g.origin) / g.voxel;
    return all(v >= vec3(0.0)) && all(v <= g.dims);
}

// Enough steps for any ray to cross the whole grid.
fn spSteps(g: SpGrid) -> i32 {
    return i32(length(g.dims) / SP_LEAST_STEP) + 2;
}

fn spCell(field: texture_3d<f32>, g: SpGrid, v: vec3<f32>) -> SpCell {
    let lo = vec3<i32>(max(min(v - 0.5, g.dims - 2.0), vec3(0.0)));
    let hi = min(lo + 1, vec3<i32>(g.dims) - 1);
    let near = vec4(
        textureLoad(field, lo, 0).x,
        textureLoad(field, vec3(hi.x, lo.y, lo.z), 0).x,
        textureLoad(field, vec3(lo.x, hi.y, lo.z), 0).x,
        textureLoad(field, vec3(hi.x, hi.y, lo.z), 0).x,
    );
    let far = vec4(
        textureLoad(field, vec3(lo.x, lo.y, hi.z), 0).x,
        textureLoad(field, vec3(hi.x, lo.y, hi.z), 0).x,
        textureLoad(field, vec3(lo.x, hi.y, hi.z), 0).x,
        textureLoad(field, hi, 0).x,
    );
    return SpCell(near, far, v - 0.5 - vec3<f32>(lo));
}

// Written out, because `mix` need not return either end exactly.
fn spBlend(near: vec4<f32>, far: vec4<f32>, at: vec3<f32>) -> f32 {
    let layer = near * (1.0 - at.z) + far * at.z;
    let row = layer.xy * (1.0 - at.y) + layer.zw * at.y;
    return row.x * (1.0 - at.x) + row.y * at.x;
}

// The distance at `v`, which lies within the grid's box. The slope carries on to the box's faces.
fn spSample(field: texture_3d<f32>, g: SpGrid, v: vec3<f32>) -> f32 {
    let cell = spCell(field, g, v);
    let value = spBlend(cell.near, cell.far, cell.at);
    let size = spBlend(abs(cell.near), abs(cell.far), cell.at);
    // Across a hole in a mesh the sign jumps far from any surface. A blend would invent one there.
    let kept = select(value, select(size, -size, value < 0.0), size > g.voxel);
    return select(max(value, 0.0), kept, any(min(cell.near, cell.far) < vec4(0.0)));
}

// What a ray reads at `v`: the distance without its sign, in voxels.
fn spReading(field: texture_3d<f32>, g: SpGrid, v: vec3<f32>) -> f32 {
    let cell = spCell(field, g, v);
    return spBlend(abs(cell.near), abs(cell.far), saturate(cell.at)) / g.voxel;
}

// The distance from `p` to the nearest surface.
//
// Outside the grid it is a lower bound. The way to the box and the way on from there to a surface
// inside it meet at 90° or more, so the whole is at least their hypotenuse.
fn spDistance(field: texture_3d<f32>, g: SpGrid, p: vec3<f32>) -> f32 {
    let offset = p - g.origin;
    let within = clamp(offset, vec3(0.0), g.dims * g.voxel);
    let inside = spSample(field, g, within / g.voxel);
    let gap = distance(offset, within);
    let outside = select(length(vec2(inside, gap)), inside + gap, inside < 0.0);
    return select(inside, outside, gap > 0.0);
}

// The unit direction in which the distance grows, or `fallback` where it has none: on an unsigned
// surface, or midway between two.
fn spNormal(field: texture_3d<f32>, g: SpGrid, p: vec3<f32>, fallback: vec3<f32>) -> vec3<f32> {
    // Far outside, a step of one voxel would be lost in rounding.
    let reach = max(g.voxel, 5e-4 * distance(p, g.origin + 0.5 * g.voxel * g.dims));
    var slope = vec3(0.0);
    for (var side = 0; side < 6; side++) {
        let toward = vec3<f32>(vec3(0, 1, 2) == vec3(side / 2)) * f32(1 - 2 * (side % 2));
        slope += toward * spDistance(field, g, p + toward * reach) / reach;
    }
    let size = length(slope);
    return select(fallback, slope / size, size > 2e-3);
}

// Where the line through `v` enters and leaves the grid's box, in lengths of `dir`.
fn spCrossing(g: SpGrid, v: vec3<f32>, dir: vec3<f32>) -> vec2<f32> {
    let inverse = 1.0 / select(dir, vec3(1e-12), abs(dir) < vec3(1e-12));
    // The box is a little wider than the grid, for surfaces and rays that lie in a face.
    let to_low = (-0.01 - v) * inverse;
    let to_high = (g.dims + 0.01 - v) * inverse;
    let enter = min(to_low, to_high);
    let leave = max(to_low, to_high);
    return vec2(max(enter.x, max(enter.y, enter.z)), min(leave.x, min(leave.y, leave.z)));
}

// The first place from `start` to `end` along the ray that is about a voxel from a surface, or -1.
// Running out of steps counts as a hit.
fn spMarch(
    field: texture_3d<f32>,
    g: SpGrid,
    origin: vec3<f32>,
    dir: vec3<f32>,
    start: f32,
    end: f32,
    steps: i32,
) -> f32 {
    let v = (origin - g.origin) / g.voxel;
    let crossing = spCrossing(g, v, dir);
    let first = max(start / g.voxel, crossing.x);
    let span = min(end / g.voxel, crossing.y) - first;
    // Marching from the entry keeps small steps exact for a ray that starts far away.
    let entry = v + first * dir;
    var t = 0.0;
    for (var taken = 0; taken < steps && t <= span; taken++) {
        let reading = spReading(field, g, entry + t * dir);
        if reading < SP_HIT {
            break;
        }
        t += max(reading - SP_SURFACE, SP_LEAST_STEP);
    }
    return select(-1.0, (first + t) * g.voxel, t <= span);
}

// The distance along the unit vector `dir` to the first surface between `bias` and `range`, or -1.
fn spTrace(
    field: texture_3d<f32>,
    g: SpGrid,
    origin: vec3<f32>,
    dir: vec3<f32>,
    range: f32,
    bias: f32,
    steps: i32,
) -> f32 {
    let t = spMarch(field, g, origin, dir, bias, range, steps);
    if t < 0.0 {
        return -1.0;
    }
    // The march stops up to a voxel short. The rate at which the distance fell over the last voxel
    // gives the rest of the way. A shallow ray is not trusted that far: it might cross a wall.
    let left = abs(spDistance(field, g, origin + t * dir));
    let rate = (abs(spDistance(field, g, origin + (t - g.voxel) * dir)) - left) / g.voxel;
    let arrival = min(t + min(left, g.voxel) / clamp(rate, 0.6, 1.0), range);
    return select(t, arrival, abs(spDistance(field, g, origin + arrival * dir)) < left);
}

// Whether a surface lies between `a` and `b`, more than `bias` from both.
fn spOccluded(
    field: texture_3d<f32>,
    g: SpGrid,
    a: vec3<f32>,
    b: vec3<f32>,
    bias: f32,
    steps: i32,
) -> bool {
    let span = distance(a, b);
    return span > 2.0 * bias && spMarch(field, g, a, (b - a) / span, bias, span - bias, steps) >= 0.0;
}
