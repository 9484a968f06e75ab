use super::shapes::*;
use crate::support::random::seeded;
use proptest::prelude::*;
use proxyocc::glam::{DQuat, DVec3};
use std::fmt::Write;

#[test]
fn reads_the_same_however_it_was_saved() {
    for bytes in as_people_save(OBJ) {
        assert_eq!(read("my modèles/Tétra one.OBJ", bytes), tetrahedron());
    }
    assert_eq!(read("latin.obj", [b"# caf\xe9 C:\\\n", OBJ.as_bytes()].concat()), tetrahedron());
}

#[test]
fn reads_every_way_to_write_a_corner_without_the_material_file() {
    let text = "mtllib gone.mtl\no a\nv .5 0 0 1\nv 25e-1 -0 +0 1 0 0\nv 0.5 3. 0 # third\nvt 0 0\n\
                vn 0 0 1\nusemtl gone\nf -3/1 -1/1 -2/1\ng b\ns off\nf 1//1 2//1 4//1\n\
                v 0.5 0 4\nl 1 2\nf 1/1/1 \\\n -1/1/1 3/1/1\nf +2 3 4\nv 99 99 99\n";
    assert_eq!(read("a.obj", text), tetrahedron());
}

#[test]
fn negative_indices_and_line_numbers_hold_across_a_large_file() {
    let mut text = String::new();
    for i in 0..40_000 {
        write!(text, "v {i} 0 0\r\nv {i} 1 0\r\nv {i} \\\r\n0 1\r\nf -3 \\\r\n-2 -1\r\n").unwrap();
    }
    let at = |i: u32| [DVec3::ZERO, DVec3::Y, DVec3::Z].map(|p| p + DVec3::X * f64::from(i));
    assert!(read("long.obj", &text) == (0..40_000).map(at).collect::<Vec<_>>());
    refused("long.obj", text + "f 1 2 120001\r\n", &["line 240001", "120001", "120000"]);
}

#[test]
fn faces_without_area_are_kept() {
    let found = read("a.obj", format!("{OBJ}f 1 1 2\nf 3 3 3\nf 1 2 2 1\n"));
    assert_eq!(found.len(), 8);
    assert_eq!(volume(&found), 4.0);
}

#[test]
fn errors_name_the_line() {
    for (line, words) in [
        ("f 1 2 5", &["vertex 5", "only 4"][..]),
        ("f 0 1 2", &["counts from 1"]),
        ("f 1 2 -5", &["-5"]),
        ("f 1 2", &["three corners"]),
        ("f 1 2 x", &["`x`"]),
        ("f 1 2 99999999999999999999", &["not the number of a vertex"]),
        ("v 1 2", &["three coordinates"]),
        ("v 1 nan 2", &["not finite"]),
        ("v 1 1e999 2", &["not finite"]),
        ("v 1,5 2 3", &["`1,5`", "point"]),
        ("v\u{a0}1 2 3", &["not an OBJ statement"]),
        ("surf 0 1 0 1 1 2 3 4", &["free-form"]),
    ] {
        refused("bad.obj", format!("{OBJ}{line}\n"), &[words, &["line 10"]].concat());
    }
}

#[test]
fn files_without_a_mesh_are_refused() {
    refused("points.obj", "v 0 0 0\nv 1 0 0\nl 1 2\n", &["no triangles"]);
    refused("empty.obj", "", &["empty"]);
    refused("lfs.obj", "version https://git-lfs.github.com/spec/v1\n", &["git lfs pull"]);
    refused("model.fbx", OBJ, &[".glb"]);
}

fn face(corners: &[DVec3]) -> String {
    let vertices = corners.iter().map(|p| format!("v {} {} {}\n", p.x, p.y, p.z));
    let numbers = (1..=corners.len()).map(|i| format!(" {i}"));
    vertices.chain(["f".to_owned()]).chain(numbers).collect()
}

proptest! {
    #![proptest_config(seeded(256))]

    /// Triangles that stray outside a polygon, or turn over, add up to more than its area.
    #[test]
    fn concave_faces_are_covered_exactly(
        radii in prop::collection::vec(0.05..1.0, 4..40),
        turn in [-3.0..3.0, -3.0..3.0, -3.0..3.0],
        (scale, offset) in prop::sample::select(vec![(1.0, 0.0), (1e-4, 0.0), (1.0, 1e6)]),
    ) {
        let (count, turn) = (radii.len(), DQuat::from_scaled_axis(turn.into()));
        let step = std::f64::consts::TAU / count as f64;
        let corner = |(i, radius): (usize, &f64)| {
            turn * DQuat::from_rotation_z(i as f64 * step) * DVec3::X * *radius * scale + offset
        };
        let found = read("star.obj", face(&radii.iter().enumerate().map(corner).collect::<Vec<_>>()));
        let wedge = |i: usize| radii[i] * radii[(i + 1) % count] * step.sin() / 2.0;
        let expected = (0..count).map(wedge).sum::<f64>() * scale * scale;
        let facing: f64 = found.iter().map(|t| area(t).dot(turn * DVec3::Z)).sum();
        let covered: f64 = found.iter().map(|t| area(t).length()).sum();
        prop_assert!((facing / expected - 1.0).abs() < 1e-6);
        prop_assert!((covered / expected - 1.0).abs() < 1e-6);
    }
}

#[test]
fn a_face_with_a_hole_keeps_it() {
    let outer = [(0, 0), (3, 0), (3, 3), (0, 3), (0, 0)];
    let hole = [(1, 1), (1, 2), (2, 2), (2, 1), (1, 1)];
    let corner = |&(x, y): &(i32, i32)| DVec3::new(x.into(), y.into(), 0.0);
    let found = read("frame.obj", face(&outer.iter().chain(&hole).map(corner).collect::<Vec<_>>()));
    assert_eq!(found.iter().map(|t| area(t).length()).sum::<f64>(), 8.0);
}

#[test]
fn a_huge_scribble_is_refused_but_a_huge_outline_is_read() {
    let scribble = |i: u32| DVec3::new((i * i % 5).into(), (i * i / 7 % 5).into(), 0.0);
    refused("a.obj", face(&(0..20_000).map(scribble).collect::<Vec<_>>()), &["crosses itself"]);
    let teeth = (0..=3000).map(|i| DVec3::new(i.into(), (1 + i % 2).into(), 0.0));
    let saw: Vec<_> = teeth.chain([DVec3::X * 3000.0, DVec3::ZERO]).collect();
    assert_eq!(read("a.obj", face(&saw)).iter().map(|t| area(t).length()).sum::<f64>(), 4500.0);
}
