//! G-buffers in EXR files.
