//! What the GPU targets share: one item to a thread, nests, shared memory, and reductions across a block.

pub mod nest;
mod reductions;
pub mod shared_memory;
pub mod threads;
pub mod transfers;
pub(crate) mod type_names;
