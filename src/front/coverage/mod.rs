//! Leaves out of a large kernel the code that its items do not seem to reach.
//!
//! A few items are interpreted, with no effect on the program, to see which blocks they run. The other blocks of their
//! methods become deopts. An item that takes one is interpreted too, and the kernel is compiled again. So nothing
//! depends on the interpreter being exact.

mod interpreter;
mod objects;

use std::ops::Range;

use super::jdk::intrinsics::operation;
use super::speculation::coverage::{Arrival, Coverage};
use super::{Memory, Outcome, Translator};
use crate::bytecode::{Instruction, Program, Root};
use crate::ir::Cause;

/// After so many, each further path brings all that can follow it in its method.
const GENEROUS_AFTER: u32 = 2;
/// The first sample has at most so many items.
const SAMPLES: i64 = 256;

impl Coverage {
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
