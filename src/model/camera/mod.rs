//! Cameras: a pose, a lens, and what their depth means.

mod conventions;
mod lens;
mod rays;

pub use conventions::Conventions;
pub use lens::{Axes, Lens};
pub use rays::DISTANCE_RANGE;

use crate::{Result, ensure};
use glam::{DAffine3, DMat3, DVec3};
use std::fmt;

/// What a depth channel holds.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    clap::ValueEnum,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum DepthKind {
    /// The distance along the camera's axis.
    Planar,
    /// The length of the ray from the eye.
    Ray,
    /// The length of the ray from the near plane.
    RayFromNear,
    /// Clip z/w, from 0 to 1.
    Device,
    /// Clip z/w from -1 to 1, stored as 0 to 1.
    DeviceGl,
}

impl DepthKind {
    /// Whether this is a depth buffer's value, and not a distance.
    pub fn is_device(self) -> bool {
        matches!(self, Self::Device | Self::DeviceGl)
    }
}

impl fmt::Display for DepthKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(clap::ValueEnum::to_possible_value(self).ok_or(fmt::Error)?.get_name())
    }
}

/// Where a frame was seen from.
///
/// ```
/// use proxyocc::glam::DVec3;
/// use proxyocc::model::Windows;
/// use proxyocc::model::camera::{Camera, Lens};
///
/// let lens = Lens::Perspective { vertical_fov_degrees: 40.0 };
/// let camera = Camera::look_at(DVec3::new(0.0, 0.0, 5.0), DVec3::ZERO, DVec3::Y, lens)?;
/// let rays = camera.planar_rays(&Windows::whole(3, 3))?;
/// assert!(rays.position(1, 1, 5.0).is_some_and(|centre| centre.length() < 1e-12));
/// # Ok::<(), proxyocc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// The pose. It may be mirrored or scaled.
    pub world_from_view: DAffine3,
    /// The lens.
    pub lens: Lens,
    /// Which way the simple lenses face in view space.
    pub axes: Axes,
    /// The near clip distance.
    pub near: Option<f64>,
    /// The far clip distance.
    pub far: Option<f64>,
    /// What the depth channel holds, if that is known.
    pub depth: Option<DepthKind>,
}

impl Camera {
    /// A camera with the default axes, no clip distances and no kind of depth.
    pub fn new(world_from_view: DAffine3, lens: Lens) -> Self {
        Self { world_from_view, lens, axes: Axes::default(), near: None, far: None, depth: None }
    }

    /// A camera at `position` with `target` in the middle of its view.
    pub fn look_at(position: DVec3, target: DVec3, up: DVec3, lens: Lens) -> Result<Self> {
        Self::new(DAffine3::IDENTITY, lens).aimed(position, target, up)
    }

    /// This camera moved and turned, never mirrored, so that the lens decides the handedness.
    pub fn aimed(self, position: DVec3, target: DVec3, up: DVec3) -> Result<Self> {
        let basis = |forward: DVec3, up: DVec3| {
            let forward = forward.normalize_or_zero();
            let side = forward.cross(up.normalize_or_zero());
            ensure!(
                side.length() > 1e-9,
                "`target` must differ from `position`, and `up` must not lie along the line \
                 between them"
            );
            Ok(DMat3::from_cols(side.normalize(), side.normalize().cross(forward), forward))
        };
        self.lens.check()?;
        self.axes.check()?;
        let view = self.lens.facing(self.axes);
        let rotation = basis(target - position, up)? * basis(view.forward, view.up)?.transpose();
        let camera =
            Self { world_from_view: DAffine3::from_mat3_translation(rotation, position), ..self };
        camera.check()?;
        Ok(camera)
    }

    /// Refuses a singular pose or lens, and clip distances that are out of order.
    pub fn check(&self) -> Result<()> {
        ensure!(
            self.world_from_view.is_finite() && !is_singular(self.world_from_view.matrix3),
            "the camera's pose is singular: its three axes must span space"
        );
        self.lens.check()?;
        self.axes.check()?;
        let (near, far) = (self.near.unwrap_or(0.0), self.far.unwrap_or(f64::INFINITY));
        ensure!(near < far, "`far` ({far}) must be beyond `near` ({near})");
        ensure!(
            near >= 0.0 || !self.lens.is_perspective(),
            "`near` is a distance in front of the camera, but is {near}"
        );
        Ok(())
    }
}

/// The matrix with each column scaled to length 1.
fn unit_columns(matrix: DMat3) -> DMat3 {
    let [x, y, z] = [0, 1, 2].map(|column| matrix.col(column).normalize_or_zero());
    DMat3::from_cols(x, y, z)
}

fn is_singular(matrix: DMat3) -> bool {
    unit_columns(matrix).determinant().abs() < 1e-9
}
