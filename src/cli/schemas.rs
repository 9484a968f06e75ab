//! `proxyocc schemas`.

use super::{Console, Outcome};
use proxyocc::Result;
use proxyocc::formats::{camera, capsules, field, json, queries, scene};
use std::path::PathBuf;

/// Write the JSON Schemas of our files, for editors and validators
#[derive(clap::Args)]
#[command(after_help = "Example:\n  proxyocc schemas schemas")]
pub struct Args {
    /// The folder to write to
    dir: PathBuf,
}

pub fn run(args: Args, console: &Console) -> Result<Outcome> {
    let mut written = Vec::new();
    for (name, schema) in [
        ("camera", camera::schema()),
        ("capsules", capsules::schema()),
        ("grid", field::schema()),
        ("queries", queries::schema()),
        ("scene", scene::schema()),
    ] {
        let path = args.dir.join(format!("{name}.schema.json"));
        json::write(&path, &schema)?;
        console.note(format_args!("wrote {}", path.display()));
        written.push(path.display().to_string());
    }
    Ok(serde_json::json!({ "outputs": written }).into())
}
