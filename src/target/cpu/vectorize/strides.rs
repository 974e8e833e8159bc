//! Speculative strides: indices that are affine across the lanes of most groups, though not provably of all.
//!
//! Clamped and wrapped neighbours go astray only at an edge. `min(i + 1, last)` has a stride of 1 in each group whose
//! last lane is within `last`, and a few scalar tests at run time tell which case a group is in. The strides of sums
//! and products are those of scalar evolution; what is added here is each operation that needs such a test.
//! Longs, such as the offsets into a `MemorySegment`, are treated alike, and their lanes wrap as longs do.

use super::Vectorizer;
use crate::analysis::{Shape, constant_step};
use crate::ir::{Binary, Condition, Op, Scalar, Unary, Value};

/// How many values are examined for one index.
const MAX_STEPS: u32 = 100;
/// Larger strides are left alone, so that a whole group's span is far from overflowing.
const MAX_STRIDE: i32 = 1 << 16;
/// With so many low bits dropped, the lanes of a strided value nearly always agree, and with so many kept they seldom
/// wrap.
const MIN_PAGE_BITS: i64 = 24;

/// The add-recurrence `{first, +, stride}` across the lanes, which a value equals if the condition `holds` is true.
#[derive(Clone, Copy)]
pub struct Strided {
    pub first: Value,
    pub stride: i32,
    pub holds: Value,
}

impl Vectorizer<'_> {
    fn strided(&mut self, index: Value) -> Option<Strided> {
        self.strided_within(index, &mut { MAX_STEPS })
    }

    /// The strided index of an access, with the data and the length of its array, if all its lanes have one array as a
    /// rule.
    pub(super) fn strided_in_array(&mut self, [data, length, index]: [Value; 3]) -> Option<(Strided, [Value; 2])> {
        if self.shapes.is_uniform(data) && self.shapes.is_uniform(length) {
            return Some((self.strided(index)?, [data, length].map(|operand| self.scalar(operand))));
        }
        // A page's handle is the first page's plus a number that is clamped, so it is valid even if the stride fails.
        let (Op::Data, &[array]) = self.source.parts(data) else { return None };
        let (Op::Bitcast, &[number]) = self.source.parts(array) else { return None };
        let (Op::Binary(Binary::Add), &[_, clamped]) = self.source.parts(number) else { return None };
        if self.source.values[clamped].op != Op::Binary(Binary::UnsignedMin) {
            return None;
        }
        let (page, strided) = (self.strided(number).filter(|page| page.stride == 0)?, self.strided(index)?);
        let array = self.builder.bitcast(Scalar::Ref, page.first);
        let parts = [(Op::Data, Scalar::Ptr), (Op::Length, Scalar::I32)];
        Some((self.provided(strided, page.holds), parts.map(|(op, scalar)| self.builder.push(op, scalar, &[array]))))
    }

    /// A scalar condition that, when true, means that `condition` is `expected` in every lane.
    pub(super) fn surely(&mut self, condition: Value, expected: bool) -> Option<Value> {
        self.surely_within(condition, expected, &mut { MAX_STEPS })
    }

    /// A scalar condition: the stride holds, and every lane is in `0..length`, for a length that is not negative.
    pub(super) fn fits(&mut self, strided: Strided, length: Value) -> Value {
        let span = strided.stride * (self.lanes() - 1);
        let lowest = self.builder.binary_with(Binary::Add, strided.first, span.min(0).into());
        let room = self.builder.room(length, i64::from(span.abs()) + 1);
        let is_inside = self.builder.compare(Condition::Below, lowest, room);
        self.builder.and(strided.holds, is_inside)
    }

    fn strided_within(&mut self, value: Value, steps: &mut u32) -> Option<Strided> {
        let (source, scalar) = (self.source, self.source.ty(value).scalar);
        *steps = steps.checked_sub(1)?;
        let strided = match (self.shapes.get(value), source.parts(value)) {
            _ if !scalar.is_integer() => return None,
            (Shape::Affine(stride), _) => {
                Strided { first: self.scalar(value), stride, holds: self.builder.truth(true) }
            }
            (_, (Op::Convert, &[from])) => {
                let strided = self.strided_within(from, steps)?;
                // An int that wraps between two lanes has no stride as a long.
                let holds = if scalar == Scalar::I64 { self.last_lane(strided).1 } else { strided.holds };
                Strided { first: self.builder.convert(scalar, strided.first), holds, ..strided }
            }
            (_, (Op::Binary(op), &[a, b])) => self.combine(op, [a, b], steps)?,
            (_, (Op::Select, &[choice, a, b])) if scalar == Scalar::I32 => {
                // The usual arm is the one that moves with the index, and of two such the one that wraps nothing.
                let (a, b) = (self.strided_within(a, steps)?, self.strided_within(b, steps)?);
                let takes_first = a.stride != 0 && (b.stride == 0 || self.is_usually_true(choice));
                let is_taken = self.surely_within(choice, takes_first, steps)?;
                self.provided(if takes_first { a } else { b }, is_taken)
            }
            _ => return None,
        };
        (-MAX_STRIDE..MAX_STRIDE).contains(&strided.stride).then_some(strided)
    }

    /// Failing its bounds, guesses that an index is below its limit, and neither below a small constant nor equal to
    /// anything.
    fn is_usually_true(&self, condition: Value) -> bool {
        let is_small = |value| self.source.integer_of(value).is_some_and(|it| it < self.lanes().into());
        self.nearly_always(condition).unwrap_or_else(|| {
            matches!(self.source.parts(condition), (Op::Compare(Condition::Lt), &[a, b])
                if is_small(a) || (!is_small(b) && self.shapes.is_uniform(b)))
        })
    }

    fn provided(&mut self, strided: Strided, condition: Value) -> Strided {
        Strided { holds: self.builder.and(strided.holds, condition), ..strided }
    }

    fn combine(&mut self, op: Binary, [left, right]: [Value; 2], steps: &mut u32) -> Option<Strided> {
        let (a, b) = (self.strided_within(left, steps)?, self.strided_within(right, steps)?);
        let (scalar, constant) = (self.source.ty(left).scalar, self.source.integer_of(right));
        let (first, holds) = (self.builder.binary(op, a.first, b.first), self.builder.and(a.holds, b.holds));
        if let Some(stride) = constant_step(op, scalar, [a.stride, b.stride], constant) {
            return Some(Strided { first, stride, holds });
        }
        // Dividing the item's own index is left to rows: where they are not used, the divisor is small.
        let (is_item, is_long) = (self.source.values[left].op == Op::Item, scalar == Scalar::I64);
        let is_wide = !is_item && constant.is_none_or(|size| size >= 4 * i64::from(self.lanes()));
        let uniform = Strided { first, stride: 0, holds };
        match op {
            // The lanes must agree in the bits that are shifted out.
            Binary::Shr => {
                let unit = 2i32.checked_pow(constant? as u32).filter(|unit| a.stride % unit == 0)?;
                Some(Strided { first, stride: a.stride / unit, holds: self.last_lane(a).1 })
            }
            Binary::Ushr if is_long && constant? >= MIN_PAGE_BITS => self.if_ends_agree(op, [a, b], uniform),
            _ if is_long => None,
            Binary::Min | Binary::Max if a.stride == 0 || b.stride == 0 => {
                let (moving, limit) = if b.stride == 0 { (a, b) } else { (b, a) };
                let (low, high) = if op == Binary::Min { (moving, limit) } else { (limit, moving) };
                let is_within = self.at_both_ends(Condition::Le, low, high);
                Some(self.provided(moving, is_within))
            }
            Binary::Div if (a.stride, b.stride) == (1, 0) && is_wide => self.if_ends_agree(op, [a, b], uniform),
            // With a mask of low bits, nothing changes until the sum carries out of them.
            Binary::And if (a.stride == 1 || constant >= Some(1 << MIN_PAGE_BITS)) && b.stride == 0 && is_wide => {
                let size = self.builder.binary_with(Binary::Add, b.first, 1);
                let stray = self.builder.and(size, b.first);
                let is_low_bits = self.builder.compare_with(Condition::Eq, stray, 0);
                let size = self.builder.binary_with(Binary::Max, size, 0);
                let strided = self.provided(Strided { first, stride: a.stride, holds }, is_low_bits);
                Some(Strided { holds: self.fits(strided, size), ..strided })
            }
            _ => None,
        }
    }

    /// `a op b` is uniform if it is monotonic in `a` and is the same in the last lane as in the first.
    fn if_ends_agree(&mut self, op: Binary, [a, b]: [Strided; 2], uniform: Strided) -> Option<Strided> {
        let (last, is_unbroken) = self.last_lane(a);
        let last = self.builder.binary(op, last, b.first);
        let is_same = self.builder.compare(Condition::Eq, uniform.first, last);
        Some([is_unbroken, is_same].into_iter().fold(uniform, |uniform, test| self.provided(uniform, test)))
    }

    /// The value in the last lane, and whether the stride holds and gets there without wrapping.
    fn last_lane(&mut self, strided: Strided) -> (Value, Value) {
        let span = strided.stride * (self.lanes() - 1);
        let last = self.builder.binary_with(Binary::Add, strided.first, span.into());
        let (low, high) = if span < 0 { (last, strided.first) } else { (strided.first, last) };
        let is_unbroken = self.builder.compare(Condition::Le, low, high);
        (last, self.builder.and(strided.holds, is_unbroken))
    }

    /// Whether `a < b`, or `a <= b`, in every lane. The gap between two strided values is least at one end.
    fn at_both_ends(&mut self, order: Condition, a: Strided, b: Strided) -> Value {
        let ((last_a, a_is_unbroken), (last_b, b_is_unbroken)) = (self.last_lane(a), self.last_lane(b));
        let (closest_a, closest_b) = if a.stride > b.stride { (last_a, last_b) } else { (a.first, b.first) };
        let is_ordered = self.builder.compare(order, closest_a, closest_b);
        let are_unbroken = self.builder.and(a_is_unbroken, b_is_unbroken);
        self.builder.and(are_unbroken, is_ordered)
    }

    fn surely_within(&mut self, condition: Value, expected: bool, steps: &mut u32) -> Option<Value> {
        if self.shapes.is_uniform(condition) {
            let holds = self.scalar(condition);
            return Some(if expected { holds } else { self.builder.not(holds) });
        }
        match self.source.parts(condition) {
            (Op::Unary(Unary::Not), &[opposite]) => self.surely_within(opposite, !expected, steps),
            (Op::Compare(test), &[left, right]) => {
                let (a, b) = (self.strided_within(left, steps)?, self.strided_within(right, steps)?);
                match (test, expected) {
                    (Condition::Lt, true) => Some(self.at_both_ends(Condition::Lt, a, b)),
                    (Condition::Lt, false) => Some(self.at_both_ends(Condition::Le, b, a)),
                    (Condition::Eq, false) => {
                        let (below, above) =
                            (self.at_both_ends(Condition::Lt, a, b), self.at_both_ends(Condition::Lt, b, a));
                        Some(self.builder.binary(Binary::Or, below, above))
                    }
                    // Only index checks compare without sign, so the right side is a length.
                    (Condition::Below, true) if self.shapes.is_uniform(right) => Some(self.fits(a, b.first)),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
