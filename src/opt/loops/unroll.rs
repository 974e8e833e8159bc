//! Loop unrolling, for innermost loops with a constant trip count.
//!
//! It needs loop-simplify form and LCSSA. Afterwards the function wants simplifying, which may leave more to unroll.
//!
//! ```text
//!     jump loop(0)                       store a[0], x
//! loop(k):                               store a[1], x
//!     more = lt k, 2                     jump loop(2)
//!     branch more, body, done    =>  loop(k):
//! body:                                  more = lt k, 2
//!     store a[k], x                      jump done
//!     next = add k, 1
//!     jump loop(next)
//! ```

use super::clone::{Cloner, begin_loop};
use crate::analysis::{Evolution, InductionVariable, Loop, Loops};
use crate::ir::{Binary, Block, Builder, Edge, Flow, Function, Terminator, Value};

/// A loop that has other ways out is unrolled only for so few iterations.
const MAX_WITH_SIDE_EXITS: usize = 4;

/// An innermost loop that its header's test ends after a known number of iterations.
pub struct FixedLoop {
    pub inner: Loop,
    /// In order, so the header is first and the latch last.
    pub blocks: Vec<Block>,
    pub variable: InductionVariable,
    pub trip_count: usize,
    /// The instructions of one iteration.
    pub size: usize,
    /// Whether it may end sooner in some other way.
    pub has_side_exits: bool,
    preheader: Block,
}

/// Unrolls each loop whose iterations have at most `max_size` instructions in all, while the function stays within
/// `max_total`. Returns whether there was any.
pub fn unroll_loops(function: &mut Function, max_size: usize, max_total: usize) -> bool {
    let flow = &Flow::of(function);
    let (mut total, mut has_changed) = (flow.insts(function).count(), false);
    for fixed in FixedLoop::all(function, &Evolution::of(function, flow, &Loops::of(function, flow))) {
        let size = fixed.trip_count * fixed.size;
        let is_cold = function.blocks[fixed.blocks[0]].is_cold;
        if fixed.trip_count < 2 || !is_cold && size <= max_size && total + size <= max_total {
            fixed.unroll(function);
            (total, has_changed) = (total + size, true);
        }
    }
    has_changed
}

impl FixedLoop {
    pub fn all(function: &Function, evolution @ Evolution { flow, loops, .. }: &Evolution) -> Vec<FixedLoop> {
        let fixed = |inner: Loop| {
            let (test, blocks) = (evolution.header_test(function, inner)?, loops.blocks_in_order(flow, inner));
            let has_side_exits = function.successors(&blocks[1..]).any(|target| !loops.contains(inner, target));
            let size = function.insts_in(&blocks).count();
            let (trip_count, preheader) = (test.trip_count(function)?, flow.immediate_dominator(blocks[0]));
            let fixed =
                FixedLoop { inner, blocks, variable: test.variable, trip_count, size, has_side_exits, preheader };
            (loops.is_innermost(inner) && (!has_side_exits || trip_count <= MAX_WITH_SIDE_EXITS)).then_some(fixed)
        };
        loops.all.keys().filter_map(fixed).collect()
    }

    /// The header stays, for its last test, and leaves at once.
    fn unroll(&self, function: &mut Function) {
        let (header, entering) = (self.blocks[0], function.blocks[self.preheader].terminator.edges()[0].args.clone());
        self.clone_iterations(&mut Builder::new(function, self.preheader), entering, self.trip_count, header);
        let edges = function.blocks[header].terminator.edges();
        let exit = edges.iter().find(|edge| !self.blocks.contains(&edge.target)).expect("its test ends it").clone();
        function.blocks[header].terminator = Terminator::Jump(exit);
    }

    /// Puts a loop that runs `factor` iterations at a time ahead of this one, which is left with the remainder.
    pub fn unroll_by(&self, function: &mut Function, factor: usize) {
        let entering = function.blocks[self.preheader].terminator.edges()[0].args.clone();
        let (builder, variable) = (&mut Builder::new(function, self.preheader), self.variable);
        let distance = variable.step * (self.trip_count - self.trip_count % factor) as i64;
        let (head, stop) = (builder.new_block(), builder.binary_with(Binary::Add, variable.start, distance));
        builder.jump(head, &entering);
        builder.block = head;
        let carried = begin_loop(builder, (variable, stop), &entering, |mut args| {
            args[variable.position] = stop;
            Edge { target: self.blocks[0], args }
        });
        self.clone_iterations(builder, carried, factor, head);
    }

    fn clone_iterations(&self, builder: &mut Builder, entering: Vec<Value>, count: usize, onward: Block) {
        let leaving =
            (0..count).fold(entering, |args, _| Cloner::default().iteration(builder, &self.blocks, &args, &[]));
        builder.jump(onward, &leaving);
    }
}
