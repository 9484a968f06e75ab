//! `proxyocc sdf`.

mod build;
mod export;
mod info;
mod options;
mod probe;
mod render;
mod slice;
mod track;

use super::{Console, DeviceArgs, Outcome};
use proxyocc::field::GpuField;
use proxyocc::formats::{exr, field, file, png};
use proxyocc::gpu::Gpu;
use proxyocc::model::{Field, Image};
use proxyocc::{Result, bail, in_file};
use std::path::Path;

/// Build, track, query and export distance fields
#[derive(clap::Args)]
#[command(after_help = "Example:\n  proxyocc sdf build room.glb -o room.ktx2 --resolution 128\n  \
                        proxyocc sdf slice room.ktx2 -o plan.png --axis y --at 1")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Build(build::Args),
    Info(info::Args),
    Slice(slice::Args),
    Probe(probe::Args),
    Render(render::Args),
    Export(export::Args),
    Track(track::Args),
}

pub fn run(args: Args, device: &DeviceArgs, console: &Console) -> Result<Outcome> {
    let summary = match args.command {
        Command::Build(args) => build::run(args, device, console),
        Command::Info(args) => info::run(args, console),
        Command::Slice(args) => slice::run(args, device, console),
        Command::Probe(args) => probe::run(args, device, console),
        Command::Render(args) => render::run(args, device, console),
        Command::Export(args) => export::run(args, console),
        Command::Track(args) => track::run(args, device, console),
    };
    summary.map(Outcome::from)
}

/// Runs `on_gpu` on a thread of its own while this one reads. A bad input is reported first.
fn while_reading<G: Send, T>(
    on_gpu: impl FnOnce() -> Result<G> + Send,
    read: impl FnOnce() -> Result<T>,
) -> Result<(G, T)> {
    std::thread::scope(|scope| {
        let opening = scope.spawn(on_gpu);
        let input = read()?;
        Ok((opening.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?, input))
    })
}

/// Reads a stored field while the device opens, and uploads it.
fn load(path: &Path, device: &DeviceArgs, console: &Console) -> Result<(Gpu, GpuField)> {
    load_with(path, field::read, device, console)
}

fn load_with(
    path: &Path,
    read: impl FnOnce(&Path) -> Result<Field>,
    device: &DeviceArgs,
    console: &Console,
) -> Result<(Gpu, GpuField)> {
    let read = || console.time("read field", || read(path));
    let (gpu, field) = while_reading(|| device.open(console), read)?;
    let uploaded = in_file(path, || console.time("upload", || GpuField::upload(&gpu, &field)))?;
    Ok((gpu, uploaded))
}

/// Whether a picture is to be a PNG, and not an EXR.
fn is_png(path: &Path) -> Result<bool> {
    in_file(path, || match file::extension(path).as_str() {
        "png" => Ok(true),
        "exr" => Ok(false),
        _ => bail!("an image's name must end in .png or .exr"),
    })
}

fn write_image(path: &Path, image: &Image) -> Result<()> {
    if is_png(path)? { png::write(path, &png::picture(image)) } else { exr::write(path, image) }
}

/// Says which files were written, and lists them for the summary.
fn wrote(paths: &[impl AsRef<Path>], console: &Console) -> Vec<String> {
    let names: Vec<_> = paths.iter().map(|path| path.as_ref().display().to_string()).collect();
    console.note(format_args!("wrote {}", names.join(" and ")));
    names
}
