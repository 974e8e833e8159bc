//! Gives back the room of the objects that die within a call or an iteration.
//!
//! An item allocates from the bottom of its budgets up. So at the end of such a *region* it may go back to where they
//! were at its start, unless one of the region's objects lives on. `analysis::lifetimes` decides that later.

use crate::front::Translator;
use crate::front::parse::state::Hidden;
use crate::ir::{Args, Block, Inst, ObjectOp, Op, Scalar, Value};

const COUNTERS: [Hidden; 2] = [Hidden::Objects, Hidden::Elements];

#[derive(Clone, Copy)]
pub struct Region {
    /// Where it starts.
    block: Block,
    position: usize,
    /// Later values are its own.
    first_value: usize,
    counters: [Value; 2],
    suspended: usize,
    is_loop: bool,
}

impl Translator<'_> {
    pub fn open_region(&self, is_loop: bool) -> Region {
        let (block, function) = (self.builder.block, &*self.builder.function);
        Region {
            block,
            position: function.blocks[block].insts.len(),
            first_value: function.values.len(),
            counters: COUNTERS.map(|counter| self.state.get(counter)),
            suspended: self.recursions.last().map_or(0, |recursion| recursion.suspended),
            is_loop,
        }
    }

    /// The state must hold no dead locals. Returns whether it has changed.
    pub fn close_region(&mut self, region: Region) -> bool {
        let now = self.open_region(region.is_loop);
        // No path leads from the start of a region to a landing within it.
        if now.counters == region.counters || now.suspended != region.suspended {
            return false;
        }
        self.state.forget_unreachable();
        let function = &mut *self.builder.function;
        let op = Op::Object(ObjectOp::Watermark { is_loop: region.is_loop });
        let watermark = function.values.push(Inst { op, ty: Scalar::I32.into(), args: Args::new() });
        function.blocks[region.block].insts.insert(region.position, watermark);

        let parts = self.state.virtuals.values().flat_map(|virtual_object| &virtual_object.parts);
        let mut args = Vec::from_iter(self.state.slots.iter().flatten().chain(parts).copied().filter(|&held| {
            function.ty(held).scalar == Scalar::Ref
                && held.as_u32() as usize >= region.first_value
                && !self.state.virtuals.contains_key(&held)
        }));
        args.sort_unstable();
        args.dedup();
        args.insert(0, watermark);
        let is_released = self.builder.push(Op::Object(ObjectOp::Release), Scalar::Bool, &args);
        for ((counter, then), now) in COUNTERS.into_iter().zip(region.counters).zip(now.counters) {
            self.state.set(counter, self.builder.select(is_released, then, now));
        }
        true
    }
}
