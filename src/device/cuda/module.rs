//! PTX text that the driver has compiled, and its entry.

use std::ffi::{CStr, CString};
use std::ptr::null;

use super::card::{Card, Current, Owned, Resource};
use super::sys::{self, Handle};
use crate::abi::gpu::Interface;
use crate::device::Error;
use crate::device::watchdog::Ramp;

const LOG_BYTES: usize = 16 << 10;

/// Unloaded when it is dropped, so it must outlive its launches.
pub struct Module {
    pub(super) function: Handle,
    /// The threads in a block that give the best occupancy. A launch with no more than these always fits.
    pub block_size: u32,
    /// How many such blocks fill the card.
    pub full_grid: u32,
    owned: Owned,
}

impl Module {
    pub fn card(&self) -> &'static Card {
        self.owned.card
    }

    /// `None` if the card has no watchdog.
    pub(super) fn ramp(&self, interface: &Interface) -> Option<Ramp> {
        let (card, wave) = (self.card(), self.full_grid as usize * self.block_size as usize);
        card.has_watchdog.then(|| Ramp::of(card.multiprocessors, wave, interface))
    }
}

impl Current {
    /// An error carries the log of the driver's compiler.
    pub fn load(&self, text: &[u8], entry: &str) -> Result<Module, Error> {
        self.on_large_stack(|current| current.load_here(text, entry))
    }

    fn load_here(&self, text: &[u8], entry: &str) -> Result<Module, Error> {
        let driver = self.card.driver;
        let text = [text, &[0]].concat();
        let entry = CString::new(entry).map_err(|_| Error("the name of a PTX entry cannot hold a zero".into()))?;
        let (mut module, mut log) = (0, vec![0u8; LOG_BYTES + 1]);
        let load = |_| {
            // The driver overwrites the log's size with what it used.
            let mut options = [sys::CU_JIT_ERROR_LOG_BUFFER, sys::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
            let mut values = [log.as_mut_ptr() as usize, LOG_BYTES];
            let (image, options, values) = (text.as_ptr().cast(), options.as_mut_ptr(), values.as_mut_ptr());
            // SAFETY: the text ends with a zero, both lists have two entries, and the log has the room that is stated.
            unsafe { call!(driver, cuModuleLoadDataEx(&raw mut module, image, 2, options, values)) }
        };
        self.making_room(load).map_err(|failed| {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            if log.trim().is_empty() { failed.into() } else { Error(format!("{failed}: {}", log.trim())) }
        })?;
        let owned = self.own(Resource::Module(module));

        let (mut function, mut grid, mut block) = (0, 0, 0);
        let no_callback = null::<std::ffi::c_void>();
        // SAFETY: the module is loaded, the name is a C string, and the other pointers are to locals.
        unsafe {
            // A driver that loads lazily takes the code's memory only now.
            self.making_room(|_| call!(driver, cuModuleGetFunction(&raw mut function, module, entry.as_ptr())))
                .map_err(|failed| Error(format!("{failed}, for the entry {entry:?}")))?;
            call!(
                driver,
                cuOccupancyMaxPotentialBlockSize(&raw mut grid, &raw mut block, function, no_callback, 0, 0)
            )?;
        }
        Ok(Module { function, block_size: block.max(1) as u32, full_grid: grid.max(1) as u32, owned })
    }
}
