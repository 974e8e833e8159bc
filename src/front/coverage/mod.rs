//! Leaves out of a large kernel the code that its items do not seem to reach.
//!
//! A few items are interpreted, with no effect on the program, to see which blocks they run. The other blocks of their
//! methods become deopts. An item that takes one is interpreted too, and the kernel is compiled again. So nothing
//! depends on the interpreter being exact.

mod interpreter;
mod objects;

use std::ops::Range;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::jdk::intrinsics::operation;
use super::{MAX_INSTRUCTIONS, Memory, Outcome, Translator};
use crate::bytecode::{Instruction, MethodId, Program, Root};
use crate::ir::Cause;

/// A kernel of up to so many bytecode instructions is compiled whole. Once items have shown that it has rare paths, it
/// may have the second number, and after [`MAX_ROUNDS`] compilations for them, as many as any kernel.
const WHOLE_AT_FIRST: usize = 1500;
const WHOLE_LATER: usize = 5000;
const MAX_ROUNDS: u32 = 8;
/// The JDK has code for many rare cases, so at first each of its instructions counts for so many more.
const JDK_WEIGHT: usize = 4;
/// After so many, each further path brings all that can follow it in its method.
const GENEROUS_AFTER: u32 = 2;
/// The first sample has at most so many items.
const SAMPLES: i64 = 256;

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
    is_sampled: bool,
    arrivals: Vec<Arrival>,
    rounds: u32,
    /// Whether the kernel has proved too large to be compiled whole in this round.
    is_pruning: bool,
}

impl Coverage {
    /// The next translation will cover these.
    pub fn extend(&mut self, arrivals: Vec<Arrival>) {
        (self.arrivals, self.rounds, self.is_pruning) = (arrivals, self.rounds + 1, false);
    }

    /// For a translation that has grown to this size. Returns whether it must start again, and be pruned.
    pub(super) fn begin_pruning(&mut self, instructions: usize, of_jdk: usize) -> bool {
        let most = match self.rounds {
            0 => WHOLE_AT_FIRST.saturating_sub(JDK_WEIGHT * of_jdk),
            1..=MAX_ROUNDS => WHOLE_LATER,
            _ => MAX_INSTRUCTIONS - 1,
        };
        instructions > most && !self.items.is_empty() && !std::mem::replace(&mut self.is_pruning, true)
    }

    /// Interprets the items that a pruned translation needs, if that has not been done.
    pub(super) fn update(&mut self, program: &mut dyn Program, memory: &mut Memory, root: &Root) {
        if !self.is_pruning {
            return;
        }
        let mut items = Vec::new();
        for Arrival { item, method, pc } in std::mem::take(&mut self.arrivals) {
            items.push(item);
            match self.rounds > GENEROUS_AFTER {
                true => self.reach_all_from(program, method, pc),
                false => self.reach(method, pc),
            }
        }
        if !std::mem::replace(&mut self.is_sampled, true) {
            items.extend(spread(&self.items));
        }
        interpreter::run(program, memory, self, root, &items);
    }

    fn reach(&mut self, method: MethodId, pc: usize) {
        self.reached.entry(method).or_default().grow_and_insert(pc);
    }

    fn has_reached(&self, method: MethodId, pc: usize) -> bool {
        self.reached.get(&method).is_none_or(|reached| reached.contains(pc))
    }

    /// For a place from which it is not known where items go.
    fn reach_all_from(&mut self, program: &dyn Program, method: MethodId, pc: usize) {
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

/// The first and the last item, and then others in an order of which any beginning is spread evenly.
fn spread(items: &Range<i32>) -> impl Iterator<Item = i32> {
    let (first, count) = (items.start, items.len() as i64);
    let golden = move |step: i64| first + ((i64::from((step as u32).wrapping_mul(0x9E37_79B9)) * count) >> 32) as i32;
    let others =
        (1..SAMPLES.min(count)).map(move |step| if count <= SAMPLES { first + step as i32 } else { golden(step) });
    [first, items.end - 1].into_iter().chain(others)
}

impl Translator<'_> {
    /// At the start of a block of these instructions, ends the path if no item has come here and they could cost much.
    pub fn prune(&mut self, code: &[Instruction], opens_loop: bool) -> Outcome {
        let (coverage, current) = (&self.speculations.coverage, self.activations.last().expect("there is a method"));
        let (method, pc) = (current.id, current.pc);
        if !coverage.is_pruning || current.is_library || coverage.has_reached(method, pc) {
            return Ok(());
        }
        let is_costly = |instruction: &Instruction| match instruction {
            Instruction::Invoke(_, callee) => operation(&callee.class, &callee.name).is_none(),
            other => {
                matches!(other, Instruction::New(_) | Instruction::NewArray { .. } | Instruction::InvokeDynamic(_))
            }
        };
        let may_leave = self.activations.iter().all(|call| call.analysis.obstacle.is_none())
            && self.recursions.iter().all(|recursion| recursion.obstacle.is_none());
        if may_leave && (opens_loop || code.iter().any(is_costly)) && self.ahead().may_return {
            self.kept += 1;
            return Err(self.leave(Cause::Unreached { method: method.as_u32(), pc }, None));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_has_every_item_of_a_small_launch_and_every_part_of_a_large_one() {
        assert!((5..9).all(|item| spread(&(5..9)).any(|it| it == item)));
        let large = 7..i32::MAX;
        assert!(spread(&large).all(|item| large.contains(&item)));
        assert!((0..8).all(|eighth| spread(&large).take(16).any(|item| item >> 28 == eighth)));
    }
}
