//! A method's locals and operand stack as SSA values, and how they meet at joins.

use fixedbitset::FixedBitSet;

use crate::bytecode::Kind;
use crate::ir::{Block, Builder, Value};

/// Empty if dead, or if it is the upper half of a long or a double.
pub type Slot = Option<Value>;

#[derive(Clone)]
pub struct State {
    /// The locals, then the stack.
    pub slots: Vec<Slot>,
    /// The counter behind `Math.random`, which is passed through calls like a hidden variable.
    pub random: Value,
}

impl State {
    pub fn push(&mut self, kind: Kind, value: Value) {
        self.slots.push(Some(value));
        self.slots.extend(kind.is_wide().then_some(None));
    }

    pub fn pop(&mut self, kind: Kind) -> Value {
        let width = 1 + usize::from(kind.is_wide());
        let value = self.peek(width);
        self.slots.truncate(self.slots.len() - width);
        value
    }

    /// The value that starts `depth` slots from the top, where the top slot is 1.
    pub fn peek(&self, depth: usize) -> Value {
        self.slots[self.slots.len() - depth].expect("verified code reads only what it has written")
    }

    pub fn drop_dead_locals(&mut self, live: &FixedBitSet) {
        live.zeroes().for_each(|local| self.slots[local] = None);
    }

    /// Makes each open block jump to a new one, where the builder is left with the state that is returned.
    pub fn merge(builder: &mut Builder, mut arrivals: Vec<(Block, State)>) -> State {
        if arrivals.len() == 1 {
            let (block, state) = arrivals.remove(0);
            builder.block = block;
            return state;
        }
        let first = &arrivals[0].1;
        let differs = |slot: usize| arrivals.iter().any(|(_, other)| other.slots[slot] != first.slots[slot]);
        let (join, state) = Join::new(builder, first, differs);
        for (block, state) in &arrivals {
            builder.block = *block;
            join.enter(builder, state);
        }
        builder.block = join.block;
        state
    }
}

/// A block that takes some of a state's slots as parameters.
pub struct Join {
    pub block: Block,
    slots: Vec<usize>,
}

impl Join {
    /// Returns the block and the state inside it.
    pub fn new(builder: &mut Builder, outside: &State, may_differ: impl Fn(usize) -> bool) -> (Join, State) {
        let block = builder.new_block();
        let mut inside = outside.clone();
        let mut slots = Vec::new();
        for (index, slot) in inside.slots.iter_mut().enumerate() {
            if let Some(value) = slot.as_mut().filter(|_| may_differ(index)) {
                *value = builder.function.add_param(block, builder.ty(*value));
                slots.push(index);
            }
        }
        inside.random = builder.function.add_param(block, builder.ty(outside.random));
        (Join { block, slots }, inside)
    }

    /// Ends the builder's block with a jump here.
    pub fn enter(&self, builder: &mut Builder, state: &State) {
        let params = builder.function.blocks[self.block].params.clone();
        let values = self.slots.iter().map(|&slot| state.slots[slot]).chain([Some(state.random)]);
        // The verifier lets paths disagree on the type of a stack slot that is never used again.
        let args = values.zip(params).map(|(value, param)| {
            let ty = builder.ty(param);
            value.filter(|&value| builder.ty(value) == ty).unwrap_or_else(|| builder.number(ty, 0))
        });
        let args: Vec<_> = args.collect();
        builder.jump(self.block, &args);
    }
}
