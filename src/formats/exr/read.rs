//! Headers first, then only the parts that are needed, decoded on all cores.

use super::convert_error;
use crate::model::{Channel, Image, Samples, Window, Windows, limits};
use crate::{Result, bail, ensure, in_file};
use exr::block::{UncompressedBlock, chunk::Chunk, reader::ChunksReader, reader::Reader};
use exr::meta::attribute::{AttributeValue, IntegerBounds, SampleType, Text};
use exr::meta::{MetaData, header::Header};
use exr::prelude::Compression;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs::File, io::BufReader};

/// One channel of one part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ChannelId {
    /// An index into [`ExrFile::parts`].
    pub part: usize,
    /// An index into [`Part::channels`].
    pub channel: usize,
}

/// What the header says of a channel.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct ChannelInfo {
    /// The name inside its part.
    pub name: String,
    /// `half`, `float` or `uint`.
    #[serde(rename = "type")]
    pub sample_type: &'static str,
}

/// What the header says of a part.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Part {
    /// The name, which a file of one part need not have.
    pub name: Option<String>,
    /// Where the pixels lie.
    pub windows: Windows,
    /// The channels, sorted by name.
    pub channels: Vec<ChannelInfo>,
    /// The compression, in words.
    pub compression: String,
    /// The string attributes.
    #[serde(skip)]
    pub text: BTreeMap<String, String>,
}

/// An open file whose headers have been read.
pub struct ExrFile {
    path: PathBuf,
    parts: Vec<Part>,
    reader: Reader<BufReader<File>>,
}

impl ExrFile {
    /// Reads the headers, and no pixels.
    pub fn open(path: &Path) -> Result<Self> {
        in_file(path, || {
            let file = BufReader::new(File::open(path)?);
            let reader = exr::block::read(file, false).map_err(convert_error)?;
            let parts = reader.headers().iter().map(describe).collect();
            Ok(Self { path: path.to_owned(), parts, reader })
        })
    }

    /// The path that was opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The parts, in the file's order.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// Decodes every channel of every part, at full resolution.
    pub fn read_all(self) -> Result<Vec<Image>> {
        let parts = self.parts.clone();
        let ids = parts.iter().enumerate().flat_map(|(part, info)| {
            (0..info.channels.len()).map(move |channel| ChannelId { part, channel })
        });
        let mut planes = self.read(&ids.collect::<Vec<_>>())?.into_values();
        let image = |part: Part| {
            let named = part.channels.into_iter().zip(&mut planes);
            let channels = named.map(|(info, samples)| Channel { name: info.name, samples });
            Image { windows: part.windows, channels: channels.collect() }
        };
        Ok(parts.into_iter().map(image).collect())
    }

    /// Decodes the wanted channels, at full resolution.
    pub fn read(self, wanted: &[ChannelId]) -> Result<BTreeMap<ChannelId, Samples>> {
        in_file(&self.path, || {
            let mut parts: BTreeMap<usize, Vec<Chunk>> =
                wanted.iter().map(|id| (id.part, Vec::new())).collect();
            for &part in parts.keys() {
                check_readable(&self.reader.headers()[part])?;
            }
            // Every chunk is read before a plane is made, so a header that promises more than the
            // file holds fails first.
            let chunks = self.reader.filter_chunks(false, |_, _, block| {
                parts.contains_key(&block.layer) && block.level == exr::math::Vec2(0, 0)
            });
            let chunks = chunks.map_err(convert_error)?;
            let meta = chunks.meta_data().clone();
            for chunk in chunks {
                let chunk = chunk.map_err(convert_error)?;
                let Some(part) = parts.get_mut(&chunk.layer_index) else { bail!("{MISPLACED}") };
                part.push(chunk);
            }
            let decode = |(part, chunks)| {
                let mut ids: Vec<_> = wanted.iter().copied().filter(|id| id.part == part).collect();
                ids.sort_unstable();
                ids.dedup();
                let planes = decode_part(&meta, &ids, chunks)?;
                Ok(ids.into_iter().zip(planes).collect::<Vec<_>>())
            };
            let parts: Vec<_> = parts.into_par_iter().map(decode).collect::<Result<_>>()?;
            Ok(parts.into_iter().flatten().collect())
        })
    }
}

const MISPLACED: &str =
    "a damaged or unfinished EXR file: blocks of pixels are missing or misplaced";

fn describe(header: &Header) -> Part {
    let string = |text: &Text| String::from_utf8_lossy(text.bytes()).into_owned();
    let window = |bounds: IntegerBounds| Window {
        x: bounds.position.x(),
        y: bounds.position.y(),
        width: bounds.size.width(),
        height: bounds.size.height(),
    };
    let channels = header.channels.list.iter().map(|channel| ChannelInfo {
        name: string(&channel.name),
        sample_type: match channel.sample_type {
            SampleType::F16 => "half",
            SampleType::F32 => "float",
            SampleType::U32 => "uint",
        },
    });
    let text = header.all_named_attributes().filter_map(|(name, value)| match value {
        AttributeValue::Text(text) => Some((String::from_utf8_lossy(name).into(), string(&text))),
        _ => None,
    });
    Part {
        name: header.own_attributes.layer_name.as_ref().map(string),
        windows: Windows {
            data: window(header.data_window()),
            display: window(header.shared_attributes.display_window),
            pixel_aspect: header.shared_attributes.pixel_aspect,
        },
        channels: channels.collect(),
        compression: header.compression.to_string(),
        text: text.collect(),
    }
}

fn check_readable(header: &Header) -> Result<()> {
    ensure!(!header.deep, "deep EXR is not supported; flatten the image");
    ensure!(
        !matches!(header.compression, Compression::HTJ2K32 | Compression::HTJ2K256),
        "HTJ2K compression is not supported; save with ZIP, PIZ or DWAA"
    );
    let (width, height) = header.layer_size.into();
    ensure!(
        width.max(height) <= limits::IMAGE_SIDE && (1..=limits::PIXELS).contains(&(width * height)),
        "the data window is {width}×{height}; the limit is {} pixels a side and {} in all",
        limits::IMAGE_SIDE,
        limits::PIXELS
    );
    Ok(())
}

/// Decodes each band of rows, one block high, on its own thread, straight into the planes.
fn decode_part(meta: &MetaData, ids: &[ChannelId], chunks: Vec<Chunk>) -> Result<Vec<Samples>> {
    let header = &meta.headers[ids[0].part];
    let (width, height) = header.layer_size.into();
    let (block_width, block_height) = header.max_block_pixel_size().into();
    let mut bands: Vec<BTreeMap<usize, Chunk>> =
        vec![BTreeMap::new(); height.div_ceil(block_height)];
    for chunk in chunks {
        let place =
            header.get_block_data_indices(&chunk.compressed_block).map_err(convert_error)?;
        let band = bands.get_mut(place.tile_index.y());
        let Some(band) = band.filter(|_| place.is_largest_resolution_level()) else {
            bail!("{MISPLACED}")
        };
        band.insert(place.tile_index.x(), chunk);
    }
    ensure!(bands.iter().all(|band| band.len() == width.div_ceil(block_width)), "{MISPLACED}");

    let empty_plane = |id: &ChannelId| {
        let area = width * height;
        let plane = match header.channels.list[id.channel].sample_type {
            SampleType::F16 => bytemuck::try_zeroed_vec(area).map(Samples::F16),
            SampleType::F32 => bytemuck::try_zeroed_vec(area).map(Samples::F32),
            SampleType::U32 => bytemuck::try_zeroed_vec(area).map(Samples::U32),
        };
        plane.map_err(|()| std::io::Error::from(std::io::ErrorKind::OutOfMemory).into())
    };
    let mut planes: Vec<Samples> = ids.iter().map(empty_plane).collect::<Result<_>>()?;
    let mut targets: Vec<Vec<&mut [u8]>> = bands.iter().map(|_| Vec::new()).collect();
    for plane in &mut planes {
        let band_bytes = plane.sample_size() * width * block_height.min(height);
        targets
            .iter_mut()
            .zip(plane.bytes_mut().chunks_mut(band_bytes))
            .for_each(|(t, b)| t.push(b));
    }
    bands.into_par_iter().zip(targets).try_for_each(|(band, mut targets)| -> Result<()> {
        for chunk in band.into_values() {
            let block = UncompressedBlock::decompress_chunk(chunk, meta, false);
            let block = block.map_err(convert_error)?;
            for line in block.lines(&header.channels) {
                let at = line.location;
                if let Ok(slot) = ids.binary_search_by_key(&at.channel, |id| id.channel) {
                    let size = header.channels.list[at.channel].sample_type.bytes_per_sample();
                    let start = (at.position.y() % block_height * width + at.position.x()) * size;
                    targets[slot][start..][..line.value.len()].copy_from_slice(line.value);
                }
            }
        }
        Ok(())
    })?;
    Ok(planes)
}
