//! A scene in GPU memory: each mesh once, and a transform for each instance.

use crate::gpu::Gpu;
use crate::model::{Grid, Instance, Mesh, Scene};
use crate::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DVec3, Vec3};
use rayon::prelude::*;
use std::collections::HashMap;
use std::sync::Arc;

/// What a change of scene sends to the GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Uploaded {
    /// The vertices and indices of meshes that were not there yet.
    pub mesh_bytes: u64,
    /// The instances.
    pub transform_bytes: u64,
}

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

/// The bytes of a triangle's indices, and of a vertex.
const ITEM_BYTES: u64 = 12;
/// A corner this many voxels from the grid would overflow the passes' squares.
const FARTHEST: f64 = 1e9;

/// Where a mesh lies in the two buffers, in triangles and in vertices.
struct Stored {
    mesh: Arc<Mesh>,
    starts: [u64; 2],
}

impl Stored {
    fn lengths(&self) -> [u64; 2] {
        [self.mesh.triangles().len() as u64, self.mesh.positions().len() as u64]
    }
}

pub(super) struct GpuMeshes {
    /// By the address of the mesh, which the `Arc` inside keeps from being reused.
    stored: HashMap<usize, Stored>,
    /// The indices and the positions.
    buffers: [wgpu::Buffer; 2],
}

/// A scene in the space of one grid, as `scene.wgsl` binds it.
#[derive(Clone)]
pub(super) struct GridScene {
    pub buffers: [wgpu::Buffer; 3],
    pub instances: u32,
    pub triangles: u32,
}

fn address(mesh: &Arc<Mesh>) -> usize {
    Arc::as_ptr(mesh).addr()
}

/// The point that a mesh's stored vertices count from: the nearest of its box to its own origin.
fn anchor(mesh: &Mesh) -> DVec3 {
    DVec3::ZERO.clamp(mesh.bounds().min, mesh.bounds().max)
}

impl GpuMeshes {
    pub fn new(gpu: &Gpu) -> Self {
        let buffers = [(); 2].map(|()| gpu.storage::<u32>("no mesh", &[]));
        Self { stored: HashMap::new(), buffers }
    }

    /// Uploads the meshes that are not there yet.
    pub fn hold(&mut self, gpu: &Gpu, scene: &Scene) -> Result<Uploaded> {
        let is_stored = scene.meshes.iter().all(|mesh| self.stored.contains_key(&address(mesh)));
        let mesh_bytes = if is_stored { 0 } else { self.store(gpu, &scene.meshes)? };
        Ok(Uploaded {
            mesh_bytes,
            transform_bytes: (scene.instances.len() * size_of::<Placed>()) as u64,
        })
    }

    /// Makes new buffers: first the new meshes in one upload, then the others, copied on the GPU.
    fn store(&mut self, gpu: &Gpu, meshes: &[Arc<Mesh>]) -> Result<u64> {
        let (kept, new): (Vec<_>, Vec<_>) =
            meshes.iter().partition(|mesh| self.stored.contains_key(&address(mesh)));
        let mut stored = HashMap::new();
        let mut ends = [0; 2];
        let mut fresh = Vec::new();
        for (index, &mesh) in new.iter().chain(&kept).enumerate() {
            stored.entry(address(mesh)).or_insert_with(|| {
                let entry = Stored { mesh: mesh.clone(), starts: ends };
                ends = [0, 1].map(|which| ends[which] + entry.lengths()[which]);
                fresh.extend((index < new.len()).then_some(mesh));
                entry
            });
        }
        let most = gpu.max_binding().min(u32::MAX.into()) / ITEM_BYTES;
        ensure!(
            ends.iter().all(|&end| end <= most),
            "the meshes have {} triangles and {} vertices before instancing, but this adapter takes \
             at most {most} of each",
            ends[0],
            ends[1]
        );
        let buffers =
            ends.map(|end| gpu.buffer("meshes", end * ITEM_BYTES, wgpu::BufferUsages::STORAGE));
        gpu.check()?;
        let indices = fresh.iter().map(|mesh| mesh.triangles()).collect::<Vec<_>>().concat();
        let mut positions = Vec::<Vec3>::new();
        for mesh in fresh {
            let anchor = anchor(mesh);
            positions.par_extend(
                mesh.positions().par_iter().with_min_len(1 << 16).map(|p| (p - anchor).as_vec3()),
            );
        }
        gpu.queue().write_buffer(&buffers[0], 0, bytemuck::cast_slice(&indices));
        gpu.queue().write_buffer(&buffers[1], 0, bytemuck::cast_slice(&positions));
        gpu.start(|recorder| {
            for mesh in kept {
                let (old, new) = (&self.stored[&address(mesh)], &stored[&address(mesh)]);
                for (which, target) in buffers.iter().enumerate() {
                    let [from, to, bytes] =
                        [old.starts, new.starts, old.lengths()].map(|n| n[which] * ITEM_BYTES);
                    recorder.encoder().copy_buffer_to_buffer(
                        &self.buffers[which],
                        from,
                        target,
                        to,
                        bytes,
                    );
                }
            }
            Ok(())
        })?;
        (self.stored, self.buffers) = (stored, buffers);
        Ok((indices.len() + positions.len()) as u64 * ITEM_BYTES)
    }

    /// Uploads the instances of a scene whose meshes are held, in the space of `grid`.
    pub fn place(&self, gpu: &Gpu, scene: &Scene, grid: &Grid) -> Result<GridScene> {
        let starts: Vec<_> =
            scene.meshes.iter().map(|mesh| self.stored[&address(mesh)].starts).collect();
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
        let mut placed: Vec<_> = scene.instances.iter().map(number).collect();
        placed.par_iter_mut().zip(&scene.instances).with_min_len(4096).try_for_each(
            |(placed, instance)| {
                placed.transform(&scene.meshes[instance.mesh], &instance.world_from_mesh, grid)
            },
        )?;
        let [indices, positions] = self.buffers.clone();
        let buffers = [gpu.storage("instances", &placed), indices, positions];
        Ok(GridScene { buffers, instances: placed.len() as u32, triangles })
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
