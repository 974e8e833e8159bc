//! Unrolls the loops in which each lane walks along a row of its own, as in `a[i * n + k]`, so that a round touches
//! neighbouring elements, which the vectoriser moves together; see `vectorize::pieces`.

use super::FixedLoop;
use super::vectorize::{PIECE_BYTES, is_scattered};
use crate::abi::cpu::CACHE_LINE;
use crate::analysis::{Grouping, Loops, Shapes, Sum, place_of};
use crate::ir::{Flow, Function, Op, Value};

/// The instructions that a round may grow to for the sake of whole pieces, and for that of whole cache lines. Rows often
/// lie a power of two apart, and then push each other out of the cache between rounds.
const MAX_SIZE: usize = 640;
const MAX_SIZE_FOR_LINES: usize = 240;

/// Returns whether there was any. The function must be in loop form, with its loops closed, and then wants simplifying.
pub fn unroll_row_walks(function: &mut Function, grouping: Grouping) -> bool {
    let flow = &Flow::of(function);
    let loops = &Loops::of(function, flow);
    let shapes = Shapes::of(function, flow, loops, grouping);
    let factor = |fixed: &FixedLoop| {
        let bytes_a_round = |&access: &Value| {
            let (element, _, index) = place_of(function, access)?;
            let step = i64::from(*Sum::of(function, index).terms.get(&fixed.counter.param)?) * fixed.counter.step;
            let is_slow =
                is_scattered(function, &shapes, access) && !matches!(function.parts(access).0, Op::Atomic { .. });
            (is_slow && matches!(step.abs(), 1 | 2 | 4))
                .then(|| step.unsigned_abs() as usize * element.bytes() as usize)
        };
        let bytes =
            fixed.blocks.iter().flat_map(|&block| &function.blocks[block].insts).filter_map(bytes_a_round).min()?;
        let least = (PIECE_BYTES / bytes).max(1);
        let is_affordable = |&factor: &usize| {
            factor <= fixed.rounds && factor * fixed.size <= if factor == least { MAX_SIZE } else { MAX_SIZE_FOR_LINES }
        };
        let factors = std::iter::successors(Some(least), |&factor| (factor * bytes < CACHE_LINE).then_some(2 * factor));
        factors.take_while(is_affordable).last().filter(|&factor| factor > 1)
    };
    let all = FixedLoop::all(function, flow, loops).into_iter();
    let walks: Vec<(usize, FixedLoop)> = all.filter_map(|fixed| Some((factor(&fixed)?, fixed))).collect();
    walks.iter().for_each(|(factor, fixed)| fixed.unroll_by(function, *factor));
    !walks.is_empty()
}
