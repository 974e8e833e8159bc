//! Launches on the CPU: which variant runs the next slice.

use std::collections::VecDeque;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;

use super::code::{Code, Language};
use super::marshal::Marshalled;
use super::race::Race;
use super::runner::{Ran, Runner, Stop};
use super::slices::run_pinned;
use super::statistics::Counter;
use crate::abi::Items;
use crate::abi::cpu::{Decline, Records};
use crate::compile::{self, Error, Generated, Target, Variant};
use crate::device::{self, Executable, Progress, cpu::Cpu};
use crate::ir::Exit;
use crate::passes::Trips;

/// A scalar kernel with more text than this is first compiled in haste, and runs so for this long or, if larger,
/// longer.
const HASTY_BYTES: usize = 200_000;
const HASTY_WAIT: Duration = Duration::from_millis(100);

static CPU: OnceLock<Result<Cpu, device::Error>> = OnceLock::new();
static IMITATED: Mutex<Option<Target>> = Mutex::new(None);

/// If the device cannot start, each kernel says why when it fails to compile.
pub fn initialize(cores: usize) {
    CPU.get_or_init(|| Cpu::new(cores));
}

fn cpu() -> Result<&'static Cpu, device::Error> {
    CPU.get().expect("Native.initialize comes first").as_ref().map_err(Clone::clone)
}

/// Names the processor for people, or says why the device could not start.
pub fn describe_cpu() -> Result<String, device::Error> {
    cpu().map(|cpu| format!("{}, {}-bit vectors", cpu.processor(), cpu.register_bits()))
}

/// Shapes the kernels that are compiled from now on for another processor's registers, or with `None` for this one's.
/// They are still compiled to this processor's instructions.
pub fn imitate(target: Option<Target>) {
    let bits = target.map_or(0, |target| target.register_bits);
    assert!([0, 128, 256, 512].contains(&bits), "no vector register has {bits} bits");
    *IMITATED.lock() = target;
}

/// The processor that a kernel's code is shaped for.
pub(super) fn target(code: &Code) -> Result<Target, Error> {
    let cpu = cpu().map_err(|cause| Error::Device(cause.to_string()))?;
    let own = Target { register_bits: cpu.register_bits(), has_mask_registers: cpu.has_mask_registers() };
    Ok(code.cpu.imitated.unwrap_or(own))
}

struct Loaded {
    executable: Box<dyn Executable>,
    sites: Box<[Exit]>,
    /// If the executable was compiled in haste.
    postponed: Option<Postponed>,
}

/// The proper compilation of a large kernel, which waits until the kernel has run for about as long as that will take.
struct Postponed {
    text: String,
    records: Records,
    wait: Mutex<Duration>,
    executable: OnceLock<Result<Box<dyn Executable>, Error>>,
}

impl Loaded {
    fn best(&self, code: &Code) -> &dyn Executable {
        let proper = self.postponed.as_ref().filter(|postponed| postponed.wait.lock().is_zero()).map(|postponed| {
            let load = || cpu()?.load(&postponed.text, postponed.records.clone(), false);
            postponed.executable.get_or_init(|| code.load(&code.cpu.language, "optimised", load))
        });
        &**proper.and_then(|proper| proper.as_ref().ok()).unwrap_or(&self.executable)
    }

    fn record(&self, time: Duration) {
        if let Some(mut wait) = self.postponed.as_ref().map(|postponed| postponed.wait.lock()) {
            *wait = wait.saturating_sub(time);
        }
    }
}

pub struct Variants {
    language: Language,
    imitated: Option<Target>,
    /// By `Trips`, then by `Variant`.
    loaded: [[OnceLock<Result<Loaded, Error>>; 3]; 2],
    is_irregular: AtomicBool,
    race: Mutex<Race>,
}

impl Default for Variants {
    fn default() -> Variants {
        let (loaded, is_irregular, race) = Default::default();
        Variants { language: Language::new("ll", ";"), imitated: *IMITATED.lock(), loaded, is_irregular, race }
    }
}

impl Variants {
    /// The variant for the next slice, given the one with lanes that suits the launch.
    fn choose(&self, with_lanes: Variant) -> Variant {
        if self.is_irregular.load(Relaxed) && self.race.lock().next_is_scalar() { Variant::Scalar } else { with_lanes }
    }

    pub fn prefers_scalar(&self) -> bool {
        self.race.lock().leader_is_scalar
    }

    fn record(&self, variant: Variant, items: u64, time: Duration) {
        if self.is_irregular.load(Relaxed) {
            self.race.lock().record(variant == Variant::Scalar, items, time);
        }
    }

    fn get(&self, code: &Code, variant: Variant, trips: Trips) -> Result<&Loaded, Error> {
        self.loaded[trips as usize][variant as usize]
            .get_or_init(|| self.load(code, variant, trips))
            .as_ref()
            .map_err(Clone::clone)
    }

    fn load(&self, code: &Code, variant: Variant, trips: Trips) -> Result<Loaded, Error> {
        let cpu = cpu().map_err(|cause| Error::Device(cause.to_string()))?;
        let target = target(code)?;
        let name = format!("{}{variant:?}", if trips == Trips::Any { "long-running " } else { "" });
        let generated = code.generate(|analyzed| compile::generate(analyzed, variant, trips, target))?;
        code.dump(&self.language, &name, &generated.text);
        let Generated { text, records, sites, is_irregular, .. } = generated;
        let is_hasty = records.lanes == 1 && text.len() > HASTY_BYTES;
        let executable = code.load(&self.language, &name, || cpu.load(&text, records.clone(), is_hasty))?;
        let wait = Mutex::new(HASTY_WAIT.mul_f64((text.len() as f64 / HASTY_BYTES as f64).powf(1.5)));
        let postponed = is_hasty.then(|| Postponed { text, records, wait, executable: OnceLock::new() });
        self.is_irregular.fetch_or(is_irregular && self.imitated.is_none(), Relaxed);
        Ok(Loaded { executable, sites: sites.into(), postponed })
    }
}

/// Each call runs one slice.
#[derive(Clone, Copy)]
pub struct OnCpu {
    /// The variant with lanes that suits the inputs.
    with_lanes: Variant,
    trips: Trips,
    cores: usize,
}

impl OnCpu {
    /// It uses at most so many, and at least one.
    pub fn with_cores(cores: usize) -> OnCpu {
        OnCpu { with_lanes: Variant::Rows, trips: Trips::Short, cores }
    }
}

impl Runner for OnCpu {
    const LAUNCHES: Counter = Counter::CpuLaunches;
    const ITEMS: Counter = Counter::CpuItems;
    const NEEDS_IDENTITY: bool = false;

    fn run<'k, 'e>(
        &mut self,
        code: &'k Code,
        marshalled: &Marshalled<'e>,
        pending: &mut VecDeque<Items>,
        max_exits: usize,
    ) -> Result<Ran<'k>, Stop<'e>> {
        let variant = code.cpu.choose(self.with_lanes);
        let loaded = code.cpu.get(code, variant, self.trips).map_err(Stop::Refused)?;
        let executable = loaded.best(code);
        let (progress, time) =
            run_pinned(marshalled, pending, max_exits, |slice| executable.run_on(self.cores, slice))?;
        loaded.record(time);
        let Progress { started, exited, declined } = progress?;
        match declined {
            Some(Decline::NarrowRows) => self.with_lanes = Variant::Flat,
            Some(Decline::LongLoops) => self.trips = Trips::Any,
            Some(Decline::Abandoned) => return Err(device::Error("a pause for the collector failed".into()).into()),
            None => code.cpu.record(variant, started, time),
        }
        Ok(Ran { started, exited, sites: &loaded.sites })
    }

    fn prepare<'e>(&mut self, code: &Code, _: &Marshalled<'e>, _: &Items) -> Result<(), Stop<'e>> {
        code.cpu.get(code, self.with_lanes, self.trips).map(drop).map_err(Stop::Refused)
    }
}
