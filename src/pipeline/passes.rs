//! The table of passes: each one's name, the form of IR that it needs, the form that it gives, and where its code is.
//!
//! Each row defines a function of that name, which runs the pass under [`instrument`](super::instrument).

use std::collections::BTreeSet;
use std::env;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Form;
use super::instrument::Options;
pub use super::instrument::Pass;
use crate::abi::Parameter;
use crate::abi::cpu::Records;
use crate::abi::gpu::Interface;
use crate::abi::heap::{Schema, Zone};
use crate::analysis::{Footprint, Grouping, Specialization, Uses, Zones};
use crate::ir::{Block, Deopt, Function, Snapshots, Value};
use crate::lower::{
    self,
    objects::{Heap, Scratch},
};
use crate::opt::{self, TripCounts, loops};
use crate::target::gpu::transfers::GpuOptions;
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
    mask_boolean_stores: Objects => Objects, lower::booleans::mask_boolean_stores(known: &FxHashMap<Value, bool>);
    mark_restarts: Objects => Objects, opt::restarts::mark_restarts(is_effect: impl Fn(&Function, Value) -> bool);
    drop_snapshots: Objects => Objects, opt::snapshots::drop_snapshots(snapshots: &Snapshots);
    lower_objects: Objects => Java,
        lower::objects::lower_objects(
            zones: &Zones, described: Vec<Zone>, inputs: usize, heap: Option<&Heap>, scratch: Scratch
        ) -> Schema;
    choose_teams: Java => Java, lower::reductions::choose_teams(has_team: bool) -> bool;
    extract_combiner: Java => Java, lower::reductions::extract_combiner() -> Result<(), &'static str>;

    // Scalar optimisations.
    trivial_parameters: Mixed => Mixed, opt::trivial_parameters::remove_trivial_parameters();
    sink_casts: Mixed => Mixed, opt::cast_parameters::sink_casts();
    dce: Mixed => Mixed, opt::dce::eliminate_dead_code();
    gvn: Java => Java, opt::gvn::number_values();
    simplify_cfg: Java => Java, opt::simplify_cfg::simplify_cfg() -> bool;
    thread_jumps: Java => Java, opt::jump_threading::thread_jumps() -> bool;
    skip_identities: Java => Java, opt::identities::skip_identities() -> bool;
    mark_cold_blocks: Java => Java, opt::cold_blocks::mark_cold_blocks();
    propagate_ranges: Java => Java, opt::range_propagation::propagate_ranges(specialization: &Specialization);
    mark_invariant_loads: Java => Java, opt::invariant_loads::mark_invariant_loads(specialization: &Specialization);
    hoist_guards: Lcssa => Java, opt::guard_hoisting::hoist_guards() -> opt::guard_hoisting::HoistedGuards;
    eliminate_bounds_checks: Lcssa => Lcssa,
        opt::bounds_checks::eliminate_bounds_checks(footprint: &Footprint, proofs: &BTreeSet<Value>);

    // Loops.
    loop_simplify: Java => LoopSimplify, loops::form::simplify_loops();
    lcssa: LoopSimplify => Lcssa, loops::form::form_lcssa();
    licm: LoopSimplify => LoopSimplify, loops::licm::hoist_loop_invariants();
    unroll: Lcssa => Java, loops::unroll::unroll_loops(max_size: usize, max_total: usize) -> bool;
    promote_scalar: LoopSimplify => Java,
        loops::scalar_promotion::promote_scalar(specialization: &Specialization) -> bool;
    version_loops: MixedLcssa => Mixed, loops::versioning::version_loops(unrolls: bool);
    place_safepoints: Lcssa => Lcssa, loops::safepoints::place_safepoints(trip_counts: TripCounts) -> Value;

    // Nests.
    keep_only_conditions: Java => Java, opt::restarts::keep_only_conditions();
    merge_exit_tests: Lcssa => Java, loops::exit_merging::merge_exit_tests() -> bool;
    deinterleave_scratch: Java => Java, lower::scratch::deinterleave_scratch(schema: &Schema) -> bool;

    // The CPU.
    unroll_row_walks: Lcssa => Java, cpu::row_unrolling::unroll_row_walks(grouping: Grouping) -> bool;
    uniform_induction: Lcssa => Lcssa, cpu::uniform_induction::make_induction_uniform(grouping: Grouping);
    defer_routine_calls: Java => Java, cpu::routine_order::defer_routine_calls();
    vectorize: Lcssa => Mixed,
        cpu::vectorize(grouping: Grouping, specialization: &Specialization, is_too_long: Value) -> cpu::Vectorized;
    pack_trees: Mixed => Mixed, cpu::tree_packing::pack_trees();
    remove_prefetches: Mixed => Mixed, cpu::prefetch_removal::remove_prefetches();
    sink_cold_vectors: Mixed => Mixed, cpu::sinking::sink_cold_vectors();
    relocate_pointers: Mixed => Mixed, cpu::relocation::relocate_pointers(records: &mut Records);

    // Every GPU.
    plan_transfers: Lcssa => MixedLcssa,
        gpu::transfers::plan_transfers(footprint: &Footprint, uses: &Uses, options: GpuOptions) -> Interface;
    stage_in_shared_memory: MixedLcssa => MixedLcssa,
        gpu::shared_memory::stage_in_shared_memory(induction_variables: &FxHashSet<Value>) -> (Block, u32);
    assign_to_threads: Mixed => Mixed,
        gpu::threads::assign_to_threads(interface: &mut Interface, first: Block) -> Vec<Deopt>;

    // NVIDIA's GPUs.
    reciprocals: Mixed => Mixed, ptx::reciprocals::multiply_by_reciprocals(parameters: &[Parameter]);
    select_instructions: Mixed => Mixed, ptx::selection::select_instructions();
    precompute: Mixed => Machine, ptx::precompute::precompute(interface: &mut Interface, only_reciprocals: bool);
    select_operands: Machine => Machine, ptx::selection::select_operands();

    // A machine without half precision.
    expand_halves: Mixed => Mixed, lower::halves::expand_halves();

    // Every device. The result is in `Machine` form, but for the reciprocals that `precompute` removes.
    lower: Mixed => Mixed, lower::machine::lower(converts_longs: bool);
}
