//! The pipeline from a live lambda to a device's text, in two halves.
//!
//! [`analyze`] runs once for a kernel and is the same for every device. [`generate`], [`generate_ptx`] and
//! [`generate_hsail`] run for each variant of it.

mod doubt;
mod specialize;

pub use specialize::specialize;

use crate::abi::cpu::Records;
use crate::abi::gpu;
use crate::abi::heap::{INTERLEAVED, Schema};
use crate::analysis::{Footprint, Grouping, Place, Uses, Zones, choose_lanes};
use crate::back::{hsail, llvm, ptx};
use crate::bytecode::{ClassId, Program};
use crate::front::{self, Assumptions, Lessons, Refusal, Translation};
use crate::ir::{self, Cause, Exit, Flow, Function, Invalid, Level, Op, Resumption};
use crate::passes::{self, Trips};

/// LLVM's time grows faster than the number of blocks, and lanes make several of each branch and each access.
const MAX_BLOCKS_WITH_LANES: usize = 1500;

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
    /// Index checks that items make as a rule, by input; see [`GpuOptions::assumes_checks`].
    pub launch_checks: Vec<Place>,
}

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

pub struct Generated {
    pub text: String,
    pub records: Records,
    pub sites: Vec<Exit>,
    /// Whether the scalar variant might be faster.
    pub is_irregular: bool,
    pub remarks: Vec<passes::Remark>,
}

/// `assumptions` says for which launches the outcome holds, even an error.
pub fn analyze(
    program: &mut dyn Program,
    assumptions: &mut Assumptions,
    lessons: &mut Lessons,
) -> Result<Analyzed, Error> {
    loop {
        let Translation { mut function, holds_booleans } = front::translate(program, assumptions, lessons)?;
        ir::verify(&function, Level::Objects)?;
        doubt::check(program, assumptions, &function)?;
        passes::mask_boolean_stores(&mut function, &holds_booleans);
        passes::remove_trivial_parameters(&mut function);
        let find_zones = |function: &mut Function| {
            passes::remove_dead_code(function);
            Zones::of(function, &Flow::of(function), lessons.has_aliases)
        };
        let zones = find_zones(&mut function);
        passes::mark_restarts(&mut function, |function, inst| zones.is_visible_write(function, inst));
        // What only the dropped frames held need not be marshalled.
        let zones = find_zones(&mut function);

        let mut has_learnt = false;
        for set in zones.all() {
            for (&site, &class) in
                set.sites.iter().flat_map(|site| set.allocated.iter().map(move |class| (site, class)))
            {
                has_learnt |= lessons.add_class(site, ClassId::from_u32(class));
            }
        }
        if !has_learnt {
            let described = zones.describe(|site| lessons.classes_at(site).map(ClassId::as_u32).collect());
            let schema = passes::assign_columns(&mut function, &zones, described, assumptions.inputs.len());
            let class_sites = zones.all().map(|set| set.sites.iter().copied().collect()).collect();
            return Ok(Analyzed { schema, class_sites, ..optimize(function)? });
        }
    }
}

/// The passes that need nothing from the JVM.
pub fn optimize(mut function: Function) -> Result<Analyzed, Error> {
    let cannot_fold = |construct: &str| Refusal::Unsupported { construct: construct.into(), place: "its fold".into() };
    passes::check_operator(&function).map_err(cannot_fold)?;
    simplify(&mut function);
    passes::extract_combiner(&mut function).map_err(cannot_fold)?;
    hoist(&mut function);
    let flow = ir::verify(&function, Level::Java)?.flow;
    refuse_blocked_exits(&function, &flow)?;
    let resumes_to_initialize = exits(&function, &flow)
        .any(|exit| exit.cause == Cause::Uninitialized && exit.resumption == Resumption::Continue);
    let may_block = exits(&function, &flow)
        .any(|exit| matches!(exit.cause, Cause::Unsupported(_) | Cause::MayCatch | Cause::Uninitialized));
    let launch_checks = Footprint::of(&function, &flow).checks.into_values().collect();
    Ok(Analyzed {
        uses: Uses::of(&function, &flow),
        schema: Schema::default(),
        class_sites: Vec::new(),
        resumes_to_initialize,
        may_block,
        launch_checks,
        function,
    })
}

fn simplify(function: &mut Function) {
    loop {
        passes::remove_trivial_parameters(function);
        passes::remove_redundancy(function);
        passes::remove_dead_code(function);
        if !passes::simplify_branches(function) {
            return;
        }
    }
}

/// Leaves the function in loop form, with its loops closed.
fn hoist(function: &mut Function) {
    passes::normalize_loops(function);
    passes::hoist_invariants(function);
    passes::remove_trivial_parameters(function);
    passes::remove_redundancy(function);
    passes::remove_dead_code(function);
    passes::close_loops(function);
}

fn exits<'a>(function: &'a Function, flow: &'a Flow) -> impl Iterator<Item = &'a Exit> {
    flow.insts(function).filter_map(|inst| {
        if let Op::Guard(exit) = function.values[inst].op { Some(&function.exits[exit]) } else { None }
    })
}

fn refuse_blocked_exits(function: &Function, flow: &Flow) -> Result<(), Refusal> {
    for Exit { cause, place, resumption, .. } in exits(function, flow) {
        if let Resumption::Blocked(obstacle) = resumption {
            return Err(Refusal::Unsupported {
                construct: format!("{cause}, after a store and {obstacle},"),
                place: place.clone(),
            });
        }
    }
    Ok(())
}

pub fn generate(analyzed: &Analyzed, variant: Variant, trips: Trips, target: Target) -> Result<Generated, Error> {
    let mut source = analyzed.function.clone();
    let width = choose_lanes(&source, target.register_bits);
    let lanes = match variant {
        Variant::Scalar => 1,
        // So that a group's new objects lie side by side.
        _ if analyzed.schema.zones.iter().any(|zone| !zone.allocated.is_empty()) => width.lanes.min(INTERLEAVED as u32),
        _ => width.lanes,
    };
    let is_too_long = passes::mark_long_loops(&mut source, trips);
    if lanes == 1 {
        // Freed of its checks, an item's own inner loop can be given lanes by LLVM.
        passes::version_loops(&mut source, false);
        passes::normalize_loops(&mut source);
        passes::close_loops(&mut source);
        ir::verify(&source, Level::Java)?;
    }
    let passes::Vectorized { mut function, mut records, sites, is_irregular, remarks } =
        passes::vectorize(&source, Grouping { lanes, by_rows: variant == Variant::Rows }, is_too_long);
    passes::sink_long_vectors(&mut function);
    passes::relocate_pointers(&mut function, &mut records);
    lower(&mut function);
    let options = llvm::Options { mask_bits: if target.has_mask_registers { 1 } else { width.element_bits } };
    let verified = ir::verify(&function, Level::Machine)?;
    if lanes > 1 && verified.flow.order.len() > MAX_BLOCKS_WITH_LANES {
        return generate(analyzed, Variant::Scalar, trips, target);
    }
    let text = llvm::write(&verified, options);
    Ok(Generated { text, records, sites, is_irregular: is_irregular && lanes > 1, remarks })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GpuOptions {
    /// The launcher has seen that every one of [`Analyzed::launch_checks`] passes for all the items, and that no array
    /// that is written is also an input that is only read.
    pub assumes_checks: bool,
    /// The arrays are the host's own memory, so nothing need be known of what is written.
    pub shares_memory: bool,
}

pub struct GpuKernel {
    pub text: String,
    pub interface: gpu::Interface,
    pub sites: Vec<Exit>,
}

pub fn generate_ptx(analyzed: &Analyzed, options: GpuOptions) -> Result<GpuKernel, Error> {
    generate_for_gpu(analyzed, options, |verified, parameters| ptx::write(verified, ptx::Options { parameters }))
}

pub fn generate_hsail(analyzed: &Analyzed, options: GpuOptions) -> Result<GpuKernel, Error> {
    generate_for_gpu(analyzed, options, |verified, parameters| hsail::write(verified, hsail::Options { parameters }))
}

/// `write` is given the kernel and the number of its parameters.
fn generate_for_gpu(
    analyzed: &Analyzed,
    options: GpuOptions,
    write: fn(&ir::Verified, usize) -> String,
) -> Result<GpuKernel, Error> {
    let passes::Threaded { mut function, interface, sites } = passes::assign_to_threads(
        analyzed.function.clone(),
        &analyzed.uses,
        options.assumes_checks,
        options.shares_memory,
    );
    if interface.parameters.len() > gpu::MAX_PARAMETERS {
        let limit = format!("{} kernel parameters", gpu::MAX_PARAMETERS);
        return Err(Refusal::Limit { limit, place: "its captured values and fields".into() }.into());
    }
    lower(&mut function);
    let text = write(&ir::verify(&function, Level::Machine)?, interface.parameters.len());
    Ok(GpuKernel { text, interface, sites })
}

fn lower(function: &mut Function) {
    passes::remove_dead_code(function);
    passes::lower(function);
    passes::remove_dead_code(function);
}
