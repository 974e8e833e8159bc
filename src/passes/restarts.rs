//! Finds the exits that no store can precede. An item that takes one is run again, so its state can go.

use cranelift_entity::SecondaryMap;

use crate::ir::{Block, Flow, Function, Op, Resumption, Snapshot, Value};

/// Each exit must still belong to one guard. `is_store` tells the instructions that must not run twice.
pub fn mark_restarts(function: &mut Function, is_store: impl Fn(&Function, Value) -> bool) {
    let flow = Flow::of(function);
    let mut follows_store: SecondaryMap<Block, bool> = SecondaryMap::new();
    let mut pending = flow.order.clone();
    pending.retain(|&block| function.blocks[block].insts.iter().any(|&inst| is_store(function, inst)));
    while let Some(block) = pending.pop() {
        let targets = function.blocks[block].terminator.edges().iter().map(|edge| edge.target);
        pending.extend(targets.filter(|&target| !std::mem::replace(&mut follows_store[target], true)));
    }

    for &block in flow.order.iter().filter(|&&block| !follows_store[block]) {
        for inst in function.blocks[block].insts.clone() {
            if is_store(function, inst) {
                break;
            }
            if let Op::Guard(exit) = function.values[inst].op {
                function.exits[exit].resumption = Resumption::Restart;
                function.exits[exit].snapshot = Snapshot::default();
                function.values[inst].args.truncate(1);
            }
        }
    }
}
