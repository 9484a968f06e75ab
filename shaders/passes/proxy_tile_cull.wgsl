// proxy_tile_cull: one thread a tile and slice of capsules; takes over what the larger tile left,
// and drops each capsule, folds it into the tile's term, or leaves it for smaller tiles and pixels.
//
// Errors are measured in L = -ln(visibility), which is a sum over capsules. Each capsule may err
// by a share ε of its own part of L, plus its share of an allowance B; what it does not use passes
// to those that are left. So the visibility errs by at most exp(-L) (ε L + B), however many
// capsules there are.
//
// Unchecked: the loops run over the words of a mask and clear one bit a turn. Only the bits of
// existing capsules are ever set, and the buffers are sized for the level and its parent.
// `slice_words` and `parent_slice_words` are at least 1.

#include "tile"
#include "far_sphere"
#include "shape"

@group(0) @binding(0) var<uniform> level: TileLevel;
@group(0) @binding(1) var<storage, read> shapes: array<Capsule>;
@group(0) @binding(2) var<storage, read> bounds: array<TileBounds>;
@group(0) @binding(3) var<storage, read> parent_folds: array<TileFold>;
@group(0) @binding(4) var<storage, read> parent_masks: array<vec2<u32>>;
@group(0) @binding(5) var<storage, read_write> folds: array<TileFold>;
// A bit in x alone asks for `far_sphere`, in y alone for the exact term, and in both for the view
// from the tile's centre.
@group(0) @binding(6) var<storage, read_write> masks: array<vec2<u32>>;

// No one capsule errs by more, so that a few capsules show no steps between tiles.
const LARGEST_ERROR = 4e-4;
const NEVER = 1e30;

// The ways to treat a capsule, each with a bound on its error over the whole tile.
struct Choices {
    drop_error: f32,
    fold_error: f32,
    centre_error: f32,
    far_error: f32,
    // The least that the capsule occludes anywhere in the tile.
    least: f32,
    terms: mat4x4<f32>,
}

// F = w(p) H(n · d(p)), with d the way from p to the nearest point of the axis and w = r² / |d|³.
// The fold is its expansion to first order in p about the tile's centre, with H replaced by its
// tangent, so that it is linear in n.
fn weigh(tile: TileBounds, shape: Capsule) -> Choices {
    // The nearest point of the axis, how far it slides across the tile, and by how much a linear
    // model of that slide overshoots where it stops at an end.
    let inverse_length2 = 1.0 / max(dot(shape.axis, shape.axis), 1e-30);
    let free = dot(tile.centre - shape.a, shape.axis) * inverse_length2;
    let spread = dot(tile.reach, abs(shape.axis)) * inverse_length2;
    let t = saturate(free);
    let slide = max(t - saturate(free - spread), saturate(free + spread) - t);
    let on_side = (free > 0.0) & (free < 1.0);
    let overshoot = select(slide, max(spread - min(t, 1.0 - t), 0.0), on_side);

    let d = shape.a + t * shape.axis - tile.centre;
    let inverse_distance = inverseSqrt(max(dot(d, d), 1e-36));
    let toward = d * inverse_distance;
    let centre_distance = dot(d, toward);
    let reach = length(tile.reach);
    let radius = shape.radius + t * shape.taper;
    let radius_change = abs(shape.taper) * slide;
    let widest = radius + radius_change;
    let thinnest = max(radius - radius_change, 0.0);
    // The distance to a segment is convex, so its tangent bounds it from below.
    let nearest = centre_distance - dot(tile.reach, abs(toward));
    let farthest = centre_distance + reach;
    let inverse_nearest = 1.0 / max(nearest, widest);
    let s = widest * inverse_nearest;

    // The height of that point over the tangent plane: H at its lowest, middle and highest.
    let tilt = along_normals(tile, shape.axis);
    let moved = tile.thickness + tilt * slide;
    let h = dot(tile.normal, d);
    let swing = dot(tile.normal_reach, abs(d)) + moved;
    let heights = far_height(vec4(h - swing, h, h + swing, h + swing), vec4(vec3(radius), widest));
    let slope = far_height_slope(h, radius);

    let most_weight = s * s * inverse_nearest;
    let most = most_weight * heights.w;
    let least_ratio = thinnest / farthest;
    let least = least_ratio * least_ratio / farthest * max(heights.x - 0.22 * radius_change, 0.0);
    let model_error = select(select(NEVER, far_error(s), s < 0.5), 0.0, h - swing >= widest);

    let bend = max(heights.x + slope * swing, heights.z - slope * swing) - heights.y;
    let size = reach * inverse_nearest;
    let expansion_error = most_weight * (
        abs(bend) + tilt * overshoot
        + 6.0 * size * size * (heights.y + slope * swing)
        + 3.0 * size * slope * (moved + tilt * overshoot)
        + radius_change * (2.0 * heights.w / widest + 0.22)
    );
    let logarithm_error = 0.57 * (most - least) * (most - least);

    // -ln(1 - F) as its tangent at the centre's F, which is at most 1/16 for a fold.
    let ratio = radius * inverse_distance;
    let weight = ratio * ratio * inverse_distance;
    let f = weight * heights.y;
    let gain = weight / (1.0 - f);
    let value = gain * vec4(slope * d, heights.y - slope * h);
    let growth = 3.0 * inverse_distance * toward;
    let pull = gain * slope;
    let follow = vec4(shape.axis * select(0.0, pull * inverse_length2, on_side), 0.0);
    let terms = mat4x4(
        value * growth.x + follow * shape.axis.x - vec4(pull, 0.0, 0.0, 0.0),
        value * growth.y + follow * shape.axis.y - vec4(0.0, pull, 0.0, 0.0),
        value * growth.z + follow * shape.axis.z - vec4(0.0, 0.0, pull, 0.0),
        value - vec4(0.0, 0.0, 0.0, f * f * (0.5 + f * (2.0 / 3.0 + 0.75 * f))),
    );

    // Seen from the centre, with only the normal left to vary and H taken as max(h, 0).
    let centre_error = most_weight * (
        3.0 * size * heights.w + moved + 0.22 * widest + 2.0 * radius_change * heights.w / widest
    );

    let unseen = (h + swing <= -widest) | (nearest - widest >= level.fade);
    let fading = farthest - thinnest > 0.5 * level.fade;
    // An error in F grows by 1 / (1 - F) in L.
    let growth_in_l = 1.0 / max(1.0 - s * s, 0.75);
    return Choices(
        select((most + model_error) * growth_in_l, 0.0, unseen),
        select(NEVER, (expansion_error + model_error) * growth_in_l + logarithm_error, (s < 0.25) & !fading),
        select(NEVER, (centre_error + model_error) * growth_in_l, (s < 0.25) & !fading),
        model_error * growth_in_l,
        select(least, 0.0, fading | unseen),
        terms,
    );
}

// The capsules that are left in one word of the parent's masks.
fn inherited(parent: u32, word: u32) -> u32 {
    if level.parent_tiles.x == 0u {
        return 0xffffffffu >> (32u - min(level.capsules - 32u * word, 32u));
    }
    let both = parent_masks[word * level.parent_tiles.x * level.parent_tiles.y + parent];
    return both.x | both.y;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if any(id.xy >= level.tiles) {
        return;
    }
    let index = id.y * level.tiles.x + id.x;
    let count = level.tiles.x * level.tiles.y;
    let parent = id.y / TILE_FAN * level.parent_tiles.x + id.x / TILE_FAN;
    let parents = level.parent_tiles.x * level.parent_tiles.y;
    let tile = bounds[index];
    let first = id.z * level.slice_words;
    let end = min(first + level.slice_words, level.words);

    var waiting = 0u;
    for (var word = first; word < end; word++) {
        waiting += countOneBits(inherited(parent, word));
    }
    var terms = mat4x4<f32>();
    var allowance = f32(waiting) * level.allowance;
    if parents != 0u {
        allowance = 0.0;
        for (var word = first; word < end; word += level.parent_slice_words) {
            var fold = parent_folds[word / level.parent_slice_words * parents + parent];
            fold.terms[3] = fold.terms * vec4(tile.centre - fold.centre, 1.0);
            terms += fold.terms;
            allowance += fold.allowance;
        }
    }
    let share = max(allowance, 0.0) / f32(max(waiting, 1u));

    // One flat loop over all bits, so that the threads of a group stay in step.
    var word = first;
    var bits = 0u;
    var left = vec2(0u);
    let solid = tile.thickness >= 0.0;
    if first < end && solid {
        bits = inherited(parent, word);
    }
    loop {
        while bits == 0u && word < end {
            masks[word * count + index] = left;
            left = vec2(0u);
            word++;
            if word < end && solid {
                bits = inherited(parent, word);
            }
        }
        if bits == 0u {
            break;
        }
        let bit = firstTrailingBit(bits);
        bits &= bits - 1u;
        let choices = weigh(tile, shapes[level.first_capsule + 32u * word + bit]);
        let earned = level.relative_allowance * choices.least;
        let allowed = min(share + earned, LARGEST_ERROR);
        let error = min(choices.fold_error, choices.drop_error);
        if error <= allowed {
            allowance += earned - error;
            if choices.fold_error < choices.drop_error {
                terms += choices.terms;
            }
        } else {
            let is_far = choices.far_error <= allowed;
            left |= vec2(u32(is_far), u32(!is_far | (choices.centre_error <= allowed))) << vec2(bit);
        }
    }
    folds[id.z * count + index] = TileFold(terms, tile.centre, allowance);
}
