//! The table of passes: each one's name, the form of IR that it needs, the form that it gives, and its code.
//!
//! Each row defines a function of that name, which runs the pass under [`instrument`](super::instrument).

use std::collections::BTreeSet;
use std::env;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Form;
use super::instrument::Options;
pub use super::instrument::Pass;
use crate::abi::cpu::Records;
use crate::abi::gpu::{Interface, Parameter};
use crate::abi::heap::{Schema, Zone};
use crate::analysis::{Footprint, Grouping, Specialization, Uses, Zones};
use crate::ir::{Block, Deopt, Function, Value};
use crate::lower;
use crate::opt;
use crate::target::{cpu, gpu, ptx};

static OPTIONS: LazyLock<Options> =
    LazyLock::new(|| Options::parse(&env::var("SUNDA_PASSES").unwrap_or_default(), ALL));

/// Times a step that is not a pass, such as the front end or an emitter.
pub(super) fn timed<R>(name: &str, step: impl FnOnce() -> R) -> R {
    OPTIONS.time(name, step)
}

macro_rules! passes {
    ($($name:ident: $needs:ident => $gives:ident, $($code:ident)::+($($arg:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {
        pub const ALL: &[Pass] = &[$(Pass { name: stringify!($name), needs: Form::$needs, gives: Form::$gives }),*];

        $(pub fn $name(function: &mut Function, $($arg: $ty),*) $(-> $result)? {
            let pass = Pass { name: stringify!($name), needs: Form::$needs, gives: Form::$gives };
            OPTIONS.run(pass, function, |function| $($code)::+(function, $($arg),*))
        })*
    };
}

passes! {
    // From objects to arrays.
    mask_boolean_stores: Objects => Objects, lower::mask_boolean_stores(known: &FxHashMap<Value, bool>);
    mark_restarts: Objects => Objects, opt::mark_restarts(is_effect: impl Fn(&Function, Value) -> bool);
    lower_objects: Objects => Java, lower::lower_objects(zones: &Zones, described: Vec<Zone>, inputs: usize) -> Schema;
    extract_combiner: Java => Java, lower::extract_combiner() -> Result<(), &'static str>;

    // Scalar optimisations.
    trivial_parameters: Mixed => Mixed, opt::remove_trivial_parameters();
    dce: Mixed => Mixed, opt::eliminate_dead_code();
    gvn: Java => Java, opt::number_values();
    simplify_cfg: Java => Java, opt::simplify_cfg() -> bool;
    skip_identities: Java => Java, opt::skip_identities() -> bool;
    mark_cold_blocks: Java => Java, opt::mark_cold_blocks();
    propagate_ranges: Java => Java, opt::propagate_ranges(specialization: &Specialization);
    mark_invariant_loads: Java => Java, opt::mark_invariant_loads(specialization: &Specialization);
    hoist_guards: Lcssa => Java, opt::hoist_guards() -> opt::HoistedGuards;
    eliminate_bounds_checks: Lcssa => Lcssa,
        opt::eliminate_bounds_checks(footprint: &Footprint, proofs: &BTreeSet<Value>);

    // Loops.
    loop_simplify: Java => LoopSimplify, opt::simplify_loops();
    lcssa: LoopSimplify => Lcssa, opt::form_lcssa();
    licm: LoopSimplify => LoopSimplify, opt::hoist_loop_invariants();
    unroll: Lcssa => Java, opt::unroll_loops(max_size: usize, max_total: usize) -> bool;
    promote_scalar: LoopSimplify => Java, opt::promote_scalar(specialization: &Specialization) -> bool;
    version_loops: MixedLcssa => Mixed, opt::version_loops(unrolls: bool);
    place_safepoints: Lcssa => Lcssa, opt::place_safepoints(trip_counts: opt::TripCounts) -> Value;

    // The CPU.
    unroll_row_walks: Lcssa => Java, cpu::unroll_row_walks(grouping: Grouping) -> bool;
    uniform_induction: Lcssa => Lcssa, cpu::make_induction_uniform(grouping: Grouping);
    defer_routine_calls: Java => Java, cpu::defer_routine_calls();
    vectorize: Lcssa => Mixed,
        cpu::vectorize(grouping: Grouping, specialization: &Specialization, is_too_long: Value) -> cpu::Vectorized;
    remove_prefetches: Mixed => Mixed, cpu::remove_prefetches();
    sink_cold_vectors: Mixed => Mixed, cpu::sink_cold_vectors();
    relocate_pointers: Mixed => Mixed, cpu::relocate_pointers(records: &mut Records);

    // Every GPU.
    plan_transfers: Lcssa => MixedLcssa,
        gpu::plan_transfers(footprint: &Footprint, uses: &Uses, options: gpu::GpuOptions) -> Interface;
    stage_in_shared_memory: MixedLcssa => MixedLcssa,
        gpu::stage_in_shared_memory(induction_variables: &FxHashSet<Value>) -> (Block, u32);
    assign_to_threads: Mixed => Mixed, gpu::assign_to_threads(interface: &mut Interface, first: Block) -> Vec<Deopt>;

    // NVIDIA's GPUs.
    reciprocals: Mixed => Mixed, ptx::multiply_by_reciprocals(parameters: &[Parameter]);
    select_instructions: Mixed => Mixed, ptx::select_instructions();
    precompute: Mixed => Machine, ptx::precompute(interface: &mut Interface, only_reciprocals: bool);
    select_operands: Machine => Machine, ptx::select_operands();

    // Every device. The result is in `Machine` form, but for the reciprocals that `precompute` removes.
    lower: Mixed => Mixed, lower::lower(converts_longs: bool);
}
