//! A slice so short that a queue and a stopwatch would cost more than its items: one call, on the launching thread.
//!
//! Such a slice is timed only after the coarse clock has ticked during one. So if items become dear, about one tick of
//! work is done before that is seen.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::block::Block;
use super::safepoint::Relocation;
use super::{Compiled, worker};
use crate::abi::cpu::Decline;
use crate::device::{Progress, Slice, put_back};

const SMALL_PICOS: u64 = 1_000_000;
/// One timing raises the estimate by this factor at most, since the thread may have been interrupted.
const STEEPEST_RISE: u64 = 2;

impl Compiled {
    /// Whether so many items are expected to take too little time to be worth timing.
    pub fn is_small(&self, items: usize) -> bool {
        self.records.granule.is_none()
            && (1..SMALL_PICOS).contains(&self.picos_per_item.load(Relaxed).saturating_mul(items as u64))
    }
}

/// Runs the first pending range. The kernel must have no nursery, and the references of its records mean nothing.
pub fn run(loaded: &Compiled, slice: Slice) -> Progress {
    let clock = &loaded.cpu.clock;
    let (block, chunk) = (
        Block::new(&slice, clock, &loaded.records, Default::default()),
        slice.pending.pop_front().expect("a slice has items"),
    );
    let wait = &mut |pointers| Relocation::after(slice.pause, &block, pointers, || clock.deadline(slice.duration));
    let (tick, start) = (clock.now().load(Relaxed), loaded.is_due_for_timing.load(Relaxed).then(Instant::now));
    // SAFETY: `loaded` holds the code, and the slice's buffers move only during its pause.
    let (next, deoptimized) =
        unsafe { worker::call(loaded.code.entry, &loaded.records, &block, chunk.clone(), wait, |_, _, _| false) };
    let started = (next.max(chunk.start) - chunk.start) as u64;
    if let Some(start) = start.filter(|_| started > 0) {
        let limit = STEEPEST_RISE * loaded.picos_per_item.load(Relaxed);
        let picos = (start.elapsed().as_nanos() as u64 * 1000 / started).max(1);
        // Items that outlasted the slice have shown that they take long.
        let is_cut_short = next < chunk.end && deoptimized.is_empty();
        loaded.picos_per_item.store(if is_cut_short { picos } else { picos.min(limit) }, Relaxed);
        loaded.is_due_for_timing.store(picos > limit, Relaxed);
    } else if clock.now().load(Relaxed) != tick {
        loaded.is_due_for_timing.store(true, Relaxed);
    }
    put_back(slice.pending, next.max(chunk.start)..chunk.end);
    Progress { started, deoptimized, declined: Decline::of(next), ..Progress::default() }
}
