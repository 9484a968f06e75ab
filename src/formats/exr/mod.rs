//! OpenEXR images: flat, scan-line or tiled, in one part or many.

mod blocks;
mod budget;
mod decode;
mod read;
mod write;

pub(super) use budget::{DEFLATE_RATIO, check_size};
pub use read::{ChannelId, ChannelInfo, ExrFile, Part};
pub use write::write;

use crate::Error;

fn convert_error(error: exr::error::Error) -> Error {
    match error {
        exr::error::Error::Io(error) => error.into(),
        exr::error::Error::NotSupported(what) => {
            Error::invalid(format!("unsupported EXR feature: {what}"))
        }
        other => {
            Error::invalid(format!("not an EXR file, or a damaged or unfinished one ({other})"))
        }
    }
}

/// The error for a file whose headers could be read, but not its pixels.
fn damaged(how: &str) -> Error {
    Error::invalid(format!("a damaged or unfinished EXR file: {how}; write or copy it again"))
}
