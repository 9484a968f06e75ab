//! Distances and winding numbers by brute force, and a field's error against them.

use crate::support::gpu::gpu;
use proxyocc::field::{self, FieldBuilder, GpuField};
use proxyocc::glam::{DVec3, UVec3};
use proxyocc::model::{Aabb, Extent, Field, FieldInfo, FieldSettings, Grid, Scene};
use rayon::prelude::*;

pub type Corners = [DVec3; 3];

pub fn build(scene: &Scene, settings: FieldSettings) -> Field {
    field::build(gpu(), scene, &settings).unwrap().download(gpu()).unwrap()
}

pub fn built_by(builder: &mut FieldBuilder, info: FieldInfo) -> Field {
    let target = GpuField::new(gpu(), info).unwrap();
    gpu().run(|recorder| builder.record(recorder, &target)).unwrap();
    target.download(gpu()).unwrap()
}

pub fn at(resolution: u32) -> FieldSettings {
    FieldSettings { resolution, ..Default::default() }
}

pub fn triangles(scene: &Scene) -> Vec<Corners> {
    scene.instances.par_iter().flat_map(|instance| scene.triangles_of(instance)).collect()
}

fn to_triangle(p: DVec3, [a, b, c]: Corners) -> f64 {
    let normal = (b - a).cross(c - a);
    let sides = [(a, b), (b, c), (c, a)];
    let has_area = normal.length_squared() > 1e-24 * (b - a).length_squared().powi(2);
    if has_area && sides.iter().all(|&(from, to)| (to - from).cross(p - from).dot(normal) > 0.0) {
        return (p - a).dot(normal.normalize()).abs();
    }
    let to_side = |(from, to): (DVec3, DVec3)| {
        let t = (p - from).dot(to - from) / (to - from).length_squared().max(f64::MIN_POSITIVE);
        p.distance(from.lerp(to, t.clamp(0.0, 1.0)))
    };
    sides.map(to_side).into_iter().fold(f64::MAX, f64::min)
}

pub fn distance(p: DVec3, triangles: &[Corners]) -> f64 {
    triangles.iter().fold(f64::MAX, |best, &[a, b, c]| {
        let gap = p - p.clamp(a.min(b).min(c), a.max(b).max(c));
        if gap.length_squared() < best * best { best.min(to_triangle(p, [a, b, c])) } else { best }
    })
}

/// About `most` voxels spread over the grid, or all of them.
pub fn voxels(grid: &Grid, most: usize) -> Vec<UVec3> {
    let (count, [nx, ny, _]) = (grid.voxel_count(), grid.dims.to_array().map(|n| n as usize));
    // A large prime visits every row and column.
    let indices = (0..most.min(count)).map(|turn| turn * 1_000_000_007 % count);
    indices.map(|i| UVec3::from([i % nx, i / nx % ny, i / nx / ny].map(|n| n as u32))).collect()
}

/// The largest and the mean error of the magnitudes, in voxels.
pub fn errors(field: &Field, scene: &Scene, most: usize) -> (f64, f64) {
    let (grid, triangles) = (field.info.grid, triangles(scene));
    assert!(field.values.iter().all(|value| value.is_finite()));
    let error = |&voxel: &UVec3| {
        let found = f64::from(field.values[grid.index(voxel)].abs());
        (found - distance(grid.centre(voxel), &triangles)).abs() / grid.voxel
    };
    let errors: Vec<_> = voxels(&grid, most).par_iter().map(error).collect();
    (errors.iter().copied().fold(0.0, f64::max), errors.iter().sum::<f64>() / errors.len() as f64)
}

/// Builds a field, and holds it to the error that its settings promise.
#[track_caller]
pub fn checked(scene: &Scene, settings: FieldSettings) -> Field {
    let field = build(scene, settings);
    let (worst, mean) =
        errors(&field, scene, (100_000_000 / scene.triangle_count() as usize).min(300_000));
    let most = if settings.exact { 0.001 } else { 0.87 };
    println!("{settings:?}: worst {worst:.5}, mean {mean:.5}");
    assert!(worst <= most && mean <= 0.1, "{settings:?}: worst {worst}, mean {mean}");
    field
}

pub fn within(low: [f64; 3], high: [f64; 3], resolution: u32) -> FieldSettings {
    FieldSettings {
        extent: Extent::Bounds(Aabb { min: low.into(), max: high.into() }),
        ..at(resolution)
    }
}

pub fn in_voxels(field: &Field) -> impl Iterator<Item = f64> {
    field.values.iter().map(|&value| f64::from(value) / field.info.grid.voxel)
}

/// How far apart two fields are at each voxel, in voxels.
pub fn differences(a: &Field, b: &Field) -> impl Iterator<Item = f64> {
    in_voxels(a).zip(in_voxels(b)).map(|(a, b)| (a - b).abs())
}

/// The generalised winding number.
pub fn winding(p: DVec3, triangles: &[Corners]) -> f64 {
    let angle = |corners: &Corners| {
        let [a, b, c] = corners.map(|corner| (corner - p).normalize_or_zero());
        a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
    };
    triangles.iter().map(angle).sum::<f64>() / std::f64::consts::TAU
}
