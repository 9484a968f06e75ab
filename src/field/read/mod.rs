//! Reading a field on the GPU, through the `scene_proxy` shader module.

mod canvas;
mod plot;
mod probe;
mod render;
mod slice;

pub use plot::{contact_sheet, plot_slice};
pub use probe::probe;
pub use render::{default_camera, render};
pub use slice::{Axis, slice};
