//! Gives a loop whose lanes count from different starts a count that they share.
//!
//! The counter becomes its start plus that count. If the starts are neighbours as a rule, as those of a sliding window
//! are, its indices are then seen to be so too.

use crate::analysis::{Grouping, Loops, Shape, Shapes};
use crate::ir::{Binary, Builder, Flow, Function, Op, Scalar, Value};

/// The function must be in loop-simplify form and LCSSA, and stays so.
pub fn make_induction_uniform(function: &mut Function, grouping: Grouping) {
    let flow = &Flow::of(function);
    let loops = &Loops::of(function, flow);
    if loops.all.is_empty() {
        return;
    }
    let shapes = Shapes::of(function, flow, loops, grouping);
    let mut counters = Vec::new();
    for header in loops.all.values().map(|data| data.header) {
        for (index, &param) in function.blocks[header].params.iter().enumerate() {
            if let [start, next] = flow.incoming(function, header, index).collect::<Vec<_>>()[..]
                && let (Op::Binary(Binary::Add), &[base, step]) = function.parts(next)
                && base == param
                && function.integer_of(step).is_some()
                && function.ty(param).scalar == Scalar::I32
                && shapes.get(start) == Shape::Varying
            {
                counters.push((header, index, start, step));
            }
        }
    }
    for (header, index, start, step) in counters {
        let [entry, latch] = flow.predecessors[header][..] else { unreachable!("the loop was in loop form") };
        let count = function.placeholder(Scalar::I32.into());
        let counter: Value = std::mem::replace(&mut function.blocks[header].params[index], count);
        (function.values[counter].op, function.values[counter].args) =
            (Op::Binary(Binary::Add), [start, count][..].into());
        function.blocks[header].insts.insert(0, counter);
        let builder = &mut Builder::new(function, latch);
        for (from, arg) in [(entry, builder.int(0)), (latch, builder.binary(Binary::Add, count, step))] {
            builder.function.blocks[from].terminator.edges_mut()[0].args[index] = arg;
        }
    }
}
