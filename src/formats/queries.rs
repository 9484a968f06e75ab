//! Queries and their results in JSON.

use super::{file, json};
use crate::Result;
use crate::model::limits;
use crate::model::query::{Answers, Queries, Ray, Segment};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::io::{self, Write};
use std::path::Path;

/// Questions about a distance field, in world space.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct QueriesFile {
    /// Places at which to read the distance and its direction.
    #[serde(default)]
    points: Vec<[f64; 3]>,
    /// Rays to trace.
    #[serde(default)]
    rays: Vec<RayEntry>,
    /// Lines of sight to test.
    #[serde(default)]
    segments: Vec<SegmentEntry>,
    /// The bias of rays and segments that have none, in world units; 1.5 voxels if left out.
    bias: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counts {
    points: json::Counted,
    rays: json::Counted,
    segments: json::Counted,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RayEntry {
    /// Where the ray starts.
    origin: [f64; 3],
    /// Where it points, at any length.
    direction: [f64; 3],
    /// How far it reaches; endless if left out.
    max_distance: Option<f64>,
    /// The length that is skipped at the start.
    bias: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SegmentEntry {
    /// One end.
    a: [f64; 3],
    /// The other end.
    b: [f64; 3],
    /// The length that is skipped at each end.
    bias: Option<f64>,
}

/// Reads and checks a batch of queries.
pub fn read(path: &Path) -> Result<Queries> {
    file::parse_text(path, |text| {
        // serde would take a bare list for the values of the keys, in order.
        crate::ensure!(
            !text.trim_start().starts_with('['),
            "queries are an object; write a list of points as {{\"points\": [...]}}"
        );
        if text.len() > limits::QUERIES * "[0,0,0]".len() {
            let Counts { points, rays, segments } = json::parse(text)?;
            Queries::check_count(points.len() + rays.len() + segments.len())?;
        }
        let QueriesFile { points, rays, segments, bias } = json::parse(text)?;
        let ray = |entry: RayEntry| Ray {
            origin: entry.origin.into(),
            direction: entry.direction.into(),
            max_distance: entry.max_distance.unwrap_or(f64::INFINITY),
            bias: entry.bias,
        };
        let segment = |SegmentEntry { a, b, bias }| Segment { a: a.into(), b: b.into(), bias };
        let queries = Queries {
            points: points.into_iter().map(Into::into).collect(),
            rays: rays.into_iter().map(ray).collect(),
            segments: segments.into_iter().map(segment).collect(),
            bias,
        };
        queries.check().map(|()| queries)
    })
}

/// The JSON Schema of a file of queries.
pub fn schema() -> schemars::Schema {
    schemars::schema_for!(QueriesFile)
}

#[derive(Serialize)]
struct RayResult {
    hit: bool,
    distance: Option<f64>,
}

#[derive(Serialize)]
struct SegmentResult {
    occluded: bool,
}

/// Writes results as JSON, one to a line.
pub fn write_results(out: &mut dyn Write, answers: &Answers) -> io::Result<()> {
    out.write_all(b"{\"points\": [")?;
    write_list(out, &answers.points, |sample| sample)?;
    out.write_all(b"],\n\"rays\": [")?;
    write_list(out, &answers.rays, |distance| RayResult { hit: distance.is_some(), distance })?;
    out.write_all(b"],\n\"segments\": [")?;
    write_list(out, &answers.segments, |occluded| SegmentResult { occluded })?;
    out.write_all(b"]}\n")
}

/// Spelling out numbers takes longer than finding them, so all cores share it, a round at a time.
fn write_list<T: Copy + Sync, S: Serialize>(
    out: &mut dyn Write,
    items: &[T],
    entry: impl Fn(T) -> S + Sync,
) -> io::Result<()> {
    const PIECE: usize = 2048;
    let spell = |piece: &[T]| {
        let mut text = Vec::with_capacity(96 * piece.len());
        for &item in piece {
            text.extend(b",\n");
            serde_json::to_writer(&mut text, &entry(item))?;
        }
        io::Result::Ok(text)
    };
    let mut first_comma = 1;
    for round in items.chunks(4 * PIECE * rayon::current_num_threads()) {
        for text in round.par_chunks(PIECE).map(spell).collect::<Vec<_>>() {
            out.write_all(&text?[std::mem::take(&mut first_comma)..])?;
        }
    }
    Ok(())
}
