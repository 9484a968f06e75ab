//! Stored fields, whose errors are measured in voxels.

use super::{diff, fails};
use crate::support::run::Scratch;
use proxyocc::formats::field;
use proxyocc::glam::{DVec3, UVec3};
use proxyocc::model::{Field, FieldInfo, Grid};
use serde_json::json;

const FILES: [&str; 2] = ["actual.ktx2", "golden.ktx2"];

/// Saves the distance to a wall, with `error` voxels added at voxel 3,5,7.
fn save(scratch: &Scratch, name: &str, voxel: f64, error: f64, edit: fn(&mut FieldInfo)) {
    let grid = Grid { origin: DVec3::ZERO, voxel, dims: UVec3::new(8, 9, 10) };
    let wrong = grid.index(UVec3::new(3, 5, 7));
    let value = |at| ((at % 8) as f64 + 0.5 + if at == wrong { error } else { 0.0 }) * voxel;
    let values = (0..grid.voxel_count()).map(|at| value(at) as f32).collect();
    let mut info = FieldInfo { grid, signed: false, exact: false };
    edit(&mut info);
    field::write(&scratch.path(name), &Field { info, values }, false).unwrap();
}

#[test]
fn the_verdict_does_not_depend_on_the_scene_units() {
    let scratch = Scratch::new();
    for voxel in [1e-6, 1.0, 1e4] {
        save(&scratch, "golden.ktx2", voxel, 0.0, |_| {});
        save(&scratch, "actual.ktx2", voxel, 0.001, |_| {});
        diff(&scratch, 0, &FILES);
        save(&scratch, "actual.ktx2", voxel, 2.0, |_| {});
        let summary = diff(&scratch, 1, &[&FILES[..], &["--report", "report"]].concat());
        let stats = &summary["files"][0]["stats"];
        assert!((stats["max_error"].as_f64().unwrap() - 2.0).abs() < 1e-5, "{stats}");
        assert_eq!(stats["worst"]["position"], json!([3, 5, 7]));
        let slice = image::open(scratch.path("report/heat/actual.ktx2.heat.png")).unwrap();
        assert_eq!((slice.width(), slice.height()), (8, 9));
        assert_ne!(slice.into_rgb8()[(3, 5)].0, [0; 3]);
    }
}

#[test]
fn another_grid_or_sign_fails() {
    let scratch = Scratch::new();
    save(&scratch, "golden.ktx2", 1.0, 0.0, |_| {});
    let changed = |edit, reason| {
        save(&scratch, "actual.ktx2", 1.0, 0.0, edit);
        fails(&scratch, &FILES, reason);
    };
    changed(|info| info.grid.origin.y = 0.01, "the grid is");
    changed(|info| info.grid.voxel = 1.01, "the grid is");
    changed(|info| info.grid.dims = UVec3::new(8, 10, 9), "the grid is");
    changed(|info| info.signed = true, "the distance is signed");
}

#[test]
fn an_array_and_its_grid_are_one_field() {
    let scratch = Scratch::new();
    save(&scratch, "out/wall.npy", 0.5, 0.0, |_| {});
    assert_eq!(diff(&scratch, 0, &["out", "gold", "--update"])["counts"]["updated"], 1);
    assert_eq!(diff(&scratch, 0, &["out", "gold"])["files"][0]["kind"], "field");
    save(&scratch, "wall.ktx2", 0.5, 0.0, |_| {});
    diff(&scratch, 0, &["wall.ktx2", "gold/wall.npy"]);
    save(&scratch, "out/wall.npy", 0.5, 0.0, |info| info.grid.origin.x = 1.0);
    fails(&scratch, &["out", "gold"], "the grid is");
}
