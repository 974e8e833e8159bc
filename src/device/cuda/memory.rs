//! Memory on the card, which is pooled, and host memory that the card can reach.

use super::card::{Card, Current, Resource};
use super::driver::Failed;
use super::pool::Block;
use super::sys::{self, Address};
use crate::device::Error;
use crate::device::transfer::{DeviceMemory, Fit, HostMemory};

const SMALLEST_BLOCK: usize = 512;
/// Sizes are rounded up to one of this many steps between powers of two, so that similar requests share blocks.
const STEPS: usize = 8;
/// The most that a tight allocation wastes.
const TIGHT_SPARE_BYTES: usize = 64 << 10;
/// The pool keeps at most one part in this many of the card's memory.
const IDLE_SHARE: usize = 4;

/// It returns to the pool when it is dropped.
struct Pooled {
    card: &'static Card,
    block: Option<Block>,
}

/// Host memory of the caller's, which kernels may use until this is dropped.
pub struct Mapping<'c> {
    pub address: Address,
    host: usize,
    current: &'c Current,
}

impl Current {
    /// When the card is full, this empties the pool and asks again for no more than is needed.
    pub(super) fn allocate_pooled(&self, bytes: usize, fit: Fit) -> Result<DeviceMemory, Error> {
        let (card, bytes) = (self.card, bytes.max(SMALLEST_BLOCK));
        let spare = if fit == Fit::Tight { bytes.min(TIGHT_SPARE_BYTES) } else { bytes };
        let pooled = card.pool.lock().take(bytes..=bytes + spare);
        let rounded = bytes.next_multiple_of(bytes.next_power_of_two() / (2 * STEPS));
        let attempt = |is_last: bool| self.new_block(if is_last { bytes } else { rounded.min(bytes + spare) });
        let block = pooled.map_or_else(|| self.making_room(attempt), Ok);
        let block = block.map_err(|failed| Error(format!("{failed}, for {bytes} bytes on {card}")))?;
        Ok(DeviceMemory { address: block.address, _owner: Box::new(Pooled { card, block: Some(block) }) })
    }

    /// If `attempt` finds the card full, this empties the pool and makes one more, which it tells that it is the last.
    pub(super) fn making_room<T>(&self, mut attempt: impl FnMut(bool) -> Result<T, Failed>) -> Result<T, Failed> {
        match attempt(false) {
            Err(failed) if failed.status == sys::CUDA_ERROR_OUT_OF_MEMORY => {
                // Freeing may block, so it happens outside the lock.
                let idle = std::mem::take(&mut *self.card.pool.lock());
                drop(idle);
                attempt(true)
            }
            outcome => outcome,
        }
    }

    fn new_block(&self, bytes: usize) -> Result<Block, Failed> {
        let mut address = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(self.card.driver, cuMemAlloc_v2(&raw mut address, bytes)) }?;
        Ok(Block { address, bytes, _owned: Box::new(self.own(Resource::Memory(address))) })
    }

    pub(super) fn allocate_page_locked(&self, bytes: usize) -> Result<HostMemory, Error> {
        let (driver, mut address, mut mapped) = (self.card.driver, 0, 0);
        // SAFETY: the pointer is to a local.
        unsafe { call!(driver, cuMemHostAlloc(&raw mut address, bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP)) }?;
        let owned = self.own(Resource::HostMemory(address));
        // SAFETY: the memory has just been allocated, and the pointer is to a local.
        unsafe { call!(driver, cuMemHostGetDevicePointer_v2(&raw mut mapped, address, 0)) }?;
        Ok(HostMemory { address, mapped, bytes, _owner: Box::new(owned) })
    }

    /// The driver refuses a range that overlaps one that is mapped already, by any thread.
    ///
    /// # Safety
    /// The bytes must stay valid, and in place, until the mapping is dropped, and no kernel may use them after that.
    pub unsafe fn map(&self, host: usize, bytes: usize) -> Result<Mapping<'_>, Error> {
        let driver = self.card.driver;
        // SAFETY: the caller vouches for the range.
        unsafe { call!(driver, cuMemHostRegister_v2(host, bytes, sys::CU_MEMHOSTREGISTER_DEVICEMAP)) }?;
        self.record(Resource::Registration(host));
        let mut mapping = Mapping { address: 0, host, current: self };
        // SAFETY: the range is registered, and the pointer is to a local.
        unsafe { call!(driver, cuMemHostGetDevicePointer_v2(&raw mut mapping.address, host, 0)) }?;
        Ok(mapping)
    }
}

impl Drop for Pooled {
    fn drop(&mut self) {
        if let Some(block) = self.block.take() {
            // Freeing may block, so it happens outside the lock.
            let evicted = self.card.pool.lock().put(block, self.card.memory_bytes / IDLE_SHARE);
            drop(evicted);
        }
    }
}

impl Drop for Mapping<'_> {
    fn drop(&mut self) {
        self.current.free(Resource::Registration(self.host));
    }
}
