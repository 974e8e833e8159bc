//! Gives a loop whose lanes count from different starts an induction variable that they share.
//!
//! The old variable becomes its start plus the new one. If the starts are neighbours as a rule, as those of a moving
//! average are, its indices are then seen to be so too. The pass needs loop-simplify form and LCSSA, and keeps them.
//!
//! ```text
//!     jump loop(first)             jump loop(0)
//! loop(k):                     loop(count):
//!     ...                  =>      k = add first, count
//!     next = add k, 1              ...
//!     jump loop(next)              next = add count, 1
//!                                  jump loop(next)
//! ```

use crate::analysis::{Evolution, Grouping, InductionVariable, Loops, Shape, Shapes};
use crate::ir::{Binary, Builder, Flow, Function, Op, Scalar};

pub fn make_induction_uniform(function: &mut Function, grouping: Grouping) {
    let flow = &Flow::of(function);
    let loops = &Loops::of(function, flow);
    if loops.all.is_empty() {
        return;
    }
    let (shapes, evolution) = (Shapes::of(function, flow, loops, grouping), Evolution::of(function, flow, loops));
    let variables = loops.all.keys().flat_map(|inner| evolution.induction_variables(function, inner));
    let varying = Vec::from_iter(variables.filter(|variable| shapes.get(variable.start) == Shape::Varying));
    for InductionVariable { param, position, start, step } in varying {
        let header = evolution.homes[param].expect("it is a parameter");
        let [entry, latch] = flow.predecessors[header][..] else { unreachable!("the loop is in loop-simplify form") };
        let count = function.placeholder(Scalar::I32.into());
        function.blocks[header].params[position] = count;
        function.redefine(param, Op::Binary(Binary::Add), &[start, count]);
        function.blocks[header].insts.insert(0, param);
        let builder = &mut Builder::new(function, latch);
        for (from, arg) in [(entry, builder.int(0)), (latch, builder.binary_with(Binary::Add, count, step))] {
            builder.function.blocks[from].terminator.edges_mut()[0].args[position] = arg;
        }
    }
}
