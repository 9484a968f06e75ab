//! Our own results against `fixtures/goldens`, and those goldens against oracles.

use crate::field::oracle::{distance, triangles};
use crate::support::run::{Scratch, fixture};
use proxyocc::formats::{exr, json, scene};
use proxyocc::glam::{DVec3, UVec3};
use proxyocc::model::{Extent, Grid, Image};
use serde_json::Value;

/// Writes everything that has a golden. `changes` go to `occlude` and to `sdf build`.
fn render(scratch: &Scratch, changes: [&[&str]; 2]) {
    for (folder, options) in [
        ("engine", &["--multiplier", "out/multiplier.exr"][..]),
        ("blender-new", &["--visibility", "out/sphere.exr"]),
        ("blender-new", &["--visibility", "out/traced.exr", "--model", "traced"]),
    ] {
        let [capture, camera, capsules] = ["capture.exr", "camera.json", "capsules.json"]
            .map(|name| fixture(&format!("captures/{folder}/{name}")));
        scratch.exits(
            0,
            &[
                &["occlude", &capture, "--camera", &camera, "--capsules", &capsules],
                options,
                changes[0],
            ]
            .concat(),
        );
    }
    scratch.exits(
        0,
        &[
            &["sdf", "build", &fixture("meshes/room.json"), "-o", "room.ktx2", "--exact"],
            changes[1],
        ]
        .concat(),
    );
    scratch.exits(
        0,
        &[
            "sdf",
            "slice",
            "room.ktx2",
            "-o",
            "out/slice.exr",
            "--axis",
            "z",
            "--at",
            &room_grid().centre(SLICE).z.to_string(),
        ],
    );
    scratch.exits(
        0,
        &[
            "sdf",
            "probe",
            "room.ktx2",
            &fixture("meshes/room-queries.json"),
            "-o",
            "out/probes.json",
        ],
    );
}

/// The first voxel of the layer that is sliced.
const SLICE: UVec3 = UVec3::new(0, 0, 24);

fn room() -> proxyocc::model::Scene {
    scene::read(fixture("meshes/room.json").as_ref(), &Default::default()).unwrap().scene
}

fn room_grid() -> Grid {
    Grid::around(room().bounds(), 64, Extent::Cube).unwrap()
}

fn image(name: &str) -> Image {
    exr::ExrFile::open(fixture(name).as_ref()).unwrap().read_all().unwrap().remove(0)
}

#[test]
fn results_match_the_goldens() {
    let scratch = Scratch::new();
    render(&scratch, [&[], &[]]);
    let update = std::env::var_os("PROXYOCC_UPDATE_GOLDENS").map(|_| "--update");
    scratch.exits(0, &[&["diff", "out", &fixture("goldens")], update.as_slice()].concat());
}

#[test]
fn small_changes_fail_every_golden() {
    let scratch = Scratch::new();
    render(&scratch, [&["--fade", "3"], &["--resolution", "65"]]);
    for name in ["multiplier.exr", "sphere.exr", "traced.exr", "slice.exr", "probes.json"] {
        scratch.exits(1, &["diff", &format!("out/{name}"), &fixture(&format!("goldens/{name}"))]);
    }
}

#[test]
fn the_golden_images_agree_with_their_oracles() {
    for (name, folder, mask) in [
        ("multiplier", "engine", "compare"),
        ("sphere", "blender-new", "compare"),
        ("traced", "blender-new", "compare_traced"),
    ] {
        let (golden, oracle) = (
            image(&format!("goldens/{name}.exr")),
            image(&format!("captures/{folder}/expected.exr")),
        );
        let [found, expected, mask] =
            [golden.channel("Y"), oracle.channel(name), oracle.channel(mask)].map(Option::unwrap);
        let counted = (0..mask.len()).filter(|&i| mask.get(i) == 1.0 && expected.get(i) < 0.99);
        let errors: Vec<_> = counted.map(|i| found.get(i) - expected.get(i)).collect();
        let mean = |of: fn(&f32) -> f32| errors.iter().map(of).sum::<f32>() / errors.len() as f32;
        let (rmse, bias) = (mean(|error| error * error).sqrt(), mean(|error| *error));
        println!("{name}: RMSE {rmse}, bias {bias}");
        assert!(
            errors.len() > 1000 && rmse < 0.005 && bias.abs() < 0.001,
            "{name}: {rmse}, {bias}"
        );
    }
}

#[test]
fn the_golden_slice_and_probes_agree_with_brute_force() {
    let (faces, grid) = (triangles(&room()), room_grid());
    let slice = image("goldens/slice.exr").channels.remove(0).samples;
    for index in 0..64 * 64 {
        let centre = grid.centre(SLICE + UVec3::new(index % 64, 63 - index / 64, 0));
        assert!(
            (f64::from(slice.get(index as usize)) - distance(centre, &faces)).abs()
                < 0.001 * grid.voxel
        );
    }
    let [queries, results] = ["meshes/room-queries.json", "goldens/probes.json"]
        .map(|name| json::read::<Value>(fixture(name).as_ref()).unwrap());
    for (index, point) in serde_json::from_value::<Vec<DVec3>>(queries["points"].clone())
        .unwrap()
        .into_iter()
        .enumerate()
    {
        assert!(
            (results["points"][index]["distance"].as_f64().unwrap() - distance(point, &faces))
                .abs()
                < 0.25 * grid.voxel
        );
    }
    // The first ray and segment meet the floor two units down; the others meet nothing.
    assert!((results["rays"][0]["distance"].as_f64().unwrap() - 2.0).abs() < 0.5 * grid.voxel);
    let verdicts = [
        &results["rays"][1]["hit"],
        &results["segments"][0]["occluded"],
        &results["segments"][1]["occluded"],
    ];
    assert_eq!(verdicts, [false, true, false]);
}
