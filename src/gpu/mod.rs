//! Choosing an adapter, compiling kernels, recording and timing work, and moving data.

mod adapter;
mod context;
mod kernel;
mod recorder;
pub mod shaders;
mod timing;
mod transfer;

pub use adapter::{AdapterChoice, Backend, adapters};
pub use context::Gpu;
pub use kernel::{Binding, Kernel};
pub use recorder::Recorder;
pub use timing::PassTime;
pub use transfer::Texture;
