//! Whether an item stores to the same places if it is run again over other data.
//!
//! Two such runs differ as two lanes do, so this is a divergence analysis whose sources are loads.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;

use super::{Divergence, Loops, Node, origins};
use crate::ir::{Block, Cause, Deopt, Flow, Function, Op, Terminator, Value};

/// Whether what an item loads from these inputs, or from any array that it found in memory, may decide where it stores
/// or whether it does, other than by making it throw. The function must be in loop-simplify form and LCSSA.
pub fn stores_depend_on(function: &Function, inputs: &BTreeSet<u32>, has_handlers: bool) -> bool {
    let flow = &Flow::of(function);
    let (loops, origins) = (&Loops::of(function, flow), origins(function, flow));
    let is_source = |data: Value| origins[data].is_loaded || !origins[data].inputs.is_disjoint(inputs);
    let mut divergence = Divergence::new(function, flow, loops);
    let (mut varies, mut changed) = (SecondaryMap::<Value, bool>::new(), true);
    while std::mem::take(&mut changed) {
        for &block in &flow.order {
            let data = &function.blocks[block];
            for (index, &value) in data.params.iter().chain(&data.insts).enumerate() {
                let is_varying = match function.parts(value) {
                    (Op::Param, _) => {
                        divergence.is_mixed(block) || flow.incoming(function, block, index).any(|it| varies[it])
                    }
                    (Op::Load { .. }, &[data, ..]) if is_source(data) => true,
                    (_, args) => args.iter().any(|&arg| varies[arg]),
                };
                changed |= std::mem::replace(&mut varies[value], is_varying) != is_varying;
            }
            changed |= matches!(data.terminator, Terminator::Branch(test, _) if varies[test])
                && divergence.mark(Node::Block(block));
        }
    }
    let mut is_optional = SecondaryMap::<Block, bool>::new();
    for &block in &flow.order[1..] {
        let parent = match divergence.parent(block) {
            Node::Block(parent) => parent,
            Node::Loop(left) => flow.immediate_dominator(loops.all[left].header),
        };
        let heads_divergent = loops.headed_by(block).is_some_and(|it| divergence.is_divergent(Node::Loop(it)));
        is_optional[block] = is_optional[parent] || divergence.is_partial(block) || heads_divergent;
    }
    flow.order.iter().any(|&block| {
        function.blocks[block].insts.iter().any(|&inst| {
            let only_throws = |it: &Deopt| {
                matches!(it.cause, Cause::Throws | Cause::ThrowsLater | Cause::NoClass)
                    || it.cause == Cause::MayCatch && !has_handlers
            };
            let deciding = match function.parts(inst) {
                (Op::Store(_), args) => &args[..3],
                // The JVM may finish the item without the stores that follow.
                (Op::Guard(_), args) if !function.deopt_of(inst).is_some_and(only_throws) => &args[..1],
                _ => return false,
            };
            is_optional[block] || deciding.iter().any(|&arg| varies[arg])
        })
    })
}
