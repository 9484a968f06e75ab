//! Capsules drawn over the frame, to show whether they are where they should be.

use crate::Result;
use crate::formats::capture::Capture;
use crate::model::camera::{Camera, DepthKind};
use crate::model::{Aabb, Capsule, GBuffer, Image, PixelRays, Samples};
use glam::{BVec3, DMat3, DVec2, DVec3, Vec3};
use rayon::prelude::*;
use std::ops::Range;

const IN_VIEW: Vec3 = Vec3::new(1.0, 0.35, 0.02);
const HIDDEN: Vec3 = Vec3::new(0.05, 0.4, 1.0);

/// The frame with each capsule drawn over it: orange in view, blue behind a surface.
///
/// A capture with no camera has its surfaces tinted where they are within a radius of a capsule.
/// One with no colour is shaded by its normals. The colour is divided by `full_light`.
pub fn overlay(capture: &Capture, capsules: &[Capsule], full_light: f32) -> Result<Image> {
    let frame = &capture.gbuffer;
    let (width, height) = (frame.windows.data.width, frame.windows.data.height);
    let rays = capture.camera.map(|camera| {
        let camera = Camera { depth: Some(DepthKind::Planar), ..camera };
        capture.conventions.pixel_rays(&camera, &frame.windows)
    });
    let rays = rays.transpose()?;
    let spans: Vec<_> = capsules
        .iter()
        .map(|capsule| {
            rays.map_or([0..width, 0..height], |rays| span(&rays, capsule, width, height))
        })
        .collect();
    let draw_row = |row: usize| {
        let surfaces = Vec::from_fn(width, |column| frame.surface(column, row));
        let mut marks: Vec<Option<Mark>> = vec![None; width];
        for (capsule, [columns, _]) in
            capsules.iter().zip(&spans).filter(|(_, s)| s[1].contains(&row))
        {
            for column in columns.clone() {
                let surface = surfaces[column].map(|(position, _)| position);
                let mark = match &rays {
                    Some(rays) => cast(rays, column, row, capsule, surface),
                    None => surface.and_then(|surface| touch(capsule, surface)),
                };
                let is_nearer = |new: &Mark| marks[column].is_none_or(|old| new.rank < old.rank);
                marks[column] = mark.filter(is_nearer).or(marks[column]);
            }
        }
        (0..width).map(move |column| {
            let normal = surfaces[column].map(|(_, normal)| normal);
            let under = backdrop(frame, row * width + column, normal, full_light);
            marks[column].map_or(under, |mark| under.min(Vec3::ONE).lerp(mark.color, mark.cover))
        })
    };
    let pixels: Vec<Vec3> = (0..height).into_par_iter().flat_map_iter(draw_row).collect();
    let plane = |lane: usize| Samples::F32(pixels.iter().map(|pixel| pixel[lane]).collect());
    Ok(Image::new(frame.windows, [("R", plane(0)), ("G", plane(1)), ("B", plane(2))]))
}

/// What one capsule paints on one pixel.
#[derive(Clone, Copy)]
struct Mark {
    /// The lowest is drawn.
    rank: f64,
    color: Vec3,
    cover: f32,
}

fn backdrop(frame: &GBuffer, index: usize, normal: Option<DVec3>, full_light: f32) -> Vec3 {
    match &frame.color {
        Some(planes) => Vec3::from(planes.each_ref().map(|plane| plane.get(index))) / full_light,
        None => normal.map_or(Vec3::ZERO, |n| {
            Vec3::splat(0.3 + 0.2 * n.dot(DVec3::new(0.3, 0.6, 0.75)) as f32)
        }),
    }
}

/// The columns and rows in which a capsule can appear.
fn span(rays: &PixelRays, capsule: &Capsule, width: usize, height: usize) -> [Range<usize>; 2] {
    let (ends, reach) =
        (Aabb::around([capsule.a, capsule.b]), capsule.radius.max(capsule.radius_b));
    let corner = |i: u8| {
        let high = BVec3::new(i & 1 > 0, i & 2 > 0, i & 4 > 0);
        let point = DVec3::select(high, ends.max + reach, ends.min - reach) - rays.origin;
        if rays.ray_origin == DMat3::ZERO {
            let scaled = rays.ray_direction.inverse() * point;
            (scaled.z > 0.0).then(|| scaled / scaled.z)
        } else {
            let frame = DMat3 { z_axis: rays.ray_direction.z_axis, ..rays.ray_origin };
            Some(frame.inverse() * (point - rays.ray_origin.z_axis))
        }
    };
    let in_front: Vec<_> = (0..8).filter_map(corner).collect();
    let size = DVec2::new(width as f64, height as f64);
    let (low, high) = match in_front.len() {
        0 => (size, size),
        8 => {
            let bounds = Aabb::around(in_front);
            (bounds.min.truncate(), size.min(bounds.max.truncate() + 1.0))
        }
        _ => (DVec2::ZERO, size),
    };
    [low.x as usize..high.x as usize, low.y as usize..high.y as usize]
}

/// The share of the way along `axis` that is nearest to `point`.
fn along(axis: DVec3, point: DVec3) -> f64 {
    (point.dot(axis) / axis.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
}

/// The centre and radius of the capsule's sphere at this share of its length.
fn sphere(capsule: &Capsule, share: f64) -> (DVec3, f64) {
    (capsule.a.lerp(capsule.b, share), capsule.radius + (capsule.radius_b - capsule.radius) * share)
}

/// The centre and radius of the capsule's sphere that is nearest to a point.
pub(super) fn nearest_sphere(capsule: &Capsule, point: DVec3) -> (DVec3, f64) {
    sphere(capsule, along(capsule.b - capsule.a, point - capsule.a))
}

fn cast(
    rays: &PixelRays,
    column: usize,
    row: usize,
    capsule: &Capsule,
    surface: Option<DVec3>,
) -> Option<Mark> {
    let pixel = DVec3::new(column as f64, row as f64, 1.0);
    let start = rays.origin + rays.ray_origin * pixel;
    let direction = (rays.ray_direction * pixel).normalize();
    let flatten = |vector: DVec3| vector.reject_from_normalized(direction);
    let (centre, radius) =
        sphere(capsule, along(flatten(capsule.b - capsule.a), flatten(start - capsule.a)));
    let facing = (1.0 - flatten(centre - start).length_squared() / (radius * radius)).sqrt();
    let middle = (centre - start).dot(direction);
    let entry = middle - facing * radius;
    // Skin lies on either side of its capsule's surface, and should not hide it.
    let is_hidden =
        surface.is_some_and(|surface| (surface - start).dot(direction) < entry - radius);
    (facing > 0.0 && (middle > 0.0 || rays.ray_origin != DMat3::ZERO)).then(|| Mark {
        rank: entry,
        color: if is_hidden { HIDDEN } else { IN_VIEW } * (0.25 + 0.75 * facing as f32),
        cover: 0.9 - 0.5 * facing as f32,
    })
}

fn touch(capsule: &Capsule, surface: DVec3) -> Option<Mark> {
    let (centre, radius) = nearest_sphere(capsule, surface);
    let radii = surface.distance(centre) / radius;
    (radii < 2.0).then(|| Mark {
        rank: radii,
        color: IN_VIEW,
        cover: 0.7 * (2.0 - radii).min(1.0) as f32,
    })
}
