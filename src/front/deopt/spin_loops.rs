//! Waiting for another thread. An item sees only copies of volatile values, so a loop that reads one may never end on
//! the device. Such a loop counts its work, and past a limit the item is finished on the JVM, from its next read on.
//!
//! Nothing is counted or checked outside these loops.

use crate::front::parse::state::Hidden;
use crate::front::{Site, Translator};
use crate::ir::{Binary, Cause, Condition, Resource, Value};

/// The limit, in bytecode instructions. It takes a CPU some tens of milliseconds.
const MAX_WORK: i64 = 1 << 27;
/// The least that an iteration or a call counts for.
const MIN_STEP: usize = 16;
/// Stands for the loop that any recursion becomes.
const RECURSION: Site = 0;

impl Translator<'_> {
    /// The loops around the current instruction, in its callers too.
    fn loops_around(&self) -> impl Iterator<Item = Site> {
        let loops = self.activations.iter().flat_map(|call| call.loops_around()).map(|open| open.site);
        loops.chain(self.recursions.last().map(|_| RECURSION))
    }

    fn may_be_waiting(&self) -> bool {
        !self.memory.spin_loops.is_empty() && self.loops_around().any(|site| self.memory.spin_loops.contains(&site))
    }

    /// Emits the check of the limit. It must precede each instruction by which an item could see another thread's
    /// write.
    pub fn check_spin_limit(&mut self) {
        let loops: Vec<Site> = self.loops_around().collect();
        if loops.is_empty() {
            return;
        }
        loops.into_iter().for_each(|site| self.is_invalidated |= self.memory.spin_loops.insert(site));
        let is_within_limit = self.builder.compare_with(Condition::Lt, self.state.get(Hidden::Work), MAX_WORK);
        if is_within_limit != self.constants.yes {
            self.guard(is_within_limit, Cause::Full(Resource::Patience), None, false);
        }
    }

    /// Counts one iteration of a loop, or one recursive call, of about this size.
    pub fn count_instructions(&mut self, instructions: usize) {
        if self.may_be_waiting() {
            let step = self.builder.int(instructions.max(MIN_STEP) as i32);
            self.add_work(step);
        }
    }

    /// Counts one instruction that handles so many elements.
    pub fn count_elements(&mut self, elements: Value) {
        if self.may_be_waiting() {
            let step = self.builder.chain(elements, &[(Binary::Min, MAX_WORK), (Binary::Max, 0)]);
            self.add_work(step);
        }
    }

    /// The count stops at the limit, since any amount of work may lie between two reads.
    fn add_work(&mut self, step: Value) {
        let work = self.builder.binary(Binary::Add, self.state.get(Hidden::Work), step);
        let work = self.builder.binary_with(Binary::Min, work, MAX_WORK);
        self.state.set(Hidden::Work, work);
    }
}
