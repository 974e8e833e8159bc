//! Register allocation: numbers the values of each class so that no two that are live together share a number.
//!
//! In SSA form it is enough to visit definitions in dominance order and give each the lowest free number; that uses
//! no more numbers than there are values live at once (Hack, "Register Allocation for Programs in SSA Form", 2007).

use cranelift_entity::SecondaryMap;
use fixedbitset::FixedBitSet;

use super::liveness::live_on_entry;
use crate::ir::{Block, Flow, Function, Scalar, Value};

/// The registers that are kept for the operands and steps of one instruction. They follow those that hold values.
pub const SCRATCH_REGISTERS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Condition,
    Single,
    Double,
}

impl Class {
    pub const ALL: [Class; 3] = [Class::Condition, Class::Single, Class::Double];

    pub fn of(scalar: Scalar) -> Class {
        match scalar.bits() {
            1 => Class::Condition,
            32 => Class::Single,
            _ => Class::Double,
        }
    }

    pub fn letter(self) -> char {
        ['c', 's', 'd'][self as usize]
    }

    pub fn bits(self) -> usize {
        [1, 32, 64][self as usize]
    }

    /// How many registers may hold values. HSAIL allows 128 `$c`, and 2,048 `$s` with each `$d` counting as two.
    pub fn limit(self) -> usize {
        [128, 1024, 512][self as usize] - SCRATCH_REGISTERS
    }
}

/// A register, or from the class's limit on a slot of the spill segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub class: Class,
    pub number: usize,
}

impl Location {
    pub fn spill_slot(self) -> Option<usize> {
        self.number.checked_sub(self.class.limit())
    }
}

#[derive(Default)]
pub struct Allocation {
    /// Where each value is kept. Constants, and operations without a result, have no place.
    pub places: SecondaryMap<Value, Option<Location>>,
    /// By class, how many numbers are used.
    pub counts: [usize; Class::ALL.len()],
    taken: [FixedBitSet; Class::ALL.len()],
}

impl Allocation {
    /// A result may get the place of an operand that is not needed afterwards.
    pub fn of(function: &Function, flow: &Flow) -> Allocation {
        let (live, mut allocation) = (live_on_entry(function, flow), Allocation::default());
        // For each value: the last block found to use it, and the position there after which it is dead.
        let mut ends: SecondaryMap<Value, Option<(Block, usize)>> = SecondaryMap::new();
        for &block in &flow.order {
            let data = &function.blocks[block];
            for (position, &inst) in data.insts.iter().enumerate() {
                ends[inst] = Some((block, position));
                function.values[inst].args.iter().for_each(|&arg| ends[arg] = Some((block, position)));
            }
            let onward = data.terminator.edges().iter().flat_map(|edge| live[edge.target].iter().copied());
            onward.chain(data.terminator.uses()).for_each(|value| ends[value] = Some((block, usize::MAX)));

            allocation.taken.iter_mut().for_each(FixedBitSet::clear);
            live[block].iter().for_each(|&value| allocation.mark(value, true));
            data.params.iter().for_each(|&param| allocation.assign(param, function));
            for (position, &inst) in data.insts.iter().enumerate() {
                let ends_here = |value: &&Value| ends[**value] == Some((block, position));
                function.values[inst].args.iter().filter(ends_here).for_each(|&arg| allocation.mark(arg, false));
                if function.values[inst].op.has_result() {
                    allocation.assign(inst, function);
                    allocation.mark(inst, !ends_here(&&inst));
                }
            }
        }
        allocation
    }

    fn assign(&mut self, value: Value, function: &Function) {
        let class = Class::of(function.ty(value).scalar);
        let (taken, count) = (&mut self.taken[class as usize], &mut self.counts[class as usize]);
        let number = taken.zeroes().next().unwrap_or(*count);
        taken.grow_and_insert(number);
        *count = taken.len();
        self.places[value] = Some(Location { class, number });
    }

    fn mark(&mut self, value: Value, is_taken: bool) {
        if let Some(Location { class, number }) = self.places[value] {
            self.taken[class as usize].set(number, is_taken);
        }
    }
}
