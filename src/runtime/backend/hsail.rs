//! Launches on an HSA device, through Okra.

use super::gpu::Gpu;
use super::sharing::{SharesMemory, Sharing};
use crate::device::okra::{self, Okra, Sliced};
use crate::device::{self, Executable, Pass};
use crate::pipeline::{self, Analyzed, Error, GpuKernel, GpuOptions};
use crate::runtime::report::statistics::Counter;

pub type OnOkra = Sharing<&'static Okra>;

impl Gpu for &'static Okra {
    const LANGUAGE: &'static str = "hsail";
    const LAUNCHES: Counter = Counter::HsailLaunches;
    const ITEMS: Counter = Counter::HsailItems;
    const GENERATE: fn(&Analyzed, GpuOptions) -> Result<GpuKernel, Error> = pipeline::generate_hsail;
    const OPEN: fn(usize) -> Result<Self, device::Error> = |_| okra::context();
    const ENTER_UNASKED: fn() -> Result<Pass<'static>, device::Error> = || okra::GATES.unasked.enter();
}

impl SharesMemory for &'static Okra {
    fn load(self, kernel: &GpuKernel) -> Result<Box<dyn Executable>, device::Error> {
        Ok(Box::new(Sliced::load(self, &kernel.text, kernel.interface.clone())?))
    }
}
