//! Unrolls the loops in which each lane moves along a row of its own, so that an iteration touches neighbouring
//! elements, which the vectoriser moves together; see `vectorize::interleaved_accesses`.
//!
//! It needs loop-simplify form, LCSSA and constant trip counts. Afterwards the function wants simplifying. In outline:
//!
//! ```text
//! for (k = 0; k < 66; k++)         for (k = 0; k < 64; k += 16) { out[i * 66 + k] = x; ... out[i * 66 + k + 15] = x }
//!     out[i * 66 + k] = x      =>  for (k = 64; k < 66; k++) out[i * 66 + k] = x
//! ```

use super::vectorize::{KEPT_COLUMNS, PIECE_BYTES, is_scattered};
use crate::abi::cpu::CACHE_LINE;
use crate::analysis::{Evolution, Grouping, Loops, Shapes, place_of};
use crate::ir::{Flow, Function, Linear, Op, Value};
use crate::opt::loops::unroll::FixedLoop;

/// The instructions that an iteration may grow to for the sake of whole pieces, and for that of whole cache lines. Rows
/// often lie a power of two apart, and then push each other out of the cache between iterations.
const MAX_SIZE: usize = 640;
const MAX_SIZE_FOR_LINES: usize = 240;

/// Returns whether there was any.
pub fn unroll_row_walks(function: &mut Function, grouping: Grouping) -> bool {
    let flow = &Flow::of(function);
    let loops = &Loops::of(function, flow);
    let (shapes, evolution) = (Shapes::of(function, flow, loops, grouping), Evolution::of(function, flow, loops));
    let factor = |&FixedLoop { inner, ref blocks, variable, trip_count, size, .. }: &FixedLoop| {
        let bytes_per_iteration = |access: Value| {
            let (element, data, index) = place_of(function, access)?;
            let (op, mut rest) = (function.values[access].op, Linear::of(function, index));
            let step = rest.remove(&variable.param)? * variable.step;
            // A row that an outer loop reads again is better kept in a tile.
            let is_kept = |outer| evolution.is_invariant_form(outer, &rest) && evolution.is_invariant(outer, data);
            let fits_tile = !op.writes() && !element.is_narrow() && trip_count <= KEPT_COLUMNS && step == 1;
            let has_tile = fits_tile && loops.all[inner].parent.is_some_and(is_kept);
            let is_slow = is_scattered(function, &shapes, access) && !matches!(op, Op::Atomic { .. }) && !has_tile;
            (is_slow && matches!(step.abs(), 1 | 2 | 4))
                .then(|| step.unsigned_abs() as usize * element.bytes() as usize)
        };
        let bytes = function.insts_in(blocks).filter_map(bytes_per_iteration).min()?;
        let least = (PIECE_BYTES / bytes).max(1);
        let is_affordable = |&factor: &usize| {
            factor <= trip_count && factor * size <= if factor == least { MAX_SIZE } else { MAX_SIZE_FOR_LINES }
        };
        let factors = std::iter::successors(Some(least), |&factor| (factor * bytes < CACHE_LINE).then_some(2 * factor));
        factors.take_while(is_affordable).last().filter(|&factor| factor > 1)
    };
    let all = FixedLoop::all(function, &evolution).into_iter().filter(|fixed| !fixed.has_side_exits);
    let chosen: Vec<(usize, FixedLoop)> = all.filter_map(|fixed| Some((factor(&fixed)?, fixed))).collect();
    chosen.iter().for_each(|(factor, fixed)| fixed.unroll_by(function, *factor));
    !chosen.is_empty()
}
