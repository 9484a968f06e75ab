//! Meshes in GPU memory, each one once.

use crate::gpu::Gpu;
use crate::model::Mesh;
use crate::{Result, ensure};
use glam::{DVec3, Vec3};
use rayon::prelude::*;
use std::collections::HashMap;
use std::sync::Arc;

/// The bytes of a triangle's indices, and of a vertex.
const ITEM_BYTES: u64 = 12;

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
    pub buffers: [wgpu::Buffer; 2],
}

pub(super) fn address(mesh: &Arc<Mesh>) -> usize {
    Arc::as_ptr(mesh).addr()
}

/// The point that a mesh's stored vertices count from: the nearest of its box to its own origin.
pub(super) fn anchor(mesh: &Mesh) -> DVec3 {
    DVec3::ZERO.clamp(mesh.bounds().min, mesh.bounds().max)
}

impl GpuMeshes {
    pub fn new(gpu: &Gpu) -> Self {
        let buffers = [(); 2].map(|()| gpu.storage::<u32>("no mesh", &[]));
        Self { stored: HashMap::new(), buffers }
    }

    /// Uploads the meshes that are not there yet, and counts their bytes. That moves the others.
    pub fn hold(&mut self, gpu: &Gpu, meshes: &[Arc<Mesh>]) -> Result<u64> {
        let is_stored = meshes.iter().all(|mesh| self.stored.contains_key(&address(mesh)));
        if is_stored { Ok(0) } else { self.store(gpu, meshes) }
    }

    /// Where a mesh that is held starts, in triangles and in vertices.
    pub fn starts(&self, mesh: &Arc<Mesh>) -> [u64; 2] {
        self.stored[&address(mesh)].starts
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
}
