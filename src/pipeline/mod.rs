//! The pipeline from a live lambda to a device's text. This file has the whole order of the passes, from top to bottom.
//!
//! 1. [`analyze`] and [`optimize`] run once for a kernel, and are the same for every device.
//! 2. [`generate`], [`generate_tuned`], [`generate_ptx`] and [`generate_hsail`] run once for each variant of it.
//!
//! [`passes`] says where each pass is written and which form of IR it needs. `SUNDA_PASSES` has each one verified,
//! timed or dumped; see `instrument.rs`. Without it the IR is verified only between the stages, and before it is
//! emitted.

mod analyzed;
mod eligibility;
mod error;
mod form;
mod gpu_nests;
mod in_place;
mod instrument;
mod nests;
pub mod passes;
mod preconditions;
mod variants;

pub use analyzed::{Analyzed, Maths, Rules};
pub use error::Error;
pub use form::Form;
pub use gpu_nests::GpuNests;
pub use in_place::JvmHeap;
pub use nests::{Hints, generate_nest, may_be_nest, plan_nest};
use passes::timed;
pub use preconditions::{Preconditions, Proofs, Sizes};
pub use variants::{Generated, GpuKernel, Nesting, Target, Variant, VariantKey, VectorFactor};

use crate::abi::cpu::{MAX_LANES, Records};
use crate::abi::gpu::{Interface, MAX_PARAMETERS};
use crate::analysis::{Footprint, HUGE, Specialization, Width, Zones, choose_lanes};
use crate::bytecode::{ClassId, Program};
use crate::front::{self, Assumptions, HOLDS_LOCK, JvmFunctions, JvmMaths, Refusal, SpeculationLog, Translation, Way};
use crate::ir::{self, Block, Flow, Function, Level, Resumption};
use crate::lower::objects::Scratch;
use crate::opt::TripCounts;
use crate::opt::guard_hoisting::HoistedGuards;
use crate::target::cpu::{Vectorized, llvm};
pub use crate::target::gpu::transfers::GpuOptions;
use crate::target::{hsail, ptx};

/// The most instructions that one loop, and the whole function, may be unrolled to.
const MAX_UNROLLED: usize = 400;
const MAX_SIZE: usize = 1200;
/// The most levels of a loop nest that are unrolled.
const MAX_UNROLLED_LEVELS: usize = 4;
/// The most loops whose repeated stores are promoted to values.
const MAX_PROMOTED: usize = 8;
/// LLVM's time grows faster than the number of blocks, and lanes make several of each branch and each access.
const MAX_BLOCKS_WITH_LANES: usize = 1500;

// Once for each kernel.

/// From bytecode to optimised code on arrays. `assumptions` is left saying for which launches the outcome holds, even
/// if that is an error.
pub fn analyze(
    program: &mut dyn Program,
    jvm: &(impl JvmMaths + JvmHeap),
    rules: Rules,
    assumptions: &mut Assumptions,
    speculations: &mut SpeculationLog,
) -> Result<Analyzed, Error> {
    match translate_and_optimize(program, jvm, rules, assumptions, speculations) {
        // Guards of classes add deopts and size, so a copy may still do.
        Err(Error::Refused(cause)) if speculations.is_in_place() && !assumptions.is_transient => {
            speculations.way = Way::Copied(format!("in place {cause}"));
            translate_and_optimize(program, jvm, rules, assumptions, speculations)
        }
        outcome => outcome,
    }
}

fn translate_and_optimize(
    program: &mut dyn Program,
    jvm: &(impl JvmMaths + JvmHeap),
    rules: Rules,
    assumptions: &mut Assumptions,
    speculations: &mut SpeculationLog,
) -> Result<Analyzed, Error> {
    let maths = match rules.maths {
        Maths::Jvm => JvmFunctions::All(jvm),
        Maths::Portable if rules.shares_heap => JvmFunctions::Strict(jvm),
        Maths::Portable => JvmFunctions::None,
    };
    loop {
        let Translation { mut function, array_types, is_method, routine_calls, snapshots } =
            timed("front", || front::translate(program, maths, assumptions, speculations))?;
        ir::verify(&function, Level::Objects)?;
        let holds_booleans = array_types.iter().map(|(&array, name)| (array, name.ends_with("[Z"))).collect();
        passes::mask_boolean_stores(&mut function, &holds_booleans);
        passes::trivial_parameters(&mut function);
        let find_zones = |function: &mut Function| {
            passes::dce(function);
            timed("points_to", || Zones::of(function, &Flow::of(function), speculations.has_aliases))
        };
        let zones = find_zones(&mut function);
        passes::mark_restarts(&mut function, |function, inst| zones.is_effect(function, inst));
        let is_locked =
            |inst| function.deopt_of(inst).is_some_and(|it| it.resumption == Resumption::Blocked(HOLDS_LOCK));
        if !speculations.keeps_locks && Flow::of(&function).insts(&function).any(is_locked) {
            speculations.keeps_locks = true;
            continue;
        }
        passes::drop_snapshots(&mut function, &snapshots);
        // What only the dropped frame states held need not be marshalled.
        let zones = find_zones(&mut function);

        // A class that items allocate may reach a site that was translated without it. Then start again.
        let mut is_invalidated = false;
        for set in zones.all() {
            for (&site, &class) in set.sites.iter().flat_map(|site| set.allocated.iter().map(move |it| (site, it))) {
                is_invalidated |= speculations.add_class(site, ClassId::from_u32(class));
            }
        }
        if is_invalidated {
            continue;
        }
        let was_in_place = speculations.is_in_place();
        let candidate =
            in_place::Candidate { function: &function, zones: &zones, assumptions, array_types: &array_types };
        let heap = candidate.choose(program, jvm, rules, speculations);
        if heap.is_none() && (was_in_place || speculations.is_in_place()) {
            continue;
        }
        eligibility::check(rules, assumptions, &function, &zones, heap.is_some())?;
        let described = zones.describe(|site| speculations.classes_at(site).map(ClassId::as_u32).collect());
        let (inputs, heap) = (assumptions.inputs.len(), heap.as_ref());
        let for_one_lane = Scratch::may_be_shared(&function, &zones, heap).then(|| {
            let mut function = function.clone();
            passes::lower_objects(&mut function, &zones, described.clone(), inputs, heap, Scratch::Shared);
            function
        });
        let schema = passes::lower_objects(&mut function, &zones, described, inputs, heap, Scratch::Interleaved);
        let class_sites = zones.all().map(|set| set.sites.iter().copied().collect()).collect();
        let for_teams = Some(function.clone()).filter(|_| heap.is_none());
        let for_teams = for_teams.and_then(|mut it| passes::choose_teams(&mut it, true).then_some(it));
        let optimized = optimize(function)?;
        let needs_host = analyzed::first_routine_call(&optimized.function, routine_calls);
        let way = speculations.way.clone();
        return Ok(Analyzed { schema, class_sites, is_method, needs_host, way, for_one_lane, for_teams, ..optimized });
    }
}

/// The part of [`analyze`] that needs nothing from the JVM.
pub fn optimize(mut function: Function) -> Result<Analyzed, Error> {
    let cannot_fold = |construct: &str| Refusal::Unsupported { construct: construct.into(), place: "its fold".into() };
    crate::lower::reductions::check_operator(&function).map_err(cannot_fold)?;
    if passes::choose_teams(&mut function, false) {
        passes::gvn(&mut function);
        passes::trivial_parameters(&mut function);
        passes::dce(&mut function);
    }
    passes::sink_casts(&mut function);
    passes::mark_cold_blocks(&mut function);
    simplify(&mut function);
    passes::extract_combiner(&mut function).map_err(cannot_fold)?;
    hoist(&mut function);
    // Fields are known to be apart without a specialisation, and a scatter in a loop would lose the first trial.
    if function.heap.is_some() && Flow::of(&function).insts(&function).count() <= HUGE {
        promote(&mut function, &Specialization::default());
    }
    let flow = ir::verify(&function, Level::Java)?.flow;
    Ok(Analyzed::of(function, &flow)?)
}

// Sequences that several stages use.

fn simplify(function: &mut Function) {
    loop {
        passes::trivial_parameters(function);
        passes::gvn(function);
        passes::dce(function);
        if passes::simplify_cfg(function) || passes::skip_identities(function) {
            continue;
        }
        // It comes last, since it would take apart the joins through which an identity comes.
        if !passes::thread_jumps(function) {
            return;
        }
        passes::simplify_cfg(function);
    }
}

fn hoist(function: &mut Function) {
    passes::loop_simplify(function);
    passes::licm(function);
    passes::trivial_parameters(function);
    passes::gvn(function);
    passes::dce(function);
    passes::lcssa(function);
}

/// Afterwards the function is right only for the launches that match `specialization`.
fn specialize(function: &mut Function, specialization: &Specialization) {
    passes::propagate_ranges(function, specialization);
    simplify(function);
    hoist(function);
}

fn specialize_and_unroll(function: &mut Function, specialization: &Specialization) {
    specialize(function, specialization);
    for _ in 0..MAX_UNROLLED_LEVELS {
        if !passes::unroll(function, MAX_UNROLLED, MAX_SIZE) {
            break;
        }
        simplify(function);
        specialize(function, specialization);
    }
}

fn promote(function: &mut Function, specialization: &Specialization) {
    for _ in 0..MAX_PROMOTED {
        if !passes::promote_scalar(function, specialization) {
            break;
        }
        specialize(function, specialization);
    }
}

fn lower(function: &mut Function, converts_longs: bool) {
    passes::dce(function);
    passes::lower(function, converts_longs);
    passes::dce(function);
}

// For each variant on the CPU.

/// Whether the general variant is likely to use vectors. It takes far less time than to generate that.
pub fn has_lanes(analyzed: &Analyzed, target: Target) -> bool {
    let width = choose_lanes(&analyzed.function, target.register_bits);
    VectorFactor::Usual.lanes(analyzed, width, target).is_some_and(|lanes| lanes > 1)
}

/// The general variant, which a kernel gets at its first launch.
pub fn generate(
    analyzed: &Analyzed,
    variant: Variant,
    trip_counts: TripCounts,
    target: Target,
) -> Result<Generated, Error> {
    let (width, factor) = (choose_lanes(&analyzed.function, target.register_bits), VectorFactor::Usual);
    let lanes = factor.lanes(analyzed, width, target).filter(|_| variant != Variant::Scalar).unwrap_or(1);
    let (width, key) = (Width { lanes, ..width }, VariantKey { variant, trip_counts, nesting: Nesting::Never });
    match vectorize_and_emit(function_for(analyzed, lanes)?, &Specialization::default(), width, key, factor, target)? {
        Some(generated) => Ok(generated.for_schema(&analyzed.schema)),
        None => generate(analyzed, Variant::Scalar, trip_counts, target),
    }
}

/// A variant for the launches that match `specialization`, or `None` if it could hardly be the fastest.
pub fn generate_tuned(
    analyzed: &Analyzed,
    specialization: &Specialization,
    key: VariantKey,
    factor: VectorFactor,
    target: Target,
) -> Result<Option<Generated>, Error> {
    if choose_lanes(&analyzed.function, target.register_bits).is_huge {
        return Ok(None);
    }
    let prepare = |lanes| {
        let mut function = function_for(analyzed, lanes)?;
        passes::mark_invariant_loads(&mut function, specialization);
        specialize_and_unroll(&mut function, specialization);
        promote(&mut function, specialization);
        Ok::<_, Error>(function)
    };
    let mut function = prepare(MAX_LANES)?;
    let width = choose_lanes(&function, target.register_bits);
    let Some(lanes) = factor.lanes(analyzed, width, target) else { return Ok(None) };
    if lanes == 1 && analyzed.for_one_lane.is_some() {
        function = prepare(lanes)?;
    }
    if lanes > 1 && passes::unroll_row_walks(&mut function, key.variant.grouping(lanes)) {
        simplify(&mut function);
        specialize_and_unroll(&mut function, specialization);
    }
    ir::verify(&function, Level::Java)?;
    let generated = vectorize_and_emit(function, specialization, Width { lanes, ..width }, key, factor, target)?;
    Ok(generated.map(|generated| generated.for_schema(&analyzed.schema)))
}

fn function_for(analyzed: &Analyzed, lanes: u32) -> Result<Function, Error> {
    match analyzed.for_one_lane.clone().filter(|_| lanes == 1) {
        Some(lowered) => Ok(optimize(lowered)?.function),
        None => Ok(analyzed.function.clone()),
    }
}

/// Returns `None` if the kernel is too large to have lanes.
fn vectorize_and_emit(
    mut function: Function,
    specialization: &Specialization,
    Width { lanes, element_bits, .. }: Width,
    key: VariantKey,
    factor: VectorFactor,
    target: Target,
) -> Result<Option<Generated>, Error> {
    let (function, grouping) = (&mut function, key.variant.grouping(lanes));
    let is_too_long = passes::place_safepoints(function, key.trip_counts);
    if lanes == 1 {
        // Freed of its bounds checks, an item's own inner loop can be vectorised by LLVM.
        passes::version_loops(function, false);
        passes::loop_simplify(function);
        passes::lcssa(function);
        ir::verify(function, Level::Java)?;
    } else {
        passes::uniform_induction(function, grouping);
        passes::defer_routine_calls(function);
    }
    let Vectorized { mut records, sites, is_irregular, remarks } =
        passes::vectorize(function, grouping, specialization, is_too_long);
    if lanes == 1 && target.register_bits > 0 {
        passes::pack_trees(function);
    }
    if factor == VectorFactor::Unfetched {
        passes::remove_prefetches(function);
    }
    let text = finish(function, &mut records, element_bits, target)?;
    Ok(text.map(|text| Generated { text, records, sites, is_irregular: is_irregular && lanes > 1, remarks }))
}

/// From a kernel to LLVM's text, unless it is too large to have lanes.
fn finish(
    function: &mut Function,
    records: &mut Records,
    element_bits: u32,
    target: Target,
) -> Result<Option<String>, Error> {
    passes::sink_cold_vectors(function);
    passes::relocate_pointers(function, records);
    if !target.converts_halves {
        passes::expand_halves(function);
    }
    lower(function, target.has_mask_registers);
    let verified = ir::verify(function, Level::Machine)?;
    // A scalar kernel may have vectors too, and has no other variant to turn to.
    if records.lanes > 1 && verified.flow.order.len() > MAX_BLOCKS_WITH_LANES {
        return Ok(None);
    }
    let options = llvm::Options { mask_bits: if target.has_mask_registers { 1 } else { element_bits } };
    Ok(Some(timed("emit_llvm", || llvm::write(&verified, options))))
}

// For each variant on a GPU.

pub fn generate_ptx(analyzed: &Analyzed, options: GpuOptions) -> Result<GpuKernel, Error> {
    match options.assumes_checks {
        true => Preconditions::of(analyzed)?.generate_ptx(analyzed, options.shares_memory, &Proofs::new()),
        false => emit_ptx(analyzed.function.clone(), analyzed, options, &Proofs::new()),
    }
}

/// The form of a kernel whose [`Preconditions`] a launcher tests. Unrolling makes more of its indices strided.
fn hoist_preconditions(function: &mut Function) -> HoistedGuards {
    specialize_and_unroll(function, &Specialization::default());
    let hoisted = passes::hoist_guards(function);
    if !hoisted.is_empty() {
        specialize(function, &Specialization::default());
    }
    hoisted
}

/// The steps that every GPU shares. Returns the kernel without its text, and the bytes of shared memory that it takes.
fn make_gpu_kernel(
    function: &mut Function,
    analyzed: &Analyzed,
    options: GpuOptions,
    proofs: &Proofs,
) -> Result<(GpuKernel, u32), Error> {
    analyzed.check_for_gpu()?;
    let footprint = Footprint::of(function, &Flow::of(function));
    if options.assumes_checks {
        passes::eliminate_bounds_checks(function, &footprint, proofs);
    }
    let interface = passes::plan_transfers(function, &footprint, &analyzed.uses, options);
    let staged = proofs.iter().copied().filter(|&proved| !function.is_guard(proved)).collect();
    let (first, shared_bytes) = passes::stage_in_shared_memory(function, &staged);
    passes::version_loops(function, true);
    Ok((with_parameters(function, interface, first)?, shared_bytes))
}

fn with_parameters(function: &mut Function, mut interface: Interface, first: Block) -> Result<GpuKernel, Error> {
    let sites = passes::assign_to_threads(function, &mut interface, first);
    if interface.parameters.len() > MAX_PARAMETERS {
        let limit = format!("{MAX_PARAMETERS} kernel parameters");
        return Err(Refusal::Limit { limit, place: "its captured values and fields".into() }.into());
    }
    Ok(GpuKernel { text: String::new(), interface, sites })
}

/// `function` is a form of the analysed one, and the proofs are about it.
fn emit_ptx(
    mut function: Function,
    analyzed: &Analyzed,
    options: GpuOptions,
    proofs: &Proofs,
) -> Result<GpuKernel, Error> {
    let (kernel, shared_bytes) = make_gpu_kernel(&mut function, analyzed, options, proofs)?;
    finish_ptx(&mut function, kernel, shared_bytes, analyzed.is_method)
}

fn finish_ptx(
    function: &mut Function,
    mut kernel: GpuKernel,
    shared_bytes: u32,
    is_method: bool,
) -> Result<GpuKernel, Error> {
    passes::trivial_parameters(function);
    passes::reciprocals(function, &kernel.interface.parameters);
    passes::select_instructions(function);
    lower(function, false);
    passes::precompute(function, &mut kernel.interface, is_method);
    passes::select_operands(function);
    passes::dce(function);
    let verified = ir::verify(function, Level::Machine)?;
    let parameters = kernel.interface.parameters.len() + kernel.interface.precomputed.results.len();
    let threads = kernel.interface.geometry.as_ref().map(|geometry| geometry.threads);
    let options = ptx::emit::Options { parameters, shared_bytes, threads };
    let text = timed("emit_ptx", || ptx::emit::write(&verified, options));
    Ok(GpuKernel { text, ..kernel })
}

pub fn generate_hsail(analyzed: &Analyzed, options: GpuOptions) -> Result<GpuKernel, Error> {
    let function = &mut analyzed.function.clone();
    let (kernel, _) = make_gpu_kernel(function, analyzed, options, &Proofs::new())?;
    passes::expand_halves(function);
    lower(function, false);
    let verified = ir::verify(function, Level::Machine)?;
    let options = hsail::Options { parameters: kernel.interface.parameters.len() };
    Ok(GpuKernel { text: timed("emit_hsail", || hsail::write(&verified, options)), ..kernel })
}
