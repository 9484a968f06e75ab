//! Judging pairs of files.

use super::content::{Content, Layer};
use super::measure::Totals;
use super::text::{count, number};
use super::{Kind, Overrides, Pair, Stats, Status, Thresholds, Verdict, Worst, flip, structure};
use crate::formats::{file, json};
use crate::model::Samples;
use crate::{Result, in_file};
use rayon::prelude::*;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

/// How to compare.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Options {
    /// The limits that replace the defaults.
    pub thresholds: Overrides,
    /// Whether to compute the FLIP perceptual error of pictures too.
    pub flip: bool,
}

/// Pairs in memory at once. Each is itself decoded and measured on all cores.
const PAIRS_AT_ONCE: usize = 4;

/// Compares the pairs, and tells `progress` how many are done. The verdicts keep their order.
pub fn compare_all(
    pairs: &[Pair],
    options: &Options,
    progress: impl Fn(usize) + Sync,
) -> Vec<Verdict> {
    let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let worker = |_| {
        std::iter::from_fn(|| {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let verdict = compare(pairs.get(index)?, options);
            progress(done.fetch_add(1, Ordering::Relaxed) + 1);
            Some((index, verdict))
        })
    };
    let mut verdicts: Vec<_> = (0..PAIRS_AT_ONCE).into_par_iter().flat_map_iter(worker).collect();
    verdicts.sort_by_key(|(index, _)| *index);
    verdicts.into_iter().map(|(_, verdict)| verdict).collect()
}

/// Compares one pair. A file that cannot be read gives [`Status::Error`].
pub fn compare(pair: &Pair, options: &Options) -> Verdict {
    // In CI most pictures have not changed by a byte, and one decoding serves both sides.
    let twins = matches!(Kind::of(&pair.actual), Kind::Exr | Kind::Png)
        && pair.actual.is_file()
        && pair.golden.is_file()
        && same_bytes(&pair.actual, &pair.golden).is_ok_and(|same| same);
    let read = |path| Content::read(path, pair.in_folder);
    let (actual, golden) =
        rayon::join(|| read(&pair.actual), || (!twins).then(|| read(&pair.golden)));
    let sides = [&actual, golden.as_ref().unwrap_or(&actual)];
    let sound = sides.map(|side| side.as_ref().ok().and_then(Option::as_ref));
    let kind = sound[1].or(sound[0]).map_or(Kind::of(&pair.actual), |content| content.kind);
    let mut verdict = Verdict {
        pair: pair.clone(),
        kind,
        status: Status::Error,
        problems: std::iter::once(&actual)
            .chain(&golden)
            .filter_map(|side| Some(side.as_ref().err()?.to_string()))
            .collect(),
        thresholds: options.thresholds.resolve(kind),
        stats: None,
        flip: None,
        actual_is_sound: sound[0].is_some(),
    };
    if verdict.problems.is_empty() {
        match judge(&mut verdict, sound, options.flip) {
            Ok(()) if verdict.problems.is_empty() => verdict.status = Status::Passed,
            Ok(()) => verdict.status = Status::Failed,
            Err(error) => verdict.problems.push(error.to_string()),
        }
    }
    verdict
}

fn judge(verdict: &mut Verdict, sides: [Option<&Content>; 2], with_flip: bool) -> Result<()> {
    let Verdict { pair, problems, .. } = verdict;
    let (actual_path, golden_path) = (pair.actual.display(), pair.golden.display());
    match sides {
        [None, None] => problems.push(format!("neither {actual_path} nor {golden_path} exists")),
        [Some(_), None] => problems.push(format!(
            "the golden {golden_path} is missing; look at the actual file, then run with --update"
        )),
        [None, Some(_)] => problems.push(format!(
            "the actual file {actual_path} is missing; if it is gone for good, delete its golden"
        )),
        [Some(actual), Some(golden)] if actual.kind != golden.kind => {
            let (now, before) = (actual.kind.describe(), golden.kind.describe());
            problems.push(format!("this is {now}, but the golden is {before}"));
        }
        [Some(actual), Some(_)] if actual.kind == Kind::Other => {
            if !same_bytes(&pair.actual, &pair.golden)? && !same_json(pair)? {
                problems.push("the contents differ, and no tolerance applies to this file".into());
            }
        }
        [Some(actual), Some(golden)] => {
            verdict.stats = measure(actual, golden, verdict.thresholds, problems);
            if with_flip {
                verdict.flip = in_file(&pair.actual, || flip::between(actual, golden))?;
            }
        }
    }
    Ok(())
}

fn measure(
    actual: &Content,
    golden: &Content,
    thresholds: Thresholds,
    problems: &mut Vec<String>,
) -> Option<Stats> {
    let layers = structure::match_layers(actual, golden, thresholds, problems);
    let (mut all, mut worst) = (Totals::default(), None);
    for (layer, measure) in &layers {
        let totals = measure.totals(layer.image.windows.data.area());
        problems.extend(breaches(golden, layer, &totals, thresholds));
        if totals.worst > all.worst {
            let index = totals.worst_index;
            let value = |samples: &Samples| match samples {
                Samples::U32(values) => f64::from(values[index]),
                _ => samples.get(index).into(),
            };
            worst = measure.worst_channel(index).map(|planes| Worst {
                part: layer.name.clone(),
                channel: planes.name.to_owned(),
                position: golden.position(layer, index),
                actual: value(planes.actual),
                golden: value(planes.golden),
                index,
                excess: totals.worst.excess.into(),
            });
        }
        all = all.then(totals);
    }
    let values = all.values.max(1) as f64;
    let rmse = (all.sum_of_squares / values).sqrt();
    (!layers.is_empty()).then(|| Stats {
        max_error: all.max,
        mean_error: all.sum / values,
        rmse,
        psnr: 20.0 * (all.peak.max(1.0) / rmse).log10(),
        compared: all.pixels,
        over_tolerance: all.over_tolerance,
        over_hard_limit: all.over_hard_limit,
        worst,
    })
}

/// The limits that one layer breaks, in words.
fn breaches(golden: &Content, layer: &Layer, totals: &Totals, limits: Thresholds) -> Vec<String> {
    let (element, mut found) = (golden.kind.element(), Vec::new());
    let (special, whole) = match golden.kind {
        Kind::Probes => ("null", "boolean"),
        _ => ("NaN or infinite", "integer"),
    };
    let mut note = |n: u64, noun: &str, what: String| {
        if n > 0 {
            found.push(format!("{}{} {what}", structure::label(golden, layer), count(n, noun)));
        }
    };
    let allowance = |limit: f64| match limits.relative {
        0.0 => number(limit),
        relative => format!("{} + {} × |golden|", number(limit), number(relative)),
    };
    note(totals.changed_integers, whole, "changed".into());
    note(totals.new_non_finite, "value", format!("became {special}"));
    note(totals.lost_non_finite, "value", format!("stopped being {special}"));
    let hard_limit = allowance(limits.hard_limit);
    note(totals.over_hard_limit, element, format!("over the hard limit of {hard_limit}"));
    let percent = 100.0 * totals.over_tolerance as f64 / totals.pixels as f64;
    if percent > limits.allow_percent {
        let (tolerance, allowed) = (allowance(limits.tolerance), number(limits.allow_percent));
        let share = format!("{}%, where {allowed}% is allowed", number(percent));
        note(totals.over_tolerance, element, format!("over the tolerance of {tolerance}: {share}"));
    }
    found
}

/// Git may change the line ends of a golden, and an editor its spacing.
fn same_json(pair: &Pair) -> Result<bool> {
    let read = json::read::<serde_json::Value>;
    Ok(file::extension(&pair.actual) == "json" && read(&pair.actual)? == read(&pair.golden)?)
}

fn same_bytes(a: &Path, b: &Path) -> Result<bool> {
    let open = |path| in_file(path, || Ok(BufReader::with_capacity(1 << 16, File::open(path)?)));
    let (mut first, mut second) = (open(a)?, open(b)?);
    loop {
        let left = first.fill_buf().map_err(|error| crate::Error::from(error).in_file(a))?;
        let right = second.fill_buf().map_err(|error| crate::Error::from(error).in_file(b))?;
        let size = left.len().min(right.len());
        if size == 0 || left[..size] != right[..size] {
            return Ok(left.is_empty() && right.is_empty());
        }
        first.consume(size);
        second.consume(size);
    }
}
