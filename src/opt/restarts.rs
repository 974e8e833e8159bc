//! Finds the deopts that no effect can precede. An item that takes one is run again from its start, so the guard loses
//! its frame state, and the values in that can die.
//!
//! It needs to be told which instructions are effects.
//!
//! ```text
//! guard p, a, i else continue        guard p else restart
//! store data, n, i, x           =>   store data, n, i, x
//! guard q, b, i else continue        guard q, b, i else continue
//! ```

use cranelift_entity::SecondaryMap;

use crate::ir::{Block, Builder, Deopt, Flow, FrameState, Function, Op, Resumption, Terminator, Value};

/// `is_effect` tells the instructions that must not run twice.
pub fn mark_restarts(function: &mut Function, is_effect: impl Fn(&Function, Value) -> bool) {
    let flow = Flow::of(function);
    let mut follows_effect: SecondaryMap<Block, bool> = SecondaryMap::new();
    let mut pending = flow.order.clone();
    pending.retain(|&block| function.blocks[block].insts.iter().any(|&inst| is_effect(function, inst)));
    while let Some(block) = pending.pop() {
        pending.extend(function.successors(&[block]).filter(|&to| !std::mem::replace(&mut follows_effect[to], true)));
    }

    for &block in flow.order.iter().filter(|&&block| !follows_effect[block]) {
        for inst in function.blocks[block].insts.clone() {
            if is_effect(function, inst) {
                break;
            }
            if function.is_guard(inst) {
                make_restart(function, inst);
            }
        }
    }
}

/// For a nest, whose guards are all proved beforehand: drops their frame states, and turns each branch that avoids a
/// guard which always fails into a guard of its own.
pub fn keep_only_conditions(function: &mut Function) {
    let flow = Flow::of(function);
    let guards = Vec::from_iter(flow.insts(function).filter(|&inst| function.is_guard(inst)));
    guards.into_iter().for_each(|guard| make_restart(function, guard));
    // By block: the guard that every item which gets there will fail.
    let mut doom: SecondaryMap<Block, Option<Value>> = SecondaryMap::new();
    for &block in flow.order.iter().rev() {
        doom[block] = function.insts_in(&[block]).find(|&inst| function.always_deoptimizes(inst));
        match function.blocks[block].terminator.clone() {
            Terminator::Jump(edge) => doom[block] = doom[block].or(doom[edge.target]),
            Terminator::Branch(condition, edges) => match edges.each_ref().map(|edge| doom[edge.target]) {
                [Some(guard), Some(_)] => doom[block] = doom[block].or(Some(guard)),
                [None, None] => {}
                [first, second] => {
                    let mut guard = function.values[first.or(second).expect("one side is doomed")].clone();
                    let builder = &mut Builder::new(function, block);
                    guard.args[0] = if first.is_some() { builder.not(condition) } else { condition };
                    if guard.args.len() == 1 {
                        builder.effect(guard.op, &guard.args);
                        builder.terminate(Terminator::Jump(edges[usize::from(first.is_some())].clone()));
                    }
                }
            },
            Terminator::Return(_) => {}
        }
    }
}

/// The guard gets a deopt of its own, since copies of a loop share theirs.
pub fn make_restart(function: &mut Function, guard: Value) {
    let old = function.deopt_of(guard).expect("only guards deoptimise");
    let (cause, place, suspended_after) = (old.cause.clone(), old.place.clone(), Vec::new());
    let kept = old.stranger().map(|at| (old.frame_state.operands[at], function.values[guard].args[1 + at]));
    let frame_state = FrameState { operands: Vec::from_iter(kept.map(|it| it.0)), ..FrameState::default() };
    let deopt = Deopt { cause, place, resumption: Resumption::Restart, frame_state, suspended_after };
    function.values[guard].op = Op::Guard(function.deopts.push(deopt));
    function.values[guard].args.truncate(1);
    function.values[guard].args.extend(kept.map(|it| it.1));
}
