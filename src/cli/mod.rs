//! Arguments, one file a command, and reports. This is the only code that prints.

mod adapters;
mod capsules;
mod completions;
mod console;
mod device;
mod diff;
mod inspect;
mod occlude;
mod schemas;
mod sdf;
mod shaders;

use clap::{Parser, Subcommand};
use console::Console;
use device::DeviceArgs;
use proxyocc::Result;
use serde_json::{Value, json};
use std::process::ExitCode;

const UNPLAYED: &str = "note: only the first animation plays, but others move other things; \
                        add --animation all to play them together";

/// Capsule occlusion, distance fields and golden-image diffs, headless on any GPU
#[derive(Parser)]
#[command(
    name = "proxyocc",
    version,
    after_help = "Examples:
  proxyocc occlude frame.exr --camera camera.json --capsules capsules.json -o darkened.exr
  proxyocc sdf build scene.glb -o scene.ktx2 --resolution 256
  proxyocc diff renders goldens --report report

The exit code is 0 on success, 1 when `diff` finds a difference, and 2 for any error."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON summary on stdout
    #[arg(long, global = true, help_heading = "Reports")]
    json: bool,
    /// Report the time of each stage and GPU pass
    #[arg(long, global = true, help_heading = "Reports")]
    timings: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

#[derive(Subcommand)]
enum Command {
    /// List the GPUs, fastest first
    #[command(after_help = "Example:\n  proxyocc adapters --backend vulkan")]
    Adapters,
    Inspect(Box<inspect::Args>),
    Occlude(Box<occlude::Args>),
    Capsules(capsules::Args),
    Sdf(Box<sdf::Args>),
    Diff(Box<diff::Args>),
    Shaders(shaders::Args),
    Schemas(schemas::Args),
    Completions(completions::Args),
}

/// How a run ended.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success = 0,
    /// `diff` found a difference.
    Different = 1,
    Failed = 2,
}

/// What a command hands back: its exit code, and the object that `--json` prints.
pub struct Outcome {
    pub status: Status,
    pub summary: Value,
}

impl From<Value> for Outcome {
    fn from(summary: Value) -> Self {
        Self { status: Status::Success, summary }
    }
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let console = Console::new(cli.json, cli.timings);
    let report = |error: proxyocc::Error| {
        console.note(format_args!("error: {error}"));
        Outcome { status: Status::Failed, summary: json!({ "error": error.to_string() }) }
    };
    let outcome = run(cli.command, &cli.device, &console).unwrap_or_else(report);
    let status =
        console.finish(outcome.summary).map_or_else(|e| report(e).status, |()| outcome.status);
    ExitCode::from(status as u8)
}

fn run(command: Command, device: &DeviceArgs, console: &Console) -> Result<Outcome> {
    match command {
        Command::Adapters => adapters::run(device, console),
        Command::Inspect(args) => inspect::run(*args, console),
        Command::Occlude(args) => occlude::run(*args, device, console),
        Command::Capsules(args) => capsules::run(args, console),
        Command::Sdf(args) => sdf::run(*args, device, console),
        Command::Diff(args) => diff::run(*args, console),
        Command::Shaders(args) => shaders::run(args, console),
        Command::Schemas(args) => schemas::run(args, console),
        Command::Completions(args) => completions::run(args, console),
    }
}
