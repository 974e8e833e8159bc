//! The loops whose iterations the threads of an item's team could share out.

use std::cmp::Reverse;

use super::{Difference, covers, leaves};
use crate::abi::gpu::VECTOR;
use crate::analysis::nest::{Axes, Axis, Carried, Nest, Recurrences};
use crate::ir::{Op, Scalar, Value};

/// One thread runs the serial part of a recurrence, and its terms go through shared memory.
const MAX_SERIAL: usize = 12;
const MAX_TERMS: usize = 6;
/// A thread takes several iterations at once of an innermost loop with at most so many values.
const MAX_JAMMED: usize = 60;

pub struct Spread {
    /// The statement that is shared out. A thread runs all of it, for each of its own iterations of `axis`.
    pub outer: Axis,
    pub axis: Axis,
    pub carry: Carry,
    pub may_jam: bool,
    pub differences: Vec<Difference>,
}

/// What the iterations leave for each other.
pub enum Carry {
    Nothing,
    /// Its terms are all that the ordered values need from an iteration, but for known values.
    Recurrences(Recurrences),
    /// A nested reduction, whose next total is its operator on the two operands. The left one is a cast of the total.
    Tree {
        total: Carried,
        operands: [Value; 2],
    },
}

impl Spread {
    /// Returns `None` if some nested reduction cannot be shared out, since no thread has its order alone.
    pub fn all(nest: &Nest) -> Option<Vec<Spread>> {
        let inner = nest.within(Axis::OUTERMOST) - nest.item_axes();
        let trees: Axes = inner.iter().filter(|&axis| tree(nest, axis).is_some()).collect();
        let claimed = Vec::from_iter(trees.iter().filter_map(|axis| tree(nest, axis)).flat_map(|it| it.1));
        let needed = nest.sources(nest.sites.iter().flat_map(|(&it, site)| [it, site.predicate.value]), |_| true);
        leaves(nest).all(|leaf| claimed.contains(&leaf) && !needed.contains(&leaf)).then_some(())?;

        let pairs = inner.iter().flat_map(|outer| nest.within(outer).iter().map(move |axis| (outer, axis)));
        let pairs = pairs.filter(|&(outer, _)| !(nest.within(outer) - outer.into()).meets(trees));
        let mut spreads = Vec::from_iter(pairs.filter_map(|(outer, axis)| Spread::of(nest, outer, axis)));
        spreads.sort_by_key(|spread| Reverse(spread.walks(nest).count()));
        trees.iter().all(|tree| spreads.iter().any(|spread| spread.axis == tree)).then_some(spreads)
    }

    fn of(nest: &Nest, outer: Axis, axis: Axis) -> Option<Spread> {
        let (scope, own) = (nest.within(outer), nest.within(axis));
        // Around a barrier, all threads must make as many iterations.
        let is_steady = nest.around(outer).skip(1).chain([axis]).all(|each| nest.loops[each].range.is_some());
        let may_move_out = nest.loops[outer].carried.is_empty()
            && !nest.bound_axes(axis).meets(scope)
            && !nest.accesses_in(scope - own).any(|access| nest.is_store(access))
            && covers(nest, axis.into(), scope);
        let carry = match tree(nest, axis) {
            _ if !is_steady => return None,
            _ if nest.loops[axis].carried.is_empty() && may_move_out => Carry::Nothing,
            _ if outer != axis => return None,
            Some((total, operands)) => Carry::Tree { total, operands },
            None => Carry::Recurrences(recurrences(nest, axis)?),
        };
        let roots = nest.accesses_in(own).chain(nest.loops[axis].carried.iter().map(|carried| carried.next));
        let size = nest.sources(roots, |value| nest.axes(value).contains(axis)).len();
        let may_jam = nest.is_innermost(axis) && size <= MAX_JAMMED;
        Some(Spread { outer, axis, carry, may_jam, differences: Difference::all(nest, scope, &[axis.into()])? })
    }

    /// The most iterations that a thread takes at once.
    pub fn per_thread(&self) -> u32 {
        if self.may_jam { VECTOR * VECTOR } else { 1 }
    }

    /// The accesses that move on by one element in each iteration.
    pub fn walks(&self, nest: &Nest) -> impl Iterator<Item = Value> {
        nest.accesses_in(nest.within(self.axis)).filter(|&access| nest.stride(access, self.axis) == Some(1))
    }

    /// The loads of which a thread can make four in one instruction, if their addresses are aligned.
    pub fn vector_loads(&self, nest: &Nest) -> impl Iterator<Item = Value> {
        self.walks(nest).filter(move |&load| {
            let place = nest.place(load);
            self.may_jam
                && !matches!(self.carry, Carry::Nothing)
                && place.element.bytes() <= 4
                && !nest.is_stored_through(place.data)
                && !nest.is_scratch(load)
                && !nest.axes(nest.sites[&load].predicate.value).contains(self.axis)
        })
    }
}

/// The total and the operands of a loop that is a nested reduction, if its operator takes nothing else that is unknown.
fn tree(nest: &Nest, axis: Axis) -> Option<(Carried, [Value; 2])> {
    let (&[total], op) = (&nest.loops[axis].carried[..], |value: Value| nest.function.values[value].op) else {
        return None;
    };
    let mut unknown = nest.sources([total.next], |value| !nest.is_known(value) && !matches!(op(value), Op::Leaf(_)));
    unknown.retain(|&value| !nest.is_known(value) && matches!(op(value), Op::Leaf(_) | Op::Load { .. } | Op::Param));
    unknown.sort_by_key(|&value| op(value) == Op::Leaf(1));
    let [left, right] = unknown[..] else { return None };
    let is_cast = |value: Value| value == left || matches!(op(value), Op::Convert | Op::Bitcast);
    let is_tree = [left, right].map(op) == [0, 1].map(Op::Leaf) && nest.sources([left], is_cast).contains(&total.param);
    (is_tree && nest.recurrences(axis).is_some()).then_some((total, [left, right]))
}

/// `None` unless the iterations have work that is worth sharing out.
fn recurrences(nest: &Nest, axis: Axis) -> Option<Recurrences> {
    let mut found = nest.recurrences(axis)?;
    let operands = found.serial.iter().flat_map(|&value| nest.function.values[value].args.iter().copied());
    found.terms = nest.sources(operands.chain(found.ordered.iter().map(|carried| carried.next)), |_| false);
    found.terms.retain(|term| !found.serial.contains(term) && !nest.is_known(*term));
    let has_work = nest.accesses_in(nest.within(axis)).next().is_some() || !nest.is_innermost(axis);
    let are_numbers = found.reductions.iter().all(|(it, _)| nest.function.ty(it.param).scalar != Scalar::Bool);
    (has_work && are_numbers && found.serial.len() <= MAX_SERIAL && found.terms.len() <= MAX_TERMS).then_some(found)
}
