//! All z slices side by side in one EXR image.

use crate::Result;
use crate::formats::exr;
use crate::model::{Field, Image, Samples, Windows};
use glam::USizeVec3;
use half::slice::HalfFloatSliceExt;
use rayon::prelude::*;
use std::path::Path;

/// The widest texture that desktop GPUs take.
const TEXTURE_SIDE: usize = 16_384;

/// Slice `z` is in column `z % columns` of row `z / columns`, counted from the top left.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Atlas {
    /// Slices across.
    columns: usize,
    /// Slices down.
    rows: usize,
}

impl Atlas {
    /// Engines make a slice of every tile, so a layout without spare tiles beats a square one.
    fn of(dims: USizeVec3) -> Self {
        let square = (dims.z as f64).sqrt().ceil() as usize;
        let filled = (square..=TEXTURE_SIDE / dims.x).find(|&count| dims.z.is_multiple_of(count));
        let columns = filled.unwrap_or(square);
        Self { columns, rows: dims.z.div_ceil(columns) }
    }

    /// The pixels. Spare tiles repeat the last slice, as a clamped lookup would.
    fn pixels<T: bytemuck::Pod + Send>(
        self,
        field: &Field,
        copy: impl Fn(&mut [T], &[f32]) + Sync,
    ) -> Vec<T> {
        let dims = field.info.grid.dims.as_usizevec3();
        let mut pixels = bytemuck::zeroed_vec(self.columns * dims.x * self.rows * dims.y);
        pixels.par_chunks_mut(self.columns * dims.x).enumerate().for_each(|(line, pixels)| {
            for (column, run) in pixels.chunks_mut(dims.x).enumerate() {
                let z = (line / dims.y * self.columns + column).min(dims.z - 1);
                copy(run, &field.values[(z * dims.y + line % dims.y) * dims.x..][..dims.x]);
            }
        });
        pixels
    }
}

pub(super) fn write(path: &Path, field: &Field, half: bool) -> Result<Atlas> {
    let dims = field.info.grid.dims.as_usizevec3();
    let atlas = Atlas::of(dims);
    let samples = match half {
        true => Samples::F16(atlas.pixels(field, HalfFloatSliceExt::convert_from_f32_slice)),
        false => Samples::F32(atlas.pixels(field, <[f32]>::copy_from_slice)),
    };
    let windows = Windows::whole(atlas.columns * dims.x, atlas.rows * dims.y);
    exr::write(path, &Image::new(windows, [("Y", samples)]))?;
    Ok(atlas)
}
