//! The arrays that stay on a GPU between the launches of one reduction or scan.
//!
//! They are in no registry. Other threads may be using other parts of them, and must go on seeing the host's.

use std::sync::Arc;

use parking_lot::Mutex;

use super::array::{Array, Found, Role, bring_back, evict};
use super::registry::{REGISTRY, Ticket};
use crate::device::{Error, Shape};
use crate::jvm::{Env, Object, Thrown};
use crate::runtime::marshal::Marshalled;

/// One thread uses it at a time. An array that a scope of the user's names is left to that.
pub struct JobScope {
    arrays: Mutex<Vec<Arc<Array>>>,
    _ticket: Ticket,
}

impl JobScope {
    pub fn open() -> JobScope {
        JobScope { arrays: Mutex::default(), _ticket: Ticket::take() }
    }

    /// Lets launches leave their stores to an array on the GPU. Those to a scratch array never come back unless Java
    /// code is to run, and the launches must write each of its elements before they read it.
    pub fn keep<'e>(&self, object: &Object<'e>, is_scratch: bool) -> Result<(), Thrown<'e>> {
        self.add(object, if is_scratch { Role::Scratch } else { Role::Written })
    }

    fn add<'e>(&self, object: &Object<'e>, role: Role) -> Result<(), Thrown<'e>> {
        let (arrays, hash) = (&mut *self.arrays.lock(), object.identity_hash());
        if !arrays.iter().any(|array| array.is(object)) && REGISTRY.lock().find(object, hash).is_none() {
            arrays.push(Arc::new(Array::on_heap(object, 0, role)?));
        }
        Ok(())
    }

    /// Those of a launch's arrays that are here, after adding the inputs that it only reads, and would upload whole.
    pub(super) fn find(
        &self,
        marshalled: &Marshalled,
        shapes: &[Shape],
        read_anywhere: impl Iterator<Item = usize>,
    ) -> Vec<Found> {
        let object = |handle: usize| marshalled.array(handle).filter(|_| shapes[handle].bytes() > 0);
        for handle in read_anywhere.filter(|&handle| marshalled.is_input(handle) && !marshalled.is_written(handle)) {
            // Without it, the launch only copies more.
            _ = object(handle).map(|object| self.add(object, Role::Read));
        }
        let find = |array: &Arc<Array>| {
            let handle = (0..shapes.len()).find(|&handle| object(handle).is_some_and(|object| array.is(object)));
            // A short array that is reached through an object has no handle.
            let may_change = marshalled.writes_objects() || handle.is_some_and(|handle| marshalled.is_written(handle));
            let must_leave = array.role == Role::Read && may_change;
            let is_whole = |&handle: &usize| array.shape.has_elements_of(shapes[handle]);
            let (is_found, handle) = (handle.is_some() || must_leave, handle.filter(|it| is_whole(it) && !must_leave));
            is_found.then(|| Found { handle, aliases: Vec::new(), array: array.clone() })
        };
        self.arrays.lock().iter().filter_map(find).collect()
    }

    /// Must come before any of the job's code runs on the host, which may read or write any array.
    pub fn vacate(&self, env: Env) -> Result<(), Error> {
        let arrays = self.arrays.lock();
        let mut locked = Vec::from_iter(arrays.iter().map(|array| array.lock()));
        locked.iter_mut().for_each(|each| each.state.is_blank = false);
        evict(env, &mut locked)
    }

    /// Brings back the job's results.
    pub fn close(&self, env: Env) -> Result<(), Error> {
        let arrays = std::mem::take(&mut *self.arrays.lock());
        let results = arrays.iter().filter(|array| array.role == Role::Written);
        bring_back(env, &mut Vec::from_iter(results.map(|array| array.lock())))
    }
}
