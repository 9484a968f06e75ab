//! `proxyocc sdf slice`.

use super::{is_png, load_with, wrote};
use crate::cli::{Console, DeviceArgs, device};
use proxyocc::field::read::{self, Axis};
use proxyocc::formats::{exr, field, file, png};
use proxyocc::glam::UVec3;
use proxyocc::model::Grid;
use proxyocc::{Result, ensure};
use serde_json::{Value, json};
use std::path::PathBuf;

/// Cut a field along an axis, as a picture or as raw distances
#[derive(clap::Args)]
#[command(after_help = "Example:\n  proxyocc sdf slice room.ktx2 -o plan.png --axis y --at 1\n  \
                        proxyocc sdf slice room.ktx2 -o sheet.png --all")]
pub struct Args {
    /// A .ktx2 or .npy field
    field: PathBuf,
    /// A .png with a colour map, contours and scales, or an .exr with one distance a voxel
    #[arg(short, long, value_name = "IMAGE")]
    output: PathBuf,
    /// The axis that the slice stands across
    #[arg(long, value_enum, default_value = "z", ignore_case = true)]
    axis: Axis,
    /// Where on that axis to cut [default: the middle of the grid]
    #[arg(long, value_name = "WORLD_COORDINATE", allow_hyphen_values = true)]
    at: Option<f64>,
    /// Write a contact sheet of every layer of voxels
    #[arg(long, conflicts_with = "at")]
    all: bool,
}

pub fn run(args: Args, device: &DeviceArgs, console: &Console) -> Result<Value> {
    let Args { output, axis, all, .. } = &args;
    let is_png = is_png(output)?;
    ensure!(
        is_png || !all,
        "a contact sheet is a .png; for every layer's distances, use `sdf export -o atlas.exr`"
    );
    file::check_distinct(field::files_written(&args.field), [output])?;
    let mut cut = None;
    let choose = |grid: &Grid| {
        let at = args.at.unwrap_or(grid.bounds().centre()[*axis as usize]);
        cut = Some((*grid, at));
        if *all { Ok(UVec3::ZERO..grid.dims) } else { axis.voxels_at(grid, at) }
    };
    let (gpu, field) =
        load_with(&args.field, |path| field::read_part(path, choose), device, console)?;
    let (grid, at) = cut.expect("the field was read");
    console.time("slice", || match (is_png, all) {
        (true, true) => png::write(output, &read::contact_sheet(&gpu, &field, *axis)?.into()),
        (true, false) => png::write(output, &read::plot_slice(&gpu, &field, *axis, at)?.into()),
        (false, _) => exr::write(output, &read::slice(&gpu, &field, *axis, at)?),
    })?;
    Ok(json!({
        "grid": grid,
        "axis": axis.to_string(),
        "at": (!all).then_some(at),
        "outputs": wrote(&[output], console),
        "adapter": device::report(&gpu, console),
    }))
}
