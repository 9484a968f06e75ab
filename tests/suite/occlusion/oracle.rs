//! Occlusion in f64, by other means than the shaders', and small frames to hold them to.

use crate::support::gpu::gpu;
use proxyocc::glam::DVec3;
use proxyocc::model::{Capsule, GBuffer, Geometry, Samples, Windows};
use proxyocc::occlusion::{self, Settings, Terms};
use std::f64::consts::{PI, TAU};

/// A position and a unit normal.
pub type Surface = (DVec3, DVec3);

/// One row of pixels that see these surfaces.
pub fn frame_of(surfaces: &[Surface]) -> GBuffer {
    let planes = |of: fn(&Surface) -> DVec3| {
        [0, 1, 2].map(|axis| Samples::F32(surfaces.iter().map(|s| of(s)[axis] as f32).collect()))
    };
    GBuffer {
        windows: Windows::whole(surfaces.len(), 1),
        geometry: Geometry::Positions(planes(|surface| surface.0)),
        normals: planes(|surface| surface.1),
        color: None,
        alpha: None,
        material: None,
    }
}

pub fn terms(frame: &GBuffer, capsules: &[Capsule], settings: Settings) -> Terms {
    occlusion::occlude(gpu(), frame, capsules, None, &settings).unwrap()
}

pub fn ball(centre: impl Into<DVec3> + Copy, radius: f64) -> Capsule {
    Capsule::new(centre.into(), centre.into(), radius)
}

pub fn surfaces_of(frame: &GBuffer) -> Vec<Option<Surface>> {
    let data = frame.windows.data;
    (0..data.area()).map(|index| frame.surface(index % data.width, index / data.width)).collect()
}

fn sphere_at(capsule: &Capsule, t: f64) -> (DVec3, f64) {
    (capsule.a.lerp(capsule.b, t), capsule.radius + t * (capsule.radius_b - capsule.radius))
}

/// The sphere model, with the view factor in its textbook form.
pub fn sphere_visibility((p, n): Surface, capsules: &[Capsule]) -> f64 {
    let survival = |capsule: &Capsule| {
        let axis = capsule.b - capsule.a;
        let (centre, radius) = sphere_at(
            capsule,
            ((p - capsule.a).dot(axis) / axis.length_squared().max(1e-300)).clamp(0.0, 1.0),
        );
        let (h, cos) = (centre.distance(p) / radius, n.dot((centre - p).normalize_or_zero()));
        let (x, sin) = ((h * h - 1.0).sqrt(), (1.0 - cos * cos).sqrt());
        1.0 - match () {
            () if h <= 1.0 => (1.0 + cos) / 2.0,
            () if cos.abs() * h >= 1.0 => cos.max(0.0) / (h * h),
            () => {
                let y = (-x * cos / sin).clamp(-1.0, 1.0);
                let rise = sin * (1.0 - y * y).sqrt();
                (cos * y.acos() - x * rise) / (PI * h * h) + (rise / x).atan() / PI
            }
        }
    };
    capsules.iter().map(survival).product()
}

/// A capsule as a row of spheres seen from `p`, shrunk to touch `p` if it holds it.
fn beads(p: DVec3, capsule: &Capsule) -> Vec<(DVec3, f64)> {
    let count = if capsule.a == capsule.b { 1 } else { 160 };
    let spheres: Vec<_> =
        (0..=count).map(|i| sphere_at(capsule, f64::from(i) / f64::from(count))).collect();
    let shrink =
        spheres.iter().map(|(centre, radius)| centre.distance(p) / radius).fold(1.0, f64::min);
    spheres.into_iter().map(|(centre, radius)| (centre - p, radius * shrink)).collect()
}

/// The rays from `p` that meet no capsule within `range`.
pub fn open_rays(p: DVec3, rays: &[DVec3], range: f64, capsules: &[Capsule]) -> Vec<DVec3> {
    let spheres: Vec<_> = capsules.iter().flat_map(|capsule| beads(p, capsule)).collect();
    let blocks = |ray: DVec3, &(centre, radius): &(DVec3, f64)| {
        let along = centre.dot(ray);
        along > 0.0 && along < range && centre.length_squared() - along * along < radius * radius
    };
    rays.iter().copied().filter(|&ray| !spheres.iter().any(|sphere| blocks(ray, sphere))).collect()
}

/// A Fibonacci spiral about `axis`; `cosine` maps an even share to the cosine off the axis.
pub fn spiral(axis: DVec3, count: u32, cosine: impl Fn(f64) -> f64) -> Vec<DVec3> {
    let (u, v) = axis.any_orthonormal_pair();
    let ray = |index: u32| {
        let cos = cosine((f64::from(index) + 0.5) / f64::from(count));
        let turn = TAU * f64::from(index) * 0.618_033_988_749_895;
        axis * cos + (u * turn.cos() + v * turn.sin()) * (1.0 - cos * cos).sqrt()
    };
    (0..count).map(ray).collect()
}

pub fn hemisphere(normal: DVec3, count: u32) -> Vec<DVec3> {
    spiral(normal, count, |share| (1.0 - share).sqrt())
}

pub fn traced_visibility((p, n): Surface, count: u32, capsules: &[Capsule]) -> f64 {
    open_rays(p, &hemisphere(n, count), f64::MAX, capsules).len() as f64 / f64::from(count)
}

/// The largest, the root-mean-square and the mean difference.
pub fn differences(found: &[f32], expected: &[f64]) -> [f64; 3] {
    assert!(found.len() == expected.len() && found.iter().all(|value| value.is_finite()));
    let errors = || found.iter().zip(expected).map(|(&a, b)| f64::from(a) - b);
    let mean = |sum: f64| sum / found.len() as f64;
    [
        errors().map(f64::abs).fold(0.0, f64::max),
        mean(errors().map(|e| e * e).sum()).sqrt(),
        mean(errors().sum()),
    ]
}
