//! One thread's calls of a kernel, and the memory that it lends to them.

use std::cell::RefCell;

use super::block::Block;
use super::llvm::Entry;
use super::safepoint;
use crate::abi::cpu::{CACHE_LINE, Records, worker};
use crate::abi::{DeoptRecord, Items};

thread_local! {
    static MEMORY: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

/// Runs a kernel over a chunk. Returns its `next`, and the items that deoptimised.
///
/// # Safety
/// The code must be loaded, and the block's buffers valid, until this returns. They may move only during `wait`.
pub unsafe fn call(
    entry: Entry,
    records: &Records,
    block: &Block,
    chunk: Items,
    mut wait: safepoint::Wait,
) -> (i32, Vec<DeoptRecord>) {
    MEMORY.with_borrow_mut(|memory| {
        memory.resize(memory.len().max(records.worker_words() + CACHE_LINE / size_of::<u64>()), 0);
        let unaligned = memory.as_ptr().align_offset(CACHE_LINE);
        let memory = &mut memory[unaligned..];
        memory[..worker::SCRATCH].fill(0);
        // Most groups end soon after the deadline, and are not worth a pause.
        memory[worker::OVERDUE] = block.deadline() + 1;
        memory[worker::PARK] = safepoint::PARK as usize as u64;
        memory[worker::PARK_CONTEXT] = &raw mut wait as u64;
        // SAFETY: the caller vouches for the code and the buffers. The launch block and the worker's memory are laid
        // out as the kernel was compiled to expect.
        let next = unsafe { entry(block.address(), memory.as_mut_ptr(), chunk.start, chunk.end) };
        (next, if memory[worker::DEOPTIMIZED] == 0 { Vec::new() } else { records.read(memory, &block.words()) })
    })
}
