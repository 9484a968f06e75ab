//! `proxyocc completions`.

use super::{Cli, Console, Outcome};
use clap::CommandFactory;
use proxyocc::Result;
use serde_json::json;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(proxyocc completions bash)")]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(args: Args, console: &Console) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "proxyocc", &mut script);
    let script = String::from_utf8_lossy(&script);
    console.result(script.trim_end())?;
    Ok(json!({ "script": script }).into())
}
