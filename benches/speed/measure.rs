//! Medians, peers and table rows.

use proxyocc::Result;
use proxyocc::gpu::{Gpu, PassTime, Recorder};
use std::process::Command;
use std::time::{Duration, Instant};

/// The median of up to 21 runs after warming up; of fewer if they take over a second. A run of over
/// three seconds stands alone.
pub fn median<T>(mut run: impl FnMut() -> Result<(f64, T)>) -> Result<(f64, T)> {
    // An idle GPU takes a while to raise its clock.
    let started = Instant::now();
    while started.elapsed() < Duration::from_millis(200) {
        let result = run()?;
        if result.0 > 3000.0 {
            return Ok(result);
        }
    }
    let (started, mut runs) = (Instant::now(), Vec::new());
    while runs.len() < 3 || (runs.len() < 21 && started.elapsed() < Duration::from_secs(1)) {
        runs.push(run()?);
    }
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(runs.swap_remove(runs.len() / 2))
}

/// Milliseconds on the GPU's clock from the start of the first pass to the end of the last.
///
/// With `PROXYOCC_PROFILE` set, each pass's share goes to stderr.
pub fn on_gpu(gpu: &Gpu, mut record: impl FnMut(&mut Recorder) -> Result<()>) -> Result<f64> {
    let milliseconds = |pass: &PassTime| pass.time.as_secs_f64() * 1e3;
    let mut run = |gpu: Gpu| gpu.run(&mut record).map(|()| gpu.take_times());
    let span =
        |passes: Vec<PassTime>| milliseconds(passes.last().expect("the adapter has timestamps"));
    let (span, ()) = median(|| Ok((span(run(gpu.clone().with_span_timing())?), ())))?;
    if std::env::var_os("PROXYOCC_PROFILE").is_some() {
        let share = |pass: &PassTime| {
            format!("{} {:.3}", pass.label.replace("proxy_", ""), milliseconds(pass))
        };
        let shares: Vec<_> = run(gpu.clone().with_timing())?.iter().map(share).collect();
        if shares.len() > 2 {
            eprintln!("    {}", shares.join(", "));
        }
    }
    Ok(span)
}

/// The command that runs `peers.py`.
pub fn peers(arguments: &[&str]) -> Command {
    let mut command = Command::new(std::env::var("PYTHON").unwrap_or("python3".into()));
    command.arg("benches/peers.py").args(arguments);
    command
}

/// The numbers that a command prints, or `None` if it cannot run here.
pub fn numbers(mut command: Command) -> Option<Vec<f64>> {
    let output = command.output().ok().filter(|output| output.status.success())?;
    String::from_utf8_lossy(&output.stdout)
        .split_whitespace()
        .map(|word| word.parse().ok())
        .collect()
}

pub fn header(columns: &[&str]) {
    row(columns);
    row(&vec!["---"; columns.len()]);
}

pub fn row(cells: &[&str]) {
    println!("| {} |", cells.join(" | "));
}

/// Milliseconds to three figures.
pub fn time(milliseconds: f64) -> String {
    format!("{milliseconds:.*} ms", (2.0 - milliseconds.log10().floor()).max(0.0) as usize)
}

/// A baseline's time, and how many times faster ours is.
pub fn versus(baseline: Option<f64>, ours: f64) -> String {
    baseline.map_or("not run".into(), |theirs| format!("{} ({:.1}×)", time(theirs), theirs / ours))
}
