//! `proxyocc sdf info`.

use crate::cli::Console;
use indicatif::HumanBytes;
use proxyocc::Result;
use proxyocc::formats::field;
use proxyocc::glam::DVec3;
use proxyocc::model::FieldInfo;
use serde_json::{Value, json};
use std::path::PathBuf;

/// Show a field's grid, extent and memory
#[derive(clap::Args)]
#[command(after_help = "Example:\n  proxyocc sdf info room.ktx2 --json")]
pub struct Args {
    /// A .ktx2 or .npy field
    field: PathBuf,
}

pub fn run(args: Args, console: &Console) -> Result<Value> {
    let info = field::read_info(&args.field)?;
    console.result(describe(&info))?;
    Ok(summary(&info))
}

/// A field as `--json` shows it.
pub fn summary(info: &FieldInfo) -> Value {
    let bounds = info.grid.bounds();
    json!({
        "grid": info.grid,
        "extent": { "min": bounds.min, "max": bounds.max },
        "memory_bytes": info.grid.memory_bytes(),
        "signed": info.signed,
        "exact": info.exact,
    })
}

/// A field in a few lines of text.
pub fn describe(info: &FieldInfo) -> String {
    let FieldInfo { grid, signed, exact } = *info;
    let decimals = (3.0 - grid.voxel.log10()).ceil().max(0.0) as usize;
    let point = |p: DVec3| format!("({:.decimals$}, {:.decimals$}, {:.decimals$})", p.x, p.y, p.z);
    let [x, y, z] = grid.dims.to_array();
    format!(
        "grid    {x}×{y}×{z} voxels of {:.decimals$}\nextent  {} to {}\nvalues  {}, {}\nmemory  {}",
        grid.voxel,
        point(grid.bounds().min),
        point(grid.bounds().max),
        if signed { "signed" } else { "unsigned" },
        if exact { "exact" } else { "approximate" },
        HumanBytes(grid.memory_bytes()),
    )
}

/// How many voxels of a signed field had a sign that was in doubt.
pub fn ambiguity(count: u64, info: &FieldInfo) -> String {
    format!("the sign is ambiguous in {count} of {} voxels", info.grid.voxel_count())
}
