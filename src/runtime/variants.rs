//! A kernel's machine code. Each variant is compiled when a launch first needs it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Once, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::dump::Dump;
use super::kernel::guarded;
use super::race::Race;
use super::statistics::Counter;
use super::{LANES_OVERRIDE, cpu};
use crate::analysis::Uses;
use crate::compile::{self, Analyzed, Error, Target, Variant};
use crate::device::{Device, Executable};
use crate::ir::{Exit, Scalar};

/// The vectoriser recurses as deep as branches nest, and a Java thread's stack may be nearly used up.
const STACK_BYTES: usize = 64 << 20;

pub struct Loaded {
    pub executable: Box<dyn Executable>,
    /// For each site, its exit and the types of its state.
    pub sites: Vec<(Exit, Vec<Scalar>)>,
    is_irregular: bool,
}

pub struct Variants {
    name: String,
    analyzed: Analyzed,
    dump: Option<Dump>,
    lanes_override: Option<u32>,
    counted: Once,
    /// By `Variant`.
    loaded: [OnceLock<Result<Loaded, Error>>; 3],
    is_irregular: AtomicBool,
    race: Mutex<Race>,
}

impl Variants {
    pub fn new(name: String, analyzed: Analyzed, dump: Option<Dump>) -> Variants {
        let lanes_override = Some(LANES_OVERRIDE.load(Relaxed)).filter(|&lanes| lanes > 0);
        let (loaded, is_irregular, race) = Default::default();
        Variants { name, analyzed, dump, lanes_override, counted: Once::new(), loaded, is_irregular, race }
    }

    pub fn uses(&self) -> &Uses {
        &self.analyzed.uses
    }

    /// The variant for the next slice, given the one with lanes that suits the launch.
    pub fn choose(&self, with_lanes: Variant) -> Variant {
        if self.is_irregular.load(Relaxed) && self.race.lock().next_is_scalar() { Variant::Scalar } else { with_lanes }
    }

    pub fn record(&self, variant: Variant, items: u64, time: Duration) {
        if self.is_irregular.load(Relaxed) {
            self.race.lock().record(variant == Variant::Scalar, items, time);
        }
    }

    pub fn get(&self, variant: Variant) -> Result<&Loaded, &Error> {
        let compile = || {
            let start = Instant::now();
            let loaded = self.load(variant);
            Counter::CompileNanos.add(start.elapsed().as_nanos() as u64);
            if let Ok(loaded) = &loaded {
                log::info!("compiled {} ({variant:?}) in {:.1?}", self.name, start.elapsed());
                self.counted.call_once(|| Counter::KernelsCompiled.add(1));
                self.is_irregular.fetch_or(loaded.is_irregular && self.lanes_override.is_none(), Relaxed);
            }
            loaded
        };
        self.loaded[variant as usize].get_or_init(compile).as_ref()
    }

    fn load(&self, variant: Variant) -> Result<Loaded, Error> {
        let device_error = |cause: &dyn std::error::Error| Error::Device(cause.to_string());
        let cpu = cpu().map_err(|cause| device_error(&cause))?;
        let target = Target { register_bits: cpu.register_bits(), has_mask_registers: cpu.has_mask_registers() };
        let generate = || guarded(|| compile::generate(&self.analyzed, variant, target, self.lanes_override));
        let generated = thread::scope(|scope| {
            let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, generate);
            thread.map_err(|cause| device_error(&cause))?.join().expect("panics are caught inside")
        })?;
        if let Some(dump) = &self.dump {
            // A file can hold only one module, so later variants are appended as comments.
            if self.counted.is_completed() {
                let lines: String = generated.text.lines().map(|line| format!("; {line}\n")).collect();
                dump.append("ll", &format!("\n; The {variant:?} variant:\n{lines}"));
            } else {
                dump.append("ir", &self.analyzed.function.to_string());
                dump.append("ll", &generated.text);
            }
        }
        let executable = cpu.load(&generated.text, generated.records).map_err(|cause| device_error(&cause))?;
        Ok(Loaded { executable, sites: generated.sites, is_irregular: generated.is_irregular })
    }
}
