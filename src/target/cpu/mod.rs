//! The CPU target: one item to a SIMD lane, emitted as LLVM IR.

mod kernel;
pub mod llvm;
pub mod nest;
pub mod prefetch_removal;
pub mod relocation;
pub mod routine_order;
pub mod row_unrolling;
pub mod sinking;
pub mod tree_packing;
pub mod uniform_induction;
mod vectorize;

pub use vectorize::{Remark, SlowAccess, Vectorized, vectorize};
