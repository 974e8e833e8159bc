//! Abstract interpretation of bytecode: control flow, inlining, and each family of instructions.

pub mod arithmetic;
pub mod arrays;
pub mod calls;
pub mod cfg;
pub mod control_flow;
pub mod fields;
pub mod invokedynamic;
pub mod method_analysis;
mod monitors;
pub mod nesting;
pub mod root;
pub mod state;
pub mod unrolling;
