//! A distance field that follows a scene.
