//! Allocation, page-locking, copies and fills.
//!
//! Nothing that frees memory waits for queued work, since the driver does not promise to. That work then faults.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::contexts::{self, Context};
use super::report::{self, Counter};
use super::streams::Point;
use super::{CONTROLS, Handle};
use crate::constants::*;
use crate::failure::{Outcome, require, violation};
use crate::region::{FIRST_WINDOW, Origin, Region, describe_miss, window_of};

struct Locked {
    region: Arc<Region>,
    context: Handle,
    is_mapped: bool,
}

/// All page-locked host memory, by host address.
static LOCKED: Mutex<BTreeMap<usize, Locked>> = Mutex::new(BTreeMap::new());

/// One end of a copy.
#[derive(Clone, Copy)]
pub enum End {
    Device(u64),
    Host(usize),
}

pub fn allocate(bytes: usize) -> Outcome<u64> {
    let context = contexts::current()?;
    require(bytes > 0, "an allocation of no bytes")?;
    let reserve = |used: usize| used.checked_add(bytes).filter(|&total| total <= CONTROLS.memory);
    context.allocated_bytes.fetch_update(Relaxed, Relaxed, reserve).map_err(|_| CUDA_ERROR_OUT_OF_MEMORY)?;
    let region = Region::allocate(bytes, Origin::Device, false);
    let region = region.inspect_err(|_| _ = context.allocated_bytes.fetch_sub(bytes, Relaxed))?;
    let address = region.address;
    context.address_space.insert(Arc::new(region));
    report::add(Counter::Allocations, 1);
    Ok(address)
}

pub fn free(address: u64) -> Outcome {
    contexts::releasing(|context| {
        let space = &context.address_space;
        let region = space.near(address).filter(|region| region.address == address && region.origin == Origin::Device);
        let region = region.and_then(|_| space.remove(address));
        let region =
            region.ok_or_else(|| violation(CUDA_ERROR_INVALID_VALUE, format!("{address:#x} is not allocated")))?;
        context.allocated_bytes.fetch_sub(region.bytes, Relaxed);
        report::add(Counter::Allocations, -1);
        Ok(())
    })
}

pub fn available() -> Outcome<usize> {
    Ok(CONTROLS.memory - contexts::current()?.allocated_bytes.load(Relaxed))
}

pub fn allocate_host(bytes: usize, flags: u32) -> Outcome<usize> {
    let context = contexts::current()?;
    require(
        flags & !(CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED) == 0,
        "unknown flags",
    )?;
    require(bytes > 0, "an allocation of no bytes")?;
    let region = Region::allocate(bytes, Origin::HostAllocation, false)?;
    let host = region.host;
    lock(&context, region, flags & CU_MEMHOSTALLOC_DEVICEMAP != 0).map(|()| host)
}

/// # Safety
/// The bytes must stay valid until they are unregistered.
pub unsafe fn register(host: usize, bytes: usize, flags: u32) -> Outcome {
    let context = contexts::current()?;
    require(
        flags & !(CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP | CU_MEMHOSTREGISTER_READ_ONLY) == 0,
        "unknown flags",
    )?;
    require(bytes > 0, "a registration of no bytes")?;
    check_host(host, bytes)?;
    // SAFETY: the caller vouches for the bytes, and no work finds the region once it is unregistered.
    let region = unsafe { Region::borrow(host, bytes, flags & CU_MEMHOSTREGISTER_READ_ONLY != 0) };
    lock(&context, region, flags & CU_MEMHOSTREGISTER_DEVICEMAP != 0)
}

fn check_host(host: usize, bytes: usize) -> Outcome {
    let is_valid = host != 0 && window_of(host.saturating_add(bytes) as u64) < FIRST_WINDOW;
    require(is_valid, "a null or a device address in place of host memory")
}

fn counter(origin: Origin) -> Counter {
    if origin == Origin::Registration { Counter::Registrations } else { Counter::HostAllocations }
}

fn overlapping(locked: &BTreeMap<usize, Locked>, host: usize, bytes: usize) -> Option<&Locked> {
    let (_, last) = locked.range(..host.saturating_add(bytes)).next_back()?;
    (last.region.host + last.region.bytes > host).then_some(last)
}

fn lock(context: &Context, region: Region, is_mapped: bool) -> Outcome {
    let (mut locked, region) = (LOCKED.lock(), Arc::new(region));
    if overlapping(&locked, region.host, region.bytes).is_some() {
        return Err(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED.into());
    }
    report::add(counter(region.origin), 1);
    context.address_space.insert(region.clone());
    locked.insert(region.host, Locked { region, context: context.handle, is_mapped });
    Ok(())
}

/// Frees or unregisters, as `origin` says.
pub fn unlock(host: usize, origin: Origin) -> Outcome {
    contexts::releasing(|context| {
        let mut locked = LOCKED.lock();
        let Some(found) = locked.get(&host).filter(|it| it.region.origin == origin && it.context == context.handle)
        else {
            let is_registration = origin == Origin::Registration;
            let status = if is_registration { CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED } else { CUDA_ERROR_INVALID_VALUE };
            return Err(violation(status, format!("{host:#x} does not start a {origin:?} of the current context")));
        };
        context.address_space.remove(found.region.address);
        locked.remove(&host);
        report::add(counter(origin), -1);
        Ok(())
    })
}

pub fn mapped_address(host: usize, flags: u32) -> Outcome<u64> {
    let (context, locked) = (contexts::current()?, LOCKED.lock());
    require(flags == 0, "the flags must be 0")?;
    let found = overlapping(&locked, host, 1).filter(|it| it.is_mapped && it.context == context.handle);
    let found = found.ok_or_else(|| violation(CUDA_ERROR_INVALID_VALUE, format!("{host:#x} is not mapped")))?;
    Ok(found.region.address + (host - found.region.host) as u64)
}

/// Drops all the memory of a context that has ended.
pub fn forget(context: &Context) {
    LOCKED.lock().retain(|_, locked| locked.context != context.handle);
    context.address_space.take_all();
}

/// The region that has all of some bytes, and their offset in it.
fn locate(context: &Context, address: u64, bytes: usize, otherwise: Status) -> Outcome<(Arc<Region>, usize)> {
    let near = context.address_space.near(address);
    let offset = near.as_ref().and_then(|region| region.offset_of(address, bytes));
    near.clone().zip(offset).ok_or_else(|| violation(otherwise, describe_miss(address, bytes, near.as_deref())))
}

impl End {
    /// Checks it, and names page-locked memory by its device address, so that the copy notices if it is freed.
    fn checked(self, context: &Context, bytes: usize) -> Outcome<End> {
        let address = match self {
            End::Device(address) => address,
            End::Host(host) => {
                check_host(host, bytes)?;
                match overlapping(&LOCKED.lock(), host, bytes).filter(|it| it.context == context.handle) {
                    Some(Locked { region, .. }) => region.address.wrapping_add(host.wrapping_sub(region.host) as u64),
                    None => return Ok(self),
                }
            }
        };
        locate(context, address, bytes, CUDA_ERROR_INVALID_VALUE).map(|_| End::Device(address))
    }
}

/// # Safety
/// Host memory at either end must be valid until the copy has run.
pub unsafe fn copy(to: End, from: End, bytes: usize, stream: Handle) -> Outcome<Point> {
    let context = contexts::current()?;
    if bytes == 0 {
        return context.submit(stream, |_| Ok(()));
    }
    let ends = [to.checked(&context, bytes)?, from.checked(&context, bytes)?];
    match (to, from) {
        (_, End::Host(_)) => report::add(Counter::BytesToDevice, bytes as i64),
        (End::Host(_), _) => report::add(Counter::BytesToHost, bytes as i64),
        _ => {}
    }
    context.submit(stream, move |context| {
        let [to, from] = ends.map(|end| match end {
            End::Device(address) => {
                locate(context, address, bytes, CUDA_ERROR_ILLEGAL_ADDRESS).map_err(|it| it.within("a queued copy"))
            }
            // SAFETY: the caller vouches for these bytes.
            End::Host(host) => Ok((Arc::new(unsafe { Region::pageable(host, bytes) }), 0)),
        });
        let ((to, offset), (from, source_offset)) = (to?, from?);
        to.copy_from(offset, &from, source_offset, bytes);
        Ok(())
    })
}

/// Copies on the default stream, and waits.
///
/// # Safety
/// Host memory at either end must be valid.
pub unsafe fn copy_now(to: End, from: End, bytes: usize) -> Outcome {
    // SAFETY: the copy has run when this returns.
    unsafe { copy(to, from, bytes, 0) }?.reach(&*contexts::current()?)
}

/// Even the forms without a stream do not wait.
pub fn fill<const SIZE: usize>(address: u64, pattern: [u8; SIZE], count: usize, stream: Handle) -> Outcome {
    let (context, bytes) = (contexts::current()?, count.saturating_mul(SIZE));
    if bytes == 0 {
        return Ok(());
    }
    require(address.is_multiple_of(SIZE as u64), "the address is misaligned")?;
    locate(&context, address, bytes, CUDA_ERROR_INVALID_VALUE)?;
    let fill = move |context: &Context| {
        let located = locate(context, address, bytes, CUDA_ERROR_ILLEGAL_ADDRESS);
        located.map(|(region, offset)| region.fill(offset, bytes, &pattern)).map_err(|it| it.within("a queued fill"))
    };
    context.submit(stream, fill).map(drop)
}
