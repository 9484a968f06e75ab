//! The passes of one frame, in order.

use super::sphere::{self, Earlier, Writes};
use super::upload::size_of_view;
use super::{GpuGBuffer, Model, Settings, field_march, frame::Job, tiles, trace};
use crate::field::GpuField;
use crate::gpu::{Gpu, Recorder, Scratch};
use crate::model::Capsule;
use crate::{Result, ensure};
use wgpu::{TextureFormat, TextureView};

/// The main result of a frame.
#[derive(Clone, Copy, Debug)]
pub enum Output<'a> {
    /// The darkened colour, as `rgba16float`.
    Frame(&'a TextureView),
    /// The visibility and the multiplier, as `rg32float`.
    Terms(&'a TextureView),
}

/// Storage textures of the G-buffer's size, for the results.
#[derive(Clone, Copy, Debug)]
pub struct Outputs<'a> {
    /// The main result.
    pub main: Output<'a>,
    /// The share of the light that is seen, as `r32float` that can also be bound as a texture.
    /// Given exactly when [`Settings::light`] is.
    pub shadow: Option<&'a TextureView>,
    /// Bent normals, as `rgba32float`. Given exactly when [`Settings::bent_normals`] is set.
    pub bent_normals: Option<&'a TextureView>,
}

impl<'a> From<Output<'a>> for Outputs<'a> {
    fn from(main: Output<'a>) -> Self {
        Self { main, shadow: None, bent_normals: None }
    }
}

/// Records occlusion passes, and keeps their working memory from frame to frame on one device.
#[derive(Default)]
pub struct Occluder {
    pub(super) scratch: Scratch,
}

impl Occluder {
    /// Records one frame. `field` adds the occlusion of the scene that it was built from.
    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        gbuffer: &GpuGBuffer,
        capsules: &[Capsule],
        field: Option<&GpuField>,
        settings: &Settings,
        outputs: Outputs,
    ) -> Result<()> {
        settings.check()?;
        check_textures(gbuffer, settings, outputs)?;
        let (gpu, scratch) = (recorder.gpu(), &mut self.scratch);
        let job = Job::new(gpu, gbuffer, capsules, settings)?;
        let is_traced = settings.model == Model::Traced;
        let mut visibility = None;
        if is_traced || settings.bent_normals {
            let open =
                scratch.image(gpu, "traced visibility", job.size, TextureFormat::R32Float)?.view;
            trace::record(recorder, scratch, &job, None, &open, outputs.bent_normals)?;
            visibility = is_traced.then_some(open);
        }
        if let Some(shadow) = outputs.shadow {
            trace::record(recorder, scratch, &job, settings.light, shadow, None)?;
        }
        if let Some(field) = field {
            visibility = Some(field_march::record(recorder, scratch, &job, field, visibility)?);
        }
        let earlier = Earlier { visibility, shadow: outputs.shadow };
        let spheres = if is_traced { 0 } else { job.capsules };
        sphere::record(recorder, scratch, &job, spheres, earlier, outputs.main)
    }
}

/// Compiles, on several threads, the passes that [`occlude`](super::occlude) needs for capsules.
pub fn precompile(gpu: &Gpu, settings: &Settings) {
    let is_traced = settings.model == Model::Traced;
    let mut passes = Vec::from(tiles::PASSES.map(|name| (name, String::new())));
    passes.push(sphere::pass(Writes::Terms, settings, is_traced || settings.apply_shadow));
    passes.extend(
        (is_traced || settings.bent_normals).then(|| trace::pass(false, settings.bent_normals)),
    );
    passes.extend(settings.light.map(|_| trace::pass(true, false)));
    gpu.compile(&passes);
}

/// The passes run without bounds checks, so every texture must have the frame's size.
fn check_textures(gbuffer: &GpuGBuffer, settings: &Settings, outputs: Outputs) -> Result<()> {
    ensure!(
        settings.light.is_some() == outputs.shadow.is_some()
            && settings.bent_normals == outputs.bent_normals.is_some(),
        "give a shadow texture exactly when there is a light, and one for bent normals exactly when they are on"
    );
    let (main, format) = match outputs.main {
        Output::Frame(view) => {
            ensure!(gbuffer.color.is_some(), "darkening the frame needs its colour");
            (view, TextureFormat::Rgba16Float)
        }
        Output::Terms(view) => (view, TextureFormat::Rg32Float),
    };
    for (name, view, format) in [
        ("depth", Some(&gbuffer.depth), None),
        ("normal", Some(&gbuffer.normal), None),
        ("colour", gbuffer.color.as_ref(), None),
        ("material", gbuffer.material.as_ref(), Some(TextureFormat::Rgba8Uint)),
        ("output", Some(main), Some(format)),
        ("shadow", outputs.shadow, Some(TextureFormat::R32Float)),
        ("bent normal", outputs.bent_normals, Some(TextureFormat::Rgba32Float)),
    ] {
        let Some(view) = view else { continue };
        let (size, wanted) = (size_of_view(view), gbuffer.size());
        ensure!(size == wanted, "the {name} texture measures {size}, but the depth {wanted}");
        ensure!(
            view.texture().mip_level_count() == 1,
            "the {name} texture must have one mip level"
        );
        let has = view.texture().format();
        let wanted = format.unwrap_or(has);
        ensure!(has == wanted, "the {name} texture is {has:?}, but must be {wanted:?}");
    }
    Ok(())
}
