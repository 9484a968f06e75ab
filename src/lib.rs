//! Capsule occlusion, distance fields and golden-image diffs, on any wgpu device.

mod error;
pub mod formats;
pub mod model;

pub use error::{Error, Result, in_file};
pub use glam;
pub use wgpu;
