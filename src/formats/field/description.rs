//! The JSON that says what a field's values are: inside a KTX2 file, or beside an export.

use super::atlas::Atlas;
use crate::formats::json;
use crate::model::{FieldInfo, Grid};
use crate::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The version of the stored form that is written, and the newest that is read.
pub const FORMAT_VERSION: u64 = 1;

/// The grid of a distance field, and the kind of distance.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Description {
    /// The format version.
    version: u64,
    /// Where the voxels lie.
    #[schemars(with = "GridSchema")]
    grid: Grid,
    /// Whether values are negative inside.
    #[serde(default)]
    signed: bool,
    /// Whether values are within 0.001 voxel of the distance to the triangles.
    #[serde(default)]
    exact: bool,
    /// How the slices are laid out in an EXR atlas.
    #[serde(skip_serializing_if = "Option::is_none")]
    atlas: Option<Atlas>,
}

#[derive(JsonSchema)]
#[schemars(rename = "Grid", deny_unknown_fields)]
#[expect(dead_code, reason = "only its schema is used")]
struct GridSchema {
    /// The lowest corner. The centre of voxel `i` is at `origin + (i + 0.5) × voxel`.
    origin: [f64; 3],
    /// The side of a voxel, in world units.
    voxel: f64,
    /// The number of voxels along x, y and z.
    dims: [u32; 3],
}

/// The JSON Schema of a field's sidecar.
pub fn schema() -> schemars::Schema {
    schemars::schema_for!(Description)
}

impl Description {
    pub fn new(info: &FieldInfo, atlas: Option<Atlas>) -> Self {
        let FieldInfo { grid, signed, exact } = *info;
        Self { version: FORMAT_VERSION, grid, signed, exact, atlas }
    }

    pub fn parse(text: &str) -> Result<FieldInfo> {
        // A newer version may have other keys, so the version is read alone first.
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let Versioned { version } = json::parse(text)?;
        ensure!(
            version <= FORMAT_VERSION,
            "the field has format version {version}, which is newer than version {FORMAT_VERSION} \
             that this proxyocc reads; update proxyocc or build the field again"
        );
        ensure!(version > 0, "there is no format version 0");
        let Self { grid, signed, exact, .. } = json::parse(text)?;
        grid.check()?;
        Ok(FieldInfo { grid, signed, exact })
    }
}
