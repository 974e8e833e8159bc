//! The arrays that stay on a GPU between launches.
//!
//! Each has a lock, which a launch holds while it runs, and never while Java does. Several are locked in the order in
//! which they were named, and before the registry.

mod array;
mod job;
mod launch;
mod registry;
pub mod views;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use job::JobScope;
pub(super) use launch::{make_room, with_device_copies};
pub(super) use registry::Ticket;

use self::array::{Array, Locked, Role, bring_back, evict, finish, lock};
use self::registry::{Entry, REGISTRY};
use crate::device::Error;
use crate::jvm::{Env, Object, Thrown};

/// How long teardown waits for launches that are using resident arrays.
const TEARDOWN_TIMEOUT: Duration = Duration::from_secs(1);

/// While this lives, the host's arrays are current and no GPU keeps any.
pub struct Yield(());

impl Yield {
    pub fn to_host(env: Env) -> Result<Yield, Error> {
        begin_yields(1);
        let this = Yield(());
        vacate_gpus(env).map(|()| this)
    }
}

impl Drop for Yield {
    fn drop(&mut self) {
        end_yield();
    }
}

pub fn begin_yields(count: usize) {
    REGISTRY.lock().yields += count;
}

pub fn end_yield() {
    let registry = &mut *REGISTRY.lock();
    registry.yields -= 1;
    registry.epoch += 1;
}

/// A number that each yield changes, and `None` during one.
pub(super) fn epoch() -> Option<u64> {
    Some(REGISTRY.lock()).filter(|registry| registry.yields == 0).map(|registry| registry.epoch)
}

/// Brings every array back and drops its device copy. A yield must have begun.
pub fn vacate_gpus(env: Env) -> Result<(), Error> {
    let Some(mut all) = Some(REGISTRY.lock()).filter(|it| it.is_on_gpu).map(|it| it.all()) else { return Ok(()) };
    evict(env, &mut lock(&mut all))?;
    REGISTRY.lock().is_on_gpu = false;
    Ok(())
}

/// For teardown. It passes over the arrays of a launch that does not end in time, and over all if the work in flight
/// does not, as `wait_until` tells.
pub fn vacate_gpus_for_good(env: Env, wait_until: fn(Instant) -> bool) {
    begin_yields(1);
    let (all, deadline) = (REGISTRY.lock().all(), Instant::now() + TEARDOWN_TIMEOUT);
    let mut idle = Vec::from_iter(all.iter().filter_map(|array| array.lock_until(deadline)));
    if !wait_until(Instant::now() + TEARDOWN_TIMEOUT) {
        log::warn!("resident arrays did not come back, because a launch is still running");
    } else if let Err(cause) = evict(env, &mut idle) {
        log::warn!("resident arrays did not come back: {cause}");
    }
}

/// Whether some scope names anything.
pub fn is_active() -> bool {
    let registry = REGISTRY.lock();
    !registry.arrays.is_empty() || !registry.ranges.is_empty()
}

/// Counts one more scope for each element of a Java array of arrays of primitives, or after an error for none.
pub fn name<'e>(env: Env<'e>, list: &Object<'e>) -> Result<(), Thrown<'e>> {
    let unnamed = |object: Result<_, _>| Array::on_heap(&object?, 0, Role::Named(0));
    let arrays: Vec<_> = elements(list).map(unnamed).collect::<Result<_, _>>()?;
    let registry = &mut *REGISTRY.lock();
    for mut array in arrays {
        match registry.find(&array.object(env), array.key().0).map(|known| known.key()) {
            Some(key) => registry.arrays.get_mut(&key).expect("it has been found").scopes += 1,
            None => {
                array.order = registry.next_order();
                array.role = Role::Named(array.order);
                registry.arrays.insert(array.key(), Entry { array: Arc::new(array), scopes: 1 });
            }
        }
    }
    Ok(())
}

/// Brings the arrays back, and counts one scope fewer for each even if that fails.
pub fn release<'e>(env: Env<'e>, list: &Object<'e>) -> Result<(), super::Failure<'e>> {
    let mut arrays = find_all(list)?;
    let mut locked = lock(&mut arrays);
    let fetched = finish(env, &mut locked);
    let (mut registry, mut device_copies) = (REGISTRY.lock(), Vec::new());
    for Locked { array, state } in &mut locked {
        let entry = registry.arrays.get_mut(&array.key()).expect("its scope is open");
        entry.scopes -= 1;
        if entry.scopes == 0 {
            registry.arrays.remove(&array.key());
            state.is_released = true;
            device_copies.push(state.device_copy.take());
        }
    }
    // Freeing may block, so it happens outside the lock.
    drop(registry);
    Ok(fetched?)
}

pub fn fetch<'e>(env: Env<'e>, list: &Object<'e>) -> Result<(), super::Failure<'e>> {
    Ok(bring_back(env, &mut lock(&mut find_all(list)?))?)
}

/// Forgets what the GPUs hold of these arrays.
pub fn discard<'e>(list: &Object<'e>) -> Result<(), Thrown<'e>> {
    find_all(list)?.iter().for_each(|array| array.lock().discard());
    Ok(())
}

fn elements<'e>(list: &Object<'e>) -> impl Iterator<Item = Result<Object<'e>, Thrown<'e>>> {
    (0..list.array_length()).map(|index| Ok(list.reference_at(index)?.expect("Java passes no null")))
}

/// Those of a list's elements that some scope names.
fn find_all<'e>(list: &Object<'e>) -> Result<Vec<Arc<Array>>, Thrown<'e>> {
    let mut found = Vec::new();
    for object in elements(list) {
        let object = object?;
        found.extend(REGISTRY.lock().find(&object, object.identity_hash()).cloned());
    }
    Ok(found)
}
