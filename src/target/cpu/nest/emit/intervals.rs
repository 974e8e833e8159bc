//! Interval arithmetic at run time: code that bounds an integer over all the iterations of the loops that are not open.
//!
//! Sums and products are bounded exactly, in longs. If such a bound lies within an array, the int did not wrap either.
//! Any other operation first takes its operands as Java has them, and so as any int at all if they may have wrapped.

use super::Emitter;
use super::values::Point;
use crate::analysis::nest::{Axis, Literal};
use crate::ir::{Binary, Condition, Element, Op, Scalar, Unary, Value};

/// How many values are examined for one question.
const MAX_STEPS: u32 = 400;
/// The bits of magnitude that a bound may have, and that a long from outside is required to keep to.
const MAX_BITS: u32 = 61;
const LONG_BITS: u32 = 40;

/// Both ends are longs, and are included. If the low one is the greater there are no iterations, and nothing is said.
#[derive(Clone, Copy)]
pub struct Interval {
    pub low: Value,
    pub high: Value,
    /// Neither end's magnitude is above two to this power.
    bits: u32,
    /// Whether both are sure to be ints.
    fits: bool,
}

impl Interval {
    pub fn of_ints(low: Value, high: Value) -> Interval {
        Interval { low, high, bits: 31, fits: true }
    }

    pub fn of_longs(low: Value, high: Value) -> Interval {
        Interval { low, high, bits: MAX_BITS, fits: false }
    }
}

/// Answers one question, at a place where the literals hold.
pub struct Bounder<'e, 'a> {
    pub(super) emitter: &'e mut Emitter<'a>,
    pub(super) literals: Vec<Literal>,
    steps: u32,
    /// What the answer rests on.
    pub(super) assumptions: Vec<Value>,
}

impl<'a> Emitter<'a> {
    /// Returns the answer, and the condition on which it holds.
    pub(super) fn bound<T>(&mut self, literals: &[Literal], ask: impl FnOnce(&mut Bounder<'_, 'a>) -> T) -> (T, Value) {
        let mut bounder =
            Bounder { emitter: self, literals: literals.into(), steps: MAX_STEPS, assumptions: Vec::new() };
        let answer = ask(&mut bounder);
        let assumptions = bounder.assumptions;
        (answer, self.code.all(assumptions))
    }

    /// A condition that, when true, means that `condition` holds wherever the literals do.
    pub(super) fn proof(&mut self, condition: Value, literals: &[Literal]) -> Value {
        let (holds, is_sound) = self.bound(literals, |it| it.surely(condition, true));
        let mut reasons = vec![self.code.all([holds, is_sound])];
        if let (Op::Compare(Condition::Below), &[index, length]) = self.nest.function.parts(condition) {
            let (holds, is_sound) =
                self.bound(literals, |it| it.related(index).and_then(|index| it.is_below(index, length)));
            reasons.extend(holds.map(|holds| self.code.all([holds, is_sound])));
        }
        for &(literal, side) in literals.iter().filter(|(literal, _)| self.nest.is_known(*literal)) {
            let (is_avoided, is_sound) = self.bound(&[], |it| it.surely(literal, !side));
            reasons.push(self.code.all([is_avoided, is_sound]));
        }
        self.code.any(reasons)
    }
}

impl Bounder<'_, '_> {
    /// A condition that, when true, means that `condition` is `expected` in every iteration.
    fn surely(&mut self, condition: Value, expected: bool) -> Value {
        let (function, never) = (&self.emitter.nest.function, self.emitter.code.truth(false));
        match (function.parts(condition), expected) {
            // An address rests on this proof, and so on exact bounds.
            ((Op::Compare(Condition::Below), &[index, length]), true) => {
                self.exact(index).and_then(|index| self.is_below(index, length)).unwrap_or(never)
            }
            _ if self.is_settled(condition) => {
                let holds = self.emitter.scalar(condition);
                if expected { holds } else { self.emitter.code.not(holds) }
            }
            ((Op::Unary(Unary::Not), &[opposite]), _) => self.surely(opposite, !expected),
            ((Op::Binary(op @ (Binary::And | Binary::Or)), &[a, b]), _) if self.spend().is_some() => {
                let both = [a, b].map(|operand| self.surely(operand, expected));
                if (op == Binary::And) == expected { self.emitter.code.all(both) } else { self.emitter.code.any(both) }
            }
            ((Op::Compare(test @ (Condition::Lt | Condition::Eq)), &[a, b]), _) => {
                let Some((a, b)) = self.wrapped(a).zip(self.wrapped(b)) else { return never };
                let code = &mut self.emitter.code;
                let reasons = match (test, expected) {
                    (Condition::Lt, true) => vec![code.less(a.high, b.low)],
                    (Condition::Lt, false) => vec![code.compare(Condition::Le, b.high, a.low)],
                    (_, false) => vec![code.less(a.high, b.low), code.less(b.high, a.low)],
                    (_, true) => {
                        let ends = [(a.high, b.low), (b.high, a.low)].map(|(x, y)| code.compare(Condition::Le, x, y));
                        vec![code.all(ends)]
                    }
                };
                code.any(reasons)
            }
            _ => never,
        }
    }

    fn is_below(&mut self, index: Interval, length: Value) -> Option<Value> {
        let (length, before) = (self.wrapped(length)?, self.emitter.code.long(-1));
        Some(self.all_less([(before, index.low), (index.high, length.low)]))
    }

    /// Whether a value is known and all its loops are open.
    pub fn is_settled(&self, value: Value) -> bool {
        let Emitter { nest, bindings, .. } = &*self.emitter;
        nest.is_known(value) && nest.axes(value).iter().all(|axis| bindings.counters[axis].is_some())
    }

    fn spend(&mut self) -> Option<()> {
        self.steps = self.steps.checked_sub(1)?;
        Some(())
    }

    pub fn counter(&mut self, axis: Axis) -> Interval {
        let range = self.emitter.nest.range(axis);
        let [start, limit] = [range.start, range.limit].map(|bound| self.int(bound));
        // An empty range may end below the least int.
        Interval::of_ints(start.low, self.emitter.code.binary_with(Binary::Sub, limit.high, 1))
    }

    /// Bounds on an int as Java has it, however wide.
    pub fn int(&mut self, value: Value) -> Interval {
        self.wrapped(value).unwrap_or_else(|| self.between(i32::MIN.into(), i32::MAX.into()))
    }

    /// Bounds on an integer as Java has it, or `None` if it may be any.
    fn wrapped(&mut self, value: Value) -> Option<Interval> {
        let scalar = self.emitter.nest.function.ty(value).scalar;
        if scalar == Scalar::I32 && self.is_settled(value) {
            return self.leaf(value);
        }
        let exact = scalar.is_integer().then(|| self.exact(value))??;
        Some(if scalar == Scalar::I32 { self.as_int(exact) } else { exact })
    }

    /// Bounds on a number that equals the value, but for wrapping. For a known int, that is the one of
    /// [`Emitter::wide`], or else the bounds are too far apart for any int.
    pub fn exact(&mut self, value: Value) -> Option<Interval> {
        self.spend()?;
        let (nest, is_int) = (self.emitter.nest, self.emitter.nest.function.ty(value).scalar == Scalar::I32);
        let found = match nest.function.parts(value) {
            (Op::Binary(op), &[a, b]) if nest.is_ring_operation(value) => {
                match self.exact(a).zip(self.exact(b)).and_then(|(x, y)| self.ring(op, [x, y], is_int)) {
                    // A literal would bound it only as it is after wrapping.
                    None if nest.is_known(value) => return None,
                    found => found,
                }
            }
            _ if self.is_settled(value) => return self.leaf(value),
            (Op::Convert, &[from]) if !is_int => self.wrapped(from),
            _ if is_int => self.other(value).map(|found| self.as_int(found)),
            _ => None,
        };
        if is_int { self.refined(value, found) } else { found }
    }

    fn leaf(&mut self, value: Value) -> Option<Interval> {
        if let Some(constant) = self.emitter.nest.function.integer_of(value) {
            return (constant.unsigned_abs() < 1 << LONG_BITS).then(|| self.between(constant, constant));
        }
        let only = match self.emitter.nest.axis_of(value) {
            Some(axis) => self.emitter.position(axis, Point::default()),
            None => self.emitter.long(value, Point::default()),
        };
        if self.emitter.nest.function.ty(value).scalar == Scalar::I32 {
            return Some(Interval::of_ints(only, only));
        }
        let [least, most] = [-1, 1].map(|sign| self.emitter.code.long(sign << LONG_BITS));
        let is_small = self.all_less([(least, only), (only, most)]);
        self.assumptions.push(is_small);
        Some(Interval { low: only, high: only, bits: LONG_BITS, fits: false })
    }

    fn ring(&mut self, op: Binary, [a, b]: [Interval; 2], is_int: bool) -> Option<Interval> {
        if op == Binary::Shl {
            let factor = 1 << self.emitter.code.function.integer_of(b.low)?;
            let factor = self.between(factor, factor);
            return self.ring(Binary::Mul, [a, factor], is_int);
        }
        let bits = if op == Binary::Mul { a.bits + b.bits } else { a.bits.max(b.bits) + 1 };
        if bits > MAX_BITS + u32::from(a.fits && b.fits) {
            return is_int.then(|| self.ring_of_ints(op, [a, b]))?;
        }
        let code = &mut self.emitter.code;
        let [low, high] = match op {
            Binary::Add => [(a.low, b.low), (a.high, b.high)].map(|(x, y)| code.binary(op, x, y)),
            Binary::Sub => [(a.low, b.high), (a.high, b.low)].map(|(x, y)| code.binary(op, x, y)),
            _ => self.corners(op, a, b),
        };
        Some(Interval { low, high, bits, fits: false })
    }

    /// For operands whose bounds might overflow a long. No later operation brings the bounds for one that is not an int
    /// close enough to fit, but for a product with zero.
    fn ring_of_ints(&mut self, op: Binary, operands: [Interval; 2]) -> Option<Interval> {
        let (fits, ints) = (operands.map(|it| self.fits(it)), operands.map(|it| self.as_int(it)));
        let (found, unfit) = (self.ring(op, ints, true)?, self.between(-1 << 32, 1 << 32));
        let code = &mut self.emitter.code;
        let both_fit = code.all(fits);
        let [low, high] = [(found.low, unfit.low), (found.high, unfit.high)].map(|(x, y)| code.select(both_fit, x, y));
        Some(Interval { low, high, bits: found.bits.max(unfit.bits), fits: false })
    }

    /// The least and the greatest result of an operation that is monotonic in each operand.
    fn corners(&mut self, op: Binary, a: Interval, b: Interval) -> [Value; 2] {
        let code = &mut self.emitter.code;
        let all =
            [(a.low, b.low), (a.high, b.low), (a.low, b.high), (a.high, b.high)].map(|(x, y)| code.binary(op, x, y));
        if b.low == b.high && code.function.integer_of(b.low).is_some_and(|constant| constant >= 0) {
            return [all[0], all[1]];
        }
        [Binary::Min, Binary::Max].map(|extreme| {
            let halves = [0, 2].map(|at| code.binary(extreme, all[at], all[at + 1]));
            code.binary(extreme, halves[0], halves[1])
        })
    }

    /// For an int that is neither settled nor a sum or a product.
    fn other(&mut self, value: Value) -> Option<Interval> {
        let nest = self.emitter.nest;
        if let Some(axis) = self.emitter.nest.axis_of(value) {
            return Some(self.counter(axis));
        } else if nest.is_saved(value) {
            return self.emitter.workspace.hull(value);
        }
        let [before, zero] = [-1, 0].map(|number| self.emitter.code.long(number));
        Some(match nest.function.parts(value) {
            (_, &[a, _]) if nest.function.divisor_of_remainder(value).is_some() => {
                let (a, divisor) = (self.int(a), self.wrapped(nest.function.divisor_of_remainder(value)?)?);
                let code = &mut self.emitter.code;
                let high = code.binary_with(Binary::Sub, divisor.high, 1);
                let (is_negative, least) = (code.less(a.low, zero), code.binary(Binary::Sub, zero, high));
                let (low, is_positive) = (code.select(is_negative, least, zero), code.less(zero, divisor.low));
                self.provided(is_positive, [low, high])
            }
            (Op::Binary(op @ (Binary::Min | Binary::Max)), &[a, b]) => {
                let (a, b) = (self.int(a), self.int(b));
                let [low, high] = [(a.low, b.low), (a.high, b.high)].map(|(x, y)| self.emitter.code.binary(op, x, y));
                Interval::of_ints(low, high)
            }
            (Op::Binary(Binary::And | Binary::UnsignedMin), &[a, b]) => {
                let limit = self.wrapped(if nest.is_known(b) && nest.axes(b) <= nest.axes(a) { b } else { a })?;
                let is_positive = self.emitter.code.less(before, limit.low);
                self.provided(is_positive, [zero, limit.high])
            }
            (Op::Binary(Binary::Div), &[a, b]) => {
                let (a, b) = (self.wrapped(a)?, self.wrapped(b)?);
                let (ends, is_positive) = (self.corners(Binary::Div, a, b), self.emitter.code.less(zero, b.low));
                self.provided(is_positive, ends)
            }
            (Op::Binary(op @ (Binary::Shr | Binary::Ushr)), &[a, count]) => {
                let (a, count) = (self.int(a), nest.function.integer_of(count).filter(|it| (1..32).contains(it))?);
                let code = &mut self.emitter.code;
                let [low, high] = [a.low, a.high].map(|end| code.binary_with(Binary::Shr, end, count));
                let is_unsigned = if op == Binary::Ushr { code.less(a.low, zero) } else { code.truth(false) };
                let most = code.long(i64::from(u32::MAX >> count));
                Interval::of_ints(code.select(is_unsigned, zero, low), code.select(is_unsigned, most, high))
            }
            (Op::Unary(Unary::Abs), &[a]) => {
                let a = self.wrapped(a)?;
                let negated = self.emitter.code.binary(Binary::Sub, zero, a.low);
                Interval {
                    low: zero,
                    high: self.emitter.code.binary(Binary::Max, negated, a.high),
                    bits: 31,
                    fits: false,
                }
            }
            (Op::Select, &[choice, a, b]) => {
                let [a, b] = [(a, true), (b, false)].map(|(arm, side)| {
                    self.literals.push((choice, side));
                    (self.wrapped(arm), self.literals.pop()).0
                });
                let ((a, b), code) = (a.zip(b)?, &mut self.emitter.code);
                Interval::of_ints(code.binary(Binary::Min, a.low, b.low), code.binary(Binary::Max, a.high, b.high))
            }
            (Op::Convert, &[from]) if nest.function.ty(from).scalar == Scalar::I64 => self.exact(from)?,
            (Op::Load { element: Element::U16, .. }, _) => self.between(0, u16::MAX.into()),
            (Op::Load { element: Element::I16, .. }, _) => self.between(i16::MIN.into(), i16::MAX.into()),
            (Op::Load { element: Element::I8, .. }, _) => self.between(i8::MIN.into(), i8::MAX.into()),
            _ => return None,
        })
    }

    /// Narrows an int's bounds by each literal that compares it with another.
    fn refined(&mut self, value: Value, mut found: Option<Interval>) -> Option<Interval> {
        let (nest, literals) = (self.emitter.nest, std::mem::take(&mut self.literals));
        for &(condition, holds) in &literals {
            let (Op::Compare(test @ (Condition::Lt | Condition::Eq)), &[a, b]) = nest.function.parts(condition) else {
                continue;
            };
            let Some(other) = [(a, b), (b, a)].iter().find(|it| it.0 == value).and_then(|it| self.wrapped(it.1)) else {
                continue;
            };
            let old = found.unwrap_or_else(|| self.between(i32::MIN.into(), i32::MAX.into()));
            let (fits, code) = (self.fits(old), &mut self.emitter.code);
            let (mut low, mut high) = (old.low, old.high);
            if test == Condition::Eq && !holds {
                let is_one = code.compare(Condition::Eq, other.low, other.high);
                [low, high] = [(low, 1), (high, -1)].map(|(end, step)| {
                    let (is_met, moved) =
                        (code.compare(Condition::Eq, end, other.low), code.binary_with(Binary::Add, end, step));
                    let is_excluded = code.all([is_one, is_met]);
                    code.select(is_excluded, moved, end)
                });
            } else if test == Condition::Lt && (a == value) == holds {
                let most = code.binary_with(Binary::Sub, other.high, holds.into());
                high = code.binary(Binary::Min, high, most);
            } else if test == Condition::Lt {
                let least = code.binary_with(Binary::Add, other.low, holds.into());
                low = code.binary(Binary::Max, low, least);
            }
            // The literal speaks of the wrapped value.
            found =
                Some(Interval { low: code.select(fits, low, old.low), high: code.select(fits, high, old.high), ..old });
        }
        self.literals = literals;
        found
    }

    pub fn fits(&mut self, interval: Interval) -> Value {
        if interval.fits {
            return self.emitter.code.truth(true);
        }
        let [before, after] = [i64::from(i32::MIN) - 1, 1 << 31].map(|end| self.emitter.code.long(end));
        let tests = [interval.low, interval.high].into_iter().flat_map(|end| [(before, end), (end, after)]);
        self.all_less(tests)
    }

    fn as_int(&mut self, interval: Interval) -> Interval {
        let fits = self.fits(interval);
        self.provided(fits, [interval.low, interval.high])
    }

    /// These ints if a condition holds, and otherwise all.
    fn provided(&mut self, condition: Value, [low, high]: [Value; 2]) -> Interval {
        let (all, code) = (self.between(i32::MIN.into(), i32::MAX.into()), &mut self.emitter.code);
        Interval::of_ints(code.select(condition, low, all.low), code.select(condition, high, all.high))
    }

    fn between(&mut self, least: i64, most: i64) -> Interval {
        let bits = least.unsigned_abs().max(most.unsigned_abs()).next_power_of_two().ilog2();
        let fits = i32::try_from(least).and(i32::try_from(most)).is_ok();
        Interval { low: self.emitter.code.long(least), high: self.emitter.code.long(most), bits, fits }
    }

    fn all_less(&mut self, pairs: impl IntoIterator<Item = (Value, Value)>) -> Value {
        let tests = Vec::from_iter(pairs.into_iter().map(|(a, b)| self.emitter.code.less(a, b)));
        self.emitter.code.all(tests)
    }
}
