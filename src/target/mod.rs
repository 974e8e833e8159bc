//! What depends on the device: the passes that turn one item's code into a kernel, and the emitters of its text.
//!
//! An emitter takes verified machine-level IR. It spells operations and makes no decisions.

pub mod cpu;
pub mod gpu;
pub mod hsail;
pub mod ptx;
