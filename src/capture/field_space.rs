//! Whether a distance field holds the surfaces that a capture shows.

use super::overlay::nearest_sphere;
use super::{Finding, Sample, quantile, rounded, samples};
use crate::model::{Aabb, Capsule, Field, GBuffer};
use glam::{DAffine3, DVec3, UVec3};
use std::f64::consts::FRAC_PI_2;

/// A capture must span this many voxels for the field to say anything about it.
const LEAST_SPAN: f64 = 2.0;
/// Beyond this many capsules, telling which points are skin costs more than it is worth.
const MOST_CAPSULES: usize = 4096;

/// How many of a capture's points are in the grid, and how many lie on the field's surfaces.
#[derive(Clone, Copy)]
struct Fit {
    inside: f64,
    on_surface: f64,
}

/// Checks that a frame's surfaces, but for the capsules' own, lie on those of a field.
///
/// It is a fault if they would in another space, or if the grid is nowhere near them. A field that
/// merely lacks them, as one of a roof out of view does, gets a remark.
pub fn check_field(frame: &GBuffer, capsules: &[Capsule], field: &Field) -> Option<Finding> {
    let is_skin = |point: DVec3| {
        let mut spheres = capsules.iter().take(MOST_CAPSULES).map(|c| nearest_sphere(c, point));
        spheres.any(|(centre, radius)| point.distance(centre) < 1.5 * radius)
    };
    let points: Vec<_> = samples(frame, 1000).filter(|pixel| !is_skin(pixel.position)).collect();
    let seen = typical_bounds(&points).filter(|_| points.len() >= 16)?;
    let (grid, voxel) = (field.info.grid.bounds(), field.info.grid.voxel);
    let span = seen.size().max_element() / voxel;
    let given = fit(field, &points, DAffine3::IDENTITY);
    if span >= LEAST_SPAN && given.on_surface > 0.8 * given.inside {
        return None;
    }
    let baseline = if span >= LEAST_SPAN { given.on_surface } else { 0.0 };
    let mut best = (1.3 * baseline + 0.1 * points.len() as f64, None);
    for (cause, field_from_capture) in suspects(field, &points, seen) {
        let found = fit(field, &points, field_from_capture);
        let is_resolved = span * field_from_capture.matrix3.x_axis.length() >= 4.0 * LEAST_SPAN;
        if is_resolved && found.on_surface > best.0 && found.on_surface > 0.7 * found.inside {
            // A later suspect is less likely, and has to do clearly better.
            best = (1.1 * found.on_surface, Some(cause));
        }
    }
    let gap = (grid.min - seen.max).max(seen.min - grid.max).max_element();
    let (is_fault, cause) = match best.1 {
        Some(cause) => (true, format!("They fit if {cause}")),
        None if span < LEAST_SPAN => (
            false,
            "The whole view is within two voxels; check the scale, or raise the resolution".into(),
        ),
        None if given.on_surface > 0.2 * given.inside => return None,
        None => (
            gap > grid.size().max_element(),
            "Check that the field is of this scene, with the same up axis, scale and offset".into(),
        ),
    };
    let tidy = |corner| {
        to_decimals(corner, seen.size().max_element().min(grid.size().max_element()) / 100.0)
    };
    let message = format!(
        "the field {} in another space than the capture: {:.0}% of the visible surfaces lie on the \
         field's. They span {} to {}, and the grid {} to {}. {cause}",
        if is_fault { "is" } else { "may be" },
        100.0 * baseline / points.len() as f64,
        tidy(seen.min),
        tidy(seen.max),
        tidy(grid.min),
        tidy(grid.max),
    );
    Some(Finding { topic: "field", is_fault, message })
}

/// A vector for a message, with enough decimals to show `precision`.
fn to_decimals(vector: DVec3, precision: f64) -> String {
    let decimals = (-precision.log10()).ceil().clamp(0.0, 16.0) as usize;
    let signless_zero = vector.map(|lane| if lane.abs() < precision / 2.0 { 0.0 } else { lane });
    format!("{signless_zero:.decimals$}")
}

/// The box around the points, less the few that run off to the horizon.
fn typical_bounds(points: &[Sample]) -> Option<Aabb> {
    let corner = |share| {
        let along = |axis: usize| {
            quantile(&mut Vec::from_iter(points.iter().map(|p| p.position[axis])), share)
        };
        Some(DVec3::new(along(0)?, along(1)?, along(2)?))
    };
    Some(Aabb { min: corner(0.02)?, max: corner(0.98)? })
}

/// Ways from the capture's space to the field's, likeliest first.
fn suspects(field: &Field, points: &[Sample], seen: Aabb) -> Vec<(String, DAffine3)> {
    let turns = [
        (String::new(), 0.0),
        (
            "the field's up axis is Y and the capture's is Z: build it with --up z from \
             glTF, or export other formats with Z up"
                .into(),
            -FRAC_PI_2,
        ),
        (
            "the field's up axis is Z and the capture's is Y: build it with --up y from \
             glTF, or export other formats with Y up"
                .into(),
            FRAC_PI_2,
        ),
    ];
    let mut all = Vec::new();
    for scale in [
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
    ] {
        for (turn, angle) in &turns {
            let scaled = format!(
                "the field's scale is {} times the capture's: export both in one unit",
                rounded(scale)
            );
            let causes = [turn.as_str(), if scale == 1.0 { "" } else { &scaled }];
            let cause =
                Vec::from_iter(causes.into_iter().filter(|c| !c.is_empty())).join(", and if ");
            all.push((
                cause,
                DAffine3::from_scale(DVec3::splat(scale)) * DAffine3::from_rotation_x(*angle),
            ));
        }
    }
    all.remove(0);
    for start in [DVec3::ZERO, field.info.grid.bounds().centre() - seen.centre()] {
        let offset = settle(field, points, start);
        let cause = format!(
            "the field is offset by about {}: export the scene where the renderer has it",
            to_decimals(offset, field.info.grid.voxel)
        );
        all.push((cause, DAffine3::from_translation(offset)));
    }
    all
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

fn fit(field: &Field, points: &[Sample], field_from_capture: DAffine3) -> Fit {
    let voxel = field.info.grid.voxel;
    let mut fit = Fit { inside: 0.0, on_surface: 0.0 };
    for point in points {
        let position = field_from_capture.transform_point3(point.position);
        let normal = field_from_capture.transform_vector3(point.normal).normalize();
        let Some(here) = distance(field, position) else { continue };
        // A surface that only crosses this one is no farther from a point just above it.
        let above = distance(field, position + 1.5 * voxel * normal);
        fit.inside += 1.0;
        fit.on_surface +=
            f64::from(here < voxel && above.is_none_or(|above| above > here + 0.3 * voxel));
    }
    fit
}

/// The unsigned distance between voxel centres, or `None` outside the grid.
fn distance(field: &Field, point: DVec3) -> Option<f64> {
    let grid = &field.info.grid;
    grid.bounds().contains(&Aabb::around([point])).then(|| {
        let last = grid.dims - 1;
        let at = ((point - grid.origin) / grid.voxel - 0.5).clamp(DVec3::ZERO, last.as_dvec3());
        let corner = |i: u32| {
            let step = UVec3::new(i & 1, i >> 1 & 1, i >> 2);
            let weight = (1.0 - step.as_dvec3() - at.fract()).abs().element_product();
            weight * f64::from(field.values[grid.index((at.as_uvec3() + step).min(last))])
        };
        (0..8).map(corner).sum::<f64>().abs()
    })
}
