//! The default build.

use super::oracle::{at, build, built_by, checked, differences, errors, in_voxels, within};
use super::shapes::{cuboid, moved, quad, scene, soup, sphere};
use crate::support::gpu::gpu;
use crate::support::random::{Random, seeded};
use proptest::prelude::*;
use proxyocc::field::{self, FieldBuilder};
use proxyocc::glam::{DAffine3, DQuat, DVec3, UVec3};
use proxyocc::model::{Aabb, Extent, FieldInfo, FieldSettings, Grid, Instance, Scene};

#[test]
fn a_slanted_triangle_is_a_sheet() {
    for resolution in [16, 64, 160] {
        checked(&scene(&[DVec3::AXES]), at(resolution));
    }
}

#[test]
fn a_floor_on_a_voxel_boundary_has_no_holes() {
    let floor = scene(&quad(DVec3::ZERO, DVec3::Z, DVec3::X));
    checked(&floor, FieldSettings { extent: Extent::Tight, ..at(33) });
    checked(&floor, within([0.0; 3], [1.0; 3], 32));
    let field = checked(&floor, within([0.0, -0.5, 0.0], [1.0, 0.5, 1.0], 32));
    assert_eq!(in_voxels(&field).filter(|value| (value - 0.5).abs() < 1e-4).count(), 2 * 32 * 32);
}

#[test]
fn faces_without_area_are_segments_and_points() {
    let [a, b, c] =
        [DVec3::new(2.0, 0.1, 0.3), DVec3::new(1.2, 2.0, 1.5), DVec3::new(-1.0, 1.0, 2.0)];
    let odd =
        vec![[a, a, b], [c, c, c], [a, a.lerp(c, 0.3), c], [DVec3::X, DVec3::X, 2.0 * DVec3::X]];
    checked(&scene(&[cuboid([0.0; 3], [0.5; 3]), odd].concat()), at(40));
}

#[test]
fn any_resolution_is_within_the_error() {
    let shapes = scene(&[sphere(6), cuboid([0.2, -1.3, 0.1], [1.7, 0.4, 0.6])].concat());
    for resolution in [8, 9, 33, 100, 300] {
        checked(&shapes, at(resolution));
    }
}

#[test]
fn a_grid_past_the_binding_limit_is_built_in_slabs() {
    let field = checked(&scene(&soup(5, 30)), at(330));
    assert!(
        field.info.grid.memory_bytes() > gpu().device().limits().max_storage_buffer_binding_size
    );
}

#[test]
fn an_off_centre_box_keeps_its_axes() {
    let shape = scene(&cuboid([0.3, 1.1, 0.6], [1.0, 3.7, 2.2]));
    let field = checked(&shape, within([0.0; 3], [2.4, 4.0, 5.6], 56));
    assert_eq!(field.info.grid.dims, UVec3::new(24, 40, 56));
}

#[test]
fn thin_walls_keep_both_faces() {
    let wall = |x: f64, thickness: f64| cuboid([x, 0.0, 0.0], [x + thickness, 1.0, 1.0]);
    let walls =
        [wall(0.0, 0.0), wall(0.21, 0.004), wall(0.4, 0.012), wall(0.63, 0.02), wall(0.9, 0.035)];
    for turn in [0.0, 0.4] {
        checked(
            &moved(scene(&walls.concat()), DAffine3::from_axis_angle(DVec3::ONE.normalize(), turn)),
            at(48),
        );
    }
}

#[test]
fn specks_in_front_of_a_wall_are_found() {
    let mut random = Random(3);
    let speck = |_| {
        [DVec3::new(random.between(0.0, 1.0), random.between(0.0, 0.04), random.between(0.0, 1.0));
            3]
    };
    let specks: Vec<_> = (0..150).map(speck).collect();
    checked(&scene(&[quad(DVec3::ZERO, DVec3::Z, DVec3::X), specks].concat()), at(64));
}

#[test]
fn instances_count_where_they_stand() {
    let mut random = Random(9);
    let mut many = scene(&sphere(3));
    many.append(scene(&cuboid([1.0; 3], [2.0; 3])));
    many.instances.extend((0..40).map(|index| {
        let turn = DQuat::from_scaled_axis(random.point(2.0));
        Instance::new(
            index % 2,
            DAffine3::from_scale_rotation_translation(random.point(1.0), turn, random.point(6.0)),
        )
    }));
    checked(&many, at(50));
}

#[test]
fn geometry_outside_the_bounds_is_left_out() {
    let inside = cuboid([0.1; 3], [0.3; 3]);
    let both = scene(&[inside.clone(), cuboid([1.1; 3], [1.3; 3])].concat());
    let (worst, _) =
        errors(&build(&both, within([0.0; 3], [1.0; 3], 24)), &scene(&inside), usize::MAX);
    assert!(worst < 0.87, "{worst}");
    let share =
        |max: [f64; 3]| field::share_outside(&both, Aabb { min: DVec3::ZERO, max: max.into() });
    assert_eq!([share([2.0; 3]), share([0.05; 3])], [0.0, 1.0]);
    assert!((share([1.0; 3]) - 0.5).abs() < 1e-6 && (share([0.2, 1.0, 1.0]) - 0.75).abs() < 1e-6);
    assert!(field::build(gpu(), &both, &within([5.0; 3], [6.0; 3], 8)).is_err());
}

#[test]
fn a_builder_gives_the_same_bytes_whatever_it_built_before() {
    let (first, mut second) = (scene(&soup(1, 300)), scene(&sphere(20)));
    second.append(first.clone());
    let mut builder = FieldBuilder::new(gpu());
    let mut uploads = Vec::new();
    for (scene, resolution) in [(&first, 40), (&second, 31), (&first, 40)] {
        builder.set_scene(scene).unwrap();
        uploads.push(builder.uploaded().mesh_bytes);
        let grid = Grid::around(scene.bounds(), resolution, Extent::Cube).unwrap();
        let field = built_by(&mut builder, FieldInfo { grid, signed: false, exact: false });
        assert!(field == build(scene, at(resolution)));
    }
    assert_eq!(uploads, [300 * 48, 1900 * 48, 1900 * 48]);
}

#[test]
fn a_far_or_tiny_cube_gives_the_same_field() {
    let cube = |low: f64, side: f64| build(&scene(&cuboid([low; 3], [low + side; 3])), at(33));
    for other in [cube(1e6, 1.0), cube(0.0, 1e-4)] {
        assert!(differences(&cube(0.0, 1.0), &other).all(|gap| gap < 1e-3));
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn loose_triangles_are_within_the_error(seed: u64, count in 1..400_usize, resolution in 8..64_u32) {
        let field = checked(&scene(&soup(seed, count)), at(resolution));
        let values: Vec<_> = in_voxels(&field).collect();
        for row in values.chunks(resolution as usize) {
            prop_assert!(row.windows(2).all(|pair| (pair[0] - pair[1]).abs() <= 1.87));
        }
    }

    #[test]
    fn moving_and_scaling_change_nothing(seed: u64, power in -6.0..6.0, shift in -1e6..1e6) {
        let shapes: Scene = scene(&soup(seed, 50));
        let change = DAffine3::from_scale(DVec3::splat(10_f64.powf(power))) * DAffine3::from_translation(DVec3::splat(shift));
        let (before, after) = (build(&shapes, at(24)), build(&moved(shapes, change), at(24)));
        prop_assert!(differences(&before, &after).all(|gap| gap < 0.05));
    }
}
