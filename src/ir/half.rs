//! Conversions of binary16 numbers, spelt in 32-bit arithmetic without branches. They fold constants, and serve the
//! machines that have no such instructions.

use super::{Binary, Builder, Condition, Scalar, Value};
use Binary::*;

/// What a float's exponent field has more than a half's, for the same number.
const REBIAS: i64 = (127 - 15) << 23;
/// The digits that a float has more.
const SHIFT: i64 = 13;
const HALF_INFINITY: i64 = 0x7C00;
const FLOAT_INFINITY: i64 = 0x7F80_0000;
const LEAST_NORMAL_HALF: i64 = 0x0400;

impl Builder<'_> {
    /// The equal of [`Op::FromHalf`](super::Op::FromHalf).
    pub fn expand_from_half(&mut self, half: Value) -> Value {
        let magnitude = self.binary_with(And, half, 0x7FFF);
        let aligned = self.binary_with(Shl, magnitude, SHIFT);
        let normal = self.binary_with(Add, aligned, REBIAS);
        let not_finite = self.binary_with(Or, aligned, FLOAT_INFINITY);
        // A subnormal half counts units of 2^-24.
        let units = self.convert(Scalar::F32, magnitude);
        let units_in_one = self.number(self.ty(units), 1 << 24);
        let subnormal = self.binary(Div, units, units_in_one);
        let subnormal = self.bitcast(Scalar::I32, subnormal);

        let finite = self.select_below(magnitude, LEAST_NORMAL_HALF, subnormal, normal);
        let unsigned = self.select_below(magnitude, HALF_INFINITY, finite, not_finite);
        let sign = self.chain(half, &[(And, 0x8000), (Shl, 16)]);
        let bits = self.binary(Or, unsigned, sign);
        self.bitcast(Scalar::F32, bits)
    }

    /// The equal of [`Op::ToHalf`](super::Op::ToHalf).
    pub fn expand_to_half(&mut self, float: Value) -> Value {
        let bits = self.bitcast(Scalar::I32, float);
        let magnitude = self.binary_with(And, bits, 0x7FFF_FFFF);
        // Just under half a unit, and one more if the digits that stay are odd, rounds to even.
        let kept = self.binary_with(Shr, magnitude, SHIFT);
        let odd = self.binary_with(And, kept, 1);
        let raised = self.binary(Add, magnitude, odd);
        let normal = self.chain(raised, &[(Add, (1 << (SHIFT - 1)) - 1 - REBIAS), (Shr, SHIFT), (Min, HALF_INFINITY)]);
        // The last digit of 0.5 is worth 2^-24, so adding that rounds to a subnormal half.
        let (positive, anchor) = (self.bitcast(Scalar::F32, magnitude), 0.5f32.to_bits());
        let addend = self.function.constant(self.ty(float), anchor.into());
        let anchored = self.binary(Add, positive, addend);
        let anchored = self.bitcast(Scalar::I32, anchored);
        let subnormal = self.binary_with(Sub, anchored, anchor.into());
        let quiet_nan = self.chain(kept, &[(And, 0x03FF), (Or, 0x7E00)]);

        let number = self.select_below(magnitude, REBIAS + (LEAST_NORMAL_HALF << SHIFT), subnormal, normal);
        let unsigned = self.select_below(magnitude, FLOAT_INFINITY + 1, number, quiet_nan);
        let sign = self.chain(bits, &[(Shr, 31), (Shl, 15)]);
        self.binary(Or, unsigned, sign)
    }

    fn select_below(&mut self, value: Value, limit: i64, below: Value, otherwise: Value) -> Value {
        let is_below = self.compare_with(Condition::Lt, value, limit);
        self.select(is_below, below, otherwise)
    }
}
