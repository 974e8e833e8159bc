//! The copy engine: runs a kernel on copies of the host's arrays, on any GPU that implements [`Device`].
//!
//! A session places all of a launch's arrays in one allocation, the workspace, and runs the items in chunks. Its work
//! is a series of steps, each of which may upload, run a chunk and download. Steps take turns on a few channels, each
//! with a queue and a staging buffer, so that one step's copies overlap another's kernel. Kernels run one at a time.
//!
//! A resident array lies outside the workspace, in a device copy, which sessions of its own fill and empty. A
//! launch that writes only those, and cannot deoptimise, is left [`InFlight`].

mod batch;
mod channel;
mod chunks;
mod deferred;
mod device_copy;
mod host;
mod in_flight;
mod layout;
mod merge;
mod pace;
mod parts;
mod placed;
mod plan;
mod queue;
mod session;
mod stores;
mod table_cache;

use std::collections::VecDeque;
use std::ops::AddAssign;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use deferred::{Deferred, has_no_room};
pub use device_copy::{DeviceCopy, Kept, fetch};
use pace::Pace;
pub use placed::most_bytes;
pub use queue::{
    Address, Channel, Compiled, Device, DeviceMemory, Fit, GpuId, Grid, HostMemory, InFlight, Properties, Queue,
};

use super::{Arrays, Error};
use crate::abi::gpu::Interface;
use crate::abi::{DeoptRecord, FOLD, Items};

/// Bounds a chunk whose items cost more than those of the kernel's last launch did.
const MAX_WAVES: usize = 16;

/// One variant of a kernel, on one card.
pub struct Loaded<D: Device> {
    compiled: Compiled<D>,
    interface: Interface,
    pace: Pace,
}

pub struct Request<'a, 'm> {
    /// The bits of each input. A reference is a handle.
    pub inputs: &'a [u64],
    pub arrays: &'a dyn Arrays,
    /// The arrays that stay on the card, each of which has elements that the kernel may touch.
    pub kept: &'a mut [Kept<'m>],
    /// In order, at least one, and none of them empty.
    pub pending: &'a mut VecDeque<Items>,
    /// No more chunks are started once this many items are known to have deoptimised.
    pub max_deopts: usize,
    /// Nor once this has passed, though a run always has one.
    pub deadline: Option<Instant>,
    /// With this, no array is written until the card's part of the run is over. It must write none that is kept.
    pub deferred: Option<Deferred>,
    /// A window of items starts at each multiple of this, and uses the scratch arrays afresh. So none follows one from
    /// which an item has deoptimised.
    pub window: i32,
    /// Whether to measure the times of [`Costs`], which takes more driver calls.
    pub is_timed: bool,
    /// With this, the run may return before its kernel has ended. It is where the lambda is, for a later error.
    pub place: Option<&'a Arc<str>>,
}

#[derive(Default)]
pub struct Outcome {
    /// Those that deoptimised included.
    pub started: u64,
    /// In order.
    pub deoptimized: Vec<DeoptRecord>,
    pub costs: Costs,
}

/// The times are the card's own. Copies may overlap kernels and each other.
#[derive(Clone, Copy, Debug, Default)]
pub struct Costs {
    pub chunks: u64,
    pub pins: u64,
    pub bytes_to_device: u64,
    pub bytes_to_host: u64,
    pub kernel_time: Duration,
    pub copy_time: Duration,
}

impl AddAssign for Costs {
    fn add_assign(&mut self, more: Costs) {
        self.chunks += more.chunks;
        self.pins += more.pins;
        self.bytes_to_device += more.bytes_to_device;
        self.bytes_to_host += more.bytes_to_host;
        self.kernel_time += more.kernel_time;
        self.copy_time += more.copy_time;
    }
}

impl<D: Device> Loaded<D> {
    pub fn new(device: &D, text: &str, interface: &Interface) -> Result<Self, Error> {
        Ok(Loaded { compiled: device.compile(text, interface)?, interface: interface.clone(), pace: Pace::default() })
    }

    /// Runs pending items, lowest first, and takes them off the list. On success the arrays, or the device copies of
    /// those that are kept, hold all that they stored, as far as any later call of the engine can tell.
    pub fn run(&self, device: &D, request: Request) -> Result<Outcome, Error> {
        chunks::run(self, device, request).map_err(|cause| device.in_flight().blame(cause))
    }

    /// The handles of the arrays that a launch would upload whole, however few its items.
    pub fn read_anywhere(&self, inputs: &[u64]) -> impl Iterator<Item = usize> {
        let transfers = self.interface.transfers.iter().filter(|(_, transfer)| transfer.reads_anywhere);
        transfers.map(|(&input, _)| inputs[input as usize] as usize)
    }

    /// As many items as the card runs at once. A smaller chunk would end no sooner.
    fn wave(&self) -> usize {
        let of_tile = self.interface.geometry.as_ref().map_or(0, |geometry| geometry.items_per_tile());
        self.whole_blocks(self.compiled.full_grid as usize * of_tile.max(self.compiled.block_size as usize))
    }

    /// About so many items, at which a chunk may end. Every bound on a chunk is a multiple of such a number.
    fn whole_blocks(&self, items: usize) -> usize {
        let block = if self.interface.folds { FOLD as usize } else { 1 };
        (items / block).max(1) * block
    }

    /// The bound on every chunk. A kernel needs none if it has no loop to slow it and no deopts to record.
    fn longest_chunk(&self) -> usize {
        let is_steady = !self.interface.has_loops && !self.interface.can_deoptimize();
        if is_steady { i32::MAX as usize } else { MAX_WAVES * self.wave() }
    }

    /// The most items that the card's watchdog allows a chunk that begins at `first`.
    fn safe_chunk(&self, first: i32) -> usize {
        self.compiled.ramp.as_ref().map_or(usize::MAX, |ramp| ramp.size_at(first))
    }
}
