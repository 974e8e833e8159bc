//! The memory outside the heap that scopes name.
//!
//! Kernels see such memory through any slice and as any type, and a dirty map must follow the last element that they
//! see. So the unit that stays on a GPU is a *window*: the bytes of one handle, as a launch first used them. Windows
//! never overlap, and each lies wholly inside or outside every named range. A launch sends home those in its way.
//!
//! Java holds a range's arena open while it is named, so a window's memory is valid on any thread without a lease.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use super::array::{Array, Found, Role, bring_back, evict, finish, lock};
use super::registry::{NamedRange, REGISTRY, Registry, Window};
use crate::device::{Error, Shape};
use crate::jvm::Env;
use crate::runtime::marshal::{Marshalled, Origin};

/// Held by whoever adds, removes or uses windows. It comes before the lock of any array.
static TURN: Mutex<()> = Mutex::new(());

/// The windows of one launch.
pub struct Windows {
    pub found: Vec<Found>,
    _turn: MutexGuard<'static, ()>,
}

/// One of a launch's handles.
struct Seen<'m> {
    handle: usize,
    origin: &'m Origin,
    shape: Shape,
    is_written: bool,
}

impl Seen<'_> {
    /// A store to a file must go through the launch's own mapping, in which a fault is caught.
    fn writes_file(&self) -> bool {
        self.is_written && self.origin.is_file
    }

    fn is_served_by(&self, window: &Window) -> bool {
        let shape = window.array.shape;
        starts_alike(&window.origin, self.origin)
            && (shape.has_elements_of(self.shape) || !self.is_written && self.shape.bytes() <= shape.bytes())
    }
}

fn starts_alike(one: &Origin, other: &Origin) -> bool {
    (one.memory.start, one.padding) == (other.memory.start, other.padding)
}

fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}

impl Registry {
    fn ranges_over(&self, memory: &Range<usize>) -> impl Iterator<Item = &NamedRange> {
        self.ranges.iter().filter(|named| overlap(&named.memory, memory))
    }

    /// If a window may have these bytes, the order of the first range that named them.
    fn admit(&self, memory: &Range<usize>) -> Option<u64> {
        let holds = |named: &NamedRange| named.memory.start <= memory.start && memory.end <= named.memory.end;
        self.ranges_over(memory).map(|named| holds(named).then_some(named.order)).min()?
    }

    fn windows_over(&self, memory: &Range<usize>) -> impl Iterator<Item = &Window> {
        let before_its_end = self.windows.range(..memory.end).rev().map(|(_, window)| window);
        before_its_end.take_while(|window| window.origin.memory.end > memory.start)
    }

    fn windows_of(&self, id: i64) -> Vec<Arc<Array>> {
        let named = self.ranges.iter().filter(|named| named.id == id);
        named.flat_map(|named| self.windows_over(&named.memory)).map(|window| window.array.clone()).collect()
    }

    fn open_window(&mut self, seen: &Seen, named: u64) -> Arc<Array> {
        let (origin, start) = (seen.origin.clone(), seen.origin.memory.start);
        let order = self.next_order();
        let array = || Arc::new(Array::off_heap(start - origin.padding, seen.shape, order, Role::Named(named)));
        self.windows.entry(start).or_insert_with(|| Window { array: array(), origin: origin.clone() }).array.clone()
    }
}

/// Finds or opens the windows of a launch, and makes the host current for its other handles. `None` if it has nothing
/// to do with any named memory.
pub fn for_launch(marshalled: &Marshalled, shapes: &[Shape]) -> Result<Option<Windows>, Error> {
    let describe =
        |(handle, origin)| Seen { handle, origin, shape: shapes[handle], is_written: marshalled.is_written(handle) };
    let mut seen = Vec::from_iter(marshalled.origins().map(describe));
    let matters = |seen: &Seen| {
        let registry = REGISTRY.lock();
        seen.writes_file() && !registry.ranges.is_empty() || registry.ranges_over(&seen.origin.memory).next().is_some()
    };
    if !seen.iter().any(matters) {
        return Ok(None);
    }
    let (turn, env) = (TURN.lock(), marshalled.env());
    seen.sort_by_key(|each| (each.origin.memory.start, each.origin.padding, usize::MAX - each.shape.bytes()));
    let (mut chosen, mut displaced, mut read, mut end) = (Vec::new(), Vec::new(), Vec::new(), 0);
    let registry = REGISTRY.lock();
    // Handles that overlap are only read.
    for group in seen.chunk_by(|one, next| starts_alike(one.origin, next.origin)) {
        let (longest, memory) = (&group[0], &group[0].origin.memory);
        let named = registry.admit(memory).filter(|_| memory.start >= end && !longest.writes_file());
        for window in registry.windows_over(memory) {
            match named {
                Some(_) if longest.is_served_by(window) => {}
                None if !longest.is_written => read.push(window.array.clone()),
                _ => displaced.push(window.array.clone()),
            }
        }
        if let Some(named) = named {
            chosen.push((group, named));
            end = memory.end;
        }
    }
    // Another mapping may show the same file.
    if seen.iter().any(Seen::writes_file) {
        displaced.extend(registry.windows.values().filter(|it| it.origin.is_file).map(|it| it.array.clone()));
    }
    drop(registry);
    bring_back(env, &mut lock(&mut read))?;
    close(env, displaced)?;

    let registry = &mut *REGISTRY.lock();
    let found = chosen.into_iter().map(|(group, named): (&[Seen], _)| Found {
        handle: Some(group[0].handle),
        aliases: group[1..].iter().map(|alias| alias.handle).collect(),
        array: registry.open_window(&group[0], named),
    });
    Ok(Some(Windows { found: found.collect(), _turn: turn }))
}

/// Sends windows home and forgets them.
fn close(env: Env, mut windows: Vec<Arc<Array>>) -> Result<(), Error> {
    if !windows.is_empty() {
        evict(env, &mut lock(&mut windows))?;
        let is_closed = |array: &Array| windows.binary_search_by_key(&array.order, |it| it.order).is_ok();
        REGISTRY.lock().windows.retain(|_, window| !is_closed(&window.array));
    }
    Ok(())
}

/// The windows that the named ranges do not allow.
fn misfits() -> Vec<Arc<Array>> {
    let registry = REGISTRY.lock();
    let unfit = registry.windows.values().filter(|window| registry.admit(&window.origin.memory).is_none());
    unfit.map(|window| window.array.clone()).collect()
}

/// [`close_misfits`] must follow before the range is used. This part waits for no GPU.
pub fn name(id: i64, memory: Range<usize>) {
    let registry = &mut *REGISTRY.lock();
    let order = registry.next_order();
    registry.ranges.push(NamedRange { id, memory, order });
}

pub fn close_misfits(env: Env) -> Result<(), Error> {
    let _turn = TURN.lock();
    close(env, misfits())
}

/// Brings a range back, and forgets it even if that fails. Like the calls below, it ignores one that is not named.
pub fn release(env: Env, id: i64) -> Result<(), Error> {
    let _turn = TURN.lock();
    let mut windows = REGISTRY.lock().windows_of(id);
    let mut locked = lock(&mut windows);
    let fetched = finish(env, &mut locked);
    let mut registry = REGISTRY.lock();
    registry.ranges.retain(|named| named.id != id);
    let unfit = registry.windows.iter().filter(|(_, window)| registry.admit(&window.origin.memory).is_none());
    let unfit = Vec::from_iter(unfit.map(|(&start, window)| (start, window.array.order)));
    let mut device_copies = Vec::new();
    for each in &mut locked {
        if let Some((start, _)) = unfit.iter().find(|(_, order)| *order == each.array.order) {
            registry.windows.remove(start);
            device_copies.push(each.state.device_copy.take());
        }
    }
    // Freeing may block, so it happens outside the lock.
    drop(registry);
    fetched
}

pub fn fetch(env: Env, id: i64) -> Result<(), Error> {
    let _turn = TURN.lock();
    let mut windows = REGISTRY.lock().windows_of(id);
    bring_back(env, &mut lock(&mut windows))
}

/// Forgets what the GPUs hold of a range.
pub fn discard(id: i64) {
    let _turn = TURN.lock();
    let windows = REGISTRY.lock().windows_of(id);
    windows.iter().for_each(|array| array.lock().discard());
}
