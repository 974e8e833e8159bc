//! Which blocks a kernel's items are known to reach, and whether the kernel is large enough for that to matter.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::bytecode::{MethodId, Program};
use crate::front::MAX_INSTRUCTIONS;

/// A kernel of up to so many bytecode instructions is compiled whole. Once items have shown that it has rare paths, it
/// may have the second number, and after [`MAX_ROUNDS`] compilations for them, as many as any kernel.
const WHOLE_AT_FIRST: usize = 1500;
const WHOLE_LATER: usize = 5000;
const MAX_ROUNDS: u32 = 8;
/// The JDK has code for many rare cases, so at first each of its instructions counts for so many more.
const JDK_WEIGHT: usize = 4;

/// A block at which an item has left a kernel.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub item: i32,
    pub method: MethodId,
    pub pc: usize,
}

#[derive(Clone, Default)]
pub struct Coverage {
    /// Those of the launch that is being compiled.
    pub items: Range<i32>,
    /// For each method that an item has entered, the first instructions of the blocks that count as reached.
    reached: FxHashMap<MethodId, FixedBitSet>,
    pub(in crate::front) is_sampled: bool,
    pub(in crate::front) arrivals: Vec<Arrival>,
    pub(in crate::front) rounds: u32,
    /// Whether the kernel has proved too large to be compiled whole in this round.
    pub(in crate::front) is_pruning: bool,
}

impl Coverage {
    /// The next translation will cover these.
    pub fn extend(&mut self, arrivals: Vec<Arrival>) {
        (self.arrivals, self.rounds, self.is_pruning) = (arrivals, self.rounds + 1, false);
    }

    /// For a translation that has grown to this size. Returns whether it must start again, and be pruned.
    pub fn begin_pruning(&mut self, instructions: usize, of_jdk: usize) -> bool {
        let most = match self.rounds {
            0 => WHOLE_AT_FIRST.saturating_sub(JDK_WEIGHT * of_jdk),
            1..=MAX_ROUNDS => WHOLE_LATER,
            _ => MAX_INSTRUCTIONS - 1,
        };
        instructions > most && !self.items.is_empty() && !std::mem::replace(&mut self.is_pruning, true)
    }

    pub fn reach(&mut self, method: MethodId, pc: usize) {
        self.reached.entry(method).or_default().grow_and_insert(pc);
    }

    pub fn has_reached(&self, method: MethodId, pc: usize) -> bool {
        self.reached.get(&method).is_none_or(|reached| reached.contains(pc))
    }

    /// For a place from which it is not known where items go.
    pub fn reach_all_from(&mut self, program: &dyn Program, method: MethodId, pc: usize) {
        let code = program.method(method).0;
        let code = &code.code.as_ref().expect("items are only in methods with code").instructions;
        let (mut seen, mut pending) = (FixedBitSet::with_capacity(code.len()), vec![pc]);
        while let Some(pc) = pending.pop() {
            if !seen.put(pc) {
                pending.extend(code[pc].successors(pc));
            }
        }
        self.reached.entry(method).or_default().union_with(&seen);
    }
}
