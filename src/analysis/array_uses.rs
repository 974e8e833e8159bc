//! What a kernel does with each input that it uses as an array, so that a launch pins and copies no more.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::SecondaryMap;

use crate::ir::{Condition, Element, Flow, Function, Op, Scalar, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ArrayUse {
    /// The type of the elements that are accessed, or `None` if only the length is.
    pub element: Option<Element>,
    pub reads: bool,
    pub writes: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Uses {
    /// The inputs that are used as arrays.
    pub arrays: Vec<u32>,
    /// Each input that the kernel mentions, and its use as an array if it has one.
    pub inputs: BTreeMap<u32, Option<ArrayUse>>,
    /// The inputs that are ints or longs, each with its number of bits.
    pub integers: BTreeSet<(u32, u32)>,
    /// Whether two references are compared, so that one object must have one handle.
    pub needs_identity: bool,
}

/// Where a reference or a data pointer may come from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origins {
    pub inputs: BTreeSet<u32>,
    /// Whether it may be a handle that was found in memory, which can stand for any array.
    pub is_loaded: bool,
}

impl Origins {
    /// Whether both may come from one input, or both from memory.
    pub fn overlap(&self, other: &Origins) -> bool {
        self.is_loaded && other.is_loaded || !self.inputs.is_disjoint(&other.inputs)
    }
}

/// The element type, data and index of a load, a store or an atomic operation.
pub fn place_of(function: &Function, inst: Value) -> Option<(Element, Value, Value)> {
    let (op, args) = function.parts(inst);
    let (Op::Load { element, .. } | Op::Store(element) | Op::Atomic { element, .. }) = op else { return None };
    Some((element, args[0], args[2]))
}

impl Uses {
    pub fn of(function: &Function, flow: &Flow) -> Uses {
        let origins = origins(function, flow);
        let mut uses = Uses::default();
        for inst in flow.insts(function) {
            match function.parts(inst) {
                (Op::Input(input), _) => {
                    let scalar = function.ty(inst).scalar;
                    uses.inputs.entry(input).or_default();
                    uses.integers.extend(scalar.is_integer().then_some((input, scalar.bits())));
                }
                (op @ (Op::Length | Op::Load { .. } | Op::Store(_) | Op::Atomic { .. }), &[array, ..]) => {
                    for &input in &origins[array].inputs {
                        let usage = uses.inputs.entry(input).or_default().get_or_insert_default();
                        usage.element = place_of(function, inst).map(|(element, ..)| element).or(usage.element);
                        usage.reads |= matches!(op, Op::Load { .. } | Op::Atomic { .. });
                        usage.writes |= op.writes();
                    }
                }
                (Op::Compare(Condition::Eq), args) if function.ty(args[0]).scalar == Scalar::Ref => {
                    uses.needs_identity |= args.iter().all(|&arg| function.bits_of(arg).is_none());
                }
                _ => {}
            }
        }
        uses.arrays = uses.inputs.iter().filter(|(_, usage)| usage.is_some()).map(|(&input, _)| input).collect();
        uses
    }
}

pub fn origins(function: &Function, flow: &Flow) -> SecondaryMap<Value, Origins> {
    let mut origins: SecondaryMap<Value, Origins> = SecondaryMap::new();
    let is_tracked = |value: Value| matches!(function.ty(value).scalar, Scalar::Ref | Scalar::Ptr);
    // Constants are in no block. One that is not null came from a specialisation, and may be any array.
    for value in function.values.keys().filter(|&value| is_tracked(value)) {
        origins[value].is_loaded = function.bits_of(value).is_some_and(|bits| bits != 0);
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &flow.order {
            let data = &function.blocks[block];
            for (index, &value) in data.params.iter().chain(&data.insts).enumerate().filter(|(_, v)| is_tracked(**v)) {
                let join = |mut all: Origins, source: Value| {
                    all.inputs.extend(&origins[source].inputs);
                    all.is_loaded |= origins[source].is_loaded;
                    all
                };
                let found = match function.parts(value) {
                    (Op::Param, _) => flow.incoming(function, block, index).fold(Origins::default(), join),
                    (Op::Input(input), _) => Origins { inputs: [input].into(), is_loaded: false },
                    (Op::Select | Op::Data | Op::Offset(_), args) => {
                        args.iter().copied().fold(Origins::default(), join)
                    }
                    (_, args) => Origins { inputs: BTreeSet::new(), is_loaded: !args.is_empty() },
                };
                changed |= found != origins[value];
                origins[value] = found;
            }
        }
    }
    origins
}
