//! The host's processor. Its threads run CPU kernels, and also copy arrays for the GPUs.

use std::sync::OnceLock;

use crate::device;
use crate::device::cpu::{Cpu, DiskCache};

static CPU: OnceLock<Result<Cpu, device::Error>> = OnceLock::new();

/// If the device cannot start, each kernel says why when it fails to compile.
pub fn initialize(cores: usize, cache: Option<DiskCache>) {
    if let (Ok(cpu), Some(cache)) = (CPU.get_or_init(|| Cpu::new(cores)), cache) {
        cpu.keep_code_in(cache);
    }
}

pub fn helpers() -> Option<&'static device::Helpers> {
    cpu().ok()?.helpers()
}

pub fn cores() -> usize {
    cpu().map_or(1, Cpu::cores)
}

pub fn cpu() -> Result<&'static Cpu, device::Error> {
    CPU.get().expect("Native.initialize comes first").as_ref().map_err(Clone::clone)
}

pub fn disk_cache() -> Option<&'static DiskCache> {
    cpu().ok()?.disk_cache()
}

/// Names the processor for people, or says why the device could not start.
pub fn describe_cpu() -> Result<String, device::Error> {
    cpu().map(|cpu| format!("{}, {}-bit vectors", cpu.processor(), cpu.register_bits()))
}
