//! Cameras in JSON.

use super::{file, json};
use crate::model::camera::{Axes, Camera, DepthKind, Lens};
use crate::{Result, bail, ensure};
use glam::{DAffine3, DMat4, DVec3, DVec4};
use schemars::JsonSchema;
use serde::Deserialize;
use std::path::Path;

type Rows = [[f64; 4]; 4];

/// A camera: one pose and one lens. Matrices are four rows that act on column vectors.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CameraFile {
    /// The pose, with the camera's position in the last column.
    camera_to_world: Option<Rows>,
    /// The pose as a view matrix.
    world_to_camera: Option<Rows>,
    /// With `target` and `up`, the pose.
    position: Option<[f64; 3]>,
    /// A point in the middle of the view.
    target: Option<[f64; 3]>,
    /// The world direction that points up in the image.
    up: Option<[f64; 3]>,
    /// From view space to clip space, where y = +1 is the top row.
    projection: Option<Rows>,
    /// A centred perspective lens.
    vertical_fov_degrees: Option<f64>,
    /// A centred orthographic lens, this many world units high.
    ortho_height: Option<f64>,
    /// Which way the two simple lenses face in view space.
    axes: Option<AxesEntry>,
    /// The near clip distance.
    near: Option<f64>,
    /// The far clip distance.
    far: Option<f64>,
    /// What the depth channel holds.
    depth: Option<DepthKind>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AxesEntry {
    /// +x if left out.
    right: Option<Axis>,
    /// +y if left out.
    up: Option<Axis>,
    /// -z if left out.
    forward: Option<Axis>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
enum Axis {
    #[serde(rename = "+x")]
    PlusX,
    #[serde(rename = "+y")]
    PlusY,
    #[serde(rename = "+z")]
    PlusZ,
    #[serde(rename = "-x")]
    MinusX,
    #[serde(rename = "-y")]
    MinusY,
    #[serde(rename = "-z")]
    MinusZ,
}

impl Axis {
    fn direction(self) -> DVec3 {
        [DVec3::X, DVec3::Y, DVec3::Z, DVec3::NEG_X, DVec3::NEG_Y, DVec3::NEG_Z][self as usize]
    }
}

/// Reads and checks a camera.
pub fn read(path: &Path) -> Result<Camera> {
    file::parse_text(path, parse)
}

/// Parses and checks a camera.
///
/// ```
/// let camera = proxyocc::formats::camera::parse(
///     r#"{"position": [0, 1, 4], "target": [0, 1, 0], "up": [0, 1, 0],
///         "vertical_fov_degrees": 40, "depth": "planar"}"#,
/// )?;
/// assert_eq!(camera.world_from_view.translation.z, 4.0);
/// # Ok::<(), proxyocc::Error>(())
/// ```
pub fn parse(text: &str) -> Result<Camera> {
    let file: CameraFile = json::parse(text)?;
    let lens = match (file.projection, file.vertical_fov_degrees, file.ortho_height) {
        (Some(rows), None, None) => Lens::Projection(matrix(rows)),
        (None, Some(vertical_fov_degrees), None) => Lens::Perspective { vertical_fov_degrees },
        (None, None, Some(height)) => Lens::Orthographic { height },
        _ => bail!("give exactly one lens: `projection`, `vertical_fov_degrees` or `ortho_height`"),
    };
    let usual = Axes::default();
    let axes = file.axes.map_or(usual, |axes| Axes {
        right: axes.right.map_or(usual.right, Axis::direction),
        up: axes.up.map_or(usual.up, Axis::direction),
        forward: axes.forward.map_or(usual.forward, Axis::direction),
    });
    let (near, far, depth) = (file.near, file.far, file.depth);
    let posed = |world_from_view| Camera { world_from_view, lens, axes, near, far, depth };
    let camera = match (
        file.camera_to_world,
        file.world_to_camera,
        [file.position, file.target, file.up],
    ) {
        (Some(rows), None, [None, None, None]) => posed(pose("camera_to_world", rows)?),
        (None, Some(rows), [None, None, None]) => posed(pose("world_to_camera", rows)?.inverse()),
        (None, None, [Some(position), Some(target), Some(up)]) => {
            posed(DAffine3::IDENTITY).aimed(position.into(), target.into(), up.into())?
        }
        _ => bail!(
            "give exactly one pose: `camera_to_world`, `world_to_camera`, or all of `position`, \
             `target` and `up`"
        ),
    };
    camera.check()?;
    Ok(camera)
}

/// The JSON Schema of a camera file.
pub fn schema() -> schemars::Schema {
    schemars::schema_for!(CameraFile)
}

fn matrix(rows: Rows) -> DMat4 {
    DMat4::from_cols_array_2d(&rows).transpose()
}

fn pose(key: &str, rows: Rows) -> Result<DAffine3> {
    let matrix = matrix(rows);
    let is_affine = |last: DVec4| last.abs_diff_eq(DVec4::W, 1e-5);
    if !is_affine(matrix.row(3)) {
        ensure!(
            !is_affine(matrix.w_axis),
            "`{key}` is transposed: its translation is in the last row, and belongs in the last \
             column"
        );
        bail!("the last row of `{key}` must be 0, 0, 0, 1; a projection goes in `projection`");
    }
    Ok(DAffine3::from_mat4(matrix))
}
