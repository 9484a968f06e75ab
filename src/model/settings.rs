//! How a field is built and kept current.

use super::{Aabb, Extent};
use crate::{Result, ensure};
use glam::DVec3;

/// How a field is built.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FieldSettings {
    /// Voxels along the longest side.
    pub resolution: u32,
    /// What the grid covers.
    pub extent: Extent,
    /// Measure to the triangles themselves, within 0.001 voxel.
    pub exact: bool,
    /// Make distances negative inside.
    pub signed: bool,
}

impl Default for FieldSettings {
    fn default() -> Self {
        Self { resolution: 64, extent: Extent::Cube, exact: false, signed: false }
    }
}

/// When a tracked field is refreshed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrackSettings {
    /// The least time between two refreshes, in seconds.
    pub interval: f64,
    /// How many voxels a surface may be from where the field has it.
    pub motion: f64,
    /// Whether geometry that leaves the grid brings a new grid.
    pub refit: bool,
}

impl Default for TrackSettings {
    fn default() -> Self {
        Self { interval: 0.25, motion: 0.5, refit: true }
    }
}

impl TrackSettings {
    /// Refuses values that are negative or not finite.
    pub fn check(&self) -> Result<()> {
        for (name, value) in [("interval", self.interval), ("motion", self.motion)] {
            ensure!(value.is_finite() && value >= 0.0, "{name} must be 0 or more, but is {value}");
        }
        Ok(())
    }
}

/// Settings that a scene file or a command line may give. Each one left out changes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProxyOverrides {
    /// Voxels along the longest side.
    pub resolution: Option<u32>,
    /// Trim the shorter axes of the grid.
    pub tight: Option<bool>,
    /// The box to cover: x0, y0, z0, x1, y1, z1.
    pub bounds: Option<[f64; 6]>,
    /// Measure to the triangles themselves.
    pub exact: Option<bool>,
    /// Make distances negative inside.
    pub signed: Option<bool>,
    /// The least time between two refreshes, in seconds.
    pub interval: Option<f64>,
    /// How many voxels a surface may be from where the field has it.
    pub motion: Option<f64>,
    /// Whether geometry that leaves the grid brings a new grid.
    pub refit: Option<bool>,
}

impl ProxyOverrides {
    /// Replaces the settings that are given here.
    pub fn apply(&self, field: &mut FieldSettings, track: &mut TrackSettings) -> Result<()> {
        ensure!(
            self.bounds.is_none() || self.tight != Some(true),
            "`tight` and `bounds` both choose the extent; give one"
        );
        field.resolution = self.resolution.unwrap_or(field.resolution);
        field.extent = match (self.bounds, self.tight) {
            (Some(corners), _) => Extent::Bounds(Aabb {
                min: DVec3::from_slice(&corners[..3]),
                max: DVec3::from_slice(&corners[3..]),
            }),
            (None, Some(true)) => Extent::Tight,
            (None, Some(false)) => Extent::Cube,
            (None, None) => field.extent,
        };
        field.exact = self.exact.unwrap_or(field.exact);
        field.signed = self.signed.unwrap_or(field.signed);
        track.interval = self.interval.unwrap_or(track.interval);
        track.motion = self.motion.unwrap_or(track.motion);
        track.refit = self.refit.unwrap_or(track.refit);
        track.check()
    }
}
