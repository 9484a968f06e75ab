//! Cameras, capture files, `occlude` and `inspect`.

mod cameras;
mod checks;
mod fields;
mod files;
mod gate;
mod outputs;
mod relief;
mod renderers;
mod room;
mod sequences;
