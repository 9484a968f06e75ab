//! Every form of camera and kind of depth puts each pixel where ray casting does.

use super::room::*;
use proxyocc::formats::camera;
use proxyocc::glam::{DMat4, DVec3};
use proxyocc::model::{Samples, Window, Windows};
use serde_json::{Value, json};

const STANDARD: (f64, f64) = (FAR / (NEAR - FAR), NEAR * FAR / (NEAR - FAR));
const REVERSED: (f64, f64) = (NEAR / (FAR - NEAR), NEAR * FAR / (FAR - NEAR));
const GL: (f64, f64) = ((FAR + NEAR) / (NEAR - FAR), 2.0 * NEAR * FAR / (NEAR - FAR));

/// Clip z/w, from the third row of a projection.
fn device((slope, offset): (f64, f64)) -> impl Fn(Hit) -> f64 {
    move |hit| offset / hit.planar - slope
}

fn with_matrix(room: &Room, projection: [[f64; 4]; 4], depth: &str) -> Value {
    json!({"camera_to_world": rows(room.pose()), "projection": projection, "depth": depth})
}

#[track_caller]
fn assert_places(room: &Room, camera: &Value, depth: &Samples) {
    let camera = camera::parse(&camera.to_string()).unwrap();
    let rays = camera.pixel_rays(&Windows::whole(room.width, room.height)).unwrap();
    let hits = room.hits();
    assert!(hits.iter().any(Option::is_none) && hits.iter().any(Option::is_some));
    for (index, hit) in hits.into_iter().enumerate() {
        let found = rays.position(index % room.width, index / room.width, depth.get(index));
        assert_eq!(found.is_some(), hit.is_some(), "pixel {index}");
        if let Some((found, hit)) = found.zip(hit) {
            assert!(found.distance(hit.position) < 3e-4, "{found}, not {}", hit.position);
        }
    }
}

#[test]
fn distances_of_each_kind() {
    let room = Room { lens: 110.0, ..Room::new() };
    let kind = |kind: &str| changed(room.camera(), json!({ "depth": kind }));
    for sky in [0.0, -1.0, FAR, FAR * 1.00003, 1e10, f64::INFINITY, f64::NAN] {
        assert_places(&room, &kind("planar"), &room.plane(sky, |hit| hit.planar));
    }
    assert_places(&room, &kind("ray"), &room.plane(0.0, |hit| hit.ray));
    let from_near = room.plane(0.0, |hit| hit.ray * (1.0 - NEAR / hit.planar));
    assert_places(&room, &kind("ray-from-near"), &from_near);
    assert_places(&room, &kind("device"), &room.plane(1.0, device(STANDARD)));
    assert_places(&room, &kind("device-gl"), &room.plane(1.0, |hit| device(GL)(hit) / 2.0 + 0.5));
}

#[test]
fn the_far_plane_follows_from_a_projection() {
    let room = Room::new();
    for (slope, offset) in [STANDARD, REVERSED, GL] {
        let camera = with_matrix(&room, room.projection(slope, offset), "planar");
        assert_places(&room, &camera, &room.plane(FAR, |hit| hit.planar));
    }
}

#[test]
fn standard_reversed_and_infinite_projections_give_one_image() {
    let room = Room::new();
    let infinite = [((-1.0, -NEAR), 1.0), ((0.0, NEAR), 0.0)];
    for ((slope, offset), clear) in [(STANDARD, 1.0), (REVERSED, 0.0)].into_iter().chain(infinite) {
        let mut image = room.image();
        set(&mut image, "Z", room.plane(clear, device((slope, offset))));
        // The sky has a normal, so that only its depth can tell it apart.
        set(&mut image, "N.Y", room.plane(-1.0, |hit| hit.normal.y));
        let scratch =
            room.stage(&image, &with_matrix(&room, room.projection(slope, offset), "device"));
        scratch.exits(0, &occlude("--visibility v.exr"));
        room.assert_visibility(&grey(&scratch, "v.exr"));
    }
    let gl = with_matrix(&room, room.projection(GL.0, GL.1), "device-gl");
    assert_places(&room, &gl, &room.plane(1.0, |hit| device(GL)(hit) / 2.0 + 0.5));
}

#[test]
fn ray_length_through_a_wide_lens_gives_the_same_image() {
    let room = Room { lens: 110.0, ..Room::new() };
    let mut image = room.image();
    set(&mut image, "Z", room.plane(0.0, |hit| hit.ray));
    let scratch = room.stage(&image, &room.camera());
    scratch.exits(0, &occlude("--visibility v.exr --depth-kind ray"));
    room.assert_visibility(&grey(&scratch, "v.exr"));
}

#[test]
fn poses_of_each_form() {
    let room = Room::new();
    let scaled = |x, y, z| rows(room.pose() * DMat4::from_scale(DVec3::new(x, y, z)));
    let mut left_handed = room.projection(-STANDARD.0, STANDARD.1);
    left_handed[3][2] = 1.0;
    for change in [
        json!({"camera_to_world": null, "world_to_camera": rows(room.pose().inverse())}),
        json!({"camera_to_world": null, "position": room.eye, "target": room.target, "up": [0, 3, 0]}),
        json!({"camera_to_world": null, "position": room.eye, "target": room.target, "up": [0, 1, 0],
               "axes": {"right": "-x", "forward": "+z"}}),
        json!({"camera_to_world": scaled(3.0, 3.0, 0.01)}),
        json!({"camera_to_world": scaled(-1.0, 1.0, 1.0), "axes": {"right": "-x"}}),
        json!({"camera_to_world": scaled(1.0, -1.0, -1.0), "axes": {"up": "-y", "forward": "+z"}}),
        json!({"camera_to_world": scaled(1.0, 1.0, -1.0), "vertical_fov_degrees": null, "projection": left_handed}),
    ] {
        assert_places(&room, &changed(room.camera(), change), &room.plane(0.0, |hit| hit.planar));
    }
}

#[test]
fn orthographic_lenses() {
    let room = Room { lens: 14.0, is_ortho: true, ..Room::new() };
    let planar = room.plane(1e10, |hit| hit.planar);
    assert_places(&room, &room.camera(), &planar);
    let (x, y) = room.half_view();
    for (near, far) in [(NEAR, FAR), (FAR, NEAR), (-FAR, FAR)] {
        let z = [0.0, 0.0, 1.0 / (near - far), near / (near - far)];
        let matrix = [[1.0 / x, 0.0, 0.0, 0.0], [0.0, 1.0 / y, 0.0, 0.0], z, [0.0, 0.0, 0.0, 1.0]];
        assert_places(&room, &with_matrix(&room, matrix, "ray"), &planar);
        let depth = room.plane(1.0, |hit| (hit.planar - near) / (far - near));
        assert_places(&room, &with_matrix(&room, matrix, "device"), &depth);
    }
}

#[test]
fn shift_and_windows_move_the_rays() {
    let room = Room::new();
    let mut shifted = room.projection(GL.0, GL.1);
    // Three pixels to the right and one and a half down.
    (shifted[0][2], shifted[1][2]) = (6.0 / room.width as f64, -3.0 / room.height as f64);
    let camera = camera::parse(&with_matrix(&room, shifted, "planar").to_string()).unwrap();
    let windows = Windows {
        data: Window { x: -15, y: 60, width: 9, height: 9 },
        display: Window { x: -10, y: 20, width: room.width, height: room.height },
        pixel_aspect: 1.0,
    };
    let hit = room.cast(-5.0 + 2.5 + 3.0, 40.0 + 7.5 + 1.5).unwrap();
    let found = camera.pixel_rays(&windows).unwrap().position(2, 7, hit.planar as f32).unwrap();
    assert!(found.distance(hit.position) < 1e-5);

    let squeezed = Windows { pixel_aspect: 3.0, ..Windows::whole(room.width / 3, room.height) };
    let rays = camera::parse(&room.camera().to_string()).unwrap().pixel_rays(&squeezed).unwrap();
    let hit = room.cast(3.0 * 5.5, 60.5).unwrap();
    assert!(rays.position(5, 60, hit.planar as f32).unwrap().distance(hit.position) < 1e-5);
}

#[test]
fn a_scene_far_out_or_in_centimetres_gives_the_same_image() {
    let room = Room::new();
    for (scale, offset) in [(1.0, DVec3::new(1e6, -1e6, 1e6)), (100.0, DVec3::ZERO)] {
        let mut image = room.image();
        set(&mut image, "Z", room.plane(1e10, |hit| hit.planar * scale));
        let moved =
            Room { eye: room.eye * scale + offset, target: room.target * scale + offset, ..room };
        let scratch = room.stage(&image, &changed(moved.camera(), json!({ "far": FAR * scale })));
        scratch.write("capsules.json", sphere(OCCLUDER.0 * scale + offset, OCCLUDER.1 * scale));
        scratch.exits(0, &occlude("--visibility v.exr"));
        room.assert_visibility(&grey(&scratch, "v.exr"));
    }
}

#[test]
fn bad_cameras_are_named() {
    let room = Room::new();
    let lens = |matrix: [[f64; 4]; 4]| json!({"vertical_fov_degrees": null, "projection": matrix});
    let transposed = |matrix| rows(DMat4::from_cols_array_2d(&matrix));
    let ortho = rows(DMat4::from_translation(-DVec3::Z) * DMat4::from_scale(DVec3::splat(0.1)));
    let flat = rows(room.pose() * DMat4::from_scale(DVec3::new(1.0, 0.0, 1.0)));
    let looking = |target: DVec3| json!({"camera_to_world": null, "position": [0, 1, 0], "target": target, "up": [0, 1, 0]});
    let scratch = room.stage(&room.image(), &room.camera());
    for (change, cause) in [
        (
            json!({"camera_to_world": rows(room.pose().transpose())}),
            "`camera_to_world` is transposed",
        ),
        (lens(transposed(room.projection(GL.0, GL.1))), "`projection` is transposed"),
        (lens(transposed(room.projection(0.0, NEAR))), "`projection` is transposed"),
        (lens(transposed(ortho)), "`projection` is transposed"),
        (lens([[0.0; 4]; 4]), "singular"),
        (lens(room.projection(-1.0, 0.0)), "singular"),
        (json!({"camera_to_world": flat}), "singular"),
        (json!({"camera_to_world": null, "world_to_camera": flat}), "singular"),
        (json!({"camera_to_world": room.projection(GL.0, GL.1)}), "last row"),
        (json!({"camera_to_world": [1, 0, 0, 0]}), "camera_to_world[0]"),
        (json!({"position": [0, 0, 0]}), "one pose"),
        (json!({"ortho_height": 2}), "one lens"),
        (looking(DVec3::ZERO), "`up`"),
        (looking(DVec3::Y), "`target`"),
        (json!({"vertical_fov_degrees": 180}), "between 0 and 180"),
        (json!({"axes": {"right": "+y"}}), "`axes`"),
        (json!({"far": 0.01}), "`far`"),
        (json!({"depth": "linear"}), "planar"),
        (json!({"fov": 40}), "unknown field `fov`"),
    ] {
        scratch.write("camera.json", changed(room.camera(), change).to_string());
        scratch
            .refuses(&words("inspect capture.exr --camera camera.json"), &["camera.json", cause]);
    }
    for (change, cause) in [
        (json!({"depth": null}), "--depth-kind"),
        (json!({"depth": "ray-from-near", "near": null}), "`near`"),
        (json!({"depth": "device", "far": null}), "`far`"),
    ] {
        scratch.write("camera.json", changed(room.camera(), change).to_string());
        scratch.refuses(&occlude("--visibility v.exr"), &[cause]);
    }
}
