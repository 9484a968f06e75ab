//! Answering points, rays and segments.

use crate::Result;
use crate::field::GpuField;
use crate::gpu::Gpu;
use crate::model::Grid;
use crate::model::query::{Answers, DEFAULT_BIAS_VOXELS, Queries, Ray, Sample, Segment};
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3, Vec4};

const POINTS: &str = "const KIND = POINTS;";
const RAYS: &str = "const KIND = RAYS;";
const SEGMENTS: &str = "const KIND = SEGMENTS;";

/// The queries in one submission, which keeps its buffers small enough to stay in cache.
const BATCH: usize = 1 << 17;
/// The voxels that the rays of one submission may cross, which keeps it far from a watchdog.
const BATCH_VOXELS: f64 = 1e8;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Batch {
    origin_voxel: [f32; 4],
    dims: [f32; 3],
    count: u32,
}

/// Answers a batch of queries and waits for the answers. The field stays on the GPU.
///
/// ```
/// use proxyocc::field::{GpuField, read};
/// use proxyocc::glam::{DVec3, UVec3};
/// use proxyocc::gpu::{AdapterChoice, Gpu};
/// use proxyocc::model::query::{Queries, Ray};
/// use proxyocc::model::{Field, FieldInfo, Grid};
///
/// // A floor at z = 0.
/// let grid = Grid { origin: DVec3::splat(-4.0), voxel: 1.0, dims: UVec3::splat(8) };
/// let values = (0..512).map(|index| (index / 64) as f32 - 3.5).collect();
/// let floor = Field { info: FieldInfo { grid, signed: true, exact: true }, values };
///
/// let gpu = Gpu::open(&AdapterChoice::default())?;
/// let rays = vec![Ray::new(DVec3::new(0.0, 0.0, 20.0), DVec3::NEG_Z)];
/// let queries = Queries { rays, ..Queries::default() };
/// let answers = read::probe(&gpu, &GpuField::upload(&gpu, &floor)?, &queries)?;
/// assert!(answers.rays[0].is_some_and(|distance| (distance - 20.0).abs() < 0.01));
/// # Ok::<(), proxyocc::Error>(())
/// ```
pub fn probe(gpu: &Gpu, field: &GpuField, queries: &Queries) -> Result<Answers> {
    queries.check()?;
    let grid = field.info.grid;
    let space = Space::new(&grid, queries.bias);
    let (pass, bounds) = (Pass { gpu, field, origin: space.centre }, grid.bounds());
    let sample = |point: &DVec3, [x, y, z, distance]: [f32; 4]| Sample {
        distance,
        normal: Vec3::new(x, y, z),
        inside_grid: point.cmpge(bounds.min).all() && point.cmple(bounds.max).all(),
    };
    let hit = |ray: &Ray, t: f32| (t >= 0.0).then(|| space.trim_ray(ray).1 + f64::from(t));
    Ok(Answers {
        points: pass.run(POINTS, &queries.points, |&point| space.place(point, 0.0), sample)?,
        rays: pass.run(RAYS, &queries.rays, |ray| space.trim_ray(ray).0, hit)?,
        segments: pass.run(
            SEGMENTS,
            &queries.segments,
            |segment| space.trim_segment(segment),
            |_, occluded: f32| occluded != 0.0,
        )?,
    })
}

/// Moves queries next to the grid in f64, so that f32 keeps their precision there.
struct Space {
    centre: DVec3,
    /// No part of the grid is near this far from its centre.
    reach: f64,
    bias: f64,
}

impl Space {
    fn new(grid: &Grid, bias: Option<f64>) -> Self {
        let (bounds, bias) = (grid.bounds(), bias.unwrap_or(DEFAULT_BIAS_VOXELS * grid.voxel));
        Self { centre: bounds.centre(), reach: bounds.size().length(), bias }
    }

    fn place(&self, point: DVec3, extra: f64) -> Vec4 {
        (point - self.centre).extend(extra).as_vec4()
    }

    /// The part of a ray that is within reach, and the length that was cut from its start.
    fn trim_ray(&self, ray: &Ray) -> ([Vec4; 2], f64) {
        let direction = ray.unit_direction().unwrap_or_default();
        let nearest = (self.centre - ray.origin).dot(direction);
        let cut = (nearest - self.reach).max(0.0);
        let bias = (ray.bias.unwrap_or(self.bias) - cut).max(0.0);
        let range = ray.max_distance.min(nearest + self.reach) - cut;
        ([self.place(ray.origin + cut * direction, bias), direction.extend(range).as_vec4()], cut)
    }

    /// The part of a segment that is within reach, and a bias further.
    fn trim_segment(&self, &Segment { a, b, bias }: &Segment) -> [Vec4; 2] {
        let bias = bias.unwrap_or(self.bias);
        let (direction, length) = (b - a).normalize_and_length();
        let nearest = (self.centre - a).dot(direction);
        let end =
            |side: f64| a + (nearest + side * (self.reach + bias)).clamp(0.0, length) * direction;
        [self.place(end(-1.0), bias), self.place(end(1.0), 0.0)]
    }
}

struct Pass<'a> {
    gpu: &'a Gpu,
    field: &'a GpuField,
    origin: DVec3,
}

impl Pass<'_> {
    fn run<Query, Packed: Pod, Raw: Pod, Answer>(
        &self,
        kind: &str,
        queries: &[Query],
        pack: impl Fn(&Query) -> Packed,
        unpack: impl Fn(&Query, Raw) -> Answer,
    ) -> Result<Vec<Answer>> {
        let Self { gpu, field, origin } = *self;
        let [origin_voxel, [x, y, z, _]] = field.grid_params(origin);
        let crossing = field.info.grid.dims.as_dvec3().length();
        let mut answers = Vec::with_capacity(queries.len());
        for batch in queries.chunks(BATCH.min((BATCH_VOXELS / crossing) as usize)) {
            let count = batch.len() as u32;
            let params = gpu.uniform("batch", &Batch { origin_voxel, dims: [x, y, z], count });
            let packed = gpu.storage("queries", &batch.iter().map(&pack).collect::<Vec<_>>());
            let bytes = (batch.len() * size_of::<Raw>()) as u64;
            let raw = gpu.buffer("answers", bytes, wgpu::BufferUsages::STORAGE);
            gpu.run(|recorder| {
                let groups = [count.div_ceil(64), 1, 1];
                let kernel = gpu.kernel("proxy_probe", kind);
                recorder.dispatch(&kernel, &[&params, &field.texture, &packed, &raw], groups);
                Ok(())
            })?;
            let raw = gpu.read_buffer(&raw, batch.len())?;
            answers.extend(batch.iter().zip(raw).map(|(query, raw)| unpack(query, raw)));
        }
        Ok(answers)
    }
}

#[test]
fn batch_matches_the_shader() {
    crate::gpu::shaders::assert_layout!("proxy_probe", Batch { origin_voxel, dims, count });
}
