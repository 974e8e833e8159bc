//! Lock elision: no other thread can lock a virtual object, so its lock needs no code.
//!
//! No continuation can take over such a lock. So the translation is void if the object is allocated while it is locked,
//! or if an item may be resumed there. The next one keeps the locks, and items leave where they take one.

use crate::bytecode::{Access, ClassId};
use crate::front::{Activation, Outcome, Translator};
use crate::ir::Value;

/// Why an item cannot be resumed.
pub const HOLDS_LOCK: &str = "while it holds a lock";

impl Activation {
    pub fn holds_lock(&self) -> bool {
        self.method.access.any(Access::SYNCHRONIZED) || self.analysis.blocks.within.contains(self.pc)
    }
}

impl Translator<'_> {
    /// Returns whether this object's lock may be left out.
    pub fn elide_lock(&mut self, object: Value) -> bool {
        let is_private = self.is_certain(object) && !self.speculations.keeps_locks;
        if is_private {
            self.locked.insert(self.state.virtuals[&object].class);
        }
        is_private
    }

    /// Translates `monitorenter` or `monitorexit`.
    pub fn monitor(&mut self, enters: bool) -> Outcome {
        let (object, current) = (self.state.peek(1), self.current());
        let local = current.analysis.blocks.locals.iter().find(|it| it.0 == current.pc).map(|it| it.1);
        if local.is_none_or(|local| *self.local(local) != Some(object)) || enters && !self.elide_lock(object) {
            return Err(self.unsupported("a synchronized block".into()));
        }
        self.state.discard(1);
        Ok(())
    }

    /// For the allocation of an object, which another thread may then come to see.
    pub(super) fn keep_locks_of(&mut self, class: ClassId) {
        if self.locked.contains(&class) && self.activations.iter().any(Activation::holds_lock) {
            (self.speculations.keeps_locks, self.is_invalidated) = (true, true);
        }
    }
}
