//! The call by which a kernel waits for the collector, and learns where its arrays have gone.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::block::Block;
use crate::abi::cpu::SafepointHandler;
use crate::device::Moves;

/// Returns after a pause, with `None` if that failed. A kernel's context is the address of one of these.
pub type Wait<'a> = &'a mut dyn FnMut() -> Option<Arc<Relocation>>;

pub type Pause<'a> = &'a mut dyn FnMut() -> Option<Moves>;

pub const PARK: SafepointHandler = park;

pub struct Relocation {
    /// By their old addresses.
    moves: Moves,
    /// When to park again.
    overdue: i64,
}

impl Relocation {
    /// Lets the collector in, and brings the block up to date. No kernel may be running.
    pub fn after(pause: Pause, block: &Block, overdue: impl FnOnce() -> i64) -> Option<Arc<Relocation>> {
        // A panic could not cross the kernel's frame, and would leave the helpers parked.
        let relocation = Relocation::new(catch_unwind(AssertUnwindSafe(pause)).ok()??, overdue());
        block.relocate(|pointer| relocation.follow(pointer));
        Some(Arc::new(relocation))
    }

    fn new(mut moves: Moves, overdue: i64) -> Relocation {
        moves.sort_unstable_by_key(|(old, _)| old.start);
        Relocation { moves, overdue }
    }

    /// An array's end is its own too, since a header lies between it and the next.
    pub fn follow(&self, pointer: usize) -> usize {
        match self.moves[..self.moves.partition_point(|(old, _)| old.start <= pointer)].last() {
            Some((old, new)) if pointer <= old.end => new + (pointer - old.start),
            _ => pointer,
        }
    }
}

extern "C" fn park(context: usize, pointers: *mut usize, count: i32) -> i64 {
    // SAFETY: only a kernel calls this, with the context that its own thread gave it and a part of that thread's
    // memory.
    let (wait, pointers) =
        unsafe { (&mut *(context as *mut Wait), std::slice::from_raw_parts_mut(pointers, count as usize)) };
    let Some(relocation) = wait() else { return -1 };
    pointers.iter_mut().for_each(|pointer| *pointer = relocation.follow(*pointer));
    relocation.overdue
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pointers_follow_their_own_arrays_even_when_those_swap_places() {
        let relocation = Relocation::new(vec![(200..240, 100), (100..140, 200)], 0);
        let followed = [99, 100, 120, 140, 141, 200, 240, 241].map(|pointer| relocation.follow(pointer));
        assert_eq!(followed, [99, 200, 220, 240, 141, 100, 140, 241]);
    }
}
