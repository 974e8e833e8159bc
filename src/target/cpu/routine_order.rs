//! Schedules a block so that estimates which do not depend on each other come before any of the calls of the JVM's
//! maths routines that back them up. It takes any Java-level IR.
//!
//! The branch to such a call is often mispredicted, and the processor then drops whatever it had begun beyond it. In
//! this order the estimates overlap, and only the first branch waits for one.
//!
//! ```text
//! e1 = ...estimate of sin x        e1 = ...estimate of sin x
//! s = apply(sin) e1, x        =>   e2 = ...estimate of cos x
//! e2 = ...estimate of cos x        s = apply(sin) e1, x
//! c = apply(cos) e2, x             c = apply(cos) e2, x
//! ```

use cranelift_entity::SecondaryMap;

use crate::ir::{Function, Op, Value};

pub fn defer_routine_calls(function: &mut Function) {
    let Function { blocks, values, .. } = function;
    let is_call = |inst: Value| matches!(values[inst].op, Op::Apply(_));
    for block in blocks.values_mut().filter(|block| block.insts.iter().filter(|&&inst| is_call(inst)).count() > 1) {
        // How many calls in a row each instruction must follow.
        let (mut depths, mut latest_impure) = (SecondaryMap::<Value, usize>::new(), 0);
        for &inst in &block.insts {
            let is_own = |arg: &&Value| !is_call(**arg) || block.insts.contains(arg);
            let after = values[inst].args.iter().filter(is_own).map(|&arg| depths[arg] + usize::from(is_call(arg)));
            depths[inst] = after.max().unwrap_or(0);
            if !values[inst].op.is_pure() {
                latest_impure = latest_impure.max(depths[inst]);
                depths[inst] = latest_impure;
            }
        }
        block.insts.sort_by_key(|&inst| (depths[inst], is_call(inst)));
    }
}
