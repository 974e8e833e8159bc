//! Bounds an index whose terms move together, as in `t - k` where `k` stops at `t`, by putting each counter's own bound
//! in its place until the terms cancel.

use super::intervals::{Bounder, Interval};
use crate::analysis::nest::Axes;
use crate::ir::{Binary, Condition, Linear, Op, Value};

/// Within these, no sum of terms can overflow a long.
const MAX_COEFFICIENT: i64 = 1 << 20;
const MAX_TERMS: usize = 16;
const MAX_DEPTH: u32 = 4;

impl Bounder<'_, '_> {
    /// Bounds on an index that does not wrap. `None` if no bound of a counter bears on it.
    pub(super) fn related(&mut self, index: Value) -> Option<Interval> {
        let nest = self.emitter.nest;
        let (form, axes) = (Linear::of(&nest.function, index), nest.axes(index));
        let is_counter = |term: Value| self.emitter.nest.axis_of(term).is_some();
        let is_bounded = |&(term, _): &(Value, i64)| {
            is_counter(term)
                && [false, true]
                    .iter()
                    .flat_map(|&side| self.limits(term, side, axes))
                    .any(|(limit, _)| nest.axes(limit) != Axes::NONE)
        };
        form.terms.iter().any(is_bounded).then_some(())?;
        self.assume_exact(index)?;
        let [low, high] = [false, true].map(|is_high| self.extreme(&form, is_high, axes, MAX_DEPTH));
        Some(Interval::of_ints(low?, high?))
    }

    /// Values, each with a constant to add, that a term is never above or never below.
    ///
    /// A counter's bound counts only if the index varies wherever that does. An access that does not is made unmasked,
    /// for every value that the counter has in any of those iterations.
    fn limits(&self, term: Value, is_high: bool, axes: Axes) -> Vec<(Value, i64)> {
        let nest = self.emitter.nest;
        let mut limits = match (nest.function.parts(term), self.emitter.nest.axis_of(term)) {
            _ if self.is_settled(term) => return Vec::new(),
            (_, Some(axis)) if !nest.item_axes().contains(axis) && nest.bound_axes(axis).is_subset(axes) => {
                vec![if is_high { (nest.range(axis).limit, -1) } else { (nest.range(axis).start, 0) }]
            }
            ((Op::Binary(Binary::Min), &[a, b]), _) if is_high => vec![(a, 0), (b, 0)],
            ((Op::Binary(Binary::Max), &[a, b]), _) if !is_high => vec![(a, 0), (b, 0)],
            _ => Vec::new(),
        };
        for &(condition, holds) in &self.literals {
            if let (Op::Compare(Condition::Lt), &[a, b]) = nest.function.parts(condition) {
                let [own, other] = if is_high == holds { [a, b] } else { [b, a] };
                limits.extend((own == term).then_some((other, i64::from(holds) * if is_high { -1 } else { 1 })));
            }
        }
        limits
    }

    /// The best of a form's bounds on one side, as it stands and with its innermost term replaced.
    fn extreme(&mut self, form: &Linear, is_high: bool, axes: Axes, depth: u32) -> Option<Value> {
        let nest = self.emitter.nest;
        let mut best = self.plain(form)?[usize::from(is_high)];
        let each = form.terms.iter().map(|&(term, by)| (term, by, self.limits(term, is_high == (by > 0), axes)));
        let innermost = each.filter(|it| depth > 0 && !it.2.is_empty()).max_by_key(|it| nest.axes(it.0));
        let Some((term, coefficient, limits)) = innermost else { return Some(best) };
        for (limit, offset) in limits {
            let mut rest = form.clone();
            rest.remove(&term);
            let mut rest = rest.plus(&nest.function, limit, coefficient);
            rest.constant += offset * coefficient;
            // With small numbers before and after, adding the two forms has not wrapped.
            let is_small = [form, &rest].iter().all(|form| form.constant.abs() < MAX_COEFFICIENT);
            if is_small && coefficient.abs() == 1 && self.assume_exact(limit).is_some() {
                let bound = self.extreme(&rest, is_high, axes, depth - 1).unwrap_or(best);
                best = self.emitter.code.binary(if is_high { Binary::Min } else { Binary::Max }, best, bound);
            }
        }
        Some(best)
    }

    /// Makes the answer rest on an int being equal to its linear form, as it is if neither can wrap.
    fn assume_exact(&mut self, value: Value) -> Option<()> {
        let ([low, high], own) = (self.plain(&Linear::of(&self.emitter.nest.function, value))?, self.exact(value)?);
        let fits = [Interval::of_longs(low, high), own].map(|interval| self.fits(interval));
        self.assumptions.extend(fits);
        Some(())
    }

    fn plain(&mut self, form: &Linear) -> Option<[Value; 2]> {
        let is_small = form.terms.iter().all(|(_, coefficient)| coefficient.abs() < MAX_COEFFICIENT);
        (is_small && form.terms.len() <= MAX_TERMS).then_some(())?;
        let mut ends = [self.emitter.code.long(form.constant); 2];
        for &(term, coefficient) in &form.terms {
            let (Interval { low, high, .. }, code) = (self.int(term), &mut self.emitter.code);
            for (end, own) in ends.iter_mut().zip(if coefficient > 0 { [low, high] } else { [high, low] }) {
                let product = code.binary_with(Binary::Mul, own, coefficient);
                *end = code.binary(Binary::Add, *end, product);
            }
        }
        Some(ends)
    }
}
