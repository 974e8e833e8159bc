//! Which virtual objects may stay so across a recursive call.
//!
//! The callers outside the loop, the frames that wait on the stack and the callee each get a copy of what they hold. So
//! an object that two of them hold must be allocated, unless it is *pinned*: the same in every call, and kept in one of
//! the first slots of the state, where all of them find it.

use std::ops::Range;

use indexmap::IndexSet;

use crate::bytecode::MethodId;
use crate::front::Translator;
use crate::ir::Value;

/// How many slots precede the root's.
pub const PINS: usize = 12;

impl Translator<'_> {
    pub fn pins_in_use(&self) -> usize {
        self.recursions.last().map_or(0, |recursion| recursion.pins)
    }

    /// The one among so many pins that holds what a slot does.
    pub(super) fn pin_holding(&self, slot: usize, pins: usize) -> Option<usize> {
        self.state.slots[slot].and_then(|value| self.state.slots[..pins].iter().position(|&held| held == Some(value)))
    }

    /// Pins the virtual arguments that are not known to vary, and what their final fields hold, as far as there is
    /// room. Returns how many pins are then in use.
    pub(super) fn pin_arguments(&mut self, callee: MethodId, arguments: Range<usize>) -> usize {
        let is_invariant = |slot: &usize| !self.speculations.varies(callee, slot - arguments.start);
        let mut found =
            IndexSet::<Value>::from_iter(arguments.clone().filter(is_invariant).filter_map(|it| self.state.slots[it]));
        let (mut pins, mut next) = (self.pins_in_use(), 0);
        while let Some(&name) = found.get_index(next).filter(|_| pins < PINS) {
            next += 1;
            let Some(object) = self.state.virtuals.get(&name) else { continue };
            let fields = object.fields().iter().enumerate();
            found.extend(fields.filter(|&(position, _)| !self.is_mutable(object.class, position)).map(|it| *it.1));
            if !self.state.slots[..pins].contains(&Some(name)) {
                self.state.slots[pins] = Some(name);
                pins += 1;
            }
        }
        pins
    }

    /// The slots of the arguments of which the callee gets copies. One that varies is among them even if it is pinned.
    pub(super) fn moved_arguments(&self, callee: MethodId, arguments: Range<usize>, pins: usize) -> Vec<usize> {
        let varies = |slot: usize| self.speculations.varies(callee, slot - arguments.start);
        arguments.clone().filter(|&slot| self.pin_holding(slot, pins).is_none() || varies(slot)).collect()
    }

    /// Allocates each virtual object that two of these may hold: the first slots, the waiting ones, and those that are
    /// moved. What the waiting ones hold through so many pins does not count.
    pub(super) fn separate(&mut self, outer_slots: usize, waiting: Range<usize>, moved: &[usize], pins: usize) {
        loop {
            let (state, slots) = (&self.state, &self.state.slots);
            let outer = state.reachable(slots[..outer_slots].iter().flatten().copied());
            let waiting = state.reachable_before(slots[waiting.clone()].iter().flatten().copied(), &slots[..pins]);
            let moved = state.reachable(moved.iter().filter_map(|&slot| slots[slot]));
            let may_be_one = |one: Value, other: Value| {
                let (a, b) = (&state.virtuals[&one], &state.virtuals[&other]);
                one == other || a.is_shared && b.is_shared && a.class == b.class
            };
            let is_outer = |&&name: &&Value| outer.iter().any(|&other| may_be_one(name, other));
            let is_waiting = |&&name: &&Value| waiting.iter().any(|&other| may_be_one(name, other));
            let shared =
                moved.iter().filter(|it| is_outer(it) || is_waiting(it)).chain(waiting.iter().filter(is_outer));
            let shared = Vec::from_iter(shared.copied());
            if shared.is_empty() {
                return;
            }
            self.materialize(&shared);
        }
    }
}
