//! `proxyocc sdf export`.

use super::{info, wrote};
use crate::cli::Console;
use proxyocc::Result;
use proxyocc::formats::{field, file};
use proxyocc::model::Field;
use serde_json::Value;
use std::path::{Path, PathBuf};

/// Convert a field for another program
#[derive(clap::Args)]
#[command(after_help = "Example:\n  proxyocc sdf export room.ktx2 -o room.dds --half")]
pub struct Args {
    /// A .ktx2 or .npy field
    field: PathBuf,
    /// The file to write: .ktx2, .npy, .nrrd, .dds (Godot), .vf (Unity) or .exr (slice atlas)
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Store half floats (.ktx2, .npy, .dds and .exr)
    #[arg(long)]
    half: bool,
}

pub fn run(args: Args, console: &Console) -> Result<Value> {
    field::check_output(&args.output, args.half)?;
    file::check_distinct(field::files_written(&args.field), field::files_written(&args.output))?;
    let field = console.time("read field", || field::read(&args.field))?;
    write(&args.output, &field, args.half, console)
}

/// Writes a field, and gives the summary of what is stored.
pub fn write(path: &Path, field: &Field, half: bool, console: &Console) -> Result<Value> {
    console.time("write", || field::write(path, field, half))?;
    let mut summary = info::summary(&field.info);
    summary["exact"] = (field.info.exact && !half).into();
    summary["outputs"] = wrote(&field::files_written(path), console).into();
    Ok(summary)
}
