//! Interval arithmetic: the least and the greatest value that an operation can give, from those of its operands.

use crate::ir::{Binary, Condition, Element, Function, Op, Scalar, Unary, Value};

/// Both ends belong to it. A condition counts as 0 or 1, and a reference as its handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    pub const fn new(low: i64, high: i64) -> Interval {
        Interval { low, high }
    }

    pub const fn only(value: i64) -> Interval {
        Interval::new(value, value)
    }

    pub fn all(scalar: Scalar) -> Interval {
        match scalar {
            Scalar::Bool => Interval::new(0, 1),
            Scalar::I32 => Interval::new(i32::MIN.into(), i32::MAX.into()),
            Scalar::Ref => Interval::new(0, u32::MAX.into()),
            _ => Interval::new(i64::MIN, i64::MAX),
        }
    }

    pub fn of_element(element: Element) -> Interval {
        match element {
            Element::I8 => Interval::new(i8::MIN.into(), i8::MAX.into()),
            Element::I16 => Interval::new(i16::MIN.into(), i16::MAX.into()),
            Element::U16 => Interval::new(0, u16::MAX.into()),
            wide => Interval::all(wide.scalar()),
        }
    }

    /// That of an integer or a condition, given those of its operands. Any other operation may give any value.
    pub fn of_arithmetic(function: &Function, inst: Value, mut of: impl FnMut(Value) -> Interval) -> Interval {
        let scalar = function.ty(inst).scalar;
        match function.parts(inst) {
            (Op::Unary(op), &[a]) => of(a).unary(op, scalar),
            (Op::Binary(op), &[a, b]) => match function.divisor_of_remainder(inst) {
                Some(divisor) => of(a).remainder(of(divisor), scalar),
                None => of(a).binary(op, of(b), scalar),
            },
            (Op::Compare(test), &[a, b]) if !function.ty(a).scalar.is_float() => of(a).compare(test, of(b)),
            (Op::Convert, &[a]) if function.ty(a).scalar.is_integer() => of(a).cut_to(scalar),
            (Op::ThreeWay { .. }, _) => Interval::new(-1, 1),
            _ => Interval::all(scalar),
        }
    }

    pub fn single(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn covers(self, other: Interval) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn join(self, other: Interval) -> Interval {
        Interval::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// The intersection. If it is empty, the code is not reached and any answer will do.
    pub fn within(self, other: Interval) -> Interval {
        let common = Interval::new(self.low.max(other.low), self.high.min(other.high));
        if common.low <= common.high { common } else { self }
    }

    /// The interval of a value that is cut down to a type, and wraps if it does not fit.
    pub fn cut_to(self, scalar: Scalar) -> Interval {
        if Interval::all(scalar).covers(self) { self } else { Interval::all(scalar) }
    }

    /// The interval of an operation whose extremes lie at those of its operands.
    fn by_corners(self, other: Interval, scalar: Scalar, op: impl Fn(i128, i128) -> i128) -> Interval {
        let corners = [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)];
        let results = corners.map(|(a, b)| i64::try_from(op(a.into(), b.into())).ok().map(Interval::only));
        let hull = results.into_iter().reduce(|a, b| Some(a?.join(b?))).flatten();
        hull.map_or(Interval::all(scalar), |hull| hull.cut_to(scalar))
    }

    pub fn unary(self, op: Unary, scalar: Scalar) -> Interval {
        match op {
            Unary::Not => Interval::new(1 - self.high, 1 - self.low),
            Unary::Abs if self.low >= 0 => self,
            Unary::Abs if self.low > Interval::all(scalar).low => Interval::new(0, self.high.max(-self.low)),
            Unary::BitCount | Unary::LeadingZeros | Unary::TrailingZeros => Interval::new(0, scalar.bits().into()),
            _ => Interval::all(scalar),
        }
    }

    pub fn binary(self, op: Binary, other: Interval, scalar: Scalar) -> Interval {
        let (a, b, width) = (self, other, i64::from(scalar.bits()));
        let counts = if Interval::new(0, width - 1).covers(b) { b } else { Interval::new(0, width - 1) };
        let are_natural = a.low >= 0 && b.low >= 0;
        let ones_up_to = |high: i64| i64::MAX >> (high.leading_zeros() - 1);
        match op {
            Binary::Add => a.by_corners(b, scalar, |x, y| x + y),
            Binary::Sub => a.by_corners(b, scalar, |x, y| x - y),
            Binary::Mul => a.by_corners(b, scalar, |x, y| x * y),
            Binary::Div if b.low > 0 || b.high < 0 => a.by_corners(b, scalar, |x, y| x / y),
            Binary::Shl => a.by_corners(counts, scalar, |x, count| x << count),
            Binary::Shr => a.by_corners(counts, scalar, |x, count| x >> count),
            Binary::Ushr if a.low >= 0 => a.binary(Binary::Shr, b, scalar),
            Binary::Ushr if counts.low > 0 => Interval::new(0, Interval::all(scalar).high >> (counts.low - 1)),
            Binary::Min => Interval::new(a.low.min(b.low), a.high.min(b.high)),
            Binary::Max => Interval::new(a.low.max(b.low), a.high.max(b.high)),
            Binary::And if scalar == Scalar::Bool => a.binary(Binary::Min, b, scalar),
            Binary::And | Binary::UnsignedMin if are_natural => Interval::new(0, a.high.min(b.high)),
            Binary::And | Binary::UnsignedMin if a.low >= 0 => Interval::new(0, a.high),
            Binary::And | Binary::UnsignedMin if b.low >= 0 => Interval::new(0, b.high),
            Binary::Or if are_natural => Interval::new(a.low.max(b.low), ones_up_to(a.high | b.high)),
            Binary::Xor if are_natural => Interval::new(0, ones_up_to(a.high | b.high)),
            _ => Interval::all(scalar),
        }
    }

    /// The interval of Java's `%`. A divisor that may be zero tells nothing, since the check for that may come later.
    pub fn remainder(self, divisor: Interval, scalar: Scalar) -> Interval {
        if divisor.low <= 0 {
            return Interval::all(scalar);
        }
        let most = divisor.high - 1;
        Interval::new(self.low.clamp(-most, 0), self.high.clamp(0, most))
    }

    /// The interval of a comparison of integers.
    pub fn compare(self, condition: Condition, other: Interval) -> Interval {
        let (a, b) = (self, other);
        let (is_sure, is_possible) = match condition {
            Condition::Eq => (a == b && a.single().is_some(), a.low <= b.high && b.low <= a.high),
            Condition::Lt => (a.high < b.low, a.low < b.high),
            Condition::Below if a.low >= 0 && b.low >= 0 => return a.compare(Condition::Lt, b),
            _ => (false, true),
        };
        Interval::new(is_sure.into(), is_possible.into())
    }

    /// What is left of both operands once a comparison is known to hold, or to fail.
    pub fn given(self, condition: Condition, other: Interval, holds: bool) -> [Interval; 2] {
        let (a, b) = (self, other);
        let (up_to, from) = (|high| Interval::new(i64::MIN, high), |low| Interval::new(low, i64::MAX));
        let without = |whole: Interval, point: Interval| match point.single() {
            Some(point) if point == whole.low => whole.within(from(point.saturating_add(1))),
            Some(point) if point == whole.high => whole.within(up_to(point.saturating_sub(1))),
            _ => whole,
        };
        match (condition, holds) {
            (Condition::Eq, true) => [a.within(b), b.within(a)],
            (Condition::Eq, false) => [without(a, b), without(b, a)],
            (Condition::Lt, true) => {
                [a.within(up_to(b.high.saturating_sub(1))), b.within(from(a.low.saturating_add(1)))]
            }
            (Condition::Lt, false) => [a.within(from(b.low)), b.within(up_to(a.high))],
            (Condition::Below, true) if b.low >= 0 => a.within(from(0)).given(Condition::Lt, b, true),
            _ => [a, b],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::evaluate;

    /// An interval with ends near the edges of a type or near zero, and a value in it.
    fn sample(random: &mut fastrand::Rng, scalar: Scalar) -> (Interval, i64) {
        let all = Interval::all(scalar);
        let mut end = || match random.u8(0..6) {
            0 => all.low + random.i64(0..3),
            1 => all.high - random.i64(0..3),
            2 => random.i64(all.low..=all.high) >> random.u32(0..scalar.bits()),
            3 => random.i64(-70..70),
            _ => random.i64(-3..4),
        };
        let interval = Interval::only(end()).join(Interval::only(end()));
        let inside = random.i64(interval.low..=interval.high);
        (interval, [interval.low, interval.high, inside][random.usize(0..3)])
    }

    fn run(op: Op, scalar: Scalar, args: &[i64]) -> Interval {
        let spare = 64 - scalar.bits();
        let bits: Vec<u64> = args.iter().map(|&arg| (arg as u64) << spare >> spare).collect();
        Interval::only((evaluate(op, scalar, scalar, &bits).unwrap() as i64) << spare >> spare)
    }

    #[test]
    fn every_result_lies_in_its_interval() {
        use Binary::*;
        let random = &mut fastrand::Rng::with_seed(1);
        for scalar in [Scalar::I32, Scalar::I64].repeat(50_000) {
            let ((a, x), (b, y)) = (sample(random, scalar), sample(random, scalar));
            for op in [Add, Sub, Mul, Div, And, Or, Xor, Shl, Shr, Ushr, Min, Max, UnsignedMin] {
                assert!(a.binary(op, b, scalar).covers(run(Op::Binary(op), scalar, &[x, y])), "{a:?} {op:?} {b:?}");
            }
            for op in [Unary::Abs, Unary::BitCount, Unary::LeadingZeros, Unary::TrailingZeros] {
                assert!(a.unary(op, scalar).covers(run(Op::Unary(op), scalar, &[x])), "{op:?} {a:?}");
            }
            assert!(y == 0 || a.remainder(b, scalar).covers(Interval::only(x.wrapping_rem(y))), "{a:?} % {b:?}");
            for test in [Condition::Eq, Condition::Lt, Condition::Below] {
                let outcome = run(Op::Compare(test), scalar, &[x, y]);
                let [left, right] = a.given(test, b, outcome.low == 1);
                assert!(a.compare(test, b).covers(outcome), "{a:?} {test:?} {b:?}");
                assert!(left.covers(Interval::only(x)) && right.covers(Interval::only(y)), "{a:?} {test:?} {b:?}");
            }
        }
    }
}
