//! `proxyocc sdf probe`.

use super::{load, while_reading, wrote};
use crate::cli::{Console, DeviceArgs, console, device};
use proxyocc::field::read;
use proxyocc::formats::{field, file, queries};
use proxyocc::{Result, ensure};
use serde_json::{Value, json};
use std::path::PathBuf;

/// Ask a field for distances, ray hits and lines of sight
#[derive(clap::Args)]
#[command(after_help = r#"Example:
  proxyocc sdf probe room.ktx2 queries.json -o results.json

Each list of queries is optional:
  {"points": [[0, 2, 0]],
   "rays": [{"origin": [0, 2, 0], "direction": [0, -1, 0], "max_distance": 50}],
   "segments": [{"a": [0, 2, 0], "b": [0, -2, 0]}]}"#)]
pub struct Args {
    /// A .ktx2 or .npy field
    field: PathBuf,
    /// The points, rays and segments, in JSON
    queries: PathBuf,
    /// The .json file to write [default: stdout]
    #[arg(short, long, value_name = "RESULTS")]
    output: Option<PathBuf>,
    /// The length to skip at the start of rays and the ends of segments that have no `bias` of
    /// their own, in world units [default: 1.5 voxels]
    #[arg(long, value_name = "LENGTH", allow_negative_numbers = true)]
    bias: Option<f64>,
}

pub fn run(args: Args, device: &DeviceArgs, console: &Console) -> Result<Value> {
    let inputs = field::files_written(&args.field).into_iter().chain([args.queries.clone()]);
    file::check_distinct(inputs, &args.output)?;
    if let Some(output) = &args.output {
        let is_json = file::extension(output) == "json";
        ensure!(is_json, "{}: the name of the results must end in .json", output.display());
    }
    let read = || console.time("read queries", || queries::read(&args.queries));
    let ((gpu, field), mut batch) = while_reading(|| load(&args.field, device, console), read)?;
    batch.bias = args.bias.or(batch.bias);
    let answers = console.time("probe", || read::probe(&gpu, &field, &batch))?;

    let mut summary = json!({});
    console.time("write", || match &args.output {
        Some(path) => {
            file::write_atomic(path, |out| Ok(queries::write_results(out, &answers)?))?;
            summary["outputs"] = wrote(&[path], console).into();
            Ok(())
        }
        // Stdout holds one JSON value, so the results become part of the summary.
        None if console.wants_json() => {
            let mut text = Vec::new();
            queries::write_results(&mut text, &answers)?;
            console.add_to_summary(text);
            Ok(())
        }
        None => console::print(|out| queries::write_results(out, &answers)),
    })?;
    summary["counts"] = json!({
        "points": answers.points.len(),
        "rays": answers.rays.len(),
        "hits": answers.rays.iter().flatten().count(),
        "segments": answers.segments.len(),
        "occluded": answers.segments.iter().filter(|&&occluded| occluded).count(),
    });
    summary["grid"] = json!(field.info.grid);
    summary["adapter"] = device::report(&gpu, console);
    Ok(summary)
}
