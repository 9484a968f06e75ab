//! The pass on a caller's own textures and encoder.

use super::oracle::{differences, terms};
use super::stage::Stage;
use crate::support::gpu::gpu;
use half::f16;
use proxyocc::glam::UVec2;
use proxyocc::gpu::Recorder;
use proxyocc::model::camera::Camera;
use proxyocc::model::{Geometry, Samples};
use proxyocc::occlusion::{GpuGBuffer, Occluder, Output, Settings};
use proxyocc::wgpu::{self, TextureFormat, TextureUsages};

/// A depth attachment that a render pass has cleared to `value`.
fn depth_texture(size: UVec2, value: f32, encoder: &mut wgpu::CommandEncoder) -> wgpu::TextureView {
    let view = gpu()
        .device()
        .create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: TextureFormat::Depth32Float,
            usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
            texture_binding_view_dimension: None,
        })
        .create_view(&Default::default());
    let depth_ops =
        Some(wgpu::Operations { load: wgpu::LoadOp::Clear(value), store: wgpu::StoreOp::Store });
    let attachment =
        wgpu::RenderPassDepthStencilAttachment { view: &view, depth_ops, stencil_ops: None };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        depth_stencil_attachment: Some(attachment),
        ..Default::default()
    });
    view
}

#[test]
fn a_real_depth_texture_gives_the_darkened_frame() {
    let (size, capsules) = (UVec2::new(50, 30), Stage::CLOSE_UP.capsules(16));
    let mut frame = Stage::CLOSE_UP.render(50, 30, &capsules);
    let camera = Camera {
        lens: proxyocc::model::camera::Lens::Projection(proxyocc::glam::DMat4::from_cols_array_2d(
            &[
                [1.0, 0.0, 0.0, 0.0],
                [0.0, 1.7, 0.0, 0.0],
                [0.0, 0.0, 0.0, -1.0],
                [0.0, 0.0, 0.1, 0.0],
            ],
        )),
        depth: Some(proxyocc::model::camera::DepthKind::Device),
        ..Stage::CLOSE_UP.camera()
    };
    let rays = Box::new(camera.pixel_rays(&frame.windows).unwrap());
    frame.geometry = Geometry::Depth { depth: Samples::F32(vec![0.04; 1500]), rays };
    let multiplier = terms(&frame, &capsules, Settings::default()).multiplier;
    assert!(multiplier.iter().any(|&value| value < 0.9));

    let mut encoder = gpu().device().create_command_encoder(&Default::default());
    let gbuffer = GpuGBuffer {
        depth: depth_texture(size, 0.04, &mut encoder),
        ..GpuGBuffer::upload(gpu(), &frame, 1.0).unwrap()
    };
    let target = gpu().image("target", size, TextureFormat::Rgba16Float).unwrap();
    let small = gpu().image("too small", size / 2, TextureFormat::Rgba16Float).unwrap();
    let mut record = |view| {
        let recorder = &mut Recorder::new(gpu(), &mut encoder);
        Occluder::default().record(
            recorder,
            &gbuffer,
            &capsules,
            None,
            &Settings::default(),
            Output::Frame(view).into(),
        )
    };
    assert!(record(&small.view).unwrap_err().to_string().contains("output texture measures"));
    record(&target.view).unwrap();
    gpu().queue().submit([encoder.finish()]);

    let red: Vec<_> = gpu()
        .read_texture::<[f16; 4]>(&target)
        .unwrap()
        .iter()
        .map(|texel| texel[0].to_f32())
        .collect();
    let [lit, ..] = frame.color.unwrap();
    let expected: Vec<_> =
        multiplier.iter().enumerate().map(|(i, m)| f64::from(lit.get(i) * m)).collect();
    assert!(differences(&red, &expected)[0] < 1e-3);
}
