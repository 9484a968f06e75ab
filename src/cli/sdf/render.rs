//! `proxyocc sdf render`.

use super::{is_png, load, write_image, wrote};
use crate::cli::{Console, DeviceArgs, device};
use proxyocc::Result;
use proxyocc::field::read;
use proxyocc::formats::{camera, field, file};
use proxyocc::glam::UVec2;
use proxyocc::model::Up;
use serde_json::{Value, json};
use std::path::PathBuf;

/// Sphere-trace a field to a shaded picture
#[derive(clap::Args)]
#[command(after_help = "Example:\n  proxyocc sdf render room.ktx2 -o room.png --size 1280x720")]
pub struct Args {
    /// A .ktx2 or .npy field
    field: PathBuf,
    /// A .png, or an .exr that also holds planar depth
    #[arg(short, long, value_name = "IMAGE")]
    output: PathBuf,
    /// A camera file [default: a three-quarter view of the whole grid]
    #[arg(long, value_name = "FILE")]
    camera: Option<PathBuf>,
    /// The picture's size in pixels
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "960x720", value_parser = size)]
    size: UVec2,
    /// The world's up axis, for the default view
    #[arg(long, value_enum, default_value_t, ignore_case = true, conflicts_with = "camera")]
    up: Up,
}

fn size(text: &str) -> Result<UVec2, &'static str> {
    let sides = text.split_once(['x', 'X', '×']);
    let size = sides.and_then(|(x, y)| Some(UVec2::new(x.parse().ok()?, y.parse().ok()?)));
    size.ok_or("give a width and a height, as in 1280x720")
}

pub fn run(args: Args, device: &DeviceArgs, console: &Console) -> Result<Value> {
    let Args { output, size, .. } = &args;
    is_png(output)?;
    let inputs = field::files_written(&args.field).into_iter().chain(args.camera.clone());
    file::check_distinct(inputs, [output])?;
    let camera = args.camera.as_deref().map(camera::read).transpose()?;
    let (gpu, field) = load(&args.field, device, console)?;
    let grid = field.info.grid;
    let camera = camera.map_or_else(|| read::default_camera(&grid, args.up, *size), Ok)?;
    let image = console.time("render", || read::render(&gpu, &field, &camera, *size))?;
    console.time("write", || write_image(output, &image))?;
    Ok(json!({
        "grid": grid,
        "size": size,
        "outputs": wrote(&[output], console),
        "adapter": device::report(&gpu, console),
    }))
}
