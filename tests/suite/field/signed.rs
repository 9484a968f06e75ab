//! Signs.

use super::oracle::{Corners, at, build, built_by, errors, triangles, voxels, winding, within};
use super::shapes::{cuboid, moved, quad, scene, sphere};
use crate::support::gpu::gpu;
use proxyocc::field::FieldBuilder;
use proxyocc::glam::{DAffine3, DVec3, UVec3};
use proxyocc::model::{Field, FieldInfo, FieldSettings, Grid, Instance, Scene};
use rayon::prelude::*;
use std::collections::HashMap;

fn reversed(faces: &[[DVec3; 3]]) -> Vec<[DVec3; 3]> {
    faces.iter().map(|&[a, b, c]| [a, c, b]).collect()
}

/// The triangles that meet at corners, piece by piece.
fn pieces(faces: &[Corners]) -> Vec<Vec<Corners>> {
    let key = |corner: DVec3| (corner + 0.0).to_array().map(f64::to_bits);
    let mut at_corner: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, face) in faces.iter().enumerate() {
        face.iter().for_each(|&corner| at_corner.entry(key(corner)).or_default().push(index));
    }
    let mut is_left = vec![true; faces.len()];
    let piece = |start: usize| {
        let (mut piece, mut next) = (Vec::new(), vec![start]);
        while let Some(index) = next.pop() {
            if std::mem::take(&mut is_left[index]) {
                piece.push(faces[index]);
                next.extend(
                    faces[index].iter().filter_map(|&c| at_corner.remove(&key(c))).flatten(),
                );
            }
        }
        piece
    };
    (0..faces.len()).map(piece).collect()
}

/// The triangles of the solids and of the sheets, in the world and anticlockwise from outside.
fn solids_and_sheets(shapes: &Scene) -> [Vec<Corners>; 2] {
    let mut found = [Vec::new(), Vec::new()];
    for Instance { mesh, world_from_mesh, .. } in &shapes.instances {
        for piece in pieces(&triangles(&(*shapes.meshes[*mesh]).clone().into())) {
            let normals = || piece.iter().map(|&[a, b, c]| (b - a).cross(c - a));
            let area: f64 = normals().map(DVec3::length).sum();
            let is_sheet = normals().sum::<DVec3>().length() > area / 2.0;
            let is_mirrored = world_from_mesh.matrix3.determinant() < 0.0;
            let faces = if is_mirrored { reversed(&piece) } else { piece };
            let place = |face: &Corners| face.map(|p| world_from_mesh.transform_point3(p));
            found[usize::from(is_sheet)].extend(faces.iter().map(place));
        }
    }
    found
}

/// Builds a signed field, and holds each sign that is not in doubt to the winding numbers'.
#[track_caller]
pub fn signs_checked(shapes: &Scene, settings: FieldSettings) -> Field {
    let field = build(shapes, FieldSettings { signed: true, ..settings });
    let (grid, [solids, sheets]) = (field.info.grid, solids_and_sheets(shapes));
    let is_wrong = |voxel: &UVec3| {
        let (value, centre) = (field.values[grid.index(*voxel)], grid.centre(*voxel));
        let of_solids = winding(centre, &solids);
        let number = of_solids.abs().max(of_solids + winding(centre, &sheets));
        let is_clear = f64::from(value.abs()) > 1e-3 * grid.voxel && (number - 0.5).abs() > 0.1;
        is_clear && (value < 0.0) != (number > 0.5)
    };
    let most = 20_000_000 / shapes.triangle_count() as usize;
    assert_eq!(voxels(&grid, most).into_par_iter().find_any(is_wrong), None);
    assert!(errors(&field, shapes, 500).0 < if settings.exact { 0.001 } else { 0.87 });
    field
}

fn value_at(field: &Field, point: [f64; 3]) -> f32 {
    let grid = field.info.grid;
    field.values[grid.index(((DVec3::from(point) - grid.origin) / grid.voxel).as_uvec3())]
}

#[test]
fn outside_a_cube_and_a_sharp_tetrahedron_is_positive() {
    let cube =
        signs_checked(&scene(&cuboid([0.0; 3], [1.0; 3])), within([-1.55; 3], [1.45; 3], 30));
    assert!(value_at(&cube, [-1.0, -1.0, 0.0]) > 1.3 && value_at(&cube, [0.5; 3]) < -0.4);
    let [o, a, b, tip] = [DVec3::ZERO, 0.1 * DVec3::X, 0.1 * DVec3::Y, DVec3::new(0.5, 0.4, 1.0)];
    for exact in [false, true] {
        let spike = scene(&[[o, b, a], [o, a, tip], [a, b, tip], [b, o, tip]]);
        assert!(
            signs_checked(&spike, FieldSettings { exact, ..at(64) })
                .values
                .iter()
                .any(|&value| value < 0.0)
        );
    }
}

#[test]
fn holes_and_overlaps_stay_negative() {
    let cube = cuboid([0.0; 3], [1.0; 3]);
    assert!(value_at(&signs_checked(&scene(&cube[1..]), at(40)), [0.5; 3]) < 0.0);
    let two = signs_checked(&scene(&[cube, cuboid([0.5; 3], [1.5; 3])].concat()), at(40));
    assert!([0.25, 0.75, 1.25].iter().all(|&along| value_at(&two, [along; 3]) < 0.0));
}

#[test]
fn a_cavity_is_positive() {
    let hollow =
        scene(&[cuboid([0.0; 3], [3.0; 3]), reversed(&cuboid([1.0; 3], [2.0; 3]))].concat());
    let field = signs_checked(&hollow, at(40));
    assert!(value_at(&field, [1.5; 3]) > 0.0 && value_at(&field, [0.5; 3]) < 0.0);
}

#[test]
fn a_mesh_that_is_inside_out_gives_the_same_field() {
    let [field, other] = [sphere(24), reversed(&sphere(24))]
        .map(|faces| signs_checked(&scene(&faces), FieldSettings { exact: true, ..at(48) }));
    assert!(field.values.iter().zip(&other.values).all(|(a, b)| (a - b).abs() < 1e-5));
    assert!(value_at(&field, [0.0; 3]) < -0.9);
}

#[test]
fn a_mirrored_instance_does_not_cancel_the_one_that_it_overlaps() {
    let mut both = scene(&cuboid([-0.5, 0.0, 0.0], [1.0; 3]));
    both.instances.push(Instance::new(0, DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0))));
    let field = build(&both, FieldSettings { signed: true, ..at(32) });
    assert!([-0.75, 0.0, 0.75].iter().all(|&x| value_at(&field, [x, 0.5, 0.5]) < 0.0));
}

/// Builds a signed field, which must be negative in the box from `low` to `high` and nowhere else.
#[track_caller]
fn assert_only_inside(shapes: &Scene, [low, high]: [DVec3; 2]) {
    for exact in [false, true] {
        let field = build(
            shapes,
            FieldSettings { signed: true, exact, ..within([-2.03; 3], [1.97; 3], 32) },
        );
        let grid = field.info.grid;
        let is_wrong = |voxel: &UVec3| {
            let centre = grid.centre(*voxel);
            let is_inside = centre.cmpgt(low).all() && centre.cmplt(high).all();
            (field.values[grid.index(*voxel)] < 0.0) != is_inside
        };
        assert_eq!(voxels(&grid, usize::MAX).into_iter().find(is_wrong), None);
    }
}

#[test]
fn sheets_take_no_inside_from_a_solid_and_give_none_to_the_air() {
    let corners = [DVec3::new(-0.5, -0.5, -1.0), DVec3::splat(0.5)];
    let cube = cuboid(corners[0], corners[1]);
    let ground = |side: f64| {
        quad(DVec3::new(-side, -side, -1.0), 2.0 * side * DVec3::X, 2.0 * side * DVec3::Y)
    };
    let wall = quad(DVec3::new(-9.0, 9.0, -1.0), 18.0 * DVec3::X, 18.0 * DVec3::Z);
    let backdrop = [quad(DVec3::new(-9.0, -9.0, -3.0), 18.0 * DVec3::X, 18.0 * DVec3::Y), wall];
    for sheets in [ground(5.0), reversed(&ground(5.0)), ground(1e6), backdrop.concat()] {
        assert_only_inside(&scene(&[&sheets[..], &cube].concat()), corners);
    }
    let mut room = scene(&reversed(&cube));
    reversed(&cuboid([-1.5; 3], [1.5; 3])).chunks(2).for_each(|wall| room.append(scene(wall)));
    assert_only_inside(&room, corners);
}

#[test]
fn sheets_that_close_up_make_a_solid() {
    let corners = [DVec3::splat(-1.0), DVec3::ONE];
    let mut all = Scene::default();
    cuboid(corners[0], corners[1]).chunks(2).for_each(|face| all.append(scene(face)));
    assert_only_inside(&all, corners);
    all.append(scene(&cuboid([5.0; 3], [6.0; 3])));
    assert_only_inside(&all, corners);
}

#[test]
fn a_thin_rod_of_slivers_has_true_signs() {
    let stretch = DAffine3::from_axis_angle(DVec3::X, 0.002)
        * DAffine3::from_scale(DVec3::new(2.0, 2.0, 1e4));
    signs_checked(
        &moved(scene(&sphere(7)), stretch),
        within([-4.0, -4.0, 0.0], [4.0, 4.0, 64.0], 128),
    );
}

#[test]
fn a_lone_sheet_has_no_inside_and_its_doubt_is_counted() {
    let tile =
        |i: u32| quad(DVec3::new(f64::from(i % 40), f64::from(i / 40), 0.0), DVec3::X, DVec3::Y);
    let ambiguous = |shapes: &Scene| {
        let mut builder = FieldBuilder::new(gpu());
        builder.set_scene(shapes).unwrap();
        let grid = Grid::around(shapes.bounds(), 100, Default::default()).unwrap();
        let field = built_by(&mut builder, FieldInfo { grid, signed: true, exact: false });
        let inside = field.values.iter().filter(|&&value| value < 0.0).count();
        (inside, builder.ambiguous_voxels().unwrap())
    };
    for sheet in [tile(0), (0..1600).flat_map(tile).collect()] {
        let (inside, doubtful) = ambiguous(&moved(scene(&sheet), DAffine3::from_rotation_x(0.3)));
        assert!(inside == 0 && doubtful > 10_000, "{inside} inside, {doubtful} ambiguous");
    }
    assert_eq!(ambiguous(&scene(&sphere(30))).1, 0);
}
