//! Which elements of its input arrays an item touches, where the index is affine in the item's own.
//!
//! In `a[2 * i + n * m]` item `i` touches the element `{n * m, +, 2}`. From that a launcher can check the bounds for
//! all items at once, and copy no more to a GPU than they use.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;

use super::{AddRec, Loops, polynomials};
use crate::abi::gpu::Stride;
use crate::abi::{Offset, Parameter};
use crate::ir::{Block, Condition, Flow, Function, Op, Terminator, Value};

/// An input, and the element of it that each item touches.
pub type Place = (u32, Stride<Offset>);

#[derive(Default)]
pub struct Footprint {
    /// The loads and stores that have a place.
    pub accesses: BTreeMap<Value, Place>,
    /// The guards that an item passes as a rule: on its main path, or in every iteration of a loop on that path. A
    /// launch for which one of them could fail is very likely to throw.
    pub usual_guards: Vec<Value>,
    /// Those of them that check a place.
    pub checks: BTreeMap<Value, Place>,
    /// The stores that have a place, and that every item makes unless it deoptimises.
    pub certain_stores: Vec<Value>,
}

impl Footprint {
    pub fn of(function: &Function, flow: &Flow) -> Footprint {
        let loops = Loops::of(function, flow);
        let ends_item = |block: &&Block| {
            let data = &function.blocks[**block];
            matches!(data.terminator, Terminator::Return(_))
                && !data.insts.iter().any(|&inst| function.always_deoptimizes(inst))
        };
        let ends: Vec<Block> = flow.order.iter().filter(ends_item).copied().collect();
        // The item is a variable too, under the name of a launch's first.
        let is_item = |value| function.values[value].op == Op::Item;
        let variable = |value| if is_item(value) { Some(Parameter::Begin) } else { Parameter::of(function, value) };
        let polynomial = polynomials(function, flow, variable);
        let place = |of_array: Value, index: Value| {
            let (Op::Data | Op::Length, &[array]) = function.parts(of_array) else { return None };
            let AddRec { start, step } = AddRec::along(&polynomial(index)?, Parameter::Begin)?;
            Some((function.input_of(array)?, Stride { step: step.as_constant()? as i32, offset: start }))
        };
        let mut is_usual: SecondaryMap<Block, bool> = SecondaryMap::new();
        let mut footprint = Footprint::default();
        for &block in &flow.order {
            let is_certain = ends.iter().all(|&end| flow.dominates(block, end));
            is_usual[block] = is_certain
                || loops.innermost(block).map(|inner| loops.all[inner].header).is_some_and(|header| {
                    is_usual[flow.immediate_dominator(header)]
                        && flow.latches(header).all(|latch| flow.dominates(block, latch))
                });
            for &inst in &function.blocks[block].insts {
                match function.parts(inst) {
                    (op @ (Op::Load { .. } | Op::Store(_) | Op::Atomic { .. }), &[data, _, index, ..]) => {
                        if let Some(place) = place(data, index) {
                            footprint.accesses.insert(inst, place);
                            footprint.certain_stores.extend((matches!(op, Op::Store(_)) && is_certain).then_some(inst));
                        }
                    }
                    (Op::Guard(_), &[condition, ..]) if is_usual[block] => {
                        footprint.usual_guards.push(inst);
                        if let (Op::Compare(Condition::Below), &[index, length]) = function.parts(condition) {
                            footprint.checks.extend(place(length, index).map(|place| (inst, place)));
                        }
                    }
                    _ => {}
                }
            }
        }
        footprint
    }
}
