//! `proxyocc diff`: compare outputs with their goldens.

use super::{Console, Outcome, Status};
use clap::builder::NonEmptyStringValueParser;
use proxyocc::Result;
use proxyocc::diff::{self, Options, Overrides, Pairing, Tally, Verdict, printable};
use proxyocc::formats::frames::FrameList;
use serde_json::json;
use std::path::PathBuf;

/// Compare images, fields or probe results with their goldens
#[derive(clap::Args)]
#[command(after_help = "\
Exits with 0 if everything passes, 1 if anything differs or is missing, and 2 on an error.

Examples:
  proxyocc diff out/ao.exr goldens/ao.exr
  proxyocc diff out goldens --report report --junit diff.xml
  proxyocc diff 'out/ao.####.exr' 'goldens/ao.####.exr' --frames 1-24 --update")]
pub struct Args {
    /// A file (.exr, .png, .ktx2, .npy or .json), a sequence or a folder
    actual: PathBuf,
    /// What it should match
    golden: PathBuf,
    /// The frames of a sequence, as 1-240, 1,5,9 or 1-240:2 [default: all on either side]
    #[arg(long, allow_hyphen_values = true)]
    frames: Option<FrameList>,
    /// In folders, skip paths that end in this text, such as .log; may be repeated
    #[arg(long, value_name = "ENDING", value_parser = NonEmptyStringValueParser::new())]
    ignore: Vec<String>,
    /// Replace goldens that fail or are missing by the actual files
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    limits: Limits,
    /// Also measure the FLIP perceptual error of pictures
    #[arg(long, help_heading = "Reports")]
    flip: bool,
    /// Write index.html and heat maps to this folder
    #[arg(long, value_name = "DIR", help_heading = "Reports")]
    report: Option<PathBuf>,
    /// Write JUnit XML to this file
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    junit: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Thresholds (the defaults suit each kind of file)")]
struct Limits {
    /// The error allowed in any channel: 0 to 1 for PNG, voxels for fields. With this,
    /// --relative and --allow-percent default to 0
    #[arg(long, value_name = "T", value_parser = amount, allow_negative_numbers = true)]
    tolerance: Option<f64>,
    /// Further error allowed, as a fraction of the golden value
    #[arg(long, value_name = "R", value_parser = amount, allow_negative_numbers = true)]
    relative: Option<f64>,
    /// The percentage of pixels that may be over tolerance
    #[arg(long, value_name = "P", value_parser = percentage, allow_negative_numbers = true)]
    allow_percent: Option<f64>,
    /// The error that not even those pixels may pass
    #[arg(long, value_name = "H", value_parser = amount, allow_negative_numbers = true)]
    hard_limit: Option<f64>,
}

fn amount(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number| (0.0..=1e30).contains(number));
    number.ok_or("expected a number from 0 to 1e30, such as 0.01")
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = amount(text.trim_suffix('%')).ok();
    number.filter(|&number| number <= 100.0).ok_or("expected a percentage from 0 to 100")
}

pub fn run(args: Args, console: &Console) -> Result<Outcome> {
    let pairing = Pairing::find(&args.actual, &args.golden, args.frames.as_ref(), &args.ignore)?;
    let pairs = &pairing.pairs;
    let report = args.report.as_ref().map_or(Vec::new(), |dir| diff::report_files(dir, pairs));
    pairing.check_outputs(&[&report, args.junit.as_slice()].concat())?;
    if args.update {
        diff::check_update(pairs)?;
    }
    for (path, reason) in &pairing.skipped {
        console.note(printable(&format!("skipped {}: {reason}", path.display())));
    }

    let Limits { tolerance, relative, allow_percent, hard_limit } = args.limits;
    let thresholds = Overrides { tolerance, relative, allow_percent, hard_limit };
    let options = Options { thresholds, flip: args.flip };
    let progress = |done: usize| console.progress("comparing", done as u64, pairs.len() as u64);
    let mut verdicts = console.time("compare", || diff::compare_all(pairs, &options, progress));
    if let Some(folder) = &args.report {
        console.time("report", || diff::write_report(folder, &verdicts))?;
        console.note(format_args!("wrote {}", report[0].display()));
    }
    if args.update {
        console.time("update", || diff::update(&mut verdicts))?;
    }
    if let Some(path) = &args.junit {
        diff::write_junit(path, &verdicts)?;
    }
    for verdict in verdicts.iter().filter(|verdict| verdict.status == diff::Status::Error) {
        for problem in &verdict.problems {
            console.note(format_args!("error: {}", printable(problem)));
        }
    }

    let tally = Tally::of(&verdicts);
    console.result(format_args!("{}{tally}", verdicts.iter().map(describe).collect::<String>()))?;
    let status = match tally {
        Tally { errors: 1.., .. } => Status::Failed,
        Tally { failed: 1.., .. } => Status::Different,
        _ => Status::Success,
    };
    let skipped = pairing.skipped.iter();
    let skipped =
        skipped.map(|(path, why)| json!({ "path": path.to_string_lossy(), "reason": why }));
    let summary = json!({
        "passed": status == Status::Success,
        "counts": tally,
        "files": verdicts,
        "skipped": skipped.collect::<Vec<_>>(),
    });
    Ok(Outcome { status, summary })
}

fn describe(verdict: &Verdict) -> String {
    let mut text =
        format!("{} {}\n", verdict.status, printable(&verdict.pair.name.to_string_lossy()));
    // Errors go to stderr, and the advice in a problem is out of date once it is mended.
    let problems = verdict.problems.iter().filter(|_| verdict.status == diff::Status::Failed);
    for line in problems.chain(&verdict.figures()) {
        text += &format!("  - {}\n", printable(line));
    }
    text
}
