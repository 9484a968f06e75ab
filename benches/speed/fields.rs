//! Field builds beside the literal passes and CuPy, with the scene already on the GPU.

use crate::measure::{header, numbers, on_gpu, peers, row, time, versus};
use crate::scenes::{self, APARTMENT, BUNNY};
use proxyocc::field::{FieldBuilder, GpuField};
use proxyocc::gpu::{Gpu, Kernel};
use proxyocc::model::{Extent, Field, FieldInfo, Grid, Scene};
use proxyocc::{Result, formats, wgpu::BufferUsages};
use rayon::prelude::*;

fn ours(gpu: &Gpu, scene: &Scene, info: FieldInfo) -> Result<(f64, GpuField)> {
    let (mut builder, field) = (FieldBuilder::new(gpu), GpuField::new(gpu, info)?);
    builder.set_scene(scene)?;
    Ok((on_gpu(gpu, |recorder| builder.record(recorder, &field))?, field))
}

fn literal(gpu: &Gpu, scene: &Scene, grid: Grid) -> Result<f64> {
    let stage = |stage| {
        Kernel::new(
            gpu,
            "literal",
            &format!("const STAGE = {stage};\n{}", include_str!("literal_field.wgsl")),
        )
    };
    let [mark, seed, flood, resolve] = [stage(0)?, stage(1)?, stage(2)?, stage(3)?];
    let triangles = scene.instances.par_iter().flat_map(|instance| scene.triangles_of(instance));
    let corners: Vec<_> = triangles
        .map(|corners| corners.map(|p| ((p - grid.origin) / grid.voxel).as_vec3()))
        .collect();
    let (input, count, side) =
        (gpu.storage("corners", &corners), corners.len() as u32, grid.dims.x);
    let [marks, mut from, mut to] =
        [(); 3].map(|()| gpu.buffer("grid", grid.memory_bytes(), BufferUsages::STORAGE));
    let job = |jump: u32| gpu.uniform("job", &[side, jump, count]);
    on_gpu(gpu, |recorder| {
        let groups = [side / 64, side, side];
        recorder.dispatch(&mark, &[&job(0), &input, &marks], [count.div_ceil(64), 1, 1]);
        recorder.dispatch(&seed, &[&job(0), &marks, &from], groups);
        for bits in (0..side.ilog2()).rev() {
            recorder.dispatch(&flood, &[&job(1 << bits), &from, &to], groups);
            std::mem::swap(&mut from, &mut to);
        }
        recorder.dispatch(&resolve, &[&job(0), &from, &to], groups);
        Ok(())
    })
}

/// CuPy's transform of the voxels that the surface touches.
fn cupy(field: &Field) -> Result<Option<f64>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("field.npy");
    formats::field::write(&path, field, false)?;
    let arguments = ["cupy", &path.to_string_lossy(), &field.info.grid.voxel.to_string()];
    Ok(numbers(peers(&arguments)).map(|numbers| numbers[0]))
}

type Case = (&'static str, Option<Scene>, &'static [u32]);

/// Each scene at each resolution; on a software adapter, at 128 only.
fn for_each(
    gpu: &Gpu,
    cases: Vec<Case>,
    run: impl Fn(&str, &Scene, FieldInfo) -> Result<()>,
) -> Result<()> {
    for (name, scene, resolutions) in cases {
        let Some(scene) = scene else { continue };
        for &resolution in if gpu.is_software() { &[128] } else { resolutions } {
            let grid = Grid::around(scene.bounds(), resolution, Extent::Cube)?;
            run(name, &scene, FieldInfo { grid, exact: false, signed: false })?;
        }
    }
    Ok(())
}

pub fn default_table(gpu: &Gpu) -> Result<()> {
    header(&["Scene", "Grid", "Ours", "CuPy", "Literal", "Largest error", "Mean error"]);
    let cases: Vec<Case> = vec![
        ("bunny", scenes::sample(BUNNY)?, &[64, 128, 256, 512, 1024]),
        ("apartment", scenes::sample(APARTMENT)?, &[128, 256, 512]),
        ("one triangle", Some(scenes::one_triangle()?), &[256]),
        ("bunny on a floor", scenes::sample(BUNNY)?.map(scenes::on_a_floor).transpose()?, &[256]),
        ("200,000 triangles", Some(scenes::ring(200_000)?.into()), &[256]),
        ("2,000,000 triangles", Some(scenes::ring(2_000_000)?.into()), &[256]),
        ("10,000 instances", Some(scenes::instances(10_000)?), &[256]),
    ];
    for_each(gpu, cases, |name, scene, info| {
        let (spent, field) = ours(gpu, scene, info)?;
        let (grid, field) = (info.grid, field.download(gpu)?);
        let has_baselines = grid.dims.x <= 512;
        let cupy = if has_baselines && name == "bunny" { cupy(&field)? } else { None };
        let literal = has_baselines.then(|| literal(gpu, scene, grid)).transpose()?;
        let (mut builder, exact) =
            (FieldBuilder::new(gpu), GpuField::new(gpu, FieldInfo { exact: true, ..info })?);
        builder.set_scene(scene)?;
        gpu.run(|recorder| builder.record(recorder, &exact))?;
        let exact = exact.download(gpu)?.values;
        let errors = || {
            field.values.par_iter().zip(&exact).map(|(a, b)| f64::from((a - b).abs()) / grid.voxel)
        };
        let (worst, mean) =
            (errors().reduce(|| 0.0, f64::max), errors().sum::<f64>() / exact.len() as f64);
        let (size, worst, mean) =
            (format!("{}³", grid.dims.x), format!("{worst:.2}"), format!("{mean:.3}"));
        row(&[
            name,
            &size,
            &time(spent),
            &versus(cupy, spent),
            &versus(literal, spent),
            &worst,
            &mean,
        ]);
        Ok(())
    })
}

pub fn exact_table(gpu: &Gpu) -> Result<()> {
    header(&["Scene", "Grid", "`--exact`", "`--exact --signed`", "`--signed`"]);
    let mut cases: Vec<Case> = vec![
        ("bunny", scenes::sample(BUNNY)?, &[128, 256, 512]),
        ("apartment", scenes::sample(APARTMENT)?, &[128, 256, 512]),
    ];
    if !gpu.is_software() {
        cases.push(("2,000,000 triangles", Some(scenes::ring(2_000_000)?.into()), &[256]));
        cases.push(("10,000 instances", Some(scenes::instances(10_000)?), &[256]));
        cases.push(("sphere of 1,000,000 triangles", Some(scenes::sphere()?), &[128]));
    }
    for_each(gpu, cases, |name, scene, info| {
        let run = |exact, signed| {
            ours(gpu, scene, FieldInfo { exact, signed, ..info }).map(|run| time(run.0))
        };
        row(&[
            name,
            &format!("{}³", info.grid.dims.x),
            &run(true, false)?,
            &run(true, true)?,
            &run(false, true)?,
        ]);
        Ok(())
    })
}
