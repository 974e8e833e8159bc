//! What a kernel does with each input, and with the arrays inside it, so that a launch marshals and pins no more.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::SecondaryMap;

use crate::ir::{Condition, Element, Flow, Function, Op, Scalar, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ArrayUse {
    /// `None` if only the length is wanted.
    pub element: Option<Element>,
    pub reads: bool,
    pub writes: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Uses {
    /// For each input that the kernel mentions, its use as an array, that of its elements, and so on down.
    pub inputs: BTreeMap<u32, Vec<ArrayUse>>,
    /// Whether two references are compared, so that one object must have one handle.
    pub needs_identity: bool,
}

/// An input, and how many loads below it.
pub type Origin = (u32, usize);

impl Uses {
    pub fn of(function: &Function, flow: &Flow) -> Uses {
        let origins = origins(function, flow);
        let mut uses = Uses::default();
        for inst in flow.insts(function) {
            match function.parts(inst) {
                (Op::Input(input), _) => _ = uses.inputs.entry(input).or_default(),
                (op @ (Op::Length | Op::Load { .. } | Op::Store(_) | Op::Atomic { .. }), &[array, ..]) => {
                    for &(input, depth) in &origins[array] {
                        let levels = uses.inputs.entry(input).or_default();
                        levels.resize(levels.len().max(depth + 1), ArrayUse::default());
                        let level = &mut levels[depth];
                        match op {
                            Op::Load { element, .. } => (level.element, level.reads) = (Some(element), true),
                            Op::Store(element) => (level.element, level.writes) = (Some(element), true),
                            Op::Atomic { element, .. } => {
                                (level.element, level.reads, level.writes) = (Some(element), true, true)
                            }
                            _ => {}
                        }
                    }
                }
                (Op::Compare(Condition::Eq), args) if function.ty(args[0]).scalar == Scalar::Ref => {
                    uses.needs_identity |= args.iter().all(|&arg| function.bits_of(arg).is_none());
                }
                _ => {}
            }
        }
        uses
    }
}

/// Where each reference and each data pointer can come from.
///
/// Depths are finite, since without a cast each load takes a dimension off an array's type.
pub fn origins(function: &Function, flow: &Flow) -> SecondaryMap<Value, BTreeSet<Origin>> {
    let mut origins: SecondaryMap<Value, BTreeSet<Origin>> = SecondaryMap::new();
    let is_tracked = |value: Value| matches!(function.ty(value).scalar, Scalar::Ref | Scalar::Ptr);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &flow.order {
            let data = &function.blocks[block];
            for (index, &value) in data.params.iter().chain(&data.insts).enumerate().filter(|(_, v)| is_tracked(**v)) {
                let of = |source: Value| origins[source].iter().copied();
                let found: BTreeSet<Origin> = match function.parts(value) {
                    (Op::Param, _) => flow.incoming(function, block, index).flat_map(of).collect(),
                    (Op::Input(input), _) => [(input, 0)].into(),
                    (Op::Load { element: Element::Ref, .. } | Op::Atomic { element: Element::Ref, .. }, args) => {
                        of(args[0]).map(|(input, depth)| (input, depth + 1)).collect()
                    }
                    (_, args) => args.iter().copied().flat_map(of).collect(),
                };
                changed |= found != origins[value];
                origins[value] = found;
            }
        }
    }
    origins
}
