//! The work on resident data that a GPU has been given, and for which nobody has waited yet.
//!
//! It is all on one queue, so it runs in the order of the calls. A session that touches resident data makes its own
//! queues follow that one, and so its wait covers both. Until then the work keeps its modules and its memory.
//!
//! A wait that fails forgets nothing. A kernel's fault breaks its context for good, so a later wait that succeeds
//! proves that all the work has run.

use std::collections::VecDeque;
use std::sync::Arc;

use indexmap::IndexSet;
use parking_lot::{Mutex, MutexGuard};

use super::batch::STAGING_BYTES;
use super::layout::LINE_BYTES;
use super::queue::{State, Work};
use super::{Channel, Device, DeviceMemory, Fit, InFlight, Queue};
use crate::device::Error;

/// NVIDIA's driver blocks a caller that is about this far ahead anyway.
const MAX_WORK: usize = 1024;
/// Uploads of up to this size are left in flight. Larger ones gain more from a session's three buffers.
pub const MAX_UPLOAD_BYTES: usize = STAGING_BYTES / 4;
/// An error names so many lambdas.
const MAX_NAMED: usize = 8;

/// Stands for all the work that had been queued at some time.
#[derive(Clone, Copy)]
pub(super) struct Mark(u64);

impl<D: Device> Default for InFlight<D> {
    fn default() -> Self {
        InFlight(Mutex::new(State { channel: None, work: VecDeque::new(), ended: 0, staged: 0, workspace: None }))
    }
}

impl<D: Device> InFlight<D> {
    /// False also while another thread is waiting for it.
    pub fn is_empty(&self) -> bool {
        self.0.try_lock().is_some_and(|state| state.work.is_empty())
    }

    /// Waits for all the work. Returns whether there was any.
    pub fn wait(&self, device: &D) -> Result<bool, Error> {
        let waited = self.0.lock().wait(device);
        waited.map_err(|cause| self.blame(cause))
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, State<D>> {
        self.0.lock()
    }

    /// Makes a queue's later work wait for all this. Returns what [`Self::forget`] takes once that queue has run.
    pub(super) fn precede(&self, device: &D, queue: &D::Queue) -> Result<Option<Mark>, Error> {
        let state = self.0.lock();
        let Some(channel) = &state.channel else { return Ok(None) };
        channel.queue.record(device, &channel.computed)?;
        queue.follow(device, &channel.computed)?;
        Ok(Some(Mark(state.ended + state.work.len() as u64)))
    }

    pub(super) fn forget(&self, device: &D, mark: Mark) {
        self.0.lock().forget(device, mark);
    }

    /// For launches whose uploads are left in flight too. Each must upload and launch under one lock.
    pub(super) fn workspace(&self, device: &D, bytes: usize) -> Result<Arc<DeviceMemory>, Error> {
        let known = self.0.lock().workspace.clone();
        if let Some((workspace, _)) = known.filter(|(_, size)| *size >= bytes) {
            return Ok(workspace);
        }
        let workspace = Arc::new(self.allocate(device, bytes, Fit::Loose)?);
        self.0.lock().workspace = Some((workspace.clone(), bytes));
        Ok(workspace)
    }

    /// On a full GPU it waits, since the work may be all that keeps some memory in use.
    pub(super) fn allocate(&self, device: &D, bytes: usize, fit: Fit) -> Result<DeviceMemory, Error> {
        match device.allocate(bytes, fit) {
            Err(cause) if D::is_full(&cause) && self.0.lock().wait(device)? => device.allocate(bytes, fit),
            outcome => outcome,
        }
    }

    /// Adds the launches that may be at fault to an error of any call. A driver does not say which it was.
    pub(super) fn blame(&self, cause: Error) -> Error {
        let Some(state) = self.0.try_lock().filter(|_| !D::is_full(&cause)) else { return cause };
        let places = Vec::from_iter(state.work.iter().filter_map(|work| Some(&*work.launch.as_ref()?.1)));
        let distinct: IndexSet<&str> = places.iter().copied().collect();
        let named = Vec::from_iter(distinct.iter().copied().take(MAX_NAMED)).join(", ");
        let others = if distinct.len() > MAX_NAMED { " and elsewhere" } else { "" };
        match places.len() {
            0 => cause,
            1 => Error(format!("{cause}, after a launch that returned without waiting, at {named}")),
            count => {
                Error(format!("{cause}, after {count} launches that returned without waiting, at {named}{others}"))
            }
        }
    }
}

impl<D: Device> State<D> {
    /// Begins a piece of work that may touch this memory. Returns the channel that is to take its calls, and so many
    /// bytes of its staging buffer, which are the GPU's as soon as a copy of them is queued.
    pub fn begin(
        &mut self,
        device: &D,
        memory: Vec<Arc<DeviceMemory>>,
        bytes: usize,
    ) -> Result<(&D::Queue, &mut [u8]), Error> {
        if self.work.len() == MAX_WORK || self.staged + bytes > STAGING_BYTES {
            self.wait(device)?;
        }
        let channel = self.channel.take().map_or_else(|| Channel::take(device, false), Ok)?;
        let (channel, start) = (self.channel.insert(channel), self.staged);
        assert!(start + bytes <= channel.staging.bytes, "a batch fits a staging buffer");
        self.staged = (start + bytes).next_multiple_of(LINE_BYTES);
        self.work.push_back(Work { launch: None, _memory: memory });
        // SAFETY: the channel owns these bytes, and no copy that is queued goes past `start`.
        let staging = unsafe { std::slice::from_raw_parts_mut(channel.begin().add(start), bytes) };
        Ok((&channel.queue, staging))
    }

    /// Says that the latest work has launched a kernel.
    pub fn note_launch(&mut self, module: Arc<D::Module>, place: Arc<str>) {
        self.work.back_mut().expect("it has begun").launch = Some((module, place));
    }

    pub fn wait(&mut self, device: &D) -> Result<bool, Error> {
        let Some(channel) = &mut self.channel else { return Ok(self.workspace.take().is_some()) };
        channel.wait(device)?;
        self.forget(device, Mark(self.ended + self.work.len() as u64));
        Ok(true)
    }

    fn forget(&mut self, device: &D, Mark(end): Mark) {
        self.work.drain(..end.saturating_sub(self.ended) as usize);
        self.ended = self.ended.max(end);
        if let Some(mut channel) = self.channel.take_if(|_| self.work.is_empty()) {
            (channel.is_busy, self.staged, self.workspace) = (false, 0, None);
            channel.give_back(device);
        }
    }
}
