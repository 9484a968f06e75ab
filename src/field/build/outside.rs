//! How much of a scene a box leaves out.

use super::clip::{clip, fan};
use crate::model::{Aabb, FieldInfo, Scene};
use crate::{Result, ensure};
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
        let part = if misses { Vec::new() } else { clip(corners.to_vec(), bounds, drop) };
        [if part.is_empty() { 0.0 } else { area(&part) + speck }, whole]
    };
    let add = |a: [f64; 2], b: [f64; 2]| [a[0] + b[0], a[1] + b[1]];
    let triangles = scene.instances.par_iter().flat_map(|instance| scene.triangles_of(instance));
    match triangles.map(weigh).reduce(|| [0.0; 2], add) {
        [0.0, _] => 1.0,
        [inside, whole] => (1.0 - inside / whole).clamp(f64::EPSILON, 1.0 - f64::EPSILON),
    }
}

/// The share of the surface that a build leaves out. Leaving out all of it is an error.
pub fn share_left_out(scene: &Scene, info: &FieldInfo) -> Result<f64> {
    let share = if info.exact { 0.0 } else { share_outside(scene, info.grid.bounds()) };
    ensure!(
        share < 1.0,
        "no geometry lies inside the bounds: the scene runs from {} to {}. Move the bounds, or use \
         --exact, which measures to geometry outside them too",
        scene.bounds().min,
        scene.bounds().max
    );
    Ok(share)
}

fn area(polygon: &[DVec3]) -> f64 {
    fan(polygon).map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
}
