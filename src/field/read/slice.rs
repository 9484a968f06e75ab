//! Cutting a field along an axis.

use crate::field::GpuField;
use crate::gpu::{Gpu, cover};
use crate::model::{Grid, Image, Samples, Windows};
use crate::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, UVec2, UVec3, Vec3};
use std::fmt;
use std::ops::Range;

/// The axis that a slice stands across.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Axis {
    /// +z points right and +y up
    X,
    /// +x points right and +z down
    Y,
    /// +x points right and +y up
    Z,
}

impl Axis {
    /// The axes along a slice's rows and columns, and whether the second one points up.
    pub(super) fn layout(self) -> (Self, Self, bool) {
        match self {
            Self::X => (Self::Z, Self::Y, true),
            Self::Y => (Self::X, Self::Z, false),
            Self::Z => (Self::X, Self::Y, true),
        }
    }

    /// The size of a slice in voxels.
    pub(super) fn size(self, grid: &Grid) -> UVec2 {
        let (across, down, _) = self.layout();
        UVec2::new(grid.dims[across as usize], grid.dims[down as usize])
    }

    /// The two layers of voxels that a slice at the world coordinate `at` blends.
    pub fn voxels_at(self, grid: &Grid, at: f64) -> Result<Range<UVec3>> {
        let (mut voxels, axis) = (UVec3::ZERO..grid.dims, self as usize);
        voxels.end[axis] = ((self.depth(grid, at)? - 0.5) as u32 + 2).min(grid.dims[axis]);
        voxels.start[axis] = voxels.end[axis].saturating_sub(2);
        Ok(voxels)
    }

    /// A world coordinate in voxels from the grid's lowest face. It must lie within the grid.
    pub(super) fn depth(self, grid: &Grid, at: f64) -> Result<f32> {
        let (bounds, axis) = (grid.bounds(), self as usize);
        let depth = (at - grid.origin[axis]) / grid.voxel;
        // To a thousandth of a voxel, which is also the slack, so both ends can be typed back in.
        let decimals = (3.0 - grid.voxel.log10()).ceil().max(0.0) as usize;
        let tidy = |end: f64| format!("{end:.decimals$}").parse().unwrap_or(end) + 0.0;
        ensure!(
            (-1e-3..=f64::from(grid.dims[axis]) + 1e-3).contains(&depth),
            "{self} = {at} misses the grid, which runs from {} to {} along {self}",
            tidy(bounds.min[axis]),
            tidy(bounds.max[axis])
        );
        Ok(depth as f32)
    }
}

impl fmt::Display for Axis {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["x", "y", "z"][*self as usize])
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Slices {
    origin_voxel: [f32; 4],
    dims: [f32; 4],
    corner: [f32; 4],
    across: Vec3,
    width: u32,
    down: Vec3,
    height: u32,
    normal: [f32; 4],
}

/// The distances in the plane at the world coordinate `at`, one pixel a voxel, in channel `Y`.
///
/// A plane between two layers of voxel centres holds their blend, as a probe would read it.
pub fn slice(gpu: &Gpu, field: &GpuField, axis: Axis, at: f64) -> Result<Image> {
    let grid = &field.info.grid;
    let size = axis.size(grid);
    let distances = stack(gpu, field, axis, &[axis.depth(grid, at)?], size)?;
    let windows = Windows::whole(size.x as usize, size.y as usize);
    Ok(Image::new(windows, [("Y", Samples::F32(distances))]))
}

/// One slice after another, each resampled to `size`.
pub(super) fn stack(
    gpu: &Gpu,
    field: &GpuField,
    axis: Axis,
    depths: &[f32],
    size: UVec2,
) -> Result<Vec<f32>> {
    let (across, down, is_flipped) = axis.layout();
    let unit = |axis: Axis| Vec3::AXES[axis as usize];
    let voxels = axis.size(&field.info.grid).as_vec2();
    let step = voxels / size.as_vec2();
    let (top, down_step) = if is_flipped { (voxels.y, -step.y) } else { (0.0, step.y) };
    let [origin_voxel, dims] = field.grid_params(DVec3::ZERO);
    let params = Slices {
        origin_voxel,
        dims,
        corner: (unit(down) * top).extend(0.0).into(),
        across: unit(across) * step.x,
        width: size.x,
        down: unit(down) * down_step,
        height: size.y,
        normal: unit(axis).extend(0.0).into(),
    };
    let count = depths.len() * size.element_product() as usize;
    let distances = gpu.buffer("slices", 4 * count as u64, wgpu::BufferUsages::STORAGE);
    let (params, planes) = (gpu.uniform("slices", &params), gpu.storage("depths", depths));
    gpu.run(|recorder| {
        let groups = cover(size, 8).extend(depths.len() as u32).into();
        let kernel = gpu.kernel("proxy_slice", "");
        recorder.dispatch(&kernel, &[&params, &field.texture, &planes, &distances], groups);
        Ok(())
    })?;
    gpu.read_buffer(&distances, count)
}

#[test]
fn slices_match_the_shader() {
    crate::gpu::shaders::assert_layout!(
        "proxy_slice",
        Slices { origin_voxel, dims, corner, across, width, down, height, normal }
    );
}

#[test]
fn a_miss_gives_the_extent_without_rounding_noise() {
    let grid = Grid { origin: DVec3::splat(-0.1 - 0.2), voxel: 0.1, dims: UVec3::splat(8) };
    let message = Axis::Y.depth(&grid, 9.0).unwrap_err().to_string();
    assert!(message.contains("from -0.3 to 0.5 along y"), "{message}");
}
