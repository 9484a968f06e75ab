//! Steps, slats, tiles and ribs, whose normals do not follow the slope of the whole.

use super::room::*;
use crate::support::random::Random;
use crate::support::run::Scratch;
use proxyocc::glam::{DMat4, DVec2, DVec3, Vec3Swizzles};
use proxyocc::model::{Image, Samples, Windows};
use serde_json::{Value, json};
use std::f64::consts::TAU;

/// Lines in the (y, z) plane, which are drawn out along x.
type Profile = Vec<[DVec2; 2]>;

/// One period of a profile, and the way from it to the next.
const STAIRS: (&[[f64; 2]], [f64; 2]) = (&[[0.0, 0.0], [1.0, 0.0], [1.0, -1.6]], [1.0, -1.6]);
const LOUVRES: (&[[f64; 2]], [f64; 2]) = (&[[0.0, 0.0], [1.3, -1.0]], [1.0, 0.0]);
const TILES: (&[[f64; 2]], [f64; 2]) = (&[[0.0, 0.0], [0.35, 0.0], [1.0, -1.0]], [1.0, -1.0]);

fn repeat((corners, advance): (&[[f64; 2]], [f64; 2]), size: f64) -> Profile {
    let period = |i: u32| {
        let place =
            move |corner| (DVec2::from(corner) + DVec2::from(advance) * f64::from(i)) * size;
        corners.windows(2).map(move |ends| [place(ends[0]), place(ends[1])])
    };
    (0..(7.0 / size) as u32).flat_map(period).collect()
}

fn profiles(size: f64) -> [Profile; 4] {
    let wave =
        Vec::from_iter((0..=8).map(|i| f64::from(i) / 8.0).map(|y| [y, 0.2 * (y * TAU).sin()]));
    [STAIRS, LOUVRES, TILES, (&wave, [1.0, 0.0])].map(|period| repeat(period, size))
}

fn views() -> [Room; 3] {
    [([0.0, 1.7, 6.0], 2.0), ([0.0, 5.0, 6.0], 3.0), ([3.0, 6.0, 7.0], 2.5)].map(|(eye, height)| {
        let target = DVec3::new(0.0, height, -2.0);
        Room { width: 96, height: 160, eye: eye.into(), target, lens: 25.0, is_ortho: false }
    })
}

/// The planar depth and the normal at a place in the frame.
fn cast(view: &Room, profile: &Profile, x: f64, y: f64) -> (f64, DVec3) {
    let (half_width, half_height) = view.half_view();
    let x = (2.0 * x / view.width as f64 - 1.0) * half_width;
    let y = (1.0 - 2.0 * y / view.height as f64) * half_height;
    let way = (view.rotation() * DVec3::new(x, y, -1.0)).yz();
    let hit = |&[a, b]: &[DVec2; 2]| {
        let (side, to) = (b - a, a - view.eye.yz());
        let [depth, share] = [side, way].map(|v| to.perp_dot(v) / way.perp_dot(side));
        (0.0..=1.0).contains(&share).then_some((depth, side))
    };
    let nearest = profile.iter().filter_map(hit).min_by(|a, b| a.0.total_cmp(&b.0));
    nearest.map_or((1e10, DVec3::ZERO), |(depth, side)| {
        let normal = side.perp().normalize() * -side.perp_dot(way).signum();
        (depth, DVec3::new(0.0, normal.x, normal.y))
    })
}

/// As in Cycles, depth is one sample of the blur and the normal is the mean of several.
fn render(view: &Room, profile: &Profile, blur: f64) -> Image {
    let (mut random, count) = (Random(1), if blur > 0.0 { 6 } else { 1 });
    let pixels = Vec::from_iter((0..view.width * view.height).map(|i| {
        let mut sample = || {
            let [x, y] = [i % view.width, i / view.width]
                .map(|at| at as f64 + 0.5 + blur * random.between(-1.0, 1.0));
            cast(view, profile, x, y)
        };
        let (depth, first) = sample();
        let normal = (first + (1..count).map(|_| sample().1).sum::<DVec3>()) / f64::from(count);
        [depth, normal.x, normal.y, normal.z]
    }));
    let plane = |lane: usize| Samples::F32(pixels.iter().map(|p| p[lane] as f32).collect());
    let planes = ["Z", "N.X", "N.Y", "N.Z"].into_iter().zip((0..4).map(plane));
    Image::new(Windows::whole(view.width, view.height), planes)
}

fn inspect(scratch: &Scratch, options: &str) -> Value {
    scratch.json(&words(&format!("inspect capture.exr --camera camera.json {options}")))
}

#[test]
fn sharp_relief_passes_without_a_word() {
    // About 18 and 4 pixels to a step.
    for size in [0.4, 0.1] {
        for (kind, profile) in profiles(size).iter().enumerate() {
            for view in views() {
                let summary =
                    inspect(&view.stage(&render(&view, profile, 0.0), &view.camera()), "");
                assert_eq!(summary["problems"], json!([]), "{size} {kind} {}", view.eye);
                assert!(!summary["notes"].to_string().contains("disagree"), "{size} {kind}");
            }
        }
    }
}

#[test]
fn relief_that_is_blurred_or_finer_than_the_pixels_is_not_refused() {
    for (size, blur) in [(0.4, 2.0), (0.1, 2.0), (0.03, 0.0)] {
        for (kind, profile) in profiles(size).iter().enumerate() {
            for view in views() {
                let summary =
                    inspect(&view.stage(&render(&view, profile, blur), &view.camera()), "");
                assert_eq!(summary["problems"], json!([]), "{size} {kind} {}", view.eye);
                assert!(!summary["notes"].to_string().contains("turned"));
            }
        }
    }
}

#[test]
fn mistakes_are_still_found_on_stairs() {
    let view = views()[2];
    let scratch = view.stage(&render(&view, &repeat(STAIRS, 0.2), 0.0), &view.camera());
    for option in ["--bottom-up", "--view-normals", "--flip-normals"] {
        let problems = inspect(&scratch, option)["problems"].to_string();
        assert!(problems.contains(&format!("drop {option}")), "{option}: {problems}");
    }
    let pose = rows(DMat4::from_rotation_x(0.35) * view.pose());
    scratch
        .write("camera.json", changed(view.camera(), json!({"camera_to_world": pose})).to_string());
    let problems = inspect(&scratch, "")["problems"].to_string();
    assert!(problems.contains("turned by 20°"), "{problems}");
}

#[test]
fn a_wrong_camera_over_one_plane_is_refused_if_sharp_and_noted_if_blurred() {
    // From a level camera, this turn would be the same as normals in view space.
    let (view, ramp) = (views()[1], vec![[DVec2::new(-2.0, 3.0), DVec2::new(9.0, -12.0)]]);
    let pose = rows(DMat4::from_rotation_x(0.35) * view.pose());
    let camera = changed(view.camera(), json!({"camera_to_world": pose}));
    for (blur, key) in [(0.0, "problems"), (1.0, "notes")] {
        let summary = inspect(&view.stage(&render(&view, &ramp, blur), &camera), "");
        assert!(summary[key].to_string().contains("disagree"), "{}", summary["problems"]);
    }
}
