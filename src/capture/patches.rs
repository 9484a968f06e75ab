//! Small squares of a frame, and the planes that fit them.

use super::{lattice, vector};
use crate::model::{GBuffer, Geometry, PixelRays, Samples};
use glam::{DAffine3, DVec3};

/// A patch reaches this many taps from its centre, and a facet one.
const REACH: isize = 3;
const TAPS: usize = (2 * REACH as usize + 1).pow(2);
/// Taps lie as far apart as the pixels of a frame this wide. Depth of field and the steps of half
/// floats blur a share of the frame, not a number of pixels.
const TAPS_ACROSS: usize = 320;
/// Depth may scatter this many tap spacings around a plane; more is an edge.
const ROUGHEST: f64 = 1.0;
/// Points within this many pixels of a plane leave no room for relief that could be seen.
const FLATTEST: f64 = 0.03;
/// The length of the mean normal, below which a patch holds a corner, or grass or hair, whose mean
/// normal faces the camera and not the way that the ground does.
const LEAST_COHERENCE: f64 = 0.9;

/// A square of taps, each of which has a normal.
pub(super) struct Patch {
    column: usize,
    row: usize,
    reach: isize,
    spacing: usize,
    /// The mean normal, as the file stores it.
    pub stored_normal: DVec3,
    depths: [f32; TAPS],
}

fn offsets(reach: isize) -> impl Iterator<Item = (isize, isize)> {
    (-reach..=reach).flat_map(move |y| (-reach..=reach).map(move |x| (x, y)))
}

impl Patch {
    /// About `count` patches of 7×7 taps, spread over the frame, of `widening` times the usual size.
    pub fn gather(
        frame: &GBuffer,
        stored_from_world: DAffine3,
        count: usize,
        widening: usize,
    ) -> Vec<Self> {
        let window = frame.windows.data;
        let spacing = (window.width.max(window.height) / TAPS_ACROSS)
            .min(window.width.min(window.height) / 32)
            .max(1);
        Self::spread(frame, stored_from_world, count, REACH, spacing * widening)
    }

    /// The flat ones among about `count` squares of 3×3 pixels, which fit on one step of a stair.
    pub fn facets(frame: &GBuffer, stored_from_world: DAffine3, count: usize) -> Vec<Self> {
        let has_depth = matches!(frame.geometry, Geometry::Depth { .. });
        // Coarse depth makes terraces, which are flat but face the camera whatever the surface does.
        let is_terrace = |facet: &Self| facet.depths[..9].iter().all(|&z| z == facet.depths[0]);
        let mut facets = Self::spread(frame, stored_from_world, count, 1, 1);
        facets.retain(|facet| facet.is_flat(frame) && !(has_depth && is_terrace(facet)));
        facets
    }

    fn spread(
        frame: &GBuffer,
        stored_from_world: DAffine3,
        count: usize,
        reach: isize,
        spacing: usize,
    ) -> Vec<Self> {
        let (window, taps) = (frame.windows.data, (2 * reach + 1).pow(2) as f64);
        let margin = reach as usize * spacing;
        if window.width.min(window.height) <= 2 * margin {
            return Vec::new();
        }
        let patch = |(x, y): (usize, usize)| {
            let (column, row) = (x + margin, y + margin);
            let mut patch = Self {
                column,
                row,
                reach,
                spacing,
                stored_normal: DVec3::ZERO,
                depths: [0.0; TAPS],
            };
            let (mut sum, mut lengths) = (DVec3::ZERO, 0.0);
            for (tap, offset) in offsets(reach).enumerate() {
                let (column, row) = patch.pixel(offset);
                let index = row * window.width + column;
                let normal = vector(&frame.normals, index);
                let length = Some(normal.length()).filter(|l| l.is_finite() && *l > 1e-4)?;
                (sum, lengths) = (sum + normal, lengths + length);
                if let Geometry::Depth { depth, .. } = &frame.geometry {
                    patch.depths[tap] = depth.get(index);
                }
            }
            patch.stored_normal = stored_from_world.transform_point3(sum / taps);
            let coherence = sum.length() / lengths;
            // Renderers average the normals within a pixel too, which shortens them. Normals that
            // are short for another reason are all alike, or are stored as 0 to 1.
            let is_whole = sum.length() > LEAST_COHERENCE * taps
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

    /// Whether the surface, as the frame was read, is a plane with neither relief nor noise on it.
    pub fn is_flat(&self, frame: &GBuffer) -> bool {
        let position = |_, column, row| Some(frame.surface(column, row)?.0);
        let Some(cell) = self.cell(position) else { return false };
        let normal = cell.normalize();
        let pixels = offsets(self.reach).map(|offset| self.pixel(offset));
        let heights =
            pixels.filter_map(|(column, row)| Some(position(0, column, row)?.dot(normal)));
        let (low, high) = heights.fold((f64::MAX, f64::MIN), |(a, b), h| (a.min(h), b.max(h)));
        high - low < 2.0 * FLATTEST * cell.length().sqrt() / self.spacing as f64
    }

    /// The direction in which the camera sees it.
    pub fn ray(&self, rays: &PixelRays) -> DVec3 {
        rays.ray_direction * DVec3::new(self.column as f64, self.row as f64, 1.0)
    }

    /// The unit normal, facing the camera, of the plane that these rays give the depths.
    pub fn plane_from_depth(&self, rays: &PixelRays) -> Option<DVec3> {
        let cell = self.cell(|tap, column, row| rays.position(column, row, self.depths[tap]))?;
        Some(cell.normalize() * -cell.dot(self.ray(rays)).signum())
    }

    /// The unit normal of the plane through a position pass. It may face either way.
    pub fn plane_from_positions(&self, planes: &[Samples; 3], width: usize) -> Option<DVec3> {
        self.cell(|_, column, row| Some(vector(planes, row * width + column))).map(DVec3::normalize)
    }

    /// The normal of a smooth patch, as long as the area between four taps.
    ///
    /// Position is fitted to the taps' offsets by least squares. Noise in depth does not tilt this
    /// fit, as it would one that took the points alone.
    fn cell(&self, position: impl Fn(usize, usize, usize) -> Option<DVec3>) -> Option<DVec3> {
        let taps = (2 * self.reach + 1).pow(2);
        // The sum over the patch of a tap's squared offset along one axis.
        let moment = (taps * self.reach * (self.reach + 1) / 3) as f64;
        let centre = position(taps as usize / 2, self.column, self.row)?;
        let [mut sum, mut across, mut down] = [DVec3::ZERO; 3];
        let mut squares = 0.0;
        for (tap, (x, y)) in offsets(self.reach).enumerate() {
            let (column, row) = self.pixel((x, y));
            let point = position(tap, column, row)? - centre;
            sum += point;
            across += point * x as f64;
            down += point * y as f64;
            squares += point.length_squared();
        }
        let explained = sum.length_squared() / taps as f64
            + (across.length_squared() + down.length_squared()) / moment;
        let cell = (across / moment).cross(down / moment);
        let is_smooth = (squares - explained) / (taps as f64) < ROUGHEST.powi(2) * cell.length();
        (is_smooth && cell.try_normalize().is_some()).then_some(cell)
    }
}
