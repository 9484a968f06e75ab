//! Stored and exported distance fields.
