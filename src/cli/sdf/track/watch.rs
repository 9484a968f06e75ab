//! Tracking files that are being edited.
//!
//! The files are polled. That also works on network drives and container mounts, which send no
//! notice of a change, and for editors that save by renaming.

use super::{Args, describe_landed, report};
use crate::cli::sdf::export;
use crate::cli::sdf::options::Input;
use crate::cli::{Console, DeviceArgs, console};
use proxyocc::formats::frames::Pattern;
use proxyocc::formats::{field, file, scene};
use proxyocc::proxy::{Decision, ProxySettings, SceneProxy};
use proxyocc::{Error, Result, ensure, in_file};
use rayon::prelude::*;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

/// The time between two looks at the files. One is read once it has stayed the same for that long.
const POLL: Duration = Duration::from_millis(40);
/// How long an OBJ file must stay the same: with no count and no end mark, a part reads as a whole.
const OBJ_REST: Duration = Duration::from_secs(1);
/// The time between two tries at a scene that failed: it may wait for a file that we know not of.
const RETRY: Duration = Duration::from_secs(1);

type Stamp = Option<(SystemTime, u64)>;

fn stamp(path: &Path) -> Stamp {
    let metadata = std::fs::metadata(path).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// The files of the scene, and whether they need reading.
struct Files {
    /// Each file's stamp, and when that was last seen to change.
    stamps: BTreeMap<PathBuf, (Stamp, Option<Instant>)>,
    due: Option<Instant>,
    /// The error that was printed last, unless a scene has been taken since.
    failure: Option<String>,
}

impl Files {
    /// Whether the files have changed and then come to rest.
    fn are_due(&mut self) -> bool {
        for (path, (known, changed)) in &mut self.stamps {
            if std::mem::replace(known, stamp(path)) != *known {
                (self.due, *changed) = (Some(Instant::now()), Some(Instant::now()));
            }
        }
        let rest = |path: &Path| if file::extension(path) == "obj" { OBJ_REST } else { POLL };
        self.have_rested(rest) && self.due.take_if(|due| *due <= Instant::now()).is_some()
    }

    fn have_rested(&self, rest: impl Fn(&Path) -> Duration) -> bool {
        let mut files = self.stamps.iter();
        files.all(|(path, (_, changed))| changed.is_none_or(|then| then.elapsed() >= rest(path)))
    }

    /// Watches `paths` from now on. A new one may have changed since it was read, so it is due again.
    fn follow(&mut self, paths: &[PathBuf]) {
        let before = std::mem::take(&mut self.stamps);
        for path in paths {
            let known = before.get(path).copied().unwrap_or_else(|| {
                self.due = Some(Instant::now() + POLL);
                (stamp(path), None)
            });
            self.stamps.insert(path.clone(), known);
        }
    }

    /// A save that is still going on fails in a new way each time, so only a lasting error is printed.
    fn fail(&mut self, error: &Error, console: &Console) {
        let message = error.to_string();
        if self.have_rested(|_| RETRY) && self.failure.as_ref() != Some(&message) {
            console.note(format_args!("{message}; keeping the last field until the next save"));
            self.failure = Some(message);
        }
        self.due = Some(Instant::now() + RETRY);
    }
}

fn read(args: &Args, output: &Path, proxy: &SceneProxy) -> Result<Input> {
    let options = args.options.scene_options();
    let parts: Vec<_> =
        args.scenes.par_iter().map(|path| scene::read_frame(path, &options)).collect();
    let input = Input::join(parts, ProxySettings::default(), &args.overrides())?;
    file::check_distinct(&input.files, field::files_written(output))?;
    proxy.configure(input.settings)?;
    proxy.touch(0..input.scene.instances.len());
    Ok(input)
}

pub fn run(args: &Args, output: &Pattern, device: &DeviceArgs, console: &Console) -> Result<Value> {
    for path in &args.scenes {
        let is_plain = !Pattern::new(path).is_sequence();
        ensure!(is_plain, "--watch follows files, but {} is a sequence", path.display());
        in_file(path, || Ok(std::fs::metadata(path)?))?;
    }
    file::check_distinct(&args.scenes, field::files_written(&output.at(1)))?;
    let (gpu, proxy) = args.open(device, console)?;
    let stamps = args.scenes.iter().map(|path| (path.clone(), (stamp(path), None))).collect();
    let started = Instant::now();
    let mut files = Files { stamps, due: Some(started), failure: None };
    console.note("watching; stop with Ctrl+C");
    let (mut input, mut in_flight, mut number) = (None::<Input>, Value::Null, 1);
    let (mut is_building, mut grid) = (false, None);
    loop {
        // The scene holds still while it is built, so that the report describes that field.
        let mut is_fresh = false;
        if !is_building && files.are_due() {
            match read(args, &output.at(number), &proxy) {
                Ok(new) => {
                    files.follow(&new.files);
                    (input, is_fresh) = (Some(new), true);
                }
                Err(error) => files.fail(&error, console),
            }
        }
        let now = started.elapsed();
        let tick = input.as_ref().map(|input| proxy.maintain(&input.scene, now.as_secs_f64()));
        let tick = match tick.transpose() {
            // A scene that reads well may still have no field, as when it is a single point.
            Err(error @ Error::Invalid(_)) => {
                files.fail(&error, console);
                input = None;
                None
            }
            other => other?,
        };
        if let Some((input, tick)) = input.as_ref().zip(tick) {
            grid = proxy.grid().or(grid);
            let label = format!("{:.1} s", now.as_secs_f64());
            // An empty scene needs no build, so its field is written by the tick that finds it.
            let is_empty = proxy.field().is_none() && input.scene.instances.is_empty();
            if is_empty && (tick.landed || is_fresh) {
                in_flight = report(&label, &tick, started.elapsed() - now, console);
            }
            if tick.landed || is_empty && number == 1 {
                describe_landed(&proxy, input, &mut in_flight, console)?;
                let blank = || super::blank(grid, &input.settings);
                let field = proxy.field().map_or_else(blank, |field| field.download(&gpu))?;
                let path = output.at(number);
                let mut written = export::write(&path, &field, args.options.half, console)?;
                (in_flight["landed"], in_flight["outputs"]) =
                    (true.into(), written["outputs"].take());
                if console.wants_json() {
                    console::print(|out| writeln!(out, "{in_flight}"))?;
                }
                number += 1;
            }
            if !is_empty && (is_fresh || tick.decision.starts_build()) {
                in_flight = report(&label, &tick, started.elapsed() - now, console);
            }
            files.failure.take_if(|_| is_fresh);
            is_building = tick.decision.starts_build() || tick.decision == Decision::Building;
        }
        std::thread::sleep(if is_building { POLL / 20 } else { POLL });
    }
}
