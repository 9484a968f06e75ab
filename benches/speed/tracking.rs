//! What following a scene costs.

use crate::measure::{header, median, on_gpu, row, time};
use crate::scenes;
use proxyocc::field::{FieldBuilder, GpuField};
use proxyocc::model::FieldSettings;
use proxyocc::proxy::{ProxySettings, SceneProxy};
use proxyocc::{Result, gpu::Gpu};
use std::time::Instant;

fn on_the_clock(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let run = || {
        let started = Instant::now();
        work().map(|()| (started.elapsed().as_secs_f64() * 1e3, ()))
    };
    median(run).map(|run| run.0)
}

pub fn table(gpu: &Gpu) -> Result<()> {
    header(&[
        "Instances",
        "`maintain`, still",
        "Refresh and wait, 128³",
        "Build and wait",
        "The build's passes",
    ]);
    for count in [100, 10_000, 100_000].into_iter().take(if gpu.is_software() { 2 } else { 3 }) {
        let mut scene = scenes::instances(count)?;
        let field = FieldSettings { resolution: 128, ..Default::default() };
        let proxy = SceneProxy::new(gpu, ProxySettings { field, ..Default::default() })?;
        proxy.build(&scene)?;
        proxy.track();
        let mut now = 0.0;
        let still = on_the_clock(|| proxy.maintain(&scene, now).map(drop))?;
        let mut step = 2.0 * proxy.grid().expect("it was built").voxel;
        let refresh = on_the_clock(|| {
            (now, step) = (now + 1.0, -step);
            scene.instances[1].world_from_mesh.translation.x += step;
            proxy.catch_up(&scene, now).map(drop)
        })?;
        let (mut builder, target) = (
            FieldBuilder::new(gpu),
            GpuField::new(gpu, proxy.field().expect("it was built").info)?,
        );
        let build = on_the_clock(|| {
            builder
                .set_scene(&scene)
                .and_then(|_| gpu.run(|recorder| builder.record(recorder, &target)))
        })?;
        let passes = on_gpu(gpu, |recorder| builder.record(recorder, &target))?;
        row(&[
            &count.to_string(),
            &format!("{:.1} µs", still * 1e3),
            &time(refresh),
            &time(build),
            &time(passes),
        ]);
    }
    Ok(())
}
