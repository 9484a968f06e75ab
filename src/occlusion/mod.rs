//! Darkening a G-buffer where capsules, or a distance field, occlude it.

mod settings;

pub use settings::{Light, Model, Settings};
