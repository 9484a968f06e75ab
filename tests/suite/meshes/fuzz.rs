//! Seeded mutations of good files. A reader may refuse one or read it, but never panic or hang.

use super::{animation, fields, glb::Glb, gltf, json, ply, shapes, stl};
use crate::support::{random::seeded, run::Scratch};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;
use proxyocc::fit::{Fit, FitOptions};
use proxyocc::formats::{field, scene};
use serde_json::{Value, json};
use std::path::Path;

/// Set `PROXYOCC_FUZZ` to a number of cases for a longer run.
fn runner(cases: u32) -> TestRunner {
    let cases = std::env::var("PROXYOCC_FUZZ").map_or(cases, |text| text.parse().unwrap());
    TestRunner::new(seeded(cases))
}

/// Overwrites, inserts, removes and cuts off bytes.
fn mutations(good: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    let words =
        ["-1", "0", "4294967295", "1e308", "nan", "\n", "\r", "\\", "/", "é", " 1 2", "((("];
    let patch = prop_oneof![
        select(words.to_vec()).prop_map(|word| word.as_bytes().to_vec()),
        select(vec![vec![0xff; 4], vec![0; 4], vec![0xff, 0xff, 0xff, 0x7f]]),
        prop::collection::vec(any::<u8>(), 1..3),
    ];
    prop::collection::vec((any::<Index>(), 0..10, patch), 1..4).prop_map(move |edits| {
        let mut bytes = good.clone();
        for (at, kind, patch) in edits {
            let at = at.index(bytes.len() + 1);
            let end = bytes.len().min(at + patch.len());
            match kind {
                0 => bytes.truncate(at),
                1 => drop(bytes.drain(at..end)),
                2 | 3 => drop(bytes.splice(at..at, patch)),
                _ => drop(bytes.splice(at..end, patch)),
            }
        }
        bytes
    })
}

/// Whatever is accepted must be safe to work with.
fn use_scene(path: &Path) {
    let rig = match scene::read_rig(path, &Default::default()) {
        Ok(read) => read.rig,
        Err(error) => return assert!(error.to_string().starts_with(path.to_str().unwrap())),
    };
    if let Ok(scene) = rig.scene_at(2.0) {
        assert_eq!(shapes::triangles(&scene).len() as u64, scene.triangle_count());
    }
}

fn run<S: Strategy>(cases: u32, inputs: S, test: impl Fn(S::Value)) {
    let result = runner(cases).run(&inputs, |input| {
        test(input);
        Ok(())
    });
    result.unwrap();
}

#[test]
fn mutated_meshes() {
    let polygons = format!("{}v 1 1 0\nv 3 3 0\nf 1 2 -1 3 -2\nf 1/1/1 2//1 3 4\n", shapes::OBJ);
    let scratch = Scratch::new();
    for (name, good) in [
        ("a.obj", polygons.into_bytes()),
        ("a.stl", stl::text().into_bytes()),
        ("a.stl", stl::binary(b"solid")),
        ("a.ply", ply::text().into_bytes()),
        ("a.ply", ply::binary(true, "\n")),
        ("a.json", json::scene(json!([{"mesh": "t", "scale": [1, 2, 3]}])).into_bytes()),
        ("a.glb", gltf::compressed().bytes()),
    ] {
        run(1000, mutations(good), |bytes| use_scene(&scratch.write(name, bytes)));
    }
}

fn numbers<'a>(value: &'a mut Value, found: &mut Vec<&'a mut Value>) {
    match value {
        Value::Array(list) => list.iter_mut().for_each(|value| numbers(value, found)),
        Value::Object(map) => map.values_mut().for_each(|value| numbers(value, found)),
        Value::Number(_) => found.push(value),
        _ => {}
    }
}

/// Changing bytes mostly breaks the JSON, so these change its numbers, and the buffer.
fn mutated_documents(good: Glb) -> impl Strategy<Value = Vec<u8>> {
    let large = vec![255, 5120, 5123, 5126, 100_000, u32::MAX.into(), 1 << 62, u64::MAX];
    let edits = prop::collection::vec((any::<Index>(), prop_oneof![0..14u64, select(large)]), 0..4);
    let bin = prop_oneof![Just(good.bin.clone()), mutations(good.bin.clone())];
    (edits, bin).prop_map(move |(edits, bin)| {
        let mut glb = Glb { json: good.json.clone(), bin };
        let mut slots = Vec::new();
        numbers(&mut glb.json, &mut slots);
        edits.into_iter().for_each(|(at, number)| **at.get_mut(&mut slots) = number.into());
        glb.bytes()
    })
}

#[test]
fn mutated_gltf() {
    let scratch = Scratch::new();
    for good in [gltf::compressed(), gltf::instanced(), gltf::sparse(), animation::skinned()] {
        run(1000, mutated_documents(good), |bytes| use_scene(&scratch.write("a.glb", bytes)));
    }
}

#[test]
fn mutated_characters() {
    let scratch = Scratch::new();
    run(40, mutated_documents(animation::skinned()), |bytes| {
        let fitted = scene::read_rig(&scratch.write("a.glb", bytes), &Default::default())
            .and_then(|read| Fit::new(&read.rig, &FitOptions::default())?.capsules_at(2.0));
        assert!(fitted.unwrap_or_default().iter().all(|capsule| capsule.check().is_ok()));
    });
}

#[test]
fn mutated_fields() {
    let scratch = Scratch::new();
    for name in ["a.ktx2", "a.npy"] {
        field::write(&scratch.path(name), &fields::ramp([2, 3, 4]), false).unwrap();
        run(1000, mutations(std::fs::read(scratch.path(name)).unwrap()), |bytes| {
            if let Ok(field) = field::read(&scratch.write(name, bytes)) {
                assert_eq!(field.values.len(), field.info.grid.voxel_count());
                assert!(field.values.iter().all(|value| value.is_finite()));
            }
        });
    }
}
