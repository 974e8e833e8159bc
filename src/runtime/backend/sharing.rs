//! Launches on a GPU that works on the JVM's own arrays, pinned a slice at a time.

use std::collections::VecDeque;
use std::marker::PhantomData;

use super::gpu::{Gpu, GpuVariant, SHORTEST_RUN};
use super::runner::{Ran, Runner, Stop};
use super::slices::run_pinned;
use super::work::check_items_are_short;
use crate::abi::Items;
use crate::device::{self, Executable, Pass, Progress};
use crate::pipeline::{Error, GpuKernel, GpuOptions};
use crate::runtime::Mode;
use crate::runtime::code::{Code, VariantCache};
use crate::runtime::marshal::Marshalled;
use crate::runtime::report::statistics::Counter;

/// All that differs between such GPUs.
pub trait SharesMemory: Gpu {
    fn load(self, kernel: &GpuKernel) -> Result<Box<dyn Executable>, device::Error>;
}

type Variant = GpuVariant<Box<dyn Executable>>;

/// A kernel has one variant for each such GPU.
struct Variants<G>(VariantCache<(), Variant>, PhantomData<G>);

impl<G: Gpu> Default for Variants<G> {
    fn default() -> Self {
        Variants(VariantCache::new(G::LANGUAGE, G::LANGUAGE, "//"), PhantomData)
    }
}

pub fn generate<G: Gpu>(code: &Code) -> Result<&Variant, Error> {
    let options = GpuOptions { assumes_checks: false, shares_memory: true };
    code.slot::<Variants<G>>().0.get_or_generate(code, (), "Sharing", |analyzed| G::GENERATE(analyzed, options))
}

pub fn load<'k, G: SharesMemory>(code: &Code, variant: &'k Variant, gpu: G) -> Result<&'k dyn Executable, Error> {
    code.slot::<Variants<G>>().0.get_or_load(code, variant, 0, || gpu.load(&variant.kernel)).map(|loaded| &**loaded)
}

/// Each call runs one slice.
pub struct Sharing<G> {
    gpu: G,
    /// If the CPU takes over when the next run fails: whether that run's items could simply run again.
    takeover: Option<bool>,
}

impl<G> Sharing<G> {
    pub fn on(gpu: G) -> Self {
        Sharing { gpu, takeover: None }
    }
}

impl<G: SharesMemory> Runner for Sharing<G> {
    const LAUNCHES: Counter = G::LAUNCHES;
    const ITEMS: Counter = G::ITEMS;
    const NEEDS_IDENTITY: bool = false;
    const SHORTEST_RUN: usize = SHORTEST_RUN;

    fn open(ordinal: usize, _: usize, _: &Mode) -> Result<Self, device::Error> {
        G::OPEN(ordinal).map(Sharing::on)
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
        // Nothing here can be undone, and no item can be interrupted for the collector.
        if let Some(is_repeatable) = self.takeover.take() {
            let shapes = Vec::from_iter(marshalled.shapes());
            if !is_repeatable || check_items_are_short(code, &marshalled.inputs, &shapes).is_err() {
                return Err(Stop::Refused(Error::TooLarge("its items could be neither undone nor interrupted".into())));
            }
        }
        let variant = generate::<G>(code).map_err(Stop::Refused)?;
        let loaded = load(code, variant, self.gpu).map_err(Stop::Refused)?;
        let (progress, _) = run_pinned(marshalled, pending, max_deopts, |slice| loaded.run(slice))?;
        let Progress { started, deoptimized, .. } = progress?;
        Ok(Ran { started, deoptimized, sites: &variant.kernel.sites })
    }

    fn expect_takeover(&mut self, is_repeatable: impl FnOnce() -> bool) {
        self.takeover = Some(is_repeatable());
    }

    fn prepare<'e>(&mut self, code: &Code, _: &Marshalled<'e>, _: &Items) -> Result<(), Stop<'e>> {
        let variant = generate::<G>(code).map_err(Stop::Refused)?;
        load(code, variant, self.gpu).map(drop).map_err(Stop::Refused)
    }
}
