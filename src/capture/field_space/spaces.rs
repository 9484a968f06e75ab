//! Other spaces that a field may have been built in, and the evidence that it was.

use super::{FEWEST, LEAST_SPAN, View, distance, held, inside};
use super::{split_largest_plane, to_decimals, typical_bounds};
use crate::capture::{Sample, rounded};
use crate::model::Field;
use glam::{DAffine3, DVec3};
use std::f64::consts::FRAC_PI_2;

/// The ratios between common units, likeliest first.
const SCALES: [f64; 13] = [
    1.0,
    100.0,
    0.01,
    1000.0,
    0.001,
    10.0,
    0.1,
    1.0 / 0.0254,
    0.0254,
    1.0 / 0.3048,
    0.3048,
    2.0,
    0.5,
];

/// The mistake that best explains a poor fit, and whether it is beyond doubt.
pub(super) fn likeliest(
    view: &View,
    given: &[Option<bool>],
    strays: &[DVec3],
) -> Option<(String, bool)> {
    let named = mistakes().into_iter().map(|suspect| (suspect, false));
    let fitted = offsets(view, given, strays).into_iter().map(|suspect| (suspect, true));
    let mut best = (0.0, None);
    for ((cause, field_from_capture), is_fitted) in named.chain(fitted) {
        let found = view.fit(field_from_capture);
        let score = held(&found[view.on_floor..]);
        if score > best.0 && explains(view, given, &found, field_from_capture) {
            // An offset can also slide a like object from out of view onto one that the field lacks.
            let is_sure = !is_fitted || !strays.is_empty() || held(&found) > 2.0 * held(given);
            // A later suspect is less likely, and has to do clearly better.
            best = (1.1 * score, Some((cause, is_sure)));
        }
    }
    best.1
}

/// Whether a field in another space holds what it held as given, and most of what it lacked.
fn explains(
    view: &View,
    given: &[Option<bool>],
    found: &[Option<bool>],
    field_from_capture: DAffine3,
) -> bool {
    let lost =
        given.iter().zip(found).filter(|&(&old, &new)| old == Some(true) && new == Some(false));
    let (old, new) = (&given[view.on_floor..], &found[view.on_floor..]);
    // More floor within the grid is no gain.
    let is_gained = |&(i, pair): &(usize, (&Option<bool>, &Option<bool>))| match pair {
        (Some(false), Some(true)) => true,
        (None, Some(true)) => i >= view.on_floor,
        _ => false,
    };
    let gained = given.iter().zip(found).enumerate().filter(is_gained).count() as f64;
    let is_better = held(new) > 0.7 * inside(new)
        && held(new) >= held(old)
        && gained >= (0.2 * inside(new)).max(FEWEST as f64)
        && lost.count() as f64 <= 0.1 * held(found);
    if !is_better {
        return false;
    }
    // Any plane fits any other, and anything that is small enough fits a surface.
    let points = view.points.iter().zip(found).filter(|pair| *pair.1 == Some(true));
    let (_, shape) = split_largest_plane(points.map(|pair| *pair.0).collect());
    let voxel = view.field.info.grid.voxel / field_from_capture.matrix3.x_axis.length();
    shape.len() >= FEWEST
        && typical_bounds(&shape).is_some_and(|b| b.size().max_element() > 3.0 * LEAST_SPAN * voxel)
        && view.strays(field_from_capture).is_empty()
}

/// Ways from the capture's space to the field's that exporters cause, likeliest first.
fn mistakes() -> Vec<(String, DAffine3)> {
    let turn = |field: char, capture: char, angle| {
        let cause = format!(
            "the field's up axis is {field} and the capture's is {capture}: build it with --up {} \
             from glTF, or export other formats with {capture} up",
            capture.to_ascii_lowercase()
        );
        (Some(cause), DAffine3::from_rotation_x(angle))
    };
    let mirror = |name: char, axis: DVec3| {
        let cause =
            format!("the field is mirrored in {name}: export it with the capture's handedness");
        (Some(cause), DAffine3::from_scale(1.0 - 2.0 * axis))
    };
    let axes = [
        (None, DAffine3::IDENTITY),
        turn('Y', 'Z', -FRAC_PI_2),
        turn('Z', 'Y', FRAC_PI_2),
        mirror('x', DVec3::X),
        mirror('y', DVec3::Y),
        mirror('z', DVec3::Z),
    ];
    let mut all = Vec::new();
    for scale in SCALES {
        let scaled = (scale != 1.0).then(|| {
            let scale = rounded(scale);
            format!("the field's scale is {scale} times the capture's: export both in one unit")
        });
        for (turned, turn) in &axes {
            let causes = Vec::from_iter(turned.iter().chain(&scaled).cloned());
            all.push((causes.join(", and if "), DAffine3::from_scale(DVec3::splat(scale)) * *turn));
        }
    }
    all.split_off(1)
}

/// The offsets at which the points come to rest: from where they are, from the grid's centre, and
/// from where the field has surfaces that the frame lacks.
fn offsets(view: &View, given: &[Option<bool>], strays: &[DVec3]) -> Vec<(String, DAffine3)> {
    let (field, grid) = (view.field, &view.field.info.grid);
    let mean = |points: &[DVec3]| points.iter().sum::<DVec3>() / points.len() as f64;
    let rest = view.points.iter().zip(given).skip(view.on_floor);
    let lacked = Vec::from_iter(rest.filter(|p| *p.1 != Some(true)).map(|p| p.0.position));
    let centred = typical_bounds(&view.points).map(|seen| grid.bounds().centre() - seen.centre());
    let starts = [DVec3::ZERO, mean(strays) - mean(&lacked)].into_iter().chain(centred);
    let suspect = |start| {
        let offset = settle(field, &view.points, start);
        let cause = format!(
            "the field is offset by about {}: export the scene where the renderer has it",
            to_decimals(offset, grid.voxel)
        );
        (cause, DAffine3::from_translation(offset))
    };
    starts.filter(|start| start.is_finite()).map(suspect).collect()
}

/// Slides the points together down the field's slope, each along its own normal.
fn settle(field: &Field, points: &[Sample], mut offset: DVec3) -> DVec3 {
    let voxel = field.info.grid.voxel;
    for _ in 0..24 {
        let (mut pull, mut weight) = (DVec3::ZERO, DVec3::ONE);
        for point in points {
            let at =
                |lift: f64| distance(field, point.position + offset + lift * voxel * point.normal);
            let (Some(below), Some(above)) = (at(-0.5), at(0.5)) else { continue };
            let slope = (above - below) / voxel;
            pull -= point.normal * slope * (above + below) / 2.0;
            weight += point.normal * point.normal;
        }
        offset += pull / weight;
    }
    offset
}
