//! Capsule occlusion, distance fields and golden-image diffs, on any wgpu device.

pub mod capture;
pub mod diff;
mod error;
pub mod field;
pub mod fit;
pub mod formats;
pub mod gpu;
pub mod model;
pub mod occlusion;
pub mod proxy;

pub use error::{Error, Result, in_file};
pub use glam;
pub use wgpu;
