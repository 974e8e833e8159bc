//! Launches on an NVIDIA card, over copies of the arrays: which variant may run, and what the launch cost.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::Failure;
use super::code::{Code, Language};
use super::marshal::Marshalled;
use super::resident::{self, Ticket, Yield};
use super::runner::{Ran, Runner, Stop};
use super::statistics::Counter;
use crate::abi::Items;
use crate::abi::gpu::Interface;
use crate::compile::{self, Error, GpuOptions};
use crate::device::cuda::copying::{Costs, Kept, Loaded, Outcome, Request};
use crate::device::cuda::{self, Card, Current};
use crate::device::{self, Arrays, Shape};
use crate::ir::Exit;
use crate::jvm::Env;

/// With debug on for this target, launches are timed and each logs its costs.
const TIMING: &str = "sunda::timing";

struct Variant {
    text: String,
    interface: Arc<Interface>,
    sites: Box<[Exit]>,
    /// With each card's ordinal. A failure to load is not kept, since its cause may pass.
    loaded: Mutex<Vec<(usize, Arc<Loaded>)>>,
}

pub struct Variants {
    language: Language,
    /// By whether it assumes the launch checks.
    generated: [OnceLock<Result<Variant, Error>>; 2],
}

impl Default for Variants {
    fn default() -> Variants {
        Variants { language: Language::new("ptx", "//"), generated: Default::default() }
    }
}

fn variant_name(assumes_checks: bool) -> &'static str {
    if assumes_checks { "Unchecked" } else { "Checked" }
}

impl Variants {
    fn generate(&self, code: &Code, assumes_checks: bool) -> Result<&Variant, Error> {
        let generate = || {
            let options = GpuOptions { assumes_checks, shares_memory: false };
            let kernel = code.generate(|analyzed| compile::generate_ptx(analyzed, options))?;
            code.dump(&self.language, variant_name(assumes_checks), &kernel.text);
            let (interface, sites) = (kernel.interface.into(), kernel.sites.into());
            Ok(Variant { text: kernel.text, interface, sites, loaded: Mutex::default() })
        };
        self.generated[usize::from(assumes_checks)].get_or_init(generate).as_ref().map_err(Clone::clone)
    }

    fn load(
        &self,
        env: Env,
        code: &Code,
        variant: &Variant,
        name: &str,
        current: &Current,
    ) -> Result<Arc<Loaded>, Error> {
        let (mut loaded, card) = (variant.loaded.lock(), current.card.ordinal);
        if let Some((_, known)) = loaded.iter().find(|(ordinal, _)| *ordinal == card) {
            return Ok(known.clone());
        }
        let attempt = || Loaded::new(current, &variant.text, variant.interface.clone());
        let load = || match attempt() {
            Err(cause) if cuda::is_full(&cause) && resident::make_room(env, current.card)? => attempt(),
            outcome => outcome,
        };
        let new = Arc::new(code.load(&self.language, name, load)?);
        loaded.push((card, new.clone()));
        Ok(new)
    }
}

/// Each call runs until the items are done or enough have exited.
pub struct OnCard {
    card: &'static Card,
    /// The kernel's name and the costs so far, once a timed launch has run items.
    timed: Option<(String, Costs)>,
    yielded: Option<Yield>,
    yields: usize,
    /// Whether the latest run has written to an array of the host's, or could write to a resident one.
    may_have_stored: Cell<bool>,
    _ticket: Ticket,
}

impl OnCard {
    pub fn new(card: &'static Card) -> OnCard {
        OnCard {
            card,
            timed: None,
            yielded: None,
            yields: 0,
            may_have_stored: Cell::new(false),
            _ticket: Ticket::take(),
        }
    }

    /// The variant that suits these items, on the card.
    fn load<'k, 'e>(
        &self,
        code: &'k Code,
        arrays: &Copied,
        items: &Items,
    ) -> Result<(&'k Variant, Current, Arc<Loaded>), Stop<'e>> {
        let assumes_checks = arrays.pass_checks(code, items);
        let variant = code.ptx.generate(code, assumes_checks).map_err(Stop::Refused)?;
        let current = self.card.enter()?;
        let (env, name) = (arrays.marshalled.env(), variant_name(assumes_checks));
        let loaded = code.ptx.load(env, code, variant, name, &current).map_err(Stop::Refused)?;
        Ok((variant, current, loaded))
    }
}

impl Runner for OnCard {
    const LAUNCHES: Counter = Counter::PtxLaunches;
    const ITEMS: Counter = Counter::PtxItems;
    const NEEDS_IDENTITY: bool = true;
    const SHORTEST_RUN: usize = 256;

    fn run<'k, 'e>(
        &mut self,
        code: &'k Code,
        marshalled: &Marshalled<'e>,
        pending: &mut VecDeque<Items>,
        max_exits: usize,
    ) -> Result<Ran<'k>, Stop<'e>> {
        self.may_have_stored.set(false);
        let arrays = &Copied::new(marshalled, &self.may_have_stored);
        let (variant, current, loaded) =
            self.load(code, arrays, &(pending[0].start..pending[pending.len() - 1].end))?;

        let is_timed = log::log_enabled!(target: TIMING, log::Level::Debug);
        // A launch that keeps going to the JVM is better off copying only what its items touch.
        if self.yields == 1 {
            self.yielded = None;
        }
        let first = pending[0].start;
        let launch = |kept: &mut [Kept]| {
            arrays.may_have_stored.update(|before| before || !kept.is_empty());
            let request = Request { inputs: &marshalled.inputs, arrays, kept, pending, max_exits, is_timed };
            loaded.run(&current, request).map_err(|cause| {
                let may_repeat = cuda::is_full(&cause) && pending.front().is_some_and(|items| items.start == first);
                (cause, may_repeat)
            })
        };
        let Outcome { started, exited, costs } = resident::with_mirrors(self.card, marshalled, &arrays.shapes, launch)?;
        Counter::BytesToDevice.add(costs.bytes_to_device);
        Counter::BytesToHost.add(costs.bytes_to_host);
        if is_timed {
            Counter::KernelNanos.add(costs.kernel_time.as_nanos() as u64);
            Counter::CopyNanos.add(costs.copy_time.as_nanos() as u64);
            self.timed.get_or_insert_with(|| (code.name.clone(), Costs::default())).1 += costs;
        }
        Ok(Ran { started, exited, sites: &variant.sites })
    }

    fn prepare<'e>(&mut self, code: &Code, marshalled: &Marshalled<'e>, items: &Items) -> Result<(), Stop<'e>> {
        self.load(code, &Copied::new(marshalled, &self.may_have_stored), items).map(drop)
    }

    fn has_changed_nothing(&self) -> bool {
        !self.may_have_stored.get()
    }

    fn yield_to_jvm<'e>(&mut self, env: Env<'e>) -> Result<(), Failure<'e>> {
        self.yields += 1;
        self.yielded = Some(Yield::to_host(env)?);
        Ok(())
    }
}

impl Drop for OnCard {
    fn drop(&mut self) {
        if let Some((name, Costs { chunks, pins, bytes_to_device, bytes_to_host, kernel_time, copy_time })) =
            &self.timed
        {
            log::debug!(
                target: TIMING,
                "launch on ptx:{}: kernel_ns={} copy_ns={} bytes_to_device={bytes_to_device} \
                 bytes_to_host={bytes_to_host} chunks={chunks} pins={pins} body={name}",
                self.card.ordinal,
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
}

impl<'a, 'e> Copied<'a, 'e> {
    fn new(marshalled: &'a Marshalled<'e>, may_have_stored: &'a Cell<bool>) -> Self {
        Copied { marshalled, shapes: marshalled.shapes().collect(), may_have_stored }
    }

    /// Whether these items may run the variant of [`GpuOptions::assumes_checks`].
    fn pass_checks(&self, code: &Code, items: &Items) -> bool {
        let handle = |input: u32| self.marshalled.inputs[input as usize] as usize;
        let length = |handle: usize| self.shapes[handle].length;
        let are_in_bounds = code.analyzed.launch_checks.iter().all(|(input, stride)| {
            let (low, high) = stride.fix(&self.marshalled.inputs, length).span(items);
            low >= 0 && high < length(handle(*input)).into()
        });
        let inputs = code.analyzed.uses.inputs.iter();
        let mut only_read = inputs.filter(|(_, usage)| usage.is_some_and(|usage| usage.reads && !usage.writes));
        are_in_bounds && !only_read.any(|(&input, _)| self.marshalled.is_written(handle(input)))
    }
}

impl Arrays for Copied<'_, '_> {
    fn shapes(&self) -> &[Shape] {
        &self.shapes
    }

    fn pin(&self, handle: usize, writes: bool, work: &mut dyn FnMut(usize)) -> Result<(), device::Error> {
        self.may_have_stored.update(|before| before || writes);
        let held = self.marshalled.with_elements(handle, writes, work);
        held.map_err(|_| device::Error::cannot_pin())
    }
}
