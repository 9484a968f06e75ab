//! Bytes to and from the [model](crate::model), one format a file.

pub mod camera;
pub mod capsules;
pub mod capture;
pub mod exr;
pub mod field;
pub mod file;
pub mod frames;
pub mod json;
pub mod png;
pub mod queries;
pub mod scene;
