//! Marks as constant the loads from arrays that the kernel never writes, so that GVN and LICM may move them past any
//! store.
//!
//! It needs a specialisation, which says which arrays overlap no other. In the example that holds for `a`.
//!
//! ```text
//! x = load(f32) a, n, k   =>   x = load(f32, constant) a, n, k
//! store(f32) b, m, i, x        store(f32) b, m, i, x
//! ```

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
