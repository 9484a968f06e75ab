//! Sphere-tracing a field to a shaded picture.

use crate::field::GpuField;
use crate::gpu::{Gpu, cover};
use crate::model::camera::{Camera, Lens};
use crate::model::{Grid, Image, Samples, Up, Windows};
use crate::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec3, UVec2, Vec3};

/// The longest side of a picture. Every adapter can hold it.
const LONGEST_SIDE: u32 = 8192;
/// The voxels that the rays of one submission may cross, which keeps it far from a watchdog.
const BAND_VOXELS: f64 = 1e8;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct View {
    ray_origin: [[f32; 4]; 3],
    ray_direction: [[f32; 4]; 3],
    origin_voxel: [f32; 4],
    dims: [f32; 4],
    light: Vec3,
    first_row: u32,
    clip: [f32; 2],
    size: UVec2,
}

/// A three-quarter view from above that holds the whole grid in a picture of this size.
pub fn default_camera(grid: &Grid, up: Up, size: UVec2) -> Result<Camera> {
    const FOV_DEGREES: f64 = 30.0;
    let turn = up.world_from_gltf().matrix3;
    let (back, up) = (turn * DVec3::new(0.55, 0.5, 0.8).normalize(), turn * DVec3::Y);
    let right = up.cross(back).normalize();
    let tangent = (FOV_DEGREES / 2.0).to_radians().tan();
    let aspect = f64::from(size.x.max(1)) / f64::from(size.y.max(1));
    // Each side of the view is a plane, which the eye backs away from until it clears the box.
    let half = grid.bounds().size() / 2.0;
    let sides = [right / (tangent * aspect), back.cross(right) / tangent];
    let clears = sides.iter().flat_map(|&side| [back + side, back - side]);
    let distance = clears.map(|plane| plane.abs().dot(half)).fold(0.0, f64::max);
    let centre = grid.bounds().centre();
    let lens = Lens::Perspective { vertical_fov_degrees: FOV_DEGREES };
    Camera::look_at(centre + distance * back, centre, up, lens)
}

/// A picture of the field's surfaces: linear `R G B`, and planar depth in `Z`.
///
/// Surfaces are drawn 0.6 voxel thick on each side, so that walls without thickness show. One
/// that is seen from the inside of a signed field is blue. `Z` is infinite where there is none.
pub fn render(gpu: &Gpu, field: &GpuField, camera: &Camera, size: UVec2) -> Result<Image> {
    ensure!(
        size.min_element() >= 1 && size.max_element() <= LONGEST_SIDE,
        "a picture has 1 to {LONGEST_SIDE} pixels a side, not {}×{}",
        size.x,
        size.y
    );
    let windows = Windows::whole(size.x as usize, size.y as usize);
    let view = view(field, camera, &windows, size)?;
    let picture = gpu.image("picture", size, wgpu::TextureFormat::Rgba32Float)?;
    let row_voxels = f64::from(size.x) * field.info.grid.dims.as_dvec3().length();
    let band = ((BAND_VOXELS / row_voxels) as u32).clamp(1, size.y).next_multiple_of(8);
    gpu.run(|recorder| {
        let kernel = gpu.kernel("proxy_render", "");
        let groups = cover(size.with_y(band), 8).extend(1).into();
        for first_row in (0..size.y).step_by(band as usize) {
            let view = gpu.uniform("view", &View { first_row, ..view });
            recorder.dispatch(&kernel, &[&view, &field.texture, &picture], groups);
            recorder.split(f64::from(first_row + band) / f64::from(size.y))?;
        }
        Ok(())
    })?;
    let texels: Vec<[f32; 4]> = gpu.read_texture(&picture)?;
    let plane = |lane: usize| {
        let value = |texel: &[f32; 4]| if texel[lane] < 0.0 { f32::INFINITY } else { texel[lane] };
        Samples::F32(texels.iter().map(value).collect())
    };
    Ok(Image::new(windows, ["R", "G", "B", "Z"].into_iter().zip((0..4).map(plane))))
}

fn view(field: &GpuField, camera: &Camera, windows: &Windows, size: UVec2) -> Result<View> {
    let (grid, rays) = (field.info.grid, camera.planar_rays(windows)?);
    let mut ray_origin = rays.ray_origin;
    ray_origin.z_axis += rays.origin - grid.origin;
    let columns = |matrix: DMat3| [0, 1, 2].map(|i| matrix.col(i).extend(0.0).as_vec4().into());
    // The light comes from over the viewer's left shoulder.
    let forward = rays.ray_direction * (size.as_dvec2() / 2.0).extend(1.0);
    let [right, down] =
        [0, 1].map(|i| (rays.ray_origin + rays.ray_direction).col(i).normalize_or_zero());
    let light = -forward.normalize() - 0.5 * right - 0.8 * down;
    let [origin_voxel, dims] = field.grid_params(grid.origin);
    let clip = [camera.near.unwrap_or(0.0), rays.depth_range[1].into()];
    Ok(View {
        ray_origin: columns(ray_origin / grid.voxel),
        ray_direction: columns(rays.ray_direction),
        origin_voxel,
        dims,
        light: light.normalize().as_vec3(),
        first_row: 0,
        clip: clip.map(|depth| (depth / grid.voxel) as f32),
        size,
    })
}

#[test]
fn view_matches_the_shader() {
    crate::gpu::shaders::assert_layout!(
        "proxy_render",
        View { ray_origin, ray_direction, origin_voxel, dims, light, first_row, clip, size }
    );
}
