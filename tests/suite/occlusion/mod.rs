//! The occlusion passes, held against f64 oracles.

mod culling;
mod field;
mod modules;
mod oracle;
mod rays;
mod sphere;
mod stage;
mod textures;
