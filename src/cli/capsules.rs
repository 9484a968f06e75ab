//! `proxyocc capsules`.

use super::{Console, Outcome, UNPLAYED};
use proxyocc::fit::{Deviation, Fit, FitOptions};
use proxyocc::formats::frames::{FrameList, Pattern};
use proxyocc::formats::scene::{self, RigFile, SceneOptions};
use proxyocc::formats::{capsules, file};
use proxyocc::model::{Up, rig::Rig};
use proxyocc::{Result, bail, ensure, in_file};
use serde_json::json;
use std::path::PathBuf;

/// The most poses in which the skin is measured. That costs far more than posing the capsules.
const MEASURED_POSES: usize = 25;

/// Make capsules for `occlude`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  proxyocc capsules fit hero.glb -o capsules.####.json")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Fit(Box<FitArgs>),
}

/// Fit capsules to a skinned glTF character, for one pose or every frame
#[derive(clap::Args)]
#[command(after_help = "Examples:
  proxyocc capsules fit hero.glb -o capsules.json --time 0.5
  proxyocc capsules fit hero.glb -o capsules.####.json --animation Walk --up z")]
struct FitArgs {
    /// A .glb or .gltf file with a skinned mesh
    character: PathBuf,
    /// The JSON file to write; with #### or %04d, one for each frame
    #[arg(short, long)]
    output: PathBuf,
    /// The animation's name or index, or `all` [default: the file's first]
    #[arg(long, value_name = "NAME")]
    animation: Option<String>,
    /// The moment of a single pose [default: 0]
    #[arg(long, value_name = "SECONDS", conflicts_with = "frames", allow_negative_numbers = true)]
    time: Option<f64>,
    /// The frames to write, as 1-240, 1,5,9 or 1-240:2 [default: from 0 to the last key]
    #[arg(long, allow_hyphen_values = true)]
    frames: Option<FrameList>,
    /// Frame N is at N / FPS seconds, as in Blender's import
    #[arg(long, default_value_t = 24.0)]
    fps: f64,
    /// The world's up axis
    #[arg(long, value_enum, default_value_t)]
    up: Up,
    /// Merge small bones until this many capsules are left
    #[arg(long, value_name = "COUNT", default_value_t = FitOptions::default().max_capsules)]
    max_capsules: usize,
    /// Fit only the bones with this name, in which * is any text; may be repeated
    #[arg(long, value_name = "BONE")]
    include: Vec<String>,
    /// Leave out the bones with this name, and their skin; may be repeated
    #[arg(long, value_name = "BONE")]
    exclude: Vec<String>,
    /// Give each capsule one radius
    #[arg(long)]
    no_taper: bool,
}

pub fn run(args: Args, console: &Console) -> Result<Outcome> {
    let Command::Fit(args) = args.command;
    let output = args.output.display();
    ensure!(file::extension(&args.output) == "json", "{output}: capsules are written as .json");
    let options = SceneOptions { up: args.up, animation: args.animation.clone() };
    let RigFile { rig, files, has_unplayed } =
        console.time("read", || scene::read_rig(&args.character, &options))?;
    if has_unplayed {
        console.note(UNPLAYED);
    }
    let poses = args.poses(&rig)?;
    file::check_distinct(files, poses.iter().map(|pose| &pose.0))?;

    let options = FitOptions {
        max_capsules: args.max_capsules,
        include: args.include,
        exclude: args.exclude,
        taper: !args.no_taper,
    };
    let fit = console.time("fit", || in_file(&args.character, || Fit::new(&rig, &options)))?;
    for (done, (path, time)) in poses.iter().enumerate() {
        let posed = in_file(&args.character, || fit.capsules_at(*time))?;
        console.time("write", || capsules::write(path, &posed))?;
        console.progress("frames", done as u64 + 1, poses.len() as u64);
    }
    let skin = console.time("measure", || worst_deviation(&fit, &poses))?;

    let (bones, animation) = (fit.bones(), rig.data().animation.as_ref().map(|a| &a.name));
    let what = match (animation, &poses[..]) {
        (None, _) => "the file's own pose, as it has no animation".to_owned(),
        (Some(name), [(_, time)]) => format!("{name} at {time:.3} s"),
        (Some(name), _) => format!("{} frames of {name}", poses.len()),
    };
    console.note(format_args!(
        "fitted {} capsules to {} bones; the skin lies a mean {:.4} from them ({:.2}% of its \
         extent), and at most {:.4}",
        bones.len(),
        bones.iter().map(Vec::len).sum::<usize>(),
        skin.mean,
        100.0 * skin.relative_mean(),
        skin.max
    ));
    if animation.is_some() && poses.iter().any(|pose| pose.1 > rig.duration() + 1.0 / args.fps) {
        let end = rig.duration();
        console.note(format_args!("note: the animation ends at {end:.3} s; its last pose holds"));
    }
    console.note(format_args!("wrote {output}: {what}"));
    Ok(json!({
        "capsules": bones.len(),
        "bones": bones,
        "animation": animation,
        "duration": rig.duration(),
        "mean_distance": skin.mean,
        "max_distance": skin.max,
        "extent": skin.extent,
        "outputs": poses.iter().map(|pose| pose.0.display().to_string()).collect::<Vec<_>>(),
    })
    .into())
}

impl FitArgs {
    /// Each file to write, and its time.
    fn poses(&self, rig: &Rig) -> Result<Vec<(PathBuf, f64)>> {
        let (output, fps) = (Pattern::new(&self.output), self.fps);
        ensure!(fps.is_finite() && fps > 0.0, "--fps must be above 0, but is {fps}");
        let frames = match (&self.frames, output.is_sequence(), self.time) {
            (_, true, Some(_)) => bail!("--time gives one pose, so -o takes no frame pattern"),
            (None, false, time) => return Ok(vec![(self.output.clone(), time.unwrap_or(0.0))]),
            (None, true, None) => rig.frames(fps)?,
            (Some(FrameList(frames)), ..) => frames.clone(),
        };
        ensure!(
            output.is_sequence() || frames.len() == 1,
            "several frames need a pattern in -o, such as capsules.####.json"
        );
        Ok(frames.into_iter().map(|frame| (output.at(frame), frame as f64 / fps)).collect())
    }
}

/// The pose with the largest mean, and the largest distance in any pose.
fn worst_deviation(fit: &Fit, poses: &[(PathBuf, f64)]) -> Result<Deviation> {
    let mut measured = poses.iter().step_by(poses.len().div_ceil(MEASURED_POSES));
    measured.try_fold(Deviation::default(), |worst, pose| {
        let next = fit.deviation_at(pose.1)?;
        let chosen = if next.relative_mean() >= worst.relative_mean() { next } else { worst };
        Ok(Deviation { max: next.max.max(worst.max), ..chosen })
    })
}
