//! The occlusion passes, held against f64 oracles.

mod culling;
mod field;
mod oracle;
mod rays;
mod sphere;
mod stage;
mod textures;
