//! Makes one test of two that end a rising loop one after the other. It needs LCSSA, with invariants hoisted.
//!
//! ```text
//! for (k = 0; k < a && k < b; k++)    =>    for (k = 0; k < min(a, b); k++)
//! ```

use crate::analysis::{Evolution, Loop, Loops};
use crate::ir::{Binary, Builder, Condition, Edge, Flow, Function, Terminator};

/// Returns whether it changed a loop. It changes at most one.
pub fn merge_exit_tests(function: &mut Function) -> bool {
    let flow = &Flow::of(function);
    let loops = &Loops::of(function, flow);
    let source = &function.clone();
    let evolution = &Evolution::of(source, flow, loops);
    loops.all.keys().any(|inner| merge(function, evolution, inner).is_some())
}

fn merge(function: &mut Function, evolution: &Evolution, inner: Loop) -> Option<()> {
    let header = evolution.loops.all[inner].header;
    let sides = |block| {
        let Terminator::Branch(_, [a, b]) = function.blocks[block].terminator.clone() else { return None };
        Some(if evolution.loops.contains(inner, a.target) { [a, b] } else { [b, a] })
    };
    let [inward, exit] = sides(header)?;
    let (first, second) = (evolution.header_test(function, inner)?, evolution.test_of(function, inner, inward.target)?);
    let [onward, other_exit] = sides(inward.target)?;
    let suits = first.variable.param == second.variable.param
        && first.variable.step > 0
        && [first, second].iter().all(|test| evolution.is_invariant(inner, test.limit))
        && function.insts_in(&[inward.target]).all(|inst| function.values[inst].op.is_pure())
        && destination(function, exit.clone()) == destination(function, other_exit);
    suits.then_some(())?;

    let (preheader, includes_limit) =
        (evolution.flow.immediate_dominator(header), first.includes_limit && second.includes_limit);
    let builder = &mut Builder::new(function, preheader);
    // The other test keeps the variable below the greatest int.
    let [a, b] = [first, second].map(|test| match test.includes_limit && !includes_limit {
        true => builder.chain(test.limit, &[(Binary::Min, i64::from(i32::MAX) - 1), (Binary::Add, 1)]),
        false => test.limit,
    });
    let (limit, counter) = (builder.binary(Binary::Min, a, b), first.variable.param);
    builder.block = inward.target;
    builder.terminate(Terminator::Jump(onward));
    builder.block = header;
    let (operands, edges) =
        if includes_limit { ([limit, counter], [exit, inward]) } else { ([counter, limit], [inward, exit]) };
    let test = builder.compare(Condition::Lt, operands[0], operands[1]);
    builder.branch_along(test, edges);
    Some(())
}

/// Where an edge leads, past blocks that only hand on their parameters.
fn destination(function: &Function, edge: Edge) -> Edge {
    let data = &function.blocks[edge.target];
    let (Terminator::Jump(next), []) = (&data.terminator, &data.insts[..]) else { return edge };
    let passed = |arg| data.params.iter().position(|&param| param == arg).map_or(arg, |at| edge.args[at]);
    Edge { target: next.target, args: next.args.iter().copied().map(passed).collect() }
}
