//! Blocks to planes: each band of rows, one block high, on its own thread.

use super::blocks::Blocks;
use super::{ChannelId, budget, convert_error, damaged};
use crate::Result;
use crate::model::Samples;
use exr::math::Vec2;
use exr::meta::attribute::{IntegerBounds, SampleType};
use exr::meta::header::Header;
use exr::prelude::Compression;
use libdeflater::Decompressor;
use rayon::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Decodes channels of one part, which are given in rising order.
pub fn part(blocks: &Blocks, ids: &[ChannelId]) -> Result<Vec<Samples>> {
    let part = ids[0].part;
    let header = &blocks.meta.headers[part];
    let (width, height) = header.layer_size.into();
    let block = header.max_block_pixel_size().min(header.layer_size);
    let (columns, rows) = (width.div_ceil(block.width()), height.div_ceil(block.height()));
    let offsets = blocks.offsets(part, columns * rows)?;

    let planes = ids.iter().map(|id| empty_plane(header, id.channel));
    let mut planes: Vec<Samples> = planes.collect::<Result<_>>()?;
    let mut bands: Vec<Vec<&mut [u8]>> = Vec::from_fn(rows, |_| Vec::new());
    for plane in &mut planes {
        let band_bytes = plane.sample_size() * width * block.height();
        for (band, bytes) in bands.iter_mut().zip(plane.bytes_mut().chunks_mut(band_bytes)) {
            band.push(bytes);
        }
    }
    let bands = bands.into_par_iter().zip(offsets.par_chunks(columns)).enumerate();
    bands.try_for_each_init(Decoder::default, |decoder, (row, (mut targets, offsets))| {
        offsets.iter().enumerate().try_for_each(|(column, &offset)| -> Result<()> {
            let corner = Vec2(column * block.width(), row * block.height());
            let bounds = IntegerBounds::new(corner.to_i32(), block.min(header.layer_size - corner));
            blocks.read(part, Vec2(column, row), offset, &mut decoder.packed)?;
            let mut lines = decoder.unpack(header, bounds)?;
            for y in 0..bounds.size.height() {
                let mut wanted = ids.iter().zip(&mut targets).peekable();
                for (index, channel) in header.channels.list.iter().enumerate() {
                    let sample = channel.sample_type.bytes_per_sample();
                    let size = bounds.size.width() * sample;
                    match wanted.next_if(|(id, _)| id.channel == index) {
                        Some((_, target)) => {
                            lines.copy(&mut target[(y * width + corner.x()) * sample..][..size]);
                        }
                        None => lines.skip(size),
                    }
                }
            }
            Ok(())
        })
    })?;
    Ok(planes)
}

/// The system commits zeroed memory only as it is written, so a damaged file costs little.
fn empty_plane(header: &Header, channel: usize) -> Result<Samples> {
    let area = header.layer_size.area();
    let plane = match header.channels.list[channel].sample_type {
        SampleType::F16 => bytemuck::try_zeroed_vec(area).map(Samples::F16),
        SampleType::F32 => bytemuck::try_zeroed_vec(area).map(Samples::F32),
        SampleType::U32 => bytemuck::try_zeroed_vec(area).map(Samples::U32),
    };
    plane.map_err(|()| std::io::Error::from(std::io::ErrorKind::OutOfMemory).into())
}

/// The buffers of one thread.
#[derive(Default)]
struct Decoder {
    packed: Vec<u8>,
    unpacked: Vec<u8>,
    inflater: Decompressor,
}

impl Decoder {
    /// Decompresses `packed`. ZIP, the usual case, takes a faster road than the `exr` crate's.
    fn unpack(&mut self, header: &Header, bounds: IntegerBounds) -> Result<Lines<'_>> {
        let size = bounds.size.area() * header.channels.bytes_per_pixel;
        // A block that would not shrink is stored as it is.
        if self.packed.len() == size {
            return Ok(Lines::Plain(&self.packed));
        }
        budget::check_block(header, bounds.size, &self.packed)?;
        let undecodable = || damaged("a block of pixels does not decompress");
        if matches!(header.compression, Compression::ZIP1 | Compression::ZIP16) {
            self.unpacked.resize(size, 0);
            if self.inflater.zlib_decompress(&self.packed, &mut self.unpacked) != Ok(size) {
                return Err(undecodable());
            }
            let (even, odd) = self.unpacked.split_at(size / 2);
            return Ok(Lines::Steps { even, odd, last: [128, walk(128, even)] });
        }
        let packed = std::mem::take(&mut self.packed);
        let unpack =
            || header.compression.decompress_image_section_from_le(header, packed, bounds, false);
        // The crate's codecs index by numbers from the file.
        let unpacked = catch_unwind(AssertUnwindSafe(unpack)).map_err(|_| undecodable())?;
        self.unpacked = unpacked.map_err(convert_error)?;
        Ok(Lines::Plain(&self.unpacked))
    }
}

/// What is left of a block: row after row, and in each row channel after channel.
enum Lines<'a> {
    Plain(&'a [u8]),
    /// ZIP's even bytes and odd bytes, each as its step from the last, plus 128.
    Steps {
        even: &'a [u8],
        odd: &'a [u8],
        last: [u8; 2],
    },
}

impl Lines<'_> {
    fn copy(&mut self, line: &mut [u8]) {
        match self {
            Self::Plain(bytes) => line.copy_from_slice(take(bytes, line.len())),
            Self::Steps { even, odd, last } => {
                let pairs = line.as_chunks_mut::<2>().0;
                *last = integrate(take(even, pairs.len()), take(odd, pairs.len()), *last, pairs);
            }
        }
    }

    fn skip(&mut self, size: usize) {
        match self {
            Self::Plain(bytes) => *bytes = &bytes[size..],
            Self::Steps { even, odd, last } => {
                *last = [walk(last[0], take(even, size / 2)), walk(last[1], take(odd, size / 2))];
            }
        }
    }
}

fn take<'a>(bytes: &mut &'a [u8], count: usize) -> &'a [u8] {
    let (head, tail) = bytes.split_at(count);
    *bytes = tail;
    head
}

fn step(last: u8, step: u8) -> u8 {
    last.wrapping_add(step ^ 128)
}

/// The value after all the steps.
fn walk(start: u8, steps: &[u8]) -> u8 {
    steps.iter().copied().fold(start, step)
}

/// Writes the value after each step of both streams, and returns the last two.
fn integrate(even: &[u8], odd: &[u8], mut last: [u8; 2], pairs: &mut [[u8; 2]]) -> [u8; 2] {
    for ((pair, &even), &odd) in pairs.iter_mut().zip(even).zip(odd) {
        last = [step(last[0], even), step(last[1], odd)];
        *pair = last;
    }
    last
}
