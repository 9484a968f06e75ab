// proxy_voxelize: marks each cell near a triangle with the nearest surface. A voxel's mark is its
// squared distance; a node's also says where that surface is. Nearer surfaces have larger marks.
//
// A triangle is walked in columns along the axis that it faces most. The first dispatch has a thread
// for each triangle, and queues those with many columns. The second gives a group to each of middle
// size, and 256 groups to each huge one.
//
// Unchecked: the loops run over a triangle's box, clipped to the slab, which `marks` covers.
// Triangle numbers are tested against the batch, and the host has checked each mesh's indices.
// `queue` has room for every triangle of the batch.

#include "scene"
#include "triangle"
#include "flood"
#include "dispatch"

struct VoxelizeBatch {
    first_triangle: u32,
    triangles: u32,
    instances: u32,
    is_queued: u32,
}

@group(0) @binding(3) var<uniform> slab: Slab;
@group(0) @binding(4) var<uniform> batch: VoxelizeBatch;
@group(0) @binding(5) var<storage, read_write> marks: array<atomic<u32>>;
// Middle triangles fill it from the front, and huge ones from the batch's end.
@group(0) @binding(6) var<storage, read_write> queue: array<u32>;
// The middle triangles, the huge ones, and the groups that both need.
@group(0) @binding(7) var<storage, read_write> lengths: array<atomic<u32>, 3>;
@group(0) @binding(8) var<storage, read_write> later_groups: array<atomic<u32>, 3>;

// The most columns for one thread, and for one group.
const THREAD_COLUMNS = 48.0;
const GROUP_COLUMNS = 2048.0;

// A triangle and the cells around it, with the axes turned so that columns run along z.
struct Job {
    triangle: Triangle,
    // The triangle's box, and the first and last cell within reach of it.
    box_low: vec3<f32>,
    box_high: vec3<f32>,
    low: vec3<f32>,
    high: vec3<f32>,
    strides: vec3<u32>,
    shifts: vec3<u32>,
}

fn reach() -> f32 {
    return select(VOXEL_REACH, NODE_REACH, slab.holds_nodes != 0u);
}

fn job_for(triangle: u32) -> Job {
    var corners = corners_of(triangle, batch.instances);
    let in_grid = all(highest(corners) > vec3(-0.51)) && all(lowest(corners) < vec3<f32>(slab.dims) - 0.49);
    if slab.holds_nodes != 0u {
        corners = corners * 0.5 + mat3x3(vec3(0.25), vec3(0.25), vec3(0.25));
    }
    let t = triangle_from(corners);
    let low = max(ceil(lowest(corners) - reach()), vec3(0.0, 0.0, f32(slab.first_layer)));
    let last = vec3<f32>(vec3(slab.cells.xy, slab.end_layer)) - 1.0;
    let high = select(vec3(-1.0), min(floor(highest(corners) + reach()), last), in_grid);
    let facing = abs(cross(t.along, t.across));
    let x = facing.x > max(facing.y, facing.z);
    let y = facing.y > facing.z;
    let strides = vec3(1u, slab.cells.x, slab.cells.x * slab.cells.y);
    return Job(
        Triangle(turned(t.origin, x, y), t.base, turned(t.along, x, y), turned(t.across, x, y), t.apex),
        turned(lowest(corners), x, y),
        turned(highest(corners), x, y),
        turned(low, x, y),
        turned(high, x, y),
        select(select(strides, strides.xzy, y), strides.yzx, x),
        select(select(vec3(0u, 8u, 16u), vec3(0u, 16u, 8u), y), vec3(8u, 16u, 0u), x),
    );
}

fn turned(v: vec3<f32>, x_last: bool, y_last: bool) -> vec3<f32> {
    return select(select(v, v.xzy, y_last), v.yzx, x_last);
}

// Marks four cells of a column, from `cell` up to `top`.
fn mark(job: Job, frame: mat3x3<f32>, cell: vec3<f32>, top: f32) {
    let up = vec4(0.0, 1.0, 2.0, 3.0);
    let first = (cell - job.triangle.origin) * frame;
    let gap = gaps(job.triangle, first.x + up * frame[0].z, first.y + up * frame[1].z);
    let height = first.z + up * frame[2].z;
    let squared = gap[0] * gap[0] + gap[1] * gap[1] + height * height;
    var keys = ~bitcast<vec4<u32>>(squared);
    if slab.holds_nodes != 0u {
        let way = mat3x4(gap[0], gap[1], height) * transpose(frame) * -MARK_STEPS;
        keys = (vec4<u32>(255.5 - sqrt(squared) * (255.0 / NODE_REACH)) << vec4(24u))
            | (vec4<u32>(way[0] + 128.5) << vec4(job.shifts.x))
            | (vec4<u32>(way[1] + 128.5) << vec4(job.shifts.y))
            | (vec4<u32>(way[2] + 128.5) << vec4(job.shifts.z));
    }
    let wanted = (squared < vec4(reach() * reach())) & (cell.z + up <= vec4(top));
    let index = dot(vec3<u32>(cell), job.strides) - slab.first_layer * slab.cells.x * slab.cells.y;
    if wanted.x {
        atomicMax(&marks[index], keys.x);
    }
    if wanted.y {
        atomicMax(&marks[index + job.strides.z], keys.y);
    }
    if wanted.z {
        atomicMax(&marks[index + 2u * job.strides.z], keys.z);
    }
    if wanted.w {
        atomicMax(&marks[index + 3u * job.strides.z], keys.w);
    }
}

// Walks every `stride`th column each way, from the one at `offset`.
fn walk(job: Job, offset: vec2<f32>, stride: f32) {
    let t = job.triangle;
    let frame = frame_of(t);
    let slope = frame[2].xy / -frame[2].z;
    let depth = reach() / abs(frame[2].z);
    // Where a column within reach meets the plane, it is within `depth` of the triangle.
    let rise = t.across.xy + slope * t.across.z;
    let start = job.low.xy + offset;
    var column = select(job.high.xy + 1.0, start, start.x <= job.high.x);
    var done = 0.0;
    while column.y <= job.high.y {
        let from_origin = column - t.origin.xy;
        let middle = t.origin.z + dot(from_origin, slope);
        let aside = column - clamp(column, job.box_low.xy, job.box_high.xy);
        let rest = reach() * reach() - dot(aside, aside);
        let past_box = sqrt(max(rest, 0.0));
        let bottom = max(ceil(max(middle - depth, job.box_low.z - past_box)), job.low.z) + done;
        let is_near = (rest > 0.0) & (abs(dot(from_origin, rise) - 0.5 * t.apex.y) < 0.5 * t.apex.y + depth);
        let top = select(-1.0, min(min(middle + depth, job.box_high.z + past_box), job.high.z), is_near);
        if bottom <= top {
            mark(job, frame, vec3(column, bottom), top);
        }
        // A column has at most seven cells.
        let goes_on = (bottom + 4.0 <= top) & (done == 0.0);
        done = select(0.0, 4.0, goes_on);
        let next = column.x + select(stride, 0.0, goes_on);
        column = select(vec2(next, column.y), vec2(start.x, column.y + stride), next > job.high.x);
    }
}

fn queue_slot(kind: u32, place: u32) -> u32 {
    return select(place, batch.triangles - 1u - place, kind == 1u);
}

fn enqueue(item: u32, kind: u32) {
    queue[queue_slot(kind, atomicAdd(&lengths[kind], 1u))] = item;
    let needed = select(1u, 256u, kind == 1u);
    let before = atomicAdd(&lengths[2], needed);
    let groups = folded(before + needed);
    if before < GROUP_ROW {
        atomicMax(&later_groups[0], groups.x);
    }
    if groups.y > folded(before).y {
        atomicMax(&later_groups[1], groups.y);
        atomicMax(&later_groups[2], 1u);
    }
}

@compute @workgroup_size(64)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let number = linear_group(group);
    var item = number * 64u + thread;
    var offset = vec2(0u);
    var stride = 1.0;
    if batch.is_queued != 0u {
        let is_huge = number >= atomicLoad(&lengths[0]);
        let piece = select(0u, number - atomicLoad(&lengths[0]), is_huge);
        item = batch.triangles;
        if number < atomicLoad(&lengths[2]) {
            item = queue[queue_slot(u32(is_huge), select(number, piece / 256u, is_huge))];
        }
        offset = vec2(thread % 8u, thread / 8u) + 8u * vec2(piece % 16u, piece / 16u % 16u);
        stride = select(8.0, 128.0, is_huge);
    }
    if item >= batch.triangles {
        return;
    }
    let job = job_for(batch.first_triangle + item);
    let size = job.high - job.low + 1.0;
    if !all(size > vec3(0.0)) {
        return;
    }
    if batch.is_queued == 0u && size.x * size.y > THREAD_COLUMNS {
        enqueue(item, u32(size.x * size.y > GROUP_COLUMNS));
    } else {
        walk(job, vec2<f32>(offset), stride);
    }
}
