//! The variant for the CPU that treats a launch as one nest of loops; see `target::cpu::nest`.

use super::passes::{self, timed};
use super::{Analyzed, Error, Generated, Target, finish, hoist, simplify, specialize};
use crate::abi::heap::Supply;
use crate::analysis::nest::{Nest, grid_widths};
use crate::analysis::{Loops, Specialization};
use crate::ir::Flow;
pub use crate::target::cpu::nest::{Hints, Plan};
use crate::target::cpu::nest::{Machine, emit};

/// Larger code would be slow to plan, and seldom is a nest.
const MAX_SIZE: usize = 1000;
const MAX_GRIDS: usize = 3;
/// A plan that takes rows to be equally long may be declined, so it must be this much better than one that does not.
const RECTANGULAR_GAIN: f64 = 1.2;

/// A quick test, which rules out most kernels.
pub fn may_be_nest(analyzed: &Analyzed) -> bool {
    let (function, flow) = (&analyzed.function, &Flow::of(&analyzed.function));
    analyzed.schema.nursery().is_none()
        && analyzed.schema.zones.iter().all(|zone| zone.allocated.is_empty() || zone.is_private)
        && function.combiner.is_none()
        && flow.insts(function).count() <= MAX_SIZE
        && !Loops::of(function, flow).all.is_empty()
}

/// The best plan, if there is any. It is right for every launch of the kernel.
pub fn plan_nest(analyzed: &Analyzed, hints: &Hints, target: Target) -> Option<Plan> {
    let function = &mut may_be_nest(analyzed).then(|| analyzed.function.clone())?;
    passes::keep_only_conditions(function);
    passes::mark_invariant_loads(function, &Specialization::default());
    let (schema, block_mask) = (&analyzed.schema, analyzed.schema.input_for(Supply::BlockMask));
    if schema.zones.iter().any(|zone| !zone.allocated.is_empty()) {
        let values = block_mask.map(|input| (input, 0)).into_iter().collect();
        specialize(function, &Specialization { values, ..Specialization::default() });
        passes::deinterleave_scratch(function, schema).then_some(())?;
    }
    loop {
        simplify(function);
        hoist(function);
        if !passes::merge_exit_tests(function) {
            break;
        }
    }
    timed("plan_nest", || {
        let widths = grid_widths(function, &Flow::of(function)).into_iter().take(MAX_GRIDS).map(Some);
        let machine = Machine { register_bits: target.register_bits, has_mask_registers: target.has_mask_registers };
        let nests = [None].into_iter().chain(widths).filter_map(|width| Nest::of(function, width, schema));
        let plans =
            nests.flat_map(|nest| [nest.as_rectangular(), Some(nest)]).filter_map(|it| Plan::of(it?, hints, machine));
        let cycles = |plan: &Plan| plan.cycles * if plan.nest.common.is_empty() { 1.0 } else { RECTANGULAR_GAIN };
        let plans = Vec::from_iter(plans);
        let usual_cycles = plans.iter().map(|plan| plan.usual_cycles).fold(f64::MAX, f64::min);
        plans.into_iter().min_by(|a, b| cycles(a).total_cmp(&cycles(b))).map(|plan| Plan { usual_cycles, ..plan })
    })
}

/// Returns `None` if some check could never be proved.
pub fn generate_nest(plan: &Plan, target: Target) -> Result<Option<Generated>, Error> {
    let Some((mut function, mut records)) = timed("emit_nest", || emit(plan)) else { return Ok(None) };
    if plan.is_cached {
        passes::remove_prefetches(&mut function);
    }
    let text = finish(&mut function, &mut records, target.register_bits / plan.lanes, target)?;
    Ok(text.map(|text| Generated { text, records, sites: Vec::new(), is_irregular: true, remarks: Vec::new() }))
}
