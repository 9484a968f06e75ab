//! `proxyocc shaders`.

use super::{Console, Outcome};
use proxyocc::{Result, formats::file, gpu::shaders::MODULES};
use serde_json::json;
use std::path::PathBuf;

/// Write the public WGSL modules, for your own passes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  proxyocc shaders shaders/proxyocc")]
pub struct Args {
    /// The folder to write to
    dir: PathBuf,
}

pub fn run(args: Args, console: &Console) -> Result<Outcome> {
    let mut written = Vec::new();
    for (name, text) in MODULES {
        let path = args.dir.join(format!("{name}.wgsl"));
        file::write_bytes(&path, text.as_bytes())?;
        console.note(format_args!("wrote {}", path.display()));
        written.push(path.display().to_string());
    }
    Ok(json!({ "outputs": written }).into())
}
