//! One array that a scope names, and its way back from a GPU.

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
    pub hash: i32,
    retained: Retained,
    kind: Kind,
    length: i32,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    pub device_copy: Option<DeviceCopy>,
    /// Its last scope has closed, so it must get no device copy.
    pub is_released: bool,
}

pub struct Locked<'a> {
    pub array: &'a Array,
    pub state: MutexGuard<'a, State>,
}

impl Array {
    pub fn new<'e>(object: &Object<'e>) -> Result<Array, Thrown<'e>> {
        let kind = object.primitive_kind()?.expect("Java names only arrays of primitives");
        let (hash, retained, length) = (object.identity_hash(), object.retain(false), object.array_length());
        Ok(Array { order: 0, hash, retained, kind, length, state: Mutex::default() })
    }

    pub fn object<'e>(&self, env: Env<'e>) -> Object<'e> {
        self.retained.get(env).expect("a global reference is not null")
    }

    pub fn shape(&self) -> Shape {
        Shape { length: self.length, element_bytes: self.kind.bytes(), ..Shape::default() }
    }

    pub fn lock(&self) -> Locked<'_> {
        Locked { array: self, state: self.state.lock() }
    }

    pub fn lock_until(&self, deadline: Instant) -> Option<Locked<'_>> {
        Some(Locked { array: self, state: self.state.try_lock_until(deadline)? })
    }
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
        let host = Host { env, shapes: arrays.iter().map(|array| array.shape()).collect(), arrays };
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
        let array = self.arrays[handle];
        let request =
            [PinRequest { array: array.object(self.env), kind: array.kind, length: array.length, is_written }];
        Pins::hold(self.env, &request, |addresses| work(addresses[0])).map_err(|_| Error::cannot_pin())
    }

    fn helpers(&self) -> (Option<&'static Helpers>, usize) {
        (crate::runtime::host::helpers(), usize::MAX)
    }
}
