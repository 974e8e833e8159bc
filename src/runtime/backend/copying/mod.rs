//! Launches on a GPU that has memory of its own, over copies of the arrays, and what they cost.

mod nests;
mod variants;

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use variants::{Inputs, Variant, Variants};

use super::gpu::{Gpu, SHORTEST_RUN};
use super::runner::{Ran, Runner, Stop};
use super::work::check_items_are_short;
use crate::abi::Items;
use crate::bytecode::names;
use crate::device::transfer::{self, Costs, Deferred, Device, Kept, Loaded, Outcome, Request};
use crate::device::{self, Arrays, Pass, Shape};
use crate::jvm::Env;
use crate::pipeline::{self, Analyzed, GpuKernel, GpuNests, Preconditions, Proofs};
use crate::runtime::code::Code;
use crate::runtime::marshal::Marshalled;
use crate::runtime::report::statistics::Counter;
use crate::runtime::resident::{self, JobScope, Ticket, Yield};
use crate::runtime::{Failure, Mode};
use crate::target::gpu::nest::Schedule;

/// With debug on for this target, launches are timed and each logs its costs.
const TIMING: &str = "sunda::timing";
/// The most memory that one run's deferred stores may take.
const MAX_DEFERRED_BYTES: usize = 256 << 20;

/// All that differs between such GPUs.
pub trait OwnsMemory: Gpu {
    type Device: Device;
    const GENERATE_UNCHECKED: Unchecked;
    const GENERATE_NEST: Nest;

    /// Whether its driver ends a kernel that runs for long.
    fn has_watchdog(self) -> bool;
}

/// Generates a variant without the checks that the launcher makes or has proved. The flag is `shares_memory`.
pub type Unchecked = fn(&Preconditions, &Analyzed, bool, &Proofs) -> Result<GpuKernel, pipeline::Error>;

/// Generates a variant of a nest, for launches with so many inputs.
pub type Nest = fn(&GpuNests, Schedule, usize) -> Result<GpuKernel, pipeline::Error>;

/// A variant, its inputs, the GPU, and what that has made of it.
type Ready<'k, 'm, D> = (&'k Variant<D>, Inputs<'m>, D, &'k Loaded<D>);

/// Each call runs until the items are done, enough have deoptimised or the deadline has passed.
pub struct Copying<G: OwnsMemory> {
    gpu: G,
    ordinal: usize,
    /// The most threads that may copy.
    cores: usize,
    /// Whether `auto` chose the GPU.
    is_unasked: bool,
    deadline: Option<Instant>,
    /// If the CPU takes over when the next run fails: whether that run's items could simply run again.
    takeover: Option<bool>,
    /// The kernel's name and the costs so far, once a timed launch has run items.
    timed: Option<(String, Costs)>,
    job_scope: Option<Arc<JobScope>>,
    yielded: Option<Yield>,
    yields: usize,
    /// Whether the latest run has written to an array of the host's, or could write to a resident one.
    may_have_stored: Cell<bool>,
    _ticket: Ticket,
}

impl<G: OwnsMemory> Copying<G> {
    /// The variant that suits these items, on the GPU.
    fn load<'k, 'm, 'e>(
        &self,
        code: &'k Code,
        arrays: &Copied<'m, '_>,
        items: &Items,
    ) -> Result<Ready<'k, 'm, G::Device>, Stop<'e>> {
        if self.is_unasked && self.gpu.has_watchdog() {
            check_items_are_short(code, &arrays.marshalled.inputs, &arrays.shapes).map_err(Stop::Refused)?;
        }
        let variants = code.slot::<Variants<G>>();
        let (variant, inputs) =
            variants.generate(code, arrays.marshalled, &arrays.shapes, items).map_err(Stop::Refused)?;
        let device = G::Device::enter(self.ordinal)?;
        let loaded = variants.load(arrays.marshalled.env(), code, variant, &device).map_err(Stop::Refused)?;
        Ok((variant, inputs, device, loaded))
    }
}

impl<G: OwnsMemory> Runner for Copying<G> {
    const LAUNCHES: Counter = G::LAUNCHES;
    const ITEMS: Counter = G::ITEMS;
    const NEEDS_IDENTITY: bool = true;
    const WINDOW_WIDTH: i32 = 8;
    const TAKES_MANY_WINDOWS: bool = true;
    const SHORTEST_RUN: usize = SHORTEST_RUN;

    fn open(ordinal: usize, cores: usize, mode: &Mode) -> Result<Self, device::Error> {
        Ok(Copying {
            gpu: G::OPEN(ordinal)?,
            ordinal,
            cores,
            is_unasked: mode.rules.is_auto,
            deadline: mode.deadline,
            takeover: None,
            timed: None,
            job_scope: mode.job_scope.clone(),
            yielded: None,
            yields: 0,
            may_have_stored: Cell::new(false),
            _ticket: Ticket::take(),
        })
    }

    fn enter_unasked() -> Result<Option<Pass<'static>>, device::Error> {
        G::ENTER_UNASKED().map(Some)
    }

    fn run<'k, 'e>(
        &mut self,
        code: &'k Code,
        marshalled: &Marshalled<'e>,
        pending: &mut VecDeque<Items>,
        max_deopts: usize,
    ) -> Result<Ran<'k>, Stop<'e>> {
        self.may_have_stored.set(false);
        let takeover = self.takeover.take();
        let arrays = &Copied::new(marshalled, &self.may_have_stored, self.cores);
        let may_leave_in_flight = !self.is_unasked && (self.job_scope.is_some() || resident::is_active());
        let place = may_leave_in_flight.then(|| place_of(marshalled.env(), code));
        let (variant, inputs, device, loaded) =
            self.load(code, arrays, &(pending[0].start..pending[pending.len() - 1].end))?;

        let is_timed = log::log_enabled!(target: TIMING, log::Level::Debug);
        // A launch that keeps going to the JVM is better off copying only what its items touch.
        if self.yields == 1 {
            self.yielded = None;
        }
        // If an item throws on the CPU, those above it do not run again, and must not be left with half their stores.
        let defers = takeover.is_some_and(|is_repeatable| !is_repeatable || variant.kernel.interface.can_deoptimize());
        let (first, given, deadline) = (pending[0].start, defers.then(|| pending.clone()), self.deadline);
        let launch = |kept: &mut [Kept]| {
            let writes_kept = kept.iter().any(|kept| marshalled.is_written(kept.handle));
            arrays.may_have_stored.update(|before| before || writes_kept);
            let (inputs, window) = (&*inputs, marshalled.window());
            let deferred = (defers && !writes_kept).then(|| Deferred::with_room_for(MAX_DEFERRED_BYTES));
            let request =
                Request { inputs, arrays, kept, pending, max_deopts, deadline, deferred, window, is_timed, place };
            loaded.run(&device, request).map_err(|cause| {
                let may_repeat =
                    G::Device::is_full(&cause) && pending.front().is_some_and(|items| items.start == first);
                (cause, may_repeat)
            })
        };
        let job = self.job_scope.as_deref().filter(|_| self.yielded.is_none());
        let job = job.map(|job| (job, loaded.read_anywhere(&inputs)));
        let outcome = resident::with_device_copies(device.id(), marshalled, &arrays.shapes, job, launch);
        let Outcome { started, deoptimized, costs } = match (outcome, given) {
            (Err(cause), Some(given)) if transfer::has_no_room(&cause) => {
                *pending = given;
                return Err(Stop::Refused(pipeline::Error::TooLarge(cause.0)));
            }
            (outcome, _) => outcome?,
        };
        Counter::BytesToDevice.add(costs.bytes_to_device);
        Counter::BytesToHost.add(costs.bytes_to_host);
        if is_timed {
            Counter::KernelNanos.add(costs.kernel_time.as_nanos() as u64);
            Counter::CopyNanos.add(costs.copy_time.as_nanos() as u64);
            self.timed.get_or_insert_with(|| (code.name.clone(), Costs::default())).1 += costs;
        }
        Ok(Ran { started, deoptimized, sites: &variant.kernel.sites })
    }

    fn prepare<'e>(&mut self, code: &Code, marshalled: &Marshalled<'e>, items: &Items) -> Result<(), Stop<'e>> {
        self.load(code, &Copied::new(marshalled, &self.may_have_stored, self.cores), items).map(drop)
    }

    fn expect_takeover(&mut self, is_repeatable: impl FnOnce() -> bool) {
        self.takeover = Some(is_repeatable());
    }

    fn has_changed_nothing(&self) -> bool {
        !self.may_have_stored.get()
    }

    fn epoch(&self) -> Option<u64> {
        resident::epoch().filter(|_| !self.is_unasked)
    }

    fn yield_to_jvm<'e>(&mut self, env: Env<'e>) -> Result<(), Failure<'e>> {
        self.yields += 1;
        self.yielded = Some(Yield::to_host(env)?);
        Ok(self.job_scope.iter().try_for_each(|job| job.vacate(env))?)
    }
}

/// The user's line from which the kernel was first launched. It calls Java.
fn place_of<'k>(env: Env, code: &'k Code) -> &'k Arc<str> {
    #[derive(Default)]
    struct Place(OnceLock<Arc<str>>);
    let ask = || {
        let name = env.string(&code.name).ok()?.into();
        let place = env.call_static(names::REPORT, "caller", "(Ljava/lang/String;)Ljava/lang/String;", &[name]);
        place.ok()?.object()?.text().ok()
    };
    let Place(known) = code.slot();
    known.get().unwrap_or_else(|| {
        let place = ask().unwrap_or_else(|| code.name.clone());
        known.get_or_init(|| place.into())
    })
}

impl<G: OwnsMemory> Drop for Copying<G> {
    fn drop(&mut self) {
        if let Some((name, costs)) = &self.timed {
            let Costs { chunks, pins, bytes_to_device, bytes_to_host, kernel_time, copy_time } = costs;
            log::debug!(
                target: TIMING,
                "launch on {}:{}: kernel_ns={} copy_ns={} bytes_to_device={bytes_to_device} \
                 bytes_to_host={bytes_to_host} chunks={chunks} pins={pins} body={name}",
                G::LANGUAGE, self.ordinal,
                kernel_time.as_nanos(),
                copy_time.as_nanos()
            );
        }
    }
}

struct Copied<'a, 'e> {
    marshalled: &'a Marshalled<'e>,
    shapes: Vec<Shape>,
    may_have_stored: &'a Cell<bool>,
    cores: usize,
}

impl<'a, 'e> Copied<'a, 'e> {
    fn new(marshalled: &'a Marshalled<'e>, may_have_stored: &'a Cell<bool>, cores: usize) -> Self {
        Copied { marshalled, shapes: marshalled.shapes().collect(), may_have_stored, cores }
    }
}

impl Arrays for Copied<'_, '_> {
    fn shapes(&self) -> &[Shape] {
        &self.shapes
    }

    fn pin(&self, handle: usize, writes: bool, work: &mut dyn FnMut(usize)) -> Result<(), device::Error> {
        self.may_have_stored.update(|before| before || writes);
        self.marshalled.with_elements(handle, writes, work).map_err(|_| device::Error::cannot_pin())
    }

    fn helpers(&self) -> (Option<&'static device::Helpers>, usize) {
        (crate::runtime::host::helpers(), self.cores)
    }
}
