//! Tests of the real binary and library. One program holds them all, so that it links once.

mod captures;
mod command_line;
mod diff;
mod field;
mod goldens;
mod meshes;
mod occlusion;
mod proxy;
mod support;
