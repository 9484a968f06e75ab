//! Captures that are read wrongly are refused with the cause; honest ones pass.

use super::room::*;
use crate::support::random::Random;
use crate::support::run::{Scratch, fixture};
use proxyocc::glam::{DMat4, DVec3};
use proxyocc::model::{Image, Samples};
use serde_json::{Value, json};
use std::f64::consts::FRAC_PI_2;

/// What `inspect` holds against a staged capture.
#[track_caller]
fn problems(scratch: &Scratch, options: &str) -> String {
    let args = [words("inspect capture.exr --camera camera.json"), words(options)].concat();
    let summary = scratch.json(&args);
    let problems = summary["problems"].as_array().unwrap();
    assert_eq!(summary["usable"], problems.is_empty());
    problems.iter().map(|problem| problem.as_str().unwrap()).collect()
}

#[track_caller]
fn assert_blames(scratch: &Scratch, options: &str, cause: &str) {
    let found = problems(scratch, options);
    assert!(found.contains(cause), "{cause:?} is not in {found:?}");
}

fn with_normals(room: &Room, stored: impl Fn(DVec3) -> DVec3) -> Image {
    let mut image = room.image();
    room.set_vector(&mut image, "N.X N.Y N.Z", |hit| stored(hit.normal));
    image
}

/// Each depth is one sample from up to `blur` pixels away, so edges fray too.
fn blurred(room: &Room, blur: f64) -> Image {
    let mut random = Random(1);
    let sample = |i: usize| {
        let [x, y] = [(); 2].map(|()| 0.5 + random.between(-blur, blur));
        let hit = room.cast((i % room.width) as f64 + x, (i / room.width) as f64 + y);
        hit.map_or(1e10, |hit| hit.planar as f32)
    };
    let mut image = room.image();
    set(&mut image, "Z", Samples::F32((0..room.width * room.height).map(sample).collect()));
    image
}

fn upside_down(mut image: Image) -> Image {
    let width = image.windows.data.width;
    for channel in &mut image.channels {
        channel.samples = Samples::F32(reverse_rows(&floats(&channel.samples), width));
    }
    image
}

fn reverse_rows(values: &[f32], width: usize) -> Vec<f32> {
    values.chunks(width).rev().flatten().copied().collect()
}

#[test]
fn each_way_of_storing_has_an_option_that_the_error_names() {
    let room = Room::new();
    let view = |normal| room.rotation().transpose() * normal;
    for (image, options) in [
        (upside_down(room.image()), "--bottom-up"),
        (with_normals(&room, view), "--view-normals"),
        (with_normals(&room, |n| n / 2.0 + 0.5), "--unsigned-normals"),
        (with_normals(&room, |n| -n), "--flip-normals"),
        (
            with_normals(&room, |n| view(n) * DVec3::new(1.0, 1.0, -1.0)),
            "--view-normals --flip-normals=z",
        ),
        (
            upside_down(with_normals(&room, |n| view(n) / 2.0 + 0.5)),
            "--bottom-up --view-normals --unsigned-normals",
        ),
    ] {
        let scratch = room.stage(&image, &room.camera());
        let found = problems(&scratch, "");
        let mut advised: Vec<_> = found
            .split("add ")
            .skip(1)
            .map(|rest| rest.split([',', '.']).next().unwrap())
            .collect();
        let mut expected = words(options);
        advised.sort_unstable();
        expected.sort_unstable();
        assert_eq!(advised, expected, "{found}");
        scratch.exits(0, &[occlude("--visibility v.exr"), words(options)].concat());
        let visibility = grey(&scratch, "v.exr");
        match options.contains("--bottom-up") {
            true => room.assert_visibility(&reverse_rows(&visibility, room.width)),
            false => room.assert_visibility(&visibility),
        }
    }
    let scratch = room.stage(&room.image(), &room.camera());
    for option in ["--bottom-up", "--view-normals", "--unsigned-normals", "--flip-normals"] {
        assert_blames(&scratch, option, &format!("drop {option}"));
    }
}

#[test]
fn the_wrong_kind_of_lens_is_named() {
    let (perspective, parallel) = (Room::new(), Room { lens: 14.0, is_ortho: true, ..Room::new() });
    for (room, other, cause) in [
        (&perspective, &parallel, "has perspective and the vertical field of view is about 70°"),
        (&parallel, &perspective, "is orthographic and the view is about 14"),
    ] {
        assert_blames(&room.stage(&room.image(), &other.camera()), "", cause);
    }
}

#[test]
fn a_wrong_camera_is_refused_unless_the_check_is_waived() {
    let room = Room::new();
    let scratch = room.stage(&room.image(), &room.camera());
    let posed = |pose: DMat4| json!({ "camera_to_world": rows(pose) });
    for (change, cause) in [
        (json!({"depth": "ray"}), "--depth-kind planar"),
        (json!({"depth": "device"}), "--depth-kind planar"),
        (json!({"vertical_fov_degrees": 96}), "field of view is about 70°"),
        (json!({"vertical_fov_degrees": 50}), "field of view is about 70°"),
        (json!({"axes": {"forward": "+z"}}), "looks the other way"),
        (posed(room.pose().inverse()), "inverted"),
        (posed(DMat4::from_rotation_x(FRAC_PI_2) * room.pose()), "up axis Z, and the capture's Y"),
        (posed(DMat4::from_rotation_y(0.35) * room.pose()), "turned by 20°"),
        (
            json!({"vertical_fov_degrees": null, "projection": Room { width: 77, ..room }.projection(0.0, NEAR)}),
            "another shape",
        ),
    ] {
        scratch.write("camera.json", changed(room.camera(), change).to_string());
        assert_blames(&scratch, "", cause);
    }
    scratch.refuses(
        &occlude("-o out.exr"),
        &["capture.exr", "disagree with the normal pass", "--no-check"],
    );
    assert!(!scratch.path("out.exr").exists());
    assert!(messages(&scratch, &occlude("-o out.exr --no-check")).contains("disagree"));
    assert!(scratch.path("out.exr").exists());
}

#[test]
fn a_wrong_kind_of_depth_is_named() {
    let room = Room::new();
    let reversed = |hit: Hit| NEAR * (FAR / hit.planar - 1.0) / (FAR - NEAR);
    for (depth, given, cause) in [
        (room.plane(0.0, |hit| hit.ray), "planar", "--depth-kind ray"),
        (room.plane(1.0, |hit| 1.0 - reversed(hit)), "planar", "--depth-kind device"),
        (room.plane(0.0, reversed), "device", "reversed Z"),
    ] {
        let mut image = room.image();
        set(&mut image, "Z", depth);
        assert_blames(
            &room.stage(&image, &changed(room.camera(), json!({ "depth": given }))),
            "",
            cause,
        );
    }
}

#[test]
fn mistakes_are_found_in_real_renders() {
    for folder in ["blender-new", "blender-new-dof", "blender-new-eevee", "mitsuba"] {
        let scratch = Scratch::new();
        for name in ["capture.exr", "camera.json"] {
            scratch
                .write(name, std::fs::read(fixture(&format!("captures/{folder}/{name}"))).unwrap());
        }
        assert_eq!(problems(&scratch, ""), "");
        assert_blames(&scratch, "--bottom-up", "drop --bottom-up");
        match folder {
            "mitsuba" => assert_blames(&scratch, "--depth-kind planar", "--depth-kind ray"),
            _ => assert_blames(&scratch, "--depth-kind ray", "--depth-kind planar"),
        }
    }
}

#[test]
fn normal_maps_depth_of_field_and_noisy_edges_pass() {
    let room = Room { width: 640, height: 360, ..Room::new() };
    let passes = |image: &Image| assert_eq!(problems(&room.stage(image, &room.camera()), ""), "");
    let plain = room.image();
    for frequency in [2.0, 9.0, 300.0] {
        let mut image = plain.clone();
        room.set_vector(&mut image, "N.X N.Y N.Z", |Hit { position: p, normal, .. }| {
            let bumps = (DVec3::new(p.x + p.y, p.z - p.x, p.z + p.y) * frequency).map(f64::sin);
            normal + 0.4 * bumps.reject_from(normal)
        });
        passes(&image);
    }
    for blur in [1.0, 4.0, 20.0] {
        passes(&blurred(&room, blur));
    }
}

#[test]
fn a_mistake_shows_through_a_strong_blur() {
    let room = Room { width: 400, height: 240, ..Room::new() };
    let scratch = room.stage(&blurred(&room, 5.0), &room.camera());
    assert_eq!(problems(&scratch, ""), "");
    assert_blames(&scratch, "--bottom-up", "drop --bottom-up");
}

#[test]
fn distant_grass_passes() {
    let room = Room::new();
    // Upright blades, many to a pixel: their mean normal is short, and faces the camera.
    let random = std::cell::RefCell::new(Random(1));
    let blades = |_| 0.7 * room.eye.with_y(0.0).normalize() + random.borrow_mut().point(0.1);
    assert_eq!(problems(&room.stage(&with_normals(&room, blades), &room.camera()), ""), "");
}

#[test]
fn normals_that_no_option_explains_are_refused_too() {
    let room = Room::new();
    let image = with_normals(&room, |n| DVec3::new(n.y, n.x, n.z));
    assert_blames(&room.stage(&image, &room.camera()), "", "disagree");
}

#[test]
fn depth_that_would_all_be_background_is_refused() {
    let room = Room::new();
    for scale in [-1.0, 100.0] {
        let mut image = room.image();
        set(&mut image, "Z", room.plane(0.0, |hit| scale * hit.planar));
        assert_blames(&room.stage(&image, &room.camera()), "", "counts as background");
    }
}

#[test]
fn positions_too_far_out_for_their_type_are_refused() {
    let room = Room::new();
    let mut image = without(room.image(), "Z");
    room.set_vector(&mut image, "P.X P.Y P.Z", |hit| hit.position + 5e6);
    assert_blames(&room.stage(&image, &room.camera()), "", "steps of 0.5 world units");
}

#[test]
fn half_device_depth_is_measured_and_refused_if_coarse() {
    let room = Room::new();
    let stage = |slope: f64, offset: f64, clear| {
        let mut image = room.image();
        set(&mut image, "Z", halves(&room.plane(clear, |hit| offset / hit.planar - slope)));
        let lens = json!({"vertical_fov_degrees": null, "projection": room.projection(slope, offset), "depth": "device"});
        room.stage(&image, &changed(room.camera(), lens))
    };
    let step = |text: &str| -> f64 {
        text.split("steps of ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap()
    };
    // Just under 1, halves are 2⁻¹¹ apart: z² / near times that, at depths of 3 to 6.
    let standard = stage(-1.0, -NEAR, 1.0);
    assert!((0.04..0.2).contains(&step(&problems(&standard, ""))));
    standard.refuses(&occlude("--visibility v.exr"), &["half floats", "world units", "32-bit"]);
    let said = messages(&stage(0.0, NEAR, 0.0), &occlude("--visibility v.exr"));
    assert!((0.001..0.006).contains(&step(&said)), "{said}");
}

#[test]
fn inspect_shows_what_was_chosen() {
    let scratch = Scratch::new();
    let [capture, camera] = ["capture.exr", "camera.json"]
        .map(|name| fixture(&format!("captures/blender34-comp/{name}")));
    let summary = scratch.json(&["inspect", &capture, "--camera", &camera]);
    assert_eq!(summary["parts"][0]["channels"].as_array().unwrap().len(), 20);
    assert_eq!(summary["layer"], "ViewLayer");
    assert_eq!(summary["planes"]["depth"]["channels"], json!(["ViewLayer.Depth.Z"]));
    assert_eq!(summary["depth"]["kind"], "planar");
    let near = |value: &Value, expected: f64| (value.as_f64().unwrap() - expected).abs() < 0.01;
    assert!(near(&summary["depth"]["range"][0], 3.317));
    assert!(near(&summary["camera"]["vertical_fov_degrees"], 35.115));
    assert!(summary["normal_check"]["median_degrees"].as_f64().unwrap() < 1.0);

    let text = String::from_utf8(scratch.exits(0, &["inspect", &capture]).stdout).unwrap();
    for word in ["BG.001.Depth.Z (float)", "Blender", "`Note` is not one", "--camera", "3.317"] {
        assert!(text.contains(word), "{word:?} is not in:\n{text}");
    }
}
