//! Skinned and animated scenes.
