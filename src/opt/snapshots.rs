//! Removes the stores to a recursion's stack that only a deopt would read, if every item that leaves within a recursion
//! is run again from its start. A recursion of tail calls then has no stack, and only counts its depth.
//!
//! ```text
//! guard (le top, budget) else restart        guard (le top, 65536) else restart
//! store stack, n, bottom, 0             =>   jump header(top)
//! jump header(top)
//! ```

use rustc_hash::FxHashSet;

use crate::abi::heap::MAX_STACK_WORDS;
use crate::ir::{Flow, Function, Scalar, Snapshots};

pub fn drop_snapshots(function: &mut Function, snapshots: &Snapshots) {
    let flow = Flow::of(function);
    let needs_frames =
        |inst| function.resumes(inst) && function.deopt_of(inst).is_some_and(|it| !it.suspended_after.is_empty());
    if flow.insts(function).any(needs_frames) {
        return;
    }
    let stores = FxHashSet::from_iter(snapshots.stores.iter().copied());
    flow.order.iter().for_each(|&block| function.blocks[block].insts.retain(|inst| !stores.contains(inst)));
    if !snapshots.is_read {
        let most = function.constant(Scalar::I32, MAX_STACK_WORDS as u64);
        snapshots.capacities.iter().for_each(|&capacity| function.make_copy(capacity, most));
    }
}
