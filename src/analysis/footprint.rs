//! Which elements of its input arrays an item touches, where that is a plain function of its index and the inputs.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;

use super::Loops;
use crate::abi::gpu::Stride;
use crate::abi::{Factor, Offset};
use crate::ir::{Binary, Block, Condition, Flow, Function, Op, Scalar, Terminator, Value};

/// An input, and the element of it that each item touches.
pub type Place = (u32, Stride<Offset>);

#[derive(Default)]
pub struct Footprint {
    /// The loads and stores that have a place.
    pub accesses: BTreeMap<Value, Place>,
    /// The guards that an item passes as a rule: on its main path, or in every iteration of a loop on that path. A launch
    /// for which one of them could fail is very likely to throw.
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
        let mut strides: SecondaryMap<Value, Option<Stride<Offset>>> = SecondaryMap::new();
        let mut is_usual: SecondaryMap<Block, bool> = SecondaryMap::new();
        let mut footprint = Footprint::default();
        for &block in &flow.order {
            let is_certain = ends.iter().all(|&end| flow.dominates(block, end));
            is_usual[block] = is_certain
                || loops.innermost(block).map(|inner| loops.all[inner].header).is_some_and(|header| {
                    let mut latches = flow.predecessors[header].iter().filter(|&&from| flow.dominates(header, from));
                    is_usual[flow.immediate_dominator(header)] && latches.all(|&latch| flow.dominates(block, latch))
                });
            for &inst in &function.blocks[block].insts {
                let stride = |value: Value| {
                    function.integer_of(value).map(|at| uniform(at as i32)).or_else(|| strides[value].clone())
                };
                let place = |of_array: Value, index: Value| match function.parts(of_array) {
                    (Op::Data | Op::Length, &[array]) => function.input_of(array).zip(stride(index)),
                    _ => None,
                };
                match function.parts(inst) {
                    (Op::Item, _) => strides[inst] = Some(Stride { step: 1, offset: 0.into() }),
                    (Op::Input(input), _) if function.ty(inst).scalar == Scalar::I32 => {
                        strides[inst] = Some(uniform(Factor::Input(input)))
                    }
                    (Op::Length, &[array]) => strides[inst] = function.input_of(array).map(Factor::Length).map(uniform),
                    (Op::Binary(op), &[a, b]) => {
                        strides[inst] = stride(a).zip(stride(b)).and_then(|(a, b)| combine(op, &a, &b))
                    }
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

/// Only ints descend from the item or from an int input without a cast, and an operation on two constants has been
/// folded.
fn combine(op: Binary, a: &Stride<Offset>, b: &Stride<Offset>) -> Option<Stride<Offset>> {
    let constant = |of: &Stride<Offset>| of.offset.as_constant().filter(|_| of.step == 0);
    let scale = |of: &Stride<Offset>, by: i32| {
        Some(Stride { step: of.step.wrapping_mul(by), offset: of.offset.times(&by.into())? })
    };
    match op {
        Binary::Add => Some(Stride { step: a.step.wrapping_add(b.step), offset: a.offset.plus(&b.offset)? }),
        Binary::Sub => combine(Binary::Add, a, &scale(b, -1)?),
        Binary::Mul if a.step == 0 && b.step == 0 => a.offset.times(&b.offset).map(uniform),
        Binary::Mul => scale(a, constant(b)?),
        Binary::Shl => scale(a, 1i32.wrapping_shl(constant(b)? as u32)),
        _ => None,
    }
}

fn uniform(offset: impl Into<Offset>) -> Stride<Offset> {
    Stride { step: 0, offset: offset.into() }
}
