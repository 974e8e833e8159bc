//! The second half of the pipeline for the CPU: a general variant at a kernel's first launch, and tuned ones later.

use super::{Analyzed, Error, lower, specialize};
use crate::abi::cpu::{MAX_LANES, Records};
use crate::abi::heap::INTERLEAVED;
use crate::analysis::{Facts, Grouping, Width, choose_lanes};
use crate::ir::{self, Exit, Function, Level, Op};
use crate::opt;
use crate::opt::Trips;
use crate::target;
use crate::target::cpu::llvm;

/// LLVM's time grows faster than the number of blocks, and lanes make several of each branch and each access.
const MAX_BLOCKS_WITH_LANES: usize = 1500;

/// What the generator must know of a CPU.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Of a vector register, or 0 if there are none.
    pub register_bits: u32,
    pub has_mask_registers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// Lanes, in groups that keep to the rows of `i / w`. It declines launches whose rows are narrow.
    Rows,
    /// Lanes, in groups that ignore rows.
    Flat,
    Scalar,
}

/// What a launch has learnt of itself from the variants that declined it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recipe {
    pub variant: Variant,
    pub trips: Trips,
}

/// The lanes of a tuned variant, beside those that [`choose_lanes`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    Usual,
    Half,
    Double,
    Scalar,
    /// The usual, for a fold, with no prefetches. Some processors do better on their own.
    Unfetched,
}

pub struct Generated {
    pub text: String,
    pub records: Records,
    pub sites: Vec<Exit>,
    /// Whether the scalar variant might be faster.
    pub is_irregular: bool,
    pub remarks: Vec<target::cpu::Remark>,
}

pub fn generate(analyzed: &Analyzed, variant: Variant, trips: Trips, target: Target) -> Result<Generated, Error> {
    let width = choose_lanes(&analyzed.function, target.register_bits);
    let lanes = if variant == Variant::Scalar { 1 } else { width.lanes.min(most_lanes(analyzed)) };
    match emit(
        analyzed.function.clone(),
        &Facts::default(),
        Width { lanes, ..width },
        Recipe { variant, trips },
        Spread::Usual,
        target,
    )? {
        Some(generated) => Ok(generated),
        None => generate(analyzed, Variant::Scalar, trips, target),
    }
}

/// The result is right only for launches in which the facts hold. It is `None` if it could hardly be the fastest.
pub fn generate_tuned(
    analyzed: &Analyzed,
    facts: &Facts,
    recipe: Recipe,
    spread: Spread,
    target: Target,
) -> Result<Option<Generated>, Error> {
    if choose_lanes(&analyzed.function, target.register_bits).is_huge {
        return Ok(None);
    }
    let mut source = specialize(&analyzed.function, facts);
    let width = choose_lanes(&source, target.register_bits);
    let usual = width.lanes.min(most_lanes(analyzed));
    let lanes = match spread {
        Spread::Usual | Spread::Unfetched => usual,
        Spread::Half if usual * width.element_bits > target.register_bits => usual / 2,
        Spread::Double if usual > 1 && 2 * usual <= most_lanes(analyzed) && width.may_double => 2 * usual,
        Spread::Scalar if usual > 1 => 1,
        _ => return Ok(None),
    };
    super::specialize::for_lanes(&mut source, facts, Grouping { lanes, by_rows: recipe.variant == Variant::Rows });
    ir::verify(&source, Level::Java)?;
    emit(source, facts, Width { lanes, ..width }, recipe, spread, target)
}

fn most_lanes(analyzed: &Analyzed) -> u32 {
    // So that a group's new objects lie side by side.
    if analyzed.schema.zones.iter().any(|zone| !zone.allocated.is_empty()) { INTERLEAVED as u32 } else { MAX_LANES }
}

/// `None` if the kernel is too large to have lanes.
fn emit(
    mut source: Function,
    facts: &Facts,
    width: Width,
    recipe: Recipe,
    spread: Spread,
    target: Target,
) -> Result<Option<Generated>, Error> {
    let (lanes, is_too_long) = (width.lanes, opt::mark_long_loops(&mut source, recipe.trips));
    let grouping = Grouping { lanes, by_rows: recipe.variant == Variant::Rows };
    if lanes == 1 {
        // Freed of its checks, an item's own inner loop can be given lanes by LLVM.
        opt::version_loops(&mut source, false);
        opt::normalize_loops(&mut source);
        opt::close_loops(&mut source);
        ir::verify(&source, Level::Java)?;
    } else {
        target::cpu::share_counts(&mut source, grouping);
        target::cpu::defer_routine_calls(&mut source);
    }
    let target::cpu::Vectorized { mut function, mut records, sites, is_irregular, remarks } =
        target::cpu::vectorize(&source, grouping, facts, is_too_long);
    if spread == Spread::Unfetched {
        let Function { blocks, values, .. } = &mut function;
        blocks.values_mut().for_each(|block| block.insts.retain(|&inst| values[inst].op != Op::Prefetch));
    }
    target::cpu::sink_cold_vectors(&mut function);
    target::cpu::relocate_pointers(&mut function, &mut records);
    lower(&mut function, target.has_mask_registers);
    let options = llvm::Options { mask_bits: if target.has_mask_registers { 1 } else { width.element_bits } };
    let verified = ir::verify(&function, Level::Machine)?;
    if lanes > 1 && verified.flow.order.len() > MAX_BLOCKS_WITH_LANES {
        return Ok(None);
    }
    let text = llvm::write(&verified, options);
    Ok(Some(Generated { text, records, sites, is_irregular: is_irregular && lanes > 1, remarks }))
}
