//! `proxy_occlusion`: the sphere model at each pixel, and the darkening that ends every job.

use super::frame::Job;
use super::{Output, Settings, tiles};
use crate::Result;
use crate::gpu::{Recorder, Scratch};
use glam::UVec2;
use wgpu::{TextureFormat, TextureView};

/// What one run of the pass writes.
#[derive(Clone, Copy)]
pub(super) enum Writes {
    Frame,
    Terms,
    Visibility,
}

/// The pass's name and prelude.
pub(super) fn pass(writes: Writes, settings: &Settings, carries: bool) -> (&'static str, String) {
    let (format, writes) = match writes {
        Writes::Frame => ("rgba16float", "WRITES_FRAME"),
        Writes::Terms => ("rg32float", "WRITES_TERMS"),
        Writes::Visibility => ("r32float", "WRITES_VISIBILITY"),
    };
    let prelude = format!(
        "alias Target = texture_storage_2d<{format}, write>; const WRITES = {writes}; \
         const FADES = {}; const CARRIES = {carries};",
        settings.fade.is_some()
    );
    ("proxy_occlusion", prelude)
}

/// What earlier passes found, as `r32float` planes.
pub(super) struct Earlier<'a> {
    pub visibility: Option<TextureView>,
    pub shadow: Option<&'a TextureView>,
}

/// Multiplies the earlier visibility by that of the first `capsules` capsules, and darkens.
pub(super) fn record(
    recorder: &mut Recorder,
    scratch: &mut Scratch,
    job: &Job,
    capsules: u32,
    mut earlier: Earlier,
    output: Output,
) -> Result<()> {
    let gpu = recorder.gpu();
    let white = scratch.white(gpu)?.view;
    let no_material = scratch.image(gpu, "no material", UVec2::ONE, TextureFormat::Rgba8Uint)?.view;
    let color = job.gbuffer.color.as_ref().unwrap_or(&white);
    let material = job.gbuffer.material.as_ref().unwrap_or(&no_material);
    let batches = capsules.div_ceil(tiles::BATCH).max(1);
    let mut recorded_pairs = 0;
    for index in 0..batches {
        let (writes, target) = match output {
            _ if index + 1 < batches => {
                let label = format!("visibility so far {}", index % 2);
                (
                    Writes::Visibility,
                    scratch.image(gpu, &label, job.size, TextureFormat::R32Float)?.view,
                )
            }
            Output::Frame(view) => (Writes::Frame, view.clone()),
            Output::Terms(view) => (Writes::Terms, view.clone()),
        };
        let carries = earlier.visibility.is_some() || job.settings.apply_shadow;
        let (name, prelude) = pass(writes, job.settings, carries);
        let kernel = gpu.kernel(name, &prelude);
        let batch = index * tiles::BATCH..capsules.min((index + 1) * tiles::BATCH);
        for band in job.bands(tiles::band_rows(gpu, job.size.x, batch.len())) {
            let pairs = u64::from(job.size.x) * u64::from(band.1) * batch.len() as u64;
            // Bands that only their memory keeps small share a submission.
            if recorded_pairs + pairs > gpu.portion(tiles::BAND_PAIRS) {
                let rows_done = f64::from(band.0) / f64::from(job.size.y);
                recorder.split((f64::from(index) + rows_done) / f64::from(batches))?;
                recorded_pairs = 0;
            }
            recorded_pairs += pairs;
            let level = tiles::cull(recorder, scratch, job, band, batch.clone());
            job.dispatch(
                recorder,
                &kernel,
                &[
                    color,
                    material,
                    &level.uniform,
                    &job.shapes,
                    &level.folds,
                    &level.masks,
                    earlier.visibility.as_ref().unwrap_or(&white),
                    earlier.shadow.unwrap_or(&white),
                    &target,
                ],
                UVec2::new(level.tiles.x.div_ceil(4), level.tiles.y),
            );
        }
        earlier.visibility = Some(target);
    }
    Ok(())
}
