//! A queue with its staging buffer. Channels are slow to make, so each card keeps its idle ones.

use super::batch::STAGING_BYTES;
use super::{Channel, Costs, Device, Queue};
use crate::device::Error;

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

impl<D: Device> Channel<D> {
    pub fn take(device: &D, is_timed: bool) -> Result<Self, Error> {
        let idle = device.idle_channels().lock().pop();
        let mut channel = idle.map_or_else(|| Channel::new(device), Ok)?;
        while is_timed && channel.timers.len() <= Moment::Downloaded as usize {
            channel.timers.push(device.event(true)?);
        }
        channel.is_timed = is_timed;
        Ok(channel)
    }

    fn new(device: &D) -> Result<Self, Error> {
        let (queue, computed) = (device.queue()?, device.event(false)?);
        let staging = device.allocate_host(STAGING_BYTES)?;
        Ok(Channel { queue, computed, staging, timers: Vec::new(), is_timed: false, is_busy: false })
    }

    /// Returns false if the queue's work cannot be seen to end. The channel is then left to teardown.
    pub fn give_back(mut self, device: &D) -> bool {
        if self.wait(device).is_err() {
            std::mem::forget(self);
            return false;
        }
        let mut idle = device.idle_channels().lock();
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

    /// Comes before any work is queued. Returns the staging buffer, which is the card's until [`Channel::wait`].
    pub fn begin(&mut self) -> *mut u8 {
        self.is_busy = true;
        self.staging.address as *mut u8
    }

    pub fn wait(&mut self, device: &D) -> Result<(), Error> {
        if self.is_busy {
            self.queue.wait(device)?;
            self.is_busy = false;
        }
        Ok(())
    }

    pub fn time(&self, device: &D, moment: Moment) -> Result<(), Error> {
        if self.is_timed { self.queue.record(device, &self.timers[moment as usize]) } else { Ok(()) }
    }

    /// Adds the times of a step that has ended.
    pub fn add_times(&self, device: &D, has_kernel: bool, costs: &mut Costs) -> Result<(), Error> {
        let between =
            |from: Moment, to: Moment| device.time_between(&self.timers[from as usize], &self.timers[to as usize]);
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
