//! Bytes to and from the [model](crate::model), one format a file.

pub mod capsules;
pub mod exr;
pub mod file;
pub mod frames;
pub mod json;
pub mod png;
