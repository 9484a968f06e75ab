//! NRRD, for ParaView, 3D Slicer and ITK.

use crate::model::FieldInfo;
use glam::UVec3;

pub(super) fn header(info: &FieldInfo) -> Vec<u8> {
    let FieldInfo { grid, signed, exact } = info;
    let ([nx, ny, nz], voxel) = (grid.dims.to_array(), grid.voxel);
    // NRRD's origin is the centre of the first voxel.
    let [x, y, z] = grid.centre(UVec3::ZERO).to_array();
    format!(
        "NRRD0004\n\
         type: float\n\
         dimension: 3\n\
         space dimension: 3\n\
         sizes: {nx} {ny} {nz}\n\
         space directions: ({voxel},0,0) (0,{voxel},0) (0,0,{voxel})\n\
         space origin: ({x},{y},{z})\n\
         kinds: domain domain domain\n\
         centerings: cell cell cell\n\
         endian: little\n\
         encoding: raw\n\
         proxyocc_signed:={signed}\n\
         proxyocc_exact:={exact}\n\n"
    )
    .into_bytes()
}
