//! Results of `sdf probe`.

use super::{diff, fails};
use crate::support::run::Scratch;
use serde_json::{Value, json};

const FILES: [&str; 2] = ["actual.json", "golden.json"];

fn edited(pointer: &str, value: Value) -> Scratch {
    let mut results = json!({
        "points": [{"distance": 2.0, "normal": [0.0, 1.0, 0.0], "inside_grid": true}],
        "rays": [{"hit": true, "distance": 1.98}, {"hit": false, "distance": null}],
        "segments": [{"occluded": true}],
    });
    let scratch = Scratch::new();
    scratch.write("golden.json", format!("\u{feff}{results:#}").replace('\n', "\r\n"));
    *results.pointer_mut(pointer).unwrap() = value;
    scratch.write("actual.json", results.to_string());
    scratch
}

#[test]
fn numbers_have_a_tolerance() {
    diff(&edited("/points/0/distance", json!(2.0001)), 0, &FILES);
    fails(&edited("/rays/0/distance", json!(2.5)), &FILES, "at 0 in distance of rays");
    fails(&edited("/points/0/normal/2", json!(0.5)), &FILES, "in normal.z of points");
}

#[test]
fn answers_and_lengths_are_exact() {
    let loose = [&FILES[..], &["--tolerance", "100", "--allow-percent", "100"]].concat();
    fails(&edited("/segments/0/occluded", json!(false)), &loose, "segments: 1 boolean changed");
    fails(&edited("/points/0/inside_grid", json!(false)), &loose, "points: 1 boolean changed");
    fails(&edited("/rays/1", json!({"hit": true, "distance": 3})), &loose, "stopped being null");
    fails(&edited("/segments", json!([])), &loose, "the length is 0, but the golden's is 1");
}

#[test]
fn other_json_is_refused_by_its_key() {
    let scratch = edited("/rays/0", json!({"hit": true, "distanse": 1.98}));
    scratch.refuses(&["diff", FILES[0], FILES[1]], &["actual.json", "rays[0]", "distanse"]);
}
