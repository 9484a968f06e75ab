//! An engine's frame loop: its own device, its own compute pass, and a tracked scene proxy.
//!
//! A roof slides over a floor. Each frame the pass asks whether one spot is in its shadow.
//! Run it with `cargo run --release --example own_pass`.

use proxyocc::glam::{DAffine3, DVec3, Vec4};
use proxyocc::gpu::{Gpu, Kernel, Recorder, adapters};
use proxyocc::model::{Instance, Mesh, Scene};
use proxyocc::proxy::{ProxySettings, SceneProxy};
use proxyocc::wgpu;

const LAMP: Vec4 = Vec4::new(0.0, 10.0, 0.0, 0.0);
const SPOT: Vec4 = Vec4::new(0.0, 0.5, 0.0, 0.0);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Any device will do: the default limits are enough, and no feature is needed.
    let adapter = adapters(&[])?.remove(0);
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let gpu = Gpu::from_device(device.clone(), queue.clone());

    let square = [[-1.0, -1.0], [-1.0, 1.0], [1.0, 1.0], [1.0, -1.0]];
    let corners = square.map(|[x, z]| DVec3::new(x, 0.0, z)).into();
    let mut scene = Scene::from(Mesh::new(corners, vec![[0, 1, 2], [0, 2, 3]])?);
    scene.instances[0].world_from_mesh = DAffine3::from_scale(DVec3::splat(5.0));
    scene.instances.push(Instance::new(0, DAffine3::IDENTITY));

    let proxy = SceneProxy::new(&gpu, ProxySettings::default())?;
    let _claim = proxy.claim();
    let kernel = Kernel::new(&gpu, "own pass", include_str!("own_pass.wgsl"))?;
    let points = gpu.storage("points", &[SPOT]);
    let readings = gpu.buffer("readings", 32, wgpu::BufferUsages::STORAGE);

    for frame in 0..=120 {
        let time = f64::from(frame) / 60.0;
        scene.instances[1].world_from_mesh.translation = DVec3::new(4.0 * time - 4.0, 2.0, 0.0);
        proxy.maintain(&scene, time)?;

        // Until the first field lands, there is nothing to read.
        let Some(field) = proxy.field() else {
            gpu.wait(None)?;
            continue;
        };
        let [origin_voxel, dims] = field.grid_params(DVec3::ZERO);
        let params = gpu.uniform("params", &[origin_voxel, dims, LAMP.into()]);
        let mut encoder = device.create_command_encoder(&Default::default());
        Recorder::new(&gpu, &mut encoder).dispatch(
            &kernel,
            &[&params, &field.texture, &points, &readings],
            [1, 1, 1],
        );
        queue.submit([encoder.finish()]);

        // An engine would keep the result on the GPU. Reading it back makes this loop wait.
        let [_, _, _, distance, drop, shadow] = gpu.read_buffer::<[f32; 6]>(&readings, 1)?[0];
        if frame % 10 == 0 {
            let light = if shadow > 0.0 { "in shadow" } else { "lit" };
            println!("{time:.2} s: {distance:.2} from a surface, {drop:.2} above ground, {light}");
        }
    }
    let stats = proxy.tracking_stats();
    println!("{} ticks started {} builds", stats.ticks, stats.builds);
    Ok(())
}
