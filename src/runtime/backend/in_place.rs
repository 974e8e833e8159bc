//! Launches on a GPU that works on the JVM's own arrays, pinned a slice at a time.

use std::collections::VecDeque;
use std::sync::OnceLock;

use parking_lot::Mutex;

use super::runner::{Ran, Runner, Stop};
use super::slices::run_pinned;
use crate::abi::Items;
use crate::device::cuda::{Card, Mapped};
use crate::device::okra::{Okra, Sliced};
use crate::device::{self, Executable, Progress};
use crate::pipeline::{self, Analyzed, Error, GpuKernel, GpuOptions};
use crate::runtime::code::{Code, Language};
use crate::runtime::marshal::Marshalled;
use crate::runtime::report::statistics::Counter;

const NAME: &str = "InPlace";

/// All that differs between such GPUs.
pub trait Gpu: Copy {
    const LAUNCHES: Counter;
    const ITEMS: Counter;
    const GENERATE: fn(&Analyzed, GpuOptions) -> Result<GpuKernel, Error>;

    fn variant(code: &Code) -> &Variant;

    fn load(self, kernel: &GpuKernel) -> Result<Box<dyn Executable>, device::Error>;
}

/// Only `PtxBackend` maps arrays, and the kernels of one of its handles are only ever loaded on one card.
impl Gpu for &'static Card {
    const LAUNCHES: Counter = Counter::PtxLaunches;
    const ITEMS: Counter = Counter::PtxItems;
    const GENERATE: fn(&Analyzed, GpuOptions) -> Result<GpuKernel, Error> = pipeline::generate_ptx;

    fn variant(code: &Code) -> &Variant {
        &code.mapped
    }

    fn load(self, kernel: &GpuKernel) -> Result<Box<dyn Executable>, device::Error> {
        Ok(Box::new(Mapped::load(self, &kernel.text, kernel.interface.clone())?))
    }
}

impl Gpu for &'static Okra {
    const LAUNCHES: Counter = Counter::HsailLaunches;
    const ITEMS: Counter = Counter::HsailItems;
    const GENERATE: fn(&Analyzed, GpuOptions) -> Result<GpuKernel, Error> = pipeline::generate_hsail;

    fn variant(code: &Code) -> &Variant {
        &code.hsail
    }

    fn load(self, kernel: &GpuKernel) -> Result<Box<dyn Executable>, device::Error> {
        Ok(Box::new(Sliced::load(self, &kernel.text, kernel.interface.clone())?))
    }
}

pub struct Variant {
    language: Language,
    generated: OnceLock<Result<GpuKernel, Error>>,
    /// A failure is not kept, since the device may have more memory next time.
    loaded: OnceLock<Box<dyn Executable>>,
    loading: Mutex<()>,
}

impl Variant {
    pub fn new(extension: &'static str) -> Variant {
        let (generated, loaded, loading) = Default::default();
        Variant { language: Language::new(extension, "//"), generated, loaded, loading }
    }
}

impl Code {
    pub fn generate_in_place<G: Gpu>(&self) -> Result<&GpuKernel, Error> {
        let Variant { language, generated, .. } = G::variant(self);
        let generate = || {
            let options = GpuOptions { assumes_checks: false, shares_memory: true };
            self.generate(|analyzed| G::GENERATE(analyzed, options))
                .inspect(|kernel| self.dump(language, NAME, &kernel.text))
        };
        generated.get_or_init(generate).as_ref().map_err(Clone::clone)
    }

    pub fn load_in_place<G: Gpu>(&self, kernel: &GpuKernel, gpu: G) -> Result<&dyn Executable, Error> {
        let Variant { language, loaded, loading, .. } = G::variant(self);
        let _alone = loading.lock();
        if let Some(loaded) = loaded.get() {
            return Ok(&**loaded);
        }
        let fresh = self.load(language, NAME, || gpu.load(kernel))?;
        Ok(&**loaded.get_or_init(|| fresh))
    }
}

/// Each call runs one slice.
pub struct InPlace<G> {
    gpu: G,
    /// If the CPU takes over when the next run fails: whether that run's items could simply run again.
    takeover: Option<bool>,
}

impl<G> InPlace<G> {
    pub fn on(gpu: G) -> Self {
        InPlace { gpu, takeover: None }
    }
}

impl<G: Gpu> Runner for InPlace<G> {
    const LAUNCHES: Counter = G::LAUNCHES;
    const ITEMS: Counter = G::ITEMS;
    const NEEDS_IDENTITY: bool = false;
    const SHORTEST_RUN: usize = super::ptx::OnCard::SHORTEST_RUN;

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
            if !is_repeatable || code.ptx.check_items_are_short(code, &marshalled.inputs, &shapes).is_err() {
                return Err(Stop::Refused(Error::TooLarge("its items could be neither undone nor interrupted".into())));
            }
        }
        let kernel = code.generate_in_place::<G>().map_err(Stop::Refused)?;
        let loaded = code.load_in_place(kernel, self.gpu).map_err(Stop::Refused)?;
        let (progress, _) = run_pinned(marshalled, pending, max_deopts, |slice| loaded.run(slice))?;
        let Progress { started, deoptimized, .. } = progress?;
        Ok(Ran { started, deoptimized, sites: &kernel.sites })
    }

    fn expect_takeover(&mut self, is_repeatable: impl FnOnce() -> bool) {
        self.takeover = Some(is_repeatable());
    }

    fn prepare<'e>(&mut self, code: &Code, _: &Marshalled<'e>, _: &Items) -> Result<(), Stop<'e>> {
        let kernel = code.generate_in_place::<G>().map_err(Stop::Refused)?;
        code.load_in_place(kernel, self.gpu).map(drop).map_err(Stop::Refused)
    }
}
