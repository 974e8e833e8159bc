//! Launches on an NVIDIA card that works on the JVM's own arrays, pinned and mapped a slice at a time.

use std::collections::VecDeque;
use std::sync::OnceLock;

use super::code::{Code, Language};
use super::marshal::Marshalled;
use super::runner::{Ran, Runner, Stop};
use super::slices::run_pinned;
use super::statistics::Counter;
use crate::abi::Items;
use crate::compile::{self, Error, GpuKernel, GpuOptions};
use crate::device;
use crate::device::cuda::{Card, Mapped};

const NAME: &str = "mapped";

/// It belongs to the kernels of one handle, and so is only ever loaded on one card.
pub struct Variant {
    language: Language,
    generated: OnceLock<Result<GpuKernel, Error>>,
    /// A failure is not kept, since the card may have more memory next time.
    loaded: OnceLock<Mapped>,
}

impl Default for Variant {
    fn default() -> Variant {
        Variant { language: Language::new("ptx", "//"), generated: OnceLock::new(), loaded: OnceLock::new() }
    }
}

impl Code {
    pub fn generate_mapped(&self) -> Result<&GpuKernel, Error> {
        let generate = || {
            let options = GpuOptions { assumes_checks: false, shares_memory: true };
            self.generate(|analyzed| compile::generate_ptx(analyzed, options))
                .inspect(|kernel| self.dump(&self.mapped.language, NAME, &kernel.text))
        };
        self.mapped.generated.get_or_init(generate).as_ref().map_err(Clone::clone)
    }

    pub fn load_mapped(&self, kernel: &GpuKernel, card: &'static Card) -> Result<&Mapped, device::Error> {
        let Variant { language, loaded, .. } = &self.mapped;
        if let Some(loaded) = loaded.get() {
            return Ok(loaded);
        }
        let fresh = self.load(language, NAME, || Mapped::load(card, &kernel.text, kernel.interface.clone()));
        let fresh = fresh.map_err(|cause| device::Error(cause.to_string()))?;
        Ok(loaded.get_or_init(|| fresh))
    }
}

/// Each call runs one slice.
pub struct OnMappedArrays(pub &'static Card);

impl Runner for OnMappedArrays {
    const LAUNCHES: Counter = Counter::PtxLaunches;
    const ITEMS: Counter = Counter::PtxItems;
    const NEEDS_IDENTITY: bool = false;
    const SHORTEST_RUN: usize = super::ptx::OnCard::SHORTEST_RUN;

    fn run<'k, 'e>(
        &mut self,
        code: &'k Code,
        marshalled: &Marshalled<'e>,
        pending: &mut VecDeque<Items>,
        max_exits: usize,
    ) -> Result<Ran<'k>, Stop<'e>> {
        let kernel = code.generate_mapped().map_err(Stop::Refused)?;
        let loaded = code.load_mapped(kernel, self.0)?;
        let (outcome, _) = run_pinned(marshalled, pending, max_exits, |slice| loaded.run(slice))?;
        let (started, exited) = outcome?;
        Ok(Ran { started, exited, sites: &kernel.sites })
    }
}
