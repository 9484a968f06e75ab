//! What a comparison found, as data and in words.

use super::text::{count, number};
use super::{Flip, Kind, Pair, Thresholds};
use serde::Serialize;
use std::fmt;

/// How a pair fared, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The files agree within the thresholds.
    Passed,
    /// The golden failed, and was replaced by the actual file.
    Updated,
    /// The files differ, or one is missing.
    Failed,
    /// A file could not be read.
    Error,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Passed => "PASS",
            Self::Updated => "UPDATED",
            Self::Failed => "FAIL",
            Self::Error => "ERROR",
        })
    }
}

/// The place whose error is furthest past its allowance.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Worst {
    /// The EXR part or the list of results. Empty where there is no name.
    pub part: String,
    /// The channel.
    pub channel: String,
    /// x and y in the frame; x, y and z of a voxel; or the place in a list, from 0.
    pub position: Vec<i64>,
    /// The value as stored.
    pub actual: f64,
    /// The golden value as stored.
    pub golden: f64,
    /// The place in the part's planes.
    #[serde(skip)]
    pub(super) index: usize,
    /// The error less the relative allowance.
    #[serde(skip)]
    pub(super) excess: f64,
}

/// Figures over the channels that both files have. Errors are those of finite floats.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Stats {
    /// The largest error.
    pub max_error: f64,
    /// The mean over all channels of all pixels.
    pub mean_error: f64,
    /// The root of the mean squared error.
    pub rmse: f64,
    /// In decibels, with a peak of 1 or the largest value if that is larger. Infinite if no error.
    pub psnr: f64,
    /// The pixels, voxels or results compared, summed over the parts.
    pub compared: u64,
    /// Those with a channel over tolerance.
    pub over_tolerance: u64,
    /// Those with a channel over the hard limit.
    pub over_hard_limit: u64,
    /// The worst place, unless all are equal.
    pub worst: Option<Worst>,
}

/// The result for one pair of files.
#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    /// The files.
    #[serde(flatten)]
    pub pair: Pair,
    /// What they hold.
    pub kind: Kind,
    /// How they fared.
    pub status: Status,
    /// Each reason why they did not pass.
    pub problems: Vec<String>,
    /// The limits that applied.
    pub thresholds: Thresholds,
    /// The figures, if any values could be matched.
    pub stats: Option<Stats>,
    /// The perceptual error, if it was asked for and the files hold a picture.
    pub flip: Option<Flip>,
    /// Whether the actual file is there and sound, so that it can become a golden.
    #[serde(skip)]
    pub(super) actual_is_sound: bool,
}

impl Verdict {
    /// The figures in words, a line at a time.
    pub fn figures(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(stats) = &self.stats {
            let unit = if self.kind == Kind::Field { " voxels" } else { "" };
            lines.push(format!(
                "max error {}{unit}, mean {}, RMSE {}, PSNR {:.2} dB; {} of {} over tolerance",
                number(stats.max_error),
                number(stats.mean_error),
                number(stats.rmse),
                stats.psnr,
                stats.over_tolerance,
                count(stats.compared, self.kind.element()),
            ));
        }
        if let Some(worst) = self.worst() {
            let position: Vec<_> = worst.position.iter().map(i64::to_string).collect();
            let part = &worst.part;
            lines.push(format!(
                "worst {} at {} in {}{}: actual {}, golden {}",
                self.kind.element(),
                position.join(","),
                worst.channel,
                if part.is_empty() { String::new() } else { format!(" of {part}") },
                number(worst.actual),
                number(worst.golden),
            ));
        }
        if let Some(Flip { mean, max }) = self.flip {
            lines.push(format!("FLIP mean {}, max {}", number(mean), number(max)));
        }
        lines
    }

    /// The worst place, if the files differ anywhere.
    pub fn worst(&self) -> Option<&Worst> {
        self.stats.as_ref()?.worst.as_ref()
    }

    /// Grows as a pair gets worse, in units that all kinds share: multiples of the tolerance.
    pub(super) fn badness(&self) -> (Status, f64) {
        let tolerance = self.thresholds.tolerance.max(f64::MIN_POSITIVE.sqrt());
        let measured =
            self.stats.as_ref().is_some_and(|s| s.over_tolerance + s.over_hard_limit > 0);
        let size = match self.status {
            Status::Passed => self.worst().map_or(-1.0, |worst| worst.excess / tolerance),
            _ => self.worst().filter(|_| measured).map_or(f64::INFINITY, |w| w.excess / tolerance),
        };
        (self.status, size)
    }
}

/// The number of verdicts with each status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Tally {
    /// See [`Status::Passed`].
    pub passed: usize,
    /// See [`Status::Updated`].
    pub updated: usize,
    /// See [`Status::Failed`].
    pub failed: usize,
    /// See [`Status::Error`].
    pub errors: usize,
}

impl Tally {
    /// Counts the verdicts.
    pub fn of(verdicts: &[Verdict]) -> Self {
        let with = |status| verdicts.iter().filter(|verdict| verdict.status == status).count();
        Self {
            passed: with(Status::Passed),
            updated: with(Status::Updated),
            failed: with(Status::Failed),
            errors: with(Status::Error),
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} passed, {} failed", self.passed, self.failed)?;
        let rare = [(self.errors, "unreadable"), (self.updated, "updated")];
        rare.iter().filter(|(n, _)| *n > 0).try_for_each(|(n, word)| write!(f, ", {n} {word}"))
    }
}
