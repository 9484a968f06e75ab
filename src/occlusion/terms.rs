//! One frame from main memory to main memory.

use super::{GpuGBuffer, Occluder, Output, Outputs, Settings};
use crate::Result;
use crate::field::GpuField;
use crate::gpu::Gpu;
use crate::model::{Capsule, GBuffer};
use rayon::prelude::*;
use wgpu::TextureFormat;

/// The results for each pixel of a frame, top row first.
#[derive(Clone, Debug, PartialEq)]
pub struct Terms {
    /// The open share of the sky; 1 for background.
    pub visibility: Vec<f32>,
    /// What to multiply the colour by.
    pub multiplier: Vec<f32>,
    /// The share of [`Settings::light`] that is seen.
    pub shadow: Option<Vec<f32>>,
    /// The mean direction in which no capsule lies; zero for background.
    pub bent_normals: Option<Vec<[f32; 3]>>,
}

/// Uploads a frame, runs the passes, waits and reads the results back.
///
/// ```
/// use proxyocc::glam::DVec3;
/// use proxyocc::gpu::Gpu;
/// use proxyocc::model::{Capsule, GBuffer, Geometry, Samples, Windows};
/// use proxyocc::occlusion::{Settings, occlude};
///
/// // One pixel of floor at the origin, two units under a ball of radius 1.
/// let planes = |vector: [f32; 3]| vector.map(|value| Samples::F32(vec![value]));
/// let frame = GBuffer {
///     windows: Windows::whole(1, 1),
///     geometry: Geometry::Positions(planes([0.0, 0.0, 0.0])),
///     normals: planes([0.0, 1.0, 0.0]),
///     color: None,
///     alpha: None,
///     material: None,
/// };
/// let ball = Capsule::new(2.0 * DVec3::Y, 2.0 * DVec3::Y, 1.0);
/// let gpu = Gpu::open(&Default::default())?;
/// let terms = occlude(&gpu, &frame, &[ball], None, &Settings::default())?;
/// assert!((terms.visibility[0] - 0.75).abs() < 1e-4);
/// # Ok::<(), proxyocc::Error>(())
/// ```
pub fn occlude(
    gpu: &Gpu,
    frame: &GBuffer,
    capsules: &[Capsule],
    field: Option<&GpuField>,
    settings: &Settings,
) -> Result<Terms> {
    Occluder::default().occlude(gpu, frame, capsules, field, settings)
}

impl Occluder {
    /// Like [`occlude`], and keeps the textures for the next frame.
    pub fn occlude(
        &mut self,
        gpu: &Gpu,
        frame: &GBuffer,
        capsules: &[Capsule],
        field: Option<&GpuField>,
        settings: &Settings,
    ) -> Result<Terms> {
        settings.check()?;
        // At full light 1, half floats hold the colours that matter to the gate at any exposure.
        let gbuffer =
            GpuGBuffer::upload_into(&mut self.scratch, gpu, frame, settings.full_light.recip())?;
        let settings = Settings { full_light: 1.0, ..*settings };
        let mut plane = |label, format| self.scratch.image(gpu, label, gbuffer.size(), format);
        let terms = plane("terms", TextureFormat::Rg32Float)?;
        let shadow =
            settings.light.map(|_| plane("shadow", TextureFormat::R32Float)).transpose()?;
        let bent = settings
            .bent_normals
            .then(|| plane("bent normals", TextureFormat::Rgba32Float))
            .transpose()?;
        let outputs = Outputs {
            main: Output::Terms(&terms.view),
            shadow: shadow.as_ref().map(|texture| &texture.view),
            bent_normals: bent.as_ref().map(|texture| &texture.view),
        };
        gpu.run(|recorder| self.record(recorder, &gbuffer, capsules, field, &settings, outputs))?;
        let pairs: Vec<[f32; 2]> = gpu.read_texture(&terms)?;
        let (visibility, multiplier) =
            pairs.par_iter().with_min_len(1 << 16).map(|&[a, b]| (a, b)).unzip();
        let bent: Option<Vec<[f32; 4]>> =
            bent.map(|texture| gpu.read_texture(&texture)).transpose()?;
        Ok(Terms {
            visibility,
            multiplier,
            shadow: shadow.map(|texture| gpu.read_texture(&texture)).transpose()?,
            bent_normals: bent
                .map(|texels| texels.into_iter().map(|[x, y, z, _]| [x, y, z]).collect()),
        })
    }
}
