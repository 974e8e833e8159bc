//! The NVIDIA target: instruction selection, and the PTX emitter.

pub mod emit;
mod precompute;
mod reciprocals;
mod selection;

pub use precompute::precompute;
pub use reciprocals::multiply_by_reciprocals;
pub use selection::{select_instructions, select_operands};
