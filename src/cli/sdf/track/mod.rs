//! `proxyocc sdf track`.

mod shot;
mod watch;

use super::info;
use super::options::{FieldArgs, Input, percent};
use crate::cli::{Console, DeviceArgs};
use proxyocc::Result;
use proxyocc::formats::field;
use proxyocc::formats::frames::{FrameList, Pattern};
use proxyocc::glam::DVec3;
use proxyocc::gpu::Gpu;
use proxyocc::model::{Aabb, Field, FieldInfo, Grid, NO_SURFACE, ProxyOverrides};
use proxyocc::proxy::{ProxySettings, SceneProxy, Tick};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::time::Duration;

/// Keep a field current over a sequence, an animation, or files that are being edited
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  proxyocc sdf track shot.####.json -o fields/shot.####.ktx2\n  \
                        proxyocc sdf track set.obj walk.glb -o walk.####.npy --fps 30\n  \
                        proxyocc sdf track level.json -o level.ktx2 --watch"
)]
pub struct Args {
    /// Scene files, which are tracked as one; #### or %04d stands for the frame number
    #[arg(required = true, value_name = "SCENE")]
    scenes: Vec<PathBuf>,
    /// The field to write: one for each frame if the name has a pattern, or else the last one
    #[arg(short, long, value_name = "FIELD")]
    output: PathBuf,
    #[command(flatten)]
    options: FieldArgs,
    /// The least time between two refreshes [default: 0, or 0.25 with --watch]
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    interval: Option<f64>,
    /// How far a surface may be from where the field has it [default: 0.5]
    #[arg(long, value_name = "VOXELS", allow_negative_numbers = true)]
    motion: Option<f64>,
    /// Keep the first grid when geometry leaves it
    #[arg(long)]
    no_refit: bool,
    /// Frames a second: frame N is at N / FPS seconds
    #[arg(long, default_value_t = 24.0, allow_negative_numbers = true)]
    fps: f64,
    /// The frames to track, as in 1-240, 1,5,9 or 1-240:2 [default: all]
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    frames: Option<FrameList>,
    /// Refresh whenever the files change, until interrupted
    #[arg(long, conflicts_with_all = ["frames", "fps"])]
    watch: bool,
}

pub fn run(args: Args, device: &DeviceArgs, console: &Console) -> Result<Value> {
    ProxySettings::default().with(&args.overrides())?;
    field::check_output(&args.output, args.options.half)?;
    let output = Pattern::new(&args.output);
    let run = if args.watch { watch::run } else { shot::run };
    run(&args, &output, device, console)
}

impl Args {
    fn overrides(&self) -> ProxyOverrides {
        let (interval, motion, refit) =
            (self.interval, self.motion, self.no_refit.then_some(false));
        ProxyOverrides { interval, motion, refit, ..self.options.overrides() }
    }

    /// Opens the device, and starts tracking on it.
    fn open(&self, device: &DeviceArgs, console: &Console) -> Result<(Gpu, SceneProxy)> {
        let gpu = device.open(console)?;
        let settings = ProxySettings::default().with(&self.overrides())?;
        let proxy = console.time("compile", || SceneProxy::new(&gpu, settings))?;
        proxy.track();
        Ok((gpu, proxy))
    }
}

/// The field of a scene with nothing in it, on the last grid. If there has been none, any will do.
fn blank(grid: Option<Grid>, settings: &ProxySettings) -> Result<Field> {
    let unit = || settings.grid_around(Aabb { min: DVec3::ZERO, max: DVec3::ONE });
    let grid = grid.map_or_else(unit, Ok)?;
    let values = vec![(NO_SURFACE * grid.voxel) as f32; grid.voxel_count()];
    let info = FieldInfo { grid, signed: settings.field.signed, exact: settings.field.exact };
    Ok(Field { info, values })
}

/// Prints what a tick looked at, decided and spent, and gives the same for the summary.
fn report(label: &str, tick: &Tick, spent: Duration, console: &Console) -> Value {
    let mut entry = json!(tick);
    entry["refreshed"] = tick.decision.starts_build().into();
    entry["milliseconds"] = (spent.as_secs_f64() * 1e3).into();
    console.note(format_args!(
        "{label}: {}{}; checked {} instances and {} vertices, uploaded {} bytes, {spent:.1?}",
        entry["decision"].as_str().unwrap_or_default(),
        tick.change.map_or_default(|change| format!(" ({change})")),
        tick.instances_checked,
        tick.vertices_checked,
        tick.mesh_bytes + tick.transform_bytes,
    ));
    entry
}

/// Adds what is known of a field that has just landed to its entry.
fn describe_landed(
    proxy: &SceneProxy,
    input: &Input,
    entry: &mut Value,
    console: &Console,
) -> Result<()> {
    let Some(field) = proxy.field() else { return Ok(()) };
    entry["grid"] = json!(field.info.grid);
    let left_out = input.left_out(&field.info.grid);
    entry["share_left_out"] = left_out.into();
    if left_out > 0.0 {
        let share = percent(left_out);
        console
            .note(format_args!("  {share} of the surface area is outside the grid and left out"));
    }
    if field.info.signed {
        let count = proxy.ambiguous_voxels()?;
        entry["ambiguous_voxels"] = count.into();
        console.note(format_args!("  {}", info::ambiguity(count, &field.info)));
    }
    Ok(())
}
