//! Voxel grids, and distance fields in main memory.

use super::{Aabb, limits};
use crate::{Result, ensure};
use glam::{DVec3, UVec3};
use std::ops::Range;

/// What a grid covers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Extent {
    /// A cube centred on the scene, with a margin of at least two voxels.
    #[default]
    Cube,
    /// The same, with the shorter axes trimmed.
    Tight,
    /// This box, whatever the scene holds. Shorter sides grow to a whole number of voxels.
    Bounds(Aabb),
}

/// A box of cubic voxels. The centre of voxel `i` is at `origin + (i + 0.5) × voxel`.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grid {
    /// The lowest corner.
    pub origin: DVec3,
    /// The side of a voxel, in world units.
    pub voxel: f64,
    /// The number of voxels along each axis.
    pub dims: UVec3,
}

impl Grid {
    /// The grid with `resolution` voxels along its longest side, for a scene within `scene`.
    ///
    /// ```
    /// use proxyocc::glam::DVec3;
    /// use proxyocc::model::{Aabb, Extent, Grid};
    ///
    /// let scene = Aabb { min: DVec3::ZERO, max: DVec3::new(10.0, 2.0, 2.0) };
    /// let grid = Grid::around(scene, 100, Extent::Cube)?;
    /// assert!((grid.voxel - 0.11).abs() < 1e-12);
    /// assert_eq!(grid.memory_bytes(), 4_000_000);
    /// # Ok::<(), proxyocc::Error>(())
    /// ```
    pub fn around(scene: Aabb, resolution: u32, extent: Extent) -> Result<Self> {
        let range = limits::RESOLUTION;
        ensure!(
            range.contains(&resolution),
            "the resolution must be from {} to {}, but is {resolution}",
            range.start(),
            range.end()
        );
        let n = f64::from(resolution);
        // Rounding must not add a voxel to a side that is a whole number of them.
        let count = |voxels: DVec3| (voxels - 1e-6).ceil().clamp(DVec3::ONE, DVec3::splat(n));
        let grid = if let Extent::Bounds(bounds) = extent {
            ensure!(
                bounds.size().is_finite() && bounds.size().min_element() > 0.0,
                "bounds run from the lowest corner to the highest, but {} is not below {} on \
                 every axis",
                bounds.min,
                bounds.max
            );
            let voxel = bounds.size().max_element() / n;
            Self { origin: bounds.min, voxel, dims: count(bounds.size() / voxel).as_uvec3() }
        } else {
            let longest = scene.size().max_element();
            ensure!(longest > 0.0, "the scene is a single point, so it needs bounds for its grid");
            let voxel = longest * f64::max(1.1, n / (n - 4.0)) / n;
            let dims = match extent {
                Extent::Tight => count((scene.size() - longest) / voxel + n),
                _ => DVec3::splat(n),
            };
            Self { origin: scene.centre() - dims * voxel / 2.0, voxel, dims: dims.as_uvec3() }
        };
        grid.check()?;
        Ok(grid)
    }

    /// Refuses a grid that is empty, past the limit, or beyond what 32-bit distances can describe.
    pub fn check(&self) -> Result<()> {
        let most = *limits::RESOLUTION.end();
        ensure!(
            self.dims.min_element() >= 1 && self.dims.max_element() <= most,
            "a grid has 1 to {most} voxels along each axis, not {}",
            self.dims
        );
        ensure!(self.origin.is_finite(), "the grid's origin {} is not finite", self.origin);
        ensure!(
            (1e-15..=1e15).contains(&self.voxel),
            "a voxel must measure from 1e-15 to 1e15 units, but measures {:e}; rescale the scene",
            self.voxel
        );
        Ok(())
    }

    /// The world-space box that the voxels fill.
    pub fn bounds(&self) -> Aabb {
        Aabb { min: self.origin, max: self.origin + self.dims.as_dvec3() * self.voxel }
    }

    /// The world-space centre of a voxel.
    pub fn centre(&self, voxel: UVec3) -> DVec3 {
        self.origin + (voxel.as_dvec3() + 0.5) * self.voxel
    }

    /// The grid of the voxels from `start` up to, but not including, `end`.
    pub fn part(&self, voxels: &Range<UVec3>) -> Self {
        let origin = self.origin + voxels.start.as_dvec3() * self.voxel;
        Self { origin, voxel: self.voxel, dims: voxels.end.saturating_sub(voxels.start) }
    }

    /// The number of voxels.
    pub fn voxel_count(&self) -> usize {
        self.dims.as_u64vec3().element_product() as usize
    }

    /// Where a voxel stands in [`Field::values`].
    pub fn index(&self, voxel: UVec3) -> usize {
        let (at, dims) = (voxel.as_usizevec3(), self.dims.as_usizevec3());
        (at.z * dims.y + at.y) * dims.x + at.x
    }

    /// The size of a field on this grid.
    pub fn memory_bytes(&self) -> u64 {
        self.voxel_count() as u64 * 4
    }
}

/// What a field's values are, apart from the values themselves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FieldInfo {
    /// Where the voxels lie.
    pub grid: Grid,
    /// Whether values are negative inside.
    pub signed: bool,
    /// Whether values are distances to the triangles themselves.
    pub exact: bool,
}

/// What a field holds, in voxels, if there is no surface in its grid.
pub const NO_SURFACE: f64 = 1e15;

/// A distance field in main memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// The grid and the kind of distance.
    pub info: FieldInfo,
    /// World-space distances from voxel centres; x runs fastest, then y, then z.
    pub values: Vec<f32>,
}
