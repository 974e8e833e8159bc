//! A fold's block as straight-line code, for a kernel so small that starting groups and storing their values would be
//! most of its work. Values go from the loads into the tree without leaving the registers.
//!
//! The items have no effect. So if any might deoptimise, or reads near an array's end, the block is run again by
//! groups.

use super::Vectorizer;
use crate::abi::FOLD;
use crate::ir::{Binary, Block, Condition, Function, Value, Variable};

/// The most instructions of the source, over all of a block's groups.
const MAX_SIZE: usize = 800;

/// How far the emission of a block has come.
pub struct UnrolledBlock {
    /// The number of the current group, and whether it is the block's last.
    pub group: u32,
    pub is_last: bool,
    /// The subtrees that wait for their right siblings, the highest first.
    pub waiting: Vec<Variable>,
    retry: Block,
}

impl Vectorizer<'_> {
    /// If the next `remaining` items begin with a whole block, runs it and goes to `done` with the item that follows.
    pub(super) fn try_whole_block(&mut self, remaining: Value, done: Block) {
        let (lanes, first) = (self.lanes(), self.group.first_item);
        let size = self.flow.insts(self.source).count() * (FOLD / lanes) as usize;
        if !self.records.folds || !self.loops.all.is_empty() || size > MAX_SIZE || !self.unrolls_tree() {
            return;
        }
        let builder = &mut self.builder;
        let position = builder.binary_with(Binary::And, first, (FOLD - 1).into());
        let is_aligned = builder.compare_with(Condition::Eq, position, 0);
        let is_short = builder.compare_with(Condition::Lt, remaining, FOLD.into());
        let fits = builder.not(is_short);
        let is_whole = builder.and(is_aligned, fits);
        let (by_groups, retry) = (builder.fork(is_whole), builder.cold_block());
        let (lane_count, own_end) = (builder.int(lanes), self.group.end);
        let (everyone, mut waiting) = (self.low_bits(lane_count), Vec::new());
        self.set_alive(everyone);
        for group in 0..FOLD / lanes {
            self.group.first_item = self.builder.binary_with(Binary::Add, first, (group * lanes).into());
            self.group.end = self.builder.new_block();
            self.unrolled =
                Some(UnrolledBlock { group: group as u32, is_last: group + 1 == FOLD / lanes, waiting, retry });
            self.emit_node(self.source.blocks[Function::ENTRY].terminator.edges()[0].target, None);
            waiting = self.unrolled.take().expect("it was just set").waiting;

            self.builder.enter(self.group.end);
        }
        let next = self.builder.binary_with(Binary::Add, first, FOLD.into());
        self.builder.jump(done, &[next]);

        (self.group.first_item, self.group.end, self.builder.block) = (first, own_end, retry);
        self.builder.enter(by_groups);
    }

    /// Begins a rare case. Where the group can start again, the rest of that case is never reached, and so is not
    /// compiled.
    pub(super) fn retry_if_possible(&mut self) {
        if let Some(retry) = self.unrolled.as_ref().map(|unrolled| unrolled.retry).or(self.fast_path.retry()) {
            self.builder.jump(retry, &[]);
            self.builder.block = self.builder.cold_block();
        }
    }
}
