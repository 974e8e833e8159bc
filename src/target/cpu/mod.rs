//! The CPU target: one item to a SIMD lane, emitted as LLVM IR.

pub mod llvm;
mod prefetch_removal;
mod relocation;
mod routine_order;
mod row_unrolling;
mod sinking;
mod uniform_induction;
mod vectorize;

pub use prefetch_removal::remove_prefetches;
pub use relocation::relocate_pointers;
pub use routine_order::defer_routine_calls;
pub use row_unrolling::unroll_row_walks;
pub use sinking::sink_cold_vectors;
pub use uniform_induction::make_induction_uniform;
pub use vectorize::{Remark, SlowAccess, Vectorized, vectorize};
