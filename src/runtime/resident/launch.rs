//! What a launch on a GPU does about the resident arrays among its own.

use std::time::Instant;

use super::array::{Found, Locked, Role, evict};
use super::registry::REGISTRY;
use super::{JobScope, views};
use crate::device::transfer::{GpuId, Kept};
use crate::device::{Error, Shape};
use crate::jvm::Env;
use crate::runtime::marshal::Marshalled;

/// Calls `launch` with the arrays that are to stay on the GPU. Any other array of the launch is current on the host.
/// The caller must hold a ticket. With its job's scope come the handles that the kernel may read anywhere.
///
/// `launch` fails with whether it found the GPU full before any item ran. It is then called again: first with the
/// arrays that no launch is using sent home, and then with its own too.
pub fn with_device_copies<T>(
    gpu: GpuId,
    marshalled: &Marshalled,
    shapes: &[Shape],
    job: Option<(&JobScope, impl Iterator<Item = usize>)>,
    mut launch: impl FnMut(&mut [Kept]) -> Result<T, (Error, bool)>,
) -> Result<T, Error> {
    let (env, mut windows) = (marshalled.env(), views::for_launch(marshalled, shapes)?);
    let mut found = find_named(marshalled, shapes);
    found.extend(windows.iter_mut().flat_map(|windows| windows.found.drain(..)));
    found.sort_unstable_by_key(|found| found.array.order);
    let has_named = !found.is_empty();
    found.extend(job.into_iter().flat_map(|(job, read_anywhere)| job.find(marshalled, shapes, read_anywhere)));
    let mut locked = Vec::from_iter(found.iter().map(|found| (found, found.array.lock())));
    let (is_yielding, oldest_ticket) = {
        let mut registry = REGISTRY.lock();
        registry.is_on_gpu |= has_named && registry.yields == 0;
        (registry.yields > 0, registry.tickets[0])
    };
    let (mut has_room, mut has_made_room) = (!locked.is_empty(), false);
    let outcome = loop {
        let kept_as = |found: &Found, each: &Locked| {
            let must_wait = matches!(each.array.role, Role::Named(order) if is_yielding || order > oldest_ticket);
            found.handle.filter(|_| has_room && !must_wait && !each.state.is_released)
        };
        let must_leave = |(found, each): &&mut (&Found, Locked)| {
            each.state.device_copy.as_ref().is_some_and(|it| {
                kept_as(found, each).is_none_or(|handle| !it.serves(gpu, shapes[handle], marshalled.is_written(handle)))
            })
        };
        evict(env, locked.iter_mut().filter(must_leave).map(|(_, each)| each))?;
        let mut kept = Vec::with_capacity(locked.len());
        kept.extend(locked.iter_mut().filter_map(|(found, each)| {
            let (handle, is_blank) = (kept_as(found, each)?, each.state.is_blank);
            Some(Kept { handle, aliases: &found.aliases, is_blank, device_copy: &mut each.state.device_copy })
        }));
        match launch(&mut kept) {
            Err((_, true)) if !has_made_room && make_room(env, gpu)? => has_made_room = true,
            Err((_, true)) if has_room => has_room = false,
            outcome => break outcome.map_err(|(error, _)| error),
        }
    };
    for (_, each) in &mut locked {
        each.state.is_blank = false;
    }
    // Zeros may have been uploaded in place of a file's lost pages.
    if marshalled.has_faulted() {
        evict(env, locked.iter_mut().map(|(_, each)| each))?;
    }
    outcome
}

/// Sends home the arrays on a GPU that no launch is using. Returns whether there were any.
pub fn make_room(env: Env, gpu: GpuId) -> Result<bool, Error> {
    let (all, now) = (REGISTRY.lock().all(), Instant::now());
    let is_here = |each: &Locked| each.state.device_copy.as_ref().is_some_and(|it| it.gpu == gpu);
    let mut idle = Vec::from_iter(all.iter().filter_map(|array| array.lock_until(now)).filter(is_here));
    evict(env, &mut idle).map(|()| !idle.is_empty())
}

/// The arrays whose elements the kernel may touch and some scope names, each once.
fn find_named(marshalled: &Marshalled, shapes: &[Shape]) -> Vec<Found> {
    let registry = REGISTRY.lock();
    if registry.arrays.is_empty() {
        return Vec::new();
    }
    let touched = shapes.iter().enumerate().filter(|(_, shape)| shape.bytes() > 0);
    let mut found = Vec::from_iter(touched.filter_map(|(handle, &seen)| {
        let object = marshalled.array(handle)?;
        let array = registry.find(object, object.identity_hash())?.clone();
        Some(Found { handle: array.shape.has_elements_of(seen).then_some(handle), aliases: Vec::new(), array })
    }));
    found.sort_unstable_by_key(|found| found.array.order);
    found.dedup_by(|next, found| {
        let is_same = next.array.order == found.array.order;
        found.handle = found.handle.filter(|_| !is_same);
        is_same
    });
    found
}
