//! The limits at which loops are sure to end. Unlike a trip count, this allows longs, and steps that are not constant.

use super::{Evolution, Loop, Loops};
use crate::ir::{Binary, Block, Condition, Flow, Function, Op, Terminator, Value};

/// For each loop, the invariant values with which every iteration compares a variable that moves towards them. A step
/// that is not constant is taken to be positive. The function must be in loop-simplify form.
pub fn limits_by_loop(function: &Function) -> Vec<Vec<Value>> {
    let flow = &Flow::of(function);
    let loops = &Loops::of(function, flow);
    let evolution = Evolution::of(function, flow, loops);
    let limit_in = |inner: Loop, block: Block| {
        let header = loops.all[inner].header;
        let Terminator::Branch(test, edges) = &function.blocks[block].terminator else { return None };
        let (Op::Compare(Condition::Lt), &[a, b]) = function.parts(*test) else { return None };
        let (variable, limit) = if evolution.is_invariant(inner, b) { (a, b) } else { (b, a) };
        let position = function.blocks[header].params.iter().position(|&param| param == variable)?;
        let (Op::Binary(Binary::Add), &[base, step]) =
            function.parts(flow.incoming(function, header, position).last()?)
        else {
            return None;
        };
        // In the end the test fails if its left side rises or its right side falls, and otherwise holds.
        let will_fail = function.integer_of(step).is_none_or(|step| step > 0) == (variable == a);
        let leaves = !loops.contains(inner, edges[usize::from(will_fail)].target);
        let is_certain = flow.dominates(block, *flow.predecessors[header].last()?);
        let is_steady = base == variable && [step, limit].iter().all(|&value| evolution.is_invariant(inner, value));
        (leaves && is_certain && is_steady && function.ty(limit).scalar.is_integer()).then_some(limit)
    };
    let limits = |inner| loops.own_blocks(inner).filter_map(|block| limit_in(inner, block)).collect();
    loops.all.keys().map(limits).collect()
}
