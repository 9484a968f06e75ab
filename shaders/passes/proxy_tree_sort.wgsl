// proxy_tree_sort: one round of a merge sort, with a thread for each entry. An entry's new place is
// its place in its own run plus the number of smaller entries in the run beside it.
//
// Unchecked: the search halves its step down to 0, and reads only below the number of entries.
// Entries differ, so their new places are a permutation.

#include "tree"
#include "dispatch"

@group(0) @binding(0) var<uniform> tree: TreeStep;
@group(0) @binding(1) var<storage, read> entries: array<vec2<u32>>;
@group(0) @binding(2) var<storage, read_write> entries_out: array<vec2<u32>>;

@compute @workgroup_size(64)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let index = linear_group(group) * 64u + thread;
    if index >= tree.triangles {
        return;
    }
    let entry = entries[index];
    let run = 1u << tree.level;
    let start = (index ^ run) & ~(run - 1u);
    let end = min(start + run, tree.triangles);
    var smaller = 0u;
    for (var stride = run; stride > 0u; stride >>= 1u) {
        let at = start + smaller + stride - 1u;
        let other = entries[min(at, end - 1u)];
        let is_smaller = (other.y < entry.y) | ((other.y == entry.y) & (other.x < entry.x));
        smaller += select(0u, stride, (at < end) & is_smaller);
    }
    entries_out[(index & ~run) + smaller] = entry;
}
