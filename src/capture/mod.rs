//! Work on a captured frame that needs no GPU: checks before occlusion, and pictures after it.
//!
//! ```
//! use proxyocc::formats::camera;
//! use proxyocc::formats::capture::{CaptureFiles, Needs, Request};
//!
//! let mut request = Request::new("fixtures/captures/blender-new/capture.exr");
//! request.camera = Some(camera::read("fixtures/captures/blender-new/camera.json".as_ref())?);
//! request.conventions.bottom_up = true; // It is not.
//! let capture = CaptureFiles::open(&request)?.read(Needs::default())?;
//! let findings = proxyocc::capture::check(&capture).findings;
//! assert!(findings[0].is_fault && findings[0].message.contains("--bottom-up"));
//! # Ok::<(), proxyocc::Error>(())
//! ```

mod darken;
mod exposure;
mod field_space;
mod normals;
mod overlay;
mod patches;
mod reading;
mod relief;
mod storage;
mod suspects;

pub use darken::darken;
pub use exposure::{check_gate, light_level};
pub use field_space::check_field;
pub use normals::Agreement;
pub use overlay::overlay;

use crate::formats::capture::Capture;
use crate::model::{GBuffer, Samples};
use glam::DVec3;

/// Something that a check noticed.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Finding {
    /// The check that noticed it.
    pub topic: &'static str,
    /// Whether the result would be wrong, so that the frame should be refused.
    pub is_fault: bool,
    /// What it is, and how to mend it.
    pub message: String,
}

/// What [`check`] found.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    /// How well the normal pass fits the surfaces; `None` if too little of them is smooth.
    pub agreement: Option<Agreement>,
    /// Faults and remarks, root causes first.
    pub findings: Vec<Finding>,
}

/// Checks that a capture's depth, camera and normals describe one scene, finely enough.
pub fn check(capture: &Capture) -> Report {
    let (agreement, fault) = normals::check(capture);
    let findings = [
        storage::check_half_depth(capture),
        storage::check_position_step(capture),
        storage::check_camera_space(capture),
        fault.or_else(|| storage::check_depth_range(capture)),
    ];
    Report { agreement, findings: findings.into_iter().flatten().collect() }
}

/// A pixel that shows a surface.
#[derive(Clone, Copy)]
struct Sample {
    column: usize,
    row: usize,
    index: usize,
    position: DVec3,
    normal: DVec3,
}

/// The centres of about `count` equal cells that fill an area.
fn lattice(width: usize, height: usize, count: usize) -> impl Iterator<Item = (usize, usize)> {
    let ideal = (count as f64 * width as f64 / height as f64).sqrt() as usize;
    let columns = ideal.clamp(1, width.min(count));
    let rows = (count / columns).clamp(1, height);
    let centre = |cell: usize, cells: usize, size: usize| (2 * cell + 1) * size / (2 * cells);
    (0..rows * columns)
        .map(move |i| (centre(i % columns, columns, width), centre(i / columns, rows, height)))
}

/// The surfaces among about `count` pixels, spread evenly over the frame.
fn samples(frame: &GBuffer, count: usize) -> impl Iterator<Item = Sample> {
    let window = frame.windows.data;
    lattice(window.width, window.height, count).filter_map(move |(column, row)| {
        let (position, normal) = frame.surface(column, row)?;
        Some(Sample { column, row, index: row * window.width + column, position, normal })
    })
}

/// The value that this share of the values do not pass. Reorders them.
fn quantile(values: &mut [f64], share: f64) -> Option<f64> {
    let rank = (values.len().checked_sub(1)? as f64 * share).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
}

/// One pixel of three planes.
fn vector(planes: &[Samples; 3], index: usize) -> DVec3 {
    DVec3::from(planes.each_ref().map(|plane| plane.get(index).into()))
}

/// A number to three significant digits, for a message.
fn rounded(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}
