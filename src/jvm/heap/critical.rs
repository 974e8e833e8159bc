//! Critical sections: the times during which no object moves.
//!
//! Most collectors wait while any array is pinned. A G1 that pins regions does not, but it does wait for a *critical
//! downcall*, since that thread never stops for a safepoint. Such a call can let the collector in only by returning, and
//! a kernel may be in the middle of an item then. So the work has a stack of its own, which stays while the call is
//! made again.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::{Heap, Roots};
use crate::bytecode::{Kind, names};
use crate::device::{Moves, Suspendable};
use crate::ir::BIAS;
use crate::jvm::upcalls::Upcall;
use crate::jvm::{Env, JavaValue, Object, PinRequest, Pins, Thrown};

static LINK: Upcall = Upcall::new(names::CRITICAL_CALL, "link", "(J)V");
static CALL: Upcall = Upcall::new(names::CRITICAL_CALL, "call", "(J)V");

/// While this lives, the thread must not call the JVM in any way, nor wait for a thread that does.
pub struct Critical<'a, 'e> {
    pub(super) heap: &'a Heap,
    roots: &'a mut Roots,
    /// Ends the section and begins another. After an error there is none.
    renew: &'a mut dyn FnMut() -> Result<(), Thrown<'e>>,
    failure: Option<Thrown<'e>>,
}

impl Heap {
    /// Calls `work` in a critical section. Fails if that could not be begun, or a pause could not begin it again.
    pub fn hold<'e, T>(
        &self,
        env: Env<'e>,
        roots: &mut Roots,
        work: impl FnOnce(&mut Critical<'_, 'e>) -> T,
    ) -> Result<T, Thrown<'e>> {
        let work = |renew: &mut dyn FnMut() -> Result<(), Thrown<'e>>| {
            let mut critical = Critical { heap: self, roots, renew, failure: None };
            let result = work(&mut critical);
            critical.failure.map_or(Ok(result), Err)
        };
        if self.is_held_by_pin {
            // SAFETY: the heap outlasts this call, and its reference is a strong one.
            let array = unsafe { env.borrow(self.anchor.raw()) }.expect("a global reference is not null");
            let request = [PinRequest { array, kind: Kind::Int, length: 1, is_written: false }];
            return Pins::hold_renewably(env, &request, |pins| work(&mut || pins.renew().map(drop)))?;
        }
        Suspendable::run(work, |resume| {
            let mut outcome = Ok(());
            let mut step = || outcome = catch_unwind(AssertUnwindSafe(&mut *resume));
            let mut step: &mut dyn FnMut() = &mut step;
            let called = CALL.call(env, &[JavaValue::long(&raw mut step as i64)]);
            outcome.unwrap_or_else(|panic| resume_unwind(panic));
            called.map(drop)
        })?
    }
}

pub(super) fn link_downcall(env: Env) -> Result<(), Thrown> {
    extern "C" fn enter(step: *mut &mut dyn FnMut()) {
        // SAFETY: Java passes on the address that `hold` gave it, of a closure that does not unwind.
        unsafe { (*step)() }
    }
    LINK.call(env, &[JavaValue::long(enter as *const () as i64)]).map(drop)
}

impl Critical<'_, '_> {
    /// Where an object starts, until the next pause.
    pub fn address(&self, object: &Object) -> usize {
        // SAFETY: less its two tag bits, a strong reference points to its object's address.
        unsafe { *((object.raw() as usize & !3) as *const usize) }
    }

    /// Lets a collector that waits run. `pointers` are all that the caller holds into the heap, each a reference or the
    /// address of an array's first element. Returns where they lead now, or `None` if the section is lost.
    pub fn pause(&mut self, pointers: &[usize]) -> Option<Moves> {
        if self.is_lost() {
            return None;
        }
        let pointers =
            Vec::from_iter(pointers.iter().copied().filter(|pointer| self.heap.bounds.contains(&object_of(*pointer))));
        self.keep(&pointers);
        if let Err(thrown) = (self.renew)() {
            self.failure = Some(thrown);
            return None;
        }
        // SAFETY: this is a critical section again.
        let objects = unsafe { self.roots.take(self.heap) };
        Some(
            pointers
                .into_iter()
                .zip(objects)
                .map(|(old, object)| (old..old, object + (old - object_of(old))))
                .collect(),
        )
    }

    /// Makes roots of these references, which must all be on the heap, so that their objects outlast the section.
    pub fn keep(&mut self, references: &[usize]) {
        if !self.is_lost() {
            assert!(references.iter().all(|&it| self.heap.bounds.contains(&object_of(it))), "a root is on the heap");
            // SAFETY: this is a critical section, and a kernel holds only valid references.
            unsafe { self.roots.set(references.iter().map(|&reference| object_of(reference))) }
        }
    }

    pub(super) fn is_lost(&self) -> bool {
        self.failure.is_some()
    }

    pub(super) fn clear_roots(&mut self) {
        // SAFETY: this is a critical section.
        unsafe { self.roots.take(self.heap) };
    }
}

/// Objects are aligned to 8 bytes, and the first element is at the reference or 4 bytes below it.
pub(super) fn object_of(pointer: usize) -> usize {
    (pointer.wrapping_add(4) & !7).wrapping_sub(BIAS as usize)
}
