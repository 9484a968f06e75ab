//! A scene in GPU memory: each mesh once, and a transform for each instance.

use crate::gpu::Gpu;
use crate::model::{Aabb, Grid, Mesh, Scene};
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

struct Instance {
    /// From the mesh's stored vertices, which count from the middle of its box.
    world_from_stored: DAffine3,
    half_size: DVec3,
    placed: Placed,
}

pub(super) struct GpuScene {
    /// By the address of the mesh, which the `Arc` inside keeps from being reused.
    stored: HashMap<usize, Stored>,
    /// The indices and the positions.
    buffers: [wgpu::Buffer; 2],
    instances: Vec<Instance>,
    triangles: u32,
    /// The instances as last uploaded, and for which grid.
    placed: Option<(Grid, GridScene)>,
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

impl GpuScene {
    pub fn new(gpu: &Gpu) -> Self {
        let buffers = [(); 2].map(|()| gpu.storage::<u32>("no mesh", &[]));
        Self { stored: HashMap::new(), buffers, instances: Vec::new(), triangles: 0, placed: None }
    }

    pub fn set(&mut self, gpu: &Gpu, scene: &Scene) -> Result<Uploaded> {
        scene.check()?;
        let is_stored = scene.meshes.iter().all(|mesh| self.stored.contains_key(&address(mesh)));
        let mesh_bytes = if is_stored { 0 } else { self.store(gpu, &scene.meshes)? };
        let starts: Vec<_> =
            scene.meshes.iter().map(|mesh| self.stored[&address(mesh)].starts).collect();
        self.triangles = 0;
        self.placed = None;
        self.instances.clear();
        for instance in &scene.instances {
            let mesh = &scene.meshes[instance.mesh];
            let [first_index, first_position] = starts[instance.mesh].map(|start| 3 * start as u32);
            self.instances.push(Instance {
                world_from_stored: instance.world_from_mesh
                    * DAffine3::from_translation(mesh.bounds().centre()),
                half_size: mesh.bounds().size() / 2.0,
                placed: Placed {
                    first_triangle: self.triangles,
                    first_index,
                    first_position,
                    is_mirrored: (instance.world_from_mesh.matrix3.determinant() < 0.0).into(),
                    ..Placed::zeroed()
                },
            });
            self.triangles += mesh.triangles().len() as u32;
        }
        Ok(Uploaded {
            mesh_bytes,
            transform_bytes: (self.instances.len() * size_of::<Placed>()) as u64,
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
            let centre = mesh.bounds().centre();
            positions.par_extend(
                mesh.positions().par_iter().with_min_len(1 << 16).map(|p| (p - centre).as_vec3()),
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

    /// The scene in the space of `grid`. Transforms are composed in f64, so a far origin costs nothing.
    pub fn in_grid(&mut self, gpu: &Gpu, grid: Grid) -> Result<GridScene> {
        if let Some((_, scene)) = self.placed.as_ref().filter(|placed| placed.0 == grid) {
            return Ok(scene.clone());
        }
        ensure!(self.triangles > 0, "the builder has no scene yet");
        let mut bounds = Aabb::EMPTY;
        let place = |instance: &Instance| {
            let world = instance.world_from_stored;
            let transform = DAffine3 {
                matrix3: world.matrix3 / grid.voxel,
                translation: (world.translation - grid.origin) / grid.voxel - 0.5,
            };
            bounds = bounds.union(
                Aabb { min: -instance.half_size, max: instance.half_size }.transformed(&transform),
            );
            let row = |axis| {
                transform.matrix3.row(axis).extend(transform.translation[axis]).as_vec4().into()
            };
            Placed { grid_from_mesh: [0, 1, 2].map(row), ..instance.placed }
        };
        let placed: Vec<_> = self.instances.iter().map(place).collect();
        ensure!(
            bounds.min.abs().max(bounds.max.abs()).cmplt(DVec3::splat(FARTHEST)).all(),
            "some geometry lies more than {FARTHEST:e} voxels from the grid; remove it or widen the bounds"
        );
        ensure!(
            placed.iter().all(|placed| placed
                .grid_from_mesh
                .as_flattened()
                .iter()
                .all(|v| v.is_finite()))
                && self.instances.iter().all(|instance| instance.half_size.as_vec3().is_finite()),
            "a mesh or its scale is beyond what 32-bit floats hold; apply the scale to its vertices"
        );
        let [indices, positions] = self.buffers.clone();
        let scene = GridScene {
            buffers: [gpu.storage("instances", &placed), indices, positions],
            instances: placed.len() as u32,
            triangles: self.triangles,
        };
        Ok(self.placed.insert((grid, scene)).1.clone())
    }
}

#[test]
fn layout_matches_the_shader() {
    crate::gpu::shaders::assert_layout!(
        "proxy_voxelize",
        Placed { grid_from_mesh, first_triangle, first_index, first_position, is_mirrored }
    );
}
