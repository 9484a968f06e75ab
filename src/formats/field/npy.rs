//! NumPy arrays, indexed `[z, y, x]`.

use super::{Description, Precision, Stored};
use crate::formats::file;
use crate::model::Grid;
use crate::{Error, Result, bail, ensure};
use npyz::{DType, NpyHeader, Order, WriteOptions, WriterBuilder};
use std::{fs::File, io::Read, path::Path};

fn shape(grid: &Grid) -> [u64; 3] {
    [grid.dims.z, grid.dims.y, grid.dims.x].map(u64::from)
}

pub(super) fn header(grid: &Grid, half: bool) -> Result<Vec<u8>> {
    let kind = if half { "<f2" } else { "<f4" }.parse().map_err(Error::invalid)?;
    let options = WriteOptions::new_header_only().dtype(DType::Plain(kind)).shape(&shape(grid));
    Ok(options.writer(Vec::new()).write_header_only()?)
}

pub(super) fn open(file: File, sidecar: &Path) -> Result<Stored> {
    let mut start = Vec::new();
    (&file).take(10).read_to_end(&mut start)?;
    // `npyz` allocates what a header promises, recurses into its brackets and multiplies its shape
    // unchecked. NumPy writes a plain array as version 1, which promises 64 KiB at most.
    let [0x93, b'N', b'U', b'M', b'P', b'Y', 1, 0, low, high] = start[..] else {
        bail!("not a .npy file of version 1.0, as `numpy.save` writes for an array of floats");
    };
    (&file).take(u16::from_le_bytes([low, high]).into()).read_to_end(&mut start)?;
    let count = |set: &[u8]| start[10..].iter().filter(|byte| set.contains(byte)).count();
    ensure!(
        count(b"([{") <= 2 && count(b"0123456789") <= 16,
        "the header does not describe a plain array of floats within the limits"
    );
    let header = NpyHeader::from_reader(&start[..])
        .map_err(|error| Error::invalid(format!("the header is damaged ({error})")))?;

    let precision = match header.dtype().descr().trim_matches('\'') {
        "<f2" => Precision::Half,
        "<f4" => Precision::Single,
        "<f8" => Precision::Double,
        other => bail!("the array holds {other}; save it after `astype(\"<f4\")`"),
    };
    ensure!(
        header.order() == Order::C,
        "the array is in Fortran order; save it after `numpy.ascontiguousarray`"
    );
    ensure!(sidecar.exists(), "its grid belongs in {}, which is missing", sidecar.display());
    let info = file::parse_text(sidecar, Description::parse)?;
    ensure!(
        header.shape() == shape(&info.grid),
        "the array's shape is {:?}, but the grid in {} needs {:?} (z, y, x)",
        header.shape(),
        sidecar.display(),
        shape(&info.grid)
    );
    Ok(Stored { file, info, offset: start.len() as u64, precision })
}
