//! Loop-invariant code motion: moves what a loop does not change to its preheader, and what no item changes to the
//! entry block. It needs loop-simplify form, and keeps it.
//!
//! Guards stay where they are, so exceptions keep their order. A load that moves above its guard becomes speculative.
//!
//! ```text
//!     jump loop(0)               row = mul i, n
//! loop(k):              =>       jump loop(0)
//!     row = mul i, n         loop(k):
//!     at = add row, k            at = add row, k
//! ```

use crate::analysis::{Loops, stored_elements};
use crate::ir::{Element, Flow, Function, Op};

pub fn hoist_loop_invariants(function: &mut Function) {
    let flow = Flow::of(function);
    let loops = Loops::of(function, &flow);
    let mut homes = flow.homes(function);
    let is_stored = stored_elements(function, &flow.order);

    for &block in &flow.order[1..] {
        for value in std::mem::take(&mut function.blocks[block].insts) {
            let inst = &mut function.values[value];
            let is_unaffected_by = |stores: &[bool; Element::COUNT]| match inst.op {
                Op::Load { element, is_constant, .. } => is_constant || !stores[element as usize],
                op => op.is_pure() && op != Op::Item,
            };
            let sources = || inst.args.iter().filter_map(|&arg| homes[arg]);
            let home = if is_unaffected_by(&is_stored) && sources().all(|source| source == Function::ENTRY) {
                Function::ENTRY
            } else {
                let left = loops.around(block).take_while(|&around| {
                    is_unaffected_by(&loops.all[around].stores)
                        && !sources().any(|source| loops.contains(around, source))
                });
                left.last().map_or(block, |outermost| flow.immediate_dominator(loops.all[outermost].header))
            };
            if let Op::Load { speculative, .. } = &mut inst.op {
                *speculative |= home != block;
            }
            homes[value] = Some(home);
            function.blocks[home].insts.push(value);
        }
    }
}
