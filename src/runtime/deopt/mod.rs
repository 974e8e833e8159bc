//! Deoptimisation: an item that left the device gets its Java frames back, and finishes on the JVM.

pub mod rebuild;
pub mod rescue;
pub mod resume;
