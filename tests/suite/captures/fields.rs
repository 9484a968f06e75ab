//! `occlude --field`, and fields that are in another space than the capture.

use super::room::*;
use crate::support::run::Scratch;
use proxyocc::formats;
use proxyocc::glam::{DAffine3, DVec3, UVec3};
use proxyocc::model::{Aabb, Extent, Field, FieldInfo, Grid};
use std::f64::consts::FRAC_PI_2;

const LOW: DVec3 = DVec3::new(-3.0, 0.0, -2.0);
const HIGH: DVec3 = DVec3::new(7.0, 2.0, 6.0);

fn distance_to_box(point: DVec3, min: DVec3, max: DVec3) -> f64 {
    point.distance(point.clamp(min, max))
}

fn distance_to_room(point: DVec3) -> f64 {
    let walls = [HIGH.with_x(LOW.x), HIGH.with_y(LOW.y), HIGH.with_z(LOW.z)];
    let ball = (point.distance(DVec3::new(-1.2, 0.5, 0.0)) - 0.5).abs();
    walls.map(|corner| distance_to_box(point, LOW, corner)).into_iter().fold(ball, f64::min)
}

/// Writes `field.ktx2`: the distances within the room's box, moved into another space.
fn write_field(scratch: &Scratch, moved: DAffine3, distance: impl Fn(DVec3) -> f64) {
    let grid =
        Grid::around(Aabb { min: LOW, max: HIGH }.transformed(&moved), 48, Extent::Cube).unwrap();
    let value = |i: u32| {
        let centre = grid.centre(UVec3::new(i % 48, i / 48 % 48, i / (48 * 48)));
        (distance(moved.inverse().transform_point3(centre)) * moved.matrix3.x_axis.length()) as f32
    };
    let info = FieldInfo { grid, signed: false, exact: true };
    let field = Field { info, values: (0..48 * 48 * 48).map(value).collect() };
    formats::field::write(&scratch.path("field.ktx2"), &field, false).unwrap();
}

#[test]
fn a_field_darkens_corners_with_or_without_capsules() {
    let room = Room::new();
    let scratch = room.stage(&room.image(), &room.camera());
    write_field(&scratch, DAffine3::IDENTITY, distance_to_room);
    let alone = "occlude capture.exr --camera camera.json --field field.ktx2 --field-range 1 --visibility a.exr";
    assert!(!messages(&scratch, &words(alone)).contains("note"));
    scratch.exits(0, &occlude("--field field.ktx2 --field-range 1 --visibility b.exr"));
    let pixels = room.hits().into_iter().zip(grey(&scratch, "a.exr")).zip(grey(&scratch, "b.exr"));
    let pixels: Vec<_> =
        pixels.filter_map(|((hit, alone), both)| Some((hit?.position, alone, both))).collect();
    let at = |x, z| {
        let gap = |position: DVec3| position.distance(DVec3::new(x, 0.0, z));
        *pixels.iter().min_by(|a, b| gap(a.0).total_cmp(&gap(b.0))).unwrap()
    };
    let (corner, open) = (at(1.0, -1.7), at(0.5, 0.4));
    assert!(corner.1 < 0.9 && open.1 > 0.99 && open.2 < 0.85, "{corner:?} {open:?}");
}

#[test]
fn a_field_in_another_space_is_named() {
    let room = Room::new();
    let scratch = room.stage(&room.image(), &room.camera());
    let args = occlude("--field field.ktx2 --visibility v.exr");
    let scaled = |scale| DAffine3::from_scale(DVec3::splat(scale));
    for (moved, cause) in [
        (DAffine3::from_rotation_x(FRAC_PI_2), "--up y"),
        (DAffine3::from_rotation_x(-FRAC_PI_2), "--up z"),
        (scaled(100.0), "scale is 100 times"),
        (scaled(0.01), "scale is 0.01 times"),
        (DAffine3::from_translation(DVec3::new(0.0, 1.0, 0.0)), "offset by"),
        (DAffine3::from_translation(DVec3::new(500.0, 0.0, 0.0)), "offset"),
    ] {
        write_field(&scratch, moved, distance_to_room);
        scratch.refuses(&args, &["another space", cause]);
    }
    scratch.exits(0, &[&args[..], &["--no-check"]].concat());

    // A field of only what is out of view cannot be checked, and is no mistake.
    write_field(&scratch, DAffine3::IDENTITY, |point| {
        distance_to_box(point, DVec3::new(-1.0, 4.0, -1.0), DVec3::new(1.0, 4.0, 1.0))
    });
    assert!(messages(&scratch, &args).contains("may be in another space"));
}
