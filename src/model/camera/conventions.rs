//! The ways in which a capture's rows and normals may differ from ours.

use super::{Camera, unit_columns};
use crate::model::{PixelRays, Windows};
use crate::{Result, bail};
use glam::{BVec3, DAffine3, DVec2, DVec3};

/// How a capture is stored. The default is top row first, with world normals from -1 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conventions {
    /// The first row is the bottom of the view. Results keep that order.
    pub bottom_up: bool,
    /// Normals are stored as 0 to 1.
    pub unsigned_normals: bool,
    /// The stored axes of the normals that are negated.
    pub flipped_normals: BVec3,
    /// Normals are in the view space of the camera's pose.
    pub view_normals: bool,
}

impl Conventions {
    /// The rays of the stored pixels.
    pub fn pixel_rays(&self, camera: &Camera, windows: &Windows) -> Result<PixelRays> {
        camera.stretched_rays(windows, self.row_order())
    }

    pub(crate) fn row_order(&self) -> DVec2 {
        DVec2::new(1.0, if self.bottom_up { -1.0 } else { 1.0 })
    }

    /// From a stored normal to one in world space.
    pub fn world_from_stored(&self, camera: Option<&Camera>) -> Result<DAffine3> {
        let signed = match self.unsigned_normals {
            true => {
                DAffine3::from_translation(-DVec3::ONE) * DAffine3::from_scale(DVec3::splat(2.0))
            }
            false => DAffine3::IDENTITY,
        };
        let signs = DVec3::select(self.flipped_normals, -DVec3::ONE, DVec3::ONE);
        let turn = match camera {
            _ if !self.view_normals => DAffine3::IDENTITY,
            Some(camera) => DAffine3::from_mat3(unit_columns(camera.world_from_view.matrix3)),
            None => bail!("view-space normals need a camera; give one with --camera"),
        };
        Ok(turn * DAffine3::from_scale(signs) * signed)
    }
}
