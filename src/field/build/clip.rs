//! Cutting convex polygons by boxes, in f64.

use crate::model::Aabb;
use glam::DVec3;

/// The part of a polygon within `bounds`. `cut_off` gets each part beyond one of the box's faces.
///
/// This is Sutherland and Hodgman's clipping, which keeps the order of the corners.
pub(super) fn clip(
    mut polygon: Vec<DVec3>,
    bounds: Aabb,
    mut cut_off: impl FnMut(Vec<DVec3>),
) -> Vec<DVec3> {
    for (axis, sign, face) in
        (0..3).flat_map(|axis| [(axis, 1.0, bounds.min), (axis, -1.0, bounds.max)])
    {
        let depth = |point: DVec3| sign * (point[axis] - face[axis]);
        let mut sides = [Vec::new(), Vec::new()];
        for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
            sides[usize::from(depth(from) < 0.0)].push(from);
            if (depth(from) < 0.0) != (depth(to) < 0.0) {
                let crossing = from.lerp(to, depth(from) / (depth(from) - depth(to)));
                sides.iter_mut().for_each(|side| side.push(crossing));
            }
        }
        let [kept, beyond] = sides;
        cut_off(beyond);
        polygon = kept;
    }
    polygon
}

/// The triangles of a convex polygon.
pub(super) fn fan(polygon: &[DVec3]) -> impl Iterator<Item = [DVec3; 3]> {
    polygon.windows(2).skip(1).map(|pair| [polygon[0], pair[0], pair[1]])
}
