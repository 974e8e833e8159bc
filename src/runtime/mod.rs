//! A launch from start to end: finding or compiling its kernel, marshalling, slices, and the items that come back.

mod cache;
mod dump;
mod interpreter;
mod kernel;
mod launch;
mod marshal;
mod race;
mod statistics;
mod variants;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub use cache::Cache;
pub use launch::for_each;
pub use statistics::counters;

use crate::device::{self, cpu::Cpu};
use crate::jvm::Thrown;

/// Why a launch did not end normally.
pub enum Failure<'e> {
    /// An item's exception, or the JVM's own.
    Thrown(Thrown<'e>),
    /// The message of an `OffloadException`.
    Offload(String),
}

impl<'e> From<Thrown<'e>> for Failure<'e> {
    fn from(thrown: Thrown<'e>) -> Self {
        Failure::Thrown(thrown)
    }
}

impl From<device::Error> for Failure<'_> {
    fn from(error: device::Error) -> Self {
        Failure::Offload(error.0)
    }
}

pub struct Settings {
    pub is_strict: bool,
    pub dump_directory: Option<PathBuf>,
}

static CPU: OnceLock<Result<Cpu, device::Error>> = OnceLock::new();
static LANES_OVERRIDE: AtomicU32 = AtomicU32::new(0);

/// If the device cannot start, each kernel says why when it fails to compile.
pub fn initialize(cores: usize) {
    CPU.get_or_init(|| Cpu::new(cores));
}

fn cpu() -> Result<&'static Cpu, device::Error> {
    CPU.get().expect("Native.initialize comes first").as_ref().map_err(Clone::clone)
}

/// Fixes the lanes of kernels that are compiled from now on, or with 0 frees them again.
pub fn override_lanes(lanes: u32) {
    assert!(
        lanes == 0 || (lanes.is_power_of_two() && lanes <= crate::abi::cpu::MAX_LANES),
        "a group cannot have {lanes} lanes"
    );
    LANES_OVERRIDE.store(lanes, Relaxed);
}

pub fn describe_panic(panic: &(dyn std::any::Any + Send)) -> &str {
    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic")
}
