use super::glb::*;
use super::shapes::*;
use crate::support::run::{Scratch, sample};
use base64::Engine;
use proxyocc::formats::scene::{self, SceneOptions};
use proxyocc::glam::DVec3;
use proxyocc::model::Up;
use serde_json::{Value, json};

#[test]
fn buffers_may_be_a_chunk_a_data_uri_or_a_file() {
    let glb = Glb::tetrahedron();
    assert_eq!(read("a.GLB", glb.bytes()), tetrahedron());
    let data = base64::engine::general_purpose::STANDARD.encode(&glb.bin);
    for bytes in
        as_people_save(&glb.text(Some(&format!("data:application/gltf-buffer;base64,{data}"))))
    {
        assert_eq!(read("a.gltf", bytes), tetrahedron());
    }
    let scratch = Scratch::new();
    let bin = scratch.write("in/é 1.bin", &glb.bin);
    let path = scratch.write("in/a.gltf", glb.text(Some("%C3%A9%201.bin")));
    let read = scene::read(&path, &SceneOptions::default()).unwrap();
    assert_eq!((triangles(&read.scene), read.files), (tetrahedron(), vec![path, bin]));
}

#[test]
fn nodes_compose_in_full_precision_and_only_the_default_scene_counts() {
    let mut glb = Glb::tetrahedron();
    let half = 0.5f64.sqrt();
    glb.json["nodes"] = json!([
        {"mesh": 0, "rotation": [0, 0, half, half], "scale": [2, 1, 1]},
        {"children": [0, 2], "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, -1, 0, 1000000.01, 0, 0, 1]},
        {"mesh": 1},
        {"mesh": 0, "name": "in another scene"},
    ]);
    let mut painted = glb.json["meshes"][0].clone();
    painted["primitives"][0]["material"] = "broken".into();
    glb.push("meshes", painted);
    (glb.json["scenes"], glb.json["scene"]) = (json!([{"nodes": [3]}, {"nodes": [1]}]), 1.into());
    let scene = read_path(Scratch::new().write("a.glb", glb.bytes()));
    let first = moved(|p| DVec3::new(1_000_000.01 - p.y, 2.0 * p.x, -p.z));
    let second = moved(|p| DVec3::new(1_000_000.01 + p.x, p.y, -p.z));
    assert_near(&triangles(&scene), &[first, second].concat(), 1e-9);
    assert_eq!(scene.meshes.len(), 1);
}

#[test]
fn up_z_turns_gltf_and_nothing_else() {
    let (scratch, options) = (Scratch::new(), SceneOptions { up: Up::Z, animation: None });
    let read = |path: std::path::PathBuf| triangles(&scene::read(&path, &options).unwrap().scene);
    let turned = moved(|p| DVec3::new(p.x, -p.z, p.y));
    assert_eq!(read(scratch.write("a.glb", Glb::tetrahedron().bytes())), turned);
    assert_eq!(read(scratch.write("a.obj", OBJ)), tetrahedron());
}

#[test]
fn a_very_deep_hierarchy_is_read() {
    let mut glb = Glb::tetrahedron();
    let link = |i: usize| json!({"children": [i + 1], "translation": [1, 0, 0]});
    glb.json["nodes"] = (0..100_000).map(link).chain([json!({"mesh": 0})]).collect();
    assert_eq!(read("a.glb", glb.bytes()), moved(|p| p + DVec3::X * 1e5));
}

#[test]
fn strips_fans_and_shared_vertices_make_the_same_solid() {
    for primitives in [
        vec![(5, vec![0, 2, 1, 3, 0, 2])],
        vec![(5, vec![0, 2, 1, 3, 3, 2, 2, 0, 3, 1]), (1, vec![0, 1]), (0, vec![0])],
        vec![(6, vec![0, 2, 1, 3, 2]), (4, vec![1, 2, 3])],
    ] {
        let mut glb = Glb::tetrahedron();
        let mut primitive = |(mode, corners): (u32, Vec<u8>)| {
            let indices = glb.accessor(U8, corners.as_chunks::<1>().0);
            json!({"attributes": {"POSITION": 0}, "indices": indices, "mode": mode})
        };
        let primitives: Value = primitives.into_iter().map(&mut primitive).collect();
        glb.json["meshes"][0]["primitives"] = primitives;
        let found = read("a.glb", glb.bytes());
        assert_eq!((found.len(), volume(&found)), (4, 4.0));
        assert_eq!(found.iter().map(area).sum::<DVec3>(), DVec3::ZERO);
    }
}

#[test]
fn quantised_interleaved_positions_are_scaled() {
    let mut glb = Glb::tetrahedron();
    let rows = CORNERS.map(|p| [7.0, -p[0], p[1], p[2]].map(|x| (x * 1000.0) as i16));
    let index = glb.accessor(I16, &rows);
    glb.primitive()["attributes"]["POSITION"] = index.into();
    glb.json["extensionsRequired"] = json!(["KHR_mesh_quantization", "KHR_texture_basisu"]);
    glb.json["bufferViews"][index]["byteStride"] = 8.into();
    (glb.json["accessors"][index]["type"], glb.json["accessors"][index]["byteOffset"]) =
        ("VEC3".into(), 2.into());
    let scale = DVec3::new(-1000.0, 1000.0, 1000.0);
    assert_eq!(read("a.glb", glb.bytes()), moved(|p| p * scale));
    glb.json["accessors"][index]["normalized"] = true.into();
    assert_near(&read("a.glb", glb.bytes()), &moved(|p| p * scale / 32767.0), 1e-15);
}

/// The tetrahedron with its last corner raised to z = 9.
pub fn sparse() -> Glb {
    let mut glb = Glb::tetrahedron();
    let (indices, values) = (glb.view(&[3]), glb.view(bytemuck::cast_slice(&[0.5f32, 0.0, 9.0])));
    glb.json["accessors"][0]["sparse"] = json!({
        "count": 1,
        "indices": {"bufferView": indices, "componentType": U8},
        "values": {"bufferView": values},
    });
    glb
}

#[test]
fn sparse_accessors_replace_elements() {
    assert_eq!(read("a.glb", sparse().bytes()), moved(|p| p * DVec3::new(1.0, 1.0, 2.25)));
}

pub fn instanced() -> Glb {
    let mut glb = Glb::tetrahedron();
    let rotation = glb.accessor(I16, &[[0, 0, 0, 32767i16], [0, 0, 32767, 0]]);
    glb.json["accessors"][rotation]["normalized"] = true.into();
    let attributes = json!({
        "TRANSLATION": glb.floats(&[[1.0, 0.0, 0.0], [0.0, 5.0, 0.0]]),
        "ROTATION": rotation,
        "SCALE": glb.floats(&[[1.0; 3], [3.0; 3]]),
    });
    glb.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"] = attributes;
    glb.json["nodes"][0]["scale"] = json!([2, 2, 2]);
    glb
}

#[test]
fn gpu_instances_stand_within_their_node() {
    let first = moved(|p| (p + DVec3::X) * 2.0);
    let second = moved(|p| (p * DVec3::new(-3.0, -3.0, 3.0) + DVec3::Y * 5.0) * 2.0);
    assert_near(&read("a.glb", instanced().bytes()), &[first, second].concat(), 1e-12);
}

pub fn compressed() -> Glb {
    let mut glb = Glb::tetrahedron();
    // The exponential filter's words: a signed 8-bit exponent above a 24-bit mantissa.
    let halves = CORNERS.map(|corner| corner.map(|x| 0xff00_0000 | (x * 2.0) as u32));
    let how = json!({"mode": "ATTRIBUTES", "filter": "EXPONENTIAL", "count": 4, "byteStride": 12});
    glb.compress(0, &meshopt::encode_vertex_buffer(&halves).unwrap(), how);
    let how = json!({"mode": "TRIANGLES", "count": 12, "byteStride": 2});
    glb.compress(1, &meshopt::encode_index_buffer(FACES.as_flattened(), 4).unwrap(), how);
    glb.json["accessors"][1]["componentType"] = U16.into();
    glb
}

#[test]
fn meshopt_views_are_unpacked() {
    let mut glb = compressed();
    // This codec may start a triangle at another corner.
    let areas = |triangles: Vec<Triangle>| triangles.iter().map(area).collect::<Vec<_>>();
    assert_eq!(areas(read("a.glb", glb.bytes())), areas(tetrahedron()));
    let how = json!({"mode": "INDICES", "count": 12, "byteStride": 2});
    glb.compress(1, &meshopt::encode_index_sequence(FACES.as_flattened(), 4).unwrap(), how);
    assert_eq!(read("a.glb", glb.bytes()), tetrahedron());
}

#[track_caller]
fn refused_after(mut glb: Glb, change: impl Fn(&mut Value), words: &[&str]) {
    change(&mut glb.json);
    refused("a.glb", glb.bytes(), words);
}

#[test]
fn unsupported_features_are_named() {
    let (glb, draco) = (Glb::tetrahedron, "KHR_draco_mesh_compression");
    refused_after(glb(), |j| j["extensionsRequired"] = json!([draco]), &["Draco"]);
    let undeclared = |j: &mut Value| {
        j["meshes"][0]["primitives"][0]["extensions"][draco] = json!({"bufferView": 0});
        j["accessors"][0]["bufferView"] = Value::Null;
    };
    refused_after(glb(), undeclared, &["Draco"]);
    refused_after(glb(), |j| j["extensionsRequired"] = json!(["ACME_nurbs"]), &["ACME_nurbs"]);
    refused_after(glb(), |j| j["meshes"][0]["primitives"][0]["mode"] = 1.into(), &["no triangles"]);
    refused("a.gltf", r#"{"asset": {"version": "1.0"}, "nodes": {}}"#, &["glTF 1.0"]);
}

#[test]
fn promises_of_gigabytes_are_refused() {
    let glb = Glb::tetrahedron;
    refused_after(
        glb(),
        |j| j["accessors"][0]["count"] = (1u64 << 62).into(),
        &["accessors[0]", "room for 4"],
    );
    refused_after(glb(), |j| j["accessors"][1]["count"] = 3_000_000_000u64.into(), &["limit"]);
    let hollow = json!({"componentType": U32, "type": "SCALAR", "count": 300_000_000});
    refused_after(glb(), |j| j["accessors"][1] = hollow.clone(), &["promises"]);
    let count = "/bufferViews/0/extensions/EXT_meshopt_compression/count";
    refused_after(
        compressed(),
        |j| *j.pointer_mut(count).unwrap() = (1 << 30).into(),
        &["promises"],
    );
    let many = |j: &mut Value| (2..5).for_each(|i| j["accessors"][i]["count"] = 50_000_000.into());
    refused_after(instanced(), many, &["50000000 instances", "limit"]);
}

#[test]
fn damage_is_placed() {
    let glb = Glb::tetrahedron;
    refused_after(
        glb(),
        |j| j["accessors"][0]["count"] = 3.into(),
        &["meshes[0]", "only 3 vertices"],
    );
    refused_after(glb(), |j| j["nodes"][0]["mesh"] = 7.into(), &["nodes[0]", "meshes[7]"]);
    refused_after(glb(), |j| j["nodes"][0]["children"] = json!([0]), &["its own ancestor"]);
    refused_after(glb(), |j| j["nodes"][0]["rotation"] = json!([0, 0, 0, 0]), &["node 0"]);
    refused("a.glb", glb().bytes().split_last().unwrap().1, &["cut short"]);
    refused("a.gltf", glb().text(Some("gone.bin")), &["buffers[0]", "gone.bin"]);
    refused("a.gltf", glb().text(Some(".")), &["not a plain file"]);
}

#[test]
#[ignore = "needs the samples"]
fn the_apartment_is_the_same_compressed_or_not() {
    let key = |t: &Triangle| (t[0] + t[1] + t[2] + area(t)).dot(DVec3::new(1.0, 3.7, 9.1));
    // The two files order their triangles and corners differently.
    let [plain, packed] = ["apartment", "apartment-meshopt"].map(|name| {
        let found = triangles(&read_path(sample(&format!("meshes/{name}.glb"))));
        let mut keys: Vec<_> = found.iter().map(key).collect();
        keys.sort_by(f64::total_cmp);
        keys
    });
    assert_eq!(plain.len(), 177_934);
    assert_eq!(packed.len(), plain.len());
    assert!(plain.iter().zip(packed).all(|(a, b)| (a - b).abs() < 1e-5));
}
