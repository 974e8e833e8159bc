//! How much room in eden a slice is given. What it does not use is garbage, so that follows the kernel's last slice.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use crate::device::eden::{LARGEST_BLOCK_BYTES, Plan};

/// A thread that does little else fills so many in about a millisecond.
const BYTES_PER_THREAD: usize = 4 << 20;
/// No slice takes more than one part in this many of the heap.
const HEAP_PARTS: usize = 256;
/// A block has room for several items, and a thread gets several blocks, so that little of either is left over.
const ITEMS_PER_BLOCK: usize = 8;
const BLOCKS_PER_THREAD: usize = 4;
const SMALLEST_BLOCK_BYTES: usize = 1 << 10;
/// No collector sets an array of so many references apart from eden.
const MOST_ROOTS: usize = 48 << 10;

/// What a kernel that logs has asked of eden.
#[derive(Default)]
pub struct EdenUse {
    /// `None` within if only Java can make its objects.
    pub plan: OnceLock<Option<Arc<Plan>>>,
    demand: Mutex<Demand>,
}

/// Of one slice.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// Of its blocks.
    pub bytes: usize,
    /// Of its survivors.
    pub roots: usize,
}

#[derive(Clone, Copy)]
struct Demand {
    latest: Usage,
    items: usize,
    /// What a slice uses that is not short of items.
    whole: Usage,
}

/// Until it has run, a kernel is expected to store one small object for each item.
impl Default for Demand {
    fn default() -> Demand {
        Demand { latest: Usage { bytes: 64, roots: 2 }, items: 1, whole: Usage { bytes: 64 << 10, roots: 2 << 10 } }
    }
}

pub struct Ration {
    pub blocks: usize,
    pub block_bytes: usize,
    /// Whether the pending items are expected to need more blocks.
    pub is_partial: bool,
    pub roots: usize,
}

impl EdenUse {
    pub fn ration(&self, pending: usize, threads: usize, heap_bytes: usize) -> Ration {
        let Demand { latest, items, whole } = *self.demand.lock();
        let expected = |used: usize| used.saturating_mul(pending).div_ceil(items.max(1));
        let most = (2 * whole.bytes).min(threads * BYTES_PER_THREAD).min(heap_bytes / HEAP_PARTS);
        let bytes = expected(latest.bytes).min(most.max(threads * SMALLEST_BLOCK_BYTES));
        let least = SMALLEST_BLOCK_BYTES.max(ITEMS_PER_BLOCK * latest.bytes / items.max(1));
        let block_bytes = (bytes / (BLOCKS_PER_THREAD * threads)).max(least).min(LARGEST_BLOCK_BYTES);
        let filled = bytes.div_ceil(block_bytes);
        Ration {
            // Each thread leaves a part of its last block.
            blocks: filled + threads.min(filled),
            block_bytes,
            is_partial: bytes < expected(latest.bytes),
            roots: (3 * expected(latest.roots).min(whole.roots) / 2).min(MOST_ROOTS),
        }
    }

    /// For a slice in which so many items started. `was_last` if it left none pending.
    pub fn record(&self, latest: Usage, items: usize, was_last: bool) {
        if items > 0 {
            let mut demand = self.demand.lock();
            let least = if was_last { demand.whole } else { Usage::default() };
            let whole = Usage { bytes: latest.bytes.max(least.bytes), roots: latest.roots.max(least.roots) };
            *demand = Demand { latest, items, whole };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEAP: usize = 1 << 30;

    fn after(bytes: usize, items: usize) -> EdenUse {
        let usage = EdenUse::default();
        usage.record(Usage { bytes, roots: 0 }, items, false);
        usage
    }

    fn bytes_of(ration: Ration) -> usize {
        ration.blocks * ration.block_bytes
    }

    #[test]
    fn a_kernel_that_makes_nothing_gets_nothing() {
        assert_eq!(after(0, 1000).ration(1 << 20, 8, HEAP).blocks, 0);
    }

    #[test]
    fn a_short_launch_gets_a_little_more_than_it_needs() {
        let ration = after(400_000, 10_000).ration(1000, 2, HEAP);
        assert!(!ration.is_partial && (40_000..60_000).contains(&bytes_of(ration)));
    }

    #[test]
    fn a_long_one_gets_what_a_slice_can_fill_and_the_heap_can_spare() {
        let slow = after(40_000, 1000).ration(1 << 20, 2, HEAP);
        assert!(slow.is_partial && bytes_of(slow) <= 120_000);
        assert!(bytes_of(after(HEAP, 1 << 24).ration(1 << 24, 64, 16 << 20)) <= 128 << 10);
    }
}
