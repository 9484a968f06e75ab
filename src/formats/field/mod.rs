//! Distance fields on disk: KTX2 as the stored form, and exports for other programs.
//!
//! Every format holds world-space distances with x running fastest, then y, then z.

mod atlas;
mod dds;
mod description;
mod ktx;
mod npy;
mod nrrd;
mod samples;
mod vf;

pub use description::{FORMAT_VERSION, schema};

use super::{file, json};
use crate::model::{Field, FieldInfo, Grid};
use crate::{Result, bail, ensure, in_file};
use description::Description;
use glam::UVec3;
use samples::{Precision, Stored};
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Ktx2,
    Npy,
    Nrrd,
    Dds,
    Vf,
    Exr,
}

impl Format {
    fn of(path: &Path) -> Result<Self> {
        Ok(match file::extension(path).as_str() {
            "ktx2" => Self::Ktx2,
            "npy" => Self::Npy,
            "nrrd" => Self::Nrrd,
            "dds" => Self::Dds,
            "vf" => Self::Vf,
            "exr" => Self::Exr,
            _ => bail!("a field's name must end in .ktx2, .npy, .nrrd, .dds, .vf or .exr"),
        })
    }

    fn has_sidecar(self) -> bool {
        !matches!(self, Self::Ktx2 | Self::Nrrd)
    }
}

fn sidecar(path: &Path) -> PathBuf {
    path.with_added_extension("json")
}

/// Refuses an extension that names no format, and half floats in a format without them.
pub fn check_output(path: &Path, half: bool) -> Result<()> {
    in_file(path, || {
        let has_half = !matches!(Format::of(path)?, Format::Nrrd | Format::Vf);
        ensure!(has_half || !half, "this format has no half floats; .ktx2, .npy, .dds and .exr do");
        Ok(())
    })
}

/// The files that make up a field at `path`: itself, and `NAME.json` where the format has no place
/// for the grid.
pub fn files_written(path: &Path) -> Vec<PathBuf> {
    let beside = Format::of(path).is_ok_and(Format::has_sidecar).then(|| sidecar(path));
    [path.to_owned()].into_iter().chain(beside).collect()
}

/// Writes a field atomically, in the format that the extension names.
///
/// ```
/// use proxyocc::formats::field;
/// use proxyocc::glam::{DVec3, UVec3};
/// use proxyocc::model::{Field, FieldInfo, Grid};
///
/// let grid = Grid { origin: DVec3::ZERO, voxel: 0.5, dims: UVec3::new(2, 1, 1) };
/// let info = FieldInfo { grid, signed: false, exact: true };
/// let wall = Field { info, values: vec![0.25, 0.75] };
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("wall.ktx2");
/// field::write(&path, &wall, false)?;
/// assert_eq!(field::read(&path)?, wall);
/// # Ok::<(), proxyocc::Error>(())
/// ```
pub fn write(path: &Path, field: &Field, half: bool) -> Result<()> {
    check_output(path, half)?;
    let blank = if half { samples::blank_for_half(field) } else { None };
    let field = blank.as_ref().unwrap_or(field);
    in_file(path, || samples::check(field, half))?;
    let format = Format::of(path)?;
    let info = FieldInfo { exact: field.info.exact && !half, ..field.info };
    let header = match format {
        Format::Ktx2 => ktx::header(&info, half)?,
        Format::Npy => npy::header(&info.grid, half)?,
        Format::Nrrd => nrrd::header(&info),
        Format::Dds => dds::header(&info.grid, half)?,
        Format::Vf => vf::header(&info.grid),
        Format::Exr => {
            let atlas = atlas::write(path, field, half)?;
            return json::write(&sidecar(path), &Description::new(&info, Some(atlas)));
        }
    };
    file::write_atomic(path, |writer| {
        writer.write_all(&header)?;
        samples::write(writer, &field.values, half)?;
        // The sidecar goes between the last write and the rename, so a full disk spares the old pair.
        writer.flush()?;
        if format.has_sidecar() {
            json::write(&sidecar(path), &Description::new(&info, None))?;
        }
        Ok(())
    })
}

/// Reads a `.ktx2` field, or a `.npy` field with its sidecar.
pub fn read(path: &Path) -> Result<Field> {
    read_part(path, |grid| Ok(UVec3::ZERO..grid.dims))
}

/// Reads the voxels that `choose` picks from the file's grid, as a field on [`Grid::part`].
pub fn read_part(path: &Path, choose: impl FnOnce(&Grid) -> Result<Range<UVec3>>) -> Result<Field> {
    in_file(path, || {
        let stored = open(path)?;
        let voxels = choose(&stored.info.grid)?;
        stored.read_part(voxels)
    })
}

/// Reads what [`read`] would say of the field, without the values.
pub fn read_info(path: &Path) -> Result<FieldInfo> {
    in_file(path, || Ok(open(path)?.info))
}

fn open(path: &Path) -> Result<Stored> {
    let stored = match Format::of(path) {
        Ok(Format::Ktx2) => ktx::open(File::open(path)?)?,
        Ok(Format::Npy) => npy::open(File::open(path)?, &sidecar(path))?,
        _ => bail!("only .ktx2 and .npy fields can be read; `sdf build` makes one from a scene"),
    };
    stored.check_length()?;
    Ok(stored)
}
