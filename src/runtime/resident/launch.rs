//! What a launch on a GPU does about the resident arrays among its own.

use std::sync::Arc;
use std::time::Instant;

use super::REGISTRY;
use super::array::{Array, Locked, evict};
use crate::device::transfer::{GpuId, Kept};
use crate::device::{Error, Shape};
use crate::jvm::Env;
use crate::runtime::marshal::Marshalled;

/// Held throughout a launch on a GPU. That launch may be writing the host's copy of an array that is named meanwhile,
/// so the array gets no device copy until it has ended.
pub struct Ticket(u64);

impl Ticket {
    pub fn take() -> Ticket {
        let registry = &mut *REGISTRY.lock();
        registry.tickets.push(registry.named);
        Ticket(registry.named)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let tickets = &mut REGISTRY.lock().tickets;
        tickets.remove(tickets.partition_point(|&ticket| ticket < self.0));
    }
}

/// Calls `launch` with the arrays that are to stay on the GPU. Any other array of the launch is current on the host.
/// The caller must hold a [`Ticket`].
///
/// `launch` fails with whether it found the GPU full before any item ran. It is then called again: first with the
/// arrays that no launch is using sent home, and then with its own too.
pub fn with_device_copies<T>(
    gpu: GpuId,
    marshalled: &Marshalled,
    shapes: &[Shape],
    mut launch: impl FnMut(&mut [Kept]) -> Result<T, (Error, bool)>,
) -> Result<T, Error> {
    let (env, found) = (marshalled.env(), find(marshalled, shapes));
    let mut locked = Vec::from_iter(found.iter().map(|(handle, array)| (*handle, array.lock())));
    let (mut may_keep, oldest_ticket) = {
        let mut registry = REGISTRY.lock();
        let may_keep = !locked.is_empty() && registry.yields == 0;
        registry.is_on_gpu |= may_keep;
        (may_keep, registry.tickets[0])
    };
    let mut has_made_room = false;
    loop {
        let is_kept = |handle: Option<usize>, each: &Locked| {
            may_keep && handle.is_some() && !each.state.is_released && each.array.order <= oldest_ticket
        };
        let must_leave = |(handle, each): &&mut (Option<usize>, Locked)| {
            each.state.device_copy.as_ref().is_some_and(|it| !is_kept(*handle, each) || !it.serves(gpu))
        };
        evict(env, locked.iter_mut().filter(must_leave).map(|(_, each)| each))?;
        let kept = locked.iter_mut().filter(|(handle, each)| is_kept(*handle, each));
        let kept = kept
            .filter_map(|(handle, each)| Some(Kept { handle: (*handle)?, device_copy: &mut each.state.device_copy }));
        match launch(&mut Vec::from_iter(kept)) {
            Err((_, true)) if !has_made_room && make_room(env, gpu)? => has_made_room = true,
            Err((_, true)) if may_keep => may_keep = false,
            outcome => return outcome.map_err(|(error, _)| error),
        }
    }
}

/// Sends home the arrays on a GPU that no launch is using. Returns whether there were any.
pub fn make_room(env: Env, gpu: GpuId) -> Result<bool, Error> {
    let (all, now) = (REGISTRY.lock().all(), Instant::now());
    let is_here = |each: &Locked| each.state.device_copy.as_ref().is_some_and(|it| it.gpu == gpu);
    let mut idle = Vec::from_iter(all.iter().filter_map(|array| array.lock_until(now)).filter(is_here));
    evict(env, &mut idle).map(|()| !idle.is_empty())
}

/// The arrays whose elements the kernel may touch and some scope names, in the order of locking. Each has its handle,
/// unless the kernel sees it as something other than one whole array, for which a device copy cannot stand.
fn find(marshalled: &Marshalled, shapes: &[Shape]) -> Vec<(Option<usize>, Arc<Array>)> {
    let mut registry = REGISTRY.lock();
    if registry.arrays.is_empty() {
        return Vec::new();
    }
    let touched = shapes.iter().enumerate().filter(|(_, shape)| shape.length > 0 && shape.element_bytes > 0);
    let mut found = Vec::from_iter(touched.filter_map(|(handle, seen)| {
        let object = marshalled.object(None, handle as u64).ok()??;
        let array = registry.find(marshalled.env(), &object)?.array.clone();
        let is_whole = (array.shape().length, array.shape().element_bytes) == (seen.length, seen.element_bytes);
        Some((is_whole.then_some(handle), array))
    }));
    found.sort_unstable_by_key(|(_, array)| array.order);
    found.dedup_by(|(_, next), (handle, array)| {
        let is_same = next.order == array.order;
        *handle = handle.filter(|_| !is_same);
        is_same
    });
    found
}
