//! Whether other items could be waiting for one that leaves the device.

use rustc_hash::FxHashSet;

use crate::ir::{Block, Cause, Flow, Function, Op, Value};

/// Whether an item may be resumed on the JVM after it has *signalled*: written a volatile value, or used the result of
/// an atomic update, as it does to draw a ticket or to take a lock.
pub fn resumes_after_signal(function: &Function, flow: &Flow) -> bool {
    let used: FxHashSet<Value> = flow.order.iter().flat_map(|&block| function.uses(block)).collect();
    let signals = |inst: &Value| match function.values[*inst].op {
        Op::Atomic { .. } => used.contains(inst),
        op => op == Op::Fence { is_full: true },
    };
    let goes_on = |inst: Value| {
        function.resumes(inst) && !function.deopt_of(inst).is_some_and(|it| matches!(it.cause, Cause::Throws))
    };
    let (mut pending, mut seen) = (Vec::<Block>::new(), FxHashSet::default());
    for &block in &flow.order {
        let insts = &function.blocks[block].insts;
        let Some(first) = insts.iter().position(signals) else { continue };
        if insts[first..].iter().copied().any(goes_on) {
            return true;
        }
        pending.extend(function.successors(&[block]));
    }
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            if function.insts_in(&[block]).any(goes_on) {
                return true;
            }
            pending.extend(function.successors(&[block]));
        }
    }
    false
}
