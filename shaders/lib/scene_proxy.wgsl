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

struct SpGrid {
    // The lowest corner.
    origin: vec3<f32>,
    voxel: f32,
    dims: vec3<f32>,
}

// On a surface the blend of the eight voxels around reads up to √3/2 voxel, not 0. A step is that
// much shorter than the distance read, so no step crosses a surface.
const SP_SURFACE = 0.87;
// A reading under this many voxels is a hit. It is below 1.5 cos 45°, so that a ray with the usual
// bias leaves a surface within 45° of its normal.
const SP_HIT = 1.02;

fn spGridFrom(origin_voxel: vec4<f32>, dims: vec4<f32>) -> SpGrid {
    return SpGrid(origin_voxel.xyz, origin_voxel.w, dims.xyz);
}

// Whether `p` lies within the grid's box.
fn spInside(g: SpGrid, p: vec3<f32>) -> bool {
    let v = (p - g.origin) / g.voxel;
    return all(v >= vec3(0.0)) && all(v <= g.dims);
}

// The trilinear blend at `v`, in voxels from the lowest corner. Past the outermost centres it
// keeps their value.
fn spBlend(field: texture_3d<f32>, g: SpGrid, v: vec3<f32>) -> f32 {
    let at = clamp(v - 0.5, vec3(0.0), g.dims - 1.0);
    let lo = vec3<i32>(at);
    let hi = min(lo + 1, vec3<i32>(g.dims) - 1);
    let f = at - vec3<f32>(lo);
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
    let layer = mix(near, far, f.z);
    let row = mix(layer.xy, layer.zw, f.y);
    return mix(row.x, row.y, f.x);
}

// The distance from `p` to the nearest surface.
//
// Outside the grid it is a lower bound. The way to the box and the way on from there to a surface
// inside it meet at 90° or more, so the whole is at least their hypotenuse.
fn spDistance(field: texture_3d<f32>, g: SpGrid, p: vec3<f32>) -> f32 {
    let v = (p - g.origin) / g.voxel;
    let inside = spBlend(field, g, v);
    let gap = length(v - clamp(v, vec3(0.5), g.dims - 0.5)) * g.voxel;
    let outside = select(length(vec2(inside, gap)), inside + gap, inside < 0.0);
    return select(inside, outside, gap > 0.0);
}

// The unit direction in which the distance grows, or `fallback` where it has none: on an unsigned
// surface, or midway between two.
fn spNormal(field: texture_3d<f32>, g: SpGrid, p: vec3<f32>, fallback: vec3<f32>) -> vec3<f32> {
    // Far outside, a step of one voxel would be lost in rounding.
    let reach = max(g.voxel, 1e-3 * distance(p, g.origin + 0.5 * g.voxel * g.dims));
    var slope = vec3(0.0);
    for (var side = 0; side < 6; side++) {
        let toward = vec3<f32>(vec3(0, 1, 2) == vec3(side / 2)) * f32(1 - 2 * (side % 2));
        slope += toward * spDistance(field, g, p + toward * reach) / reach;
    }
    let size = length(slope);
    return select(fallback, slope / size, size > 1e-3);
}

// The first place from `start` to `end` along the ray that is about a voxel from a surface, or -1.
// Running out of steps counts as a hit. A step is at least 0.15 voxel long.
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
    let inverse = 1.0 / select(dir, vec3(1e-20), abs(dir) < vec3(1e-20));
    // The box is a little wider than the grid, for rays that run along a face.
    let to_low = (-0.01 - v) * inverse;
    let to_high = (g.dims + 0.01 - v) * inverse;
    let enter = min(to_low, to_high);
    let leave = max(to_low, to_high);
    let first = max(start / g.voxel, max(enter.x, max(enter.y, enter.z)));
    let span = min(end / g.voxel, min(leave.x, min(leave.y, leave.z))) - first;
    // Marching from the entry keeps small steps exact for a ray that starts far away.
    let entry = v + first * dir;
    var t = 0.0;
    for (var taken = 0; taken < steps && t <= span; taken++) {
        let reading = abs(spBlend(field, g, entry + t * dir)) / g.voxel;
        if reading < SP_HIT {
            break;
        }
        t += reading - SP_SURFACE;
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
    var t = spMarch(field, g, origin, dir, bias, range, steps);
    if t < 0.0 {
        return -1.0;
    }
    // The march stops a voxel short. Go on to the place where the ray comes closest.
    var least = abs(spDistance(field, g, origin + t * dir));
    var stride = least;
    for (var taken = 0; taken < 12; taken++) {
        let next = min(t + stride, range);
        let reading = abs(spDistance(field, g, origin + next * dir));
        let closer = reading < least - 1e-3 * g.voxel;
        t = select(t, next, closer);
        least = select(least, reading, closer);
        stride = select(0.5 * stride, reading, closer);
    }
    return t;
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
