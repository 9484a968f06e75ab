//! Finding and reading compressed blocks. No size that the file states is trusted past its end.

use super::damaged;
use crate::{Error, Result};
use exr::math::Vec2;
use exr::meta::MetaData;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::sync::{Mutex, PoisonError};

/// The blocks of an open file. Threads may share it.
pub struct Blocks {
    pub meta: MetaData,
    pub file_size: u64,
    file: Mutex<File>,
    /// Where the first part's table of offsets starts.
    tables: u64,
}

fn misplaced() -> Error {
    damaged("blocks of pixels are missing or misplaced")
}

impl Blocks {
    pub fn new(file: File, meta: MetaData, tables: u64) -> Result<Self> {
        Ok(Self { meta, file_size: file.metadata()?.len(), file: Mutex::new(file), tables })
    }

    /// Where a part's first `count` blocks start. Those of full resolution come first, row by row.
    pub fn offsets(&self, part: usize, count: usize) -> Result<Vec<u64>> {
        let start = self.meta.headers[..part].iter().fold(self.tables, |at, header| {
            at.saturating_add((header.chunk_count as u64).saturating_mul(8))
        });
        let mut table = Vec::new();
        self.read_at(start, count * 8, &mut table)?;
        let offsets: Vec<_> = table.as_chunks().0.iter().map(|&b| u64::from_le_bytes(b)).collect();
        let inside = offsets.iter().all(|offset| (self.tables..self.file_size).contains(offset));
        if inside { Ok(offsets) } else { Err(misplaced()) }
    }

    /// Reads the block at `offset`, which must be the one in this column and row of blocks.
    pub fn read(
        &self,
        part: usize,
        place: Vec2<usize>,
        offset: u64,
        packed: &mut Vec<u8>,
    ) -> Result<()> {
        let header = &self.meta.headers[part];
        let mut label = Vec::new();
        if self.meta.requirements.is_multilayer() {
            label.push(part as i32);
        }
        if header.blocks.has_tiles() {
            label.extend([place.x() as i32, place.y() as i32, 0, 0]);
        } else {
            let row = place.y() * header.compression.scan_lines_per_block();
            label.push(header.own_attributes.layer_position.y() + row as i32);
        }
        let prefix = 4 * (label.len() + 1);
        self.read_at(offset, prefix, packed)?;
        let mut words = packed.as_chunks().0.iter().map(|&word| i32::from_le_bytes(word));
        let size = words.next_back().filter(|_| words.eq(label));
        let size = size.and_then(|size| usize::try_from(size).ok()).ok_or_else(misplaced)?;
        self.read_at(offset + prefix as u64, size, packed)
    }

    fn read_at(&self, start: u64, size: usize, bytes: &mut Vec<u8>) -> Result<()> {
        if start.saturating_add(size as u64) > self.file_size {
            return Err(misplaced());
        }
        bytes.resize(size, 0);
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(start))?;
        Ok(file.read_exact(bytes)?)
    }
}
