use super::shapes::*;
use crate::support::run::{Scratch, fixture};
use proxyocc::formats::scene::{self, SceneOptions};
use proxyocc::glam::DVec3;
use proxyocc::model::limits;
use serde_json::{Value, json};

fn mesh() -> Value {
    json!({"positions": CORNERS, "triangles": FACES})
}

pub fn scene(instances: Value) -> String {
    format!("{:#}", json!({"meshes": {"t": mesh()}, "instances": instances}))
}

/// Writes `0.json`, which places `1.json` `copies` times, and so on down to a tetrahedron.
fn chain(scratch: &Scratch, levels: usize, copies: usize) -> std::path::PathBuf {
    for level in 0..levels {
        let instances = vec![json!({"mesh": "next", "translation": [1, 0, 0]}); copies];
        let next = json!({"next": {"file": format!("{}.json", level + 1)}});
        scratch.write(
            &format!("{level}.json"),
            json!({"meshes": next, "instances": instances}).to_string(),
        );
    }
    scratch.write(&format!("{levels}.json"), mesh().to_string());
    scratch.path("0.json")
}

#[test]
fn a_mesh_reads_the_same_however_it_was_saved() {
    for bytes in as_people_save(&format!("{:#}", mesh())) {
        assert_eq!(read("a.JSON", bytes), tetrahedron());
    }
}

#[test]
fn instances_scale_then_turn_then_move() {
    let half = 0.5f64.sqrt();
    let expected = moved(|p| DVec3::new(1e6 - 3.0 * p.y, 2.0 + 2.0 * p.x, 3.0 - p.z));
    for instance in [
        json!({"mesh": "t", "translation": [1e6, 2, 3], "rotation": [0, 0, half, half], "scale": [2, 3, -1]}),
        json!({"mesh": "t", "matrix": [[0, -3, 0, 1e6], [2, 0, 0, 2], [0, 0, -1, 3], [0, 0, 0, 1]]}),
    ] {
        assert_near(&read("a.json", scene(json!([instance]))), &expected, 1e-9);
    }
}

#[test]
fn files_are_found_beside_their_scene_and_read_once() {
    let scratch = Scratch::new();
    let obj = scratch.write("parts é/t.obj", OBJ);
    let inner = json!({
        "meshes": {"t": {"file": "t.obj"}},
        "instances": [{"mesh": "t", "translation": [1, 0, 0]}],
        "proxy": {"signed": true},
    });
    let inner = scratch.write("parts é/inner.json", inner.to_string());
    let outer = json!({
        "meshes": {"a": {"file": "parts é/inner.json"}, "b": {"file": "parts é\\t.obj"}},
        "instances": [{"mesh": "a", "scale": [2, 2, 2], "name": "big"}, {"mesh": "b"}],
        "proxy": {"resolution": 33},
    });
    let outer = scratch.write("outer.json", outer.to_string());
    let read = scene::read(&outer, &SceneOptions::default()).unwrap();
    assert_eq!(triangles(&read.scene), [moved(|p| (p + DVec3::X) * 2.0), tetrahedron()].concat());
    assert_eq!(read.scene.meshes.len(), 1);
    assert_eq!(read.scene.instances[0].name.as_deref(), Some("big"));
    assert_eq!(read.files, [outer.clone(), inner, obj]);
    assert_eq!((read.proxy.resolution, read.proxy.signed), (Some(33), None));
    let still = scene::read_rig(&outer, &SceneOptions::default()).unwrap().rig;
    assert_eq!((still.frame_count(24.0), still.scene_at(5.0).unwrap()), (1, read.scene));
}

#[test]
fn nesting_is_limited() {
    let scratch = Scratch::new();
    let deepest = triangles(&read_path(chain(&scratch, limits::NESTING, 1)));
    assert_eq!(deepest, moved(|p| p + DVec3::X * limits::NESTING as f64));
    refused_path(&chain(&scratch, limits::NESTING + 1, 1), &["nested deeper"]);
    refused_path(&chain(&scratch, 30, 10), &["10000000 instances", "limit"]);
    let circle = json!({"meshes": {"me": {"file": "./a.json"}}, "instances": [{"mesh": "me"}]});
    refused("a.json", circle.to_string(), &["includes itself"]);
    refused("a.json", "[".repeat(1_000_000), &["line 1"]);
}

#[test]
fn triangles_are_limited_after_instancing() {
    let scratch = Scratch::new();
    let outer = chain(&scratch, 2, 1000);
    scratch
        .write("2.json", json!({"positions": CORNERS, "triangles": FACES.repeat(100)}).to_string());
    refused_path(&outer, &["400000000 triangles", "limit"]);
}

#[test]
fn errors_name_the_place() {
    let transposed = json!([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [5, 0, 0, 1]]);
    for (instance, words) in [
        (json!({"mesh": "u"}), &["no mesh `u`", "\"t\""][..]),
        (json!({"mesh": "t", "position": [0, 0, 0]}), &["`position`"]),
        (json!({"mesh": "t", "rotation": [0, 1, 0, 90]}), &["quaternion"]),
        (json!({"mesh": "t", "matrix": transposed}), &["transposed"]),
        (json!({"mesh": "t", "matrix": transposed, "scale": [1, 1, 1]}), &["replaces"]),
    ] {
        let text = scene(json!([{"mesh": "t"}, instance]));
        refused("a.json", text, &[words, &["instances[1]"]].concat());
    }
    refused("a.json", scene(json!([])), &["no triangles"]);
    refused(
        "a.json",
        r#"{"positions": [[0,0,0]], "triangles": [[0,0,1]]}"#,
        &["triangle 0", "vertex 1"],
    );
    refused("a.json", r#"{"positions": [[0,0,0]]}"#, &["`triangles`"]);
    refused("a.json", r#"{"meshes": {"a": {}, "a": {}}}"#, &["two meshes are named `a`"]);
    refused("a.json", r#"{"proxy": {"motion": -1}}"#, &["proxy", "motion"]);
    let missing = json!({"meshes": {"m": {"file": "gone.obj"}}, "instances": [{"mesh": "m"}]});
    refused("a.json", missing.to_string(), &["meshes.m", "gone.obj"]);
}

#[test]
fn the_room_is_made_of_closed_shapes() {
    let room = read_path(fixture("meshes/room.json"));
    assert!(room.bounds().size().abs_diff_eq(DVec3::new(6.0, 2.8, 6.0), 1e-9));
    for mesh in &room.meshes {
        let faces = triangles(&mesh.as_ref().clone().into());
        assert!(faces.iter().map(area).sum::<DVec3>().length() < 1e-9 && volume(&faces) > 0.2);
    }
}
