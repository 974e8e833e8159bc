//! Privatisation: a thread updates its own copy of a counter or of an array of bins, and merges that into the real one
//! whenever the kernel returns. It does so when a chunk ends, and before any item is handed back.
//!
//! The update must add, or take an extreme, and its result must be unused. Nothing may be able to tell that it comes
//! late.

use super::atomics::VALUE;
use super::{Mask, Vectorizer};
use crate::analysis::origins;
use crate::ir::{Binary, Block, Condition, Function, Op, Value, Variable};

/// An array with more elements is seldom contended.
const MAX_BINS: i64 = 1 << 16;
const MAX_ARRAYS: usize = 4;
/// To clear and merge more bins than this for each item would cost more than the real updates.
const BINS_PER_ITEM: i64 = 8;

#[derive(Clone, Copy)]
pub enum PrivateCopy {
    Counter(Variable),
    /// Its first word in the worker's memory.
    Bins(usize),
}

impl Vectorizer<'_> {
    /// Decides which of the kernel's atomics get copies.
    pub(super) fn privatize(&mut self, atomics: &[Value]) {
        let (source, homes) = (self.source, self.flow.homes(self.source));
        let is_fixed = |value: Value| homes[value].is_none_or(|home| home == Function::ENTRY);
        let suits = |&atomic: &Value| {
            let args = &source.values[atomic].args;
            self.atomics.unused.contains(&atomic)
                && self.combiner(atomic).is_some()
                && is_fixed(args[0])
                && (is_fixed(args[2]) || is_fixed(args[1]) && !source.is_unchecked(args[1]))
        };
        let mut chosen = Vec::from_iter(atomics.iter().copied().filter(suits));
        if source.heap.is_none() {
            let origins = origins(source, self.flow);
            let overlap = |a: Value, b: Value| origins[a].overlap(&origins[b]);
            chosen.retain(|&atomic| !self.flow.insts(source).any(|other| self.could_tell(atomic, other, overlap)));
        } else if chosen != atomics || !self.are_last_accesses(atomics) {
            return;
        }
        if chosen.iter().filter(|&&atomic| !is_fixed(source.values[atomic].args[2])).count() > MAX_ARRAYS {
            return;
        }
        for atomic in chosen {
            let copy = if is_fixed(source.values[atomic].args[2]) {
                let nothing = self.identity(atomic);
                PrivateCopy::Counter(self.builder.variable(nothing))
            } else {
                let word = self.records.end();
                self.records.tile_words += MAX_BINS as usize * source.ty(atomic).scalar.bits() as usize / 64;
                PrivateCopy::Bins(word)
            };
            self.atomics.copies.push((atomic, copy));
        }
    }

    /// For a kernel that works on copies of its objects, which only its own instructions can see.
    fn could_tell(&self, atomic: Value, other: Value, overlap: impl Fn(Value, Value) -> bool) -> bool {
        let (op, args) = self.source.parts(atomic);
        match self.source.parts(other) {
            (Op::Atomic { orders: true, .. }, _) => true,
            (same, _) if same == op && self.atomics.unused.contains(&other) => false,
            (Op::Load { .. } | Op::Store(_) | Op::Atomic { .. }, &[data, ..]) => overlap(data, args[0]),
            _ => false,
        }
    }

    /// For real atomics, which other threads may watch: whether an item has no volatile access, and touches nothing
    /// after them. To those threads it then only seems to have paused before them.
    fn are_last_accesses(&self, atomics: &[Value]) -> bool {
        let (source, flow) = (self.source, self.flow);
        let is_access = |inst: &Value| {
            matches!(source.values[*inst].op, Op::Load { .. } | Op::Store(_)) && !source.is_constant_load(*inst)
        };
        let mut is_after = cranelift_entity::SecondaryMap::<Block, bool>::new();
        for &block in &flow.order {
            let insts = &source.blocks[block].insts;
            let first = insts.iter().position(|inst| atomics.contains(inst));
            let first = if flow.predecessors[block].iter().any(|&it| is_after[it]) { Some(0) } else { first };
            // Merging keeps the order of the updates only if no loop repeats them.
            let is_repeated = insts.iter().any(|inst| atomics.contains(inst)) && self.loops.innermost(block).is_some();
            if is_repeated || first.is_some_and(|first| insts[first..].iter().any(is_access)) {
                return false;
            }
            is_after[block] = first.is_some();
        }
        !flow.insts(source).any(|inst| matches!(source.values[inst].op, Op::Fence { .. }))
    }

    /// Call it once the kernel knows its items. It uses all its copies or none, so that the updates keep their order.
    pub(super) fn clear_copies(&mut self, begin: Value, end: Value) {
        let copies = self.atomics.copies.clone();
        if copies.is_empty() {
            return;
        }
        let arrays = copies.iter().filter_map(|&(atomic, copy)| match copy {
            PrivateCopy::Bins(word) => Some((atomic, word)),
            PrivateCopy::Counter(_) => None,
        });
        let mut pays = self.builder.truth(true);
        for (atomic, _) in arrays.clone() {
            let (length, builder) = (self.scalar(self.source.values[atomic].args[1]), &mut self.builder);
            let items = builder.binary(Binary::Sub, end, begin);
            let most = builder.chain(items, &[(Binary::Min, MAX_BINS / BINS_PER_ITEM), (Binary::Mul, BINS_PER_ITEM)]);
            let is_short = builder.compare(Condition::Le, length, most);
            pays = builder.and(pays, is_short);
        }
        self.atomics.are_copies_used = Some(pays);
        for (atomic, word) in arrays {
            let (bins, nothing) = (self.worker_word(word), self.identity(atomic));
            self.when(pays, false, |this| {
                this.for_each_bin(atomic, |this, index| this.write_worker(bins, index, nothing))
            });
        }
    }

    pub(super) fn update_copy(&mut self, atomic: Value, copy: PrivateCopy, mask: Mask) {
        let (args, combiner) =
            (&self.source.values[atomic].args, self.combiner(atomic).expect("only these have copies"));
        let update_bin = |this: &mut Self, word: usize, [index, value]: [Value; 2]| {
            let bins = this.worker_word(word);
            let old = this.read_worker(this.source.ty(atomic).scalar, bins, index);
            let new = this.builder.binary(combiner, old, value);
            this.write_worker(bins, index, new);
        };
        let are_used = self.atomics.are_copies_used.expect("the kernel has begun its items");
        self.either(are_used, false, |this, are_used| {
            match copy {
                _ if !are_used => _ = this.update_shared(atomic, mask),
                PrivateCopy::Counter(counter) => {
                    let total = this.total(atomic, combiner, mask);
                    this.accumulate(counter, combiner, total);
                }
                PrivateCopy::Bins(word) if this.lanes() == 1 => {
                    let operands = [args[2], args[3]].map(|operand| this.scalar(operand));
                    update_bin(this, word, operands);
                }
                PrivateCopy::Bins(word) => {
                    this.is_irregular = true;
                    this.spill(&[args[0], args[2], args[3]]);
                    this.for_each_live_lane(mask, |this, lane| {
                        let operands = [this.lane_of(args[2], VALUE - 1, lane), this.lane_of(args[3], VALUE, lane)];
                        update_bin(this, word, operands);
                    });
                }
            }
            None
        });
    }

    /// It must be emitted before every return of the kernel.
    pub(super) fn merge_copies(&mut self) {
        let Some(are_used) = self.atomics.are_copies_used else { return };
        for (atomic, copy) in self.atomics.copies.clone() {
            self.when(are_used, false, |this| match copy {
                PrivateCopy::Counter(counter) => {
                    let (index, total) = (this.scalar(this.source.values[atomic].args[2]), this.builder.get(counter));
                    this.publish(atomic, index, total);
                }
                PrivateCopy::Bins(word) => this.for_each_bin(atomic, |this, index| {
                    let bins = this.worker_word(word);
                    let total = this.read_worker(this.source.ty(atomic).scalar, bins, index);
                    this.publish(atomic, index, total);
                }),
            });
        }
    }

    fn for_each_bin(&mut self, atomic: Value, body: impl FnOnce(&mut Self, Value)) {
        let (length, zero) = (self.scalar(self.source.values[atomic].args[1]), self.builder.int(0));
        let (position, header) = (self.builder.variable(zero), self.builder.new_block());
        self.builder.enter(header);
        let (index, after) = (self.builder.get(position), self.builder.new_block());
        let is_inside = self.builder.compare(Condition::Lt, index, length);
        self.builder.go_on_if(is_inside, after);
        body(self, index);
        let next = self.builder.binary_with(Binary::Add, index, 1);
        self.builder.set(position, next);
        self.builder.jump(header, &[]);
        self.builder.block = after;
    }
}
