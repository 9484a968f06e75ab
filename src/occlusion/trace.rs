//! `proxy_trace`: rays against the union of the capsules, for occlusion, bent normals and shadows.

use super::{Light, frame::Job};
use crate::Result;
use crate::gpu::{Recorder, Scratch, cover};
use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec2, Vec3};
use wgpu::{TextureFormat, TextureView};

/// The capsules in one dispatch; the shader says why.
const BATCH: u32 = 48;
/// The pixels in one dispatch. Their 128 bytes of saved rays fill 128 MiB.
const BAND_PIXELS: u32 = 1 << 20;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct TraceBatch {
    light: Vec3,
    light_size: f32,
    light_is_sphere: u32,
    first_row: u32,
    rows: u32,
    first_capsule: u32,
    end_capsule: u32,
    is_last: u32,
    padding: [u32; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Ray {
    heading: Vec2,
    ring: f32,
    threshold: f32,
}

/// The pass's name and prelude.
pub(super) fn pass(light: bool, bends: bool) -> (&'static str, String) {
    ("proxy_trace", format!("const LIGHT = {light}; const BENDS = {bends};"))
}

/// Zaremba's form of the Hammersley set, which has one point in each ring of each sector.
fn rays() -> Vec<Ray> {
    let mut rays = vec![Ray::zeroed(); 1024];
    for index in 0..1024_u32 {
        let turn = (index.reverse_bits() >> 22) ^ 0b01_0101_0101;
        rays[(turn / 32 * 32 + index / 32) as usize] = Ray {
            heading: Vec2::from_angle((turn as f32 + 0.5) / 1024.0 * std::f32::consts::TAU),
            ring: (index as f32 + 0.5) / 1024.0,
            threshold: (index as f32 * 0.618_034).fract(),
        };
    }
    rays
}

/// Writes the share of open rays, towards `light` or else over the hemisphere, to `open`.
pub(super) fn record(
    recorder: &mut Recorder,
    scratch: &mut Scratch,
    job: &Job,
    light: Option<Light>,
    open: &TextureView,
    bent: Option<&TextureView>,
) -> Result<()> {
    let gpu = recorder.gpu();
    let (name, prelude) = pass(light.is_some(), bent.is_some());
    let kernel = gpu.kernel(name, &prelude);
    let unbent =
        scratch.image(gpu, "no bent normals", UVec2::ONE, TextureFormat::Rgba32Float)?.view;
    let rays = scratch.table(gpu, "rays", rays);
    let mut batch = TraceBatch::zeroed();
    match light {
        Some(Light::Distant { direction, degrees }) => {
            batch.light = direction.normalize().as_vec3();
            batch.light_size = (degrees / 2.0).to_radians().sin() as f32;
        }
        Some(Light::Point { position, radius }) => {
            batch.light = (position - job.gbuffer.origin()).as_vec3();
            (batch.light_size, batch.light_is_sphere) = (radius as f32, 1);
        }
        None => {}
    }
    let batches = job.capsules.div_ceil(BATCH).max(1);
    let band_rows = (BAND_PIXELS / job.size.x).min(job.size.y);
    let saved_pixels = if batches > 1 { band_rows * job.size.x } else { 0 };
    let saved = scratch.buffer(gpu, "saved rays", 128 * u64::from(saved_pixels));
    for (first_row, rows) in job.bands(band_rows) {
        for index in 0..batches {
            (batch.first_row, batch.rows) = (first_row, rows);
            batch.first_capsule = index * BATCH;
            batch.end_capsule = job.capsules.min((index + 1) * BATCH);
            batch.is_last = (index + 1 == batches).into();
            job.dispatch(
                recorder,
                &kernel,
                &[
                    &scratch.uniform(gpu, "trace batch", &batch),
                    &job.shapes,
                    &rays,
                    &saved,
                    open,
                    bent.unwrap_or(&unbent),
                ],
                cover(UVec2::new(job.size.x, rows), 8),
            );
            let rows_done = f64::from(rows) * f64::from(index + 1) / f64::from(batches);
            recorder.split((f64::from(first_row) + rows_done) / f64::from(job.size.y))?;
        }
    }
    Ok(())
}

#[test]
fn layouts_match_the_shader() {
    use crate::gpu::shaders::assert_layout;
    assert_layout!("proxy_trace", Ray { heading, ring, threshold });
    assert_layout!(
        "proxy_trace",
        TraceBatch {
            light,
            light_size,
            light_is_sphere,
            first_row,
            rows,
            first_capsule,
            end_capsule,
            is_last
        }
    );
}
