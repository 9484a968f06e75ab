//! The errors between matched planes, on all cores.

use super::Thresholds;
use crate::model::Samples;
use rayon::prelude::*;
use std::ops::Range;

/// Pixels in one run, whose buffers stay in the first-level cache.
const RUN: usize = 1024;
/// Independent sums, which let the compiler use vector instructions.
const LANES: usize = 16;

/// One channel of both files.
#[derive(Clone, Copy)]
pub struct Planes<'a> {
    pub name: &'a str,
    pub actual: &'a Samples,
    pub golden: &'a Samples,
}

/// How wrong one pixel is. Pixels rank by excess, then by error.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Miss {
    /// The most by which a channel's error passes the relative allowance. Infinite for a change
    /// that no tolerance covers.
    pub excess: f32,
    /// The largest error of a channel.
    pub error: f32,
}

/// Sums and counts over some pixels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub pixels: u64,
    pub values: u64,
    pub sum: f64,
    pub sum_of_squares: f64,
    pub max: f64,
    /// The largest finite value on either side.
    pub peak: f64,
    pub over_tolerance: u64,
    /// Pixels with a finite excess over the hard limit.
    pub over_hard_limit: u64,
    /// Values that became NaN or infinite.
    pub new_non_finite: u64,
    /// Values that were NaN or infinite and became finite.
    pub lost_non_finite: u64,
    pub changed_integers: u64,
    /// The first of the worst pixels.
    pub worst: Miss,
    pub worst_index: usize,
}

impl Totals {
    /// Adds pixels that come after these.
    pub fn then(self, next: Self) -> Self {
        let worse = if next.worst > self.worst { next } else { self };
        Self {
            pixels: self.pixels + next.pixels,
            values: self.values + next.values,
            sum: self.sum + next.sum,
            sum_of_squares: self.sum_of_squares + next.sum_of_squares,
            max: self.max.max(next.max),
            peak: self.peak.max(next.peak),
            over_tolerance: self.over_tolerance + next.over_tolerance,
            over_hard_limit: self.over_hard_limit + next.over_hard_limit,
            new_non_finite: self.new_non_finite + next.new_non_finite,
            lost_non_finite: self.lost_non_finite + next.lost_non_finite,
            changed_integers: self.changed_integers + next.changed_integers,
            ..worse
        }
    }
}

/// Channels of equal size, and the rule to measure them by.
pub struct Measure<'a> {
    pub planes: Vec<Planes<'a>>,
    pub thresholds: Thresholds,
    /// The factor from stored values to the units of the thresholds.
    pub scale: f64,
}

/// The [`Miss`] of each pixel in a run.
struct Run {
    excess: [f32; RUN],
    error: [f32; RUN],
}

impl Run {
    fn miss(&self, at: usize) -> Miss {
        Miss { excess: self.excess[at], error: self.error[at] }
    }
}

impl<'a> Measure<'a> {
    /// The totals over the first `pixels` pixels. They do not depend on the number of threads.
    pub fn totals(&self, pixels: usize) -> Totals {
        const BATCH: usize = 64 * RUN;
        let batch = |start: usize| {
            let runs = runs(start..pixels.min(start + BATCH)).map(|run| self.count(run));
            runs.fold(Totals::default(), Totals::then)
        };
        let batches: Vec<_> = (0..pixels).into_par_iter().step_by(BATCH).map(batch).collect();
        batches.into_iter().fold(Totals::default(), Totals::then)
    }

    /// How wrong each of these pixels is.
    pub fn misses(&self, pixels: Range<usize>) -> impl Iterator<Item = Miss> {
        runs(pixels).flat_map(|pixels| {
            let run = self.run(&self.planes, pixels.clone()).0;
            (0..pixels.len()).map(move |at| run.miss(at))
        })
    }

    /// The first of the channels that are most wrong at one pixel.
    pub fn worst_channel(&self, index: usize) -> Option<Planes<'a>> {
        let miss = |planes: Planes| self.run(&[planes], index..index + 1).0.miss(0);
        self.planes.iter().copied().reduce(|a, b| if miss(b) > miss(a) { b } else { a })
    }

    fn count(&self, pixels: Range<usize>) -> Totals {
        let (run, mut totals) = self.run(&self.planes, pixels.clone());
        let most = Miss { excess: largest(&run.excess), error: largest(&run.error) };
        if most == Miss::default() {
            return totals;
        }
        let over = |limit: f64| {
            let limit = (limit as f32).min(f32::MAX);
            u64::from(run.excess.iter().map(|&excess| u32::from(excess > limit)).sum::<u32>())
        };
        totals.over_tolerance = over(self.thresholds.tolerance);
        totals.over_hard_limit = over(self.thresholds.hard_limit) - over(f64::INFINITY);
        let at = match most.excess > 0.0 {
            true => run.excess.iter().position(|&excess| excess == most.excess),
            false => run.error.iter().position(|&error| error == most.error),
        };
        let at = at.unwrap_or(0);
        Totals { worst: run.miss(at), worst_index: pixels.start + at, ..totals }
    }

    fn run(&self, planes: &[Planes], pixels: Range<usize>) -> (Run, Totals) {
        let mut run = Run { excess: [0.0; RUN], error: [0.0; RUN] };
        let (count, channels) = (pixels.len() as u64, planes.len() as u64);
        let mut totals = Totals { pixels: count, values: count * channels, ..Totals::default() };
        for planes in planes {
            if let (Samples::U32(actual), Samples::U32(golden)) = (planes.actual, planes.golden) {
                let (actual, golden) = (&actual[pixels.clone()], &golden[pixels.clone()]);
                for (at, _) in actual.iter().zip(golden).enumerate().filter(|(_, (a, g))| a != g) {
                    totals.changed_integers += 1;
                    run.excess[at] = f32::INFINITY;
                }
                continue;
            }
            let actual = planes.actual.floats(pixels.clone());
            let golden = planes.golden.floats(pixels.clone());
            if !self.add_finite(&actual, &golden, &mut run, &mut totals) {
                self.add_any(&actual, &golden, &mut run, &mut totals);
            }
        }
        (run, totals)
    }

    /// The usual case, in vector instructions. Adds nothing if a value or a square is not finite.
    fn add_finite(&self, actual: &[f32], golden: &[f32], run: &mut Run, to: &mut Totals) -> bool {
        let (scale, relative) = (self.scale as f32, (self.thresholds.relative * self.scale) as f32);
        let (mut errors, mut peaks) = ([0.0; RUN], [0.0; RUN]);
        for (((error, peak), a), g) in errors.iter_mut().zip(&mut peaks).zip(actual).zip(golden) {
            (*error, *peak) = ((a - g).abs() * scale, larger(*a, *g));
        }
        let add = |a, b| a + b;
        let squares = fold(&errors, |sum, error| sum + error * error, add);
        if !squares.is_finite() {
            return false;
        }
        to.peak = to.peak.max(f64::from(largest(&peaks)) * self.scale);
        let max = largest(&errors);
        if max > 0.0 {
            to.sum += f64::from(fold(&errors, add, add));
            to.sum_of_squares += f64::from(squares);
            to.max = to.max.max(max.into());
            let pixels = run.excess.iter_mut().zip(&mut run.error);
            for (((excess, worst), &error), g) in pixels.zip(&errors).zip(golden) {
                *excess = larger(error - relative * g.abs(), *excess);
                *worst = larger(error, *worst);
            }
        }
        true
    }

    fn add_any(&self, actual: &[f32], golden: &[f32], run: &mut Run, to: &mut Totals) {
        for (at, (&a, &g)) in actual.iter().zip(golden).enumerate() {
            let (a, g) = (f64::from(a) * self.scale, f64::from(g) * self.scale);
            if a.is_finite() && g.is_finite() {
                let error = (a - g).abs();
                to.sum += error;
                to.sum_of_squares += error * error;
                to.max = to.max.max(error);
                to.peak = to.peak.max(a).max(g);
                let excess = (error - self.thresholds.relative * g.abs()) as f32;
                run.excess[at] = run.excess[at].max(excess.min(f32::MAX));
                run.error[at] = run.error[at].max(error as f32);
            } else if a != g && !(a.is_nan() && g.is_nan()) {
                *if a.is_finite() { &mut to.lost_non_finite } else { &mut to.new_non_finite } += 1;
                run.excess[at] = f32::INFINITY;
            }
        }
    }
}

fn runs(pixels: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    pixels.clone().step_by(RUN).map(move |start| start..pixels.end.min(start + RUN))
}

/// One instruction, where `f32::max` takes several to handle NaN.
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

fn largest(values: &[f32; RUN]) -> f32 {
    fold(values, larger, larger)
}

/// Folds each lane from zero with `add`, and then the lanes with `join`.
fn fold(values: &[f32; RUN], add: impl Fn(f32, f32) -> f32, join: impl Fn(f32, f32) -> f32) -> f32 {
    let mut lanes = [0.0; LANES];
    for values in values.as_chunks::<LANES>().0 {
        lanes = std::array::from_fn(|lane| add(lanes[lane], values[lane]));
    }
    lanes.into_iter().fold(0.0, join)
}
