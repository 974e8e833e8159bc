//! One thread's calls of a kernel, and the memory that it lends to them.

use std::cell::{Cell, RefCell};

use super::block::Block;
use super::llvm::Entry;
use super::nursery::Nursery;
use super::safepoint;
use crate::abi::cpu::{CACHE_LINE, Decline, Records, worker};
use crate::abi::{DeoptRecord, Items};

thread_local! {
    static MEMORY: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

/// Runs a kernel over a chunk. Returns its `next`, and the items that deoptimised.
///
/// A kernel that logs is called for a nursery's worth of items at a time. `evacuate` follows each such call, and any in
/// which items deoptimise, and says whether the nursery is ready for another.
///
/// # Safety
/// The code must be loaded, and the block's buffers valid, until this returns. They may move only during `wait`.
pub unsafe fn call(
    entry: Entry,
    records: &Records,
    block: &Block,
    chunk: Items,
    wait: safepoint::Wait,
    mut evacuate: impl FnMut(&Nursery, Items, &mut [DeoptRecord]) -> bool,
) -> (i32, Vec<DeoptRecord>) {
    MEMORY.with_borrow_mut(|memory| {
        let (room, workspace) = (block.workspace.offered, records.worker_words());
        memory.resize(memory.len().max(workspace + room.pointers + room.words + CACHE_LINE / size_of::<u64>()), 0);
        let unaligned = memory.as_ptr().align_offset(CACHE_LINE);
        let memory = &mut memory[unaligned..];
        memory[..worker::SCRATCH].fill(0);
        // Most groups end soon after the deadline, and are not worth a pause.
        memory[worker::OVERDUE] = block.deadline() + 1;
        memory[worker::PARK] = safepoint::PARK as usize as u64;
        block.workspace.offer(memory, workspace);
        Nursery::with(block.nursery, |nursery| {
            memory[worker::NURSERY..=worker::SHARE_MASK].copy_from_slice(&nursery.description());
            let cells = Cell::from_mut(&mut *memory).as_slice_of_cells();
            let mut context: safepoint::Context = &mut |pointers| {
                let saved = records.reference_words(|word| cells[word].get()).into_iter().map(|word| &cells[word]);
                let kept = &cells[workspace..][..cells[worker::KEPT].get() as usize];
                safepoint::relocate(
                    &Vec::from_iter(pointers.iter().chain(saved).chain(kept).chain(nursery.references())),
                    wait,
                )
            };
            cells[worker::PARK_CONTEXT].set(&raw mut context as u64);
            let mut first = chunk.start;
            loop {
                let end = chunk.end.min(first.saturating_add(block.nursery.most_items()));
                // SAFETY: the caller vouches for the code and the buffers. The launch block and the worker's memory are
                // laid out as the kernel was compiled to expect.
                let next = unsafe { entry(block.address(), cells.as_ptr().cast_mut().cast(), first, end) };
                let next = if records.granule.is_some() { block.workspace.learn(cells, next) } else { next };
                match Decline::of(next) {
                    Some(decline) if decline == Decline::Abandoned || first == chunk.start => {
                        return (next, Vec::new());
                    }
                    Some(_) => return (first, Vec::new()),
                    None => {}
                }
                if cells[worker::DEOPTIMIZED].get() != 0 {
                    let mut deoptimized = records.read(memory, &block.words());
                    evacuate(nursery, first..next, &mut deoptimized);
                    return (next, deoptimized);
                }
                if !(block.nursery.logs && evacuate(nursery, first..next, &mut [])) || next < end || end == chunk.end {
                    return (next, Vec::new());
                }
                first = end;
            }
        })
    })
}
