//! What every pass over pixels is given: the frame's uniform and the capsules.

use super::{GpuGBuffer, Placement, Settings};
use crate::gpu::{Binding, Gpu, Kernel, Recorder};
use crate::model::{Capsule as WorldCapsule, limits};
use crate::{Error, Result, ensure};
use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec3, UVec2, Vec3};

/// As in `frame.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Frame {
    ray_origin: [[f32; 4]; 3],
    ray_direction: [[f32; 4]; 3],
    numerator: [f32; 4],
    denominator: [f32; 4],
    depth_range: [f32; 2],
    size: UVec2,
    is_ray_length: u32,
    is_position: u32,
    fade: f32,
    floor: f32,
    strength: f32,
    gate: f32,
    full_light: f32,
    shadowing: f32,
}

/// As in `shape.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Capsule {
    a: Vec3,
    radius: f32,
    axis: Vec3,
    taper: f32,
}

/// One frame's inputs, ready to bind.
pub(super) struct Job<'a> {
    pub gbuffer: &'a GpuGBuffer,
    pub settings: &'a Settings,
    pub size: UVec2,
    pub shapes: wgpu::Buffer,
    pub capsules: u32,
    /// The fade distance; beyond any gap if there is none.
    pub fade: f32,
    uniform: wgpu::Buffer,
}

impl<'a> Job<'a> {
    pub fn new(
        gpu: &Gpu,
        gbuffer: &'a GpuGBuffer,
        capsules: &[WorldCapsule],
        settings: &'a Settings,
    ) -> Result<Self> {
        let (count, most) = (capsules.len(), limits::CAPSULES);
        ensure!(count <= most, "{count} capsules; the limit is {most}");
        let shape = |(index, capsule): (usize, &WorldCapsule)| {
            capsule.check().map_err(|error| Error::invalid(format!("capsule {index}: {error}")))?;
            Ok(relative_to(gbuffer.origin(), capsule))
        };
        let shapes = capsules.iter().enumerate().map(shape).collect::<Result<Vec<_>>>()?;
        let is_gated = gbuffer.color.is_some() && gbuffer.material.is_some();
        let mut frame = Frame {
            size: gbuffer.size(),
            fade: settings.fade.unwrap_or(f64::MAX).clamp(1e-30, 1e30) as f32,
            floor: settings.floor,
            strength: settings.strength,
            gate: if is_gated { settings.gate } else { 0.0 },
            full_light: settings.full_light,
            shadowing: settings.apply_shadow.into(),
            ..Frame::zeroed()
        };
        if let Placement::Depth(rays) = &gbuffer.placement {
            let columns =
                |m: DMat3| [m.x_axis, m.y_axis, m.z_axis].map(|c| c.as_vec3().extend(0.0).into());
            frame.ray_origin = columns(rays.ray_origin);
            frame.ray_direction = columns(rays.ray_direction);
            frame.numerator = rays.numerator.as_vec4().into();
            frame.denominator = rays.denominator.as_vec4().into();
            frame.depth_range = rays.depth_range;
            frame.is_ray_length = rays.is_ray_length.into();
        } else {
            frame.depth_range = [f32::MIN, f32::MAX];
            frame.denominator[2] = 1.0;
            frame.is_position = 1;
        }
        Ok(Self {
            gbuffer,
            settings,
            size: frame.size,
            shapes: gpu.storage("capsules", &shapes),
            capsules: count as u32,
            fade: frame.fade,
            uniform: gpu.uniform("frame", &frame),
        })
    }

    /// Runs a pass that includes `frame.wgsl`; `bindings` are those from 3 on.
    pub fn dispatch(
        &self,
        recorder: &mut Recorder,
        kernel: &Kernel,
        bindings: &[&dyn Binding],
        groups: UVec2,
    ) {
        let frame: [&dyn Binding; 3] = [&self.uniform, &self.gbuffer.depth, &self.gbuffer.normal];
        recorder.dispatch(kernel, &[&frame, bindings].concat(), groups.extend(1).into());
    }

    /// The first row and the height of each band of at most `rows` rows.
    pub fn bands(&self, rows: u32) -> impl Iterator<Item = (u32, u32)> + use<> {
        let height = self.size.y;
        (0..height).step_by(rows as usize).map(move |first| (first, rows.min(height - first)))
    }
}

fn relative_to(origin: DVec3, capsule: &WorldCapsule) -> Capsule {
    // The passes divide by the radius, so a pointed end keeps a sliver of it.
    let least = (capsule.radius.max(capsule.radius_b) * 1e-5).max(1e-30);
    let [radius, radius_b] = [capsule.radius, capsule.radius_b].map(|radius| radius.max(least));
    Capsule {
        a: (capsule.a - origin).as_vec3(),
        radius: radius as f32,
        axis: (capsule.b - capsule.a).as_vec3(),
        taper: (radius_b - radius) as f32,
    }
}

#[test]
fn layouts_match_the_shaders() {
    use crate::gpu::shaders::assert_layout;
    assert_layout!("proxy_occlusion", Capsule { a, radius, axis, taper });
    assert_layout!(
        "proxy_occlusion",
        Frame {
            ray_origin,
            ray_direction,
            numerator,
            denominator,
            depth_range,
            size,
            is_ray_length,
            is_position,
            fade,
            floor,
            strength,
            gate,
            full_light,
            shadowing
        }
    );
}
