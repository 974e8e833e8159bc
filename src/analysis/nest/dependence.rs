//! Dependence tests: what must hold for two of an item's accesses to be reordered.
//!
//! Items are in no order, so only accesses of one item are compared. Whatever cannot be settled from the indices alone
//! is left as a [`Proviso`], to be tested before the nest runs.

use super::{Axes, Axis, MAX_STEPS, Nest, Place};
use crate::analysis::{AddRec, are_other_fields};
use crate::ir::{Binary, HeapOp, Op, Polynomial, Value};

/// Accesses to one array that are nearer than this are taken to meet.
const NEAR: i64 = 8;

#[derive(Clone, PartialEq, Eq)]
pub enum Proviso {
    /// The arrays of two places are apart wherever the loops outside `scope` stand.
    OtherArrays { arrays: [(Value, Value); 2], bytes: u32, scope: Axes },
    /// Along an axis an index moves by `stride` at a time, and in all by less than the product of these.
    WithinRow { axis: Axis, stride: i64, factors: Vec<Value>, coefficient: i64 },
    /// The elements that two accesses reach within `scope` are apart, but for one iteration of `in_step`. Only the
    /// second one's array may vary there.
    OtherElements { accesses: [Value; 2], scope: Axes, in_step: Option<Axis> },
}

impl Proviso {
    /// Whether its test needs this pointer to an array.
    pub fn compares(&self, nest: &Nest, data: Value) -> bool {
        match self {
            Proviso::OtherArrays { arrays, .. } => arrays.iter().any(|array| array.0 == data),
            Proviso::WithinRow { .. } => false,
            Proviso::OtherElements { accesses, .. } => accesses.iter().any(|&access| nest.place(access).data == data),
        }
    }
}

impl Nest {
    /// Whether two accesses could touch one element, whatever their arrays and indices.
    pub fn may_conflict(&self, store: Value, other: Value) -> bool {
        let [a, b] = [store, other].map(|access| self.place(access));
        a.element == b.element
            && (a.data == b.data || !self.is_scratch(store) && !self.is_scratch(other))
            && !self.function.is_constant_load(other)
            && !are_other_fields(&self.function, store, other)
    }

    /// What makes sure that a store and another access never touch the same element while the loops outside `scope`
    /// stand still, or do so only in one iteration of `in_step`. `None` if that is unlikely to be so.
    pub fn independence(&self, store: Value, other: Value, scope: Axes, in_step: Option<Axis>) -> Option<Vec<Proviso>> {
        if !self.may_conflict(store, other) {
            return Some(Vec::new());
        }
        let places @ [a, b] = [store, other].map(|access| self.place(access));
        // Whole arrays are the same or apart.
        let are_aligned = a.data == b.data || places.iter().all(|place| self.is_whole(place.data));
        let in_row = in_step.filter(|_| are_aligned).and_then(|axis| self.within_row(places, scope, axis));
        if let Some(provisos) = in_row.as_ref().filter(|provisos| provisos.is_empty()) {
            return Some(provisos.clone());
        }
        let varies = |place: Place| self.axes(place.data).meets(scope);
        if !self.may_be_akin(a.data, b.data) {
            let can_test = !varies(a) && !varies(b) || are_aligned;
            let arrays = places.map(|place| (place.data, place.length));
            return can_test.then(|| vec![Proviso::OtherArrays { arrays, bytes: a.element.bytes(), scope }]);
        }
        if in_row.is_some() {
            return in_row;
        }
        let distance = self.polynomial(a.index).zip(self.polynomial(b.index)).and_then(|(a, b)| a.distance_from(&b));
        let moves = self.axes(a.index).meets(scope);
        let meet = a.data == b.data && distance.is_some_and(|it| it == 0 || moves && it.abs() < NEAR);
        let can_test = self.is_known(a.index) && self.is_known(b.index) && !(varies(a) && varies(b));
        let accesses = if varies(a) { [other, store] } else { [store, other] };
        let is_alone = |axis: Axis| {
            accesses.iter().all(|&access| self.address_axes(access) & scope == axis.into())
                && self.stride(accesses[0], axis).is_some_and(|stride| stride != 0)
                && varies(self.place(accesses[1]))
        };
        let in_step = in_step.filter(|&axis| is_alone(axis));
        (can_test && !meet).then(|| vec![Proviso::OtherElements { accesses, scope, in_step }])
    }

    /// What makes sure that two indices are equal only in the same iteration of an axis. They must move alike along it,
    /// and otherwise differ only by whole rows.
    fn within_row(&self, places: [Place; 2], scope: Axes, axis: Axis) -> Option<Vec<Proviso>> {
        let counter = self.loops[axis].range?.counter;
        let along = |place: Place| AddRec::along(&self.polynomial(place.index)?, counter);
        let (a, b) = (along(places[0])?, along(places[1])?);
        let stride = a.step.as_constant().filter(|&stride| stride != 0 && a.step == b.step)?;
        let varies = |factors: &[Value], along: Axes| factors.iter().any(|&factor| self.axes(factor).meets(along));
        let own = a.start.monomials().chain(b.start.monomials()).filter(|(factors, _)| varies(factors, scope));
        let difference = a.start.clone().binary(Binary::Sub, b.start.clone())?;
        let rest = Vec::from_iter(own.chain(difference.monomials()).filter(|&(_, coefficient)| coefficient != 0));
        if !places.iter().all(|it| self.is_known(it.index)) || rest.iter().any(|it| varies(&it.0, axis.into())) {
            return None;
        }
        let never_meet = matches!(&rest[..], [(factors, distance)] if factors.is_empty() && distance % stride != 0);
        let Some((first, _)) = rest.first().filter(|_| !never_meet) else { return Some(Vec::new()) };
        let is_shared =
            |factor: &Value| self.axes(*factor) == Axes::NONE && rest.iter().all(|it| it.0.contains(factor));
        let mut factors = Vec::from_iter(first.iter().copied().filter(is_shared));
        factors.truncate(1);
        let coefficient = rest.iter().fold(0, |divisor, &(_, each)| greatest_common_divisor(divisor, each.abs()));
        let is_wide = !factors.is_empty() || coefficient >= NEAR * stride.abs();
        is_wide.then(|| vec![Proviso::WithinRow { axis, stride, factors, coefficient }])
    }

    pub fn polynomial(&self, value: Value) -> Option<Polynomial<Value>> {
        self.expand(value, &mut { MAX_STEPS })
    }

    fn expand(&self, value: Value, steps: &mut u32) -> Option<Polynomial<Value>> {
        *steps = steps.checked_sub(1)?;
        match self.function.parts(value) {
            (Op::Const(bits), _) => Some((bits as i32).into()),
            (Op::Binary(op), &[a, b]) if self.is_ring_operation(value) => {
                self.expand(a, steps)?.binary(op, self.expand(b, steps)?)
            }
            _ => Some(Polynomial::variable(value)),
        }
    }

    /// Whether a value is a sum, a difference or a product, and so is right modulo its size if its operands are.
    pub fn is_ring_operation(&self, value: Value) -> bool {
        match self.function.parts(value) {
            _ if !self.function.ty(value).scalar.is_integer() => false,
            _ if self.function.divisor_of_remainder(value).is_some() => false,
            (Op::Binary(Binary::Add | Binary::Sub | Binary::Mul), _) => true,
            (Op::Binary(Binary::Shl), &[_, count]) => {
                self.function.integer_of(count).is_some_and(|it| (0..31).contains(&it))
            }
            _ => false,
        }
    }

    /// Whether a pointer leads to all of an array on the Java heap, or to an object.
    pub fn is_whole(&self, data: Value) -> bool {
        matches!(self.function.values[data].op, Op::Heap(_) | Op::Load { .. })
    }

    /// Whether two pointers come from one input by the same fields, as two rows of a matrix do.
    fn may_be_akin(&self, a: Value, b: Value) -> bool {
        let [a, b] = [a, b].map(|pointer| self.lineage(pointer));
        a.is_none() || b.is_none() || a == b
    }

    fn lineage(&self, mut pointer: Value) -> Option<Vec<Value>> {
        let mut steps = Vec::new();
        loop {
            let (op, args) = self.function.parts(pointer);
            match op {
                Op::Input(_) => return Some([steps, vec![pointer]].concat()),
                Op::Load { .. } if self.function.is_unchecked(args[1]) => steps.push(args[2]),
                Op::Load { .. } | Op::Data | Op::Heap(HeapOp::Address | HeapOp::Elements(_) | HeapOp::Narrow(_)) => {}
                _ => return None,
            }
            pointer = args[0];
        }
    }
}

pub fn greatest_common_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
