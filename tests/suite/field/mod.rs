//! Building fields, held against brute force in f64.

mod default;
mod oracle;
mod shapes;
