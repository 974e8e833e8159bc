//! An HSA device, through Okra. It shares the host's addresses, so kernels work on pinned arrays where they are.

mod api;
mod declaration;
mod registry;
mod sliced;

use std::collections::BTreeSet;
use std::ffi::CString;
use std::ops::Range;
use std::sync::OnceLock;

use parking_lot::{FairMutex, Mutex};
use rangemap::RangeSet;

pub use api::Argument;
pub use declaration::{Declared, declared_parameters};
pub use sliced::Sliced;

use super::gate::Gates;
use super::{Error, on_large_stack, warn_of};
use crate::abi::gpu::HSAIL_ENTRY;
use api::{Api, Handle};

static OKRA: OnceLock<Result<Okra, Error>> = OnceLock::new();
pub static GATES: Gates = Gates::new("the Okra context has been disposed of, by the JVM's shutdown");

/// The process's one context.
pub struct Okra {
    api: Api,
    context: Handle,
    /// Those that are not yet disposed of. Okra makes or disposes of one at a time, under this lock.
    kernels: Mutex<BTreeSet<Handle>>,
    /// Held from clearing a kernel's arguments to the end of its grid: the arguments stay on the kernel, and Okra does
    /// not promise that a context can run two grids at once. It has the pages that have been registered.
    dispatch: FairMutex<RangeSet<usize>>,
}

/// It is disposed of when it is dropped, or by teardown if that comes first.
pub struct Kernel {
    okra: &'static Okra,
    handle: Handle,
}

/// Makes the context, or says why there is none. The first call loads Okra, from `library` if that is given, and its
/// outcome stands.
pub fn open(library: Option<&str>) -> Result<&'static Okra, Error> {
    let _pass = GATES.driver.enter()?;
    OKRA.get_or_init(|| {
        let api = Api::load(library)?;
        let context = on_large_stack(|| api.create_context())??;
        Ok(Okra { api, context, kernels: Mutex::default(), dispatch: FairMutex::default() })
    });
    context()
}

pub fn context() -> Result<&'static Okra, Error> {
    OKRA.get().ok_or_else(|| Error("Okra is not initialised".into()))?.as_ref().map_err(Clone::clone)
}

/// If launches stop in time, this disposes of the kernels and the context; otherwise of nothing. It is to be called
/// once.
pub fn shut_down() {
    let (true, Ok(okra)) = (GATES.close("Okra"), context()) else { return };
    // SAFETY: the gate is closed and empty, so nothing uses these again.
    unsafe {
        okra.kernels.lock().iter().for_each(|&kernel| warn_of(okra.api.dispose_kernel(kernel)));
        warn_of(okra.api.dispose_context(okra.context));
    }
}

impl Okra {
    pub fn name(&self) -> &'static str {
        if matches!(self.api, Api::Current(_)) { "Okra" } else { "Okra, earlier API" }
    }

    /// The text may end in zeros, as a C string does.
    pub fn load(&'static self, text: &[u8]) -> Result<Kernel, Error> {
        let text = &text[..text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
        let text = CString::new(text).map_err(|zero| Error(format!("byte {} is zero", zero.nul_position())))?;
        let entry = CString::new(HSAIL_ENTRY).expect("the name has no zero");
        let (_pass, mut kernels) = (GATES.driver.enter()?, self.kernels.lock());
        // SAFETY: the pass holds off teardown.
        let handle = on_large_stack(|| unsafe { self.api.create_kernel(self.context, &text, &entry) })??;
        kernels.insert(handle);
        Ok(Kernel { okra: self, handle })
    }
}

impl Kernel {
    /// Runs a grid of at least one item to its end. The kernel must touch only `memory`, which the caller keeps in
    /// place, and must take these arguments.
    pub fn run(&self, items: i32, arguments: &[Argument], memory: &[Range<usize>]) -> Result<(), Error> {
        let Okra { api, context, dispatch, .. } = self.okra;
        let (_pass, mut registered) = (GATES.driver.enter()?, dispatch.lock());
        // SAFETY: the pass holds off teardown, and the lock other grids. HSAIL is Sunda's own, which keeps to the
        // memory that it is given, or the user's, who vouches for it.
        unsafe {
            if matches!(api, Api::Earlier(_)) {
                memory
                    .iter()
                    .try_for_each(|range| registry::cover(&mut registered, range, |pages| api.register(pages)))?;
            }
            api.execute(*context, self.handle, arguments, items)
        }
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        let Ok(_pass) = GATES.driver.enter() else { return };
        let mut kernels = self.okra.kernels.lock();
        kernels.remove(&self.handle);
        // SAFETY: this is its one owner, and the pass holds off teardown.
        warn_of(unsafe { self.okra.api.dispose_kernel(self.handle) });
    }
}
