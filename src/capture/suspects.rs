//! Other ways to read a capture, each of which undoes a common mistake.

use super::patches::Patch;
use super::reading::{FITTED_MARGIN, Reading, has_depth};
use super::{Agreement, quantile, rounded, samples};
use crate::formats::capture::Capture;
use crate::model::camera::{Camera, DepthKind, Lens};
use clap::ValueEnum;
use glam::{BVec3, DAffine3, DMat3, DQuat, DVec2, DVec3};
use std::f64::consts::FRAC_PI_2;

/// The readings that fit about as well as the best one, the simplest first.
pub(super) fn likeliest(capture: &Capture, patches: &[&Patch]) -> Vec<Reading> {
    let given = Reading::given(capture);
    let mut surfaces = vec![given.clone()];
    if let Some(camera) = given.camera.filter(|_| has_depth(capture)) {
        let rows = ["the rows are stored bottom-up", "the rows are stored top-down"];
        let flipped = given.toggled("--bottom-up", rows, |c| &mut c.bottom_up);
        surfaces.push(flipped.clone());
        surfaces.extend([&given, &flipped].into_iter().flat_map(|from| depth_kinds(from, camera)));
        surfaces.extend(poses(&given));
        surfaces.extend(lens_widths(capture, patches, camera));
        surfaces.extend(turned(capture, patches));
        surfaces.extend(other_lens(capture, patches, camera));
    }
    let mut scored = Vec::new();
    for surface in surfaces {
        let Some(planes) = surface.planes(capture, patches) else { continue };
        // Fitted numbers were fitted to the normals as given.
        for reading in if surface.is_fitted() { vec![surface] } else { encodings(surface) } {
            let measure =
                |to_world| Agreement::measure(patches, &planes, to_world, has_depth(capture));
            let agreement = reading.world_from_stored().and_then(measure);
            scored.extend(agreement.map(|agreement| (agreement.error(), reading)));
        }
    }
    let best = scored.iter().map(|(error, _)| *error).fold(f64::INFINITY, f64::min);
    scored.retain(|(error, reading)| *error < 1.5 * best + 0.3 && !reading.causes.is_empty());
    scored.sort_by_key(|(_, reading)| reading.causes.len());
    scored.into_iter().take(3).map(|(_, reading)| reading).collect()
}

/// A reading with every way in which its normals might be stored.
fn encodings(reading: Reading) -> Vec<Reading> {
    let mut all = vec![reading];
    let range = ["the normals are stored as 0 to 1", "the normals are stored as -1 to 1"];
    all.push(all[0].toggled("--unsigned-normals", range, |c| &mut c.unsigned_normals));
    let space = ["the normals are in view space", "the normals are in world space"];
    all.extend([0, 1].map(|i| all[i].toggled("--view-normals", space, |c| &mut c.view_normals)));
    for from in all.clone() {
        for (cause, [x, y, z]) in [
            ("the normals are not flipped: drop --flip-normals", [false; 3]),
            ("the normals point into the surfaces: add --flip-normals", [true; 3]),
            ("the normals' z is negated: add --flip-normals=z", [false, false, true]),
            ("the normals' y is negated: add --flip-normals=y", [false, true, false]),
            ("the normals' x is negated: add --flip-normals=x", [true, false, false]),
        ] {
            let axes = BVec3::new(x, y, z);
            // In view space, a negated y cannot be told from bottom-up rows, which are commoner.
            let is_mirror = from.conventions.view_normals && axes == BVec3::new(false, true, false);
            if axes != from.conventions.flipped_normals && !is_mirror {
                all.push(from.with(cause, |reading| reading.conventions.flipped_normals = axes));
            }
        }
    }
    all
}

fn depth_kinds(from: &Reading, camera: Camera) -> Vec<Reading> {
    let others = DepthKind::value_variants().iter().filter(|&&kind| Some(kind) != camera.depth);
    let mut all = Vec::from_iter(others.map(|&kind| {
        let cause = format!("the depth is of the kind `{kind}`: set the camera's `depth` to that, or use --depth-kind {kind}");
        from.with_camera(cause, |camera| camera.depth = Some(kind))
    }));
    if camera.depth.is_some_and(DepthKind::is_device) {
        let cause = "the depth runs the other way (reversed Z): give the `projection` that it was \
                     rendered with";
        all.push(from.with(cause, |reading| reading.is_reversed = true));
    }
    all
}

fn poses(given: &Reading) -> Vec<Reading> {
    let inverse = "the pose is inverted or transposed: swap `camera_to_world` for \
                   `world_to_camera`, and write it as rows";
    let mut all =
        vec![given.with_camera(inverse, |c| c.world_from_view = c.world_from_view.inverse())];
    for (angle, camera, capture) in [(FRAC_PI_2, 'Y', 'Z'), (-FRAC_PI_2, 'Z', 'Y')] {
        let cause = format!(
            "the camera's world has the up axis {camera}, and the capture's {capture}: export the \
             camera in the capture's space"
        );
        let turn = DAffine3::from_rotation_x(angle);
        all.push(given.with_camera(cause, |c| c.world_from_view = turn * c.world_from_view));
    }
    for (signs, how) in [
        ([1.0, 1.0, -1.0], "looks the other way along its z"),
        ([-1.0, 1.0, -1.0], "has both its x and its z the other way"),
        ([1.0, -1.0, -1.0], "has both its y and its z the other way"),
        ([-1.0, 1.0, 1.0], "has its x the other way"),
    ] {
        let cause = format!("the camera {how}: correct its `axes` or `projection`");
        all.push(
            given.with_camera(cause, |c| c.world_from_view *= DAffine3::from_scale(signs.into())),
        );
    }
    all
}

/// A lens, made wider or narrower until the planes best meet the normals.
fn fitted_lens(capture: &Capture, patches: &[&Patch], camera: Camera, kind: &str) -> Reading {
    let from = Reading { camera: Some(camera), ..Reading::given(capture) };
    let error = |octaves: f64| {
        let reading = Reading { stretch: DVec2::splat(octaves.exp2()), ..from.clone() };
        reading.agreement(capture, patches).map_or(f64::INFINITY, |agreement| agreement.error())
    };
    // Halving steps towards the better side reach 8 times either way, to within 1%.
    let mut best = (error(0.0), 0.0);
    for step in (0..8).map(|halvings| 1.5 * 0.5_f64.powi(halvings)) {
        let tries = [best.1 - step, best.1 + step].map(|octaves| (error(octaves), octaves));
        best = tries.into_iter().fold(best, |best, new| if new.0 < best.0 { new } else { best });
    }
    let factor = best.1.exp2();
    let height = camera.lens.height(camera.axes) * factor;
    let size = match camera.lens.is_perspective() {
        true => format!(
            "the vertical field of view is about {:.0}°",
            2.0 * (height / 2.0).atan().to_degrees()
        ),
        false => format!("the view is about {} units high", rounded(height)),
    };
    let cause = format!("{kind}{size}: correct the camera's lens");
    from.with(cause, |r| (r.stretch, r.margin) = (DVec2::splat(factor), FITTED_MARGIN))
}

/// An orthographic lens in place of a perspective one, or the reverse.
fn other_lens(capture: &Capture, patches: &[&Patch], camera: Camera) -> Option<Reading> {
    let (lens, kind) = if camera.lens.is_perspective() {
        let distances = samples(&capture.gbuffer, 100).map(|sample| sample.position.length());
        let height = quantile(&mut Vec::from_iter(distances), 0.5)?;
        (Lens::Orthographic { height }, "the lens is orthographic and ")
    } else {
        (Lens::Perspective { vertical_fov_degrees: 40.0 }, "the lens has perspective and ")
    };
    let axes = camera.lens.facing(camera.axes);
    Some(fitted_lens(capture, patches, Camera { lens, axes, ..camera }, kind))
}

/// The lens made wider or narrower: as a whole, and to the frame's own shape.
fn lens_widths(capture: &Capture, patches: &[&Patch], camera: Camera) -> Vec<Reading> {
    let given = Reading::given(capture);
    let display = capture.gbuffer.windows.display;
    let aspect = display.width as f64 * f64::from(capture.gbuffer.windows.pixel_aspect)
        / display.height as f64;
    let size = camera.lens.size(camera.axes, aspect);
    let mut all = vec![fitted_lens(capture, patches, camera, "")];
    let mismatch = aspect * size.y / size.x;
    if matches!(camera.lens, Lens::Projection(_)) && (mismatch - 1.0).abs() > 0.01 {
        let cause =
            "the `projection` was made for a frame of another shape: export it at this size";
        let stretches = [DVec2::new(mismatch, 1.0), DVec2::new(1.0, 1.0 / mismatch)];
        all.splice(0..0, stretches.map(|stretch| given.with(cause, |r| r.stretch = stretch)));
    }
    all
}

/// The camera turned so that the planes best meet the normals.
fn turned(capture: &Capture, patches: &[&Patch]) -> Option<Reading> {
    let given = Reading::given(capture);
    let (planes, to_world) = given.planes(capture, patches).zip(given.world_from_stored())?;
    let pair = |(plane, patch): (Option<DVec3>, &&Patch)| {
        plane.zip(to_world.transform_point3(patch.stored_normal).try_normalize())
    };
    let pairs: Vec<_> = planes.into_iter().zip(patches).filter_map(pair).collect();
    // Gauss-Newton steps on the sum of the misses, not of their squares, so edges count for little.
    let mut turn = DQuat::IDENTITY;
    for _ in 0..24 {
        let (mut stiffness, mut torque) = (DMat3::IDENTITY, DVec3::ZERO);
        for &(plane, normal) in &pairs {
            let plane = turn * plane;
            let weight = 1.0 / plane.distance(normal).max(0.02);
            let outer = DMat3::from_cols(plane * plane.x, plane * plane.y, plane * plane.z);
            stiffness += (DMat3::IDENTITY - outer) * weight;
            torque += plane.cross(normal) * weight;
        }
        turn = DQuat::from_scaled_axis(stiffness.inverse() * torque) * turn;
    }
    let cause = format!(
        "the camera is turned by {:.0}°: check that it is the one that rendered this frame",
        turn.angle_between(DQuat::IDENTITY).to_degrees()
    );
    let reading = given
        .with_camera(cause, |c| c.world_from_view = DAffine3::from_quat(turn) * c.world_from_view);
    Some(Reading { margin: FITTED_MARGIN, ..reading })
}
