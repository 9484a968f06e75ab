//! Whether a distance field holds the surfaces that a capture shows.

mod open_space;
mod spaces;

use super::overlay::nearest_sphere;
use super::{Finding, Sample, quantile, samples};
use crate::model::{Aabb, Capsule, Field, GBuffer};
use glam::{DAffine3, DVec3, UVec3};

/// A capture must span this many voxels for the field to say anything about it.
const LEAST_SPAN: f64 = 2.0;
/// Beyond this many capsules, telling which points are skin costs more than it is worth.
const MOST_CAPSULES: usize = 4096;

/// Fewer points than this prove nothing.
const FEWEST: usize = 12;

/// The points of a capture. A floor fits a field in many wrong spaces, so it is kept apart.
struct View<'a> {
    frame: &'a GBuffer,
    field: &'a Field,
    /// Those on the largest plane come first.
    points: Vec<Sample>,
    on_floor: usize,
}

/// For each point, whether it lies on the field's surfaces, or `None` if it is outside the grid.
type Fit = Vec<Option<bool>>;

fn inside(fit: &[Option<bool>]) -> f64 {
    fit.iter().flatten().count() as f64
}

fn held(fit: &[Option<bool>]) -> f64 {
    fit.iter().filter(|&&point| point == Some(true)).count() as f64
}

/// Checks that a frame's surfaces, but for the capsules' own, lie on those of a field.
///
/// It is a fault if they would in another space, or if the grid is nowhere near them. A field that
/// merely lacks them, as one of a roof out of view does, gets a remark. So does one with surfaces
/// where the camera sees none.
pub fn check_field(frame: &GBuffer, capsules: &[Capsule], field: &Field) -> Option<Finding> {
    let is_skin = |point: DVec3| {
        let mut spheres = capsules.iter().take(MOST_CAPSULES).map(|c| nearest_sphere(c, point));
        spheres.any(|(centre, radius)| point.distance(centre) < 1.5 * radius)
    };
    let points: Vec<_> = samples(frame, 1000).filter(|pixel| !is_skin(pixel.position)).collect();
    let seen = typical_bounds(&points).filter(|_| points.len() >= FEWEST)?;
    let (floor, rest) = split_largest_plane(points);
    let view = View { frame, field, on_floor: floor.len(), points: [floor, rest].concat() };
    let (grid, count) = (field.info.grid.bounds(), view.points.len());
    let is_resolved = seen.size().max_element() >= LEAST_SPAN * field.info.grid.voxel;
    let given = if is_resolved { view.fit(DAffine3::IDENTITY) } else { vec![None; count] };
    let strays = view.strays(DAffine3::IDENTITY);
    let rest = &given[view.on_floor..];
    if strays.is_empty() && held(&given) > 0.8 * inside(&given) && held(rest) >= 0.8 * inside(rest)
    {
        return None;
    }

    let percent = |part: f64, whole: usize| format!("{:.0}%", 100.0 * part / whole as f64);
    let mut symptom =
        format!("{} of the visible surfaces lie on the field's", percent(held(&given), count));
    let has_rest = inside(rest) >= FEWEST as f64;
    if has_rest && held(&given[..view.on_floor]) > held(rest) {
        let share = percent(held(rest), rest.len());
        symptom += &format!(", and {share} of those off the floor or largest plane");
    }
    if !strays.is_empty() {
        let share = percent(strays.len() as f64, count);
        symptom += &format!(". In {share} of the view, the field has surfaces in empty space");
    }
    let judged = if has_rest { rest } else { &given };
    let gap = (grid.min - seen.max).max(seen.min - grid.max).max_element();
    let (is_fault, cause) = match spaces::likeliest(&view, &given, &strays) {
        Some((cause, is_sure)) => (is_sure, format!("They fit if {cause}")),
        None if !is_resolved => (
            false,
            "The whole view is within two voxels; check the scale, or raise the resolution".into(),
        ),
        None if strays.is_empty() && held(judged) > 0.2 * inside(judged) => return None,
        None => (
            gap > grid.size().max_element(),
            "Check that the field is of this scene, with the same up axis, scale and offset".into(),
        ),
    };
    let tidy = |corner| {
        to_decimals(corner, seen.size().max_element().min(grid.size().max_element()) / 100.0)
    };
    let message = format!(
        "the field {} in another space than the capture: {symptom}. The visible surfaces span {} \
         to {}, and the grid {} to {}. {cause}",
        if is_fault { "is" } else { "may be" },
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

/// The points on the plane that holds the most, and the others.
fn split_largest_plane(points: Vec<Sample>) -> (Vec<Sample>, Vec<Sample>) {
    let shares_plane = |a: &Sample, b: &Sample| {
        let way = b.position - a.position;
        // The slack is for normal maps.
        a.normal.dot(b.normal) > 0.9 && way.dot(a.normal).abs() <= 0.1 * way.length()
    };
    let tries = points.iter().step_by(points.len() / 32 + 1);
    let best = tries.max_by_key(|a| points.iter().filter(|b| shares_plane(a, b)).count()).copied();
    points.into_iter().partition(|point| best.is_some_and(|best| shares_plane(&best, point)))
}

impl View<'_> {
    fn fit(&self, field_from_capture: DAffine3) -> Fit {
        let voxel = self.field.info.grid.voxel;
        let is_held = |point: &Sample| {
            let position = field_from_capture.transform_point3(point.position);
            let normal = field_from_capture.transform_vector3(point.normal).normalize();
            let here = distance(self.field, position)?;
            // A surface that only crosses this one is no farther from a point just above it.
            let above = || distance(self.field, position + 1.5 * voxel * normal);
            Some(here < voxel && above().is_none_or(|above| above > here + 0.3 * voxel))
        };
        self.points.iter().map(is_held).collect()
    }

    /// Where the field has surfaces that the camera sees through, unless they are too few to count.
    fn strays(&self, field_from_capture: DAffine3) -> Vec<DVec3> {
        let stray = |point| open_space::stray(self.frame, self.field, field_from_capture, point);
        let strays = Vec::from_iter(self.points.iter().filter_map(stray));
        if strays.len() < FEWEST / 2 { Vec::new() } else { strays }
    }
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
