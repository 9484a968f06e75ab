//! Small squares of a frame, and the planes that fit them.

use super::{lattice, vector};
use crate::model::{GBuffer, Geometry, PixelRays, Samples};
use glam::{DAffine3, DVec3};

/// A patch reaches this many taps from its centre.
const REACH: isize = 3;
const TAPS: usize = (2 * REACH as usize + 1).pow(2);
/// The sum over a patch of a tap's squared offset along one axis.
const MOMENT: f64 = (TAPS as isize * REACH * (REACH + 1) / 3) as f64;
/// Taps lie as far apart as the pixels of a frame this wide. Depth of field and the steps of half
/// floats blur a share of the frame, not a number of pixels.
const TAPS_ACROSS: usize = 320;
/// Depth may scatter this many tap spacings around a plane; more is an edge.
const ROUGHEST: f64 = 1.0;
/// The length of the mean normal, below which a patch holds a corner, or grass or hair, whose mean
/// normal faces the camera and not the way that the ground does.
const LEAST_COHERENCE: f64 = 0.9;

/// 7×7 taps, each of which has a normal.
pub(super) struct Patch {
    column: usize,
    row: usize,
    spacing: usize,
    /// The mean normal, as the file stores it.
    pub stored_normal: DVec3,
    depths: [f32; TAPS],
}

fn offsets() -> impl Iterator<Item = (isize, isize)> {
    (-REACH..=REACH).flat_map(|y| (-REACH..=REACH).map(move |x| (x, y)))
}

impl Patch {
    /// About `count` patches, spread over the frame, of `widening` times the usual size.
    pub fn gather(
        frame: &GBuffer,
        stored_from_world: DAffine3,
        count: usize,
        widening: usize,
    ) -> Vec<Self> {
        let window = frame.windows.data;
        let spacing = (window.width.max(window.height) / TAPS_ACROSS)
            .min(window.width.min(window.height) / 32)
            .max(1)
            * widening;
        let margin = REACH as usize * spacing;
        if window.width.min(window.height) <= 2 * margin {
            return Vec::new();
        }
        let patch = |(x, y): (usize, usize)| {
            let (column, row) = (x + margin, y + margin);
            let mut patch =
                Self { column, row, spacing, stored_normal: DVec3::ZERO, depths: [0.0; TAPS] };
            let (mut sum, mut lengths) = (DVec3::ZERO, 0.0);
            for (tap, offset) in offsets().enumerate() {
                let (column, row) = patch.pixel(offset);
                let index = row * window.width + column;
                let normal = vector(&frame.normals, index);
                let length = Some(normal.length()).filter(|l| l.is_finite() && *l > 1e-4)?;
                (sum, lengths) = (sum + normal, lengths + length);
                if let Geometry::Depth { depth, .. } = &frame.geometry {
                    patch.depths[tap] = depth.get(index);
                }
            }
            patch.stored_normal = stored_from_world.transform_point3(sum / TAPS as f64);
            let coherence = sum.length() / lengths;
            // Renderers average the normals within a pixel too, which shortens them. Normals that
            // are short for another reason are all alike, or are stored as 0 to 1.
            let is_whole = sum.length() > LEAST_COHERENCE * TAPS as f64
                || coherence > 0.9999
                || ((2.0 * patch.stored_normal - 1.0).length() - 1.0).abs() < 0.02;
            (coherence > LEAST_COHERENCE && is_whole).then_some(patch)
        };
        lattice(window.width - 2 * margin, window.height - 2 * margin, count)
            .filter_map(patch)
            .collect()
    }

    fn pixel(&self, (x, y): (isize, isize)) -> (usize, usize) {
        let step =
            |from: usize, taps: isize| from.wrapping_add_signed(taps * self.spacing as isize);
        (step(self.column, x), step(self.row, y))
    }

    /// The unit normal, facing the camera, of the plane that these rays give the depths.
    pub fn plane_from_depth(&self, rays: &PixelRays) -> Option<DVec3> {
        let normal = self.plane(|tap, column, row| rays.position(column, row, self.depths[tap]))?;
        let ray = rays.ray_direction * DVec3::new(self.column as f64, self.row as f64, 1.0);
        Some(normal * -normal.dot(ray).signum())
    }

    /// The unit normal of the plane through a position pass. It may face either way.
    pub fn plane_from_positions(&self, planes: &[Samples; 3], width: usize) -> Option<DVec3> {
        self.plane(|_, column, row| Some(vector(planes, row * width + column)))
    }

    /// Fits position to the taps' offsets by least squares. Noise in depth does not tilt this fit,
    /// as it would one that took the points alone.
    fn plane(&self, position: impl Fn(usize, usize, usize) -> Option<DVec3>) -> Option<DVec3> {
        let centre = position(TAPS / 2, self.column, self.row)?;
        let [mut sum, mut across, mut down] = [DVec3::ZERO; 3];
        let mut squares = 0.0;
        for (tap, (x, y)) in offsets().enumerate() {
            let (column, row) = self.pixel((x, y));
            let point = position(tap, column, row)? - centre;
            sum += point;
            across += point * x as f64;
            down += point * y as f64;
            squares += point.length_squared();
        }
        let explained = sum.length_squared() / TAPS as f64
            + (across.length_squared() + down.length_squared()) / MOMENT;
        let cell = (across / MOMENT).cross(down / MOMENT);
        let is_smooth = (squares - explained) / (TAPS as f64) < ROUGHEST.powi(2) * cell.length();
        cell.try_normalize().filter(|_| is_smooth)
    }
}
