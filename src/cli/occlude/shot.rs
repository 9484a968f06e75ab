//! Which frames to do, and the files that they read.

use super::args::ShotArgs;
use super::outputs::Outputs;
use crate::cli::Console;
use proxyocc::formats::file;
use proxyocc::formats::frames::Pattern;
use proxyocc::{Result, bail, ensure};
use std::path::Path;
use std::sync::Arc;

/// The frames of a run.
pub struct Shot {
    /// Whether any path has a frame number. If not, there is one frame, whose number means nothing.
    pub is_numbered: bool,
    /// The first frame that exists, whichever were asked for.
    pub first: i64,
    pub to_do: Vec<i64>,
    pub skipped: Vec<i64>,
}

/// The frames that exist of the first input that has a frame number, if one has.
pub fn found_frames<'a>(mut inputs: impl Iterator<Item = &'a Pattern>) -> Result<Option<Vec<i64>>> {
    let Some(pattern) = inputs.find(|input| input.is_sequence()) else { return Ok(None) };
    let frames = pattern.existing()?;
    ensure!(
        !frames.is_empty(),
        "{}: no file matches; each # stands for one digit of the frame number",
        pattern.path().display()
    );
    Ok(Some(frames))
}

impl Shot {
    pub fn new(
        args: &ShotArgs,
        inputs: &[&Pattern],
        outputs: &Outputs,
        console: &Console,
    ) -> Result<Self> {
        let found = found_frames(inputs.iter().copied())?;
        let numbered_output = outputs.patterns().find(|output| output.is_sequence());
        let frames = match (&args.frames, &found, numbered_output) {
            (Some(chosen), ..) => chosen.0.clone(),
            (None, Some(found), _) => {
                if let Some(gap) = found.windows(2).find(|pair| pair[1] - pair[0] > 1) {
                    console.note(format_args!(
                        "note: there are no frames between {} and {}",
                        gap[0], gap[1]
                    ));
                }
                found.clone()
            }
            (None, None, None) => vec![0],
            (None, None, Some(output)) => bail!(
                "{} has a frame number, but no input has; say which frames with --frames",
                output.path().display()
            ),
        };
        if let Some(plain) = outputs.patterns().find(|output| !output.is_sequence()) {
            ensure!(
                frames.len() == 1,
                "{} frames would all be written to {}; put #### in its name",
                frames.len(),
                plain.path().display()
            );
        }
        // Frames that this run leaves alone are inputs of the shot too.
        let every = frames.iter().chain(found.iter().flatten());
        let of = |input: &'_ &Pattern| {
            let count = if input.is_sequence() { usize::MAX } else { 1 };
            Vec::from_iter(every.clone().take(count).map(|&frame| input.at(frame)))
        };
        let written = frames.iter().flat_map(|&frame| outputs.paths(frame).map(|(_, path)| path));
        file::check_distinct(inputs.iter().flat_map(of), written)?;

        let is_done = |&frame: &i64| {
            args.skip_existing && outputs.paths(frame).all(|(_, path)| path.is_file())
        };
        let first = found.as_ref().unwrap_or(&frames)[0];
        let (skipped, to_do) = frames.into_iter().partition(is_done);
        Ok(Self {
            is_numbered: found.is_some() || numbered_output.is_some(),
            first,
            to_do,
            skipped,
        })
    }
}

/// A file that is read once if it serves every frame, and otherwise for each.
pub enum Input<T> {
    Absent,
    Shared(Arc<T>),
    Numbered(Pattern, fn(&Path) -> Result<T>),
}

impl<T> Input<T> {
    pub fn new(pattern: Option<&Pattern>, read: fn(&Path) -> Result<T>) -> Result<Self> {
        Ok(match pattern {
            None => Self::Absent,
            Some(pattern) if pattern.is_sequence() => Self::Numbered(pattern.clone(), read),
            Some(pattern) => Self::Shared(read(pattern.path())?.into()),
        })
    }

    pub fn at(&self, frame: i64) -> Result<Option<Arc<T>>> {
        Ok(match self {
            Self::Absent => None,
            Self::Shared(value) => Some(value.clone()),
            Self::Numbered(pattern, read) => Some(read(&pattern.at(frame))?.into()),
        })
    }
}
