//! Making buffers and textures, filling them and reading them back.

use super::Gpu;
use crate::{Error, Result, ensure};
use bytemuck::Pod;
use glam::{UVec2, UVec3};
use rayon::prelude::*;
use wgpu::{BufferUsages, TextureDimension, TextureFormat, TextureUsages};

/// A texture and a view of all of it.
#[derive(Clone, Debug)]
pub struct Texture {
    /// The texture.
    pub texture: wgpu::Texture,
    /// The view.
    pub view: wgpu::TextureView,
}

/// Textures cross the bus in pieces of about this size, which bounds the staging memory.
const PIECE_BYTES: u32 = 32 << 20;

impl Gpu {
    /// A zeroed buffer that can also be copied to and from.
    pub fn buffer(&self, label: &str, bytes: u64, usage: BufferUsages) -> wgpu::Buffer {
        self.device().create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            // A binding may not be empty, and a runtime-sized array needs one element.
            size: bytes.max(256).next_multiple_of(4),
            usage: usage | BufferUsages::COPY_DST | BufferUsages::COPY_SRC,
            mapped_at_creation: false,
        })
    }

    /// A storage buffer that holds `items`.
    pub fn storage<T: Pod>(&self, label: &str, items: &[T]) -> wgpu::Buffer {
        self.filled(
            label,
            bytemuck::cast_slice(items),
            BufferUsages::STORAGE | BufferUsages::INDIRECT,
        )
    }

    /// A uniform buffer that holds `value`.
    pub fn uniform<T: Pod>(&self, label: &str, value: &T) -> wgpu::Buffer {
        self.filled(label, bytemuck::bytes_of(value), BufferUsages::UNIFORM)
    }

    fn filled(&self, label: &str, bytes: &[u8], usage: BufferUsages) -> wgpu::Buffer {
        let buffer = self.buffer(label, bytes.len() as u64, usage);
        self.queue().write_buffer(&buffer, 0, bytes);
        buffer
    }

    /// A 2D texture that passes can read and write.
    pub fn image(&self, label: &str, size: UVec2, format: TextureFormat) -> Result<Texture> {
        let most = self.device().limits().max_texture_dimension_2d;
        self.texture(label, size.extend(1), TextureDimension::D2, format, most)
    }

    /// One `r32float` texel that holds 1, to bind in place of an absent plane.
    pub(crate) fn white(&self) -> Result<Texture> {
        let texture = self.image("white", UVec2::ONE, TextureFormat::R32Float)?;
        self.write_texture(&texture, |_, texels| texels.fill(1.0_f32)).map(|()| texture)
    }

    /// A 3D texture that passes can read and write.
    pub fn volume(&self, label: &str, size: UVec3, format: TextureFormat) -> Result<Texture> {
        let most = self.device().limits().max_texture_dimension_3d;
        self.texture(label, size, TextureDimension::D3, format, most)
    }

    fn texture(
        &self,
        label: &str,
        size: UVec3,
        dimension: TextureDimension,
        format: TextureFormat,
        most: u32,
    ) -> Result<Texture> {
        ensure!(
            size.min_element() > 0 && size.max_element() <= most,
            "the {label} measures {size}, but this adapter takes 1 to {most} texels a side"
        );
        let texture = self.device().create_texture(&wgpu::TextureDescriptor {
            label: Some(label),
            size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: size.z },
            mip_level_count: 1,
            sample_count: 1,
            dimension,
            format,
            usage: TextureUsages::TEXTURE_BINDING
                | TextureUsages::STORAGE_BINDING
                | TextureUsages::COPY_DST
                | TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        self.check()?;
        Ok(Texture { view: texture.create_view(&Default::default()), texture })
    }

    /// Fills a texture, on all cores. `fill` gets each row's number and its texels; the rows of a
    /// volume are numbered through its layers.
    pub fn write_texture<T: Pod + Send>(
        &self,
        target: &Texture,
        fill: impl Fn(usize, &mut [T]) + Sync,
    ) -> Result<()> {
        let width = target.texture.width() as usize;
        let mut texels = Vec::new();
        let mut first_row = 0;
        for (place, size) in pieces(&target.texture, size_of::<T>()) {
            let rows = (size.height * size.depth_or_array_layers) as usize;
            texels.resize(rows * width, T::zeroed());
            texels.par_chunks_mut(width).enumerate().for_each(|(y, row)| fill(first_row + y, row));
            let layout = layout(width * size_of::<T>(), size);
            self.queue().write_texture(place, bytemuck::cast_slice(&texels), layout, size);
            first_row += rows;
        }
        self.check()
    }

    /// Waits for all earlier work, and reads the first `count` items of a buffer.
    pub fn read_buffer<T: Pod>(&self, source: &wgpu::Buffer, count: usize) -> Result<Vec<T>> {
        let bytes = (count * size_of::<T>()) as u64;
        let staging = self.staging(bytes);
        let mut encoder = self.encoder();
        encoder.copy_buffer_to_buffer(source, 0, &staging, 0, bytes);
        self.with_mapped(encoder, &staging, |mapped| {
            bytemuck::pod_collect_to_vec(&mapped[..bytes as usize])
        })
    }

    /// Waits for all earlier work, and reads a texture whose texels are `T`, x fastest.
    pub fn read_texture<T: Pod + Send>(&self, source: &Texture) -> Result<Vec<T>> {
        let texture = &source.texture;
        let width = texture.width() as usize;
        let row_bytes = width * size_of::<T>();
        let pitch = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
        let count = width * texture.height() as usize * texture.depth_or_array_layers() as usize;
        let mut texels: Vec<T> = bytemuck::try_zeroed_vec(count)
            .map_err(|()| std::io::Error::from(std::io::ErrorKind::OutOfMemory))?;
        let mut rest = &mut texels[..];
        let mut staging = None;
        for (place, size) in pieces(texture, size_of::<T>()) {
            let rows = (size.height * size.depth_or_array_layers) as usize;
            // The first piece is the largest.
            let buffer = &*staging.get_or_insert_with(|| self.staging((rows * pitch) as u64));
            let mut encoder = self.encoder();
            let target = wgpu::TexelCopyBufferInfo { buffer, layout: layout(pitch, size) };
            encoder.copy_texture_to_buffer(place, target, size);
            let piece;
            (piece, rest) = rest.split_at_mut(rows * width);
            self.with_mapped(encoder, buffer, |mapped| {
                piece.par_chunks_mut(width).zip(mapped.par_chunks(pitch)).for_each(
                    |(row, bytes)| {
                        bytemuck::cast_slice_mut(row).copy_from_slice(&bytes[..row_bytes]);
                    },
                );
            })?;
        }
        Ok(texels)
    }

    fn staging(&self, bytes: u64) -> wgpu::Buffer {
        self.device().create_buffer(&wgpu::BufferDescriptor {
            label: Some("readback"),
            size: bytes.max(4),
            usage: BufferUsages::MAP_READ | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }

    /// Submits a copy into `staging`, and hands its bytes to `read`.
    fn with_mapped<T>(
        &self,
        copy: wgpu::CommandEncoder,
        staging: &wgpu::Buffer,
        read: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        let failed = || Error::Gpu("reading from the GPU failed; the device may be lost".into());
        let submission = self.queue().submit([copy.finish()]);
        let (sender, mapped) = std::sync::mpsc::channel();
        staging.map_async(wgpu::MapMode::Read, .., move |result| drop(sender.send(result)));
        self.wait(submission)?;
        // Another thread's poll may be the one that runs the callback.
        mapped.recv().ok().and_then(|result| result.ok()).ok_or_else(failed)?;
        let result = read(&staging.get_mapped_range(..).map_err(|_| failed())?);
        staging.unmap();
        Ok(result)
    }
}

/// A texture cut into runs of whole rows, or of whole layers if it is a volume.
fn pieces(
    texture: &wgpu::Texture,
    texel_bytes: usize,
) -> impl Iterator<Item = (wgpu::TexelCopyTextureInfo<'_>, wgpu::Extent3d)> {
    let whole = texture.size();
    let row_bytes = whole.width * texel_bytes as u32;
    let is_volume = whole.depth_or_array_layers > 1;
    let (count, unit_bytes) = match is_volume {
        true => (whole.depth_or_array_layers, row_bytes * whole.height),
        false => (whole.height, row_bytes),
    };
    let step = (PIECE_BYTES / unit_bytes).max(1);
    (0..count).step_by(step as usize).map(move |first| {
        let (mut place, mut size) = (texture.as_image_copy(), whole);
        let run = (first, step.min(count - first));
        match is_volume {
            true => (place.origin.z, size.depth_or_array_layers) = run,
            false => (place.origin.y, size.height) = run,
        }
        (place, size)
    })
}

fn layout(pitch: usize, size: wgpu::Extent3d) -> wgpu::TexelCopyBufferLayout {
    wgpu::TexelCopyBufferLayout {
        offset: 0,
        bytes_per_row: Some(pitch as u32),
        rows_per_image: Some(size.height),
    }
}
