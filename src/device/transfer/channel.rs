//! A stream with its staging buffer. Channels are slow to make, so each card keeps its idle ones.

use super::Costs;
use super::batch::STAGING_BYTES;
use crate::device::Error;
use crate::device::cuda::{Address, Current, Event, HostMemory, Stream};

const MAX_IDLE_CHANNELS: usize = 12;

/// The points of a step at which the time is taken.
#[derive(Clone, Copy)]
pub enum Moment {
    Start,
    Uploaded,
    KernelStart,
    KernelEnd,
    Downloaded,
}

pub struct Channel {
    pub stream: Stream,
    /// Reached when the uploads and kernels of this channel's step, and of all earlier steps, have run.
    pub computed: Event,
    staging: HostMemory,
    /// By `Moment`, once the channel has served a timed launch.
    timers: Vec<Event>,
    is_timed: bool,
    /// Whether the stream may have work that has not run.
    is_busy: bool,
}

impl Channel {
    pub fn take(current: &Current, is_timed: bool) -> Result<Channel, Error> {
        let idle = current.card.channels.lock().pop();
        let mut channel = idle.map_or_else(|| Channel::new(current), Ok)?;
        while is_timed && channel.timers.len() <= Moment::Downloaded as usize {
            channel.timers.push(current.event(true)?);
        }
        channel.is_timed = is_timed;
        Ok(channel)
    }

    fn new(current: &Current) -> Result<Channel, Error> {
        let (stream, computed) = (current.stream()?, current.event(false)?);
        let staging = current.allocate_host(STAGING_BYTES)?;
        Ok(Channel { stream, computed, staging, timers: Vec::new(), is_timed: false, is_busy: false })
    }

    /// Returns false if the stream's work cannot be seen to end. The channel is then left to teardown.
    pub fn give_back(mut self, current: &Current) -> bool {
        if self.wait(current).is_err() {
            std::mem::forget(self);
            return false;
        }
        let mut idle = current.card.channels.lock();
        if idle.len() < MAX_IDLE_CHANNELS {
            idle.push(self);
        }
        true
    }

    pub fn staging(&mut self) -> &mut [u8] {
        assert!(!self.is_busy, "the card may be using the staging buffer");
        // SAFETY: the channel owns these bytes, and no copy is queued.
        unsafe { std::slice::from_raw_parts_mut(self.staging.address as *mut u8, self.staging.bytes) }
    }

    /// Where a kernel finds the staging buffer.
    pub fn mapped_staging(&self) -> Address {
        self.staging.mapped
    }

    /// Comes before any work is queued. Returns the staging buffer, which is the card's until [`Channel::wait`].
    pub fn begin(&mut self) -> *mut u8 {
        self.is_busy = true;
        self.staging.address as *mut u8
    }

    pub fn wait(&mut self, current: &Current) -> Result<(), Error> {
        if self.is_busy {
            self.stream.wait(current)?;
            self.is_busy = false;
        }
        Ok(())
    }

    pub fn time(&self, current: &Current, moment: Moment) -> Result<(), Error> {
        if self.is_timed { self.stream.record(current, &self.timers[moment as usize]) } else { Ok(()) }
    }

    /// Adds the times of a step that has ended.
    pub fn add_times(&self, current: &Current, has_kernel: bool, costs: &mut Costs) -> Result<(), Error> {
        let between = |from: Moment, to: Moment| self.timers[to as usize].since(current, &self.timers[from as usize]);
        if self.is_timed {
            costs.copy_time +=
                between(Moment::Start, Moment::Uploaded)? + between(Moment::KernelEnd, Moment::Downloaded)?;
            if has_kernel {
                costs.kernel_time += between(Moment::KernelStart, Moment::KernelEnd)?;
            }
        }
        Ok(())
    }
}
