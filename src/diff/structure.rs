//! Matching parts and channels by name, and naming what has no match.

use super::content::{Content, Layer};
use super::measure::{Measure, Planes};
use super::{Kind, Thresholds};
use crate::model::{FieldInfo, Image, Samples};
use std::collections::HashMap;

/// Grids whose corners lie closer than this many voxels are the same grid, rounded differently.
const GRID_SLACK: f64 = 1e-4;

/// The golden's layers whose values can be compared. Every mismatch is added to `problems`.
pub fn match_layers<'a>(
    actual: &'a Content,
    golden: &'a Content,
    thresholds: Thresholds,
    problems: &mut Vec<String>,
) -> Vec<(&'a Layer, Measure<'a>)> {
    if let Some(problem) = actual.field.zip(golden.field).and_then(|(a, g)| field_mismatch(a, g)) {
        problems.push(problem);
        return Vec::new();
    }
    let added = actual.layers.iter().filter(|layer| golden.counterpart(actual, layer).is_none());
    problems.extend(added.map(|layer| format!("the part `{}` is not in the golden", layer.name)));
    let mut matched = Vec::new();
    for layer in &golden.layers {
        let Some(other) = actual.counterpart(golden, layer) else {
            problems.push(format!("the part `{}` is missing", layer.name));
            continue;
        };
        let mut found = window_mismatches(golden.kind, &other.image, &layer.image);
        let planes = match_channels(&other.image, &layer.image, &mut found);
        problems.extend(found.iter().map(|problem| format!("{}{problem}", label(golden, layer))));
        if other.image.windows.data == layer.image.windows.data && !planes.is_empty() {
            matched.push((layer, Measure { planes, thresholds, scale: golden.scale() }));
        }
    }
    matched
}

/// What opens a message about one layer of several.
pub fn label(content: &Content, layer: &Layer) -> String {
    if content.layers.len() > 1 { format!("{}: ", layer.name) } else { String::new() }
}

fn changed(what: &str, actual: impl ToString, golden: impl ToString) -> Option<String> {
    let (actual, golden) = (actual.to_string(), golden.to_string());
    (actual != golden).then(|| format!("the {what} is {actual}, but the golden's is {golden}"))
}

fn field_mismatch(actual: FieldInfo, golden: FieldInfo) -> Option<String> {
    let (a, g) = (actual.grid.bounds(), golden.grid.bounds());
    let shift = (a.min - g.min).abs().max((a.max - g.max).abs()).max_element();
    if actual.grid.dims != golden.grid.dims || shift > GRID_SLACK * golden.grid.voxel {
        let grid = |FieldInfo { grid, .. }| {
            format!("{} voxels of {} from {}", grid.dims, grid.voxel, grid.origin)
        };
        return changed("grid", grid(actual), grid(golden));
    }
    let sign = |field: FieldInfo| if field.signed { "signed" } else { "unsigned" };
    changed("distance", sign(actual), sign(golden))
}

fn window_mismatches(kind: Kind, actual: &Image, golden: &Image) -> Vec<String> {
    let (a, g) = (actual.windows, golden.windows);
    let found = match kind {
        Kind::Exr => vec![
            changed("data window", a.data, g.data),
            changed("display window", a.display, g.display),
            changed("pixel aspect", a.pixel_aspect, g.pixel_aspect),
        ],
        Kind::Probes => vec![changed("length", a.data.width, g.data.width)],
        _ => vec![changed("size", a.data, g.data)],
    };
    found.into_iter().flatten().collect()
}

fn match_channels<'a>(
    actual: &'a Image,
    golden: &'a Image,
    problems: &mut Vec<String>,
) -> Vec<Planes<'a>> {
    let mut unmatched: HashMap<_, _> =
        actual.channels.iter().map(|channel| (channel.name.as_str(), &channel.samples)).collect();
    let number = |plane: &Samples| if let Samples::U32(_) = plane { "integer" } else { "float" };
    let mut planes = Vec::new();
    for channel in &golden.channels {
        let (name, golden) = (channel.name.as_str(), &channel.samples);
        let Some(actual) = unmatched.remove(name) else {
            problems.push(format!("the channel {name} is missing"));
            continue;
        };
        match changed(&format!("type of {name}"), number(actual), number(golden)) {
            Some(problem) => problems.push(problem),
            None => planes.push(Planes { name, actual, golden }),
        }
    }
    let added = actual.channels.iter().filter(|c| unmatched.contains_key(c.name.as_str()));
    problems.extend(added.map(|c| format!("the channel {} is not in the golden", c.name)));
    planes
}
