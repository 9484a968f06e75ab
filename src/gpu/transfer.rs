//! Making buffers and textures, filling them and reading them back.

use super::Gpu;
use crate::{Result, ensure};
use bytemuck::Pod;
use glam::{UVec2, UVec3};
use rayon::prelude::*;
use wgpu::{BufferUsages, TextureDimension, TextureFormat, TextureUsages};

/// A texture and a view of all of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Texture {
    /// The texture.
    pub texture: wgpu::Texture,
    /// The view.
    pub view: wgpu::TextureView,
}

/// Textures cross the bus in pieces of about this size, which bounds the staging memory.
const PIECE_BYTES: u32 = 8 << 20;
/// Less than this is not worth waking another thread for.
const TASK_BYTES: usize = 256 << 10;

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

    /// Fills a texture, on all cores. `fill` gets each row's number and must write all its texels; the rows of a
    /// volume are numbered through its layers.
    pub fn write_texture<T: Pod + Send>(
        &self,
        target: &Texture,
        fill: impl Fn(usize, &mut [T]) + Sync,
    ) -> Result<()> {
        let width = target.texture.width() as usize;
        let pitch = pitch_of::<T>(width);
        let mut first_row = 0;
        for (place, size) in pieces(&target.texture, pitch) {
            let count = (size.height * size.depth_or_array_layers) as usize;
            let fill_rows = |mut mapped: wgpu::WriteOnly<[u8]>| {
                let rows: Vec<_> = (0..count).filter_map(|_| mapped.split_off(..pitch)).collect();
                rows.into_par_iter().enumerate().with_min_len(TASK_BYTES / pitch).for_each_init(
                    || vec![T::zeroed(); width],
                    |texels, (y, row)| {
                        fill(first_row + y, texels);
                        row.into_slice(..size_of_val(&texels[..]))
                            .copy_from_slice(bytemuck::cast_slice(texels));
                    },
                );
            };
            self.send((count * pitch) as u64, fill_rows, |encoder, buffer| {
                encoder.copy_buffer_to_texture(rows_in(buffer, pitch, size), place, size);
            })?;
            first_row += count;
        }
        Ok(())
    }

    /// Waits for all earlier work, and reads the first `count` items of a buffer.
    pub fn read_buffer<T: Pod>(&self, source: &wgpu::Buffer, count: usize) -> Result<Vec<T>> {
        let bytes = count * size_of::<T>();
        // A mapping may not be empty.
        let copied = bytes.max(4) as u64;
        self.receive(
            copied,
            |encoder, staging| encoder.copy_buffer_to_buffer(source, 0, staging, 0, copied),
            |mapped| bytemuck::pod_collect_to_vec(&mapped[..bytes]),
        )
    }

    /// Waits for all earlier work, and reads a texture whose texels are `T`, x fastest.
    pub fn read_texture<T: Pod + Send>(&self, source: &Texture) -> Result<Vec<T>> {
        let texture = &source.texture;
        let width = texture.width() as usize;
        let pitch = pitch_of::<T>(width);
        let count = width * texture.height() as usize * texture.depth_or_array_layers() as usize;
        let mut texels: Vec<T> = bytemuck::try_zeroed_vec(count)
            .map_err(|()| std::io::Error::from(std::io::ErrorKind::OutOfMemory))?;
        let mut rest = &mut texels[..];
        for (place, size) in pieces(texture, pitch) {
            let count = (size.height * size.depth_or_array_layers) as usize;
            let piece;
            (piece, rest) = rest.split_at_mut(count * width);
            self.receive(
                (count * pitch) as u64,
                |encoder, buffer| {
                    encoder.copy_texture_to_buffer(place, rows_in(buffer, pitch, size), size)
                },
                |mapped| {
                    let rows = piece.par_chunks_mut(width).zip(mapped.par_chunks(pitch));
                    rows.with_min_len(TASK_BYTES / pitch).for_each(|(row, bytes)| {
                        bytemuck::cast_slice_mut(row)
                            .copy_from_slice(&bytes[..width * size_of::<T>()]);
                    });
                },
            )?;
        }
        Ok(texels)
    }
}

/// The bytes from one row to the next in a copy.
fn pitch_of<T>(width: usize) -> usize {
    (width * size_of::<T>()).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize)
}

/// A texture cut into runs of whole rows, or of whole layers if it is a volume.
fn pieces(
    texture: &wgpu::Texture,
    pitch: usize,
) -> impl Iterator<Item = (wgpu::TexelCopyTextureInfo<'_>, wgpu::Extent3d)> {
    let whole = texture.size();
    let row_bytes = pitch as u32;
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

fn rows_in(
    buffer: &wgpu::Buffer,
    pitch: usize,
    size: wgpu::Extent3d,
) -> wgpu::TexelCopyBufferInfo<'_> {
    let (bytes_per_row, rows_per_image) = (Some(pitch as u32), Some(size.height));
    wgpu::TexelCopyBufferInfo {
        buffer,
        layout: wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image },
    }
}
