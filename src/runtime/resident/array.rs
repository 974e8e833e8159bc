//! One array that may stay on a GPU, and its way back.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Mutex, MutexGuard};

use crate::bytecode::Kind;
use crate::device::transfer::{self, DeviceCopy};
use crate::device::{Arrays, Error, Helpers, Shape};
use crate::jvm::{Env, Object, PinRequest, Pins, Retained, Thrown};
use crate::runtime::report::statistics::Counter;

pub struct Array {
    /// Its place in the order of locking.
    pub order: u64,
    pub role: Role,
    pub shape: Shape,
    storage: Storage,
    state: Mutex<State>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// By a scope of the user's, at this order.
    Named(u64),
    /// The rest belong to one job. This one stays only while launches do not write it.
    Read,
    Written,
    Scratch,
}

enum Storage {
    /// With its identity hash.
    Heap(Retained, i32, Kind),
    OffHeap(usize),
}

#[derive(Default)]
pub struct State {
    pub device_copy: Option<DeviceCopy>,
    /// Its last scope has closed, so it must get no device copy.
    pub is_released: bool,
    /// Nothing that the host has of it matters.
    pub is_blank: bool,
}

pub struct Locked<'a> {
    pub array: &'a Array,
    pub state: MutexGuard<'a, State>,
}

/// An array of a launch.
pub struct Found {
    /// `None` if a device copy cannot stand for what the kernel sees of it.
    pub handle: Option<usize>,
    /// See `Kept::aliases`.
    pub aliases: Vec<usize>,
    pub array: Arc<Array>,
}

impl Array {
    pub fn on_heap<'e>(object: &Object<'e>, order: u64, role: Role) -> Result<Array, Thrown<'e>> {
        let kind = object.primitive_kind()?.expect("Java names only arrays of primitives");
        let shape = Shape { length: object.array_length(), element_bytes: kind.bytes(), ..Shape::default() };
        let storage = Storage::Heap(object.retain(false), object.identity_hash(), kind);
        let state = State { is_blank: role == Role::Scratch, ..State::default() }.into();
        Ok(Array { order, role, shape, storage, state })
    }

    /// The memory must be valid for as long as the array has a device copy.
    pub fn off_heap(address: usize, shape: Shape, order: u64, role: Role) -> Array {
        Array { order, role, shape, storage: Storage::OffHeap(address), state: Mutex::default() }
    }

    /// It must be on the heap.
    pub fn object<'e>(&self, env: Env<'e>) -> Object<'e> {
        let Storage::Heap(retained, ..) = &self.storage else { unreachable!("a window has no object") };
        retained.get(env).expect("a global reference is not null")
    }

    pub fn is(&self, object: &Object) -> bool {
        matches!(&self.storage, Storage::Heap(retained, ..) if retained.is(object))
    }

    /// In the registry's arrays.
    pub fn key(&self) -> (i32, u64) {
        (if let Storage::Heap(_, hash, _) = self.storage { hash } else { 0 }, self.order)
    }

    pub fn lock(&self) -> Locked<'_> {
        Locked { array: self, state: self.state.lock() }
    }

    pub fn lock_until(&self, deadline: Instant) -> Option<Locked<'_>> {
        Some(Locked { array: self, state: self.state.try_lock_until(deadline)? })
    }
}

impl Locked<'_> {
    /// Forgets what a GPU holds of it.
    pub fn discard(&mut self) {
        self.state.device_copy = self.state.device_copy.take().and_then(DeviceCopy::emptied);
    }
}

/// Puts them in the order of locking first, each once.
pub fn lock(arrays: &mut Vec<Arc<Array>>) -> Vec<Locked<'_>> {
    arrays.sort_unstable_by_key(|array| array.order);
    arrays.dedup_by_key(|array| array.order);
    arrays.iter().map(|array| array.lock()).collect()
}

/// For the end of a scope. It also waits for launches that have stored nothing in it, so that their errors show.
pub fn finish(env: Env, locked: &mut [Locked]) -> Result<(), Error> {
    let mut on_each_gpu = Vec::from_iter(locked.iter().filter_map(|each| each.state.device_copy.as_ref()));
    on_each_gpu.sort_by_key(|device_copy| (device_copy.gpu, !device_copy.is_ahead_of_host()));
    on_each_gpu.dedup_by_key(|device_copy| device_copy.gpu);
    // To bring one back waits too.
    let waited = on_each_gpu.iter().filter(|it| !it.is_ahead_of_host()).try_for_each(|device_copy| device_copy.wait());
    bring_back(env, locked).and(waited)
}

/// Gives the host what launches have stored. It calls no driver if that is nothing.
pub fn bring_back<'l, 'a: 'l>(env: Env, locked: impl IntoIterator<Item = &'l mut Locked<'a>>) -> Result<(), Error> {
    let on_gpu = locked.into_iter().filter_map(|each| Some((each.array, each.state.device_copy.as_mut()?)));
    let mut ahead = Vec::from_iter(on_gpu.filter(|(_, device_copy)| device_copy.is_ahead_of_host()));
    ahead.sort_by_key(|(_, device_copy)| device_copy.gpu);
    let mut outcome = Ok(());
    for together in ahead.chunk_by_mut(|(_, one), (_, next)| one.gpu == next.gpu) {
        let (arrays, mut device_copies): (Vec<_>, Vec<_>) =
            together.iter_mut().map(|each| (each.0, &mut *each.1)).unzip();
        let host = Host { env, shapes: arrays.iter().map(|array| array.shape).collect(), arrays };
        let costs = transfer::fetch(&host, &mut device_copies);
        outcome = outcome.and(costs.map(|costs| Counter::BytesToHost.add(costs.bytes_to_host)));
    }
    outcome
}

/// Brings arrays back and drops their device copies, but for those that still hold something.
pub fn evict<'l, 'a: 'l>(env: Env, locked: impl IntoIterator<Item = &'l mut Locked<'a>>) -> Result<(), Error> {
    let mut locked = Vec::from_iter(locked);
    let fetched = bring_back(env, locked.iter_mut().map(|each| &mut **each));
    locked.iter_mut().for_each(|each| _ = each.state.device_copy.take_if(|it| !it.is_ahead_of_host()));
    fetched
}

struct Host<'a, 'e> {
    env: Env<'e>,
    arrays: Vec<&'a Array>,
    shapes: Vec<Shape>,
}

impl Arrays for Host<'_, '_> {
    fn shapes(&self) -> &[Shape] {
        &self.shapes
    }

    fn pin(&self, handle: usize, is_written: bool, work: &mut dyn FnMut(usize)) -> Result<(), Error> {
        match self.arrays[handle].storage {
            Storage::Heap(_, _, kind) => {
                let array = self.arrays[handle].object(self.env);
                let request = [PinRequest { array, kind, length: self.shapes[handle].length, is_written }];
                Pins::hold(self.env, &request, |addresses| work(addresses[0])).map_err(|_| Error::cannot_pin())
            }
            Storage::OffHeap(address) => {
                work(address);
                Ok(())
            }
        }
    }

    fn helpers(&self) -> (Option<&'static Helpers>, usize) {
        (crate::runtime::host::helpers(), usize::MAX)
    }
}
