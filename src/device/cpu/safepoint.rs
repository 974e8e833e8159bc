//! The call by which a kernel waits for the collector, and learns where its arrays have gone.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::block::Block;
use crate::abi::cpu::SafepointHandler;
use crate::device::{Moves, Pause};

/// Takes the pointers that a thread holds, and returns after a pause, with `None` if that failed.
pub type Wait<'a> = &'a mut dyn FnMut(Vec<usize>) -> Option<Arc<Relocation>>;

/// A kernel's context is the address of one of these. It takes the kernel's pointers, and returns as [`PARK`] does.
pub type Context<'a> = &'a mut dyn FnMut(&[Cell<u64>]) -> i64;

pub const PARK: SafepointHandler = park;

pub struct Relocation {
    /// By their old addresses.
    moves: Moves,
    /// When to park again.
    overdue: i64,
}

impl Relocation {
    /// Lets the collector in, and brings the block up to date. No kernel may be running.
    pub fn after(
        pause: Pause,
        block: &Block,
        mut pointers: Vec<usize>,
        overdue: impl FnOnce() -> i64,
    ) -> Option<Arc<Relocation>> {
        pointers.extend(block.data());
        // A panic could not cross the kernel's frame, and would leave the helpers parked.
        let relocation = Relocation::new(catch_unwind(AssertUnwindSafe(|| pause(&pointers))).ok()??, overdue());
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

/// Waits for a pause, and brings these words up to date. Returns as [`PARK`] does.
pub fn relocate(words: &[&Cell<u64>], wait: Wait) -> i64 {
    let Some(relocation) = wait(words.iter().map(|word| word.get() as usize).collect()) else { return -1 };
    words.iter().for_each(|word| word.set(relocation.follow(word.get() as usize) as u64));
    relocation.overdue
}

extern "C" fn park(context: usize, pointers: *mut usize, count: i32) -> i64 {
    // SAFETY: only a kernel calls this, with the context that its own thread gave it and a part of that thread's
    // memory.
    let (context, pointers) =
        unsafe { (&mut *(context as *mut Context), std::slice::from_raw_parts(pointers.cast(), count as usize)) };
    catch_unwind(AssertUnwindSafe(|| context(pointers))).unwrap_or(-1)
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
