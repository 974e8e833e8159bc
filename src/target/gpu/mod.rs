//! What the GPU targets share: one item to a thread, shared memory, and reductions across a block.

mod reductions;
pub mod shared_memory;
pub mod threads;
pub mod transfers;
pub(crate) mod type_names;
