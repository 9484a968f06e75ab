// proxy_tree_fit: one thread for each node of a level; fits it around its children. At level 1 it
// also stores the triangles, in their sorted order, and their own nodes.

#include "scene"
#include "triangle"
#include "tree"
#include "dispatch"

struct Node {
    low: vec3<f32>,
    high: vec3<f32>,
    centroid: vec3<f32>,
    radius: f32,
    normal: vec3<f32>,
    area: f32,
}

@group(0) @binding(3) var<uniform> tree: TreeStep;
@group(0) @binding(4) var<storage, read> entries: array<vec2<u32>>;
// The levels from 1 up, since a pass cannot read the textures that it writes.
@group(0) @binding(5) var<storage, read_write> fitted: array<Node>;
@group(0) @binding(6) var triangles_out: texture_storage_2d<rgba32float, write>;
@group(0) @binding(7) var boxes_out: texture_storage_2d<rgba32float, write>;
@group(0) @binding(8) var dipoles_out: texture_storage_2d<rgba32float, write>;
// A bit for each triangle of the scene.
@group(0) @binding(9) var<storage, read> sheets: array<u32>;

fn store(record: u32, node: Node) {
    let at = record_at(record, 2u);
    textureStore(boxes_out, at, vec4(node.low, 0.0));
    textureStore(boxes_out, at + SECOND, vec4(node.high, 0.0));
    textureStore(dipoles_out, at, vec4(node.centroid, node.radius));
    textureStore(dipoles_out, at + SECOND, vec4(node.normal, node.area));
}

fn leaf(index: u32) -> Node {
    let number = entries[index].x % (1u << NUMBER_BITS);
    let corners = corners_of(number, tree.instances);
    let t = triangle_from(corners);
    let at = record_at(index, 3u);
    textureStore(triangles_out, at, vec4(t.origin, t.base));
    textureStore(triangles_out, at + SECOND, vec4(t.along, t.apex.x));
    textureStore(triangles_out, at + THIRD, vec4(t.across, t.apex.y));
    let centroid = corners * vec3(1.0 / 3.0);
    let radius = max(distance(centroid, t.origin), distance(centroid, t.origin + t.base * t.along));
    let is_dropped = ((sheets[number / 32u] >> (number % 32u)) & tree.drops_sheets) != 0u;
    let area = select(0.5 * t.base * t.apex.y, 0.0, is_dropped);
    let node = Node(lowest(corners), highest(corners), centroid, radius, area * frame_of(t)[2], area);
    store(index, node);
    return node;
}

fn fitted_index(level: u32, index: u32) -> u32 {
    return level_start(tree.triangles, level) - level_start(tree.triangles, 1u) + index;
}

@compute @workgroup_size(64)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let index = linear_group(group) * 64u + thread;
    if index >= nodes_in(tree.triangles, tree.level) {
        return;
    }
    let children = min(4u, nodes_in(tree.triangles, tree.level - 1u) - 4u * index);
    var node = Node(vec3(1e30), vec3(-1e30), vec3(0.0), 0.0, vec3(0.0), 0.0);
    var spheres: array<vec4<f32>, 4>;
    for (var which = 0u; which < children; which++) {
        var child: Node;
        if tree.level == 1u {
            child = leaf(4u * index + which);
        } else {
            child = fitted[fitted_index(tree.level - 1u, 4u * index + which)];
        }
        // Even a triangle without area needs a weight, or the centroid could be 0 / 0.
        let weight = max(child.area, 1e-20);
        node.area += weight;
        node.centroid = mix(node.centroid, child.centroid, weight / node.area);
        node.low = min(node.low, child.low);
        node.high = max(node.high, child.high);
        node.normal += child.normal;
        spheres[which] = vec4(child.centroid, child.radius);
    }
    for (var which = 0u; which < children; which++) {
        node.radius = max(node.radius, distance(node.centroid, spheres[which].xyz) + spheres[which].w);
    }
    node.radius = min(node.radius, length(max(node.centroid - node.low, node.high - node.centroid)));
    fitted[fitted_index(tree.level, index)] = node;
    store(level_start(tree.triangles, tree.level) + index, node);
}
