//! Compiles a launch as a nest of loops, so that an item's own loops get threads too; see `analysis::nest`.
//!
//! [`plan`] finds, once for a kernel, the ways in which that could be done. For each launch, [`launch`] proves every
//! check on the host and picks a way and its sizes. [`emit`] writes the kernel for such a choice. That kernel has no
//! guards, so no thread ever leaves its block waiting at a barrier.

mod emit;
mod launch;
mod plan;

pub use emit::{Emitted, emit};
pub use launch::{Arguments, Choice, Schedule, choose};
pub use plan::Plan;
