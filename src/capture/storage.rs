//! Depth and positions that are stored in a way that loses the scene.

use super::{Finding, Sample, lattice, quantile, rounded, samples, vector};
use crate::formats::capture::{Capture, Renderer};
use crate::model::camera::DISTANCE_RANGE;
use crate::model::{Aabb, Geometry, Samples};
use glam::{DAffine3, DVec2};
use half::f16;

/// A step past this share of the distance shows as terraces in contact shadows.
const COARSEST_STEP: f64 = 0.005;

/// Measures the gap between neighbouring values of device depth in half floats.
pub(super) fn check_half_depth(capture: &Capture) -> Option<Finding> {
    let Geometry::Depth { depth: Samples::F16(depth), rays } = &capture.gbuffer.geometry else {
        return None;
    };
    capture.camera?.depth.filter(|kind| kind.is_device())?;
    let measure = |pixel: Sample| {
        let below = f16::from_bits(depth[pixel.index].to_bits() - 1);
        let step = rays.position(pixel.column, pixel.row, below.into())?.distance(pixel.position);
        Some((step, pixel.position.distance(rays.origin)))
    };
    let (mut steps, mut distances): (Vec<_>, Vec<_>) =
        samples(&capture.gbuffer, 2000).filter_map(measure).unzip();
    let (step, distance) = quantile(&mut steps, 0.5).zip(quantile(&mut distances, 0.5))?;
    let is_fault = step > COARSEST_STEP * distance;
    Some(Finding {
        topic: "half depth",
        is_fault,
        message: format!(
            "device depth is stored as half floats, so it moves in steps of {} world units at a \
             distance of {}{}. Save depth as 32-bit floats",
            rounded(step),
            rounded(distance),
            if is_fault { ", which is too coarse for contact shadows" } else { "" }
        ),
    })
}

/// Notices positions so far from the origin that their type cannot hold the scene's detail.
pub(super) fn check_position_step(capture: &Capture) -> Option<Finding> {
    let Geometry::Positions([plane, ..]) = &capture.gbuffer.geometry else { return None };
    let points: Vec<_> = samples(&capture.gbuffer, 600).map(|pixel| pixel.position).collect();
    let size = Aabb::around(points.iter().copied()).size().length();
    let mut reaches: Vec<_> = points.iter().map(|point| point.abs().max_element()).collect();
    let reach = quantile(&mut reaches, 0.5)?;
    let epsilon = if matches!(plane, Samples::F16(_)) { f16::EPSILON.into() } else { f32::EPSILON };
    let step = reach.log2().floor().exp2() * f64::from(epsilon);
    (size > 0.0 && step > COARSEST_STEP * size).then(|| Finding {
        topic: "position step",
        is_fault: true,
        message: format!(
            "the position pass moves in steps of {} world units, in a view only {} across. Use \
             depth and a camera, or 32-bit positions nearer the origin",
            rounded(step),
            rounded(size)
        ),
    })
}

/// Notices depth that is nearly all taken for background, although it varies and has normals.
pub(super) fn check_depth_range(capture: &Capture) -> Option<Finding> {
    let frame = &capture.gbuffer;
    let Geometry::Depth { depth, rays } = &frame.geometry else { return None };
    let window = frame.windows.data;
    let pixels = lattice(window.width, window.height, 600).map(|(x, y)| y * window.width + x);
    let shaded = pixels.filter(|&index| vector(&frame.normals, index).length() > 1e-4);
    let depths = shaded.map(|index| depth.get(index));
    let [low, high] = rays.depth_range;
    let (kept, mut lost): (Vec<_>, Vec<_>) = depths.partition(|&z| z > low && z < high);
    // The sky repeats one value.
    lost.retain(|z| z.abs() < DISTANCE_RANGE[1]);
    lost.sort_by(f32::total_cmp);
    lost.dedup();
    (lost.len() >= 8.max(4 * kept.len())).then(|| Finding {
        topic: "depth range",
        is_fault: true,
        message: format!(
            "nearly all depth counts as background: it runs from {} to {}, and surfaces lie \
             between {low} and {}. Depth must be positive, of the camera's kind, and in the units \
             of its `far`",
            lost[0],
            lost[lost.len() - 1],
            rounded(high.into())
        ),
    })
}

/// Notices positions in camera space, where x/z follows the column alone and y/z the row.
///
/// A camera at the world's origin gives the same, so this is a fault only for pbrt, whose default
/// it is, or where the camera is known to be elsewhere.
pub(super) fn check_camera_space(capture: &Capture) -> Option<Finding> {
    let Geometry::Positions(_) = capture.gbuffer.geometry else { return None };
    let pose = capture.camera.map(|camera| camera.world_from_view);
    if pose.is_some_and(|pose| pose.translation.length() < 1e-6) {
        return None;
    }
    let pair = |pixel: Sample| {
        let slope = pixel.position.truncate() / pixel.position.z.abs();
        (DVec2::new(pixel.column as f64, pixel.row as f64), slope)
    };
    let points: Vec<_> = samples(&capture.gbuffer, 600).collect();
    // One plane that faces along z looks the same from any distance, so it proves nothing.
    let first = points.first()?.position.z;
    let has_relief = points.iter().any(|p| (p.position.z - first).abs() > 0.02 * first.abs());
    let pairs: Vec<_> = points.into_iter().map(pair).collect();
    let is_linear = |axis: usize| {
        let mean = |value: &dyn Fn(f64, f64) -> f64| {
            pairs.iter().map(|(x, y)| value(x[axis], y[axis])).sum::<f64>() / pairs.len() as f64
        };
        let (x0, y0) = (mean(&|x, _| x), mean(&|_, y| y));
        let spreads = mean(&|x, _| (x - x0).powi(2)) * mean(&|_, y| (y - y0).powi(2));
        mean(&|x, y| (x - x0) * (y - y0)).powi(2) > 0.9999 * spreads
    };
    let is_pbrt = capture.renderer == Some(Renderer::Pbrt);
    (pairs.len() >= 16 && has_relief && is_linear(0) && is_linear(1)).then(|| Finding {
        topic: "camera space",
        is_fault: is_pbrt || pose.is_some_and(|pose| pose != DAffine3::IDENTITY),
        message: format!(
            "the position pass seems to be in camera space, and capsules are in world space. {}",
            match is_pbrt {
                true => "Give pbrt's gbuffer film \"string coordinatesystem\" \"world\"",
                false => "Unless the camera is at the origin, render world positions",
            }
        ),
    })
}
