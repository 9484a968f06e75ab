//! From a camera to the ray of each pixel, and from depth to a distance along it.

use super::{Camera, DepthKind, Lens, unit_columns};
use crate::model::{PixelRays, Windows};
use crate::{Result, bail, ensure};
use glam::{DMat3, DMat4, DVec2, DVec3, DVec4, Vec4Swizzles};

/// A distance outside this open interval is background, whatever the camera.
pub const DISTANCE_RANGE: [f32; 2] = [0.0, 1e10];
/// Renderers that store the far plane for background miss it by a little.
const FAR_MARGIN: f64 = 0.999;

/// The rays of a projection in view space, as functions of `q` = (clip x/w, clip y/w, 1).
///
/// The point `eye + origin q + t direction q` lies `t` along the camera's axis.
struct ViewRays {
    eye: DVec3,
    origin: DMat3,
    direction: DMat3,
    /// Clip z/w is `offset · q + slope / t` in perspective, and else `offset · q + slope t`.
    offset: DVec3,
    slope: f64,
    is_perspective: bool,
}

impl ViewRays {
    fn new(clip_from_view: DMat4, forward: DVec3) -> Self {
        let w = clip_from_view.row(3);
        let is_perspective = w.xyz() != DVec3::ZERO;
        let scale = if is_perspective { w.xyz().length() } else { w.w };
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_view.row(row) / scale);
        let inverse = DMat3::from_cols(x.xyz(), y.xyz(), forward).transpose().inverse();
        if is_perspective {
            let eye = inverse * -DVec3::new(x.w, y.w, w.w);
            let (offset, slope) = (inverse.transpose() * z.xyz(), z.dot(eye.extend(1.0)));
            Self { eye, origin: DMat3::ZERO, direction: inverse, offset, slope, is_perspective }
        } else {
            let origin = inverse * DMat3::from_cols(DVec3::X, DVec3::Y, -DVec3::new(x.w, y.w, 0.0));
            Self {
                eye: DVec3::ZERO,
                origin,
                direction: DMat3::from_cols(DVec3::ZERO, DVec3::ZERO, forward),
                offset: origin.transpose() * z.xyz() + z.w * DVec3::Z,
                slope: z.xyz().dot(forward),
                is_perspective,
            }
        }
    }

    /// The far distance, where the matrix leaves no doubt about it.
    fn far(&self) -> Option<f64> {
        // An oblique near plane tilts the far plane too.
        if self.offset.truncate().length() > 1e-6 {
            return None;
        }
        let (offset, slope) = (self.offset.z, self.slope);
        let far = match self.is_perspective {
            // The matrix was probably made in 32 bits; take the nearest plane that it could mean.
            true if slope < 0.0 && offset > 1.0 + 1e-6 => {
                slope / (1.0 - offset - f64::from(f32::EPSILON))
            }
            // Reversed, and to 0: a matrix that reverses to -1 has an offset of -1 or less.
            true if slope > 0.0 && offset > -0.99 => -slope / offset,
            false if slope > 0.0 => (1.0 - offset) / slope,
            _ => return None,
        };
        (far > 0.0).then_some(far)
    }
}

impl Camera {
    /// The rays of the data window's pixels, for the camera's kind of depth.
    pub fn pixel_rays(&self, windows: &Windows) -> Result<PixelRays> {
        self.stretched_rays(windows, DVec2::ONE)
    }

    /// The rays of a frame that spans `stretch` times the lens's view; -1 mirrors an axis.
    pub(crate) fn stretched_rays(&self, windows: &Windows, stretch: DVec2) -> Result<PixelRays> {
        let Some(kind) = self.depth else {
            bail!(
                "nothing says what the depth channel holds; give the camera a `depth` of planar, \
                 ray, ray-from-near, device or device-gl, or use --depth-kind"
            )
        };
        self.check()?;
        let is_simple = !matches!(self.lens, Lens::Projection(_));
        let clip = match self.near.zip(self.far) {
            _ if !(is_simple && kind.is_device()) => [1.0, 2.0],
            Some((near, far)) if near > 0.0 || !self.lens.is_perspective() => [near, far],
            _ => bail!("`{kind}` depth needs a `projection`, or both `near` (above 0) and `far`"),
        };
        let view = ViewRays::new(
            self.lens.clip_from_view(self.axes, aspect_of(windows)?, clip),
            self.lens.facing(self.axes).forward,
        );
        let clip_from_pixel = DMat3::from_scale(stretch) * clip_from_pixel(windows);

        let one = DVec4::Z;
        let (numerator, denominator) = match (kind, self.near) {
            (DepthKind::Planar | DepthKind::Ray, _) => (DVec4::W, one),
            (DepthKind::RayFromNear, Some(near)) => (DVec4::W + near * one, one),
            (DepthKind::RayFromNear, None) => bail!("`{kind}` depth needs the camera's `near`"),
            (DepthKind::Device | DepthKind::DeviceGl, _) => {
                // A simple lens has no clip range of its own, and both kinds store the same value.
                let is_gl = kind == DepthKind::DeviceGl && !is_simple;
                let clip_z = if is_gl { 2.0 * DVec4::W - one } else { DVec4::W };
                let varying = clip_z - (clip_from_pixel.transpose() * view.offset).extend(0.0);
                match view.is_perspective {
                    true => (view.slope * one, varying),
                    false => (varying / view.slope, one),
                }
            }
        };
        let far = self.far.or(view.far().filter(|_| !is_simple)).unwrap_or(f64::INFINITY);
        // Distances are in world units, whatever the scale of the camera's object.
        let (pose, high) = match kind.is_device() {
            true => (self.world_from_view.matrix3, 1.0),
            false => (unit_columns(self.world_from_view.matrix3), far * FAR_MARGIN),
        };
        Ok(PixelRays {
            origin: self.world_from_view.translation + pose * view.eye,
            ray_origin: pose * view.origin * clip_from_pixel,
            ray_direction: pose * view.direction * clip_from_pixel,
            numerator,
            denominator,
            is_ray_length: matches!(kind, DepthKind::Ray | DepthKind::RayFromNear),
            depth_range: [DISTANCE_RANGE[0], DISTANCE_RANGE[1].min(high as f32)],
        })
    }

    /// The rays for planar depth, whatever the camera's own kind: what a renderer needs.
    ///
    /// Every lens keeps its height and takes the frame's shape, so that nothing is drawn stretched.
    pub fn planar_rays(&self, windows: &Windows) -> Result<PixelRays> {
        let aspect = aspect_of(windows)?;
        let view = self.lens.size(self.axes, aspect);
        let stretch = DVec2::new(aspect * view.y / view.x, 1.0);
        Self { depth: Some(DepthKind::Planar), ..*self }.stretched_rays(windows, stretch)
    }
}

fn aspect_of(Windows { display, pixel_aspect, .. }: &Windows) -> Result<f64> {
    let aspect = display.width as f64 * f64::from(*pixel_aspect) / display.height as f64;
    ensure!(aspect > 0.0 && aspect.is_finite(), "the frame {display} has no usable shape");
    Ok(aspect)
}

/// From (column, row, 1) in the data window to (clip x/w, clip y/w, 1) at that pixel's centre.
fn clip_from_pixel(Windows { data, display, .. }: &Windows) -> DMat3 {
    let (across, down) = (2.0 / display.width as f64, -2.0 / display.height as f64);
    let centre = |data: i32, display: i32| f64::from(data) - f64::from(display) + 0.5;
    let first = DVec3::new(
        centre(data.x, display.x) * across - 1.0,
        centre(data.y, display.y) * down + 1.0,
        1.0,
    );
    DMat3::from_cols(across * DVec3::X, down * DVec3::Y, first)
}
