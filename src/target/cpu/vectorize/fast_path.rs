//! The speculative fast path: a first copy of an item's code that assumes the usual case, a group well inside its
//! arrays and on one side of each test of an index. It has no slow paths that join it again, and no masks for those
//! tests.
//!
//! Where a speculation fails, the group starts again in the general copy. So the fast path speculates only up to the
//! item's first effect, and outside loops, whose work would be lost.

use cranelift_entity::SecondaryMap;

use super::Vectorizer;
use crate::analysis::{Interval, Ranges, Specialization};
use crate::ir::{Block, Builder, Condition, Flow, Function, Op, Terminator, Unary, Value};

/// A branch is speculated on if at most one group in so many is likely to go the other way.
const ODDS: i64 = 8;
/// With fewer tests than this, a second copy gains too little.
const FEWEST_SPECULATIONS: usize = 4;

#[derive(Default)]
pub struct FastPath {
    /// The ranges of the source's values, or `None` for a general variant, which must be quick to compile.
    ranges: Option<Ranges>,
    /// Where a group starts again, while the fast path is being emitted.
    retry: Option<Block>,
    /// By block: whether no loop and no write leads to it.
    is_open: SecondaryMap<Block, bool>,
    is_in_open_block: bool,
}

impl FastPath {
    pub fn of(source: &Function, flow: &Flow, specialization: &Specialization) -> FastPath {
        let ranges = (*specialization != Specialization::default()).then(|| Ranges::of(source, flow, specialization));
        FastPath { ranges, ..FastPath::default() }
    }

    pub fn enter(&mut self, block: Block) {
        self.is_in_open_block = self.is_open[block];
    }

    /// Ends speculation, and must precede each write. Even the other side of a write's branch may run after it, for
    /// other lanes.
    pub fn end(&mut self) {
        self.retry = None;
    }

    /// Where to go if a speculation fails at the point that has been reached.
    pub fn retry(&self) -> Option<Block> {
        self.retry.filter(|_| self.is_in_open_block)
    }
}

impl Vectorizer<'_> {
    /// Emits the fast path, if that is worth it, and leaves the builder where the general copy goes.
    pub(super) fn try_fast_path(&mut self, first: Block) {
        let (source, flow) = (self.source, self.flow);
        if self.lanes() == 1 || self.records.folds || self.fast_path.ranges.is_none() {
            return;
        }
        let mut count = 0;
        for &block in &flow.order[1..] {
            let is_clean = |&from: &Block| {
                from == Function::ENTRY
                    || self.fast_path.is_open[from]
                        && !source.blocks[from].insts.iter().any(|&it| source.values[it].op.writes())
            };
            // A loop's latch comes after its header, and so is not open yet.
            self.fast_path.is_open[block] = flow.predecessors[block].iter().all(is_clean);
            if self.fast_path.is_open[block] {
                let ops = source.blocks[block].insts.iter().map(|&inst| (inst, source.values[inst].op));
                let loads = ops.take_while(|(_, op)| !op.writes()).filter(|(_, op)| matches!(op, Op::Load { .. }));
                count += loads.filter(|&(load, _)| !self.shapes.is_uniform(load)).count();
            }
        }
        if count >= FEWEST_SPECULATIONS {
            let retry = *self.fast_path.retry.insert(self.builder.new_block());
            self.emit_node(first, None);
            self.builder.jump(self.group.end, &[]);
            (self.fast_path.retry, self.builder.block) = (None, retry);
        }
    }

    /// The edge that all lanes take from a divergent branch, after a test that leaves the fast path if they might not.
    pub(super) fn speculate_on_branch(&mut self, block: Block) -> Option<usize> {
        let Terminator::Branch(condition, _) = self.source.blocks[block].terminator else { return None };
        let (retry, expected) = (self.fast_path.retry()?, self.nearly_always(condition)?);
        let (holds, leave) = (self.surely(condition, expected)?, self.builder.cold_block());
        self.builder.go_on_if(holds, leave);
        Builder::new(self.builder.function, leave).jump(retry, &[]);
        Some(usize::from(!expected))
    }

    /// What a comparison gives in nearly all groups, if the values within its operands' bounds are equally likely.
    pub(super) fn nearly_always(&self, condition: Value) -> Option<bool> {
        let bounds = |value| {
            self.source.integer_of(value).map(Interval::only).or_else(|| self.fast_path.ranges.as_ref()?.bounds[value])
        };
        let (test, a, b) = match self.source.parts(condition) {
            (Op::Unary(Unary::Not), &[opposite]) => return self.nearly_always(opposite).map(|holds| !holds),
            (Op::Compare(test), &[a, b]) => (test, a, b),
            _ => return None,
        };
        let (a, b) = (bounds(a)?, bounds(b)?);
        let (low, high) = (i128::from(a.low) - i128::from(b.high), i128::from(a.high) - i128::from(b.low));
        let is_rare = |count: i128| (count + i128::from(self.lanes())) * i128::from(ODDS) <= high - low + 1;
        match test {
            Condition::Eq if is_rare(1) => Some(false),
            Condition::Lt if is_rare(-low) => Some(false),
            Condition::Lt if is_rare(high + 1) => Some(true),
            _ => None,
        }
    }
}
