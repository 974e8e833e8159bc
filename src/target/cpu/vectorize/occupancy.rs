//! Masked code that is *occupied*: it runs only while one of its lanes is alive. Its uniform values are then those of a
//! real item, so a uniform index needs no clamp, and a uniform reference has the class that was tested.
//!
//! Such code is entered only with a live lane. When a deopt takes its last one, the rest of it is skipped.

use super::{Mask, Vectorizer};
use crate::ir::{Block, Value};

pub struct Occupied {
    lanes: Value,
    /// What follows the code.
    after: Block,
    /// The way there for when it has lost its last lane, which the code around it may have lost too.
    exit: Option<Block>,
}

impl Vectorizer<'_> {
    /// One of the lanes must be alive. `after` must use none of the values that `emit` defines.
    pub(super) fn occupy(&mut self, lanes: Value, after: Block, emit: impl FnOnce(&mut Self)) {
        self.occupied.push(Occupied { lanes, after, exit: None });
        emit(self);
        self.occupied.pop();
    }

    /// Whether a lane under the mask is sure to be alive.
    pub(super) fn is_occupied(&self, mask: Mask) -> bool {
        mask.is_none_or(|mask| self.occupied.last().is_some_and(|code| code.lanes == mask))
    }

    pub(super) fn has_live_lane(&mut self, mask: Mask) -> Value {
        if self.is_occupied(mask) { self.builder.truth(true) } else { self.any_live(mask) }
    }

    /// Must follow each deopt. `alive` has the bits of the lanes that it has left.
    pub(super) fn leave_if_vacated(&mut self, alive: Value) {
        let (has_lane, exit) = match self.occupied.len() {
            0 => (self.builder.is_nonzero(alive), self.group.end),
            depth => self.test_occupancy(depth),
        };
        self.builder.go_on_if(has_lane, exit);
    }

    /// Whether the code at this depth still has a live lane, and where to go if not. Depth 0 is the whole item.
    fn test_occupancy(&mut self, depth: usize) -> (Value, Block) {
        let Some(outer) = depth.checked_sub(1) else { return (self.any_live(None), self.group.end) };
        let Occupied { lanes, after, exit } = self.occupied[outer];
        let exit = exit.unwrap_or_else(|| {
            let (exit, here) = (self.builder.cold_block(), self.builder.block);
            self.builder.block = exit;
            let (has_lane, further) = self.test_occupancy(outer);
            self.builder.branch(has_lane, after, further);
            self.builder.block = here;
            *self.occupied[outer].exit.insert(exit)
        });
        (self.any_live(Some(lanes)), exit)
    }
}
