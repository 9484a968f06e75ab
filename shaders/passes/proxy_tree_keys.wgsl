// proxy_tree_keys: one thread a triangle; gives it a key of its size class, then its place on a
// Hilbert curve. Sorting large triangles apart keeps them from swelling the boxes of small ones.

#include "scene"
#include "triangle"
#include "tree"
#include "dispatch"

@group(0) @binding(3) var<uniform> tree: TreeStep;
@group(0) @binding(4) var<storage, read_write> entries: array<vec2<u32>>;

// The index of a cell of a 4096³ grid, as bit planes (Skilling, 2004).
fn hilbert(cell: vec3<u32>) -> vec3<u32> {
    var c = cell;
    for (var bit = 2048u; bit > 1u; bit >>= 1u) {
        let below = bit - 1u;
        c.x ^= select(0u, below, (c.x & bit) != 0u);
        let with_y = (c.x ^ c.y) & below;
        c ^= select(vec3(with_y, with_y, 0u), vec3(below, 0u, 0u), (c.y & bit) != 0u);
        let with_z = (c.x ^ c.z) & below;
        c ^= select(vec3(with_z, 0u, with_z), vec3(below, 0u, 0u), (c.z & bit) != 0u);
    }
    c.y ^= c.x;
    c.z ^= c.y;
    var parity = c.z >> 1u;
    for (var shift = 1u; shift < 16u; shift *= 2u) {
        parity ^= parity >> shift;
    }
    return c ^ vec3(parity);
}

// Weaves the lowest ten bits of three planes into thirty.
fn woven(planes: vec3<u32>) -> u32 {
    var v = planes & vec3(1023u);
    v = (v | (v << vec3(16u))) & vec3(0x030000ffu);
    v = (v | (v << vec3(8u))) & vec3(0x0300f00fu);
    v = (v | (v << vec3(4u))) & vec3(0x030c30c3u);
    v = (v | (v << vec3(2u))) & vec3(0x09249249u);
    return (v.x << 2u) | (v.y << 1u) | v.z;
}

@compute @workgroup_size(64)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let number = linear_group(group) * 64u + thread;
    if number >= tree.triangles {
        return;
    }
    let corners = corners_of(number, tree.instances);
    let side = f32(max(tree.dims.x, max(tree.dims.y, tree.dims.z)));
    // The grid takes three quarters of the range, and all space beyond it shares the rest.
    let q = (lowest(corners) + highest(corners) - vec3<f32>(tree.dims)) / side;
    let squeezed = select(sign(q) * (1.0 - 0.25 / max(abs(q), vec3(1.0))), 0.75 * q, abs(q) < vec3(1.0));
    let planes = hilbert(vec3<u32>(2047.5 + 2047.0 * squeezed));
    // An even mesh has triangles of about 2 to 4 in this unit.
    let size = distance(lowest(corners), highest(corners)) * sqrt(f32(tree.triangles)) / side;
    let size_class = u32(size > 10.0) + u32(size > 40.0) + u32(size > 160.0);
    let high = (size_class << 30u) | woven(planes >> vec3(2u));
    entries[number] = vec2((woven(planes & vec3(3u)) << NUMBER_BITS) | number, high);
}
