//! Questions for a field, and its answers.
