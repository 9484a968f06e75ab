//! What the tests share.

pub mod gpu;
pub mod random;
pub mod run;
