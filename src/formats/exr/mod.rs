//! OpenEXR images: flat, scan-line or tiled, in one part or many.

mod read;
mod write;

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
