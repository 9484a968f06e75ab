//! `sdf track`.

use super::{mesh_json, words};
use crate::field::{oracle, shapes};
use crate::support::run::{Scratch, fixture};
use proxyocc::formats::{field, scene};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc;
use std::time::Duration;

/// A unit cube at `x` in a room whose grid has 20 voxels of size 1.
fn write_scene(scratch: &Scratch, name: &str, x: f64) {
    let scene = json!({
        "meshes": { "cube": { "file": "cube.json" } },
        "instances": [{ "mesh": "cube", "scale": [16, 16, 16] }, { "mesh": "cube", "translation": [x, 0, 0] }],
        "proxy": { "resolution": 20 },
    });
    scratch.write(name, scene.to_string());
}

fn shot(places: &[f64]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("cube.json", mesh_json(&shapes::cuboid([-0.5; 3], [0.5; 3])).to_string());
    for (frame, &x) in (1..).zip(places) {
        write_scene(&scratch, &format!("shot.{frame:04}.json"), x);
    }
    scratch
}

fn track(scratch: &Scratch, line: &str) -> Value {
    scratch.json(&words(&format!("sdf track {line}")))
}

fn decisions(summary: &Value) -> String {
    let frames = summary["frames"].as_array().unwrap().iter();
    frames.map(|frame| frame["decision"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_shows(scratch: &Scratch, field: &str, scene: &str) {
    let scene = scene::read(&scratch.path(scene), &Default::default()).unwrap().scene;
    assert!(oracle::errors(&field::read(&scratch.path(field)).unwrap(), &scene, 8000).0 <= 0.87);
}

#[test]
fn every_frame_of_a_sequence_gets_the_field_that_was_current() {
    let scratch = shot(&[0.0, 0.3, 0.6, 0.6, 4.0, 20.0]);
    let summary = track(&scratch, "shot.####.json -o out/f.%04d.ktx2");
    assert_eq!(decisions(&summary), "built still refreshed still refreshed refitted");
    let third = &summary["frames"][2];
    assert_eq!(third["change"], json!({ "kind": "moved", "instance": 1, "voxels": 0.6 }));
    assert_eq!((&third["frame"], &third["mesh_bytes"]), (&json!(3), &json!(0)));
    assert_eq!(summary["outputs"].as_array().unwrap().len(), 6);
    let bytes = |frame: u32| std::fs::read(scratch.path(format!("out/f.000{frame}.ktx2"))).unwrap();
    assert!(bytes(1) == bytes(2) && bytes(2) != bytes(3) && bytes(3) == bytes(4));
    for frame in [1, 3, 5, 6] {
        assert_shows(&scratch, &format!("out/f.000{frame}.ktx2"), &format!("shot.000{frame}.json"));
    }
    track(&scratch, "shot.####.json -o last.ktx2");
    assert!(std::fs::read(scratch.path("last.ktx2")).unwrap() == bytes(6));
}

#[test]
fn options_change_the_schedule_and_the_last_change_still_lands() {
    let scratch = shot(&[0.0, 2.0, 4.0, 6.0, -3.0, 20.0]);
    let run = |options: &str| track(&scratch, &format!("shot.####.json -o f.ktx2 {options}"));
    let slow = run("--interval 0.3 --fps 10 --frames 1-5");
    assert_eq!(decisions(&slow), "built deferred deferred refreshed refreshed");
    assert_shows(&scratch, "f.ktx2", "shot.0005.json");
    let fixed = run("--motion 5 --no-refit");
    assert_eq!(decisions(&fixed), "built still still refreshed refreshed refreshed");
    assert!(fixed["grid"]["voxel"] == 1.0 && fixed["frames"][5]["share_left_out"] != 0.0);
}

#[test]
fn an_animation_is_tracked_within_the_threshold() {
    let (scratch, walker) = (Scratch::new(), fixture("meshes/walker.glb"));
    let line = ["sdf", "track", &walker, "-o", "w.##.npy", "--fps", "8", "--resolution", "24"];
    let summary = scratch.json(&line);
    let rig = scene::read_rig(walker.as_ref(), &Default::default()).unwrap().rig;
    assert_eq!(summary["frames"].as_array().unwrap().len(), rig.frame_count(8.0));
    assert!(summary["totals"]["builds"].as_u64().unwrap() > 2);
    for frame in 0..rig.frame_count(8.0) {
        let field = field::read(&scratch.path(format!("w.{frame:02}.npy"))).unwrap();
        let posed = rig.scene_at(frame as f64 / 8.0).unwrap();
        assert!(oracle::errors(&field, &posed, 2000).0 <= 0.87 + 0.5, "frame {frame}");
    }
}

#[test]
fn a_character_moves_in_the_scene_that_places_it() {
    let (scratch, walker) = (Scratch::new(), fixture("meshes/walker.glb"));
    scratch.write("prop.glb", crate::meshes::glb::Glb::tetrahedron().bytes());
    let placed = json!({
        "meshes": { "hero": { "file": walker }, "prop": { "file": "prop.glb" } },
        "instances": [{ "mesh": "prop" }, { "mesh": "hero", "translation": [2, 0, 0] }],
    });
    scratch.write("s.3.json", placed.to_string());
    let options = scene::SceneOptions { animation: Some("Wave".into()), ..Default::default() };
    let rig = scene::read_rig(walker.as_ref(), &options).unwrap().rig;
    let mut expected = rig.scene_at(0.75).unwrap();
    expected.instances.iter_mut().for_each(|part| part.world_from_mesh.translation.x += 2.0);
    expected.append(scene::read(&scratch.path("prop.glb"), &options).unwrap().scene);
    for (name, frames) in [("s.#.json", 1), ("s.3.json", rig.frame_count(4.0))] {
        let options = "--animation Wave --fps 4 --motion 0 --exact --resolution 24";
        let summary = track(&scratch, &format!("{name} -o f.#.ktx2 {options}"));
        assert_eq!(summary["frames"].as_array().unwrap().len(), frames);
        let field = field::read(&scratch.path("f.3.ktx2")).unwrap();
        assert!(oracle::errors(&field, &expected, 2000).0 < 0.001, "{name}");
    }
    for command in ["build", "track"] {
        let line = format!("sdf {command} prop.glb -o f.ktx2 --animation Wave");
        scratch.refuses(&words(&line), &["`Wave`", "the scene has none"]);
    }
}

#[test]
fn nodes_and_morphs_move_the_field_and_only_morphs_upload_a_mesh() {
    let scratch = shot(&[0.0]);
    // A triangle and its morph target; key times; a node's places; its morph weights.
    let floats: [&[f32]; 5] = [
        &[0., 0., 0., 3., 0., 0., 0., 3., 0.],
        &[0., 0., 0., 0., 0., 0., 0., 0., 4.],
        &[0., 1., 2., 3.],
        &[0., 0., 0., 2., 0., 0., 2., 0., 0., 2., 0., 0.],
        &[0., 0., 1., 1.],
    ];
    scratch.write("a.bin", bytemuck::cast_slice(&floats.concat()));
    let accessor = |(first, count, kind): (u32, u32, &str)| json!({ "bufferView": 0, "byteOffset": 4 * first, "componentType": 5126, "count": count, "type": kind });
    let runs =
        [(0, 3, "VEC3"), (9, 3, "VEC3"), (18, 4, "SCALAR"), (22, 4, "VEC3"), (34, 4, "SCALAR")];
    let channel =
        |sampler: u32, path| json!({ "sampler": sampler, "target": { "node": 0, "path": path } });
    let gltf = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "targets": [{ "POSITION": 1 }] }] }],
        "animations": [{
            "samplers": [{ "input": 2, "output": 3 }, { "input": 2, "output": 4 }],
            "channels": [channel(0, "translation"), channel(1, "weights")],
        }],
        "buffers": [{ "uri": "a.bin", "byteLength": 152 }],
        "bufferViews": [{ "buffer": 0, "byteLength": 152 }],
        "accessors": runs.map(accessor),
    });
    scratch.write("a.gltf", gltf.to_string());
    let summary = track(&scratch, "shot.0001.json a.gltf -o f.ktx2 --fps 1");
    assert_eq!(decisions(&summary), "built refreshed refreshed still");
    let [moved, morphed] = [1, 2].map(|frame| &summary["frames"][frame]);
    assert!(moved["change"]["voxels"] == 2.0 && moved["mesh_bytes"] == 0, "{moved}");
    assert!(morphed["change"]["voxels"] == 4.0 && morphed["mesh_bytes"] == 48, "{morphed}");
}

#[test]
fn a_signed_field_follows_its_solid_and_counts_doubtful_voxels() {
    let scratch = Scratch::new();
    let mut open = shapes::cuboid([2.0, 0.0, 0.0], [3.0, 1.0, 1.0]);
    open.pop();
    scratch.write("s.1.json", mesh_json(&shapes::cuboid([0.0; 3], [1.0; 3])).to_string());
    scratch.write("s.2.json", mesh_json(&open).to_string());
    scratch.write("q.json", r#"{"points": [[0.3, 0.5, 0.5], [2.3, 0.5, 0.5]]}"#);
    let options = "--signed --exact --resolution 40 --bounds -0.5,-0.5,-0.5,3.5,1.5,1.5";
    let summary = track(&scratch, &format!("s.#.json -o f.#.ktx2 {options}"));
    let doubtful =
        [0, 1].map(|frame| summary["frames"][frame]["ambiguous_voxels"].as_u64().unwrap());
    assert!(doubtful[0] == 0 && doubtful[1] > 0, "{doubtful:?}");
    for (name, expected) in [("f.1.ktx2", [-0.3, 1.3]), ("f.2.ktx2", [1.7, -0.3])] {
        let points = scratch.json(&["sdf", "probe", name, "q.json"])["points"].take();
        let found = [0, 1].map(|index| points[index]["distance"].as_f64().unwrap());
        assert!((0..2).all(|i| (found[i] - expected[i]).abs() < 1e-3), "{name}: {found:?}");
    }
    let build = format!("sdf build s.2.json -o b.ktx2 {options}");
    assert_eq!(scratch.json(&words(&build))["ambiguous_voxels"], doubtful[1]);
}

const EMPTY: &str = r#"{"meshes": {}, "instances": []}"#;

fn is_blank(scratch: &Scratch, name: &str) -> bool {
    field::read(&scratch.path(name)).unwrap().values.iter().all(|&distance| distance > 6e4)
}

#[test]
fn an_empty_frame_gets_a_field_with_no_surface_and_the_shot_goes_on() {
    let scratch = shot(&[0.0, 1.0, 2.0, 3.0, 4.0]);
    for frame in [1, 3, 5] {
        scratch.write(&format!("shot.000{frame}.json"), EMPTY);
    }
    for options in ["--exact", "--half"] {
        let summary = track(&scratch, &format!("shot.####.json -o f.#.ktx2 {options}"));
        assert!(decisions(&summary).starts_with("still built emptied"), "{summary}");
        let grid = |frame| field::read_info(&scratch.path(format!("f.{frame}.ktx2"))).unwrap().grid;
        for frame in [1, 3, 5] {
            assert!(is_blank(&scratch, &format!("f.{frame}.ktx2")) && grid(frame) == grid(2));
        }
        assert_shows(&scratch, "f.4.ktx2", "shot.0004.json");
    }
    for frames in ["1-5", "1"] {
        track(&scratch, &format!("shot.####.json -o f.4.ktx2 --frames {frames}"));
        assert!(is_blank(&scratch, "f.4.ktx2"));
    }
    track(&scratch, "shot.####.json cube.json -o f.#.ktx2 --resolution 20");
    assert_shows(&scratch, "f.1.ktx2", "cube.json");
    scratch.refuses(&words("sdf build shot.0001.json -o b.ktx2"), &["no triangles"]);
}

#[test]
fn a_mesh_file_that_holds_nothing_is_an_empty_frame_and_a_broken_one_is_not() {
    let scratch = Scratch::new();
    let ply = |vertices: u32| {
        let axes = "property float x\nproperty float y\nproperty float z";
        format!("ply\nformat ascii 1.0\nelement vertex {vertices}\n{axes}\nend_header\n")
    };
    let gltf = |nodes: Value| json!({ "asset": { "version": "2.0" }, "nodes": nodes }).to_string();
    for (name, empty, broken) in [
        ("obj", "# Blender\nmtllib a.mtl\no Fluid\n".into(), "o Fluid\nv 0 0 0\n".into()),
        ("obj", "# 0 vertices\n".into(), "<html>Not found</html>".into()),
        ("obj", "g\n".into(), "\0".repeat(400)),
        ("stl", "solid a\nendsolid a\n".into(), "solid a\n".into()),
        ("stl", "\0".repeat(84), "\0".repeat(400)),
        ("ply", ply(0), ply(1) + "0 0 0\n"),
        ("gltf", gltf(json!([{}])), gltf(json!([{ "mesh": 0 }]))),
    ] {
        let file = format!("a.1.{name}");
        scratch.write(&file, empty);
        let placing =
            json!({ "meshes": { "a": { "file": file } }, "instances": [{ "mesh": "a" }] });
        scratch.write("a.1.json", placing.to_string());
        for extension in [name, "json"] {
            track(&scratch, &format!("a.#.{extension} -o f.ktx2"));
            assert!(is_blank(&scratch, "f.ktx2"));
            let build = format!("sdf build a.1.{extension} -o f.ktx2");
            scratch.refuses(&words(&build), &[&file, "no triangles"]);
        }
        scratch.write(&file, broken);
        scratch.refuses(&words(&format!("sdf track a.#.{name} -o f.ktx2")), &[&file]);
    }
}

#[test]
fn a_fixed_grid_that_geometry_has_left_fits_half_floats() {
    let scratch = shot(&[0.0, 30.0, 0.0]);
    for (options, export) in [("--half", ""), ("", " --half")] {
        let options = format!("--bounds -2,-2,-2,2,2,2 {options}");
        track(&scratch, format!("shot.####.json -o f.#.ktx2 {options}").trim());
        scratch.exits(0, &words(&format!("sdf export f.2.ktx2 -o half.npy{export}")));
        let stored = field::read(&scratch.path("half.npy")).unwrap();
        assert!(stored.values.iter().all(|&distance| distance == 65504.0));
        assert!(!is_blank(&scratch, "f.3.ktx2"));
    }
}

#[test]
fn bad_shots_are_refused() {
    let scratch = shot(&[0.0, 1.0, 2.0]);
    scratch.write("shot.0003.json", "{\"meshes\":");
    scratch.write("file", "");
    for (line, word) in [
        ("shot.####.json -o f.ktx2", "shot.0003.json"),
        ("shot.####.json -o f.ktx2 --frames 1-4", "shot.0004.json: this frame is missing"),
        ("shot.####.json -o file/f.#.ktx2 --frames 1-2", "f.1.ktx2"),
        ("none.####.json -o f.ktx2", "no file matches"),
        ("cube.json -o f.ktx2 --fps 0", "--fps"),
        ("cube.json -o f.ktx2 --motion -1", "motion"),
        ("cube.json -o f.ktx2 --interval inf", "interval"),
        ("shot.####.json -o f.ktx2 --watch", "is a sequence"),
        ("none.json -o f.ktx2 --watch", "none.json"),
    ] {
        scratch.refuses(&words(&format!("sdf track {line}")), &[word]);
    }
    assert!(!scratch.path("f.ktx2").exists());
}

/// Ends a watch, however the test ends.
struct Watch(Child);

impl Drop for Watch {
    fn drop(&mut self) {
        drop((self.0.kill(), self.0.wait()));
    }
}

/// Starts a watch, with a way to wait for a word on its stderr and get the lines before.
fn watch(scratch: &Scratch, line: &str) -> (Watch, impl Fn(&str) -> Vec<String> + use<>) {
    let mut command = scratch.command(&words(&format!("sdf track {line} --watch")));
    let mut watch = Watch(command.stderr(Stdio::piped()).spawn().unwrap());
    let (sender, lines) = mpsc::channel();
    let stderr = BufReader::new(watch.0.stderr.take().unwrap());
    std::thread::spawn(move || stderr.lines().try_for_each(|line| sender.send(line.ok()?).ok()));
    (watch, move |word| {
        let next = || lines.recv_timeout(Duration::from_secs(120)).expect(word);
        std::iter::repeat_with(next).take_while(|line| !line.contains(word)).collect()
    })
}

#[test]
fn a_watch_takes_no_part_of_an_obj_that_is_saved_slowly() {
    let scratch = Scratch::new();
    let mut file = std::fs::File::create(scratch.write("a.obj", "")).unwrap();
    let (_watch, wait_for) = watch(&scratch, "a.obj -o f.#.ktx2 --resolution 16");
    wait_for("the file is empty");
    for piece in ["v 0 0 0\nv 1 0 0\nv 0", " 1 0\nv 0 0 1\nf 1 2 3\n", "f 1 2", " 4\n"] {
        file.write_all(piece.as_bytes()).unwrap();
        std::thread::sleep(Duration::from_millis(150));
    }
    let before = wait_for("wrote f.1.ktx2");
    assert!(!before.concat().contains("keeping the last field"), "{before:?}");
    assert_shows(&scratch, "f.1.ktx2", "a.obj");
}

#[test]
fn a_watch_follows_edits_and_outlives_half_saved_files() {
    let scratch = shot(&[0.0]);
    let (_watch, wait_for) = watch(&scratch, "shot.0001.json -o f.ktx2");
    let lands = || {
        wait_for("wrote f.ktx2");
        assert_shows(&scratch, "f.ktx2", "shot.0001.json");
    };
    lands();
    scratch.write("shot.0001.json", "{\"meshes\": {\"cu");
    wait_for("keeping the last field");
    scratch.write("shot.0001.json", r#"{"positions": [[0,0,0]], "triangles": [[0,0,0]]}"#);
    wait_for("single point");
    write_scene(&scratch, "saved.tmp", 4.0);
    std::fs::rename(scratch.path("saved.tmp"), scratch.path("shot.0001.json")).unwrap();
    lands();
    scratch.write("shot.0001.json", EMPTY);
    wait_for("wrote f.ktx2");
    assert!(is_blank(&scratch, "f.ktx2"));
    write_scene(&scratch, "shot.0001.json", 2.0);
    lands();
    // A file that the scene names is watched too, and may be gone for a while.
    std::fs::remove_file(scratch.path("cube.json")).unwrap();
    wait_for("cube.json");
    scratch.write("cube.json", mesh_json(&shapes::sphere(3)).to_string());
    lands();
}

#[test]
fn a_watch_lets_the_last_animated_file_leave() {
    let scratch = Scratch::new();
    let placed = json!({
        "meshes": { "hero": { "file": fixture("meshes/walker.glb") } },
        "instances": [{ "mesh": "hero" }],
    });
    scratch.write("s.json", placed.to_string());
    let (_watch, wait_for) = watch(&scratch, "s.json -o f.ktx2 --animation Wave --resolution 16");
    wait_for("wrote f.ktx2");
    assert!(!is_blank(&scratch, "f.ktx2"));
    scratch.write("s.json", EMPTY);
    wait_for("wrote f.ktx2");
    assert!(is_blank(&scratch, "f.ktx2"));
}
