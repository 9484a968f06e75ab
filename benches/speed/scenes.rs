//! Scenes to build fields of.

use proxyocc::Result;
use proxyocc::formats::scene;
use proxyocc::glam::{DAffine3, DQuat, DVec3};
use proxyocc::model::{Instance, Mesh, Scene};
use std::f64::consts::TAU;
use std::path::PathBuf;

pub const BUNNY: &str = "stanford-bunny.obj";
pub const APARTMENT: &str = "apartment.glb";

pub fn sample_path(name: &str) -> Option<PathBuf> {
    std::env::var_os("PROXYOCC_SAMPLES").map(|root| PathBuf::from(root).join("meshes").join(name))
}

/// A sample mesh, or `None` without the samples.
pub fn sample(name: &str) -> Result<Option<Scene>> {
    sample_path(name).map(|path| Ok(scene::read(&path, &Default::default())?.scene)).transpose()
}

/// A closed surface of `2 around × across` triangles, from a function of two angles.
fn surface(around: u32, across: u32, point: impl Fn(f64, f64) -> DVec3) -> Result<Mesh> {
    let cells = || (0..around).flat_map(|i| (0..across).map(move |j| (i, j)));
    let angle = |step: u32, steps: u32| TAU * f64::from(step) / f64::from(steps);
    let index = |i: u32, j: u32| i % around * across + j % across;
    let pair = |(i, j)| {
        [
            [index(i, j), index(i + 1, j), index(i + 1, j + 1)],
            [index(i, j), index(i + 1, j + 1), index(i, j + 1)],
        ]
    };
    Mesh::new(
        cells().map(|(i, j)| point(angle(i, around), angle(j, across))).collect(),
        cells().flat_map(pair).collect(),
    )
}

/// A rippled, bent ring of about this many triangles.
pub fn ring(triangles: u32) -> Result<Mesh> {
    let across = (triangles / 5).isqrt();
    surface(triangles / 2 / across, across, |u, v| {
        let thickness = 0.35 + 0.04 * (11.0 * u).sin() * (7.0 * v).sin();
        DVec3::new(1.0 + thickness * v.cos(), 0.0, thickness * v.sin() + 0.4 * (2.0 * u).sin())
            .rotate_z(u)
    })
}

/// A sphere of a million triangles, all equally near its centre.
pub fn sphere() -> Result<Scene> {
    surface(1000, 500, |u, v| DVec3::NEG_Z.rotate_y(-v * 250.0 / 499.0).rotate_z(u))
        .map(Scene::from)
}

pub fn one_triangle() -> Result<Scene> {
    Mesh::new(DVec3::AXES.into(), vec![[0, 1, 2]]).map(Scene::from)
}

/// `object` on a floor ten times as wide.
pub fn on_a_floor(mut object: Scene) -> Result<Scene> {
    let bounds = object.bounds();
    let corner = |x: f64, z: f64| {
        bounds.centre().with_y(bounds.min.y)
            + DVec3::new(x, 0.0, z) * 5.0 * bounds.size().max_element()
    };
    let corners = vec![corner(-1.0, -1.0), corner(-1.0, 1.0), corner(1.0, 1.0), corner(1.0, -1.0)];
    object.append(Mesh::new(corners, vec![[0, 1, 2], [0, 2, 3]])?.into());
    Ok(object)
}

/// Rings of 200 triangles, spread through a cube.
pub fn instances(count: u32) -> Result<Scene> {
    let place = |index: u32| {
        let even =
            (DVec3::new(0.819_172_513, 0.671_043_607, 0.549_700_478) * f64::from(index)).fract();
        let turn = DQuat::from_scaled_axis(40.0 * even);
        Instance::new(
            0,
            DAffine3::from_rotation_translation(turn, even * 5.0 * f64::from(count).cbrt()),
        )
    };
    Ok(Scene { meshes: vec![ring(200)?.into()], instances: (0..count).map(place).collect() })
}
