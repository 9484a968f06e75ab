//! Choosing an adapter, compiling kernels, recording and timing work, and moving data.

mod adapter;
mod context;
mod kernel;
mod recorder;
mod scratch;
pub mod shaders;
mod staging;
mod timing;
mod transfer;

pub use adapter::{AdapterChoice, Backend, adapters};
pub use context::Gpu;
pub use kernel::{Binding, Kernel};
pub use recorder::Recorder;
pub(crate) use recorder::cover;
pub(crate) use scratch::Scratch;
pub use timing::PassTime;
pub use transfer::Texture;
