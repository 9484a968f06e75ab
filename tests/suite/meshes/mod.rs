//! Meshes, scenes, rigs, fitted capsules and stored fields.

mod animation;
mod fields;
mod fit;
mod fuzz;
pub mod glb;
mod gltf;
mod json;
mod obj;
mod ply;
mod shapes;
mod stl;
