//! Files for the whole commands to read.

use crate::stage::Stage;
use half::f16;
use proxyocc::Result;
use proxyocc::formats::{capsules, exr, file, json};
use proxyocc::model::{Geometry, Image, Mesh, Samples};
use serde_json::json;
use std::io::Write;
use std::path::Path;

const STAGE: Stage = Stage::CLOSE_UP;

pub fn camera(path: &Path) -> Result<()> {
    let (eye, target) = (STAGE.eye, STAGE.target);
    json::write(
        path,
        &json!({"position": eye, "target": target, "up": [0, 1, 0], "vertical_fov_degrees": 60, "depth": "planar"}),
    )
}

pub fn figures(path: &Path, count: usize) -> Result<()> {
    capsules::write(path, &STAGE.capsules(count))
}

/// A ZIP capture with float depth, and half colour, normals and albedo. The colour has render noise.
pub fn capture(path: &Path, width: usize, height: usize) -> Result<()> {
    let frame = STAGE.render(width, height, &STAGE.capsules(16));
    let Geometry::Depth { depth, .. } = frame.geometry else { unreachable!("stages have depth") };
    let halves = |plane: &Samples, noise: f32| {
        let grain = |index: usize| {
            ((index as u64).pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as f32 / 255.0
        };
        Samples::F16(
            (0..plane.len())
                .map(|index| f16::from_f32(plane.get(index) * (1.0 + noise * grain(index))))
                .collect(),
        )
    };
    let color = frame.color.expect("stages have colour");
    let planes = ["R", "G", "B"].into_iter().zip(color.iter().map(|plane| halves(plane, 0.03)));
    let planes = planes.chain(
        ["albedo.R", "albedo.G", "albedo.B"]
            .into_iter()
            .zip(color.iter().map(|plane| halves(plane, 0.0))),
    );
    let planes = planes.chain(
        ["N.X", "N.Y", "N.Z"].into_iter().zip(frame.normals.iter().map(|plane| halves(plane, 0.0))),
    );
    exr::write(path, &Image::new(frame.windows, planes.chain([("Z", depth)])))
}

pub fn obj(path: &Path, mesh: &Mesh) -> Result<()> {
    file::write_atomic(path, |out| {
        mesh.positions()
            .iter()
            .try_for_each(|p| writeln!(out, "v {:.6} {:.6} {:.6}", p.x, p.y, p.z))?;
        Ok(mesh
            .triangles()
            .iter()
            .try_for_each(|[a, b, c]| writeln!(out, "f {} {} {}", a + 1, b + 1, c + 1))?)
    })
}

/// As many points as rays, within 1.5 of the origin.
pub fn queries(path: &Path, each: u32) -> Result<()> {
    let point = |index: u32| {
        [0.819_172_513, 0.671_043_607, 0.549_700_478]
            .map(|step| ((step * f64::from(index)).fract() * 3e4 - 1.5e4).round() / 1e4)
    };
    let points: Vec<_> = (0..each).map(point).collect();
    let rays: Vec<_> = (0..each)
        .map(|index| json!({"origin": point(index), "direction": point(index + 7)}))
        .collect();
    file::write_bytes(path, json!({"points": points, "rays": rays}).to_string().as_bytes())
}
