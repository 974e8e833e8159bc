//! Which values each block needs from those before it.

use cranelift_entity::SecondaryMap;

use crate::ir::{Block, Flow, Function, Value};

/// The values that are live on entry to each block, in order, less its own parameters. Constants are never live.
pub fn live_on_entry(function: &Function, flow: &Flow) -> SecondaryMap<Block, Vec<Value>> {
    let homes = flow.homes(function);
    let uses = flow.order.iter().flat_map(|&block| function.uses(block).map(move |value| (value, block)));
    let mut uses: Vec<(Value, Block)> = uses.filter(|&(value, _)| homes[value].is_some()).collect();
    uses.sort_unstable();

    // Each value is followed back from its uses to its definition before the next is begun.
    let mut live: SecondaryMap<Block, Vec<Value>> = SecondaryMap::new();
    let mut pending = Vec::new();
    for (value, user) in uses {
        pending.push(user);
        while let Some(block) = pending.pop() {
            if homes[value] != Some(block) && live[block].last() != Some(&value) {
                live[block].push(value);
                pending.extend(&flow.predecessors[block]);
            }
        }
    }
    live
}
