//! Checked plain data and maths. Nothing here touches a file or a GPU.

mod aabb;
mod capsule;
mod grid;
mod image;
pub mod limits;
mod scene;
mod settings;

pub use aabb::Aabb;
pub use capsule::Capsule;
pub use grid::{Extent, Field, FieldInfo, Grid};
pub use image::{Channel, Image, Samples, Window, Windows};
pub use scene::{Instance, Mesh, Scene, Up};
pub use settings::{FieldSettings, ProxyOverrides, TrackSettings};
