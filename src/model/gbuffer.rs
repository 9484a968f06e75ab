//! A captured frame, in the form that occlusion needs.

use super::{Samples, Windows};
use glam::{DMat3, DVec3, DVec4};

/// How a pixel and its depth become a point in the world.
///
/// With `h` the pixel (column, row, 1), counted from the first stored pixel, the point is
/// `origin + ray_origin h + t ray_direction h`, where for a depth `z`
/// `t = (numerator.xyz · h + numerator.w z) / (denominator.xyz · h + denominator.w z)`.
/// Every lens and kind of depth fits this form.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PixelRays {
    /// A point near the camera. It is subtracted from everything before the GPU sees it.
    pub origin: DVec3,
    /// Where each ray starts, relative to `origin`.
    pub ray_origin: DMat3,
    /// Where each ray points. It need not have length 1.
    pub ray_direction: DMat3,
    /// See the formula above.
    pub numerator: DVec4,
    /// See the formula above.
    pub denominator: DVec4,
    /// Whether depth is a length along the ray, which is first divided by `|ray_direction h|`.
    pub is_ray_length: bool,
    /// A stored depth outside this open interval is background.
    pub depth_range: [f32; 2],
}

impl PixelRays {
    /// The point that a pixel sees, or `None` for background.
    pub fn position(&self, column: usize, row: usize, depth: f32) -> Option<DVec3> {
        let h = DVec3::new(column as f64, row as f64, 1.0);
        let direction = self.ray_direction * h;
        let z = f64::from(depth) / if self.is_ray_length { direction.length() } else { 1.0 };
        let t = self.numerator.dot(h.extend(z)) / self.denominator.dot(h.extend(z));
        let offset = self.ray_origin * h + t * direction;
        let [low, high] = self.depth_range;
        (depth > low && depth < high && offset.is_finite()).then(|| self.origin + offset)
    }
}

/// Where the surface of each pixel lies.
#[derive(Clone, Debug, PartialEq)]
pub enum Geometry {
    /// Depth as a camera saw it.
    Depth {
        /// The stored depth.
        depth: Samples,
        /// The camera.
        rays: Box<PixelRays>,
    },
    /// World x, y and z. A position that is not finite is background.
    Positions([Samples; 3]),
}

/// The planes of one frame. Each has a value for every pixel of the data window, top row first.
#[derive(Clone, Debug, PartialEq)]
pub struct GBuffer {
    /// Where the pixels lie.
    pub windows: Windows,
    /// Where the surfaces lie.
    pub geometry: Geometry,
    /// World-space normals of any length. One that is zero or not finite marks background.
    pub normals: [Samples; 3],
    /// Lit red, green and blue.
    pub color: Option<[Samples; 3]>,
    /// The colour's alpha.
    pub alpha: Option<Samples>,
    /// Texels as the `gbuffer_material` shader module packs them.
    pub material: Option<Vec<[u8; 4]>>,
}

impl GBuffer {
    /// The world position and unit normal of a pixel, or `None` for background.
    pub fn surface(&self, column: usize, row: usize) -> Option<(DVec3, DVec3)> {
        let index = row * self.windows.data.width + column;
        let vector =
            |planes: &[Samples; 3]| DVec3::from(planes.each_ref().map(|p| p.get(index).into()));
        let position = match &self.geometry {
            Geometry::Depth { depth, rays } => rays.position(column, row, depth.get(index)),
            Geometry::Positions(planes) => {
                Some(vector(planes)).filter(|p| p.abs().cmplt(DVec3::splat(1e10)).all())
            }
        };
        let normal = vector(&self.normals);
        position.zip(normal.try_normalize().filter(|_| normal.length_squared() > 1e-8))
    }
}
