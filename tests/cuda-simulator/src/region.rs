//! Stretches of memory that a card can reach, and their device addresses.
//!
//! Each region lies alone in the middle of a window that is never used again, so that an index out of range or a stale
//! address reaches no other. No window is a valid host address.

use std::alloc::{self, Layout};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use crate::constants::CUDA_ERROR_OUT_OF_MEMORY;
use crate::failure::Outcome;

/// What fresh memory holds. No byte of it is a likely value, and as a float it is an ordinary number.
pub const RUBBISH: u8 = 0xD7;
pub const FIRST_WINDOW: u64 = 1 << (56 - WINDOW_BITS);
const WINDOW_BITS: u32 = 37;
const MAX_BYTES: usize = 1 << (WINDOW_BITS - 1);
/// What `cuMemAlloc` promises, and no more.
const ALIGNMENT: usize = 256;
/// A region crosses a multiple of 4 GiB early, so that 32-bit arithmetic on its addresses fails.
const START: u64 = (1 << (WINDOW_BITS - 2)) - ALIGNMENT as u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Device,
    Variable,
    HostAllocation,
    Registration,
}

pub struct Region {
    pub address: u64,
    pub bytes: usize,
    pub host: usize,
    pub origin: Origin,
    /// Whether kernels may not store to it.
    pub is_read_only: bool,
    owned: Option<Layout>,
}

/// The live regions of a context, by window.
#[derive(Default)]
pub struct AddressSpace(RwLock<FxHashMap<u64, Arc<Region>>>);

pub fn window_of(address: u64) -> u64 {
    address >> WINDOW_BITS
}

fn new_address(host: usize) -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(FIRST_WINDOW);
    (NEXT.fetch_add(1, Relaxed) << WINDOW_BITS) + START + (host % ALIGNMENT) as u64
}

/// Runs `$body` with `$cell` as the atomic of `$bytes` bytes at an offset, and `$int` as its integer type.
macro_rules! with_cell {
    ($region:expr, $offset:expr, $bytes:expr, |$cell:ident: $int:ident| $body:expr) => {
        with_cell!($region, $offset, $bytes, $cell, $int, $body,
            1 AtomicU8 u8, 2 AtomicU16 u16, 4 AtomicU32 u32, 8 AtomicU64 u64)
    };
    ($region:expr, $offset:expr, $bytes:expr, $cell:ident, $int:ident, $body:expr,
        $($size:literal $atomic:ident $ty:ty),*) => {
        match $bytes {
            $($size => {
                type $int = $ty;
                let host = $region.host_range($offset, $size);
                assert!(host.is_multiple_of($size));
                // SAFETY: the cell is aligned and inside the region, whose memory is live.
                let $cell = unsafe { $atomic::from_ptr(host as *mut $int) };
                $body
            })*
            _ => unreachable!("no type has this size"),
        }
    };
}

#[allow(clippy::unnecessary_cast, clippy::useless_conversion)]
impl Region {
    pub fn allocate(bytes: usize, origin: Origin, is_read_only: bool) -> Outcome<Region> {
        let layout = Layout::from_size_align(bytes.max(1), ALIGNMENT).ok().filter(|_| bytes <= MAX_BYTES);
        let layout = layout.ok_or(CUDA_ERROR_OUT_OF_MEMORY)?;
        // SAFETY: the size is not zero.
        let host = unsafe { alloc::alloc(layout) } as usize;
        if host == 0 {
            return Err(CUDA_ERROR_OUT_OF_MEMORY.into());
        }
        let region = Region { address: new_address(host), bytes, host, origin, is_read_only, owned: Some(layout) };
        region.fill(0, bytes, &[RUBBISH]);
        Ok(region)
    }

    /// # Safety
    /// The host's bytes must be valid whenever the region is read or written.
    pub unsafe fn borrow(host: usize, bytes: usize, is_read_only: bool) -> Region {
        Region { address: new_address(host), bytes, host, origin: Origin::Registration, is_read_only, owned: None }
    }

    /// The offset of some bytes, if they are all inside.
    #[inline]
    pub fn offset_of(&self, address: u64, bytes: usize) -> Option<usize> {
        let offset = address.wrapping_sub(self.address) as usize;
        (offset <= self.bytes && bytes <= self.bytes - offset).then_some(offset)
    }

    #[inline]
    fn host_range(&self, offset: usize, bytes: usize) -> usize {
        assert!(offset + bytes <= self.bytes);
        self.host + offset
    }

    #[inline]
    pub fn load(&self, offset: usize, bytes: usize) -> u64 {
        with_cell!(self, offset, bytes, |cell: Int| Int::into(cell.load(Relaxed)))
    }

    #[inline]
    pub fn store(&self, offset: usize, bytes: usize, value: u64) {
        with_cell!(self, offset, bytes, |cell: Int| cell.store(value as Int, Relaxed))
    }

    /// Atomic, also against kernels on other streams. Returns the old value.
    pub fn update(&self, offset: usize, bytes: usize, change: impl Fn(u64) -> u64) -> u64 {
        with_cell!(self, offset, bytes, |cell: Int| {
            let (Ok(old) | Err(old)) = cell.fetch_update(Relaxed, Relaxed, |old| Some(change(old.into()) as Int));
            old.into()
        })
    }

    /// `bytes` is a multiple of the pattern's length.
    pub fn fill(&self, offset: usize, bytes: usize, pattern: &[u8]) {
        let start = self.host_range(offset, bytes) as *mut u8;
        // SAFETY: every write is inside the range that was just checked.
        unsafe {
            if pattern.iter().all(|&byte| byte == pattern[0]) {
                return start.write_bytes(pattern[0], bytes);
            }
            (0..bytes).for_each(|position| start.add(position).write(pattern[position % pattern.len()]));
        }
    }

    pub fn copy_from(&self, offset: usize, source: &Region, source_offset: usize, bytes: usize) {
        let (to, from) = (self.host_range(offset, bytes), source.host_range(source_offset, bytes));
        // SAFETY: both ranges are inside live regions.
        unsafe { std::ptr::copy(from as *const u8, to as *mut u8, bytes) }
    }

    /// A view of host memory for one copy, which takes up no window.
    ///
    /// # Safety
    /// As for [`Region::borrow`].
    pub unsafe fn pageable(host: usize, bytes: usize) -> Region {
        Region { address: 0, bytes, host, origin: Origin::Registration, is_read_only: false, owned: None }
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        if let Some(layout) = self.owned {
            // SAFETY: `allocate` made it with this layout.
            unsafe { alloc::dealloc(self.host as *mut u8, layout) }
        }
    }
}

impl AddressSpace {
    pub fn insert(&self, region: Arc<Region>) {
        self.0.write().insert(window_of(region.address), region);
    }

    pub fn remove(&self, address: u64) -> Option<Arc<Region>> {
        self.0.write().remove(&window_of(address))
    }

    /// The region whose window has this address.
    pub fn near(&self, address: u64) -> Option<Arc<Region>> {
        self.0.read().get(&window_of(address)).cloned()
    }

    pub fn take_all(&self) -> Vec<Arc<Region>> {
        std::mem::take(&mut *self.0.write()).into_values().collect()
    }
}

/// Says why an address is bad, given the region that is near it.
pub fn describe_miss(address: u64, bytes: usize, near: Option<&Region>) -> String {
    match near {
        Some(region) => {
            let offset = address.wrapping_sub(region.address) as i64;
            format!("{bytes} bytes at offset {offset} are out of range in an allocation of {}", region.bytes)
        }
        None if window_of(address) >= FIRST_WINDOW => format!("{address:#x} was freed, or never was in this context"),
        None => format!("{address:#x} is not a device address"),
    }
}
