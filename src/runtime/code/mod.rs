//! A kernel's optimised code, and what each device has made of it. A variant is compiled when a launch first needs it.

mod once_map;
mod variants;

use std::any::{Any, TypeId};
use std::sync::{Arc, Once, OnceLock};
use std::time::Instant;

pub use once_map::OnceMap;
pub use variants::VariantCache;

use super::failure::guarded;
use super::report::dump::Dump;
use super::report::journal;
use super::report::statistics::Counter;
use crate::device::on_large_stack;
use crate::jvm::Walker;
use crate::pipeline::{Analyzed, Error};

pub struct Code {
    pub name: String,
    pub analyzed: Arc<Analyzed>,
    /// The schema as the Java side has it, from the first launch on.
    pub walker: OnceLock<Walker>,
    dump: Option<Dump>,
    is_ir_dumped: Once,
    slots: OnceMap<TypeId, Box<dyn Any + Send + Sync>>,
}

impl Code {
    pub fn new(name: String, analyzed: Analyzed, dump: Option<Dump>) -> Code {
        let (analyzed, walker, slots) = (Arc::new(analyzed), OnceLock::new(), OnceMap::default());
        Code { name, analyzed, walker, dump, is_ir_dumped: Once::new(), slots }
    }

    /// What a back end keeps for this kernel, in a type of its own. There is one of each type, made on first use.
    pub fn slot<T: Any + Default + Send + Sync>(&self) -> &T {
        let slot = self.slots.cell(TypeId::of::<T>()).get_or_init(|| Box::new(T::default()));
        slot.downcast_ref().expect("a slot's key is its type")
    }

    /// Runs a generator on a large stack, and turns its panic into an error.
    pub fn generate<T: Send>(&self, generator: impl FnOnce(&Analyzed) -> Result<T, Error> + Send) -> Result<T, Error> {
        let (start, analyzed) = (Instant::now(), &self.analyzed);
        let generated = on_large_stack(|| guarded(|| generator(analyzed)));
        Counter::CompileNanos.add(start.elapsed().as_nanos() as u64);
        let generated = generated.unwrap_or_else(|cause| Err(Error::Device(cause.0)));
        generated.inspect_err(|cause| journal::note_compile(|| self.name.clone(), "any", Some(cause)))
    }
}
