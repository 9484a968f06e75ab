//! Every kind of file as layers of planes, so that one measure serves them all.

use super::probes;
use crate::formats::{exr::ExrFile, field, file, json, png};
use crate::model::{FieldInfo, Image, Samples, Windows};
use crate::{Error, Result, ensure, in_file};
use serde::de::IgnoredAny;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// An OpenEXR image.
    Exr,
    /// A PNG picture.
    Png,
    /// A stored distance field.
    Field,
    /// The results of `sdf probe`.
    Probes,
    /// Anything else, which is compared byte for byte.
    Other,
}

impl Kind {
    /// The kind that the extension stands for.
    pub fn of(path: &Path) -> Self {
        match file::extension(path).as_str() {
            "exr" => Self::Exr,
            "png" => Self::Png,
            "ktx2" | "npy" => Self::Field,
            "json" => Self::Probes,
            _ => Self::Other,
        }
    }

    /// What one place in such a file is called.
    pub fn element(self) -> &'static str {
        match self {
            Self::Exr | Self::Png => "pixel",
            Self::Field => "voxel",
            Self::Probes => "result",
            Self::Other => "byte",
        }
    }

    pub(super) fn describe(self) -> &'static str {
        match self {
            Self::Exr => "an EXR image",
            Self::Png => "a PNG picture",
            Self::Field => "a field",
            Self::Probes => "a set of probe results",
            Self::Other => "another kind of file",
        }
    }
}

/// The file that holds the grid of a `.npy` field.
pub fn sidecar(path: &Path) -> Option<PathBuf> {
    field::files_written(path).into_iter().nth(1).filter(|_| Kind::of(path) == Kind::Field)
}

/// A part of an EXR file, a list of probe results, or a whole picture or field.
pub struct Layer {
    /// Unique in its file.
    pub name: String,
    /// A field's slices lie one below the other.
    pub image: Image,
}

impl Layer {
    /// The `R`, `G` and `B` planes whose names start with `prefix`.
    pub fn colour(&self, prefix: &str) -> Option<[&Samples; 3]> {
        let plane = |name| self.image.channel(&format!("{prefix}{name}"));
        Some([plane('R')?, plane('G')?, plane('B')?])
    }
}

/// A decoded file.
pub struct Content {
    pub kind: Kind,
    pub layers: Vec<Layer>,
    pub field: Option<FieldInfo>,
}

impl Content {
    /// Reads a file, if there is one. In a folder, `.json` and `.npy` files need not be ours.
    pub fn read(path: &Path, in_folder: bool) -> Result<Option<Self>> {
        if !in_file(path, || Ok(path.try_exists()?))? {
            return Ok(None);
        }
        in_file(path, || {
            ensure!(fs::metadata(path)?.is_file(), "this is not a plain file");
            Ok(())
        })?;
        Self::decode(path, in_folder).map(Some).map_err(|error| match is_lfs_pointer(path) {
            true => Error::invalid("this is a Git LFS pointer; run `git lfs pull`").in_file(path),
            false => error,
        })
    }

    fn decode(path: &Path, in_folder: bool) -> Result<Self> {
        let kind = Kind::of(path);
        let content = |layers| Self { kind, layers, field: None };
        let whole = |image| content(vec![Layer { name: String::new(), image }]);
        let other = Self { kind: Kind::Other, ..content(Vec::new()) };
        match kind {
            Kind::Exr => Ok(content(exr_layers(path)?)),
            Kind::Png => Ok(whole(png::read(path)?)),
            Kind::Field if in_folder && sidecar(path).is_some_and(|s| !s.exists()) => Ok(other),
            Kind::Field => {
                let field = field::read(path)?;
                let dims = field.info.grid.dims.as_usizevec3();
                let windows = Windows::whole(dims.x, dims.y * dims.z);
                let image = Image::new(windows, [("distance", Samples::F32(field.values))]);
                Ok(Self { field: Some(field.info), ..whole(image) })
            }
            Kind::Probes => file::parse_text(path, |text| match probes::parse(text) {
                Err(_) if in_folder => json::parse::<IgnoredAny>(text).map(|_| other),
                layers => layers.map(content),
            }),
            Kind::Other => Ok(other),
        }
    }

    /// The layer that matches one of `other`. Files of one layer match whatever it is called.
    pub fn counterpart(&self, other: &Self, layer: &Layer) -> Option<&Layer> {
        let alone = self.layers.len() == 1 && other.layers.len() == 1;
        self.layers.iter().find(|own| alone || own.name == layer.name)
    }

    /// The factor from stored values to the units of errors.
    pub fn scale(&self) -> f64 {
        self.field.map_or(1.0, |field| field.grid.voxel.recip())
    }

    /// Where a layer's element lies: x and y in the frame, a voxel, or a place in a list.
    pub fn position(&self, layer: &Layer, index: usize) -> Vec<i64> {
        let window = layer.image.windows.data;
        let (x, y) = ((index % window.width) as i64, (index / window.width) as i64);
        match self.field.map(|field| i64::from(field.grid.dims.y)) {
            Some(rows) => vec![x, y % rows, y / rows],
            None if self.kind == Kind::Probes => vec![x],
            None => vec![x + i64::from(window.x), y + i64::from(window.y)],
        }
    }
}

fn exr_layers(path: &Path) -> Result<Vec<Layer>> {
    let file = ExrFile::open(path)?;
    let mut names = Vec::new();
    in_file(path, || {
        for part in file.parts() {
            let name = part.name.clone().unwrap_or_default();
            ensure!(!names.contains(&name), "two parts are named `{name}`; rename one");
            names.push(name);
            let mut seen = HashSet::new();
            for name in part.channels.iter().map(|channel| &channel.name) {
                ensure!(seen.insert(name), "two channels are named `{name}`; rename one");
            }
        }
        Ok(())
    })?;
    Ok(names.into_iter().zip(file.read_all()?).map(|(name, image)| Layer { name, image }).collect())
}

/// A checkout without Git LFS leaves a line of text in place of each golden.
fn is_lfs_pointer(path: &Path) -> bool {
    const OPENING: &[u8] = b"version https://git-lfs";
    let mut start = [0; OPENING.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == OPENING
}
