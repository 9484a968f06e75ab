//! `proxyocc occlude`.

mod args;
mod frame;
mod outputs;
mod sequence;
mod shot;
mod source;

pub use args::Args;
pub use shot::found_frames;
pub use source::{SourceArgs, Sources};

use super::{Console, DeviceArgs, Outcome, Status, device};
use args::FullLight;
use frame::{Device, Job, SceneField};
use outputs::Outputs;
use proxyocc::formats::capture::Capture;
use proxyocc::formats::{self, frames::Pattern};
use proxyocc::{Error, Result, capture, occlusion};
use serde_json::{Value, json};
use shot::{Input, Shot};

pub fn run(args: Args, device_args: &DeviceArgs, console: &Console) -> Result<Outcome> {
    let settings = args.look.settings(&args.outputs)?;
    let outputs = Outputs::new(args.outputs)?;
    let sources = Sources::from(args.source);
    let (capsules, field) = (args.capsules.map(Pattern::new), args.field.map(Pattern::new));
    let inputs: Vec<_> = sources.patterns().chain(&capsules).chain(&field).collect();
    let shot = Shot::new(&args.shot, &inputs, &outputs, console)?;
    if shot.to_do.is_empty() {
        return Ok(conclude(&shot, Vec::new(), console));
    }

    let device = Device::new();
    std::thread::scope(|scope| {
        // Opening a device takes longer than decoding a frame, so both start now.
        scope.spawn(|| {
            let opened =
                device.get_or_init(|| device_args.open(console).map_err(|e| e.to_string()));
            if let Ok(gpu) = opened {
                console.time("compile", || occlusion::precompile(gpu, &settings));
            }
        });
        let read_field = |path: &_| {
            formats::field::read(path)
                .map(|field| SceneField { field, uploaded: Default::default() })
        };
        let mut job = Job {
            camera: Input::new(sources.camera.as_ref(), formats::camera::read)?,
            capsules: Input::new(capsules.as_ref(), formats::capsules::read)?,
            field: Input::new(field.as_ref(), read_field)?,
            sources: &sources,
            outputs: &outputs,
            settings,
            no_check: args.no_check,
            device: &device,
            console,
            remarked: Default::default(),
        };
        let measures =
            args.look.full_light == FullLight::Auto && outputs.needs(settings.gate).material;
        let decoded = measures.then(|| measure_light(&mut job, shot.first)).transpose()?;
        let decoded =
            decoded.filter(|_| shot.to_do[0] == shot.first).map(|first| (shot.first, first));
        let workers = args
            .shot
            .jobs
            .map_or_else(|| sequence::default_workers(&job, &shot.to_do), usize::from);
        let mut outcome =
            conclude(&shot, sequence::run(&job, &shot.to_do, workers, decoded)?, console);
        outcome.summary["model"] = json!(settings.model);
        outcome.summary["full_light"] = job.settings.full_light.into();
        if let Ok(gpu) = device.wait() {
            outcome.summary["adapter"] = device::report(gpu, console);
        }
        Ok(outcome)
    })
}

/// Sets the job's full light from one frame, and returns that frame's capture.
fn measure_light(job: &mut Job, frame: i64) -> Result<Capture> {
    let (capture, path) = (job.decode(frame)?, job.path(frame));
    let level = capture::light_level(&capture.gbuffer).ok_or_else(|| {
        Error::invalid(
            "no surface is lit, so there is no level to measure; give --full-light a number",
        )
        .in_file(&path)
    })?;
    job.console.note(format_args!("full light: {level}, measured on {}", path.display()));
    job.settings.full_light = level;
    Ok(capture)
}

fn conclude(shot: &Shot, results: Vec<(i64, Result<Value>)>, console: &Console) -> Outcome {
    let (mut written, mut failed) = (Vec::new(), Vec::new());
    for (frame, result) in results {
        let (list, mut entry) = match result {
            Ok(summary) => (&mut written, summary),
            Err(error) => (&mut failed, json!({ "error": error.to_string() })),
        };
        entry["frame"] = json!(shot.is_numbered.then_some(frame));
        list.push(entry);
    }
    if shot.to_do.len() != 1 || !shot.skipped.is_empty() {
        let (written, skipped) = (written.len(), shot.skipped.len());
        let numbers: Vec<_> = failed.iter().map(|entry| entry["frame"].to_string()).collect();
        let list = if numbers.is_empty() {
            String::new()
        } else {
            format!(" (--frames {})", numbers.join(","))
        };
        console.note(format_args!(
            "frames: {written} written, {skipped} skipped, {} failed{list}",
            failed.len()
        ));
    }
    Outcome {
        status: if failed.is_empty() { Status::Success } else { Status::Failed },
        summary: json!({ "frames": written, "skipped": shot.skipped, "failed": failed }),
    }
}
