//! Scenes to build fields of.

use super::oracle::Corners;
use crate::support::random::Random;
use proxyocc::glam::{DAffine3, DVec3};
use proxyocc::model::{Mesh, Scene};
use std::f64::consts::{PI, TAU};

pub fn scene(triangles: &[Corners]) -> Scene {
    let indices = (0..triangles.len() as u32).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
    Mesh::new(triangles.concat(), indices).unwrap().into()
}

pub fn moved(mut scene: Scene, transform: DAffine3) -> Scene {
    for instance in &mut scene.instances {
        instance.world_from_mesh = transform * instance.world_from_mesh;
    }
    scene
}

/// A parallelogram that faces along `u × v`.
pub fn quad(corner: DVec3, u: DVec3, v: DVec3) -> Vec<Corners> {
    vec![[corner, corner + u, corner + u + v], [corner, corner + u + v, corner + v]]
}

/// A box whose faces look outwards.
pub fn cuboid(low: impl Into<DVec3>, high: impl Into<DVec3>) -> Vec<Corners> {
    let (low, high) = (low.into(), high.into());
    let side = |axis: usize| DVec3::AXES[axis % 3] * (high - low);
    let faces =
        |axis| [quad(low, side(axis + 1), side(axis)), quad(high, -side(axis), -side(axis + 1))];
    (0..3).flat_map(faces).flatten().collect()
}

/// A unit sphere of `4 rings²` triangles, which look outwards.
pub fn sphere(rings: u32) -> Vec<Corners> {
    let point = |ring: u32, sector: u32| {
        let polar = PI * f64::from(ring) / f64::from(rings);
        let turn = TAU * f64::from(sector) / f64::from(2 * rings);
        DVec3::new(polar.sin() * turn.cos(), polar.sin() * turn.sin(), polar.cos())
    };
    let cell = |i, j| {
        let [a, b, c, d] = [point(i, j), point(i + 1, j), point(i + 1, j + 1), point(i, j + 1)];
        [[a, b, c], [a, c, d]]
    };
    (0..rings).flat_map(|i| (0..2 * rings).flat_map(move |j| cell(i, j))).collect()
}

/// Loose triangles from specks to the size of the scene, a third of them slivers.
pub fn soup(seed: u64, count: usize) -> Vec<Corners> {
    let mut random = Random(seed);
    let triangle = |index| {
        let (corner, size) = (random.point(1.0), 10_f64.powf(random.between(-3.0, 0.0)));
        let (u, v) = (random.point(size), random.point(size));
        let thinness = if index % 3 == 0 { 10_f64.powf(random.between(-9.0, -1.0)) } else { 1.0 };
        [corner, corner + u, corner + (0.3 * u).lerp(v, thinness)]
    };
    (0..count).map(triangle).collect()
}
