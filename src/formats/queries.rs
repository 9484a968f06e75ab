//! Queries of a field, and their answers, in JSON.
