//! Buffer views in meshopt compression.

use super::document::Packed;
use crate::{Error, Result, bail, ensure};
use bytemuck::cast_slice_mut;

/// The decompressed view, in words so that the filters find it aligned.
///
/// The C decoder aborts on a count or stride that it does not expect, so both are checked here.
pub(super) fn unpack(packed: &Packed, bytes: &[u8]) -> Result<Vec<u32>> {
    let Packed { count, byte_stride: stride, .. } = *packed;
    let mode = packed.mode.as_str();
    let decoded = match (mode, stride) {
        ("ATTRIBUTES", 4..=256) if stride.is_multiple_of(4) => attributes(bytes, count, stride / 4),
        ("TRIANGLES", 2 | 4) | ("INDICES", 2 | 4) => {
            ensure!(mode == "INDICES" || count.is_multiple_of(3), "{count} is not whole triangles");
            let indices = match mode {
                "INDICES" => meshopt::decode_index_sequence::<u32>(bytes, count),
                _ => meshopt::decode_index_buffer::<u32>(bytes, count),
            };
            let pair = |pair: &[u32]| pair[0] & 0xffff | pair.get(1).map_or(0, |high| high << 16);
            indices.map(|wide| if stride == 4 { wide } else { wide.chunks(2).map(pair).collect() })
        }
        _ => bail!("meshopt has no mode {mode} with a stride of {stride}"),
    };
    let mut words = decoded.map_err(|_| Error::invalid("the meshopt data is damaged"))?;
    match (packed.filter.as_deref().unwrap_or("NONE"), stride) {
        ("NONE", _) => {}
        ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(&mut words)),
        ("OCTAHEDRAL", 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(&mut words)),
        ("QUATERNION", 8) => meshopt::decode_filter_quat(cast_slice_mut(&mut words)),
        ("EXPONENTIAL", _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(&mut words)),
        (filter, _) => {
            bail!("meshopt has no filter {filter} for geometry with a stride of {stride}")
        }
    }
    Ok(words)
}

/// The crate takes the stride from a type, so there is one type for each of the 64 strides.
fn attributes(bytes: &[u8], count: usize, words: usize) -> meshopt::Result<Vec<u32>> {
    #[derive(Clone)]
    #[repr(transparent)]
    struct Vertex<const WORDS: usize>([u32; WORDS]);

    impl<const WORDS: usize> Default for Vertex<WORDS> {
        fn default() -> Self {
            Self([0; WORDS])
        }
    }

    fn decode<const WORDS: usize>(bytes: &[u8], count: usize) -> meshopt::Result<Vec<u32>> {
        let vertices = meshopt::decode_vertex_buffer::<Vertex<WORDS>>(bytes, count)?;
        Ok(vertices.into_iter().map(|vertex| vertex.0).collect::<Vec<_>>().into_flattened())
    }

    macro_rules! decoders {
        ($($words:literal)+) => { [$(decode::<$words>),+] };
    }
    let decoders = decoders!(
        1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34
        35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
    );
    decoders[words - 1](bytes, count)
}
