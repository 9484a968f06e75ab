//! DDS volume textures, for Godot and Direct3D.

use crate::model::Grid;
use crate::{Error, Result};
use ddsfile::{
    AlphaMode, Caps2, D3D10ResourceDimension, Dds, DxgiFormat, Header, Header10, PixelFormatFlags,
};

pub(super) fn header(grid: &Grid, half: bool) -> Result<Vec<u8>> {
    let format = if half { DxgiFormat::R16_Float } else { DxgiFormat::R32_Float };
    let [width, height, depth] = grid.dims.to_array();
    // `ddsfile` sets the depth flag only above 1, but a volume of one slice needs it too.
    let volume = Some(Caps2::VOLUME);
    let mut header = Header::new_dxgi(height, width, Some(2), format, Some(1), None, volume)
        .map_err(Error::invalid)?;
    header.depth = Some(depth);
    // It also marks the pixels as RGB, which a header that names a DXGI format must not.
    (header.spf.flags, header.spf.rgb_bit_count) = (PixelFormatFlags::FOURCC, None);
    let extended =
        Header10::new(format, false, D3D10ResourceDimension::Texture3D, 1, AlphaMode::Unknown);
    let mut bytes = Vec::new();
    let empty = Dds { header, header10: Some(extended), data: Vec::new() };
    empty.write(&mut bytes).map_err(Error::invalid)?;
    Ok(bytes)
}
