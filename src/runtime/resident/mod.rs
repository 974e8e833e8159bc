//! The arrays that stay on a GPU between launches.
//!
//! Each has a lock, which a launch holds while it runs, and never while Java does. Several are locked in the order in
//! which they were named, and before the registry.

mod array;
mod launch;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(super) use launch::{Ticket, make_room, with_device_copies};
use parking_lot::Mutex;

use self::array::{Array, Locked, bring_back, evict};
use crate::device::Error;
use crate::jvm::{Env, Object, Thrown};

/// How long teardown waits for launches that are using resident arrays.
const TEARDOWN_TIMEOUT: Duration = Duration::from_secs(1);

static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { arrays: BTreeMap::new(), named: 0, tickets: Vec::new(), yields: 0, is_on_gpu: false });

struct Registry {
    /// By identity hash and order.
    arrays: BTreeMap<(i32, u64), Entry>,
    /// How many arrays there have ever been.
    named: u64,
    /// For each launch on a GPU that is under way, what `named` was at its start. They are in order.
    tickets: Vec<u64>,
    /// While there are any, code that may use the host's arrays is running, and no launch leaves one on a GPU.
    yields: usize,
    /// Whether any array may have a device copy.
    is_on_gpu: bool,
}

struct Entry {
    array: Arc<Array>,
    scopes: usize,
}

/// While this lives, the host's arrays are current and no GPU keeps any.
pub struct Yield(());

impl Registry {
    fn find<'e>(&mut self, env: Env<'e>, object: &Object<'e>) -> Option<&mut Entry> {
        let hash = object.identity_hash();
        self.arrays.range_mut((hash, 0)..=(hash, u64::MAX)).map(|(_, it)| it).find(|it| it.array.object(env).is(object))
    }

    fn all(&self) -> Vec<Arc<Array>> {
        let mut all = Vec::from_iter(self.arrays.values().map(|entry| entry.array.clone()));
        all.sort_unstable_by_key(|array| array.order);
        all
    }
}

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
    REGISTRY.lock().yields -= 1;
}

/// Brings every array back and drops its device copy. A yield must have begun.
pub fn vacate_gpus(env: Env) -> Result<(), Error> {
    let Some(all) = Some(REGISTRY.lock()).filter(|it| it.is_on_gpu).map(|it| it.all()) else { return Ok(()) };
    evict(env, &mut lock(&all))?;
    REGISTRY.lock().is_on_gpu = false;
    Ok(())
}

/// For teardown. It passes over the arrays of a launch that does not end in time.
pub fn vacate_gpus_for_good(env: Env) {
    begin_yields(1);
    let (all, deadline) = (REGISTRY.lock().all(), Instant::now() + TEARDOWN_TIMEOUT);
    if let Err(cause) = evict(env, &mut Vec::from_iter(all.iter().filter_map(|array| array.lock_until(deadline)))) {
        log::warn!("resident arrays did not come back: {cause}");
    }
}

/// Counts one more scope for each element of a Java array of arrays of primitives, or after an error for none.
pub fn name<'e>(env: Env<'e>, list: &Object<'e>) -> Result<(), Thrown<'e>> {
    let arrays: Vec<_> = elements(list).map(|object| Array::new(&object?)).collect::<Result<_, _>>()?;
    let mut registry = REGISTRY.lock();
    for mut array in arrays {
        match registry.find(env, &array.object(env)) {
            Some(entry) => entry.scopes += 1,
            None => {
                registry.named += 1;
                array.order = registry.named;
                registry.arrays.insert((array.hash, array.order), Entry { array: Arc::new(array), scopes: 1 });
            }
        }
    }
    Ok(())
}

/// Brings the arrays back, and counts one scope fewer for each even if that fails.
pub fn release<'e>(env: Env<'e>, list: &Object<'e>) -> Result<(), super::Failure<'e>> {
    let arrays = find_all(env, list)?;
    let mut locked = lock(&arrays);
    let fetched = bring_back(env, &mut locked);
    let (mut registry, mut device_copies) = (REGISTRY.lock(), Vec::new());
    for Locked { array, state } in &mut locked {
        let entry = registry.arrays.get_mut(&(array.hash, array.order)).expect("its scope is open");
        entry.scopes -= 1;
        if entry.scopes == 0 {
            registry.arrays.remove(&(array.hash, array.order));
            state.is_released = true;
            device_copies.push(state.device_copy.take());
        }
    }
    // Freeing may block, so it happens outside the lock.
    drop(registry);
    Ok(fetched?)
}

pub fn fetch<'e>(env: Env<'e>, list: &Object<'e>) -> Result<(), super::Failure<'e>> {
    Ok(bring_back(env, &mut lock(&find_all(env, list)?))?)
}

/// Forgets what the GPUs hold of these arrays.
pub fn discard<'e>(env: Env<'e>, list: &Object<'e>) -> Result<(), Thrown<'e>> {
    find_all(env, list)?.iter().for_each(|array| array.lock().state.device_copy = None);
    Ok(())
}

fn elements<'e>(list: &Object<'e>) -> impl Iterator<Item = Result<Object<'e>, Thrown<'e>>> {
    (0..list.array_length()).map(|index| Ok(list.reference_at(index)?.expect("Java passes no null")))
}

/// Those of a list's distinct elements that some scope names, in order.
fn find_all<'e>(env: Env<'e>, list: &Object<'e>) -> Result<Vec<Arc<Array>>, Thrown<'e>> {
    let mut found = Vec::new();
    for object in elements(list) {
        found.extend(REGISTRY.lock().find(env, &object?).map(|entry| entry.array.clone()));
    }
    found.sort_unstable_by_key(|array| array.order);
    Ok(found)
}

fn lock(arrays: &[Arc<Array>]) -> Vec<Locked<'_>> {
    arrays.iter().map(|array| array.lock()).collect()
}
