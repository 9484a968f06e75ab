//! Folders, sequences, missing files and `--update`.

use super::{diff, fails, save_ramp};
use crate::support::run::Scratch;
use serde_json::json;
use std::fs;

fn with_ramps(files: &[(&str, f32)]) -> Scratch {
    let scratch = Scratch::new();
    files.iter().for_each(|&(name, error)| save_ramp(&scratch, name, error));
    scratch
}

#[test]
fn folders_pair_files_at_any_depth() {
    let scratch = with_ramps(&[
        ("out/a.exr", 0.0),
        ("gold/a.exr", 0.0),
        ("out/plan 2/é.EXR", 0.5),
        ("gold/plan 2/é.EXR", 0.0),
    ]);
    let summary = diff(&scratch, 1, &["out", "gold"]);
    assert_eq!(summary["counts"], json!({"passed": 1, "failed": 1, "errors": 0, "updated": 0}));
    assert_eq!(summary["files"][1]["stats"]["over_tolerance"], 1);
}

#[test]
fn a_file_missing_on_either_side_fails_and_is_not_created() {
    let scratch = with_ramps(&[("out/a.exr", 0.0), ("gold/a.exr", 0.0), ("out/new.exr", 0.0)]);
    fails(&scratch, &["out", "gold"], "run with --update");
    fails(&scratch, &["gold", "out"], "the actual file");
    fails(&scratch, &["out/new.exr", "gold/new.exr"], "is missing");
    fails(&scratch, &["out", "nowhere"], "0 passed, 2 failed");
    assert!(!scratch.path("gold/new.exr").exists() && !scratch.path("nowhere").exists());
}

#[test]
fn comparing_nothing_is_an_error() {
    let scratch = Scratch::new();
    scratch.write("out/.gitkeep", "");
    fs::create_dir(scratch.path("gold")).unwrap();
    scratch.refuses(&["diff", "out", "gold"], &["nothing to compare"]);
    scratch.refuses(&["diff", "out", "gold", "--update"], &["nothing to compare"]);
    scratch.refuses(&["diff", "out/f.####.exr", "gold/f.####.exr"], &["nothing to compare"]);
    scratch.refuses(&["diff", "a.exr", "b.exr"], &["neither"]);
}

#[test]
fn other_files_in_folders_must_be_equal_or_ignored() {
    let scratch = Scratch::new();
    scratch.write("out/camera.json", "{\"near\": 1,\n \"far\": 2}");
    scratch.write("gold/camera.json", "\u{feff}{\"far\": 2,\r\n\t\"near\": 1}\r\n");
    scratch.write("out/run.log", "took 3 s");
    scratch.write("gold/run.log", "took 4 s");
    fails(&scratch, &["out", "gold"], "FAIL run.log");
    diff(&scratch, 0, &["out", "gold", "--ignore", ".log"]);
    scratch.write("out/camera.json", r#"{"near": 1, "far": 3}"#);
    fails(&scratch, &["out", "gold", "--ignore", ".log"], "FAIL camera.json");
}

#[test]
fn sequences_take_the_frames_of_both_sides() {
    let scratch = with_ramps(&[
        ("a.0001.exr", 0.0),
        ("g/1.exr", 0.0),
        ("a.0002.exr", 0.5),
        ("g/2.exr", 0.0),
        ("g/3.exr", 0.0),
    ]);
    let files = ["a.####.exr", "g/%d.exr"];
    fails(&scratch, &files, "1 passed, 2 failed");
    diff(&scratch, 0, &[&files[..], &["--frames", "1"]].concat());
    fails(&scratch, &[&files[..], &["--frames", "1,4"]].concat(), "neither");
}

#[test]
fn one_unreadable_file_leaves_the_others_judged() {
    let scratch = with_ramps(&[("out/a.exr", 0.5), ("gold/a.exr", 0.0), ("gold/b.exr", 0.0)]);
    scratch.write("out/b.exr", "");
    let summary = diff(&scratch, 2, &["out", "gold"]);
    assert_eq!(summary["counts"], json!({"passed": 0, "failed": 1, "errors": 1, "updated": 0}));
}

#[test]
#[cfg(unix)]
fn a_broken_link_is_a_missing_file() {
    let scratch = with_ramps(&[("out/a.exr", 0.0), ("gold/a.exr", 0.0), ("out/b.exr", 0.0)]);
    scratch.write("out/logs/run.txt", "");
    for link in ["gold/b.exr", "out/.DS_Store"] {
        std::os::unix::fs::symlink("nowhere", scratch.path(link)).unwrap();
    }
    let with = |more: &[&'static str]| [&["out", "gold", "--ignore", "logs/"], more].concat();
    fails(&scratch, &with(&[]), "1 passed, 1 failed");
    diff(&scratch, 0, &with(&["--ignore", "b.exr"]));
    diff(&scratch, 0, &with(&["--update"]));
    diff(&scratch, 0, &with(&[]));
    std::os::unix::fs::symlink("self", scratch.path("out/self")).unwrap();
    scratch.refuses(&["diff", "out", "gold"], &["out/self", "symbolic links"]);
}

#[test]
#[cfg(unix)]
fn a_link_to_its_own_folder_is_named_once() {
    let scratch = with_ramps(&[("out/a.exr", 0.0), ("gold/a.exr", 0.0)]);
    std::os::unix::fs::symlink(".", scratch.path("out/again")).unwrap();
    let message = String::from_utf8(scratch.exits(2, &["diff", "out", "gold"]).stderr).unwrap();
    assert_eq!(message.matches("out/again").count(), 1, "{message}");
}

#[test]
fn update_replaces_only_what_fails_and_only_by_sound_files() {
    let scratch = with_ramps(&[
        ("out/close.exr", 1e-5),
        ("gold/close.exr", 0.0),
        ("out/far.exr", 0.5),
        ("gold/far.exr", 0.0),
        ("out/sub/new.exr", 0.25),
    ]);
    let bytes = |name: &str| fs::read(scratch.path(name)).unwrap();
    let original = bytes("gold/close.exr");
    assert_eq!(diff(&scratch, 0, &["out", "gold", "--update"])["counts"]["updated"], 2);
    assert_eq!(bytes("gold/close.exr"), original);
    assert_eq!(bytes("gold/far.exr"), bytes("out/far.exr"));
    diff(&scratch, 0, &["out", "gold"]);

    fs::remove_file(scratch.path("out/sub/new.exr")).unwrap();
    diff(&scratch, 1, &["out", "gold", "--update"]);
    assert!(scratch.path("gold/sub/new.exr").exists());
    scratch.write("out/close.exr", &original[..original.len() - 1]);
    diff(&scratch, 2, &["out", "gold", "--update"]);
    assert_eq!(bytes("gold/close.exr"), original);
}

#[test]
fn outputs_stay_clear_of_the_inputs() {
    let scratch = with_ramps(&[("out/f.01.exr", 0.5), ("out/f.02.exr", 0.0), ("gold/g.exr", 0.0)]);
    let refused = |args: &[&str], word| scratch.refuses(&[&["diff"], args].concat(), &[word]);
    refused(&["out/f.01.exr", "gold/g.exr", "--junit", "gold/../gold/g.exr"], "also an input");
    refused(&["out", "gold", "--report", "gold/report"], "write it elsewhere");
    refused(&["out", "out/gold", "--update"], "inside the other");
    refused(&["out/f.##.exr", "gold/g.exr", "--update"], "several frames");
}
