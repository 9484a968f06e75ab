//! `proxyocc sdf build`.

use super::options::{FieldArgs, Input, percent};
use super::{export, info, while_reading};
use crate::cli::{Console, DeviceArgs, device};
use indicatif::HumanBytes;
use proxyocc::Result;
use proxyocc::field::{FieldBuilder, GpuField, share_left_out};
use proxyocc::formats::{field, file};
use proxyocc::model::FieldInfo;
use proxyocc::proxy::ProxySettings;
use serde_json::Value;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

/// Build a distance field from meshes and scenes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  proxyocc sdf build room.glb -o room.ktx2 --resolution 128\n  \
                        proxyocc sdf build prop.obj -o prop.npy --tight --exact --signed")]
pub struct Args {
    /// OBJ, STL, PLY, glTF, GLB or JSON files, which are built as one scene
    #[arg(required = true, value_name = "SCENE")]
    scenes: Vec<PathBuf>,
    /// The field to write: .ktx2, or an export (.npy, .nrrd, .dds, .vf, .exr)
    #[arg(short, long, value_name = "FIELD", required_unless_present = "dry_run")]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: FieldArgs,
    /// Only show the grid and the memory that the build would take; needs no GPU
    #[arg(long)]
    dry_run: bool,
}

/// A build whose inputs have been read and checked.
struct Plan {
    input: Input,
    info: FieldInfo,
    left_out: f64,
}

pub fn run(args: Args, device: &DeviceArgs, console: &Console) -> Result<Value> {
    ProxySettings::default().with(&args.options.overrides())?;
    if let Some(output) = &args.output {
        field::check_output(output, args.options.half)?;
    }
    let Some(output) = args.output.as_ref().filter(|_| !args.dry_run) else {
        let plan = Plan::new(&args, console)?;
        let peak = HumanBytes(plan.peak_bytes());
        console
            .result(format_args!("{}, and {peak} while building", info::describe(&plan.info)))?;
        return Ok(plan.add_to(info::summary(&plan.info)));
    };
    let open = || {
        let gpu = device.open(console)?;
        let FieldArgs { exact, signed, .. } = args.options;
        console.time("compile", || FieldBuilder::precompile(&gpu, exact, signed));
        Ok(gpu)
    };
    let (gpu, plan) = while_reading(open, || Plan::new(&args, console))?;
    console.note(info::describe(&plan.info));

    let target = GpuField::new(&gpu, plan.info)?;
    let mut builder = FieldBuilder::new(&gpu);
    console.time("upload", || builder.set_scene(&plan.input.scene))?;
    let progress = progress(console);
    let build = || gpu.run_with_progress(&progress, |recorder| builder.record(recorder, &target));
    console.time("build", build)?;
    let ambiguous = plan.info.signed.then(|| builder.ambiguous_voxels()).transpose()?;
    if let Some(count) = ambiguous {
        console.note(info::ambiguity(count, &plan.info));
    }
    // The builder's memory is better spent on the copy.
    drop(builder);
    let field = console.time("download", || target.download(&gpu))?;
    let mut summary = plan.add_to(export::write(output, &field, args.options.half, console)?);
    if let Some(count) = ambiguous {
        summary["ambiguous_voxels"] = count.into();
    }
    summary["adapter"] = device::report(&gpu, console);
    Ok(summary)
}

/// Shows the share of a stage that is done: as a bar on a terminal, and in a log as a line now and
/// then.
fn progress(console: &Console) -> impl Fn(f64) + Sync {
    const SECONDS_A_LINE: u64 = 2;
    let (started, lines) = (Instant::now(), AtomicU64::new(0));
    move |done| {
        console.progress("building", (done * 1e3) as u64, 1000);
        let due = started.elapsed().as_secs() / SECONDS_A_LINE;
        if lines.swap(due, Ordering::Relaxed) < due && !std::io::stderr().is_terminal() {
            console.note(format_args!("building: {:.0}% of this stage", done * 100.0));
        }
    }
}

impl Plan {
    fn new(args: &Args, console: &Console) -> Result<Self> {
        let (options, flags) = (args.options.scene_options(), args.options.overrides());
        let read = || Input::read(&args.scenes, &options, ProxySettings::default(), &flags);
        let input = console.time("read scene", read)?;
        args.options.check_animation(input.is_animated)?;
        let outputs = args.output.iter().flat_map(|output| field::files_written(output));
        file::check_distinct(&input.files, outputs)?;
        let bounds = input.scene.bounds();
        let grid = input.settings.grid_around(bounds)?;
        let settings = input.settings.field;
        let info = FieldInfo { grid, signed: settings.signed, exact: settings.exact };
        let left_out = share_left_out(&input.scene, &info)?;
        if left_out > 0.0 {
            console.note(format_args!(
                "{} of the surface area lies outside the bounds and is left out; --exact counts it",
                percent(left_out)
            ));
        }
        Ok(Self { input, info, left_out })
    }

    fn peak_bytes(&self) -> u64 {
        FieldBuilder::peak_bytes(&self.info, self.input.scene.triangle_count())
    }

    fn add_to(&self, mut summary: Value) -> Value {
        summary["triangles"] = self.input.scene.triangle_count().into();
        summary["instances"] = self.input.scene.instances.len().into();
        summary["share_left_out"] = self.left_out.into();
        summary["peak_memory_bytes"] = self.peak_bytes().into();
        summary
    }
}
