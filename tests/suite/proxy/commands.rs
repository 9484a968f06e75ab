//! `sdf build`, `sdf info`, `sdf export` and `sdf probe`.

use super::{box_distance, mesh_json, tabulate, unit_grid, words};
use crate::field::shapes;
use crate::support::run::Scratch;
use proxyocc::formats::field;
use proxyocc::glam::DVec3;
use serde_json::{Value, json};

/// A folder with `cube.json`, a cube from 0 to 1, and `floor.ktx2`, the field of y = 0.
fn folder() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("cube.json", mesh_json(&shapes::cuboid([0.0; 3], [1.0; 3])).to_string());
    let floor = tabulate(unit_grid(8), false, |p| p.y.abs());
    field::write(&scratch.path("floor.ktx2"), &floor, false).unwrap();
    scratch
}

#[test]
fn build_dry_run_info_and_export_agree() {
    let scratch = folder();
    let build = "sdf build cube.json -o out/cube.ktx2 --resolution 20";
    let dry = scratch.json(&words(&format!("{build} --dry-run --adapter absent")));
    assert!(!scratch.path("out").exists());
    assert!(dry["peak_memory_bytes"].as_u64().unwrap() > 32_000);
    let built = scratch.json(&words(&format!("{build} --timings")));
    assert!(built["adapter"]["name"].is_string() && built["timings_ms"]["build"].is_number());
    let info = scratch.json(&words("sdf info out/cube.ktx2"));
    let exported = scratch.json(&words("sdf export out/cube.ktx2 -o cube.npy"));
    assert_eq!(exported["outputs"], json!(["cube.npy", "cube.npy.json"]));
    let grid = json!({ "origin": [-0.125, -0.125, -0.125], "voxel": 0.0625, "dims": [20, 20, 20] });
    for summary in [dry, built, info, exported] {
        assert_eq!((&summary["grid"], &summary["memory_bytes"]), (&grid, &json!(32_000)));
    }
    let field = field::read(&scratch.path("cube.npy")).unwrap();
    let half = DVec3::splat(0.5);
    let truth = tabulate(field.info.grid, false, |p| box_distance(p, half, half).abs());
    assert!(field.values.iter().zip(truth.values).all(|(a, b)| (a - b).abs() < 0.87 * 0.0625));
    let text = String::from_utf8(scratch.exits(0, &words("sdf info cube.npy")).stdout).unwrap();
    assert!(text.contains("20×20×20") && text.contains("31.25 KiB") && text.contains("1.125"));
}

#[test]
fn flags_win_over_a_scenes_own_settings_and_files_add_up() {
    let scratch = folder();
    let scene = json!({
        "meshes": { "cube": { "file": "cube.json" } },
        "instances": [{ "mesh": "cube", "translation": [3, 0, 0] }],
        "proxy": { "resolution": 20, "tight": true },
    });
    scratch.write("scene.json", scene.to_string());
    let dims = |line: &str| scratch.json(&words(line))["grid"]["dims"].take();
    assert_eq!(dims("sdf build --dry-run scene.json cube.json"), json!([20, 8, 8]));
    assert_eq!(dims("sdf build --dry-run scene.json --resolution 9"), json!([9, 9, 9]));
    assert_eq!(dims("sdf build --dry-run scene.json --bounds -1,-1,-1,4,1,2"), json!([20, 8, 12]));
}

#[test]
fn geometry_outside_the_bounds_is_reported() {
    let scratch = folder();
    let line = words("sdf build cube.json -o half.npy --bounds -1,-1,-1,0.5,2,2 --json");
    let output = scratch.exits(0, &line);
    assert!(String::from_utf8_lossy(&output.stderr).contains("50.0% of the surface area"));
    let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!((summary["share_left_out"].as_f64().unwrap() - 0.5).abs() < 1e-6);
}

#[test]
fn bad_builds_are_refused() {
    let scratch = folder();
    std::fs::copy(scratch.path("cube.json"), scratch.path("a.npy.json")).unwrap();
    for (line, word) in [
        ("build cube.json -o a.ktx2 --bounds 5,5,5,6,6,6", "no geometry lies inside"),
        ("build cube.json -o a.ktx2 --bounds 1,1,1,0,0,0", "lowest corner"),
        ("build cube.json -o a.ktx2 --bounds 0,0,0,1,nan,1", "lowest corner"),
        ("build cube.json -o a.ktx2 --bounds 0,0,0,1,1", "six numbers"),
        ("build cube.json -o a.ktx2 --resolution 7", "from 8 to 2048"),
        ("build cube.json -o a.ktx2 --resolution 100000", "from 8 to 2048"),
        ("build cube.json -o a.vdb", ".ktx2"),
        ("build cube.json none.obj -o a.ktx2", "none.obj"),
        ("build a.npy.json -o a.npy", "also an input"),
        ("export floor.ktx2 -o ./floor.ktx2", "also an input"),
        ("info cube.json", "sdf build"),
    ] {
        scratch.refuses(&words(&format!("sdf {line}")), &[word]);
    }
    assert!(!scratch.path("a.ktx2").exists());
}

#[test]
fn probe_gives_the_same_results_on_stdout_in_a_file_and_in_the_summary() {
    let scratch = folder();
    let down = json!([0, -5, 0]);
    let queries = json!({
        "points": [[0, 2, 0], [0, 12, 0]],
        "rays": [
            { "origin": [0, 4, 0], "direction": down },
            { "origin": [0, 4, 0], "direction": down, "max_distance": 2 },
            { "origin": [0, 4, 0], "direction": down, "bias": 6 },
        ],
        "segments": [{ "a": [0, 2, 0], "b": [0, -2, 0] }, { "a": [0, 3, 0], "b": [5, 3, 0] }],
    });
    scratch.write("q.json", format!("\u{feff}{queries:#}").replace('\n', "\r\n"));
    let line = words("sdf probe floor.ktx2 q.json");
    let printed = scratch.exits(0, &line).stdout;
    assert!(scratch.exits(0, &[&line[..], &["-o", "r.json"]].concat()).stdout.is_empty());
    assert_eq!(std::fs::read(scratch.path("r.json")).unwrap(), printed);

    let (results, summary): (Value, _) =
        (serde_json::from_slice(&printed).unwrap(), scratch.json(&line));
    assert!(["points", "rays", "segments"].iter().all(|list| results[list] == summary[list]));
    let point = json!({ "distance": 2.0, "normal": [0.0, 1.0, 0.0], "inside_grid": true });
    assert_eq!(
        (&results["points"][0], &results["points"][1]["inside_grid"]),
        (&point, &json!(false))
    );
    assert!((results["rays"][0]["distance"].as_f64().unwrap() - 4.0).abs() < 1e-3);
    let miss = json!({ "hit": false, "distance": null });
    assert_eq!([&results["rays"][1], &results["rays"][2]], [&miss; 2]);
    assert_eq!(results["segments"], json!([{ "occluded": true }, { "occluded": false }]));
    assert_eq!(scratch.json(&[&line[..], &["--bias", "6"]].concat())["counts"]["hits"], 0);

    scratch.write("q.json", "{}");
    assert_eq!(scratch.json(&line)["points"], json!([]));
}

#[test]
fn a_million_queries_come_back_in_order() {
    #[derive(serde::Deserialize)]
    struct Results {
        points: Vec<Distance>,
        rays: Vec<Distance>,
    }
    #[derive(serde::Deserialize)]
    struct Distance {
        distance: f32,
    }
    let scratch = folder();
    let height = |index: usize| 3.0 + (index % 997) as f32 / 256.0;
    let list = |count: usize, entry: fn(f32) -> String| {
        (0..count).map(|index| entry(height(index))).collect::<Vec<_>>().join(",")
    };
    let points = list(800_000, |y| format!("[0,{y},0]"));
    let rays = list(200_001, |y| format!(r#"{{"origin":[0,{y},0],"direction":[0,-1,0]}}"#));
    scratch.write("q.json", format!(r#"{{"points":[{points}],"rays":[{rays}]}}"#));
    let printed = scratch.exits(0, &words("sdf probe floor.ktx2 q.json")).stdout;
    let Results { points, rays } = serde_json::from_slice(&printed).unwrap();
    assert_eq!((points.len(), rays.len()), (800_000, 200_001));
    for list in [points, rays] {
        assert!(
            list.iter().enumerate().all(|(i, found)| (found.distance - height(i)).abs() < 1e-3)
        );
    }
}

#[test]
fn bad_queries_name_their_place() {
    let scratch = folder();
    let ray = |rest: &str| format!(r#"{{"rays": [{{"origin": [0,1,0], "direction": {rest}}}]}}"#);
    for (text, place) in [
        (r#"{"point": []}"#.into(), "`point`"),
        (r#"{"points": [[0,0,0], [1,2]]}"#.into(), "points[1]"),
        (r#"{"points": [[0,0,0], [1e30,2,3]]}"#.into(), "points[1]"),
        (r#"{"segments": [{"a": [0,0,0]}]}"#.into(), "`b`"),
        ("[[0,0,0]]".into(), "\"points\""),
        (ray("[0,0,0]"), "rays[0]: `direction`"),
        (ray(r#"[1,0,0], "max_distance": -1"#), "rays[0]: `max_distance`"),
        (ray(r#"[1,0,0], "bias": -1"#), "rays[0]: `bias`"),
        (ray(r#"[1,0,0], "range": 1"#), "`range`"),
    ] {
        scratch.write("q.json", text);
        scratch.refuses(&words("sdf probe floor.ktx2 q.json"), &["q.json", place]);
    }
    scratch.refuses(&words("sdf probe floor.ktx2 q.json -o q.json"), &["also an input"]);
}
