//! Emits safepoints: a loop that has a `poll` watches the clock, and calls the safepoint handler once its slice is
//! overdue.
//!
//! The call leaves the loop, and then enters it afresh. So LLVM sees a loop without a call, whose pointers stay the
//! same. An innermost loop with an induction variable is strip-mined: it does not even read the clock, but leaves in
//! that way after each *strip* of iterations.

use cranelift_entity::SecondaryMap;

use super::Vectorizer;
use crate::abi::cpu::worker;
use crate::analysis::{ExitTest, Loop};
use crate::ir::{Binary, Block, Builder, Condition, Edge, Op, Scalar, Value, Variable};
use crate::opt::loops::safepoints::{STRIP_WORK, work_of};
use crate::target::cpu::kernel;

#[derive(Default)]
pub struct Safepoints {
    /// The clock's address, and the reading at which to call the handler.
    watch: Option<(Value, Variable)>,
    /// The strip of each strip-mined loop, by its header.
    strips: SecondaryMap<Block, Option<Strip>>,
}

#[derive(Clone, Copy)]
struct Strip {
    /// A long: how much further the induction variable may move. While that is positive, it is known to pass its test.
    remaining: Variable,
    step: i64,
    /// Where to go when the strip has ended and the loop is not done.
    poll: Block,
}

impl Vectorizer<'_> {
    pub(super) fn plan_safepoints(&mut self, clock: Value) {
        if self.loops.all.keys().any(|inner| self.polls(inner)) {
            let overdue = kernel::worker_value(&mut self.builder, worker::OVERDUE, Scalar::I64);
            self.safepoints.watch = Some((clock, self.builder.variable(overdue)));
        }
    }

    /// Emits what must come right before a loop's first block, `start`. Returns the block at which later iterations
    /// begin.
    pub(super) fn prepare_polls(&mut self, inner: Loop, start: Block) -> Block {
        if !self.polls(inner) {
            return start;
        }
        let (entry, header) = (self.builder.new_block(), self.loops.all[inner].header);
        self.builder.enter(entry);
        let Some((test, size)) = self.test_for_strips(inner) else { return self.poll(start, entry) };

        self.read_inbox(header);
        let [from, to] = [test.variable.param, test.limit].map(|bound| self.scalar(bound));
        let [from, to] = [from, to].map(|bound| self.builder.convert(Scalar::I64, bound));
        let (low, high) = if test.variable.step > 0 { (from, to) } else { (to, from) };
        let distance = self.builder.binary(Binary::Sub, high, low);
        let distance = self.builder.binary_with(Binary::Add, distance, test.includes_limit.into());
        let step = test.variable.step.abs();
        let remaining = self.builder.binary_with(Binary::Min, distance, STRIP_WORK.div_ceil(size) as i64 * step);
        let (remaining, poll) = (self.builder.variable(remaining), self.poll(entry, entry));
        self.builder.function.blocks[poll].is_cold = true;
        self.safepoints.strips[header] = Some(Strip { remaining, step, poll });
        start
    }

    /// If the block heads a loop that runs in strips, the condition that stands in for that of its branch.
    pub(super) fn test_strip(&mut self, block: Block, edges: &[Edge; 2]) -> Option<Value> {
        let remaining = self.builder.get(self.safepoints.strips[block]?.remaining);
        let is_used_up = self.builder.compare_with(Condition::Lt, remaining, 1);
        Some(if self.stays(block, &edges[0]) { self.builder.not(is_used_up) } else { is_used_up })
    }

    /// Emits what must precede the edge that `test_strip` chose, which is for the branch's `condition` being
    /// `expected`.
    pub(super) fn follow_strip(&mut self, header: Block, edge: &Edge, condition: Value, expected: bool) {
        let Strip { remaining, step, poll } = self.safepoints.strips[header].expect("it was tested");
        if self.stays(header, edge) {
            let before = self.builder.get(remaining);
            let after = self.builder.binary_with(Binary::Sub, before, step);
            return self.builder.set(remaining, after);
        }
        let (is_done, done) =
            (if expected { condition } else { self.builder.not(condition) }, self.builder.new_block());
        self.builder.branch(is_done, done, poll);
        self.builder.block = done;
    }

    fn stays(&self, header: Block, edge: &Edge) -> bool {
        self.loops.headed_by(header).is_some_and(|inner| self.loops.contains(inner, edge.target))
    }

    fn polls(&self, inner: Loop) -> bool {
        let mut insts = self.loops.own_blocks(inner).flat_map(|block| &self.source.blocks[block].insts);
        insts.any(|&inst| self.source.values[inst].op == Op::Poll)
    }

    /// The exit test and the size of a loop that can be strip-mined. The header runs again at the start of each strip,
    /// so it must store nothing.
    fn test_for_strips(&self, inner: Loop) -> Option<(ExitTest, usize)> {
        let (source, data) = (self.source, &self.loops.all[inner]);
        let test = self.evolution.header_test(source, inner)?;
        let stores = |&inst: &Value| source.values[inst].op.writes();
        let suits = !source.blocks[data.header].is_cold
            && !source.blocks[data.header].insts.iter().any(stores)
            && self.loops.is_innermost(inner)
            && self.evolution.is_invariant(inner, test.limit)
            && [test.variable.param, test.limit].iter().all(|&bound| self.shapes.is_uniform(bound));
        suits.then(|| (test, work_of(source, self.evolution, inner)))
    }

    /// Returns a new block that goes to `onward` while there is time, and otherwise calls the handler and goes to
    /// `afresh`.
    fn poll(&mut self, onward: Block, afresh: Block) -> Block {
        let (watch, poll) = (self.safepoints.watch.expect("safepoints were planned"), self.builder.new_block());
        kernel::poll(&mut Builder::new(self.builder.function, poll), watch, onward, afresh);
        poll
    }
}
