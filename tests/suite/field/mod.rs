//! Building fields, held against brute force in f64.

mod default;
mod edits;
mod exact;
pub mod oracle;
mod samples;
pub mod shapes;
mod signed;
