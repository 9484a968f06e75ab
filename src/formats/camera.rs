//! Cameras in JSON.
