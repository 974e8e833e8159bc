//! The second half of the pipeline for the CPU: a general variant at a kernel's first launch, and tuned ones later.

use super::{Analyzed, Error, lower, specialize};
use crate::abi::cpu::{MAX_LANES, Records};
use crate::abi::heap::INTERLEAVED;
use crate::analysis::{Grouping, Specialization, Width, choose_lanes};
use crate::ir::{self, Deopt, Function, Level, Op};
use crate::opt;
use crate::opt::TripCounts;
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
pub struct VariantKey {
    pub variant: Variant,
    pub trip_counts: TripCounts,
}

/// The lanes of a tuned variant, beside those that [`choose_lanes`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorFactor {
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
    pub sites: Vec<Deopt>,
    /// Whether the scalar variant might be faster.
    pub is_irregular: bool,
    pub remarks: Vec<target::cpu::Remark>,
}

pub fn generate(
    analyzed: &Analyzed,
    variant: Variant,
    trip_counts: TripCounts,
    target: Target,
) -> Result<Generated, Error> {
    let width = choose_lanes(&analyzed.function, target.register_bits);
    let lanes = if variant == Variant::Scalar { 1 } else { width.lanes.min(most_lanes(analyzed)) };
    match emit(
        analyzed.function.clone(),
        &Specialization::default(),
        Width { lanes, ..width },
        VariantKey { variant, trip_counts },
        VectorFactor::Usual,
        target,
    )? {
        Some(generated) => Ok(generated),
        None => generate(analyzed, Variant::Scalar, trip_counts, target),
    }
}

/// The result is right only for launches in which the facts hold. It is `None` if it could hardly be the fastest.
pub fn generate_tuned(
    analyzed: &Analyzed,
    specialization: &Specialization,
    variant_key: VariantKey,
    factor: VectorFactor,
    target: Target,
) -> Result<Option<Generated>, Error> {
    if choose_lanes(&analyzed.function, target.register_bits).is_huge {
        return Ok(None);
    }
    let mut source = specialize(&analyzed.function, specialization);
    let width = choose_lanes(&source, target.register_bits);
    let usual = width.lanes.min(most_lanes(analyzed));
    let lanes = match factor {
        VectorFactor::Usual | VectorFactor::Unfetched => usual,
        VectorFactor::Half if usual * width.element_bits > target.register_bits => usual / 2,
        VectorFactor::Double if usual > 1 && 2 * usual <= most_lanes(analyzed) && width.may_double => 2 * usual,
        VectorFactor::Scalar if usual > 1 => 1,
        _ => return Ok(None),
    };
    super::specialize::for_lanes(
        &mut source,
        specialization,
        Grouping { lanes, by_rows: variant_key.variant == Variant::Rows },
    );
    ir::verify(&source, Level::Java)?;
    emit(source, specialization, Width { lanes, ..width }, variant_key, factor, target)
}

fn most_lanes(analyzed: &Analyzed) -> u32 {
    // So that a group's new objects lie side by side.
    if analyzed.schema.zones.iter().any(|zone| !zone.allocated.is_empty()) { INTERLEAVED as u32 } else { MAX_LANES }
}

/// `None` if the kernel is too large to have lanes.
fn emit(
    mut source: Function,
    specialization: &Specialization,
    width: Width,
    variant_key: VariantKey,
    factor: VectorFactor,
    target: Target,
) -> Result<Option<Generated>, Error> {
    let (lanes, is_too_long) = (width.lanes, opt::place_safepoints(&mut source, variant_key.trip_counts));
    let grouping = Grouping { lanes, by_rows: variant_key.variant == Variant::Rows };
    if lanes == 1 {
        // Freed of its checks, an item's own inner loop can be given lanes by LLVM.
        opt::version_loops(&mut source, false);
        opt::simplify_loops(&mut source);
        opt::form_lcssa(&mut source);
        ir::verify(&source, Level::Java)?;
    } else {
        target::cpu::make_induction_uniform(&mut source, grouping);
        target::cpu::defer_routine_calls(&mut source);
    }
    let target::cpu::Vectorized { mut function, mut records, sites, is_irregular, remarks } =
        target::cpu::vectorize(&source, grouping, specialization, is_too_long);
    if factor == VectorFactor::Unfetched {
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
