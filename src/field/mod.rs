//! Building distance fields on the GPU, and reading them there.

mod gpu_field;
pub mod read;

pub use gpu_field::GpuField;
