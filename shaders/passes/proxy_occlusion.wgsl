// proxy_occlusion: one thread for four pixels of a tile; multiplies the tile's folded term by what
// survives each capsule left in its masks, then darkens the pixel as far as it is lit.
//
// The host declares:
//   Target    the type of `occlusion_out`
//   WRITES    WRITES_FRAME, WRITES_TERMS or WRITES_VISIBILITY
//   FADES     whether there is a fade distance
//   CARRIES   whether `carried` and `shadow` hold the results of earlier passes
//
// Unchecked: the loops run over the words of a mask and clear one bit a turn. Only the bits of
// existing capsules are ever set. Tiles are tested against the level and pixels against the frame,
// whose size the host has compared with each texture's; the two optional planes are clamped.

#include "frame"
#include "shape"
#include "tile"
#include "far_sphere"
#include "capsule_occlusion"
#include "gbuffer_material"

// The darkened colour.
const WRITES_FRAME = 0;
// Visibility, then the multiplier.
const WRITES_TERMS = 1;
// Visibility for a later pass to carry on from.
const WRITES_VISIBILITY = 2;

@group(0) @binding(3) var scene_color: texture_2d<f32>;
@group(0) @binding(4) var scene_material: texture_2d<u32>;
@group(0) @binding(5) var<uniform> level: TileLevel;
@group(0) @binding(6) var<storage, read> shapes: array<Capsule>;
@group(0) @binding(7) var<storage, read> folds: array<TileFold>;
@group(0) @binding(8) var<storage, read> masks: array<vec2<u32>>;
@group(0) @binding(9) var carried: texture_2d<f32>;
@group(0) @binding(10) var shadow: texture_2d<f32>;
@group(0) @binding(11) var occlusion_out: Target;

// Four vectors; the columns are their x, y and z.
alias Four = mat3x4<f32>;

fn dots(a: Four, b: Four) -> vec4<f32> {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

// The nearest sphere of a capsule, seen from four points.
struct Spheres {
    offset: Four,
    radius: vec4<f32>,
}

fn nearest_spheres(shape: Capsule, p: Four) -> Spheres {
    let to_a = Four(shape.a.x - p[0], shape.a.y - p[1], shape.a.z - p[2]);
    let t = saturate(to_a * (shape.axis / -max(dot(shape.axis, shape.axis), 1e-30)));
    return Spheres(
        to_a + Four(t * shape.axis.x, t * shape.axis.y, t * shape.axis.z),
        shape.radius + t * shape.taper,
    );
}

fn faded(occlusion: vec4<f32>, spheres: Spheres) -> vec4<f32> {
    if !FADES {
        return occlusion;
    }
    let gap = sqrt(dots(spheres.offset, spheres.offset)) - spheres.radius;
    return occlusion * vec4(fade_weight(gap.x), fade_weight(gap.y), fade_weight(gap.z), fade_weight(gap.w));
}

fn far_occlusion(spheres: Spheres, n: Four) -> vec4<f32> {
    let inverse_distance = inverseSqrt(dots(spheres.offset, spheres.offset));
    let s = spheres.radius * inverse_distance;
    return s * s * inverse_distance * far_height(dots(spheres.offset, n), spheres.radius);
}

// lavapipe runs a loop's body once even when no thread needs it, so this one is kept short: a turn
// does one point, and a mask of points keeps the compiler from unrolling it.
fn exact_occlusion(spheres: Spheres, n: Four, points: u32) -> vec4<f32> {
    var occlusion = vec4(0.0);
    for (var left = points; left != 0u; left &= left - 1u) {
        let pick = vec4<f32>(vec4(left & (0u - left)) == vec4(1u, 2u, 4u, 8u));
        occlusion += pick * co_sphere(vec3(0.0), pick * n, pick * spheres.offset, dot(pick, spheres.radius));
    }
    return occlusion;
}

// A capsule so far off that only the normals differ among the points.
fn occlusion_from(centre: vec3<f32>, shape: Capsule, n: Four) -> vec4<f32> {
    let t = saturate(dot(centre - shape.a, shape.axis) / max(dot(shape.axis, shape.axis), 1e-30));
    let offset = shape.a + t * shape.axis - centre;
    let inverse_distance = inverseSqrt(dot(offset, offset));
    let s = (shape.radius + t * shape.taper) * inverse_distance;
    return max(n * (offset * (s * s * inverse_distance)), vec4(0.0));
}

// What survives the capsules in a tile's masks.
fn surviving(tile: u32, centre: vec3<f32>, p: Four, n: Four, solid: u32) -> vec4<f32> {
    var visibility = vec4(1.0);
    for (var word = 0u; word < level.words; word++) {
        var both = masks[word * level.tiles.x * level.tiles.y + tile];
        while (both.x | both.y) == 0u && word + 1u < level.words {
            word++;
            both = masks[word * level.tiles.x * level.tiles.y + tile];
        }
        let first = level.first_capsule + 32u * word;
        for (var bits = both.x & both.y; bits != 0u; bits &= bits - 1u) {
            visibility -= visibility * occlusion_from(centre, shapes[first + firstTrailingBit(bits)], n);
        }
        for (var bits = both.x & ~both.y; bits != 0u; bits &= bits - 1u) {
            let spheres = nearest_spheres(shapes[first + firstTrailingBit(bits)], p);
            visibility -= visibility * faded(far_occlusion(spheres, n), spheres);
        }
        for (var bits = both.y & ~both.x; bits != 0u; bits &= bits - 1u) {
            let spheres = nearest_spheres(shapes[first + firstTrailingBit(bits)], p);
            visibility -= visibility * faded(exact_occlusion(spheres, n, solid), spheres);
        }
    }
    return visibility;
}

fn optional(plane: texture_2d<f32>, pixel: vec2<u32>) -> f32 {
    return textureLoad(plane, min(pixel, textureDimensions(plane) - 1u), 0).x;
}

fn finish(pixel: vec2<u32>, surface: Surface, fold: TileFold, survived: f32) {
    let folded = dot(vec4(surface.normal, 1.0), fold.terms * vec4(surface.position - fold.centre, 1.0));
    var visibility = select(1.0, saturate(survived) * exp(-max(folded, 0.0)), surface.solid);
    let at = within_frame(pixel);
    var unshadowed = 1.0;
    if CARRIES {
        visibility *= optional(carried, at);
        unshadowed = mix(1.0, optional(shadow, at), frame.shadowing);
    }
    var result = vec4(visibility);
    if WRITES != WRITES_VISIBILITY {
        visibility = max(visibility, frame.floor);
        let color = textureLoad(scene_color, min(at, textureDimensions(scene_color) - 1u), 0);
        let material_at = vec2<i32>(min(at, textureDimensions(scene_material) - 1u));
        let lit = co_lit(color.rgb, zero_gbuffer_base_color(scene_material, material_at), frame.full_light);
        let multiplier = co_multiplier(visibility * unshadowed, lit, frame.strength, frame.gate);
        let darkened = vec4(color.rgb * multiplier, color.a);
        result = select(vec4(visibility, multiplier, 0.0, 0.0), darkened, WRITES == WRITES_FRAME);
    }
    if all(pixel < frame.size) {
        textureStore(occlusion_out, pixel, result);
    }
}

// Sixteen threads a tile, in two rows of eight, and four tiles side by side a group.
@compute @workgroup_size(8, 2, 4)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_id) thread: vec3<u32>) {
    let at = vec2(group.x * 4u + thread.z, group.y);
    if at.x >= level.tiles.x {
        return;
    }
    let tile = at.y * level.tiles.x + at.x;
    let top = at * TILE + thread.xy + vec2(0u, level.first_row);
    let down = vec2(0u, 2u);
    let a = surface_at(within_frame(top));
    let b = surface_at(within_frame(top + down));
    let c = surface_at(within_frame(top + 2u * down));
    let d = surface_at(within_frame(top + 3u * down));
    let p = transpose(mat4x3(a.position, b.position, c.position, d.position));
    let n = transpose(mat4x3(a.normal, b.normal, c.normal, d.normal));
    let solid = u32(a.solid) + 2u * u32(b.solid) + 4u * u32(c.solid) + 8u * u32(d.solid);
    let fold = folds[tile];
    let survived = surviving(tile, fold.centre, p, n, solid);
    finish(top, a, fold, survived.x);
    finish(top + down, b, fold, survived.y);
    finish(top + 2u * down, c, fold, survived.z);
    finish(top + 3u * down, d, fold, survived.w);
}
