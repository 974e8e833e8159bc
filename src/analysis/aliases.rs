//! Which of an item's loads and stores may touch the same element.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;

use super::array_uses::{Origins, origins, place_of};
use crate::ir::{Element, Flow, Function, Linear, Op, Value};

pub struct Aliases<'a> {
    origins: SecondaryMap<Value, Origins>,
    alone: &'a BTreeSet<u32>,
}

impl<'a> Aliases<'a> {
    /// `alone` is as in [`super::Specialization`].
    pub fn of(function: &Function, flow: &Flow, alone: &'a BTreeSet<u32>) -> Self {
        Aliases { origins: origins(function, flow), alone }
    }

    /// Whether an instruction may touch the array of an access. One that orders memory touches every array.
    pub fn may_share_array(&self, function: &Function, access: Value, inst: Value) -> bool {
        let (Some((element, a, _)), Some((other, b, _))) = (place_of(function, access), place_of(function, inst))
        else {
            return matches!(function.values[inst].op, Op::Fence { .. });
        };
        let is_alone = |origins: &Origins| !origins.is_loaded && origins.inputs.is_subset(self.alone);
        let (a, b) = (&self.origins[a], &self.origins[b]);
        matches!(function.values[inst].op, Op::Atomic { orders: true, .. })
            || element == other && (a.overlap(b) || !is_alone(a) && !is_alone(b))
    }

    /// Whether an instruction may touch the element of an access, if no value that they share changes between them.
    pub fn may_overlap(&self, function: &Function, access: Value, inst: Value) -> bool {
        let is_apart = || match (place_of(function, access), function.values[inst].op, place_of(function, inst)) {
            (Some((_, a, here)), Op::Load { .. } | Op::Store(_), Some((_, b, there))) if a == b => {
                let [here, there] = [here, there].map(|index| Linear::of(function, index));
                here.distance_from(&there).is_some_and(|distance| distance != 0)
            }
            _ => false,
        };
        let is_constant = |&it: &Value| function.is_constant_load(it);
        self.may_share_array(function, access, inst)
            && !(is_apart() || are_other_fields(function, access, inst) || [access, inst].iter().any(is_constant))
    }
}

/// If an access is to a primitive field of an object in place, the field's index. The nursery's own words are reached
/// from several bases, and so do not count.
pub fn field_index(function: &Function, access: Value) -> Option<i64> {
    match function.parts(access) {
        (Op::Load { element, .. } | Op::Store(element), &[_, length, index, ..])
            if function.is_unchecked(length) && !matches!(element, Element::Ref | Element::Ptr) =>
        {
            function.integer_of(index)
        }
        _ => None,
    }
}

/// For two accesses of one type. A field overlaps no array's element, and no field at another offset.
pub fn are_other_fields(function: &Function, access: Value, inst: Value) -> bool {
    let is_element = |it: Value| matches!(function.parts(it), (Op::Load { .. } | Op::Store(_), args) if !function.is_unchecked(args[1]));
    match [access, inst].map(|it| field_index(function, it)) {
        [Some(a), Some(b)] => a != b,
        [Some(_), None] => is_element(inst),
        [None, Some(_)] => is_element(access),
        [None, None] => false,
    }
}
