//! Which values each block needs from those before it.

use cranelift_entity::SecondaryMap;

use crate::ir::{Block, Flow, Function, Value};

/// The values that are live on entry to each block, in order, less its own parameters. Constants are never live.
pub fn live_on_entry(function: &Function, flow: &Flow) -> SecondaryMap<Block, Vec<Value>> {
    let homes = flow.homes(function);
    let mut uses: Vec<(Value, Block)> = Vec::new();
    for &block in &flow.order {
        let used = function.uses(block).filter(|&value| homes[value].is_some());
        uses.extend(used.map(|value| (value, block)));
    }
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
