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

/// A floor with two balls on it, and a ball that only the capture has, if any.
fn stage_balls(extra: &[(DVec3, f64)]) -> Scratch {
    let room = Room { width: 200, height: 120, ..Room::new() };
    let see = |hit: Hit| {
        let way = (hit.position - room.eye) / hit.planar;
        let on_ball = |&(centre, radius): &(DVec3, f64)| {
            let middle = (centre - room.eye).dot(way) / way.length_squared();
            let gap = radius * radius - (room.eye + middle * way).distance_squared(centre);
            let depth = middle - (gap / way.length_squared()).sqrt();
            (depth, (room.eye + depth * way - centre) / radius)
        };
        let hits = BALLS.iter().chain(extra).map(on_ball).chain([(-room.eye.y / way.y, DVec3::Y)]);
        let nearest = hits.filter(|hit| hit.0 > 0.0).min_by(|a, b| a.0.total_cmp(&b.0));
        nearest.unwrap_or((1e10, DVec3::ZERO))
    };
    let mut image = room.image();
    set(&mut image, "Z", room.plane(1e10, |hit| see(hit).0));
    room.set_vector(&mut image, "N.X N.Y N.Z", |hit| see(hit).1);
    room.stage(&image, &room.camera())
}

const BALLS: [(DVec3, f64); 2] =
    [(DVec3::new(-1.3, 0.7, 0.6), 0.7), (DVec3::new(1.6, 0.5, -0.4), 0.5)];
const WITH_FIELD: &str =
    "occlude capture.exr --camera camera.json --field field.ktx2 --visibility v.exr";

fn distance_to_balls(point: DVec3) -> f64 {
    BALLS.iter().map(|ball| (point.distance(ball.0) - ball.1).abs()).fold(f64::MAX, f64::min)
}

fn distance_to_set(point: DVec3) -> f64 {
    distance_to_balls(point).min(point.y.abs())
}

#[test]
fn a_field_that_lacks_the_ground_or_a_foreground_object_is_not_refused() {
    let scratch = stage_balls(&[]);
    for distance in [distance_to_set, distance_to_balls] {
        write_field(&scratch, DAffine3::IDENTITY, distance);
        let said = messages(&scratch, &words(WITH_FIELD));
        assert!(!said.contains("note"), "{said}");
    }
    let scratch = stage_balls(&[(DVec3::new(1.6, 1.5, 2.2), 0.5)]);
    write_field(&scratch, DAffine3::IDENTITY, distance_to_set);
    let said = messages(&scratch, &words(WITH_FIELD));
    assert!(!said.contains("They fit if"), "{said}");
}

#[test]
fn a_floor_that_fits_does_not_hide_a_wrong_space() {
    let scratch = stage_balls(&[]);
    for (moved, cause) in [
        (DAffine3::from_scale(DVec3::splat(2.0)), "scale is 2 times"),
        (DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0)), "mirrored in x"),
        (DAffine3::from_translation(DVec3::X * 1.5), "offset by about [1.5, 0.0, 0.0]"),
    ] {
        write_field(&scratch, moved, distance_to_set);
        scratch.refuses(&words(WITH_FIELD), &["another space", cause]);
    }
}

#[test]
fn what_no_other_space_explains_is_noted_without_a_cause() {
    let scratch = stage_balls(&[]);
    let ghost = |point: DVec3| (point.distance(DVec3::new(0.8, 0.9, 1.6)) - 0.5).abs();
    write_field(&scratch, DAffine3::IDENTITY, |point| distance_to_set(point).min(ghost(point)));
    let said = messages(&scratch, &words(WITH_FIELD));
    assert!(said.contains("surfaces in empty space") && !said.contains("They fit if"), "{said}");
    write_field(&scratch, DAffine3::IDENTITY, |point| point.y.abs());
    let said = messages(&scratch, &words(WITH_FIELD));
    assert!(said.contains("of those off the floor") && !said.contains("They fit if"), "{said}");
}
