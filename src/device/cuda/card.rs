//! A card, its primary context, and the ledger of what Sunda has made in that context.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::marker::PhantomData;
use std::sync::mpsc;
use std::time::Instant;

use parking_lot::Mutex;

use super::GATES;
use super::driver::Failed;
use super::pool::Pool;
use super::sys::{self, Address, Driver, Handle};
use crate::device::gate::Pass;
use crate::device::transfer::{Channel, InFlight};
use crate::device::{Error, on_large_stack, warn_of};

/// The emitter's `.target`.
const OLDEST_CAPABILITY: (u32, u32) = (7, 0);

pub struct Card {
    pub ordinal: usize,
    pub name: String,
    /// Major and minor.
    pub capability: (u32, u32),
    pub multiprocessors: u32,
    pub memory_bytes: usize,
    /// Whether its driver ends a kernel that runs for long, as it does on a card that drives a display.
    pub has_watchdog: bool,
    pub max_block: [u32; 3],
    pub max_grid: [u32; 3],
    pub(super) driver: &'static Driver,
    pub(super) pool: Mutex<Pool>,
    pub(super) channels: Mutex<Vec<Channel<Current>>>,
    pub(super) in_flight: InFlight<Current>,
    device: i32,
    /// Retained on first use, since a context takes much of a card's memory.
    context: Mutex<Option<Handle>>,
    /// Other libraries may keep the context alive, so releasing it is not enough to free these.
    ledger: Mutex<BTreeSet<Resource>>,
}

/// In the order of teardown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Resource {
    Event(Handle),
    Stream(Handle),
    Module(Handle),
    Memory(Address),
    HostMemory(usize),
    Registration(usize),
}

/// Frees a resource when it is dropped, on any thread. Once teardown has begun, it leaves that to teardown.
pub(super) struct Owned {
    pub card: &'static Card,
    resource: Resource,
}

/// While this lives, a card's context is current on this thread and teardown waits. Do not run Java code meanwhile.
pub struct Current {
    pub card: &'static Card,
    /// Teardown has none, nor has a thread that works for one that has.
    _pass: Option<Pass<'static>>,
    on_this_thread: PhantomData<*const ()>,
}

impl Card {
    pub(super) fn describe(driver: &'static Driver, ordinal: usize) -> Result<Card, Failed> {
        let (mut device, mut name, mut memory_bytes) = (0, [0u8; 256], 0);
        // SAFETY: the pointers are to locals, and the name's last byte stays zero.
        unsafe {
            call!(driver, cuDeviceGet(&raw mut device, ordinal as i32))?;
            call!(driver, cuDeviceGetName(name.as_mut_ptr().cast::<std::ffi::c_char>(), 255, device))?;
            call!(driver, cuDeviceTotalMem_v2(&raw mut memory_bytes, device))?;
        }
        let attribute = |attribute: i32| {
            let mut value = 0;
            // SAFETY: the pointer is to a local.
            unsafe { call!(driver, cuDeviceGetAttribute(&raw mut value, attribute, device)) }.map(|()| value as u32)
        };
        let axes = |x: i32| Ok::<_, Failed>([attribute(x)?, attribute(x + 1)?, attribute(x + 2)?]);
        Ok(Card {
            ordinal,
            name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
            capability: (
                attribute(sys::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
                attribute(sys::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            ),
            multiprocessors: attribute(sys::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            memory_bytes,
            has_watchdog: attribute(sys::CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)? != 0,
            max_block: axes(sys::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
            max_grid: axes(sys::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
            driver,
            pool: Mutex::default(),
            channels: Mutex::default(),
            in_flight: InFlight::default(),
            device,
            context: Mutex::default(),
            ledger: Mutex::default(),
        })
    }

    /// Makes the primary context current. Whatever context the thread had comes back afterwards.
    pub fn enter(&'static self) -> Result<Current, Error> {
        let pass = GATES.driver.enter()?;
        self.push(self.retain()?, Some(pass))
    }

    pub fn check_capability(&self) -> Result<(), Error> {
        if self.capability < OLDEST_CAPABILITY {
            return Err(Error(format!("{self} is too old: Sunda needs sm_70 or later")));
        }
        Ok(())
    }

    fn retain(&self) -> Result<Handle, Error> {
        let mut context = self.context.lock();
        if let Some(retained) = *context {
            return Ok(retained);
        }
        self.check_capability()?;
        let mut retained = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(self.driver, cuDevicePrimaryCtxRetain(&raw mut retained, self.device)) }?;
        Ok(*context.insert(retained))
    }

    fn push(&'static self, context: Handle, pass: Option<Pass<'static>>) -> Result<Current, Error> {
        // SAFETY: the context is retained until teardown, which either waits for the pass or is the caller.
        unsafe { call!(self.driver, cuCtxPushCurrent_v2(context)) }?;
        Ok(Current { card: self, _pass: pass, on_this_thread: PhantomData })
    }

    /// Whether the work in flight has ended, or failed, in time. A driver's wait has no limit, so another thread waits.
    pub(super) fn wait_until(&'static self, deadline: Instant) -> bool {
        let Some(context) = *self.context.lock() else { return true };
        let (waiting, ended) = mpsc::channel::<()>();
        let wait = move || {
            let (current, _waiting) = (self.push(context, GATES.driver.enter().ok()), &waiting);
            warn_of(current.and_then(|current| self.in_flight.wait(&current).map(drop)));
        };
        self.in_flight.is_empty()
            || std::thread::Builder::new().name("sunda-teardown".into()).spawn(wait).is_ok()
                && ended.recv_timeout(deadline.saturating_duration_since(Instant::now()))
                    == Err(mpsc::RecvTimeoutError::Disconnected)
    }

    /// Frees all that is in the ledger and releases the context. The gate must be closed and empty.
    pub(super) fn tear_down(&'static self) {
        let mut context = self.context.lock();
        let Some(retained) = context.take() else { return };
        let resources = self.ledger.lock().clone();
        warn_of(self.push(retained, None).map(|current| resources.into_iter().for_each(|each| current.free(each))));
        // SAFETY: this matches the one retain, and no thread of Sunda's can use the context again.
        warn_of(unsafe { call!(self.driver, cuDevicePrimaryCtxRelease_v2(self.device)) });
    }
}

impl std::fmt::Display for Card {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Card { ordinal, name, capability: (major, minor), multiprocessors, .. } = self;
        let mebibytes = self.memory_bytes >> 20;
        write!(out, "ptx:{ordinal} ({name}, sm_{major}{minor}, {multiprocessors} multiprocessors, {mebibytes} MiB)")
    }
}

impl Current {
    /// Runs `work` on a large stack with the same context. This thread's pass holds off teardown meanwhile.
    pub(super) fn on_large_stack<T: Send>(
        &self,
        work: impl FnOnce(&Current) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let (card, context) = (self.card, self.card.retain()?);
        on_large_stack(|| work(&card.push(context, None)?))?
    }

    pub(super) fn record(&self, resource: Resource) {
        self.card.ledger.lock().insert(resource);
    }

    pub(super) fn own(&self, resource: Resource) -> Owned {
        self.record(resource);
        Owned { card: self.card, resource }
    }

    /// A failure is not tried again: the call may have freed the handle, which another library may then be given.
    pub(super) fn free(&self, resource: Resource) {
        let driver = self.card.driver;
        // Another thread may be given the same handle as soon as it is freed.
        self.card.ledger.lock().remove(&resource);
        // SAFETY: the resource was made in this context, and its one owner has done with it.
        let freed = unsafe {
            match resource {
                Resource::Event(event) => call!(driver, cuEventDestroy_v2(event)),
                Resource::Stream(stream) => call!(driver, cuStreamDestroy_v2(stream)),
                Resource::Module(module) => call!(driver, cuModuleUnload(module)),
                Resource::Memory(address) => call!(driver, cuMemFree_v2(address)),
                Resource::HostMemory(address) => call!(driver, cuMemFreeHost(address)),
                Resource::Registration(address) => call!(driver, cuMemHostUnregister(address)),
            }
        };
        warn_of(freed);
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        let mut popped = 0;
        // SAFETY: this thread pushed the context, and the pointer is to a local.
        warn_of(unsafe { call!(self.card.driver, cuCtxPopCurrent_v2(&raw mut popped)) });
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        if let Ok(current) = self.card.enter() {
            current.free(self.resource);
        }
    }
}
