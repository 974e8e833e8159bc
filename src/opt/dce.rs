//! Dead-code elimination: removes the instructions and block parameters on which no effect or branch depends.
//!
//! It takes IR of any level, changes no edge's target, and so keeps the form of loops.
//!
//! ```text
//! a = mul i, i               b = add i, 1
//! b = add i, 1          =>   store data, n, i, b
//! store data, n, i, b
//! ```

use crate::analysis::backward_slice;
use crate::ir::{Flow, Function, Value};

pub fn eliminate_dead_code(function: &mut Function) {
    let flow = Flow::of(function);
    let effects = flow.insts(function).filter(|&inst| function.values[inst].op.has_effect());
    let is_live = backward_slice(function, &flow, effects, |_| false);
    flow.order.iter().for_each(|&block| function.blocks[block].insts.retain(|&inst| is_live[inst]));
    retain_parameters(function, &flow, |param| is_live[param]);
}

/// Drops the block parameters that `keep` rejects, and what the edges pass for them.
pub(super) fn retain_parameters(function: &mut Function, flow: &Flow, keep: impl Fn(Value) -> bool) {
    for &block in &flow.order {
        for index in 0..function.blocks[block].terminator.edges().len() {
            let edge = &function.blocks[block].terminator.edges()[index];
            let pairs = edge.args.iter().zip(&function.blocks[edge.target].params);
            let kept = pairs.filter(|(_, param)| keep(**param)).map(|(arg, _)| *arg).collect();
            function.blocks[block].terminator.edges_mut()[index].args = kept;
        }
    }
    flow.order.iter().for_each(|&block| function.blocks[block].params.retain(|&param| keep(param)));
}
