//! All the settings of a proxy.

use crate::Result;
use crate::model::{Aabb, FieldSettings, Grid, ProxyOverrides, TrackSettings};
use glam::DVec3;

/// How a proxy's field is built, and when it is refreshed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ProxySettings {
    /// The grid and the kind of distance.
    pub field: FieldSettings,
    /// The schedule.
    pub track: TrackSettings,
}

impl ProxySettings {
    /// These settings, but for those that a scene file or a command line gives.
    pub fn with(mut self, overrides: &ProxyOverrides) -> Result<Self> {
        overrides.apply(&mut self.field, &mut self.track)?;
        self.check().map(|()| self)
    }

    /// Refuses a resolution, bounds, interval or threshold that is out of range.
    pub fn check(&self) -> Result<()> {
        self.track.check()?;
        self.memory_bytes().map(drop)
    }

    /// The size of one field, whatever the scene. A tight grid may take less.
    pub fn memory_bytes(&self) -> Result<u64> {
        Ok(self.grid_around(Aabb { min: DVec3::ZERO, max: DVec3::ONE })?.memory_bytes())
    }

    /// The grid for a scene that lies within `scene`.
    pub fn grid_around(&self, scene: Aabb) -> Result<Grid> {
        Grid::around(scene, self.field.resolution, self.field.extent)
    }
}
