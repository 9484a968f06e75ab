// The baseline for fields. STAGE 0 has a thread for each triangle mark its box, 1 seeds, 2 is a
// step of a 27-tap flood over the whole grid, and 3 resolves.

struct Job {
    side: i32,
    jump: i32,
    triangles: u32,
}

@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var<storage, read> input: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;

const NONE = 0xffffffffu;

fn index_of(voxel: vec3<i32>) -> i32 {
    return (voxel.z * job.side + voxel.y) * job.side + voxel.x;
}

fn squared_distance(voxel: vec3<i32>, seed: u32) -> i32 {
    let way = vec3<i32>((vec3(seed) >> vec3(0u, 10u, 20u)) & vec3(1023u)) - voxel;
    return dot(way, way);
}

fn corner(index: u32) -> vec3<i32> {
    return vec3<i32>(bitcast<vec3<f32>>(vec3(input[3u * index], input[3u * index + 1u], input[3u * index + 2u])));
}

fn mark_box(triangle: u32) {
    let a = corner(3u * triangle);
    let b = corner(3u * triangle + 1u);
    let c = corner(3u * triangle + 2u);
    let low = min(a, min(b, c));
    let high = max(a, max(b, c));
    for (var z = low.z; z <= high.z; z++) {
        for (var y = low.y; y <= high.y; y++) {
            for (var x = low.x; x <= high.x; x++) {
                output[index_of(vec3(x, y, z))] = 1u;
            }
        }
    }
}

fn flood(voxel: vec3<i32>) -> u32 {
    var best = NONE;
    var least = 0x7fffffff;
    for (var z = -1; z <= 1; z++) {
        for (var y = -1; y <= 1; y++) {
            for (var x = -1; x <= 1; x++) {
                let other = voxel + vec3(x, y, z) * job.jump;
                if all(other >= vec3(0)) && all(other < vec3(job.side)) {
                    let seed = input[index_of(other)];
                    if seed != NONE && squared_distance(voxel, seed) < least {
                        least = squared_distance(voxel, seed);
                        best = seed;
                    }
                }
            }
        }
    }
    return best;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let voxel = vec3<i32>(id);
    let index = index_of(voxel);
    if STAGE == 0 && id.x < job.triangles {
        mark_box(id.x);
    } else if STAGE == 1 {
        output[index] = select(NONE, id.x | (id.y << 10u) | (id.z << 20u), input[index] != 0u);
    } else if STAGE == 2 {
        output[index] = flood(voxel);
    } else if STAGE == 3 {
        output[index] = bitcast<u32>(sqrt(f32(squared_distance(voxel, input[index]))));
    }
}
