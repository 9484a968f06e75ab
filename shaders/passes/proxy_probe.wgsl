// proxy_probe: one thread a query. The host declares KIND as one of the three below.

#include "scene_proxy"

const POINTS = 0;
const RAYS = 1;
const SEGMENTS = 2;

struct Batch {
    origin_voxel: vec4<f32>,
    dims: vec3<f32>,
    count: u32,
}

@group(0) @binding(0) var<uniform> batch: Batch;
@group(0) @binding(1) var field: texture_3d<f32>;
// A point is (p, 0). A ray is (origin, bias), (direction, range). A segment is (a, bias), (b, 0).
@group(0) @binding(2) var<storage, read> queries: array<vec4<f32>>;
// A normal and a distance for a point; a distance or -1 for a ray; 1 or 0 for a segment.
@group(0) @binding(3) var<storage, read_write> answers: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let i = id.x;
    if i >= batch.count {
        return;
    }
    let g = spGridFrom(batch.origin_voxel, vec4(batch.dims, 0.0));
    if KIND == POINTS {
        let p = queries[i].xyz;
        let normal = spNormal(field, g, p, vec3(0.0, 1.0, 0.0));
        answers[4u * i] = normal.x;
        answers[4u * i + 1u] = normal.y;
        answers[4u * i + 2u] = normal.z;
        answers[4u * i + 3u] = spDistance(field, g, p);
        return;
    }
    let first = queries[2u * i];
    let second = queries[2u * i + 1u];
    if KIND == RAYS {
        answers[i] = spTrace(field, g, first.xyz, second.xyz, second.w, first.w, spSteps(g));
    } else if KIND == SEGMENTS {
        answers[i] = f32(spOccluded(field, g, first.xyz, second.xyz, first.w, spSteps(g)));
    }
}
