//! What a command prints: messages and progress on stderr, results on stdout.

use indicatif::{ProgressBar, ProgressStyle};
use proxyocc::Result;
use serde_json::Value;
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

/// The output of one run. Threads may share it.
pub struct Console {
    json: bool,
    /// The total of each stage in order of first appearance, if timings were asked for.
    stages: Option<Mutex<Vec<(String, Duration)>>>,
    /// A JSON object, too large to hold as a `Value`, whose members open the summary.
    bulk: OnceLock<Vec<u8>>,
    bar: ProgressBar,
    started: Instant,
}

impl Console {
    pub fn new(json: bool, timings: bool) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}% {eta}");
        let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
        Self {
            json,
            stages: timings.then(Mutex::default),
            bulk: OnceLock::new(),
            bar,
            started: Instant::now(),
        }
    }

    /// Whether `--json` was given.
    pub fn wants_json(&self) -> bool {
        self.json
    }

    /// Whether `--timings` was given.
    pub fn wants_timings(&self) -> bool {
        self.stages.is_some()
    }

    /// Prints a line on stderr. Nobody can be told if that fails.
    pub fn note(&self, message: impl Display) {
        let write = || drop(writeln!(io::stderr(), "{message}"));
        if self.bar.length().is_some() { self.bar.suspend(write) } else { write() }
    }

    /// Shows a progress bar, if stderr is a terminal.
    pub fn progress(&self, label: &'static str, done: u64, total: u64) {
        self.bar.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
        self.bar.set_message(label);
    }

    /// Runs `work` and adds its time to a stage.
    pub fn time<T>(&self, stage: &str, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        self.add_time(stage, started.elapsed());
        result
    }

    /// Adds to the time of a stage.
    pub fn add_time(&self, stage: &str, time: Duration) {
        let Some(mut stages) = self.stages.as_ref().and_then(|stages| stages.lock().ok()) else {
            return;
        };
        match stages.iter_mut().find(|(name, _)| name == stage) {
            Some((_, total)) => *total += time,
            None => stages.push((stage.to_owned(), time)),
        }
    }

    /// Prints a command's result on stdout, unless `--json` puts the summary there.
    pub fn result(&self, text: impl Display) -> Result<()> {
        if self.json { Ok(()) } else { print(|out| writeln!(out, "{text}")) }
    }

    /// Adds the members of a JSON object, which has at least one, to the summary.
    pub fn add_to_summary(&self, object: Vec<u8>) {
        self.bulk.get_or_init(|| object);
    }

    /// Ends the run with the timings and the summary, where they were asked for.
    pub fn finish(&self, mut summary: Value) -> Result<()> {
        self.bar.finish_and_clear();
        self.add_time("total", self.started.elapsed());
        if let Some(stages) = self.stages.as_ref().and_then(|stages| stages.lock().ok()) {
            for (stage, time) in stages.iter() {
                let milliseconds = time.as_secs_f64() * 1e3;
                summary["timings_ms"][stage] = milliseconds.into();
                if !self.json {
                    self.note(format_args!("{milliseconds:>12.3} ms  {stage}"));
                }
            }
        }
        match self.bulk.get().and_then(|object| object.trim_ascii_end().strip_suffix(b"}")) {
            _ if !self.json => Ok(()),
            Some(unclosed) => print(|out| {
                out.write_all(unclosed)?;
                writeln!(out, ",{}", &summary.to_string()[1..])
            }),
            None => print(|out| writeln!(out, "{summary}")),
        }
    }
}

/// Writes to stdout. A reader that has gone away is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
