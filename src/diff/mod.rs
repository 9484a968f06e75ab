//! Holding results against golden files.
