//! The run of little-endian floats that follows the header in every volume format.

use crate::model::{Field, FieldInfo, NO_SURFACE};
use crate::{Error, Result, bail, ensure};
use glam::UVec3;
use half::{f16, slice::HalfFloatSliceExt};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;

const _: () = assert!(cfg!(target_endian = "little"), "values are copied as they lie in memory");

/// Values converted at a time: few enough to stay in the cache.
const BLOCK: usize = 1 << 16;

/// The bytes in one value.
#[derive(Clone, Copy)]
pub(super) enum Precision {
    Half = 2,
    Single = 4,
    Double = 8,
}

/// A field whose header has been read.
pub(super) struct Stored {
    pub file: File,
    pub info: FieldInfo,
    /// Where the values start.
    pub offset: u64,
    pub precision: Precision,
}

impl Stored {
    pub fn check_length(&self) -> Result<()> {
        let needed = self.info.grid.voxel_count() as u64 * self.precision as u64;
        let present = self.file.metadata()?.len().saturating_sub(self.offset);
        ensure!(
            present >= needed,
            "the file is cut short: its grid needs {needed} bytes of values, but it has {present}"
        );
        Ok(())
    }

    pub fn read_part(mut self, voxels: Range<UVec3>) -> Result<Field> {
        let (whole, grid) = (self.info.grid, self.info.grid.part(&voxels));
        let Range { start, end } = voxels;
        ensure!(
            start.cmplt(end).all() && end.cmple(whole.dims).all(),
            "the voxels from {start} up to {end} are no part of a grid of {}",
            whole.dims
        );
        let mut values: Vec<f32> = bytemuck::try_zeroed_vec(grid.voxel_count()).map_err(|()| {
            Error::invalid(format!("no memory for a field of {} bytes", grid.memory_bytes()))
        })?;
        let [width, height, _] = grid.dims.as_usizevec3().into();
        let pitch = whole.dims.x as usize;
        let mut rows = vec![0.0; if width < pitch { pitch * height } else { 0 }];
        for (z, layer) in (start.z..).zip(values.chunks_mut(width * height)) {
            let first = whole.index(UVec3::new(0, start.y, z)) as u64;
            self.file.seek(SeekFrom::Start(self.offset + first * self.precision as u64))?;
            if width == pitch {
                self.fill(layer)?;
            } else {
                // Reading whole rows is quicker than seeking in each.
                self.fill(&mut rows)?;
                for (part, row) in layer.chunks_mut(width).zip(rows.chunks(pitch)) {
                    part.copy_from_slice(&row[start.x as usize..][..width]);
                }
            }
            // Without an early exit, this loop is vectorised.
            if !layer.iter().fold(true, |all, value| all & value.is_finite()) {
                let at = layer.iter().take_while(|value| value.is_finite()).count() as u32;
                let (x, y) = (start.x + at % grid.dims.x, start.y + at / grid.dims.x);
                bail!("voxel ({x}, {y}, {z}) is not finite");
            }
        }
        Ok(Field { info: FieldInfo { grid, ..self.info }, values })
    }

    fn fill(&mut self, block: &mut [f32]) -> Result<()> {
        match self.precision {
            Precision::Single => self.file.read_exact(bytemuck::cast_slice_mut(block))?,
            Precision::Half => self.next::<f16>(block.len())?.convert_to_f32_slice(block),
            Precision::Double => {
                let wide = self.next::<f64>(block.len())?;
                block.iter_mut().zip(wide).for_each(|(value, wide)| *value = wide as f32);
            }
        }
        Ok(())
    }

    fn next<T: bytemuck::Pod>(&mut self, count: usize) -> Result<Vec<T>> {
        let mut values = bytemuck::zeroed_vec(count);
        self.file.read_exact(bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }
}

/// A field with no surface, as far from one as half floats can say; `None` for any other field.
pub(super) fn blank_for_half(field: &Field) -> Option<Field> {
    let (least, most) = ((0.5 * NO_SURFACE * field.info.grid.voxel) as f32, f16::MAX.to_f32());
    field.values.iter().all(|value| value.abs() >= least).then(|| Field {
        info: field.info,
        values: field.values.iter().map(|value| value.clamp(-most, most)).collect(),
    })
}

/// Refuses a field that does not fill its grid, or that half floats would spoil.
pub(super) fn check(field: &Field, half: bool) -> Result<()> {
    let grid = field.info.grid;
    grid.check()?;
    let count = field.values.len();
    ensure!(count == grid.voxel_count(), "{count} values do not fill a grid of {}", grid.dims);
    if half {
        let fits = |all: bool, value: &f32| all & (value.abs() <= f16::MAX.to_f32_const());
        ensure!(
            field.values.iter().fold(true, fits),
            "half floats end at 65504, and this field has larger distances; write full floats"
        );
        ensure!(
            grid.voxel >= 100.0 * f16::MIN_POSITIVE_SUBNORMAL.to_f64(),
            "half floats are too coarse for a voxel of {:e} units; write full floats",
            grid.voxel
        );
    }
    Ok(())
}

pub(super) fn write(writer: &mut impl Write, values: &[f32], half: bool) -> Result<()> {
    if !half {
        return Ok(writer.write_all(bytemuck::cast_slice(values))?);
    }
    let mut halves = vec![f16::ZERO; BLOCK];
    for block in values.chunks(BLOCK) {
        let halves = &mut halves[..block.len()];
        halves.convert_from_f32_slice(block);
        writer.write_all(bytemuck::cast_slice(halves))?;
    }
    Ok(())
}
