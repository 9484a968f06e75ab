//! Tests of the real binary and library. One program holds them all, so that it links once.

mod captures;
mod diff;
mod field;
mod meshes;
mod occlusion;
mod proxy;
mod support;
