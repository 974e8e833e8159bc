//! A variant for a GPU: its text, which is generated once, and what each device's driver has made of that.

use parking_lot::Mutex;

use crate::device;
use crate::pipeline::{Analyzed, Error, GpuKernel};
use crate::runtime::code::{Code, OnceMap, VariantCache};

/// The fewest consecutive items that are worth a GPU kernel of their own.
pub const SHORTEST_RUN: usize = 256;

pub struct GpuVariant<L> {
    name: &'static str,
    pub kernel: GpuKernel,
    /// By the device's ordinal. A failure is not kept, since the device may have more memory next time.
    loaded: OnceMap<usize, L>,
    loading: Mutex<()>,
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
            Ok(GpuVariant { name, kernel, loaded: OnceMap::default(), loading: Mutex::default() })
        })
    }

    pub fn get_or_load<'v>(
        &self,
        code: &Code,
        variant: &'v GpuVariant<L>,
        ordinal: usize,
        load: impl FnOnce() -> Result<L, device::Error>,
    ) -> Result<&'v L, Error> {
        let (_alone, cell) = (variant.loading.lock(), variant.loaded.cell(ordinal));
        match cell.get() {
            Some(loaded) => Ok(loaded),
            None => self.load(code, variant.name, load).map(|fresh| cell.get_or_init(|| fresh)),
        }
    }
}
