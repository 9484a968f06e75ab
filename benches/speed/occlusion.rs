//! The occlusion passes beside the literal ones, with inputs already on the GPU.

use crate::measure::{header, on_gpu, row, time, versus};
use crate::stage::Stage;
use half::f16;
use proxyocc::Result;
use proxyocc::glam::UVec2;
use proxyocc::gpu::{Gpu, Kernel, Texture};
use proxyocc::model::Capsule;
use proxyocc::occlusion::{
    GpuGBuffer, Light, Model, Occluder, Output, Outputs, Placement, Settings,
};
use proxyocc::wgpu::TextureFormat;

const HD: UVec2 = UVec2::new(1920, 1080);
const STAGES: [(&str, Stage); 4] = [
    ("floor", Stage::FLOOR),
    ("normal-mapped floor", Stage::BUMPY),
    ("crowd and walls", Stage::CROWD),
    ("close-up", Stage::CLOSE_UP),
];

struct Case<'a> {
    gpu: &'a Gpu,
    gbuffer: GpuGBuffer,
    capsules: Vec<Capsule>,
    target: Texture,
}

impl<'a> Case<'a> {
    fn new(gpu: &'a Gpu, stage: Stage, size: UVec2, count: usize) -> Result<Self> {
        let capsules = stage.capsules(count);
        let gbuffer = GpuGBuffer::upload(
            gpu,
            &stage.render(size.x as usize, size.y as usize, &capsules),
            1.0,
        )?;
        Ok(Self {
            gpu,
            gbuffer,
            capsules,
            target: gpu.image("target", size, TextureFormat::Rgba16Float)?,
        })
    }

    fn ours(&self, settings: Settings) -> Result<f64> {
        let plane =
            |format| self.gpu.image("plane", self.gbuffer.size(), format).map(|plane| plane.view);
        let (shadow, bent) = (plane(TextureFormat::R32Float)?, plane(TextureFormat::Rgba32Float)?);
        let outputs = Outputs {
            main: Output::Frame(&self.target.view),
            shadow: settings.light.map(|_| &shadow),
            bent_normals: settings.bent_normals.then_some(&bent),
        };
        let mut occluder = Occluder::default();
        on_gpu(self.gpu, |recorder| {
            occluder.record(recorder, &self.gbuffer, &self.capsules, None, &settings, outputs)
        })
    }

    /// Times the literal pass on one `part` of the rows, in the middle, scaled to the whole frame.
    fn literal(&self, rays: u32, part: u32) -> Result<f64> {
        let (gpu, gbuffer, size) = (self.gpu, &self.gbuffer, self.gbuffer.size());
        let source = format!("const RAYS = {rays}u;\n{}", include_str!("literal_occlusion.wgsl"));
        let kernel = Kernel::new(gpu, "literal", &source)?;
        let Placement::Depth(camera) = &gbuffer.placement else {
            unreachable!("stages have depth")
        };
        // The start of `Frame` in frame.wgsl; the rest may be 0.
        let matrices = [camera.ray_origin, camera.ray_direction]
            .map(|m| [m.x_axis, m.y_axis, m.z_axis].map(|c| c.extend(0.0)));
        let vectors =
            matrices.as_flattened().iter().chain([&camera.numerator, &camera.denominator]);
        let floats =
            vectors.flat_map(|vector| vector.as_vec4().to_array()).chain(camera.depth_range);
        let mut words = floats.map(f32::to_bits).chain(size.to_array());
        let frame = gpu
            .uniform("frame", &[[(); 4]; 11].map(|four| four.map(|()| words.next().unwrap_or(0))));
        let shape = |c: &Capsule| {
            [(c.a - camera.origin).extend(c.radius).as_vec4(), (c.b - c.a).extend(0.0).as_vec4()]
        };
        let shapes = gpu.storage("shapes", &self.capsules.iter().map(shape).collect::<Vec<_>>());
        let (color, material) =
            gbuffer.color.as_ref().zip(gbuffer.material.as_ref()).expect("stages have both");
        let rows = size.y / 8 / part;
        let spent = on_gpu(gpu, |recorder| {
            let job = gpu.uniform("job", &[self.capsules.len() as u32, (size.y - 8 * rows) / 2]);
            recorder.dispatch(
                &kernel,
                &[
                    &frame,
                    &gbuffer.depth,
                    &gbuffer.normal,
                    color,
                    material,
                    &shapes,
                    &job,
                    &self.target,
                ],
                [size.x.div_ceil(8), rows, 1],
            );
            Ok(())
        })?;
        Ok(spent * f64::from(size.y) / f64::from(8 * rows))
    }

    /// Our largest difference from the literal pass that ran last, in steps of 1/255.
    fn error(&self) -> Result<f32> {
        let terms = self.gpu.image("terms", self.gbuffer.size(), TextureFormat::Rg32Float)?;
        let (settings, outputs) = (Settings::default(), Output::Terms(&terms.view).into());
        self.gpu.run(|recorder| {
            Occluder::default().record(
                recorder,
                &self.gbuffer,
                &self.capsules,
                None,
                &settings,
                outputs,
            )
        })?;
        let ours = self.gpu.read_texture::<[f32; 2]>(&terms)?;
        let literal = self.gpu.read_texture::<[f16; 4]>(&self.target)?;
        Ok(ours
            .iter()
            .zip(literal)
            .map(|(a, b)| 255.0 * (1.0 - a[0] - b[3].to_f32()).abs())
            .fold(0.0, f32::max))
    }
}

pub fn sphere_table(gpu: &Gpu) -> Result<()> {
    header(&["Scene", "Pixels", "Capsules", "Ours", "Literal", "Largest error × 255"]);
    let mut cases = Vec::new();
    if gpu.is_software() {
        cases.extend(STAGES.map(|stage| (stage, HD, 16)));
        cases.push((STAGES[0], HD, 256));
    } else {
        cases.extend([0, 16, 256, 1024, 4096, 40_960].map(|count| (STAGES[0], 2 * HD, count)));
        cases.extend(
            STAGES[1..].iter().flat_map(|&stage| [16, 1024].map(|count| (stage, 2 * HD, count))),
        );
        cases.extend([HD, 4 * HD].map(|size| (STAGES[0], size, 1024)));
    }
    for ((name, stage), size, count) in cases {
        let case = Case::new(gpu, stage, size, count)?;
        let (ours, literal) = (case.ours(Settings::default())?, case.literal(0, 1)?);
        let (pixels, error) = (format!("{}×{}", size.x, size.y), format!("{:.2}", case.error()?));
        row(&[
            name,
            &pixels,
            &count.to_string(),
            &time(ours),
            &versus(Some(literal), ours),
            &error,
        ]);
    }
    Ok(())
}

pub fn traced_table(gpu: &Gpu) -> Result<()> {
    header(&[
        "Scene",
        "Capsules",
        "Sphere",
        "Traced",
        "Every ray, every capsule",
        "Sphere and shadow",
        "Sphere and bent normals",
    ]);
    let (size, crowd) = if gpu.is_software() { (HD / 3, 48) } else { (HD, 1024) };
    let light = Some(Light::Distant { direction: [1.0, 2.0, 0.5].into(), degrees: 10.0 });
    for ((name, stage), count) in
        [(STAGES[0], 16), (STAGES[3], 16), (STAGES[0], crowd), (STAGES[2], crowd)]
    {
        let (case, plain) = (Case::new(gpu, stage, size, count)?, Settings::default());
        let traced = case.ours(Settings { model: Model::Traced, ..plain })?;
        let literal = case.literal(1024, if count > 16 || gpu.is_software() { 9 } else { 1 })?;
        row(&[
            &format!("{name}, {}×{}", size.x, size.y),
            &count.to_string(),
            &time(case.ours(plain)?),
            &time(traced),
            &versus(Some(literal), traced),
            &time(case.ours(Settings { light, ..plain })?),
            &time(case.ours(Settings { bent_normals: true, ..plain })?),
        ]);
    }
    Ok(())
}
