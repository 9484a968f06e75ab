//! Headers first, then only the parts that are needed, decoded on all cores.

use super::blocks::Blocks;
use super::{budget, convert_error, decode};
use crate::model::{Channel, Image, Samples, Window, Windows};
use crate::{Result, ensure, in_file};
use exr::meta::attribute::{AttributeValue, IntegerBounds, SampleType, Text};
use exr::meta::{MetaData, header::Header};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Seek};
use std::path::{Path, PathBuf};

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
    blocks: Blocks,
}

impl ExrFile {
    /// Reads the headers, and no pixels.
    pub fn open(path: &Path) -> Result<Self> {
        in_file(path, || {
            let mut file = BufReader::new(File::open(path)?);
            let meta = MetaData::read_from_buffered(&mut file, false).map_err(convert_error)?;
            ensure!(!meta.headers.is_empty(), "a damaged EXR file: it has no parts");
            let parts = meta.headers.iter().map(describe).collect();
            let tables = file.stream_position()?;
            let blocks = Blocks::new(file.into_inner(), meta, tables)?;
            Ok(Self { path: path.to_owned(), parts, blocks })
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
        in_file(&self.path, || self.blocks.meta.headers.iter().try_for_each(budget::check_part))?;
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
            let mut ids = wanted.to_vec();
            ids.sort_unstable();
            ids.dedup();
            let parts: Vec<_> = ids.chunk_by(|a, b| a.part == b.part).collect();
            let headers = &self.blocks.meta.headers;
            parts.iter().try_for_each(|ids| budget::check_part(&headers[ids[0].part]))?;
            budget::check_total(headers, &ids, self.blocks.file_size)?;
            let planes = parts.into_par_iter().map(|ids| decode::part(&self.blocks, ids));
            let planes: Vec<_> = planes.collect::<Result<_>>()?;
            Ok(ids.into_iter().zip(planes.into_iter().flatten()).collect())
        })
    }
}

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
