//! What the GPU targets share: one item to a thread, shared memory, and reductions across a block.

mod reductions;
mod shared_memory;
mod threads;
mod transfers;
pub(crate) mod type_names;

pub use shared_memory::{SharedTable, stage_in_shared_memory};
pub use threads::assign_to_threads;
pub use transfers::{GpuOptions, plan_transfers};
