//! Checked plain data and maths. Nothing here touches a file or a GPU.

mod aabb;
pub mod camera;
mod capsule;
mod gbuffer;
mod grid;
mod image;
pub mod limits;
pub mod query;
pub mod rig;
mod scene;
mod settings;

pub use aabb::Aabb;
pub use capsule::Capsule;
pub use gbuffer::{GBuffer, Geometry, PixelRays};
pub use grid::{Extent, Field, FieldInfo, Grid, NO_SURFACE};
pub use image::{Channel, Image, Samples, Window, Windows};
pub use scene::{Instance, Mesh, Scene, Up};
pub use settings::{FieldSettings, ProxyOverrides, TrackSettings};
