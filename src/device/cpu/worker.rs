//! One thread's calls of a kernel, and the memory that it lends to them.

use std::cell::{Cell, RefCell};
use std::ops::DerefMut;

use super::block::Block;
use super::llvm::Entry;
use super::nursery::Nursery;
use super::safepoint;
use crate::abi::cpu::{CACHE_LINE, Decline, Records, worker};
use crate::abi::nursery::Survivors;
use crate::abi::{DeoptRecord, Items};

thread_local! {
    static MEMORY: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

/// Runs a kernel over a chunk. Returns its `next`, and the items that deoptimised. What must outlast the call goes to
/// the survivors, which are asked for only then.
///
/// # Safety
/// The code must be loaded, and the block's buffers valid, until this returns. They may move only during `wait`.
pub unsafe fn call<S: DerefMut<Target = Survivors>>(
    entry: Entry,
    records: &Records,
    block: &Block,
    chunk: Items,
    wait: safepoint::Wait,
    survivors: impl FnOnce() -> S,
) -> (i32, Vec<DeoptRecord>) {
    MEMORY.with_borrow_mut(|memory| {
        memory.resize(memory.len().max(records.worker_words() + CACHE_LINE / size_of::<u64>()), 0);
        let unaligned = memory.as_ptr().align_offset(CACHE_LINE);
        let memory = &mut memory[unaligned..];
        memory[..worker::SCRATCH].fill(0);
        // Most groups end soon after the deadline, and are not worth a pause.
        memory[worker::OVERDUE] = block.deadline() + 1;
        memory[worker::PARK] = safepoint::PARK as usize as u64;
        Nursery::with(block.nursery, |nursery| {
            memory[worker::NURSERY..=worker::SHARE_MASK].copy_from_slice(&nursery.description());
            let cells = Cell::from_mut(&mut *memory).as_slice_of_cells();
            let mut context: safepoint::Context = &mut |pointers| {
                let saved = records.reference_words(|word| cells[word].get()).into_iter().map(|word| &cells[word]);
                safepoint::relocate(&Vec::from_iter(pointers.iter().chain(saved).chain(nursery.references())), wait)
            };
            cells[worker::PARK_CONTEXT].set(&raw mut context as u64);
            // SAFETY: the caller vouches for the code and the buffers. The launch block and the worker's memory are
            // laid out as the kernel was compiled to expect.
            let next = unsafe { entry(block.address(), cells.as_ptr().cast_mut().cast(), chunk.start, chunk.end) };
            let mut deoptimized =
                if memory[worker::DEOPTIMIZED] == 0 { Vec::new() } else { records.read(memory, &block.words()) };
            if Decline::of(next).is_none() && (!deoptimized.is_empty() || block.nursery.logs) {
                nursery.evacuate(records, chunk.start..next, &mut deoptimized, &mut survivors());
            }
            (next, deoptimized)
        })
    })
}
