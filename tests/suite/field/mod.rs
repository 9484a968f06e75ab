//! Building fields, held against brute force in f64.

mod default;
mod exact;
mod oracle;
mod samples;
mod shapes;
mod signed;
