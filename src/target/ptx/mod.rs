//! The NVIDIA target: instruction selection, and the PTX emitter.

pub mod emit;
pub mod precompute;
pub mod reciprocals;
pub mod selection;
