//! Building distance fields on the GPU, and reading them there.

mod build;
mod gpu_field;
pub mod read;

pub use build::{FieldBuilder, Uploaded, build, share_left_out, share_outside};
pub use gpu_field::GpuField;
