//! Compiles a launch as a nest of loops; see `analysis::nest`.
//!
//! The vectoriser gives each item a lane and keeps its checks where they are. Here every check is proved first, for a
//! whole block of items, so that their loops may then run in whatever order is fastest. [`plan`] chooses that order, and
//! [`emit`] writes the kernel. It declines a block whose checks it cannot prove, before it has touched anything.

mod emit;
mod plan;

pub use emit::emit;
pub use plan::{Hints, Machine, Plan};
