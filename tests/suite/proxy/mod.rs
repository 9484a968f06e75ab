//! Reading fields, tracking scenes, and the `sdf` commands.

mod commands;
mod own_pass;
mod pictures;
mod points;
mod rays;
mod track_command;
mod tracker;

use crate::field::oracle::{self, Corners};
use crate::support::gpu::gpu;
use proxyocc::field::{GpuField, read};
use proxyocc::glam::{DVec3, UVec3};
use proxyocc::model::query::{Answers, Queries};
use proxyocc::model::{Field, FieldInfo, Grid};
use serde_json::{Value, json};

/// A field that holds `distance` of each voxel's centre.
fn tabulate(grid: Grid, signed: bool, distance: impl Fn(DVec3) -> f64) -> Field {
    let [nx, ny, nz] = grid.dims.to_array();
    let voxels = (0..nz).flat_map(|z| (0..ny).flat_map(move |y| (0..nx).map(move |x| [x, y, z])));
    let values = voxels.map(|voxel| distance(grid.centre(voxel.into())) as f32).collect();
    Field { info: FieldInfo { grid, signed, exact: true }, values }
}

/// The true field of some triangles.
fn field_of(grid: Grid, triangles: &[Corners]) -> Field {
    tabulate(grid, false, |p| oracle::distance(p, triangles))
}

/// A grid of unit voxels from `-half` to `half`.
fn unit_grid(half: u32) -> Grid {
    Grid { origin: DVec3::splat(-f64::from(half)), voxel: 1.0, dims: UVec3::splat(2 * half) }
}

fn ask(field: &Field, queries: &Queries) -> Answers {
    read::probe(gpu(), &GpuField::upload(gpu(), field).unwrap(), queries).unwrap()
}

/// The signed distance to a box.
fn box_distance(p: DVec3, centre: DVec3, half: DVec3) -> f64 {
    let gap = (p - centre).abs() - half;
    gap.max(DVec3::ZERO).length() + gap.max_element().min(0.0)
}

fn mesh_json(triangles: &[Corners]) -> Value {
    let indices: Vec<_> = (0..triangles.len()).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
    json!({ "positions": triangles.concat(), "triangles": indices })
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}
