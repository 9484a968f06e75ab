//! Instances in GPU memory, in the space of one grid.

use super::held::{BLOCK, blocks};
use super::meshes::{GpuMeshes, anchor};
use crate::gpu::Gpu;
use crate::model::{Grid, Instance, Mesh, Scene};
use crate::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DVec3};
use rayon::prelude::*;

/// A corner this many voxels from the grid would overflow the passes' squares.
const FARTHEST: f64 = 1e9;

/// As in `scene.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Placed {
    grid_from_mesh: [[f32; 4]; 3],
    first_triangle: u32,
    first_index: u32,
    first_position: u32,
    is_mirrored: u32,
}

/// A scene in the space of one grid, as `scene.wgsl` binds it.
#[derive(Clone)]
pub(super) struct GridScene {
    pub buffers: [wgpu::Buffer; 3],
    pub instances: u32,
    pub triangles: u32,
}

/// A [`GridScene`] that can follow its instances as they move.
pub(super) struct GpuInstances {
    pub bound: GridScene,
    rows: Vec<Placed>,
}

impl GpuInstances {
    /// Numbers the instances of a scene whose meshes are held. Every block has yet to be uploaded.
    pub fn new(gpu: &Gpu, meshes: &GpuMeshes, scene: &Scene) -> Self {
        let starts: Vec<_> = scene.meshes.iter().map(|mesh| meshes.starts(mesh)).collect();
        let mut triangles = 0;
        let number = |instance: &Instance| {
            let [first_index, first_position] = starts[instance.mesh].map(|start| 3 * start as u32);
            let placed = Placed {
                first_triangle: triangles,
                first_index,
                first_position,
                ..Placed::zeroed()
            };
            triangles += scene.meshes[instance.mesh].triangles().len() as u32;
            placed
        };
        let rows: Vec<_> = scene.instances.iter().map(number).collect();
        let [indices, positions] = meshes.buffers.clone();
        let buffers = [gpu.storage::<u32>("no instance", &[]), indices, positions];
        Self { bound: GridScene { buffers, instances: rows.len() as u32, triangles }, rows }
    }

    /// Uploads the transforms of the blocks that are `stale`, and counts their bytes.
    ///
    /// They go into a new buffer, since a build that is not yet submitted may hold the old one.
    pub fn upload(&mut self, gpu: &Gpu, scene: &Scene, stale: &[bool], grid: &Grid) -> Result<u64> {
        if !stale.contains(&true) {
            return Ok(0);
        }
        let pairs = self.rows.par_chunks_mut(BLOCK).zip(blocks(&scene.instances));
        pairs.zip(stale).filter(|block| *block.1).try_for_each(|((rows, instances), _)| {
            rows.iter_mut().zip(instances).try_for_each(|(row, instance)| {
                row.transform(&scene.meshes[instance.mesh], &instance.world_from_mesh, grid)
            })
        })?;
        let bytes: &[u8] = bytemuck::cast_slice(&self.rows);
        let buffer = gpu.buffer("instances", bytes.len() as u64, wgpu::BufferUsages::STORAGE);
        let (mut start, mut uploaded, mut kept) = (0, 0, Vec::new());
        for run in stale.chunk_by(PartialEq::eq) {
            let length = (run.len() * BLOCK * size_of::<Placed>()).min(bytes.len() - start);
            if run[0] {
                gpu.queue().write_buffer(&buffer, start as u64, &bytes[start..][..length]);
                uploaded += length as u64;
            } else {
                kept.push((start as u64, length as u64));
            }
            start += length;
        }
        if !kept.is_empty() {
            gpu.start(|recorder| {
                let (encoder, old) = (recorder.encoder(), &self.bound.buffers[0]);
                for (start, length) in kept {
                    encoder.copy_buffer_to_buffer(old, start, &buffer, start, length);
                }
                Ok(())
            })?;
        }
        self.bound.buffers[0] = buffer;
        Ok(uploaded)
    }
}

impl Placed {
    /// Composes the transform in f64, so that a far origin costs no precision.
    fn transform(&mut self, mesh: &Mesh, world_from_mesh: &DAffine3, grid: &Grid) -> Result<()> {
        let offset =
            (world_from_mesh.transform_point3(anchor(mesh)) - grid.origin) / grid.voxel - 0.5;
        let (linear, size) = (world_from_mesh.matrix3 * grid.voxel.recip(), mesh.bounds().size());
        ensure!(
            (offset.abs() + linear.abs() * size).cmplt(DVec3::splat(FARTHEST)).all(),
            "some geometry reaches about {FARTHEST:e} voxels from the grid; remove it or widen the bounds"
        );
        ensure!(
            linear.as_mat3().is_finite() && size.as_vec3().is_finite(),
            "a mesh or its scale is beyond what 32-bit floats hold; apply the scale to its vertices"
        );
        self.grid_from_mesh =
            [0, 1, 2].map(|axis| linear.row(axis).extend(offset[axis]).as_vec4().into());
        self.is_mirrored = (linear.determinant() < 0.0).into();
        Ok(())
    }
}

#[test]
fn layout_matches_the_shader() {
    crate::gpu::shaders::assert_layout!(
        "proxy_voxelize",
        Placed { grid_from_mesh, first_triangle, first_index, first_position, is_mirrored }
    );
}
