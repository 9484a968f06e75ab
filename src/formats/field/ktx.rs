//! The stored form: one uncompressed 3D level, described by a key/value entry.

use super::{Description, Precision, Stored};
use crate::model::FieldInfo;
use crate::{Error, Result, bail, ensure};
use glam::UVec3;
use ktx2::{Format, Header, Index, KeyValueDataIterator, LevelIndex, dfd};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

const KEY: &str = "proxyocc:field";
/// The most key/value data that is searched for [`KEY`].
const KEY_VALUE_BYTES: u32 = 1 << 20;

pub(super) fn header(info: &FieldInfo, half: bool) -> Result<Vec<u8>> {
    let format = if half { Format::R16_SFLOAT } else { Format::R32_SFLOAT };
    let (basic, type_size) = dfd::Basic::from_format(format).map_err(Error::invalid)?;
    let block = dfd::Block::Basic(basic).to_vec();
    let descriptor = [&(block.len() as u32 + 4).to_le_bytes()[..], &block].concat();

    let description =
        serde_json::to_string(&Description::new(info, None)).map_err(Error::invalid)?;
    let mut entries = Vec::new();
    // The specification wants the keys sorted. The writer has no version, so that equal fields
    // are equal files.
    for (key, value) in [("KTXwriter", "proxyocc"), (KEY, &description)] {
        let entry = format!("{key}\0{value}\0");
        entries.extend((entry.len() as u32).to_le_bytes());
        entries.extend(entry.bytes());
        entries.resize(entries.len().next_multiple_of(4), 0);
    }

    let dfd_byte_offset = (Header::LENGTH + LevelIndex::LENGTH) as u32;
    let index = Index {
        dfd_byte_offset,
        dfd_byte_length: descriptor.len() as u32,
        kvd_byte_offset: dfd_byte_offset + descriptor.len() as u32,
        kvd_byte_length: entries.len() as u32,
        sgd_byte_offset: 0,
        sgd_byte_length: 0,
    };
    let byte_length = info.grid.voxel_count() as u64 * u64::from(type_size);
    let level = LevelIndex {
        byte_offset: (index.kvd_byte_offset + index.kvd_byte_length).into(),
        byte_length,
        uncompressed_byte_length: byte_length,
    };
    let header = Header {
        format: Some(format),
        type_size,
        pixel_width: info.grid.dims.x,
        pixel_height: info.grid.dims.y,
        pixel_depth: info.grid.dims.z,
        layer_count: 0,
        face_count: 1,
        level_count: 1,
        supercompression_scheme: None,
        index,
    };
    Ok([&header.as_bytes()[..], &level.as_bytes(), &descriptor, &entries].concat())
}

pub(super) fn open(mut file: File) -> Result<Stored> {
    let (mut header, mut level) = ([0; Header::LENGTH], [0; LevelIndex::LENGTH]);
    let length = file.metadata()?.len();
    ensure!(length >= (header.len() + level.len()) as u64, "not a KTX2 file, or one cut short");
    file.read_exact(&mut header)?;
    file.read_exact(&mut level)?;
    let header = Header::from_bytes(&header)
        .map_err(|error| Error::invalid(format!("not a KTX2 file, or a damaged one ({error})")))?;

    let (start, size) = (header.index.kvd_byte_offset.into(), header.index.kvd_byte_length);
    ensure!(start + u64::from(size) <= length, "the file is cut short in its key/value data");
    let mut entries = vec![0; size.min(KEY_VALUE_BYTES) as usize];
    file.seek(SeekFrom::Start(start))?;
    file.read_exact(&mut entries)?;
    let Some((_, value)) = KeyValueDataIterator::new(&entries).find(|entry| entry.0 == KEY) else {
        bail!("this texture has no `{KEY}` entry, so its grid is unknown; `sdf build` writes one");
    };
    let info = Description::parse(String::from_utf8_lossy(value).trim_end_matches('\0'))?;

    if let Some(scheme) = header.supercompression_scheme {
        bail!("supercompression ({scheme:?}) is not supported; use the file as it was built");
    }
    let precision = match header.format {
        Some(Format::R32_SFLOAT) => Precision::Single,
        Some(Format::R16_SFLOAT) => Precision::Half,
        _ => bail!("the texture's format is neither R32_SFLOAT nor R16_SFLOAT"),
    };
    let dims = UVec3::new(header.pixel_width, header.pixel_height, header.pixel_depth);
    ensure!(dims == info.grid.dims, "the texture is {dims}, but its grid is {}", info.grid.dims);
    let level = LevelIndex::from_bytes(&level);
    ensure!(
        level.byte_length == info.grid.voxel_count() as u64 * precision as u64,
        "the first level has {} bytes, which is not one value for each voxel of {dims}",
        level.byte_length
    );
    Ok(Stored { file, info, offset: level.byte_offset, precision })
}
