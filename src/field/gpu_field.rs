//! A distance field in GPU memory.

use crate::gpu::{Gpu, Texture};
use crate::model::{Field, FieldInfo};
use crate::{Result, ensure};
use glam::DVec3;

/// A distance field as an `r32float` 3D texture, for the `scene_proxy` shader module.
#[derive(Clone, Debug)]
pub struct GpuField {
    /// The grid and the kind of distance.
    pub info: FieldInfo,
    /// World-space distances from voxel centres.
    pub texture: Texture,
}

impl GpuField {
    /// A field of zeros, for a build to fill.
    pub fn new(gpu: &Gpu, info: FieldInfo) -> Result<Self> {
        info.grid.check()?;
        Ok(Self {
            info,
            texture: gpu.volume("field", info.grid.dims, wgpu::TextureFormat::R32Float)?,
        })
    }

    /// Copies a field to the GPU.
    pub fn upload(gpu: &Gpu, field: &Field) -> Result<Self> {
        let (count, dims) = (field.values.len(), field.info.grid.dims);
        ensure!(
            count == field.info.grid.voxel_count(),
            "{count} values do not fill a grid of {dims}"
        );
        let uploaded = Self::new(gpu, field.info)?;
        gpu.write_texture(&uploaded.texture, |row, texels: &mut [f32]| {
            texels.copy_from_slice(&field.values[row * texels.len()..][..texels.len()]);
        })?;
        Ok(uploaded)
    }

    /// Waits for all earlier work, and copies the field to main memory.
    pub fn download(&self, gpu: &Gpu) -> Result<Field> {
        Ok(Field { info: self.info, values: gpu.read_texture(&self.texture)? })
    }

    /// The two arguments of `spGridFrom`, for a shader whose positions are relative to `origin`.
    pub fn grid_params(&self, origin: DVec3) -> [[f32; 4]; 2] {
        let grid = self.info.grid;
        [
            (grid.origin - origin).extend(grid.voxel).as_vec4().into(),
            grid.dims.as_vec3().extend(0.0).into(),
        ]
    }
}
