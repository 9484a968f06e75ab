//! Working memory that lasts from one run of a job to the next.

use super::{Gpu, Texture};
use crate::Result;
use bytemuck::Pod;
use glam::{UVec2, UVec3};
use std::collections::HashMap;
use wgpu::{BufferUsages, TextureFormat};

/// Past this many, the uniforms are dropped: those of a grid that moves are never asked for again.
const MOST_UNIFORMS: usize = 512;

/// Buffers and textures by label. Each holds whatever its last use left in it.
#[derive(Default)]
pub(crate) struct Scratch {
    buffers: HashMap<String, wgpu::Buffer>,
    textures: HashMap<String, Texture>,
    /// By their contents.
    uniforms: HashMap<Vec<u8>, wgpu::Buffer>,
}

impl Scratch {
    /// A storage buffer of at least this size.
    pub fn buffer(&mut self, gpu: &Gpu, label: &str, bytes: u64) -> wgpu::Buffer {
        if self.buffers.get(label).is_none_or(|kept| kept.size() < bytes) {
            self.buffers.remove(label);
            let usage = BufferUsages::STORAGE | BufferUsages::INDIRECT;
            self.buffers.insert(label.to_owned(), gpu.buffer(label, bytes, usage));
        }
        self.buffers[label].clone()
    }

    /// A storage buffer whose contents never change, filled when it is first asked for.
    pub fn table<T: Pod>(&mut self, gpu: &Gpu, label: &str, fill: fn() -> Vec<T>) -> wgpu::Buffer {
        self.buffers.entry(label.to_owned()).or_insert_with(|| gpu.storage(label, &fill())).clone()
    }

    /// A uniform buffer that holds `value`. A job that repeats uploads none of them again.
    pub fn uniform<T: Pod>(&mut self, gpu: &Gpu, label: &str, value: &T) -> wgpu::Buffer {
        if self.uniforms.len() >= MOST_UNIFORMS {
            self.uniforms.clear();
        }
        let kept = self.uniforms.entry(bytemuck::bytes_of(value).to_vec());
        kept.or_insert_with(|| gpu.uniform(label, value)).clone()
    }

    /// A 2D texture of this size. A label always goes with the same format.
    pub fn image(
        &mut self,
        gpu: &Gpu,
        label: &str,
        size: UVec2,
        format: TextureFormat,
    ) -> Result<Texture> {
        self.texture(label, size.extend(1), || gpu.image(label, size, format))
    }

    /// One `r32float` texel that holds 1, to bind in place of an absent plane.
    pub fn white(&mut self, gpu: &Gpu) -> Result<Texture> {
        self.texture("white", UVec3::ONE, || {
            let white = gpu.image("white", UVec2::ONE, TextureFormat::R32Float)?;
            let (place, size) = (white.texture.as_image_copy(), white.texture.size());
            gpu.queue().write_texture(place, &1_f32.to_ne_bytes(), Default::default(), size);
            Ok(white)
        })
    }

    /// A 3D texture of this size.
    pub fn volume(
        &mut self,
        gpu: &Gpu,
        label: &str,
        size: UVec3,
        format: TextureFormat,
    ) -> Result<Texture> {
        self.texture(label, size, || gpu.volume(label, size, format))
    }

    fn texture(
        &mut self,
        label: &str,
        size: UVec3,
        make: impl FnOnce() -> Result<Texture>,
    ) -> Result<Texture> {
        let fits = |kept: &Texture| {
            let has = kept.texture.size();
            size == UVec3::new(has.width, has.height, has.depth_or_array_layers)
        };
        let texture = self.textures.remove(label).filter(fits).map_or_else(make, Ok)?;
        self.textures.insert(label.to_owned(), texture.clone());
        Ok(texture)
    }
}
