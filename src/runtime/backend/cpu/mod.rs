//! Launches on the CPU: which variant runs the next slice.

mod arguments;
mod dry_run;
mod nests;
mod profiles;
mod record;
mod selector;
mod tuner;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use arguments::Arguments;
use nests::Nests;
use parking_lot::Mutex;
pub use tuner::{Tuned, is_compiling as is_tuner_compiling};
use tuner::{Tuner, Turn};

use super::runner::{Ran, Runner, Stop};
use super::slices::{SLICE, run_pinned};
use crate::abi::Items;
use crate::abi::cpu::{Decline, Records, Room};
use crate::device::cpu::{Compiled, Options};
use crate::device::{self, Progress, Slice, put_back};
use crate::ir::{Deopt, Resumption};
use crate::jvm::{Env, JavaValue, Symbols};
use crate::opt::TripCounts;
use crate::pipeline::{self, Error, Generated, Nesting, Target, Variant, VariantKey, VectorFactor};
use crate::runtime::code::{Code, VariantCache};
use crate::runtime::host::cpu;
use crate::runtime::marshal::{Marshalled, Strangers, with_plain_inputs};
use crate::runtime::report::statistics::Counter;
use crate::runtime::{Failure, Mode};

/// A scalar kernel with more text than this is first compiled at the baseline tier, and runs so for this long or, if
/// larger, longer.
const BASELINE_BYTES: usize = 200_000;
const BASELINE_WAIT: Duration = Duration::from_millis(100);

static IMITATED: Mutex<Option<Target>> = Mutex::new(None);
static TUNED_AT_ONCE_FROM: AtomicI32 = AtomicI32::new(i32::MAX);

/// Shapes the kernels that are compiled from now on for another processor's registers, or with `None` for this one's.
/// They are still compiled to instructions that this processor has.
pub fn imitate(target: Option<Target>) {
    let bits = target.map_or(0, |target| target.register_bits);
    assert!([0, 128, 256, 512].contains(&bits), "no vector register has {bits} bits");
    *IMITATED.lock() = target;
}

/// For tests: each launch of more items than this waits for a variant that is tuned for it, and runs that.
pub fn tune_at_once(items: i32) {
    TUNED_AT_ONCE_FROM.store(items, Relaxed);
}

fn options(target: Target, is_baseline: bool) -> Options {
    Options { is_baseline, uses_mask_registers: target.has_mask_registers }
}

/// The processor that a kernel's code is shaped for.
pub fn target(code: &Code) -> Result<Target, Error> {
    let cpu = cpu().map_err(|cause| Error::Device(cause.to_string()))?;
    let own = Target {
        register_bits: cpu.register_bits(),
        has_mask_registers: cpu.has_mask_registers(),
        converts_halves: cpu.converts_halves(),
    };
    Ok(variants(code).imitated.unwrap_or(own))
}

struct Loaded {
    executable: Box<Compiled>,
    sites: Box<[Deopt]>,
    /// Whether every item that deoptimises has had no effect.
    always_restarts: bool,
    /// Whether it has passed a dry run, and no trial has overrun since.
    is_vetted: AtomicBool,
    /// If the executable was compiled at the baseline tier.
    postponed: Option<Arc<Postponed>>,
}

/// The proper compilation of a large kernel. It starts in the background once the kernel has run for about as long as
/// it will take.
struct Postponed {
    text: String,
    records: Records,
    target: Target,
    wait: Mutex<Duration>,
    executable: OnceLock<Box<Compiled>>,
}

impl Loaded {
    fn new(executable: Box<Compiled>, sites: Vec<Deopt>, postponed: Option<Postponed>) -> Loaded {
        let always_restarts = sites.iter().all(|deopt| deopt.resumption == Resumption::Restart);
        Loaded {
            executable,
            sites: sites.into(),
            always_restarts,
            is_vetted: false.into(),
            postponed: postponed.map(Arc::new),
        }
    }

    fn best(&self) -> &Compiled {
        self.postponed.as_ref().and_then(|postponed| postponed.executable.get()).unwrap_or(&self.executable)
    }

    fn record(&self, code: &Code, time: Duration) {
        let Some(postponed) = &self.postponed else { return };
        let mut wait = postponed.wait.lock();
        let is_due = !wait.is_zero() && time >= *wait;
        *wait = wait.saturating_sub(time);
        if is_due {
            let (postponed, name) = (postponed.clone(), code.name.clone());
            // With no thread for it, the baseline code goes on.
            _ = device::in_background("sunda-tuner", move || postponed.compile(&name));
        }
    }
}

impl Postponed {
    fn compile(&self, name: &str) {
        let start = Instant::now();
        match cpu().and_then(|cpu| cpu.load(&self.text, self.records.clone(), options(self.target, false))) {
            Ok(executable) => {
                log::info!("compiled {name} (optimised) in {:.1?}", start.elapsed());
                _ = self.executable.set(executable);
            }
            Err(cause) => log::info!("{name} is not optimised, because {cause}"),
        }
        Counter::CompileNanos.add(start.elapsed().as_nanos() as u64);
    }
}

struct Variants {
    imitated: Option<Target>,
    /// The variants that suit any values. The tuner has the specialised ones.
    general: VariantCache<VariantKey, Loaded>,
    /// Those that a hurried launch has found missing, for the next preparation to compile.
    wanted: Mutex<Vec<VariantKey>>,
    /// How launches begin, with the general variant if that is a nest.
    start: OnceLock<(Nesting, Option<Loaded>)>,
    nests: Arc<Nests>,
    tuner: Tuner,
}

impl Default for Variants {
    fn default() -> Variants {
        let (wanted, start, nests, tuner) = Default::default();
        Variants {
            imitated: *IMITATED.lock(),
            general: VariantCache::new("cpu", "ll", ";"),
            wanted,
            start,
            nests,
            tuner,
        }
    }
}

fn variants(code: &Code) -> &Variants {
    code.slot()
}

/// The tuned variant that has proved fastest, if one has.
pub fn favourite(code: &Code) -> Option<&Tuned> {
    variants(code).tuner.favourite()
}

/// How the kernel's loops run, if its launches do so as nests.
pub fn nest_plan(code: &Code) -> Vec<String> {
    let is_nest = favourite(code).map_or(variants(code).first_nest().is_some(), |it| it.factor == VectorFactor::Nest);
    if is_nest { variants(code).nests.plan() } else { Vec::new() }
}

/// Whether the code that ran last may yet give way to faster code.
pub fn is_being_tuned(code: &Code) -> bool {
    variants(code).tuner.is_unfinished()
}

impl Variants {
    fn first_nest(&self) -> Option<&Loaded> {
        self.start.get()?.1.as_ref()
    }

    /// The first launch to ask decides it. A nest that fails to compile leaves the kernel to the other variants.
    fn nesting(&self, code: &Code, marshalled: &Marshalled) -> Nesting {
        let decide = || {
            if !pipeline::may_be_nest(&code.analyzed) {
                return (Nesting::Never, None);
            }
            match self.load_nest(code, marshalled) {
                Ok(None) => (Nesting::Later, None),
                Ok(nest) => (Nesting::First, nest),
                Err(cause) => {
                    log::info!("{} is not a nest, because {cause}", code.name);
                    (Nesting::Never, None)
                }
            }
        };
        self.start.get_or_init(decide).0
    }

    fn load_nest(&self, code: &Code, marshalled: &Marshalled) -> Result<Option<Loaded>, Error> {
        let cpu = cpu().map_err(|cause| Error::Device(cause.to_string()))?;
        let (target, start, launch) = (target(code)?, Instant::now(), arguments::sizes(&code.analyzed, marshalled));
        let generated = code.generate(|analyzed| self.nests.generate_first(analyzed, launch, target))?;
        let Some(Generated { text, records, sites, is_irregular, .. }) = generated else { return Ok(None) };
        self.general.dump(code, "Nest", &text);
        log::debug!("{} runs with {}", code.name, self.nests.plan().join("; "));
        let executable = self.general.load(code, "Nest", || cpu.load(&text, records, options(target, false)))?;
        self.tuner.note_general(&executable, start.elapsed(), is_irregular);
        Ok(Some(Loaded::new(executable, sites, None)))
    }

    fn get(&self, code: &Code, key: VariantKey) -> Result<&Loaded, Error> {
        self.general.get_or_compile(key, || self.load(code, key.variant, key.trip_counts))
    }

    fn load(&self, code: &Code, variant: Variant, trip_counts: TripCounts) -> Result<Loaded, Error> {
        let cpu = cpu().map_err(|cause| Error::Device(cause.to_string()))?;
        let (target, start) = (target(code)?, Instant::now());
        let name = format!("{}{variant:?}", if trip_counts == TripCounts::Any { "long-running " } else { "" });
        let generated = code.generate(|analyzed| pipeline::generate(analyzed, variant, trip_counts, target))?;
        self.general.dump(code, &name, &generated.text);
        let Generated { text, records, sites, is_irregular, .. } = generated;
        let is_baseline = records.lanes == 1 && text.len() > BASELINE_BYTES;
        let executable =
            self.general.load(code, &name, || cpu.load(&text, records.clone(), options(target, is_baseline)))?;
        let wait = Mutex::new(BASELINE_WAIT.mul_f64((text.len() as f64 / BASELINE_BYTES as f64).powf(1.5)));
        let postponed = is_baseline.then(|| Postponed { text, records, target, wait, executable: OnceLock::new() });
        self.tuner.note_general(&executable, start.elapsed(), is_irregular);
        Ok(Loaded::new(executable, sites, postponed))
    }
}

/// Each call runs one slice.
#[derive(Clone, Copy)]
pub struct OnCpu {
    variant_key: VariantKey,
    /// Whether its key says yet how it may nest.
    is_begun: bool,
    turn: Option<Turn>,
    cores: usize,
    is_hurried: bool,
    /// Nobody has asked for Sunda, so tuning must cost little beside the work.
    is_unasked: bool,
    is_section: bool,
    /// When a trial that is still running has shown that its variant was vetted on easier items.
    overrun: Option<Instant>,
    /// When a trial leaves its other items to the JVM.
    deadline: Option<Instant>,
}

impl OnCpu {
    /// It uses at most so many cores, and at least one.
    pub fn new(cores: usize, mode: &Mode) -> OnCpu {
        let variant_key =
            VariantKey { variant: Variant::Rows, trip_counts: TripCounts::Short, nesting: Nesting::Never };
        OnCpu {
            variant_key,
            is_begun: false,
            turn: None,
            cores,
            is_hurried: mode.is_hurried,
            is_section: mode.rules.is_stream && cores == 1,
            is_unasked: mode.rules.is_auto && mode.rules.is_stream,
            overrun: None,
            deadline: None,
        }
    }

    fn general<'k, 'e>(&mut self, code: &'k Code, marshalled: &Marshalled) -> Result<&'k Loaded, Stop<'e>> {
        let variants = variants(code);
        if self.is_unasked {
            variants.tuner.economize();
        }
        if self.is_hurried && variants.start.get().is_none() {
            return Err(Stop::Refused(Error::Unready));
        } else if !std::mem::replace(&mut self.is_begun, true) && variants.nests.is_worth_offering() {
            self.variant_key.nesting = variants.nesting(code, marshalled);
        }
        if let Some(nest) = variants.first_nest().filter(|_| self.variant_key.nesting == Nesting::First) {
            return Ok(nest);
        }
        let key = VariantKey { nesting: Nesting::Never, ..self.variant_key };
        if self.is_hurried && variants.general.get(key).is_none() {
            let mut wanted = variants.wanted.lock();
            wanted.retain(|&other| other != key);
            wanted.push(key);
            return Err(Stop::Refused(Error::Unready));
        }
        variants.get(code, key).map_err(Stop::Refused)
    }

    /// Calls `run` with a slice and the variant whose turn it is, and returns what [`run_pinned`] does. `None` means
    /// that the launch is recalled, since that variant needs more roots than it can have.
    fn with_slice<'k, 'e, T>(
        &mut self,
        code: &'k Code,
        marshalled: &Marshalled<'e>,
        (pending, max_deopts): (&mut VecDeque<Items>, usize),
        mut run: impl FnMut(&'k Loaded, Room, Slice) -> T,
    ) -> Result<Option<(T, Duration)>, Stop<'e>> {
        let (tuner, general) = (&variants(code).tuner, self.general(code, marshalled)?);
        loop {
            let (outcome, time) = run_pinned(marshalled, pending, max_deopts, |slice| {
                let arguments = &Arguments { marshalled, buffers: slice.buffers };
                let loaded =
                    tuner.choose(code, self.variant_key, arguments, self.is_section, &mut self.turn).unwrap_or(general);
                let room = loaded.executable.room();
                let wanted = || slice.buffers.len() + loaded.executable.most_references(self.cores, room, slice.inputs);
                match marshalled.on_heap.as_ref().map(|on_heap| (on_heap, wanted())) {
                    Some((on_heap, wanted)) if !on_heap.has_roots_for(wanted) => Err((on_heap, wanted)),
                    _ => Ok(run(loaded, room, slice)),
                }
            })?;
            match outcome {
                Ok(result) => return Ok(Some((result, time))),
                Err((on_heap, wanted)) if on_heap.reserve_roots(wanted) => {}
                Err(_) => break,
            }
        }
        code.slot::<Strangers>().ask_for_copy("its items hold too many references at once");
        Ok(None)
    }
}

fn abandoned() -> device::Error {
    device::Error("a pause for the collector failed".into())
}

impl Runner for OnCpu {
    const LAUNCHES: Counter = Counter::CpuLaunches;
    const ITEMS: Counter = Counter::CpuItems;
    const NEEDS_IDENTITY: bool = false;
    const CAN_INTERRUPT: bool = true;
    const SHARES_HEAP: bool = true;

    fn open(_: usize, cores: usize, mode: &Mode) -> Result<OnCpu, device::Error> {
        Ok(OnCpu::new(cores, mode))
    }

    fn run<'k, 'e>(
        &mut self,
        code: &'k Code,
        marshalled: &Marshalled<'e>,
        pending: &mut VecDeque<Items>,
        max_deopts: usize,
    ) -> Result<Ran<'k>, Stop<'e>> {
        let (tuner, general) = (&variants(code).tuner, self.general(code, marshalled)?);
        if marshalled.item_count() > TUNED_AT_ONCE_FROM.load(Relaxed) {
            let specialization = marshalled
                .with_buffers(|buffers, _| Arguments { marshalled, buffers }.specialization(&code.analyzed))?;
            tuner.tune_at_once(code, self.variant_key, specialization).map_err(Stop::Refused)?;
        }
        let (cores, on_heap) = (self.cores, marshalled.on_heap.as_ref());
        on_heap.map_or(Ok(()), |on_heap| on_heap.make_room(code, pending, cores))?;
        let ran = self.with_slice(code, marshalled, (pending, max_deopts), |loaded, room, slice| {
            let run = |slice: Slice| loaded.best().run_on(cores, room, slice);
            (loaded, if let Some(on_heap) = on_heap { on_heap.run(code, slice, run) } else { run(slice) })
        })?;
        let Some(((loaded, progress), time)) = ran else { return Ok(Ran::default()) };
        on_heap.map_or(Ok(()), |on_heap| on_heap.tenure(code.analyzed.schema.nursery()))?;
        general.record(code, time);
        if self.overrun.is_some_and(|overrun| Instant::now() > overrun) {
            loaded.is_vetted.store(false, Relaxed);
        }
        let Progress { started, deoptimized, declined, .. } = progress?;
        if loaded.executable.is_nest() {
            Counter::NestItems.add(started);
        }
        match declined {
            Some(Decline::NarrowRows) => self.variant_key.variant = Variant::Flat,
            Some(Decline::LongLoops) => self.variant_key.trip_counts = TripCounts::Any,
            Some(Decline::Unproved) => {
                log::debug!("{} could not prove the checks of a block", code.name);
                self.variant_key.nesting = Nesting::Never;
                variants(code).nests.note(false);
            }
            Some(Decline::Cramped) => {}
            Some(Decline::Abandoned) => return Err(abandoned().into()),
            None => {
                if pending.is_empty() && loaded.executable.is_nest() {
                    variants(code).nests.note(true);
                }
                let is_last = pending.is_empty() || self.deadline.is_some_and(|deadline| Instant::now() > deadline);
                tuner.record(code, &mut self.turn, started, time, is_last)
            }
        }
        Ok(Ran { started, deoptimized, sites: &loaded.sites })
    }

    fn begin_trial<'e>(
        &mut self,
        code: &Code,
        marshalled: &Marshalled<'e>,
        pending: &VecDeque<Items>,
        deadline: Instant,
    ) -> Result<(), Stop<'e>> {
        let start = Instant::now();
        variants(code).tuner.hurry(code);
        self.vet(code, marshalled, pending, deadline)?;
        Counter::VettingNanos.add(start.elapsed().as_nanos() as u64);
        self.deadline = Some(deadline + start.elapsed());
        Ok(())
    }

    /// No tuned variant could save as much as it costs to choose one.
    fn try_small_launch<'e>(
        &mut self,
        env: Env<'e>,
        symbols: &Symbols,
        code: &Code,
        inputs: &[JavaValue<'e>],
        pending: &mut VecDeque<Items>,
    ) -> Result<u64, Failure<'e>> {
        let suits = |general: &&Loaded| general.always_restarts && general.executable.is_small(pending[0].len());
        let general =
            variants(code).general.get(self.variant_key).and_then(|loaded| loaded.as_ref().ok()).filter(suits);
        let Some(general) = general.filter(|_| pending[0].end <= TUNED_AT_ONCE_FROM.load(Relaxed)) else {
            return Ok(0);
        };
        let most_references = || general.executable.most_references(1, Room::default(), &[]);
        let ran =
            with_plain_inputs(env, (symbols, &code.analyzed), inputs, most_references, |inputs, buffers, pause| {
                let slice = Slice { inputs, buffers, pending, duration: SLICE, max_deopts: 1, pause, eden: None };
                general.executable.run_small(slice)
            })?;
        let Some(Progress { started, deoptimized, declined, .. }) = ran.transpose()? else { return Ok(0) };
        if declined == Some(Decline::Abandoned) {
            return Err(abandoned().into());
        }
        deoptimized.iter().for_each(|each| put_back(pending, each.item..each.item + 1));
        Ok(started - deoptimized.len() as u64)
    }

    fn prepare<'e>(&mut self, code: &Code, marshalled: &Marshalled<'e>, _: &Items) -> Result<(), Stop<'e>> {
        self.general(code, marshalled)?;
        let wanted = if self.is_hurried { Vec::new() } else { std::mem::take(&mut *variants(code).wanted.lock()) };
        wanted
            .into_iter()
            .try_for_each(|variant_key| variants(code).get(code, variant_key).map(drop).map_err(Stop::Refused))
    }
}
