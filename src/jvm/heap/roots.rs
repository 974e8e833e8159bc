//! Turns addresses into references that the collector knows of.
//!
//! A critical section may make no JNI call, so global references are made beforehand, and the section writes an address
//! into each one's slot. That needs no barrier, since every pause scans all such slots.

use parking_lot::Mutex;

use super::Heap;
use crate::bytecode::Kind;
use crate::jvm::{Env, Object, Retained, Thrown};

/// Each slot costs every collection a nanosecond or two, so no more than this many wait for later launches.
const MAX_SPARE: usize = 1 << 16;

static SPARE: Mutex<Vec<Vec<Retained>>> = Mutex::new(Vec::new());

#[derive(Default)]
pub struct Roots {
    slots: Vec<Retained>,
    /// So many slots hold an object of the program's. The others hold the heap's anchor.
    used: usize,
}

impl Roots {
    /// It may have some capacity already.
    pub fn new() -> Roots {
        Roots { slots: SPARE.lock().pop().unwrap_or_default(), used: 0 }
    }

    pub fn capacity(&self) -> usize {
        self.slots.len()
    }

    pub fn reserve(&mut self, env: Env, heap: &'static Heap, capacity: usize) {
        self.slots.extend((self.slots.len()..capacity).map(|_| heap.anchor.for_good(env).retain(false)));
    }

    fn slot(reference: &Retained) -> *mut usize {
        assert!(!reference.raw().is_null(), "the JVM had no memory for a root");
        (reference.raw() as usize & !3) as *mut usize
    }

    /// # Safety
    /// The thread must be in a critical section, and these must be the addresses of objects.
    pub(super) unsafe fn set(&mut self, objects: impl ExactSizeIterator<Item = usize>) {
        assert!(self.used == 0 && objects.len() <= self.slots.len(), "a slice reserves the roots that it needs");
        self.used = objects.len();
        // SAFETY: no pause reads or updates the slots meanwhile, unless it moves nothing.
        self.slots.iter().zip(objects).for_each(|(slot, object)| unsafe { Roots::slot(slot).write_volatile(object) });
    }

    /// Returns where the objects are now, and lets go of them.
    ///
    /// # Safety
    /// The thread must be in a critical section.
    pub(super) unsafe fn take(&mut self, heap: &Heap) -> Vec<usize> {
        let used = &self.slots[..std::mem::take(&mut self.used)];
        // SAFETY: as in `set`.
        unsafe { used.iter().map(|slot| Roots::slot(slot).replace(*Roots::slot(&heap.anchor))).collect() }
    }

    /// Moves the objects to a new `Object[]`.
    pub fn drain<'e>(&mut self, env: Env<'e>, heap: &Heap) -> Result<Object<'e>, Thrown<'e>> {
        let array = env.null_array(self.used as i32)?;
        for (index, slot) in (0..).zip(&self.slots[..self.used]) {
            // SAFETY: the reference outlasts the call.
            let object = unsafe { env.borrow(slot.raw()) }.expect("a slot is a global reference");
            array.set_element(Kind::Reference, index, &object.into())?;
        }
        heap.hold(env, self, |critical| critical.clear_roots()).map(|()| array)
    }
}

impl Drop for Roots {
    /// Slots that still hold objects are deleted, so as not to keep those alive.
    fn drop(&mut self) {
        if self.used == 0 && !self.slots.is_empty() {
            self.slots.truncate(MAX_SPARE);
            let mut spare = SPARE.lock();
            if spare.iter().map(Vec::len).sum::<usize>() + self.slots.len() <= MAX_SPARE {
                spare.push(std::mem::take(&mut self.slots));
            }
        }
    }
}
