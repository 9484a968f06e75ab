//! Lossless scan-line output, compressed on all cores.

use super::convert_error;
use crate::formats::file;
use crate::model::{Channel, Image, Samples, Window};
use crate::{Error, Result, ensure};
use exr::block::chunk::{Chunk, CompressedBlock, CompressedScanLineBlock};
use exr::block::writer::ChunksWriter;
use exr::meta::attribute::{ChannelDescription, IntegerBounds, LineOrder, SampleType, Text};
use exr::meta::{BlockDescription, header::Header};
use exr::prelude::Compression;
use libdeflater::{CompressionLvl, Compressor};
use rayon::prelude::*;
use std::path::Path;

/// The rows in one block of ZIP compression.
const BLOCK_ROWS: usize = 16;

/// Writes one ZIP-compressed part atomically, keeping each channel's type and the windows.
pub fn write(path: &Path, image: &Image) -> Result<()> {
    file::write_atomic(path, |writer| {
        let data = image.windows.data;
        let mut channels: Vec<_> = image.channels.iter().collect();
        channels.sort_by_key(|channel| &channel.name);
        ensure!(
            channels.iter().all(|channel| channel.samples.len() == data.area()),
            "a channel does not have one value for each pixel of {data}"
        );
        let header = header(image, &channels)?;
        // Level 0, which the crate calls the fastest, does not compress at all.
        let level = CompressionLvl::new(1).expect("levels run from 0 to 12");
        let blocks: Vec<_> = (0..data.height)
            .into_par_iter()
            .step_by(BLOCK_ROWS)
            .map_init(
                || Compressor::new(level),
                |compressor, top| zip(compressor, &block_bytes(&channels, data, top)),
            )
            .collect();
        exr::block::write(writer, vec![header].into(), true, |_, chunks| {
            blocks.into_iter().enumerate().try_for_each(|(index, compressed_pixels_le)| {
                let y_coordinate = data.y + (index * BLOCK_ROWS) as i32;
                let block = CompressedScanLineBlock { y_coordinate, compressed_pixels_le };
                let compressed_block = CompressedBlock::ScanLine(block);
                chunks.write_chunk(index, Chunk { layer_index: 0, compressed_block })
            })
        })
        .map_err(convert_error)
    })
}

fn header(image: &Image, channels: &[&Channel]) -> Result<Header> {
    let describe = |channel: &&Channel| {
        let sample_type = match channel.samples {
            Samples::F16(_) => SampleType::F16,
            Samples::F32(_) => SampleType::F32,
            Samples::U32(_) => SampleType::U32,
        };
        let name = Text::new_or_none(&channel.name)
            .ok_or_else(|| Error::invalid(format!("EXR cannot name a channel {}", channel.name)))?;
        Ok(ChannelDescription::named(name, sample_type))
    };
    let (data, display) = (image.windows.data, image.windows.display);
    let channels = channels.iter().map(describe).collect::<Result<_>>()?;
    let mut header = Header::new(Text::default(), (data.width, data.height), channels)
        .with_encoding(Compression::ZIP16, BlockDescription::ScanLines, LineOrder::Increasing);
    header.own_attributes.layer_name = None;
    header.own_attributes.layer_position = (data.x, data.y).into();
    header.shared_attributes.display_window =
        IntegerBounds::new((display.x, display.y), (display.width, display.height));
    header.shared_attributes.pixel_aspect = image.windows.pixel_aspect;
    Ok(header)
}

/// The block that starts at row `top`: row after row, and in each row channel after channel.
fn block_bytes(channels: &[&Channel], data: Window, top: usize) -> Vec<u8> {
    let rows = (top..data.height.min(top + BLOCK_ROWS)).flat_map(|y| {
        channels.iter().map(move |channel| {
            let row_bytes = data.width * channel.samples.sample_size();
            &channel.samples.bytes()[y * row_bytes..][..row_bytes]
        })
    });
    rows.collect::<Vec<_>>().concat()
}

/// OpenEXR's ZIP: even bytes, then odd bytes, each as its step from the last, deflated.
///
/// The `exr` crate fixes a slower deflate at a higher level, which would be most of a frame's time.
fn zip(compressor: &mut Compressor, raw: &[u8]) -> Vec<u8> {
    let mut split = vec![0; raw.len()];
    let (even, odd) = split.split_at_mut(raw.len() / 2);
    for ((pair, even), odd) in raw.as_chunks::<2>().0.iter().zip(even).zip(odd) {
        [*even, *odd] = *pair;
    }
    let mut steps = vec![split[0]];
    steps.extend(split[1..].iter().zip(&split).map(|(now, last)| now.wrapping_sub(*last) ^ 128));
    // A block that does not shrink is stored as it is, which readers know by its size.
    match compressor.zlib_compress(&steps, &mut split[1..]) {
        Ok(size) => split[1..][..size].to_vec(),
        Err(_) => raw.to_vec(),
    }
}
