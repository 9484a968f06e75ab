//! Darkening a G-buffer where capsules, or a distance field, occlude it.
//!
//! [`occlude`] takes a frame from main memory and brings the result back. An [`Occluder`] works on
//! the caller's textures and records into the caller's encoder.

mod field_march;
mod frame;
mod occluder;
mod settings;
mod sphere;
mod terms;
mod tiles;
mod trace;
mod upload;

pub use occluder::{Occluder, Output, Outputs, precompile};
pub use settings::{Light, Model, Settings};
pub use terms::{Terms, occlude};
pub use upload::{GpuGBuffer, Placement};
