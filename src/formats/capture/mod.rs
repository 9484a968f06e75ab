//! G-buffers in EXR files, under the channel names of whichever renderer wrote them.
//!
//! ```
//! use proxyocc::formats::camera;
//! use proxyocc::formats::capture::{CaptureFiles, Needs, Request};
//!
//! let mut request = Request::new("fixtures/captures/blender-new/capture.exr");
//! request.camera = Some(camera::read("fixtures/captures/blender-new/camera.json".as_ref())?);
//! let capture = CaptureFiles::open(&request)?.read(Needs::ALL)?;
//! let (floor, normal) = capture.gbuffer.surface(160, 175).expect("the floor is in view");
//! assert!(floor.z.abs() < 0.01 && normal.z > 0.99);
//! # Ok::<(), proxyocc::Error>(())
//! ```

mod choose;
mod material;
mod open;
mod passes;
mod planes;
mod read;
mod renderer;
mod role;

pub use choose::Choice;
pub use material::{base_color, pack_material};
pub use open::CaptureFiles;
pub use renderer::Renderer;
pub use role::Role;

use crate::model::GBuffer;
use crate::model::camera::{Camera, Conventions, DepthKind};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Where a plane is, if not under its usual name in the main file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Source {
    /// Another file.
    pub file: Option<PathBuf>,
    /// A pass such as `ViewLayer.Normal`, or for depth one channel.
    pub pass: Option<String>,
}

/// Which capture to read, and what its files do not say of themselves.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The main file.
    pub path: PathBuf,
    /// The camera, in place of one in the header.
    pub camera: Option<Camera>,
    /// What the depth holds, in place of what the camera or the renderer says.
    pub depth_kind: Option<DepthKind>,
    /// The view layer. It may be left out if only one has normals.
    pub layer: Option<String>,
    /// Planes under other names, or in other files.
    pub sources: BTreeMap<Role, Source>,
    /// How rows and normals are stored.
    pub conventions: Conventions,
}

impl Request {
    /// The capture in one file, with everything else left to that file.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }
}

/// The planes to decode besides normals and depth or positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    /// The lit colour and its alpha.
    pub color: bool,
    /// The base colour.
    pub material: bool,
}

impl Needs {
    /// What a gated, darkened frame needs.
    pub const ALL: Self = Self { color: true, material: true };
}

/// A decoded frame, and how it was understood.
#[derive(Clone, Debug)]
pub struct Capture {
    /// The planes, with normals in world space.
    pub gbuffer: GBuffer,
    /// The camera, which a capture with positions need not have.
    pub camera: Option<Camera>,
    /// How the files store rows and normals.
    pub conventions: Conventions,
    /// What wrote the depth or positions, where the file shows it.
    pub renderer: Option<Renderer>,
}
