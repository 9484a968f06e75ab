//! Work on a captured frame that needs no GPU.
