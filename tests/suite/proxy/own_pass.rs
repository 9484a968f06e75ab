//! A caller's pass that includes the public module, against `sdf probe`.

use super::mesh_json;
use crate::field::shapes;
use crate::support::{gpu::gpu, random::Random, run::Scratch};
use proxyocc::field::GpuField;
use proxyocc::formats::field;
use proxyocc::glam::{DVec3, Vec3};
use proxyocc::gpu::Kernel;
use proxyocc::wgpu::BufferUsages;
use serde_json::json;

#[test]
fn the_example_pass_and_sdf_probe_give_the_same_answers() {
    let scratch = Scratch::new();
    scratch.write("soup.json", mesh_json(&shapes::soup(8, 90)).to_string());
    scratch.exits(0, &["sdf", "build", "soup.json", "-o", "soup.ktx2", "--resolution", "40"]);
    scratch.exits(0, &["shaders", "modules"]);
    let module = std::fs::read_to_string(scratch.path("modules/scene_proxy.wgsl")).unwrap();
    let example = include_str!("../../../examples/own_pass.wgsl");
    let source = example.replace("#include \"scene_proxy\"", &module);

    let (mut random, lamp) = (Random(8), DVec3::new(0.2, 3.0, 0.1));
    let points: Vec<_> = (0..1024).map(|_| random.point(1.7)).collect();
    let ray = |p: &DVec3| json!({ "origin": p, "direction": [0, -1, 0], "max_distance": 50 });
    let rays: Vec<_> = points.iter().map(ray).collect();
    let segments: Vec<_> = points.iter().map(|p| json!({ "a": p, "b": lamp })).collect();
    let queries = json!({ "points": points, "rays": rays, "segments": segments });
    scratch.write("queries.json", queries.to_string());
    let results = scratch.json(&["sdf", "probe", "soup.ktx2", "queries.json"]);

    let gpu = gpu();
    let field = GpuField::upload(gpu, &field::read(&scratch.path("soup.ktx2")).unwrap()).unwrap();
    let pack = |point: &DVec3| point.as_vec3().extend(0.0).to_array();
    let [origin_voxel, dims] = field.grid_params(DVec3::ZERO);
    let params = gpu.uniform("params", &[origin_voxel, dims, pack(&lamp)]);
    let points = gpu.storage("points", &points.iter().map(pack).collect::<Vec<_>>());
    let readings = gpu.buffer("readings", 32 * 1024, BufferUsages::STORAGE);
    let kernel = Kernel::new(gpu, "own pass", &source).unwrap();
    gpu.run(|recorder| {
        recorder.dispatch(&kernel, &[&params, &field.texture, &points, &readings], [16, 1, 1]);
        Ok(())
    })
    .unwrap();

    let readings: Vec<[f32; 8]> = gpu.read_buffer(&readings, 1024).unwrap();
    for (i, &[x, y, z, distance, drop, shadow, ..]) in readings.iter().enumerate() {
        let (point, ray) = (&results["points"][i], &results["rays"][i]);
        let normal: Vec3 = serde_json::from_value(point["normal"].clone()).unwrap();
        assert!(normal.abs_diff_eq(Vec3::new(x, y, z), 1e-3), "{point}");
        assert!((point["distance"].as_f64().unwrap() - f64::from(distance)).abs() < 1e-5);
        assert!((ray["distance"].as_f64().unwrap_or(-1.0) - f64::from(drop)).abs() < 1e-4, "{ray}");
        assert_eq!(results["segments"][i]["occluded"], shadow > 0.0);
    }
    for count in ["hits", "occluded"] {
        assert!((50..950).contains(&results["counts"][count].as_u64().unwrap()));
    }
}
