//! Launches on an NVIDIA card.

use super::copying::{Copying, Nest, OwnsMemory, Unchecked};
use super::gpu::Gpu;
use super::sharing::SharesMemory;
use crate::device::cuda::{self, Card, Current, Mapped};
use crate::device::{self, Executable, Pass};
use crate::pipeline::{self, Analyzed, Error, GpuKernel, GpuNests, GpuOptions, Preconditions};
use crate::runtime::report::statistics::Counter;

pub type OnCard = Copying<&'static Card>;

impl Gpu for &'static Card {
    const LANGUAGE: &'static str = "ptx";
    const LAUNCHES: Counter = Counter::PtxLaunches;
    const ITEMS: Counter = Counter::PtxItems;
    const GENERATE: fn(&Analyzed, GpuOptions) -> Result<GpuKernel, Error> = pipeline::generate_ptx;
    const OPEN: fn(usize) -> Result<Self, device::Error> = cuda::card;
    const ENTER_UNASKED: fn() -> Result<Pass<'static>, device::Error> = || cuda::GATES.unasked.enter();
}

impl OwnsMemory for &'static Card {
    type Device = Current;
    const GENERATE_UNCHECKED: Unchecked = Preconditions::generate_ptx;
    const GENERATE_NEST: Nest = GpuNests::generate_ptx;

    fn has_watchdog(self) -> bool {
        self.has_watchdog
    }
}

/// Only `PtxBackend` maps arrays, and the kernels of one of its handles are only ever loaded on one card.
impl SharesMemory for &'static Card {
    fn load(self, kernel: &GpuKernel) -> Result<Box<dyn Executable>, device::Error> {
        Ok(Box::new(Mapped::load(self, &kernel.text, kernel.interface.clone())?))
    }
}
