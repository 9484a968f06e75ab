//! How much of a scene a box leaves out.

use crate::model::{Aabb, Scene};
use glam::DVec3;
use rayon::prelude::*;

/// The share of the scene's surface that lies outside `bounds`: exactly 0 if none, 1 if all.
pub fn share_outside(scene: &Scene, bounds: Aabb) -> f64 {
    // A floor that lies on a face of the box is inside it.
    let slack = bounds.size().max_element() * 1e-9;
    let bounds = Aabb { min: bounds.min - slack, max: bounds.max + slack };
    if bounds.contains(&scene.bounds()) {
        return 0.0;
    }
    // Segments and points have no area, but they are geometry.
    let speck = slack * slack;
    let weigh = |corners: [DVec3; 3]| {
        let whole = area(&corners) + speck;
        let around = Aabb::around(corners);
        if bounds.contains(&around) {
            return [whole, whole];
        }
        let misses = around.min.cmpgt(bounds.max).any() || around.max.cmplt(bounds.min).any();
        let part = if misses { Vec::new() } else { clip(corners.to_vec(), bounds) };
        [if part.is_empty() { 0.0 } else { area(&part) + speck }, whole]
    };
    let add = |a: [f64; 2], b: [f64; 2]| [a[0] + b[0], a[1] + b[1]];
    let triangles = scene.instances.par_iter().flat_map(|instance| scene.triangles_of(instance));
    match triangles.map(weigh).reduce(|| [0.0; 2], add) {
        [0.0, _] => 1.0,
        [inside, whole] => (1.0 - inside / whole).clamp(f64::EPSILON, 1.0 - f64::EPSILON),
    }
}

fn area(polygon: &[DVec3]) -> f64 {
    let fan =
        polygon[1..].windows(2).map(|pair| (pair[0] - polygon[0]).cross(pair[1] - polygon[0]));
    fan.sum::<DVec3>().length() / 2.0
}

/// Sutherland and Hodgman's clipping, one face of the box at a time.
fn clip(mut polygon: Vec<DVec3>, bounds: Aabb) -> Vec<DVec3> {
    for (axis, sign, face) in
        (0..3).flat_map(|axis| [(axis, 1.0, bounds.min), (axis, -1.0, bounds.max)])
    {
        let depth = |point: DVec3| sign * (point[axis] - face[axis]);
        let mut kept = Vec::new();
        for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
            kept.extend((depth(from) >= 0.0).then_some(from));
            if (depth(from) >= 0.0) != (depth(to) >= 0.0) {
                kept.push(from.lerp(to, depth(from) / (depth(from) - depth(to))));
            }
        }
        polygon = kept;
    }
    polygon
}
