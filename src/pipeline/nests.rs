//! The extraction of a launch as one nest of loops, and the CPU's variant of that; see `target::cpu::nest`.

use super::passes::{self, timed};
use super::{Analyzed, Error, Generated, Target, finish, hoist, simplify, specialize};
use crate::abi::heap::{Schema, Supply};
use crate::analysis::nest::{Nest, grid_widths};
use crate::analysis::{Loops, Specialization};
use crate::ir::{Flow, Function};
pub use crate::target::cpu::nest::{Hints, Plan};
use crate::target::cpu::nest::{Machine, emit};

/// Larger code would be slow to plan, and seldom is a nest.
const MAX_SIZE: usize = 1000;
const MAX_GRIDS: usize = 3;
/// A plan that takes rows to be equally long may be declined, so it must be this much better than one that does not.
const RECTANGULAR_GAIN: f64 = 1.2;

/// A quick test, which rules out most kernels.
pub fn may_be_nest(analyzed: &Analyzed) -> bool {
    suits(&analyzed.function, &analyzed.schema)
}

pub(super) fn suits(function: &Function, schema: &Schema) -> bool {
    let flow = &Flow::of(function);
    schema.nursery().is_none()
        && schema.zones.iter().all(|zone| zone.allocated.is_empty() || zone.is_private)
        && function.combiner.is_none()
        && flow.insts(function).count() <= MAX_SIZE
        && !Loops::of(function, flow).all.is_empty()
}

/// Puts an item's code in the form from which nests are extracted, unless it uses new objects in a way that none can.
pub(super) fn prepare(function: &mut Function, schema: &Schema) -> Option<()> {
    passes::keep_only_conditions(function);
    passes::mark_invariant_loads(function, &Specialization::default());
    if schema.zones.iter().any(|zone| !zone.allocated.is_empty()) {
        let values = schema.input_for(Supply::BlockMask).map(|input| (input, 0)).into_iter().collect();
        specialize(function, &Specialization { values, ..Specialization::default() });
        passes::deinterleave_scratch(function, schema).then_some(())?;
    }
    loop {
        simplify(function);
        hoist(function);
        if !passes::merge_exit_tests(function) {
            return Some(());
        }
    }
}

/// The nest whose items are one loop, and then those in which they are a grid.
pub(super) fn extract(function: &Function, schema: &Schema) -> impl Iterator<Item = Nest> {
    let widths = grid_widths(function, &Flow::of(function)).into_iter().take(MAX_GRIDS).map(Some);
    [None].into_iter().chain(widths).filter_map(|width| Nest::of(function, width, schema))
}

/// The best plan, if there is any. It is right for every launch of the kernel.
pub fn plan_nest(analyzed: &Analyzed, hints: &Hints, target: Target) -> Option<Plan> {
    let function = &mut may_be_nest(analyzed).then(|| analyzed.function.clone())?;
    prepare(function, &analyzed.schema)?;
    timed("plan_nest", || {
        let machine = Machine { register_bits: target.register_bits, has_mask_registers: target.has_mask_registers };
        let nests = extract(function, &analyzed.schema);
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
