//! What all GPUs share. A variant's text is generated once, and each GPU's driver compiles that for itself.

use crate::device::{self, Pass};
use crate::pipeline::{Analyzed, Error, GpuKernel, GpuOptions};
use crate::runtime::code::{Code, OnceMap, VariantCache};
use crate::runtime::report::statistics::Counter;

/// The fewest consecutive items that are worth a GPU kernel of their own.
pub const SHORTEST_RUN: usize = 256;

/// A GPU that has been opened. It also implements `SharesMemory` or `OwnsMemory`, and so gets its [`Runner`].
///
/// [`Runner`]: super::runner::Runner
pub trait Gpu: Copy + Send + Sync + 'static {
    /// Names the device in events, and is the extension of its dumps.
    const LANGUAGE: &'static str;
    const LAUNCHES: Counter;
    const ITEMS: Counter;
    const GENERATE: fn(&Analyzed, GpuOptions) -> Result<GpuKernel, Error>;
    /// Finds the device that has an ordinal.
    const OPEN: fn(usize) -> Result<Self, device::Error>;
    /// See `Runner::enter_unasked`.
    const ENTER_UNASKED: fn() -> Result<Pass<'static>, device::Error>;
}

pub struct GpuVariant<L> {
    name: &'static str,
    pub kernel: GpuKernel,
    /// By the device's ordinal. A failure is not kept, since the device may have more memory next time.
    loaded: OnceMap<usize, L>,
}

impl<K: Copy + PartialEq, L> VariantCache<K, GpuVariant<L>> {
    pub fn get_or_generate(
        &self,
        code: &Code,
        key: K,
        name: &'static str,
        generator: impl FnOnce(&Analyzed) -> Result<GpuKernel, Error> + Send,
    ) -> Result<&GpuVariant<L>, Error> {
        self.get_or_compile(key, || {
            let kernel = code.generate(generator)?;
            self.dump(code, name, &kernel.text);
            Ok(GpuVariant { name, kernel, loaded: OnceMap::default() })
        })
    }

    pub fn get_or_load<'v>(
        &self,
        code: &Code,
        variant: &'v GpuVariant<L>,
        ordinal: usize,
        load: impl FnOnce() -> Result<L, device::Error>,
    ) -> Result<&'v L, Error> {
        variant.loaded.cell(ordinal).get_or_try_init(|| self.load(code, variant.name, load))
    }
}
