//! Longs that are affine across a group, as the offsets into a `MemorySegment` are. One scalar test then checks them.

use super::{MIN_PAGE_BITS, Strided, Vectorizer};
use crate::analysis::constant_step;
use crate::ir::{Binary, Condition, Op, Scalar, Value};

impl Vectorizer<'_> {
    /// For a long that is not uniform. Its lanes wrap as longs do.
    pub(super) fn strided_long(&mut self, value: Value, steps: &mut u32) -> Option<Strided> {
        match self.source.parts(value) {
            (Op::Convert, &[int]) => {
                let strided = self.strided_within(int, steps)?;
                let (_, holds) = self.last_lane(strided);
                Some(Strided { first: self.builder.convert(Scalar::I64, strided.first), stride: strided.stride, holds })
            }
            (Op::Binary(op), &[left, right]) => {
                let (a, b) = (self.strided_within(left, steps)?, self.strided_within(right, steps)?);
                let constant = self.source.integer_of(right).and_then(|constant| i32::try_from(constant).ok());
                match (constant_step(op, Scalar::I64, [a.stride, b.stride], constant.map(i64::from)), op) {
                    (Some(stride), _) => {
                        let first = self.builder.binary(op, a.first, b.first);
                        Some(Strided { first, stride, holds: self.builder.and(a.holds, b.holds) })
                    }
                    (None, Binary::Ushr) if constant? >= MIN_PAGE_BITS => {
                        let (last, is_unbroken) = self.last_lane(a);
                        let [first, last] = [a.first, last].map(|end| self.builder.binary(op, end, b.first));
                        let is_same = self.builder.compare(Condition::Eq, first, last);
                        Some(Strided { first, stride: 0, holds: self.builder.and(is_unbroken, is_same) })
                    }
                    (None, Binary::Shr) => self.shifted(a, constant?),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// A strided int or long, shifted right by bits in which its lanes agree.
    pub(super) fn shifted(&mut self, strided: Strided, count: i32) -> Option<Strided> {
        let unit = 2i32.checked_pow(count as u32).filter(|unit| strided.stride % unit == 0)?;
        let (_, holds) = self.last_lane(strided);
        Some(Strided {
            first: self.builder.binary_with(Binary::Shr, strided.first, count.into()),
            stride: strided.stride / unit,
            holds,
        })
    }
}
