//! Finds the loads from arrays that the kernel never writes, which may then be moved past any store.

use crate::analysis::{Aliases, Specialization};
use crate::ir::{Flow, Function, Op, Value};

pub fn mark_invariant_loads(function: &mut Function, specialization: &Specialization) {
    let flow = Flow::of(function);
    let aliases = Aliases::of(function, &flow, &specialization.alone);
    let insts: Vec<Value> = flow.insts(function).collect();
    let writes: Vec<Value> = insts.iter().copied().filter(|&inst| function.values[inst].op.writes()).collect();
    for inst in insts {
        if let Op::Load { element, speculative, is_constant: false } = function.values[inst].op
            && !writes.iter().any(|&write| aliases.may_share_array(function, inst, write))
        {
            function.values[inst].op = Op::Load { element, speculative, is_constant: true };
        }
    }
}
