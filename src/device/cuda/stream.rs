//! A card as the copy engine sees it: streams are its queues, and events order and time their work.
//!
//! Each call takes the [`Current`] of the card that made the stream or the event.

use std::ptr::null_mut;
use std::time::Duration;

use parking_lot::Mutex;

use super::card::{Card, Current, Owned, Resource};
use super::module::Module;
use super::sys::{self, Address, Handle};
use crate::abi::ENTRY;
use crate::abi::gpu::Interface;
use crate::device::Error;
use crate::device::transfer::{
    Channel, Compiled, Device, DeviceMemory, Fit, Grid, HostMemory, InFlight, Properties, Queue,
};

/// It neither waits for the default stream, which other libraries may use, nor holds that up.
pub struct Stream {
    handle: Handle,
    _owned: Owned,
}

pub struct Event {
    handle: Handle,
    _owned: Owned,
}

impl Device for Current {
    type Queue = Stream;
    type Event = Event;
    type Module = Module;

    fn enter(ordinal: usize) -> Result<Current, Error> {
        super::card(ordinal)?.enter()
    }

    fn is_full(error: &Error) -> bool {
        error.0.contains("CUDA_ERROR_OUT_OF_MEMORY")
    }

    fn compile(&self, text: &str, interface: &Interface) -> Result<Compiled<Current>, Error> {
        let module = self.load(text.as_bytes(), ENTRY)?;
        Ok(Compiled {
            block_size: module.block_size,
            full_grid: module.full_grid,
            ramp: module.ramp(interface),
            module: module.into(),
        })
    }

    fn properties(&self) -> Properties {
        let Card { ordinal, multiprocessors, memory_bytes, .. } = *self.card;
        Properties { ordinal, multiprocessors, memory_bytes }
    }

    fn allocate(&self, bytes: usize, fit: Fit) -> Result<DeviceMemory, Error> {
        self.allocate_pooled(bytes, fit)
    }

    fn allocate_host(&self, bytes: usize) -> Result<HostMemory, Error> {
        self.allocate_page_locked(bytes)
    }

    fn idle_channels(&self) -> &Mutex<Vec<Channel<Current>>> {
        &self.card.channels
    }

    fn in_flight(&self) -> &InFlight<Current> {
        &self.card.in_flight
    }

    fn is_idle(ordinal: usize) -> bool {
        super::card(ordinal).is_ok_and(|card| card.in_flight.is_empty())
    }

    fn queue(&self) -> Result<Stream, Error> {
        let mut handle = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(self.card.driver, cuStreamCreate(&raw mut handle, sys::CU_STREAM_NON_BLOCKING)) }?;
        Ok(Stream { handle, _owned: self.own(Resource::Stream(handle)) })
    }

    fn event(&self, is_timed: bool) -> Result<Event, Error> {
        let (mut handle, flags) = (0, if is_timed { sys::CU_EVENT_DEFAULT } else { sys::CU_EVENT_DISABLE_TIMING });
        // SAFETY: the pointer is to a local.
        unsafe { call!(self.card.driver, cuEventCreate(&raw mut handle, flags)) }?;
        Ok(Event { handle, _owned: self.own(Resource::Event(handle)) })
    }

    fn time_between(&self, earlier: &Event, later: &Event) -> Result<Duration, Error> {
        let mut millis = 0.0;
        // SAFETY: both handles are live, and the pointer is to a local.
        unsafe { call!(self.card.driver, cuEventElapsedTime_v2(&raw mut millis, earlier.handle, later.handle)) }?;
        Ok(Duration::try_from_secs_f32(millis / 1000.0).unwrap_or_default())
    }

    fn check_open(&self) -> Result<(), Error> {
        super::GATES.driver.check_open()
    }
}

impl Queue<Current> for Stream {
    unsafe fn launch(&self, current: &Current, module: &Module, grid: Grid, parameters: &[u8]) -> Result<(), Error> {
        let mut size = parameters.len();
        let mut extra = [
            sys::CU_LAUNCH_PARAM_BUFFER_POINTER,
            parameters.as_ptr() as usize,
            sys::CU_LAUNCH_PARAM_BUFFER_SIZE,
            &raw mut size as usize,
            sys::CU_LAUNCH_PARAM_END,
        ];
        let extra = if parameters.is_empty() { null_mut() } else { extra.as_mut_ptr() };
        let (Grid { blocks: [x, y, z], threads: [width, height, depth] }, unused) = (grid, null_mut::<usize>());
        // SAFETY: `extra` points to locals, and the caller vouches for the rest.
        Ok(unsafe {
            call!(
                current.card.driver,
                cuLaunchKernel(module.function, x, y, z, width, height, depth, 0, self.handle, unused, extra)
            )
        }?)
    }

    unsafe fn upload(&self, current: &Current, to: Address, from: *const u8, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller vouches for the host's side, and the driver checks the card's.
        Ok(unsafe { call!(current.card.driver, cuMemcpyHtoDAsync_v2(to, from, bytes, self.handle)) }?)
    }

    unsafe fn download(&self, current: &Current, to: *mut u8, from: Address, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller vouches for the host's side, and the driver checks the card's.
        Ok(unsafe { call!(current.card.driver, cuMemcpyDtoHAsync_v2(to, from, bytes, self.handle)) }?)
    }

    fn copy(&self, current: &Current, to: Address, from: Address, bytes: usize) -> Result<(), Error> {
        // SAFETY: it touches only the card's memory.
        Ok(unsafe { call!(current.card.driver, cuMemcpyDtoDAsync_v2(to, from, bytes, self.handle)) }?)
    }

    fn clear(&self, current: &Current, address: Address, bytes: usize) -> Result<(), Error> {
        // SAFETY: it touches only the card's memory.
        Ok(unsafe { call!(current.card.driver, cuMemsetD8Async(address, 0, bytes, self.handle)) }?)
    }

    fn record(&self, current: &Current, event: &Event) -> Result<(), Error> {
        // SAFETY: both handles are live.
        Ok(unsafe { call!(current.card.driver, cuEventRecord(event.handle, self.handle)) }?)
    }

    fn follow(&self, current: &Current, event: &Event) -> Result<(), Error> {
        // SAFETY: both handles are live.
        Ok(unsafe { call!(current.card.driver, cuStreamWaitEvent(self.handle, event.handle, 0)) }?)
    }

    fn wait(&self, current: &Current) -> Result<(), Error> {
        // SAFETY: the handle is live.
        Ok(unsafe { call!(current.card.driver, cuStreamSynchronize(self.handle)) }?)
    }
}

impl Stream {
    /// Runs a grid to its end. The word at `cell`, if there is one, is cleared before and returned after.
    ///
    /// # Safety
    /// Any host memory that the kernel can reach must last until this returns.
    pub(super) unsafe fn run(
        &self,
        current: &Current,
        (module, grid, parameters): (&Module, Grid, &[u8]),
        cell: Option<Address>,
    ) -> Result<u64, Error> {
        let mut word = [0; size_of::<u64>()];
        // SAFETY: the module and the word outlast `complete`, and the caller vouches for the rest.
        self.complete(current, || unsafe {
            cell.iter().try_for_each(|&cell| self.clear(current, cell, word.len()))?;
            self.launch(current, module, grid, parameters)?;
            cell.iter().try_for_each(|&cell| self.download(current, word.as_mut_ptr(), cell, word.len()))
        })?;
        Ok(u64::from_le_bytes(word))
    }

    /// Queues work and waits for it, even if only part could be queued, so that what it uses may be freed afterwards.
    pub fn complete(&self, current: &Current, queue: impl FnOnce() -> Result<(), Error>) -> Result<(), Error> {
        let queued = queue();
        // A wait that fails may not have waited.
        queued.and(self.wait(current).inspect_err(|_| _ = self.wait(current)))
    }
}
