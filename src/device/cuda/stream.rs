//! Queues of work on a card, and events that order and time it.
//!
//! Each call takes the [`Current`] of the card that made the stream or the event.

use std::ptr::null_mut;
use std::time::Duration;

use super::card::{Current, Owned, Resource};
use super::module::Module;
use super::sys::{self, Address, Handle};
use crate::device::Error;

/// It neither waits for the default stream, which other libraries may use, nor holds that up.
pub struct Stream {
    handle: Handle,
    _owned: Owned,
}

pub struct Event {
    handle: Handle,
    _owned: Owned,
}

#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
}

impl Current {
    pub fn stream(&self) -> Result<Stream, Error> {
        let mut handle = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(self.card.driver, cuStreamCreate(&raw mut handle, sys::CU_STREAM_NON_BLOCKING)) }?;
        Ok(Stream { handle, _owned: self.own(Resource::Stream(handle)) })
    }

    /// An event that is not timed is cheaper.
    pub fn event(&self, is_timed: bool) -> Result<Event, Error> {
        let (mut handle, flags) = (0, if is_timed { sys::CU_EVENT_DEFAULT } else { sys::CU_EVENT_DISABLE_TIMING });
        // SAFETY: the pointer is to a local.
        unsafe { call!(self.card.driver, cuEventCreate(&raw mut handle, flags)) }?;
        Ok(Event { handle, _owned: self.own(Resource::Event(handle)) })
    }
}

impl Stream {
    /// `parameters` holds them all, laid out as the entry declares them. The driver copies it before this returns.
    ///
    /// # Safety
    /// The module, and any host memory that the kernel can reach, must last until the stream has run it.
    pub unsafe fn launch(
        &self,
        current: &Current,
        module: &Module,
        grid: Grid,
        parameters: &[u8],
    ) -> Result<(), Error> {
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

    /// # Safety
    /// The host's bytes must stay valid and unchanged until the stream has run the copy.
    pub unsafe fn upload(&self, current: &Current, to: Address, from: *const u8, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller vouches for the host's side, and the driver checks the card's.
        Ok(unsafe { call!(current.card.driver, cuMemcpyHtoDAsync_v2(to, from, bytes, self.handle)) }?)
    }

    /// # Safety
    /// The host's bytes must stay valid and unused until the stream has run the copy.
    pub unsafe fn download(&self, current: &Current, to: *mut u8, from: Address, bytes: usize) -> Result<(), Error> {
        // SAFETY: the caller vouches for the host's side, and the driver checks the card's.
        Ok(unsafe { call!(current.card.driver, cuMemcpyDtoHAsync_v2(to, from, bytes, self.handle)) }?)
    }

    pub fn clear(&self, current: &Current, address: Address, bytes: usize) -> Result<(), Error> {
        // SAFETY: it touches only the card's memory.
        Ok(unsafe { call!(current.card.driver, cuMemsetD8Async(address, 0, bytes, self.handle)) }?)
    }

    pub fn record(&self, current: &Current, event: &Event) -> Result<(), Error> {
        // SAFETY: both handles are live.
        Ok(unsafe { call!(current.card.driver, cuEventRecord(event.handle, self.handle)) }?)
    }

    /// Later work waits for what came before the event's latest recording.
    pub fn follow(&self, current: &Current, event: &Event) -> Result<(), Error> {
        // SAFETY: both handles are live.
        Ok(unsafe { call!(current.card.driver, cuStreamWaitEvent(self.handle, event.handle, 0)) }?)
    }

    /// Queues work and waits for it, even if only part could be queued, so that what it uses may be freed afterwards.
    pub fn complete(&self, current: &Current, queue: impl FnOnce() -> Result<(), Error>) -> Result<(), Error> {
        let queued = queue();
        // A wait that fails may not have waited.
        queued.and(self.wait(current).inspect_err(|_| _ = self.wait(current)))
    }

    /// Blocks until all that is queued has run.
    pub fn wait(&self, current: &Current) -> Result<(), Error> {
        // SAFETY: the handle is live.
        Ok(unsafe { call!(current.card.driver, cuStreamSynchronize(self.handle)) }?)
    }
}

impl Event {
    /// Both events must be timed, and must have been reached.
    pub fn since(&self, current: &Current, earlier: &Event) -> Result<Duration, Error> {
        let mut millis = 0.0;
        // SAFETY: both handles are live, and the pointer is to a local.
        unsafe { call!(current.card.driver, cuEventElapsedTime_v2(&raw mut millis, earlier.handle, self.handle)) }?;
        Ok(Duration::try_from_secs_f32(millis / 1000.0).unwrap_or_default())
    }
}
