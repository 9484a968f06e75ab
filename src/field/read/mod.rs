//! Probing, slicing and rendering a field.
