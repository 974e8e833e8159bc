//! Longs that are affine across a group, as the offsets into a `MemorySegment` are. One scalar test then checks them.

use super::{MIN_PAGE_BITS, Run, Vectorizer};
use crate::analysis::constant_step;
use crate::ir::{Binary, Condition, Op, Scalar, Value};

impl Vectorizer<'_> {
    /// For a long that is not uniform. Its lanes wrap as longs do.
    pub(super) fn long_run(&mut self, value: Value, steps: &mut u32) -> Option<Run> {
        match self.source.parts(value) {
            (Op::Convert, &[int]) => {
                let run = self.run_within(int, steps)?;
                let (_, holds) = self.last_lane(run);
                Some(Run { first: self.builder.convert(Scalar::I64, run.first), stride: run.stride, holds })
            }
            (Op::Binary(op), &[left, right]) => {
                let (a, b) = (self.run_within(left, steps)?, self.run_within(right, steps)?);
                let constant = self.source.integer_of(right).and_then(|constant| i32::try_from(constant).ok());
                match (constant_step(op, Scalar::I64, [a.stride, b.stride], constant.map(i64::from)), op) {
                    (Some(stride), _) => {
                        let first = self.builder.binary(op, a.first, b.first);
                        Some(Run { first, stride, holds: self.builder.and(a.holds, b.holds) })
                    }
                    (None, Binary::Ushr) if constant? >= MIN_PAGE_BITS => {
                        let (last, is_unbroken) = self.last_lane(a);
                        let [first, last] = [a.first, last].map(|end| self.builder.binary(op, end, b.first));
                        let is_same = self.builder.compare(Condition::Eq, first, last);
                        Some(Run { first, stride: 0, holds: self.builder.and(is_unbroken, is_same) })
                    }
                    (None, Binary::Shr) => self.shifted_run(a, constant?),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// A run of ints or longs, shifted right by bits in which its lanes agree.
    pub(super) fn shifted_run(&mut self, run: Run, count: i32) -> Option<Run> {
        let unit = 2i32.checked_pow(count as u32).filter(|unit| run.stride % unit == 0)?;
        let (_, holds) = self.last_lane(run);
        Some(Run {
            first: self.builder.binary_with(Binary::Shr, run.first, count.into()),
            stride: run.stride / unit,
            holds,
        })
    }
}
