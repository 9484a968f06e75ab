//! Shots: frame numbers, bad frames, resuming and the light level.

use super::room::*;
use crate::support::run::Scratch;
use proxyocc::formats::exr;
use proxyocc::glam::DVec3;
use serde_json::{Value, json};

const SHOT: &str = "occlude in/shot.####.exr --camera camera.%02d.json --capsules capsules.json";

fn room(frame: i64) -> Room {
    let room = Room::new();
    Room { eye: room.eye - 0.3 * frame as f64 * DVec3::X, ..room }
}

/// Frames 1 to 5, from a moving camera, each twice as bright as the last.
fn stage() -> Scratch {
    let scratch = room(0).stage(&room(0).image(), &room(0).camera());
    for frame in 1..=5 {
        let mut image = room(frame).image();
        room(frame).set_vector(&mut image, "R G B", |_| DVec3::splat(f64::from(1 << frame)));
        exr::write(&scratch.path(format!("in/shot.{frame:04}.exr")), &image).unwrap();
        scratch.write(&format!("camera.{frame:02}.json"), room(frame).camera().to_string());
    }
    scratch
}

fn shot(more: &str) -> Vec<&str> {
    [words(SHOT), words(more)].concat()
}

fn numbers(entries: &Value) -> Vec<i64> {
    entries.as_array().unwrap().iter().map(|entry| entry["frame"].as_i64().unwrap()).collect()
}

#[test]
fn every_frame_gets_its_own_inputs_on_one_device() {
    let scratch = stage();
    let said = messages(&scratch, &shot("--visibility out/v.###.exr"));
    assert_eq!(said.matches("adapter:").count(), 1);
    for frame in 1..=5 {
        room(frame).assert_visibility(&grey(&scratch, &format!("out/v.{frame:03}.exr")));
    }
    let summary = scratch.json(&shot("--visibility one/v.###.exr --frames 1-5:2 --jobs 1"));
    assert_eq!(numbers(&summary["frames"]), [1, 3, 5]);
    assert_eq!(std::fs::read_dir(scratch.path("one")).unwrap().count(), 3);
    assert_eq!(grey(&scratch, "one/v.003.exr"), grey(&scratch, "out/v.003.exr"));
}

#[test]
fn a_bad_frame_is_named_and_the_run_can_be_resumed() {
    let scratch = stage();
    let whole = std::fs::read(scratch.path("in/shot.0002.exr")).unwrap();
    scratch.write("in/shot.0002.exr", &whole[..whole.len() / 2]);
    scratch.write("camera.04.json", "{");
    let args = shot("-o out/####.exr --visibility out/v####.exr --skip-existing");
    let output = scratch.exits(2, &[&args[..], &["--json"]].concat());
    let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (numbers(&summary["frames"]), numbers(&summary["failed"])),
        (vec![1, 3, 5], vec![2, 4])
    );
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(
        said.contains("shot.0002.exr")
            && said.contains("camera.04.json")
            && said.contains("--frames 2,4")
    );
    assert_eq!(std::fs::read_dir(scratch.path("out")).unwrap().count(), 6);

    scratch.write("in/shot.0002.exr", whole);
    scratch.write("camera.04.json", room(4).camera().to_string());
    scratch.write("out/0001.exr", "kept");
    std::fs::remove_file(scratch.path("out/v0005.exr")).unwrap();
    let summary = scratch.json(&args);
    assert_eq!((numbers(&summary["frames"]), &summary["skipped"]), (vec![2, 4, 5], &json!([1, 3])));
    assert_eq!(std::fs::read(scratch.path("out/0001.exr")).unwrap(), b"kept");
    assert!(messages(&scratch, &args).contains("0 written, 5 skipped"));
}

#[test]
fn the_light_is_measured_on_the_first_frame_of_the_shot_by_every_run() {
    let scratch = stage();
    let runs = ["1-3", "3-5"].map(|frames| {
        let args =
            [shot("--multiplier out/####.exr --full-light auto --json --frames"), vec![frames]]
                .concat();
        scratch
            .command(&args)
            .stdout(std::process::Stdio::piped())
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap()
    });
    for run in runs {
        let output = run.wait_with_output().unwrap();
        assert!(output.status.success());
        let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!((summary["full_light"].as_f64().unwrap() - 2.0).abs() < 1e-4);
    }
    assert_eq!(std::fs::read_dir(scratch.path("out")).unwrap().count(), 5);
    room(3).assert_visibility(&grey(&scratch, "out/0003.exr"));
}

#[test]
fn a_still_capture_serves_moving_capsules() {
    let scratch = stage();
    scratch.write("c.-1.json", r#"{"capsules": []}"#);
    scratch.write("c.0.json", sphere(OCCLUDER.0, OCCLUDER.1));
    scratch.exits(
        0,
        &words(
            "occlude capture.exr --camera camera.json --capsules c.%d.json --visibility v.%d.exr",
        ),
    );
    assert!(grey(&scratch, "v.-1.exr").iter().all(|&open| open == 1.0));
    room(0).assert_visibility(&grey(&scratch, "v.0.exr"));
}

#[test]
fn paths_that_would_lose_frames_are_refused() {
    let scratch = stage();
    scratch.refuses(&shot("-o out.exr"), &["5 frames", "####"]);
    scratch.refuses(&shot("-o in/shot.%04d.exr"), &["also an input"]);
    scratch.refuses(&shot("-o in/shot.0005.exr --frames 1"), &["also an input"]);
    scratch.refuses(&shot("-o out.exr --frames 9"), &["camera.09.json"]);
    scratch.refuses(&occlude("-o out.####.exr"), &["--frames"]);
    scratch.refuses(
        &words("occlude in/shot.###.exr --capsules capsules.json -o o.###.exr"),
        &["no file matches"],
    );
}
