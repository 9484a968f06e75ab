//! Tests of the real binary and library. One program holds them all, so that it links once.

mod support;
