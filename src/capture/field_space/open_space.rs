//! Surfaces of a field that stand between the camera and what it sees.

use super::distance;
use crate::capture::Sample;
use crate::model::{Field, GBuffer, Geometry};
use glam::{DAffine3, DVec3};

/// A ray that crosses a surface reads less than this many voxels on its way.
const TOUCH: f64 = 0.6;
/// So does one that grazes a surface. The view must be clear for this many voxels all round.
const CLEARANCE: f64 = 1.5;
/// Each arm of the cross that looks for a nearer surface reads at most this many pixels.
const MOST_TAPS: usize = 64;

/// The place, in the field's space, where the ray to a point meets a surface that the frame lacks.
///
/// A position pass has no rays, and so gives none.
pub(super) fn stray(
    frame: &GBuffer,
    field: &Field,
    field_from_capture: DAffine3,
    point: &Sample,
) -> Option<DVec3> {
    let Geometry::Depth { rays, .. } = &frame.geometry else { return None };
    let pixel = DVec3::new(point.column as f64, point.row as f64, 1.0);
    let eye = rays.origin + rays.ray_origin * pixel;
    let [from, to] = [eye, point.position].map(|end| field_from_capture.transform_point3(end));
    let hit = first_touch(field, from, to)?;

    // The rest is in the capture's space.
    let clearance = CLEARANCE * field.info.grid.voxel / field_from_capture.matrix3.x_axis.length();
    let ahead = (point.position - eye).normalize();
    let place = eye.lerp(point.position, from.distance(hit) / from.distance(to));
    let along = place.distance(eye) / (rays.ray_direction * pixel).length();
    let window = frame.windows.data;
    let is_clear = |(x, y): (isize, isize)| {
        let pitch =
            (rays.ray_origin + rays.ray_direction * along) * DVec3::new(x as f64, y as f64, 0.0);
        let reach = (clearance / pitch.length()).ceil().min(1e6) as usize;
        (0..=reach).rev().step_by(reach / MOST_TAPS + 1).all(|step| {
            let column = point.column.checked_add_signed(x * step as isize);
            let row = point.row.checked_add_signed(y * step as isize);
            // What lies beyond the frame's edge is not known to be empty.
            let tap = column.zip(row).filter(|&(x, y)| x < window.width && y < window.height);
            tap.is_some_and(|(column, row)| {
                let seen = frame.surface(column, row);
                seen.is_none_or(|(position, _)| (position - place).dot(ahead) > clearance)
            })
        })
    };
    [(0, 1), (0, -1), (1, 0), (-1, 0)].into_iter().all(is_clear).then_some(hit)
}

/// The first place on a segment that is on a surface of the field.
fn first_touch(field: &Field, from: DVec3, to: DVec3) -> Option<DVec3> {
    let (bounds, voxel) = (field.info.grid.bounds(), field.info.grid.voxel);
    let way = (to - from).try_normalize()?;
    let [a, b] = [bounds.min, bounds.max].map(|corner| (corner - from) / way);
    let end = a.max(b).min_element().min(from.distance(to) - CLEARANCE * voxel);
    let mut along = a.min(b).max_element().max(0.0) + 0.01 * voxel;
    // The count ends a march whose steps are lost in rounding.
    for _ in 0..256 {
        let place = (along < end).then_some(from + along * way)?;
        let gap = distance(field, place)?;
        if gap < TOUCH * voxel {
            return Some(place);
        }
        along += (gap - TOUCH * voxel).max(0.5 * voxel);
    }
    None
}
