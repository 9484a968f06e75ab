//! Volume files, which Unity's Visual Effect Graph imports as 3D textures.

use crate::model::Grid;

pub(super) fn header(grid: &Grid) -> Vec<u8> {
    let sides = grid.dims.as_u16vec3().to_array().map(u16::to_le_bytes);
    [b"VF_F", sides.as_flattened()].concat()
}
