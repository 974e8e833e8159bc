//! Spells out the iterations of loops that count between constants.

use rustc_hash::FxHashMap;

use super::clone::clone_iteration;
use crate::analysis::{InductionVariable, Loop, Loops};
use crate::ir::{Binary, Block, Builder, Condition, Edge, Flow, Function, Terminator, Value};

/// An innermost loop that only its counter ends, after a known number of iterations.
pub struct FixedLoop {
    pub inner: Loop,
    /// In order, so the header is first and the latch last.
    pub blocks: Vec<Block>,
    pub counter: InductionVariable,
    pub rounds: usize,
    /// The instructions of one iteration.
    pub size: usize,
    preheader: Block,
}

/// Unrolls each innermost loop whose iterations have at most `max_size` instructions in all, while the function stays
/// within `max_total`. Returns whether there was any.
///
/// The function must be in loop-simplify form and LCSSA. Afterwards it wants simplifying, which may leave more to do.
pub fn unroll_loops(function: &mut Function, max_size: usize, max_total: usize) -> bool {
    let flow = Flow::of(function);
    let (mut total, mut has_changed) = (flow.insts(function).count(), false);
    for fixed in FixedLoop::all(function, &flow, &Loops::of(function, &flow)) {
        let size = fixed.rounds * fixed.size;
        let is_cold = function.blocks[fixed.blocks[0]].is_cold;
        if fixed.rounds < 2 || !is_cold && size <= max_size && total + size <= max_total {
            fixed.unroll(function);
            (total, has_changed) = (total + size, true);
        }
    }
    has_changed
}

impl FixedLoop {
    pub fn all(function: &Function, flow: &Flow, loops: &Loops) -> Vec<FixedLoop> {
        let fixed = |inner: Loop| {
            let data = &loops.all[inner];
            let counter = InductionVariable::tested_in(function, flow, loops, inner, data.header)?;
            let mut blocks = data.blocks.clone();
            blocks.sort_by_key(|&block| flow.position(block));
            let mut edges = blocks[1..].iter().flat_map(|&block| function.blocks[block].terminator.edges());
            let is_plain = edges.all(|edge| loops.innermost(edge.target) == Some(inner));
            drop(edges);
            let size = blocks.iter().map(|&block| function.blocks[block].insts.len()).sum();
            let (rounds, preheader) = (counter.rounds(function)?, flow.immediate_dominator(data.header));
            is_plain.then_some(FixedLoop { inner, blocks, counter, rounds, size, preheader })
        };
        loops.all.keys().filter_map(fixed).collect()
    }

    /// The header stays, for its last test, and leaves at once.
    fn unroll(&self, function: &mut Function) {
        let header = self.blocks[0];
        let builder = &mut Builder::new(function, self.preheader);
        let entering = builder.function.blocks[self.preheader].terminator.edges()[0].args.clone();
        let leaving = self.clone_iterations(builder, entering, self.rounds);
        builder.jump(header, &leaving);
        let edges = function.blocks[header].terminator.edges();
        let exit = edges.iter().find(|edge| !self.blocks.contains(&edge.target)).expect("the counter ends it").clone();
        function.blocks[header].terminator = Terminator::Jump(exit);
    }

    /// Puts a loop that makes `factor` rounds at a time ahead of this one, which is left with the rest.
    pub fn unroll_by(&self, function: &mut Function, factor: usize) {
        let InductionVariable { param, start, step, .. } = self.counter;
        let builder = &mut Builder::new(function, self.preheader);
        let (head, body) = (builder.new_block(), builder.new_block());
        let entering = builder.function.blocks[self.preheader].terminator.edges()[0].args.clone();
        let carried: Vec<Value> =
            entering.iter().map(|&arg| builder.function.add_param(head, builder.ty(arg))).collect();
        let position = builder.function.blocks[self.blocks[0]].params.iter().position(|&each| each == param);
        let position = position.expect("a counter is a parameter");
        let distance = builder.int((step * (self.rounds - self.rounds % factor) as i64) as i32);
        let stop = builder.binary(Binary::Add, start, distance);
        builder.jump(head, &entering);

        builder.block = head;
        let (low, high) = if step > 0 { (carried[position], stop) } else { (stop, carried[position]) };
        let (goes_on, mut rest) = (builder.compare(Condition::Lt, low, high), carried.clone());
        rest[position] = stop;
        builder.branch_along(goes_on, [body.into(), Edge { target: self.blocks[0], args: rest }]);
        builder.block = body;
        let next = self.clone_iterations(builder, carried, factor);
        builder.jump(head, &next);
    }

    fn clone_iterations(&self, builder: &mut Builder, entering: Vec<Value>, rounds: usize) -> Vec<Value> {
        let params = builder.function.blocks[self.blocks[0]].params.clone();
        (0..rounds).fold(entering, |args, _| {
            clone_iteration(
                builder,
                &self.blocks,
                params.iter().copied().zip(args).collect(),
                &[],
                &FxHashMap::default(),
            )
        })
    }
}
