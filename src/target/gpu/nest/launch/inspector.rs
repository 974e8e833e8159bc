//! The inspector, which runs on the host. It bounds a nest's integers for one launch, by interval arithmetic.
//!
//! Each counter is taken to range over its *extent*: all the values that it has for any item. What is proved therefore
//! holds for every combination within the extents, and a thread that has no work may safely load from any of those.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::super::plan::Plan;
use crate::abi::Items;
use crate::analysis::Interval;
use crate::analysis::nest::{Axis, Literal};
use crate::ir::{Binary, Condition, Element, Linear, Op, Polynomial, Scalar, Unary, Value, evaluate};

/// A thread may count some steps past a loop's limit, which must not wrap.
const COUNTERS: Interval = Interval::new(-(1 << 30), 1 << 30);

/// All that the inspector may know of a launch.
pub struct Arguments<'a> {
    pub inputs: &'a [u64],
    /// By handle.
    pub lengths: &'a [i32],
    /// The elements of an `int[]` that the launcher made, by handle.
    pub column: &'a dyn Fn(usize) -> Option<Vec<i32>>,
    pub items: Items,
}

/// The values that an int or a reference may have, in order.
type Members = Rc<[i64]>;

pub struct Inspector<'a> {
    pub plan: &'a Plan,
    pub arguments: &'a Arguments<'a>,
    extents: SecondaryMap<Axis, Option<Interval>>,
    /// What is assumed for now, and the bounds that have been found under that.
    narrowed: Vec<(Value, Interval)>,
    found: FxHashMap<Value, Interval>,
    members: FxHashMap<Value, Option<Members>>,
    columns: FxHashMap<i64, Option<Vec<i32>>>,
}

impl<'a> Inspector<'a> {
    /// Returns `None` unless every check is proved, and every loop has iterations.
    pub fn prove(plan: &'a Plan, arguments: &'a Arguments<'a>) -> Option<Inspector<'a>> {
        let (nest, (extents, narrowed, found, members, columns)) = (&plan.nest, Default::default());
        let mut this = Inspector { plan, arguments, extents, narrowed, found, members, columns };
        let items = Interval::new(arguments.items.start.into(), i64::from(arguments.items.end) - 1);
        let width = nest.width.map_or(Some(1), |width| this.bounds(width).single()).filter(|&width| width > 0)?;
        for (axis, range) in nest.loops.iter().filter_map(|(axis, data)| Some((axis, data.range?))) {
            let extent = match axis {
                Axis::OUTERMOST => Interval::new(items.low / width, items.high / width),
                _ if axis == nest.item_axis() => Interval::new(0, width - 1),
                _ => Interval::new(this.bounds(range.start).low, this.bounds(range.limit).high - 1),
            };
            let ends =
                (!nest.item_axes().contains(axis)).then(|| this.bounds(range.start).join(this.bounds(range.limit)));
            (extent.low <= extent.high && COUNTERS.covers(items.join(extent).join(ends.unwrap_or(extent))))
                .then_some(())?;
            this.extents[axis] = Some(extent);
        }
        nest.common.iter().all(|&(common, _)| this.bounds(common).single().is_some()).then_some(())?;
        nest.checks.iter().all(|check| this.holds(check.condition, &check.literals)).then_some(this)
    }

    pub fn extent(&self, axis: Axis) -> Interval {
        self.extents[axis].expect("loops that count have extents")
    }

    pub fn size(&self, axis: Axis) -> i64 {
        self.extent(axis).high - self.extent(axis).low + 1
    }

    /// An extent may be wider than any range, since a bound may be loaded from the user's array.
    pub fn fewest_trips(&mut self, axis: Axis) -> i64 {
        let range = self.plan.nest.range(axis);
        self.bounds(range.limit).low - self.bounds(range.start).high
    }

    fn holds(&mut self, condition: Value, literals: &[Literal]) -> bool {
        self.bounds(condition).low == 1 || self.assuming(literals, condition).is_none_or(|bounds| bounds.low == 1)
    }

    /// A value's bounds wherever the literals hold, or `None` if they never do.
    pub fn assuming(&mut self, literals: &[Literal], value: Value) -> Option<Interval> {
        // The columns are read before anything is assumed, since what they give is kept.
        literals.iter().map(|literal| literal.0).chain([value]).for_each(|each| _ = self.bounds(each));
        let outside = std::mem::take(&mut self.found);
        let is_possible = literals.iter().all(|&(condition, holds)| self.assume(condition, holds));
        let bounds = is_possible.then(|| self.bounds(value));
        (self.found, self.narrowed) = (outside, Vec::new());
        bounds
    }

    /// Returns false if the condition cannot be so.
    fn assume(&mut self, condition: Value, holds: bool) -> bool {
        let function = &self.plan.nest.function;
        if let Some(always) = self.bounds(condition).single() {
            return always == i64::from(holds);
        }
        match (function.parts(condition), holds) {
            ((Op::Unary(Unary::Not), &[opposite]), _) => return self.assume(opposite, !holds),
            ((Op::Binary(Binary::And), both), true) | ((Op::Binary(Binary::Or), both), false) => {
                return both.iter().all(|&each| self.assume(each, holds));
            }
            ((Op::Compare(test), &[a, b]), _) if !function.ty(a).scalar.is_float() => {
                let narrowed = self.bounds(a).given(test, self.bounds(b), holds);
                self.narrowed.extend([a, b].into_iter().zip(narrowed));
            }
            _ => {}
        }
        self.narrowed.push((condition, Interval::only(holds.into())));
        self.found.clear();
        true
    }

    pub fn bounds(&mut self, value: Value) -> Interval {
        if let Some(&bounds) = self.found.get(&value) {
            return bounds;
        }
        let bounds = self.reckon(value).within(self.regrouped(value));
        let bounds = self.narrowed.iter().filter(|it| it.0 == value).fold(bounds, |bounds, it| bounds.within(it.1));
        self.found.insert(value, bounds);
        bounds
    }

    /// The bounds of a sum, some of whose terms have been narrowed as a sum of their own. So `row + x + dx`, which adds
    /// from the left, gains from a test of `x + dx`.
    fn regrouped(&mut self, sum: Value) -> Interval {
        let (function, scalar) = (&self.plan.nest.function, self.plan.nest.function.ty(sum).scalar);
        let is_term = |value: Value| function.values[value].op != Op::Binary(Binary::Add);
        if self.narrowed.is_empty() || scalar != Scalar::I32 || is_term(sum) {
            return Interval::all(scalar);
        }
        let add = |a: Interval, b: Interval| a.binary(Binary::Add, b, Scalar::I64);
        let mut rest = Linear::down_to(function, sum, &is_term);
        let mut total = Interval::only(rest.constant);
        // The latest bounds of a value are its narrowest.
        for &(part, bounds) in self.narrowed.iter().rev().filter(|it| function.ty(it.0).scalar == scalar) {
            let form = Linear::down_to(function, part, &is_term);
            if !is_term(part) && form.terms.iter().all(|term| rest.terms.contains(term)) {
                rest.terms.retain(|term| !form.terms.contains(term));
                total = add(add(total, bounds), Interval::only(-form.constant));
            }
        }
        let scaled = |(term, by)| self.bounds(term).binary(Binary::Mul, Interval::only(by), Scalar::I64);
        rest.terms.into_iter().map(scaled).fold(total, add).cut_to(scalar)
    }

    fn reckon(&mut self, value: Value) -> Interval {
        let (nest, function) = (&self.plan.nest, &self.plan.nest.function);
        let scalar = function.ty(value).scalar;
        let extend = |bits: u64| Interval::only(if scalar == Scalar::I32 { (bits as i32).into() } else { bits as i64 });
        let hull = |members: Members| Interval::new(members[0], members[members.len() - 1]);
        match function.parts(value) {
            _ if scalar.is_float() || scalar == Scalar::Ptr => Interval::all(scalar),
            (Op::Const(bits), _) => extend(bits),
            (Op::Input(input), _) if self.plan.budget == Some(input) => Interval::only(COUNTERS.high),
            (Op::Input(input), _) => extend(self.arguments.inputs[input as usize]),
            (Op::Param, _) => match nest.common.iter().find(|&&(common, _)| common == value) {
                Some(&(_, length)) => self.bounds(length),
                None => nest.axis_of(value).and_then(|axis| self.extents[axis]).unwrap_or(Interval::all(scalar)),
            },
            (Op::Length, _) => self.members(value).map_or(Interval::new(0, i32::MAX.into()), hull),
            (Op::Load { element, .. }, _) => self.members(value).map_or(Interval::of_element(element), hull),
            (Op::Bitcast, &[source]) if !function.ty(source).scalar.is_float() => self.bounds(source).cut_to(scalar),
            // Both arms are bounded, so that neither reads a column for the first time under an assumption.
            (Op::Select, &[choice, a, b]) => match (self.bounds(choice).single(), self.bounds(a), self.bounds(b)) {
                (Some(holds), a, b) => [b, a][holds as usize],
                (None, a, b) => a.join(b),
            },
            (Op::Compare(test @ (Condition::Lt | Condition::Below)), &[a, b])
                if function.ty(a).scalar == Scalar::I32 =>
            {
                let (left, right) = (self.bounds(a), self.bounds(b));
                let is_signed = test == Condition::Lt || left.low >= 0 && right.low >= 0;
                let outcome = left.compare(test, right);
                let difference = (outcome.single().is_none() && is_signed).then(|| self.difference(a, b)).flatten();
                difference.map_or(outcome, |difference| difference.compare(Condition::Lt, Interval::only(0)))
            }
            (op, operands) => {
                let of_integer = |&it: &Value| function.ty(it).scalar.is_integer().then(|| self.bounds(it).single())?;
                let bits = operands.iter().map(of_integer).map(|it| Some(it? as u64)).collect::<Option<Vec<_>>>();
                let exact =
                    operands.first().map(|&first| function.ty(first).scalar).zip(bits).and_then(|(from, bits)| {
                        evaluate(
                            op,
                            from,
                            scalar,
                            &Vec::from_iter(bits.iter().map(|it| it & u64::MAX >> (64 - from.bits()))),
                        )
                    });
                exact.map_or_else(|| Interval::of_arithmetic(function, value, |it| self.bounds(it)), extend)
            }
        }
    }

    /// The bounds of `a - b`, if neither wraps. Terms that they share cancel, as in the two ends of an item's range.
    fn difference(&mut self, a: Value, b: Value) -> Option<Interval> {
        let (a, b) = self.plan.nest.polynomial(a).zip(self.plan.nest.polynomial(b))?;
        // The difference has the coefficients of an int, so those must not have wrapped either.
        let is_small = |side: &Polynomial<Value>| side.monomials().all(|(_, coefficient)| coefficient.abs() < 1 << 30);
        let fit = [&a, &b].into_iter().all(|it| is_small(it) && Interval::all(Scalar::I32).covers(self.polynomial(it)));
        fit.then(|| a.binary(Binary::Sub, b))?.map(|difference| self.polynomial(&difference))
    }

    /// The bounds of a polynomial that is worked out in longs.
    pub fn polynomial(&mut self, polynomial: &Polynomial<Value>) -> Interval {
        polynomial.monomials().fold(Interval::only(0), |sum, (factors, coefficient)| {
            let times = |product: Interval, factor| product.binary(Binary::Mul, self.bounds(factor), Scalar::I64);
            sum.binary(Binary::Add, factors.into_iter().fold(Interval::only(coefficient), times), Scalar::I64)
        })
    }

    /// The handles of the arrays to which a pointer may lead.
    pub fn arrays(&mut self, data: Value) -> Option<Members> {
        let (Op::Data, &[array]) = self.plan.nest.function.parts(data) else { return None };
        self.members(array)
    }

    /// Rows are numbered in no particular order, so what is loaded from columns is followed value by value.
    pub fn members(&mut self, value: Value) -> Option<Members> {
        if !self.members.contains_key(&value) {
            let sorted = self.list(value).map(|mut members| {
                members.sort_unstable();
                members.dedup();
                members.into()
            });
            self.members.insert(value, sorted);
        }
        self.members[&value].clone()
    }

    fn list(&mut self, value: Value) -> Option<Vec<i64>> {
        let (function, lengths) = (&self.plan.nest.function, self.arguments.lengths);
        match function.parts(value) {
            (Op::Length, &[array]) => {
                self.members(array)?.iter().map(|&handle| Some((*lengths.get(handle as usize)?).into())).collect()
            }
            (Op::Load { element, .. }, &[data, _, index]) if self.plan.nest.is_known(value) => {
                let (Op::Data, &[array]) = function.parts(data) else { return None };
                let is_column = function.input_of(array).is_some_and(|input| self.plan.columns.contains(&input));
                (element == Element::Ref || element == Element::I32 && is_column).then_some(())?;
                let (handles, mut entries) = (self.members(array)?, Vec::new());
                for &handle in handles.iter() {
                    // An index that is out of bounds is clamped to the last.
                    let last = i64::from(*lengths.get(handle as usize)?) - 1;
                    let clamped = |index: i64| if (0..=last).contains(&index) { index } else { last };
                    let Interval { low, high } = self.bounds(index);
                    let within = (low.max(0)..=high.min(last)).chain([low, high]);
                    let indices = self.members(index).map_or_else(|| within.collect(), |members| members.to_vec());
                    let read = self.arguments.column;
                    let column = self.columns.entry(handle).or_insert_with(|| read(handle as usize)).as_ref()?;
                    for index in indices {
                        entries.push((*column.get(clamped(index) as usize)?).into());
                    }
                }
                Some(entries)
            }
            (Op::Load { .. }, _) => None,
            (Op::Bitcast, &[source]) if function.ty(source).scalar == Scalar::Ref => {
                Some(self.members(source)?.to_vec())
            }
            _ => {
                let Interval { low, high } = self.bounds(value);
                let is_handle = function.ty(value).scalar == Scalar::Ref && high < lengths.len() as i64;
                (low == high || is_handle).then(|| (low..=high).collect())
            }
        }
    }
}
