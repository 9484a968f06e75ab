//! The exact build.

use super::oracle::{at, build, checked, differences, errors, in_voxels, within};
use super::shapes::{cuboid, moved, quad, scene, soup, sphere};
use super::signed::signs_checked;
use crate::support::{
    gpu::gpu,
    random::{Random, seeded},
};
use proptest::prelude::*;
use proxyocc::field::{self, FieldBuilder, GpuField};
use proxyocc::glam::{DAffine3, DVec3};
use proxyocc::model::{FieldSettings, Instance, Scene};

fn exact(settings: FieldSettings) -> FieldSettings {
    FieldSettings { exact: true, ..settings }
}

/// The largest error of a default build, in voxels.
fn default_error(shapes: &Scene, resolution: u32) -> f64 {
    let [rough, exact] = [at(resolution), exact(at(resolution))].map(|how| build(shapes, how));
    differences(&rough, &exact).fold(0.0, f64::max)
}

#[test]
fn one_triangle_and_faces_without_area() {
    checked(&scene(&[DVec3::AXES]), exact(at(33)));
    let [a, b] = [DVec3::new(2.0, 0.1, 0.3), DVec3::new(1.2, 2.0, 1.5)];
    checked(&scene(&[DVec3::AXES, [a, a, b], [-b; 3], [a, DVec3::ZERO, -a]]), exact(at(30)));
}

#[test]
fn a_long_grid_keeps_its_precision() {
    let far = moved(scene(&soup(2, 60)), DAffine3::from_translation(DVec3::splat(1e6)));
    checked(&far, exact(within([1e6 - 1.0, 1e6, 1e6], [1e6 + 1.0, 1e6 + 0.01, 1e6 + 0.01], 2048)));
}

#[test]
fn geometry_outside_the_bounds_counts() {
    let both = scene(&[cuboid([0.1; 3], [0.3; 3]), cuboid([1.1; 3], [1.3; 3])].concat());
    checked(&both, exact(within([0.0; 3], [1.0; 3], 24)));
    checked(&both, exact(within([3.0; 3], [4.0; 3], 24)));
}

#[test]
fn a_detailed_object_on_a_large_floor() {
    let floor = quad(DVec3::new(-500.0, -500.0, -1.0), 1000.0 * DVec3::X, 1000.0 * DVec3::Y);
    checked(&scene(&[floor, sphere(40)].concat()), exact(within([-2.0; 3], [2.0; 3], 40)));
}

#[test]
fn the_centre_of_a_sphere_of_a_million_triangles() {
    let ball = scene(&sphere(500));
    let settings = exact(within([-0.004; 3], [0.004, -0.002, -0.002], 8));
    let field = build(&ball, FieldSettings { signed: true, ..settings });
    assert!(errors(&field, &ball, 32).0 < 0.001);
    assert!(field.values.iter().all(|&value| value < 0.0));
}

#[test]
fn a_build_that_may_not_wait_gives_the_same_bytes() {
    let ball = scene(&sphere(80));
    let waited =
        build(&ball, FieldSettings { signed: true, ..exact(within([-0.02; 3], [0.02; 3], 8)) });
    let mut builder = FieldBuilder::new(gpu());
    builder.set_scene(&ball).unwrap();
    let target = GpuField::new(gpu(), waited.info).unwrap();
    gpu().start(|recorder| builder.record(recorder, &target)).unwrap();
    assert!(target.download(gpu()).unwrap() == waited);
    assert!(errors(&waited, &ball, 512).0 < 0.001);
}

#[test]
fn too_many_triangles_for_the_adapter_are_refused() {
    let mut crowd = scene(&sphere(50));
    crowd.instances = vec![Instance::new(0, DAffine3::IDENTITY); 10_000];
    let error = field::build(gpu(), &crowd, &exact(at(8))).unwrap_err().to_string();
    assert!(error.contains("100000000 triangles") && error.contains("at most"), "{error}");
}

proptest! {
    #![proptest_config(seeded(10))]

    #[test]
    fn loose_triangles_are_exact_and_bound_the_default(seed: u64, count in 1..600_usize, resolution in 8..72_u32) {
        let shapes = scene(&soup(seed, count));
        let field = checked(&shapes, exact(at(resolution)));
        let values: Vec<_> = in_voxels(&field).collect();
        for row in values.chunks(resolution as usize) {
            prop_assert!(row.windows(2).all(|pair| (pair[0] - pair[1]).abs() <= 1.002));
        }
        prop_assert!(differences(&build(&shapes, at(resolution)), &field).all(|gap| gap <= 0.87));
    }
}

#[test]
fn a_terrain_that_dwarfs_the_bounds_keeps_its_precision() {
    let tilt = DAffine3::from_axis_angle(DVec3::new(0.6, 0.0, 0.8), 0.4)
        * DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0));
    for size in [1e3, 1e5, 5e6] {
        let ground = cuboid([-size, -size, -0.7 * size], [1.3 * size, 0.1, size]);
        let stray =
            [[DVec3::splat(size), DVec3::splat(size) + DVec3::X, DVec3::splat(size) + DVec3::Y]];
        for faces in [ground, [soup(3, 20), stray.to_vec()].concat()] {
            let shapes = moved(scene(&faces), tilt);
            checked(&shapes, exact(within([-1.0; 3], [1.0; 3], 32)));
            signs_checked(&shapes, exact(within([-1.0; 3], [1.0; 3], 16)));
        }
        let flat = DAffine3::from_translation(0.123 * DVec3::Y);
        checked(
            &moved(
                scene(&quad(
                    -size * DVec3::new(1.0, 0.0, 1.0),
                    3.0 * size * DVec3::Z,
                    2.0 * size * DVec3::X,
                )),
                flat,
            ),
            within([-3.0; 3], [3.0; 3], 32),
        );
    }
}

#[test]
fn tangles_of_large_triangles_keep_the_default_within_its_error() {
    for seed in 0..40 {
        let mut random = Random(seed);
        let triangle = |_| {
            let middle = random.point(1.0);
            [(); 3].map(|()| middle + random.point(1.2))
        };
        let tangle = scene(&(0..60 + 5 * seed).map(triangle).collect::<Vec<_>>());
        let worst = default_error(&tangle, 48);
        assert!(worst <= 0.869, "seed {seed}: {worst}");
    }
}

/// On these scenes one round of jumps errs by voxels, even with two short jumps after it.
#[test]
fn scattered_boxes_keep_the_default_within_its_error() {
    for (seed, resolution) in [(39, 120), (140, 120), (274, 120), (301, 250), (330, 350)] {
        let mut random = Random(seed);
        let one = |_| {
            let corner = random.point(1.0) * DVec3::new(1.0, 0.3, 1.0);
            cuboid(corner, corner + random.point(1.0).abs().powf(3.0))
        };
        let worst = default_error(&scene(&(0..12).flat_map(one).collect::<Vec<_>>()), resolution);
        assert!(worst <= 0.869, "seed {seed}: {worst}");
    }
}
