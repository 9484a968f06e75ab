//! The three ways to give a lens, each of which becomes a projection matrix.

use super::is_singular;
use crate::{Result, ensure};
use glam::{DMat3, DMat4, DVec2, DVec3, DVec4, Vec4Swizzles};

/// The view-space directions of the image's right, its top, and the way the camera looks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axes {
    /// Towards the right edge.
    pub right: DVec3,
    /// Towards the top edge.
    pub up: DVec3,
    /// Into the scene.
    pub forward: DVec3,
}

impl Default for Axes {
    fn default() -> Self {
        Self { right: DVec3::X, up: DVec3::Y, forward: DVec3::NEG_Z }
    }
}

impl Axes {
    pub(super) fn check(&self) -> Result<()> {
        ensure!(
            !is_singular(DMat3::from_cols(self.right, self.up, self.forward)),
            "`axes` must use each of x, y and z once"
        );
        Ok(())
    }
}

/// How view space reaches the image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lens {
    /// From view space to clip space, where y = +1 is the top row.
    Projection(DMat4),
    /// A centred perspective.
    Perspective {
        /// The angle from the bottom edge to the top.
        vertical_fov_degrees: f64,
    },
    /// A centred parallel projection.
    Orthographic {
        /// The distance from the bottom edge to the top.
        height: f64,
    },
}

impl Lens {
    /// Whether the rays meet in an eye.
    pub fn is_perspective(&self) -> bool {
        match self {
            Self::Projection(matrix) => matrix.row(3).xyz() != DVec3::ZERO,
            Self::Perspective { .. } => true,
            Self::Orthographic { .. } => false,
        }
    }

    /// The axes that the lens has: its own for a projection, and otherwise `axes`.
    pub fn facing(&self, axes: Axes) -> Axes {
        let Self::Projection(matrix) = self else { return axes };
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| matrix.row(row));
        let forward = if self.is_perspective() {
            w.xyz().normalize()
        } else {
            // Clip z = 0.5 is inside the view volume in every convention, so it is in front,
            // unless the volume is centred on the camera.
            let line = x.xyz().cross(y.xyz()).normalize();
            let gap = 0.5 * w.w - z.w;
            let ahead = match gap.abs() > 1e-6 * w.w.abs() {
                true => gap / z.xyz().dot(line),
                false => axes.forward.dot(line),
            };
            line * ahead.signum()
        };
        let across = |row: DVec4| row.xyz().reject_from_normalized(forward).normalize();
        Axes { right: across(x), up: across(y), forward }
    }

    /// The height of the view; in perspective, at a distance of 1.
    pub fn height(&self, axes: Axes) -> f64 {
        self.size(axes, 1.0).y
    }

    /// The width and height of the view, as for [`Self::height`].
    pub(crate) fn size(&self, axes: Axes, aspect: f64) -> DVec2 {
        let matrix = self.clip_from_view(axes, aspect, [1.0, 2.0]);
        let (w, forward) = (matrix.row(3), self.facing(axes).forward);
        let scale = if self.is_perspective() { w.xyz().length() } else { w.w.abs() };
        DVec2::from(
            [0, 1].map(|row| 2.0 * scale / matrix.row(row).xyz().reject_from(forward).length()),
        )
    }

    /// Clip from view, for a frame `aspect` times as wide as it is high.
    ///
    /// The simple lenses put clip z/w = 0 at `near` and 1 at `far`.
    pub fn clip_from_view(&self, axes: Axes, aspect: f64, [near, far]: [f64; 2]) -> DMat4 {
        let ahead = axes.forward.extend(0.0);
        let (half_height, z, w) = match *self {
            Self::Projection(matrix) => return matrix,
            Self::Perspective { vertical_fov_degrees } => {
                let z = axes.forward.extend(-near) * far / (far - near);
                ((vertical_fov_degrees.to_radians() / 2.0).tan(), z, ahead)
            }
            Self::Orthographic { height } => {
                (height / 2.0, axes.forward.extend(-near) / (far - near), DVec4::W)
            }
        };
        let (x, y) = (axes.right / (half_height * aspect), axes.up / half_height);
        DMat4::from_cols(x.extend(0.0), y.extend(0.0), z, w).transpose()
    }

    pub(super) fn check(&self) -> Result<()> {
        match *self {
            Self::Projection(matrix) => return check_projection(matrix),
            Self::Perspective { vertical_fov_degrees: degrees } => ensure!(
                degrees > 0.0 && degrees < 180.0,
                "`vertical_fov_degrees` must be between 0 and 180, but is {degrees}"
            ),
            Self::Orthographic { height } => ensure!(
                height > 0.0 && height.is_finite(),
                "`ortho_height` must be above 0, but is {height}"
            ),
        }
        Ok(())
    }
}

fn check_projection(matrix: DMat4) -> Result<()> {
    let [x, y, z, w] = [0, 1, 2, 3].map(|row| matrix.row(row));
    // The -1 or 1 that copies view z to clip w belongs in the last row, and a parallel
    // projection's offsets in the last column.
    let is_unit = |value: f64| (value.abs() - 1.0).abs() < 1e-6;
    let transposed = match w.w == 0.0 {
        true => is_unit(z.w) && !is_unit(w.xyz().length()) && w.xyz() != DVec3::ZERO,
        false => matrix.w_axis == DVec4::W && w.xyz() != DVec3::ZERO,
    };
    ensure!(
        !transposed,
        "`projection` is transposed: write it as four rows that act on column vectors, so that \
         the last row of a perspective is 0, 0, ±1, 0"
    );
    let third = if w.xyz() == DVec3::ZERO { z } else { w };
    let scale: f64 = [x, y, z, w].map(|row| row.length()).iter().product();
    ensure!(
        !is_singular(DMat3::from_cols(x.xyz(), y.xyz(), third.xyz()))
            && matrix.determinant().abs() > 1e-14 * scale,
        "`projection` is singular, so a pixel has no one point in the world; check that all 16 \
         values were copied, and that the near distance is not 0"
    );
    Ok(())
}
