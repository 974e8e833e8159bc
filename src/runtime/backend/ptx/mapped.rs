//! Launches on an NVIDIA card over the JVM's own arrays, which are mapped for the length of a slice.

use crate::device::cuda::{self, Card, Mapped};
use crate::device::{self, Executable, Pass};
use crate::pipeline::{self, Analyzed, Error, GpuKernel, GpuOptions};
use crate::runtime::backend::in_place::Gpu;
use crate::runtime::report::statistics::Counter;

/// Only `PtxBackend` maps arrays, and the kernels of one of its handles are only ever loaded on one card.
impl Gpu for &'static Card {
    const LANGUAGE: &'static str = "ptx";
    const LAUNCHES: Counter = Counter::PtxLaunches;
    const ITEMS: Counter = Counter::PtxItems;
    const GENERATE: fn(&Analyzed, GpuOptions) -> Result<GpuKernel, Error> = pipeline::generate_ptx;
    const OPEN: fn(usize) -> Result<Self, device::Error> = cuda::card;
    const ENTER_UNASKED: fn() -> Result<Pass<'static>, device::Error> = cuda::enter_unasked;

    fn load(self, kernel: &GpuKernel) -> Result<Box<dyn Executable>, device::Error> {
        Ok(Box::new(Mapped::load(self, &kernel.text, kernel.interface.clone())?))
    }
}
