//! Telling a misread capture from one of steps, slats or ribs, whose normals do not follow the
//! slope of the whole.

use super::normals::{FAR_BETTER, FEWEST};
use super::patches::Patch;
use super::reading::Reading;
use super::{Agreement, Sample, quantile, samples};
use crate::formats::capture::Capture;
use crate::model::{GBuffer, Geometry};
use glam::DVec3;

/// The cosine of the angle beyond which two surfaces face different ways.
const APART: f64 = 0.85;
/// One common mistake seldom brings a single slope within this many degrees by chance.
pub(super) const CLOSE: f64 = 3.0;

/// The degrees by which the way to a neighbouring pixel leaves the surface that the normals describe,
/// for half of the pixels and for four fifths.
///
/// The better neighbour in the row counts, and that in the column: the other may be on the next step.
pub(super) fn neighbour_misses(frame: &GBuffer) -> [f64; 2] {
    let window = frame.windows.data;
    let sine = |pixel: &Sample, x: isize, y: isize| {
        let column = pixel.column.checked_add_signed(x).filter(|&column| column < window.width)?;
        let row = pixel.row.checked_add_signed(y).filter(|&row| row < window.height)?;
        let (position, normal) = frame.surface(column, row)?;
        let way = (position - pixel.position).try_normalize()?;
        // On a curve, the chord stands square to the mean of the normals at its ends.
        Some(way.dot((normal + pixel.normal).try_normalize()?).abs())
    };
    let miss = |pixel: Sample| {
        let along = |x: isize, y: isize| {
            [sine(&pixel, x, y), sine(&pixel, -x, -y)].into_iter().flatten().fold(1.0, f64::min)
        };
        along(1, 0).max(along(0, 1)).asin().to_degrees()
    };
    let mut misses = Vec::from_iter(samples(frame, 1000).map(miss));
    [0.5, 0.8].map(|share| quantile(&mut misses, share).unwrap_or(90.0))
}

/// Whether a fifth of the normals point away from the camera, which none that it sees can.
pub(super) fn faces_away(capture: &Capture, patches: &[&Patch]) -> bool {
    let Geometry::Depth { rays, .. } = &capture.gbuffer.geometry else { return false };
    let Some(to_world) = Reading::given(capture).world_from_stored() else { return false };
    let is_away = |patch: &&&Patch| {
        let normal = to_world.transform_point3(patch.stored_normal).normalize_or_zero();
        normal.dot(patch.ray(rays).normalize()) > 0.1
    };
    patches.iter().filter(is_away).count() * 5 > patches.len()
}

/// Whether a better reading does more than chance would. Some turn fits any one slope to any one
/// normal, so it must mend surfaces that face two ways, or be one common mistake that fits closely.
pub(super) fn is_no_accident(
    capture: &Capture,
    patches: &[&Patch],
    reading: &Reading,
    found: &Agreement,
) -> bool {
    let Some(given) = Reading::given(capture).agreement(capture, patches) else { return false };
    let is_common = reading.causes.len() == 1 && !reading.is_fitted();
    let mends_all = found.median_degrees * FAR_BETTER < given.median_degrees
        && found.high_degrees * 2.0 < given.high_degrees;
    if is_common && mends_all && found.median_degrees < CLOSE {
        return true;
    }
    // The mean normal of a rib leans a little towards the camera, as if the lens were wrong.
    if reading.is_fitted() && given.high_degrees < 2.0 * CLOSE {
        return false;
    }
    let misses = |reading: &Reading| {
        let (planes, to_world) =
            reading.planes(capture, patches).zip(reading.world_from_stored())?;
        let miss = |(plane, patch): (Option<DVec3>, &&Patch)| {
            let normal = to_world.transform_point3(patch.stored_normal).try_normalize()?;
            Some((plane?.dot(normal).abs().min(1.0).acos(), normal))
        };
        Some(Vec::from_iter(planes.into_iter().zip(patches).map(miss)))
    };
    let Some((old, new)) = misses(&Reading::given(capture)).zip(misses(reading)) else {
        return false;
    };
    let pairs = old.into_iter().zip(new).filter_map(|(old, new)| old.zip(new));
    let mended = pairs.filter(|(old, new)| new.0 * FAR_BETTER < old.0).map(|(_, new)| new.1);
    let mended = Vec::from_iter(mended);
    let apart_from = |one: &DVec3| mended.iter().filter(|other| other.dot(*one) < APART).count();
    mended.iter().step_by(4).map(apart_from).min().is_some_and(|others| others >= FEWEST)
}
