//! What is refused from the headers alone, before any memory is set aside for pixels.

use super::{ChannelId, convert_error, damaged};
use crate::model::{Window, Windows, limits};
use crate::{Result, bail, ensure};
use exr::math::Vec2;
use exr::meta::header::Header;
use exr::prelude::Compression;

/// No deflate stream grows by more than this: a match of 258 bytes takes at least two bits.
pub const DEFLATE_RATIO: u64 = 1032;

const MIB: u64 = 1 << 20;
/// Any file may decode to this much: float RGBA at the pixel limit.
const ALWAYS_ALLOWED: u64 = 16 * limits::PIXELS as u64;
/// Past that, a file may decode to this many times its own size.
const LARGEST_RATIO: u64 = 64;
/// No file may decode to more.
const LARGEST_IMAGE: u64 = 16_384 * MIB;
/// One block, of which each thread holds one, with all its channels.
const LARGEST_BLOCK: u64 = 1024 * MIB;

/// Refuses an image that is empty or past the pixel limits.
pub fn check_size(window: Window) -> Result<()> {
    ensure!(
        window.width.max(window.height) <= limits::IMAGE_SIDE
            && (1..=limits::PIXELS).contains(&window.area()),
        "the data window is {window}; the limit is {} pixels a side and {} in all",
        limits::IMAGE_SIDE,
        limits::PIXELS
    );
    Ok(())
}

/// Refuses a part that cannot be decoded, and names the feature.
pub fn check_part(header: &Header) -> Result<()> {
    ensure!(!header.deep, "deep EXR is not supported; flatten the image");
    ensure!(
        !matches!(header.compression, Compression::HTJ2K32 | Compression::HTJ2K256),
        "HTJ2K compression is not supported; save with ZIP, PIZ or DWAA"
    );
    if let Some(channel) = header.channels.list.iter().find(|c| c.sampling != Vec2(1, 1)) {
        bail!(
            "channel {} is subsampled, and subsampled chroma is not supported; save as RGB",
            channel.name
        );
    }
    let (width, height) = header.layer_size.into();
    check_size(Windows::whole(width, height).data)?;
    header.validate(false, &mut false, false).map_err(convert_error)?;
    let block = header.max_block_pixel_size().min(header.layer_size);
    let block_bytes = block.area() as u64 * header.channels.bytes_per_pixel as u64;
    ensure!(
        block_bytes <= LARGEST_BLOCK,
        "one block of pixels decodes to {} MiB, past the limit of {} MiB; save with smaller tiles \
         or fewer channels in a part",
        block_bytes / MIB,
        LARGEST_BLOCK / MIB
    );
    Ok(())
}

/// Refuses channels that together decode to far more than the file's size.
pub fn check_total(headers: &[Header], wanted: &[ChannelId], file_size: u64) -> Result<()> {
    let plane_bytes = |id: &ChannelId| {
        let header = &headers[id.part];
        let sample = header.channels.list[id.channel].sample_type.bytes_per_sample();
        header.layer_size.area() as u64 * sample as u64
    };
    let bytes: u64 = wanted.iter().map(plane_bytes).sum();
    let limit = file_size.saturating_mul(LARGEST_RATIO).clamp(ALWAYS_ALLOWED, LARGEST_IMAGE);
    ensure!(
        bytes <= limit,
        "{} channels decode to {} MiB, past the limit of {} MiB for a file of this size; if the \
         file is sound, save its layers in separate files",
        wanted.len(),
        bytes / MIB,
        limit / MIB
    );
    Ok(())
}

/// Refuses a compressed block whose own counts do not fit the pixels that it stands for.
pub fn check_block(header: &Header, size: Vec2<usize>, packed: &[u8]) -> Result<()> {
    let pixel_bytes = header.channels.bytes_per_pixel as u64;
    let plausible = match header.compression {
        Compression::ZIP1 | Compression::ZIP16 => {
            size.area() as u64 * pixel_bytes <= packed.len() as u64 * DEFLATE_RATIO
        }
        // A DWA block opens with a version and nine counts, which `exr` allocates unchecked. Its
        // transform pads to 8×8 pixels, and its run lengths at most double the bytes.
        Compression::DWAA(_) | Compression::DWAB(_) => {
            let padded = size.width().next_multiple_of(8) * size.height().next_multiple_of(8);
            let most = (2 * padded as u64 * pixel_bytes).max(packed.len() as u64);
            let mut counts = packed.as_chunks().0.iter().skip(1).take(9);
            !packed.is_empty() && counts.all(|&count| u64::from_le_bytes(count) <= most)
        }
        _ => !packed.is_empty(),
    };
    if plausible { Ok(()) } else { Err(damaged("a block does not match the image's size")) }
}
