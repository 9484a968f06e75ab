//! Meshes and scenes.
