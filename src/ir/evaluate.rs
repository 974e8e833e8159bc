//! The result of an operation on constants, with Java's semantics. Values are bits, padded with zeros.

use std::cmp::Ordering;

use super::{Binary, Condition, Native, Op, Scalar, Unary};

/// `from` is the type of the first operand. `None` leaves the operation to run on the device.
pub fn evaluate(op: Op, from: Scalar, to: Scalar, args: &[u64]) -> Option<u64> {
    let float = |bits| from.float(bits);
    let signed = |bits: u64| if from == Scalar::I32 { i64::from(bits as i32) } else { bits as i64 };
    // For + - * / and sqrt, rounding a double's result to float gives what float arithmetic gives.
    let rounded = |value: f64| if to == Scalar::F32 { (value as f32).to_bits().into() } else { value.to_bits() };
    let order = |a, b| if from.is_float() { float(a).partial_cmp(&float(b)) } else { Some(signed(a).cmp(&signed(b))) };
    let sign = 1 << (from.bits() - 1);
    Some(match (op, args) {
        (Op::Bitcast | Op::Splat, &[a]) => a,
        (Op::Convert | Op::Native(Native::Truncate), &[a]) => match (from.is_float(), to) {
            (true, Scalar::I32) => float(a) as i32 as u64,
            (true, Scalar::I64) => float(a) as i64 as u64,
            (true, _) => rounded(float(a)),
            (false, Scalar::F32) => (signed(a) as f32).to_bits().into(),
            (false, Scalar::F64) => (signed(a) as f64).to_bits(),
            (false, _) => signed(a) as u64,
        },
        (Op::Unary(op), &[a]) => match op {
            Unary::Not => a ^ 1,
            Unary::Neg => a ^ sign,
            Unary::Abs if from.is_float() => a & !sign,
            Unary::Abs => signed(a).unsigned_abs(),
            Unary::Sqrt => rounded(float(a).sqrt()),
            Unary::Floor => rounded(float(a).floor()),
            Unary::Ceil => rounded(float(a).ceil()),
            Unary::Rint => rounded(float(a).round_ties_even()),
            Unary::BitCount => a.count_ones().into(),
            Unary::LeadingZeros => (a.leading_zeros() + from.bits() - 64).into(),
            Unary::TrailingZeros => a.trailing_zeros().min(from.bits()).into(),
        },
        (Op::Binary(op), &[a, b]) if from.is_float() => rounded(match op {
            Binary::Add => float(a) + float(b),
            Binary::Sub => float(a) - float(b),
            Binary::Mul => float(a) * float(b),
            Binary::Div => float(a) / float(b),
            _ => return None,
        }),
        (Op::Binary(op), &[a, b]) => {
            let count = b as u32 % from.bits();
            match op {
                Binary::Add => a.wrapping_add(b),
                Binary::Sub => a.wrapping_sub(b),
                Binary::Mul => a.wrapping_mul(b),
                Binary::Div if b == 0 => 0,
                Binary::Div => signed(a).wrapping_div(signed(b)) as u64,
                Binary::And => a & b,
                Binary::Or => a | b,
                Binary::Xor => a ^ b,
                Binary::Shl => a << count,
                Binary::Shr => (signed(a) >> count) as u64,
                Binary::Ushr => a >> count,
                Binary::Min => signed(a).min(signed(b)) as u64,
                Binary::Max => signed(a).max(signed(b)) as u64,
                Binary::UnsignedMin => a.min(b),
            }
        }
        (Op::Compare(condition), &[a, b]) => u64::from(match condition {
            Condition::Eq => order(a, b).is_some_and(Ordering::is_eq),
            Condition::Lt => order(a, b).is_some_and(Ordering::is_lt),
            Condition::Le => order(a, b).is_some_and(Ordering::is_le),
            Condition::Below => a < b,
            Condition::Unordered => order(a, b).is_none(),
        }),
        (Op::ThreeWay { on_nan }, &[a, b]) => order(a, b).map_or(on_nan, |order| order as i32) as u64,
        (Op::Native(op @ (Native::Min | Native::Max)), &[a, b]) => {
            let is_better = float(a).total_cmp(&float(b)).is_le() == (op == Native::Min);
            if float(b).is_nan() || !float(a).is_nan() && is_better { a } else { b }
        }
        (Op::Native(Native::MulHigh), &[a, b]) => {
            ((i128::from(signed(a)) * i128::from(signed(b))) >> from.bits()) as u64
        }
        (Op::Native(Native::Reciprocal), &[divisor]) => {
            let magnitude = u128::from(signed(divisor).unsigned_abs().max(1));
            let digits = magnitude.next_power_of_two().ilog2().max(1);
            ((1 << (from.bits() - 1 + digits)) / magnitude + 1) as u64
        }
        (Op::Native(Native::Rotate), &[bits, distance]) => (bits as u32).rotate_left(distance as u32).into(),
        (Op::Fma, &[a, b, c]) if from == Scalar::F64 => float(a).mul_add(float(b), float(c)).to_bits(),
        _ => return None,
    })
}
