//! The limits at which loops are sure to end. Unlike a trip count, this allows longs, and steps that are not constant.

use super::{Evolution, Loop, Loops};
use crate::ir::{Binary, Block, Condition, Flow, Function, Op, Terminator, Value};

/// For each loop, the invariant values with which every iteration compares a variable that moves towards them. A step
/// that is not constant is taken to be positive. The function must be in loop-simplify form.
pub fn limits_by_loop(function: &Function) -> Vec<Vec<Value>> {
    let flow = &Flow::of(function);
    let loops = &Loops::of(function, flow);
    let evolution = Evolution::of(function, flow, loops);
    // `leaves` says whether the loop ends if the test holds, and if it fails.
    let limit_of = |inner: Loop, block: Block, test: Value, leaves: [bool; 2]| {
        let header = loops.all[inner].header;
        let (Op::Compare(Condition::Lt), &[a, b]) = function.parts(test) else { return None };
        let (variable, limit) = if evolution.is_invariant(inner, b) { (a, b) } else { (b, a) };
        let position = function.blocks[header].params.iter().position(|&param| param == variable)?;
        let (Op::Binary(Binary::Add), &[base, step]) =
            function.parts(flow.incoming(function, header, position).last()?)
        else {
            return None;
        };
        // In the end the test fails if its left side rises or its right side falls, and otherwise holds.
        let will_fail = function.integer_of(step).is_none_or(|step| step > 0) == (variable == a);
        let leaves = leaves[usize::from(will_fail)];
        let is_certain = flow.dominates(block, *flow.predecessors[header].last()?);
        let is_steady = base == variable && [step, limit].iter().all(|&value| evolution.is_invariant(inner, value));
        (leaves && is_certain && is_steady && function.ty(limit).scalar.is_integer()).then_some(limit)
    };
    let limits_in = |inner: Loop, block: Block| {
        let branch = match &function.blocks[block].terminator {
            Terminator::Branch(test, edges) => {
                Some((*test, edges.each_ref().map(|it| !loops.contains(inner, it.target))))
            }
            _ => None,
        };
        // A list's iterator ends at an equality, but it guards the order too.
        let guards = function.blocks[block].insts.iter().filter(|&&inst| function.is_guard(inst));
        let tests = guards.map(|&guard| (function.values[guard].args[0], [false, true])).chain(branch);
        tests.filter_map(move |(test, leaves)| limit_of(inner, block, test, leaves))
    };
    let limits = |inner| loops.own_blocks(inner).flat_map(|block| limits_in(inner, block)).collect();
    loops.all.keys().map(limits).collect()
}
