//! What following a scene costs.

use crate::measure::{header, median, on_gpu, row, time};
use crate::scenes;
use proxyocc::field::{FieldBuilder, GpuField};
use proxyocc::model::{FieldSettings, Scene};
use proxyocc::proxy::{ProxySettings, SceneProxy};
use proxyocc::{Result, gpu::Gpu};
use std::time::Instant;

const COUNTS: [u32; 3] = [100, 10_000, 100_000];

fn on_the_clock<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let started = Instant::now();
    work().map(|result| (started.elapsed().as_secs_f64() * 1e3, result))
}

/// A scene that a proxy follows.
struct Stage {
    scene: Scene,
    proxy: SceneProxy,
    now: f64,
    step: f64,
}

impl Stage {
    fn new(gpu: &Gpu, scene: Scene) -> Result<Self> {
        let field = FieldSettings { resolution: 128, ..Default::default() };
        let proxy = SceneProxy::new(gpu, ProxySettings { field, ..Default::default() })?;
        proxy.build(&scene)?;
        proxy.track();
        let step = 2.0 * proxy.grid().expect("it was built").voxel;
        Ok(Self { scene, proxy, now: 0.0, step })
    }

    /// Moves this many instances by two voxels, back and forth in turn.
    fn shift(&mut self, count: u32) {
        (self.now, self.step) = (self.now + 1.0, -self.step);
        for instance in &mut self.scene.instances[..count as usize] {
            instance.world_from_mesh.translation.x += self.step;
        }
        self.proxy.touch(0..count as usize);
    }
}

pub fn table(gpu: &Gpu) -> Result<()> {
    on_the_host(gpu)?;
    println!();
    header(&["Instances", "Refresh and wait, 128³", "The passes and wait", "The passes"]);
    for count in COUNTS.into_iter().take(if gpu.is_software() { 2 } else { 3 }) {
        let mut stage = Stage::new(gpu, scenes::instances(count)?)?;
        let (refresh, _) = median(|| {
            stage.shift(1);
            on_the_clock(|| stage.proxy.catch_up(&stage.scene, stage.now))
        })?;
        let target = GpuField::new(gpu, stage.proxy.field().expect("it was built").info)?;
        let mut builder = FieldBuilder::new(gpu);
        builder.set_scene(&stage.scene)?;
        let (build, ()) =
            median(|| on_the_clock(|| gpu.run(|recorder| builder.record(recorder, &target))))?;
        let passes = on_gpu(gpu, |recorder| builder.record(recorder, &target))?;
        row(&[&count.to_string(), &time(refresh), &time(build), &time(passes)]);
    }
    Ok(())
}

/// How long `maintain` holds its caller up.
fn on_the_host(gpu: &Gpu) -> Result<()> {
    header(&["Instances", "`maintain`, still", "One has moved", "All have moved"]);
    for count in COUNTS {
        // A light mesh shortens the waits between the calls.
        let scene = Scene { meshes: vec![scenes::ring(20)?.into()], ..scenes::instances(count)? };
        let mut stage = Stage::new(gpu, scene)?;
        let mut maintain = |moved: u32| {
            let run = || {
                if moved > 0 {
                    stage.shift(moved);
                }
                let (spent, tick) = on_the_clock(|| stage.proxy.maintain(&stage.scene, stage.now))?;
                assert_eq!(tick.decision.starts_build(), moved > 0);
                gpu.wait(None).map(|()| (spent, ()))
            };
            median(run).map(|run| run.0)
        };
        let still = format!("{:.1} µs", maintain(0)? * 1e3);
        row(&[&count.to_string(), &still, &time(maintain(1)?), &time(maintain(count)?)]);
    }
    Ok(())
}
