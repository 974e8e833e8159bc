//! What a kernel assumes about its inputs and their classes, and the log of assumptions that failed.

pub mod classes;
pub mod coverage;
pub mod inputs;
pub mod log;
