//! `proxy_field_march` and `proxy_field_blend`: the scene's own occlusion, from its field.

use super::frame::Job;
use crate::Result;
use crate::field::GpuField;
use crate::gpu::{Recorder, Scratch, cover};
use bytemuck::{Pod, Zeroable};
use glam::UVec2;
use wgpu::{TextureFormat, TextureView};

pub(super) const PASSES: [&str; 2] = ["proxy_field_march", "proxy_field_blend"];

/// The pixels in one dispatch.
const BAND_PIXELS: u32 = 1 << 19;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct FieldMarch {
    origin_voxel: [f32; 4],
    dims: [f32; 4],
    first_row: u32,
    range: f32,
    padding: [u32; 2],
}

/// Returns a plane of the `earlier` visibility times the field's.
pub(super) fn record(
    recorder: &mut Recorder,
    scratch: &mut Scratch,
    job: &Job,
    field: &GpuField,
    earlier: Option<TextureView>,
) -> Result<TextureView> {
    let gpu = recorder.gpu();
    let marched = scratch.image(gpu, "marched rays", job.size, TextureFormat::R32Float)?;
    let blended = scratch.image(gpu, "field visibility", job.size, TextureFormat::R32Float)?;
    let [origin_voxel, dims] = field.grid_params(job.gbuffer.origin());
    let range =
        job.settings.field_range.unwrap_or(f64::MAX).min(1e15 * field.info.grid.voxel) as f32;
    for (first_row, rows) in job.bands((BAND_PIXELS / job.size.x).next_multiple_of(8)) {
        let march = FieldMarch { origin_voxel, dims, first_row, range, padding: [0; 2] };
        job.dispatch(
            recorder,
            &gpu.kernel(PASSES[0], ""),
            &[&scratch.uniform(gpu, "field march", &march), &field.texture, &marched],
            cover(UVec2::new(job.size.x, rows), 8),
        );
        recorder.split(f64::from(first_row + rows) / f64::from(job.size.y))?;
    }
    let voxel = scratch.uniform(gpu, "voxel", &origin_voxel[3]);
    let earlier = earlier.unwrap_or(scratch.white(gpu)?.view);
    job.dispatch(
        recorder,
        &gpu.kernel(PASSES[1], ""),
        &[&voxel, &marched, &earlier, &blended],
        cover(job.size, 8),
    );
    Ok(blended.view)
}

#[test]
fn layout_matches_the_shader() {
    crate::gpu::shaders::assert_layout!(
        "proxy_field_march",
        FieldMarch { origin_voxel, dims, first_row, range }
    );
}
