//! Tracking over numbered frames: sequences of files, and animations.

use super::{Args, describe_landed, report};
use crate::cli::sdf::options::Input;
use crate::cli::sdf::{export, info, while_reading};
use crate::cli::{Console, DeviceArgs, UNPLAYED, device};
use proxyocc::formats::frames::Pattern;
use proxyocc::formats::scene::{self, SceneFile, SceneOptions, Timeline};
use proxyocc::formats::{field, file};
use proxyocc::model::{Field, FieldInfo};
use proxyocc::proxy::{ProxySettings, SceneProxy};
use proxyocc::{Error, Result, ensure, gpu::Gpu};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Instant;

/// One `SCENE` of the command line.
enum Source {
    Sequence(Pattern),
    File(Timeline),
}

impl Source {
    fn open(path: &Path, options: &SceneOptions) -> Result<Self> {
        let pattern = Pattern::new(path);
        Ok(match pattern.is_sequence() {
            true => Self::Sequence(pattern),
            false => Self::File(scene::read_timeline(path, options)?),
        })
    }

    /// A character may enter at any frame of a sequence.
    fn may_be_animated(&self) -> bool {
        match self {
            Self::Sequence(_) => true,
            Self::File(timeline) => timeline.is_animated(),
        }
    }

    fn at(&self, frame: i64, fps: f64, options: &SceneOptions) -> Result<SceneFile> {
        let time = frame as f64 / fps;
        match self {
            Self::Sequence(pattern) => scene::read_timeline(&pattern.at(frame), options)?.at(time),
            Self::File(timeline) => timeline.at(time),
        }
    }
}

/// The frames that any sequence has, or else those of the longest animation.
fn all_frames(sources: &[Source], fps: f64) -> Result<Vec<i64>> {
    let (mut found, mut animated) = (Vec::new(), Vec::new());
    for source in sources {
        match source {
            Source::Sequence(pattern) => {
                let frames = pattern.existing()?;
                ensure!(!frames.is_empty(), "no file matches {}", pattern.path().display());
                found.extend(frames);
            }
            Source::File(timeline) => animated.extend(timeline.frames(fps)?),
        }
    }
    let mut frames = if found.is_empty() { animated } else { found };
    frames.sort_unstable();
    frames.dedup();
    Ok(frames)
}

struct Shot<'a> {
    args: &'a Args,
    output: &'a Pattern,
    sources: Vec<Source>,
    frames: Vec<i64>,
}

impl<'a> Shot<'a> {
    fn open(args: &'a Args, output: &'a Pattern) -> Result<Self> {
        let fps = args.fps;
        ensure!((1e-6..=1e6).contains(&fps), "--fps must be from 1e-6 to 1e6, but is {fps}");
        let options = args.options.scene_options();
        let sources = args.scenes.iter().map(|path| Source::open(path, &options));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        args.options.check_animation(sources.iter().any(Source::may_be_animated))?;
        let frames = args.frames.clone().map_or_else(|| all_frames(&sources, fps), |f| Ok(f.0))?;
        let mut inputs = Vec::new();
        for source in &sources {
            let Source::Sequence(pattern) = source else { continue };
            if let Some(missing) = frames.iter().map(|&f| pattern.at(f)).find(|p| !p.exists()) {
                let cause = "this frame is missing; choose the others with --frames";
                return Err(Error::invalid(cause).in_file(&missing));
            }
            inputs.extend(pattern.existing()?.into_iter().map(|frame| pattern.at(frame)));
        }
        let written = if output.is_sequence() { &frames } else { &frames[..1] };
        let outputs = written.iter().flat_map(|&frame| field::files_written(&output.at(frame)));
        file::check_distinct(inputs, outputs)?;
        Ok(Self { args, output, sources, frames })
    }

    fn read(&self, frame: i64) -> Result<Input> {
        let options = self.args.options.scene_options();
        let mut defaults = ProxySettings::default();
        defaults.track.interval = 0.0;
        let parts = self.sources.iter().map(|source| source.at(frame, self.args.fps, &options));
        let input = Input::join(parts, defaults, &self.args.overrides())?;
        file::check_distinct(&input.files, field::files_written(&self.output.at(frame)))?;
        Ok(input)
    }

    /// Ticks once for each frame, and hands `write` each field that belongs in a file.
    ///
    /// It returns the frames' entries, and what the last field is.
    fn play(
        &self,
        (gpu, proxy): (&Gpu, &SceneProxy),
        inputs: mpsc::Receiver<Result<Input>>,
        write: mpsc::SyncSender<(PathBuf, Arc<Field>)>,
        console: &Console,
    ) -> Result<(Vec<Value>, Option<FieldInfo>)> {
        let (mut entries, mut copy) = (Vec::new(), None::<Arc<Field>>);
        // Empty frames at the start wait for the first grid, so that it serves them too.
        let (mut grid, mut waiting) = (None, Vec::new());
        for (&frame, input) in self.frames.iter().zip(inputs) {
            let (input, time) = (input?, frame as f64 / self.args.fps);
            let is_last = self.frames.last() == Some(&frame);
            proxy.configure(input.settings)?;
            // The last frame holds until the interval has passed, so that the last change lands.
            let now = time + if is_last { input.settings.track.interval } else { 0.0 };
            let started = Instant::now();
            let tick = console.time("track", || proxy.catch_up(&input.scene, now))?;
            let mut entry = report(&format!("frame {frame}"), &tick, started.elapsed(), console);
            (entry["frame"], entry["time"]) = (frame.into(), time.into());
            if tick.landed {
                describe_landed(proxy, &input, &mut entry, console)?;
                copy = None;
            }
            entries.push(entry);
            grid = proxy.grid().or(grid);
            if !is_last && !self.output.is_sequence() {
                continue;
            }
            if grid.is_none() && !is_last {
                waiting.push(frame);
                continue;
            }
            let blank = || super::blank(grid, &input.settings).map(Arc::new);
            let fetch = || match proxy.field() {
                Some(field) => console.time("download", || field.download(gpu).map(Arc::new)),
                None => blank(),
            };
            let field = copy.take().map_or_else(fetch, Ok)?;
            copy = Some(field.clone());
            let early = waiting.drain(..).map(|frame| blank().map(|field| (frame, field)));
            for file in early.chain([Ok((frame, field))]) {
                let (frame, field) = file?;
                // The writer hangs up only when it has an error to report.
                if write.send((self.output.at(frame), field)).is_err() {
                    return Ok((entries, None));
                }
            }
        }
        Ok((entries, copy.map(|field| field.info)))
    }
}

pub fn run(args: &Args, output: &Pattern, device: &DeviceArgs, console: &Console) -> Result<Value> {
    let open = || console.time("read scene", || Shot::open(args, output));
    let ((gpu, proxy), shot) = while_reading(|| args.open(device, console), open)?;
    if shot.sources.iter().any(|source| matches!(source, Source::File(file) if file.has_unplayed)) {
        console.note(UNPLAYED);
    }
    let (to_tracker, inputs) = mpsc::sync_channel(0);
    let (to_writer, fields) = mpsc::sync_channel::<(PathBuf, Arc<Field>)>(0);
    let shot = &shot;
    // One frame is read, the one before tracked and the one before that written, all at once.
    let (outputs, (entries, last)) = std::thread::scope(|scope| {
        scope.spawn(move || {
            let read = |&frame| console.time("read scene", || shot.read(frame));
            shot.frames.iter().map(read).try_for_each(|input| to_tracker.send(input).ok())
        });
        let write = |(path, field): (PathBuf, Arc<Field>)| {
            Ok(export::write(&path, &field, args.options.half, console)?["outputs"].take())
        };
        while_reading(
            move || fields.into_iter().map(write).collect::<Result<Vec<_>>>(),
            || shot.play((&gpu, &proxy), inputs, to_writer, console),
        )
    })?;
    let stats = proxy.tracking_stats();
    console.note(format_args!("frames: {}, builds: {}", entries.len(), stats.builds));
    let mut summary = last.as_ref().map_or(json!({}), info::summary);
    summary["frames"] = entries.into();
    summary["totals"] = json!(stats);
    summary["outputs"] = outputs.iter().filter_map(Value::as_array).flatten().cloned().collect();
    summary["adapter"] = device::report(&gpu, console);
    Ok(summary)
}
