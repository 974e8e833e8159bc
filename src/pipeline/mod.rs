//! The pipeline from a live lambda to a device's text, in two halves.
//!
//! [`analyze`] runs once for a kernel and is the same for every device. [`generate`], [`generate_ptx`] and
//! [`generate_hsail`] run for each variant of it.

mod bounds_checks;
mod cpu;
mod eligibility;
mod specialize;

pub use bounds_checks::{Preconditions, Proofs, Sizes};
pub use cpu::{Generated, Target, Variant, VariantKey, VectorFactor, generate, generate_tuned};
pub use specialize::specialize;

use crate::abi::gpu;
use crate::abi::heap::Schema;
use crate::analysis::{Uses, Zones};
use crate::bytecode::{ClassId, Program};
use crate::front::{self, Assumptions, JvmMaths, Refusal, RoutineCall, SpeculationLog, Translation};
use crate::ir::{self, Cause, Deopt, Flow, Function, Invalid, Level, Op, Resumption};
use crate::lower;
use crate::opt;
use crate::target;
use crate::target::hsail;
use crate::target::ptx::emit;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The lambda is beyond what Sunda compiles.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// Its objects are more than a launch can marshal.
    #[error("{0}")]
    TooLarge(String),
    /// It is a stream's, and might behave otherwise than under the JDK.
    #[error("{0}")]
    InDoubt(String),
    /// Nothing is wrong with the body, but this launch may not wait for its code.
    #[error("its kernel is still being compiled")]
    Unready,
    /// Nor is anything here, but a trial has lost.
    #[error("its trial has run out of time")]
    Overdue,
    #[error("of a bug in Sunda: {0}")]
    Bug(String),
    #[error("the device failed: {0}")]
    Device(String),
}

impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Error {
        Error::Bug(invalid.to_string())
    }
}

/// What the user's settings ask of a kernel. The default is that of a named device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    /// The user named no device, so no thread may be able to tell where an item ran.
    pub is_auto: bool,
    /// The body is that of a stream which the agent has taken from the JDK.
    pub is_stream: bool,
    pub maths: Maths,
}

/// Whose bits `Math.exp` and its kin give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Maths {
    /// The same on every device.
    #[default]
    Portable,
    /// The running JVM's.
    Jvm,
}

/// The optimised code of one item.
pub struct Analyzed {
    pub function: Function,
    pub uses: Uses,
    pub schema: Schema,
    /// By zone: where the code depends on the classes of its objects.
    pub class_sites: Vec<Vec<front::Site>>,
    /// Whether an item may find a class uninitialised after it has stored, and so need a continuation.
    pub resumes_to_initialize: bool,
    /// Whether an item that is handed back may run code that the compiler has not seen, and so may wait for a lock.
    pub may_block: bool,
    /// The user asked for this method's code, so its text must hold all of its arithmetic.
    pub is_method: bool,
    /// Why no GPU can run it, if it calls the JVM's maths routines.
    needs_host: Option<Refusal>,
}

impl Analyzed {
    fn check_for_gpu(&self) -> Result<(), Refusal> {
        self.needs_host.clone().map_or(Ok(()), Err)
    }
}

/// `assumptions` says for which launches the outcome holds, even an error.
pub fn analyze(
    program: &mut dyn Program,
    jvm: &dyn JvmMaths,
    rules: Rules,
    assumptions: &mut Assumptions,
    speculations: &mut SpeculationLog,
) -> Result<Analyzed, Error> {
    let maths = (rules.maths == Maths::Jvm).then_some(jvm);
    loop {
        let Translation { mut function, holds_booleans, is_method, routine_calls } =
            front::translate(program, maths, assumptions, speculations)?;
        ir::verify(&function, Level::Objects)?;
        lower::mask_boolean_stores(&mut function, &holds_booleans);
        opt::remove_trivial_parameters(&mut function);
        let find_zones = |function: &mut Function| {
            opt::eliminate_dead_code(function);
            Zones::of(function, &Flow::of(function), speculations.has_aliases)
        };
        let zones = find_zones(&mut function);
        opt::mark_restarts(&mut function, |function, inst| zones.is_effect(function, inst));
        // What only the dropped frames held need not be marshalled.
        let zones = find_zones(&mut function);

        let mut has_learnt = false;
        for set in zones.all() {
            for (&site, &class) in
                set.sites.iter().flat_map(|site| set.allocated.iter().map(move |class| (site, class)))
            {
                has_learnt |= speculations.add_class(site, ClassId::from_u32(class));
            }
        }
        if !has_learnt {
            eligibility::check(program, rules, assumptions, &function, &zones)?;
            let described = zones.describe(|site| speculations.classes_at(site).map(ClassId::as_u32).collect());
            let schema = lower::lower_objects(&mut function, &zones, described, assumptions.inputs.len());
            let class_sites = zones.all().map(|set| set.sites.iter().copied().collect()).collect();
            let optimized = optimize(function)?;
            let needs_host = first_routine_call(&optimized.function, routine_calls);
            return Ok(Analyzed { schema, class_sites, is_method, needs_host, ..optimized });
        }
    }
}

/// The first of the calls whose routine the code still has, as a GPU's refusal.
fn first_routine_call(function: &Function, calls: Vec<RoutineCall>) -> Option<Refusal> {
    let flow = Flow::of(function);
    let is_kept = |call: &RoutineCall| flow.insts(function).any(|it| function.values[it].op == Op::Apply(call.routine));
    let RoutineCall { method, place, .. } = calls.into_iter().find(is_kept)?;
    let construct = format!("the JVM's own {method}, which a GPU can replace only under -Dsunda.math=portable,");
    Some(Refusal::Unsupported { construct, place })
}

/// The passes that need nothing from the JVM.
pub fn optimize(mut function: Function) -> Result<Analyzed, Error> {
    let cannot_fold = |construct: &str| Refusal::Unsupported { construct: construct.into(), place: "its fold".into() };
    lower::check_operator(&function).map_err(cannot_fold)?;
    opt::mark_cold_blocks(&mut function);
    simplify(&mut function);
    lower::extract_combiner(&mut function).map_err(cannot_fold)?;
    hoist(&mut function);
    let flow = ir::verify(&function, Level::Java)?.flow;
    refuse_blocked_deopts(&function, &flow)?;
    let resumes_to_initialize = deopts(&function, &flow)
        .any(|deopt| deopt.cause == Cause::Uninitialized && deopt.resumption == Resumption::Continue);
    let may_block =
        deopts(&function, &flow).any(|deopt| !matches!(deopt.cause, Cause::Throws | Cause::NoClass | Cause::Full(_)));
    Ok(Analyzed {
        uses: Uses::of(&function, &flow),
        schema: Schema::default(),
        class_sites: Vec::new(),
        resumes_to_initialize,
        may_block,
        is_method: false,
        needs_host: None,
        function,
    })
}

fn simplify(function: &mut Function) {
    loop {
        opt::remove_trivial_parameters(function);
        opt::number_values(function);
        opt::eliminate_dead_code(function);
        if !opt::simplify_cfg(function) && !opt::skip_identities(function) {
            return;
        }
    }
}

/// Leaves the function in loop-simplify form and LCSSA.
fn hoist(function: &mut Function) {
    opt::simplify_loops(function);
    opt::hoist_loop_invariants(function);
    opt::remove_trivial_parameters(function);
    opt::number_values(function);
    opt::eliminate_dead_code(function);
    opt::form_lcssa(function);
}

fn deopts<'a>(function: &'a Function, flow: &'a Flow) -> impl Iterator<Item = &'a Deopt> {
    flow.insts(function).filter_map(|inst| {
        if let Op::Guard(deopt) = function.values[inst].op { Some(&function.deopts[deopt]) } else { None }
    })
}

fn refuse_blocked_deopts(function: &Function, flow: &Flow) -> Result<(), Refusal> {
    for Deopt { cause, place, resumption, .. } in deopts(function, flow) {
        if let Resumption::Blocked(obstacle) = resumption {
            return Err(Refusal::Unsupported {
                construct: format!("{cause}, after a store and {obstacle},"),
                place: place.clone(),
            });
        }
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GpuOptions {
    /// [`Preconditions::admits`] the launch, and no array that is written is also an input that is only read.
    pub assumes_checks: bool,
    /// The arrays are the host's own memory, so nothing need be known of what is written.
    pub shares_memory: bool,
}

pub struct GpuKernel {
    pub text: String,
    pub interface: gpu::Interface,
    pub sites: Vec<Deopt>,
}

pub fn generate_ptx(analyzed: &Analyzed, options: GpuOptions) -> Result<GpuKernel, Error> {
    match options.assumes_checks {
        true => Preconditions::of(analyzed)?.generate_ptx(analyzed, options.shares_memory, &Proofs::new()),
        false => spell_ptx(analyzed.function.clone(), analyzed, options, &Proofs::new()),
    }
}

/// `function` is a form of the analysed one, of which the proofs hold.
fn spell_ptx(
    function: Function,
    analyzed: &Analyzed,
    options: GpuOptions,
    proofs: &Proofs,
) -> Result<GpuKernel, Error> {
    let target::gpu::Threaded { mut function, mut interface, sites, shared_bytes } =
        thread(function, analyzed, options, proofs)?;
    opt::remove_trivial_parameters(&mut function);
    target::ptx::multiply_by_reciprocals(&mut function, &interface.parameters);
    target::ptx::select_instructions(&mut function);
    lower(&mut function, false);
    target::ptx::precompute(&mut function, &mut interface, analyzed.is_method);
    target::ptx::select_operands(&mut function);
    opt::eliminate_dead_code(&mut function);
    let verified = ir::verify(&function, Level::Machine)?;
    let parameters = interface.parameters.len() + interface.precomputed.results.len();
    Ok(GpuKernel { text: emit::write(&verified, emit::Options { parameters, shared_bytes }), interface, sites })
}

pub fn generate_hsail(analyzed: &Analyzed, options: GpuOptions) -> Result<GpuKernel, Error> {
    let target::gpu::Threaded { mut function, interface, sites, .. } =
        thread(analyzed.function.clone(), analyzed, options, &Proofs::new())?;
    lower(&mut function, false);
    let options = hsail::Options { parameters: interface.parameters.len() };
    Ok(GpuKernel { text: hsail::write(&ir::verify(&function, Level::Machine)?, options), interface, sites })
}

fn thread(
    function: Function,
    analyzed: &Analyzed,
    options: GpuOptions,
    proofs: &Proofs,
) -> Result<target::gpu::Threaded, Error> {
    analyzed.check_for_gpu()?;
    let GpuOptions { assumes_checks, shares_memory } = options;
    let threaded = target::gpu::assign_to_threads(function, &analyzed.uses, assumes_checks, shares_memory, proofs);
    if threaded.interface.parameters.len() > gpu::MAX_PARAMETERS {
        let limit = format!("{} kernel parameters", gpu::MAX_PARAMETERS);
        return Err(Refusal::Limit { limit, place: "its captured values and fields".into() }.into());
    }
    Ok(threaded)
}

fn lower(function: &mut Function, converts_longs: bool) {
    opt::eliminate_dead_code(function);
    lower::lower(function, converts_longs);
    opt::eliminate_dead_code(function);
}
