//! A G-buffer in GPU memory.

use crate::gpu::{Gpu, Scratch, Texture};
use crate::model::{GBuffer, Geometry, PixelRays, Samples};
use crate::{Result, ensure};
use glam::{DVec3, UVec2, Vec3};
use half::{f16, slice::HalfFloatSliceExt};
use wgpu::{TextureFormat, TextureView};

/// What the depth texture of a [`GpuGBuffer`] holds.
#[derive(Clone, Debug)]
pub enum Placement {
    /// Depth in its first channel, as this camera saw it.
    Depth(Box<PixelRays>),
    /// World positions less this origin, in its first three channels.
    Positions(DVec3),
}

/// The textures of one frame, all of one size and with one mip level. They need only `TEXTURE_BINDING` usage.
#[derive(Clone, Debug)]
pub struct GpuGBuffer {
    /// A float texture, or the depth aspect of a depth texture.
    pub depth: TextureView,
    /// How to read `depth`.
    pub placement: Placement,
    /// World-space normals, in a signed or float format.
    pub normal: TextureView,
    /// The lit colour. Without it the gate counts as 0.
    pub color: Option<TextureView>,
    /// The packed material, as `rgba8uint`. Without it the gate counts as 0.
    pub material: Option<TextureView>,
}

impl GpuGBuffer {
    /// Copies a frame to the GPU. The colour becomes half floats after multiplying by `exposure`.
    pub fn upload(gpu: &Gpu, frame: &GBuffer, exposure: f32) -> Result<Self> {
        Self::upload_into(&mut Scratch::default(), gpu, frame, exposure)
    }

    pub(super) fn upload_into(
        scratch: &mut Scratch,
        gpu: &Gpu,
        frame: &GBuffer,
        exposure: f32,
    ) -> Result<Self> {
        check_planes(frame)?;
        let width = frame.windows.data.width;
        let size = UVec2::new(width as u32, frame.windows.data.height as u32);
        let span = |y: usize| y * width..(y + 1) * width;
        let mut image = |label, format| scratch.image(gpu, label, size, format);
        let halves = |texture: Texture,
                      planes: &[Samples; 3],
                      convert: &(dyn Fn(&mut [[f32; 4]]) + Sync)| {
            gpu.write_texture(&texture, |y, texels: &mut [[f16; 4]]| {
                let mut row = interleave(planes, span(y));
                convert(&mut row);
                texels.as_flattened_mut().convert_from_f32_slice(row.as_flattened());
            })
            .map(|()| texture.view)
        };
        let (depth, placement) = match &frame.geometry {
            Geometry::Depth { depth, rays } => {
                let texture = image("depth", TextureFormat::R32Float)?;
                gpu.write_texture(&texture, |y, texels: &mut [f32]| {
                    texels.copy_from_slice(&depth.floats(span(y)));
                })?;
                (texture.view, Placement::Depth(rays.clone()))
            }
            Geometry::Positions(planes) => {
                let origin = typical_position(frame).as_vec3();
                let texture = image("positions", TextureFormat::Rgba32Float)?;
                gpu.write_texture(&texture, |y, texels: &mut [[f32; 4]]| {
                    for (texel, position) in texels.iter_mut().zip(interleave(planes, span(y))) {
                        *texel = (Vec3::from_slice(&position) - origin).extend(0.0).into();
                    }
                })?;
                (texture.view, Placement::Positions(origin.as_dvec3()))
            }
        };
        // Half floats keep the direction best at length 1.
        let normal =
            halves(image("normals", TextureFormat::Rgba16Float)?, &frame.normals, &|row| {
                for texel in row {
                    let squared = Vec3::from_slice(texel).length_squared();
                    let scale = if squared > 1e-8 { squared.sqrt().recip() } else { 0.0 };
                    *texel = texel.map(|lane| lane * scale);
                }
            })?;
        let expose =
            |row: &mut [[f32; 4]]| row.as_flattened_mut().iter_mut().for_each(|v| *v *= exposure);
        let color = frame
            .color
            .as_ref()
            .map(|planes| halves(image("colour", TextureFormat::Rgba16Float)?, planes, &expose))
            .transpose()?;
        let material = frame.material.as_ref().map(|packed| {
            let texture = image("material", TextureFormat::Rgba8Uint)?;
            gpu.write_texture(&texture, |y, texels| texels.copy_from_slice(&packed[span(y)]))
                .map(|()| texture.view)
        });
        Ok(Self { depth, placement, normal, color, material: material.transpose()? })
    }

    /// The width and height.
    pub fn size(&self) -> UVec2 {
        size_of_view(&self.depth)
    }

    /// The point that is subtracted from everything before it reaches the GPU.
    pub fn origin(&self) -> DVec3 {
        match &self.placement {
            Placement::Depth(rays) => rays.origin,
            Placement::Positions(origin) => *origin,
        }
    }
}

pub(super) fn size_of_view(view: &TextureView) -> UVec2 {
    UVec2::new(view.texture().width(), view.texture().height())
}

fn check_planes(frame: &GBuffer) -> Result<()> {
    let geometry = match &frame.geometry {
        Geometry::Depth { depth, .. } => std::slice::from_ref(depth),
        Geometry::Positions(planes) => planes,
    };
    let planes = geometry.iter().chain(&frame.normals).chain(frame.color.iter().flatten());
    let mut lengths = planes.map(Samples::len).chain(frame.material.iter().map(Vec::len));
    let window = frame.windows.data;
    ensure!(
        lengths.all(|length| length == window.area()),
        "a plane of the G-buffer does not have one value for each pixel of {window}"
    );
    Ok(())
}

fn interleave(planes: &[Samples; 3], span: std::ops::Range<usize>) -> Vec<[f32; 4]> {
    let [x, y, z] = planes.each_ref().map(|plane| plane.floats(span.clone()));
    x.iter().zip(&*y).zip(&*z).map(|((&x, &y), &z)| [x, y, z, 0.0]).collect()
}

/// The median of a sample of the surfaces, which a far horizon cannot pull away.
fn typical_position(frame: &GBuffer) -> DVec3 {
    let window = frame.windows.data;
    let pixels = (0..window.area()).step_by(window.area() / 1009 + 1);
    let surfaces =
        pixels.filter_map(|index| frame.surface(index % window.width, index / window.width));
    let mut points: Vec<_> = surfaces.map(|(position, _)| position).collect();
    DVec3::from([0, 1, 2].map(|axis| {
        points.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
        points.get(points.len() / 2).map_or(0.0, |point| point[axis])
    }))
}
