// proxy_trace: one thread a pixel; finds which of 1,024 fixed rays the union of the capsules blocks.
//
// The rays form 32 sectors of 32 rings around an axis: cosine-weighted around the normal for
// occlusion, or even over the cone of a light for a shadow. A word holds a sector, with a bit for
// each ring. A capsule is tested only against the open rays within its range of sectors and rings.
//
// A dispatch takes at most 48 capsules, which keeps a thread within lavapipe's 65,535 loop turns
// even if every ray is tested against each. The words wait in `saved` between dispatches.
//
// The host declares LIGHT, whether the rays aim at a light, and BENDS, whether to write bent normals.
//
// Unchecked: the loops run over the batch, over at most 32 sectors, and over the bits of a word.
// Sectors are taken modulo 32, `rays` has 1,024 entries, `saved` has 32 words for each pixel of a
// band whenever there are several batches, and `bent_out` has the frame's size if it is written.

#include "frame"
#include "shape"

struct TraceBatch {
    // The unit direction to a distant light, or the centre of a spherical one.
    light: vec3<f32>,
    // The sine of the cone's half angle, or the sphere's radius.
    light_size: f32,
    light_is_sphere: u32,
    first_row: u32,
    rows: u32,
    first_capsule: u32,
    end_capsule: u32,
    is_last: u32,
}

struct Ray {
    // The cosine and sine of the azimuth.
    heading: vec2<f32>,
    // The share of all rays that are nearer the axis.
    ring: f32,
    // The ray ignores a capsule that has faded below this.
    threshold: f32,
}

@group(0) @binding(3) var<uniform> batch: TraceBatch;
@group(0) @binding(4) var<storage, read> shapes: array<Capsule>;
@group(0) @binding(5) var<storage, read> rays: array<Ray>;
@group(0) @binding(6) var<storage, read_write> saved: array<u32>;
@group(0) @binding(7) var open_out: texture_storage_2d<r32float, write>;
@group(0) @binding(8) var bent_out: texture_storage_2d<rgba32float, write>;

const PI = 3.14159265;

var<private> blocked: array<u32, 32>;

// The rays of one pixel.
struct Bundle {
    basis: mat3x3<f32>,
    // 1 - cos of a light's half angle.
    cap: f32,
    // The distance to a spherical light's centre.
    range: f32,
}

fn bundle_for(surface: Surface) -> Bundle {
    if !LIGHT {
        return Bundle(basis_around(surface.normal), 1.0, 0.0);
    }
    let is_sphere = batch.light_is_sphere != 0u;
    let to_light = select(batch.light, batch.light - surface.position, is_sphere);
    let range = max(length(to_light), 1e-18);
    let sine = clamp(batch.light_size / range, 1e-6, 1.0);
    return Bundle(basis_around(to_light / range), sine * sine / (1.0 + sqrt(1.0 - sine * sine)), range);
}

fn direction_of(ray: Ray, bundle: Bundle) -> vec3<f32> {
    if !LIGHT {
        return vec3(ray.heading * sqrt(ray.ring), sqrt(1.0 - ray.ring));
    }
    let drop = ray.ring * bundle.cap;
    return vec3(ray.heading * sqrt(drop * (2.0 - drop)), 1.0 - drop);
}

// The ring, from 0 to 32 or beyond, of a point at `aside` from the axis and `ahead` along it.
fn ring_of(aside: f32, ahead: f32, bundle: Bundle) -> f32 {
    let squared = max(aside * aside + ahead * ahead, 1e-36);
    let sine2 = aside * aside / squared;
    if !LIGHT {
        return 32.0 * sine2;
    }
    return 32.0 * sine2 / ((1.0 + ahead * inverseSqrt(squared)) * bundle.cap);
}

// The least of |centre| / radius along a capsule. Under 1, the capsule holds the origin.
fn clearance(c: Capsule) -> f32 {
    let along = dot(c.a, c.axis);
    let divisor = c.radius * dot(c.axis, c.axis) - c.taper * along;
    let turning = saturate((c.taper * dot(c.a, c.a) - c.radius * along) / max(divisor, 1e-36));
    let ends = min(length(c.a) / c.radius, length(c.a + c.axis) / (c.radius + c.taper));
    return min(ends, length(c.a + turning * c.axis) / (c.radius + turning * c.taper));
}

// Whether the ray from the origin along `d` meets a capsule that does not hold the origin. It does
// if it meets the sphere for which (distance to the line)² - radius², a quadratic, is least.
fn hits(c: Capsule, d: vec3<f32>, bundle: Bundle) -> bool {
    let ahead = vec2(dot(c.a, d), dot(c.axis, d));
    let a = c.a - ahead.x * d;
    let axis = c.axis - ahead.y * d;
    let square = dot(axis, axis) - c.taper * c.taper;
    let linear = dot(a, axis) - c.radius * c.taper;
    let t = select(f32(square + 2.0 * linear < 0.0), saturate(-linear / square), square > 1e-30);
    // Evaluating the quadratic itself would cancel for a long capsule.
    let radius = c.radius + t * c.taper;
    let depth2 = radius * radius - dot(a + t * axis, a + t * axis);
    let middle = ahead.x + t * ahead.y;
    var hit = (depth2 > 0.0) & (middle > 0.0);
    if LIGHT && batch.light_is_sphere != 0u {
        let light_depth2 = batch.light_size * batch.light_size - bundle.range * bundle.range * dot(d.xy, d.xy);
        hit &= middle - sqrt(max(depth2, 0.0)) < bundle.range * d.z - sqrt(max(light_depth2, 0.0));
    }
    return hit;
}

// At least the angle of this sine.
fn half_angle(sine: f32) -> f32 {
    return sine * (1.0 + 0.571 * sine * sine) + 1e-3;
}

// The first sector that a capsule clear of the axis reaches, and one past its last.
fn sectors_of(c: Capsule) -> vec2<i32> {
    let a = c.a.xy;
    let b = a + c.axis.xy;
    let start = atan2(a.y, a.x);
    let turn = atan2(a.x * b.y - a.y * b.x, dot(a, b));
    let half_a = half_angle(c.radius / length(a));
    let half_b = half_angle((c.radius + c.taper) / length(b));
    let range = start + vec2(min(-half_a, turn - half_b), max(half_a, turn + half_b));
    return vec2<i32>(floor(range * (16.0 / PI))) + vec2(0, 1);
}

fn nearest_on(a: vec3<f32>, axis: vec3<f32>) -> f32 {
    return saturate(-dot(a, axis) / max(dot(axis, axis), 1e-30));
}

// Marks the rays that a capsule blocks. It is given in the bundle's basis.
fn block(whole: Capsule, bundle: Bundle) {
    let shrink = min(clearance(whole), 1.0);
    let c = Capsule(whole.a, whole.radius * shrink, whole.axis, whole.taper * shrink);
    let b = c.a + c.axis;
    let radius_b = c.radius + c.taper;
    let top = max(c.a.z + c.radius, b.z + radius_b);
    let beside = nearest_on(vec3(c.a.xy, 0.0), vec3(c.axis.xy, 0.0));
    let inner = length(c.a.xy + beside * c.axis.xy) - max(c.radius, radius_b);
    let first_ring = ring_of(max(inner, 0.0), max(top, 0.0), bundle);
    let t = nearest_on(c.a, c.axis);
    let weight = fade_weight(length(c.a + t * c.axis) - c.radius - t * c.taper);
    if top <= 0.0 || first_ring >= 32.0 || weight <= 0.0 {
        return;
    }
    let outer = max(length(c.a.xy) + c.radius, length(b.xy) + radius_b);
    let bottom = max(min(c.a.z - c.radius, b.z - radius_b), 0.0);
    let last_ring = min(ring_of(outer, bottom, bundle), 31.0);
    let rings = (0xffffffffu << u32(first_ring)) & (0xffffffffu >> (31u - u32(last_ring)));
    let sectors = select(vec2(0, 32), sectors_of(c), inner > 0.0);
    for (var turn = 0; turn < min(sectors.y - sectors.x, 32); turn++) {
        let sector = u32(sectors.x + turn) & 31u;
        var word = blocked[sector];
        for (var open = rings & ~word; open != 0u; open &= open - 1u) {
            let ring = firstTrailingBit(open);
            let ray = rays[32u * sector + ring];
            word |= u32(hits(c, direction_of(ray, bundle), bundle) & (weight > ray.threshold)) << ring;
        }
        blocked[sector] = word;
    }
}

// The mean of the open rays. With none blocked it is the axis itself.
fn bent_normal(bundle: Bundle, open: f32) -> vec3<f32> {
    var sum = vec3(0.0, 0.0, 1024.0 * 2.0 / 3.0);
    for (var sector = 0u; sector < 32u; sector++) {
        for (var bits = blocked[sector]; bits != 0u; bits &= bits - 1u) {
            sum -= direction_of(rays[32u * sector + firstTrailingBit(bits)], bundle);
        }
    }
    return bundle.basis * select(vec3(0.0, 0.0, 1.0), normalize(sum), open > 0.0);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= frame.size.x || id.y >= batch.rows {
        return;
    }
    let pixel = id.xy + vec2(0u, batch.first_row);
    let slot = id.y * frame.size.x + id.x;
    let slots = batch.rows * frame.size.x;
    let surface = surface_at(pixel);
    let bundle = bundle_for(surface);
    if batch.first_capsule != 0u {
        for (var sector = 0u; sector < 32u; sector++) {
            blocked[sector] = saved[sector * slots + slot];
        }
    }
    for (var index = batch.first_capsule; index < batch.end_capsule && surface.solid; index++) {
        let shape = shapes[index];
        let a = (shape.a - surface.position) * bundle.basis;
        block(Capsule(a, shape.radius, shape.axis * bundle.basis, shape.taper), bundle);
    }
    var count = 0u;
    for (var sector = 0u; sector < 32u; sector++) {
        count += countOneBits(blocked[sector]);
        if batch.is_last == 0u {
            saved[sector * slots + slot] = blocked[sector];
        }
    }
    if batch.is_last != 0u {
        let open = 1.0 - f32(count) / 1024.0;
        textureStore(open_out, pixel, vec4(open));
        if BENDS {
            textureStore(bent_out, pixel, vec4(select(vec3(0.0), bent_normal(bundle, open), surface.solid), 0.0));
        }
    }
}
