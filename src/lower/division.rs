//! Integer division, which never traps whatever idle lanes hold, and which no vector unit has.

use crate::ir::{Binary, Builder, Condition, Function, Op, Scalar, Type, Unary, Value};

/// More than the rounding errors of a quotient that is reckoned in doubles through a reciprocal.
const MARGIN: f64 = 1.0 / (1u64 << 50) as f64;

/// Dividing by -1 is negating, and dividing by 0 gives some value. `converts_longs` says whether vectors of longs and
/// of doubles turn into each other in one instruction.
pub fn divide(builder: &mut Builder, a: Value, b: Value, converts_longs: bool) -> Value {
    let ty = builder.ty(a);
    match builder.function.integer_of(b) {
        Some(divisor @ 3..) if ty == Type::vector(Scalar::I64) && divisor.count_ones() > 1 => {
            return longs_by_constant(builder, a, divisor as u64);
        }
        Some(divisor) if divisor != 0 && divisor != -1 => return builder.binary(Binary::Div, a, b),
        _ => {}
    }
    // What all lanes share is prepared once.
    let shared = unsplat(builder.function, b);
    let (zero, one) = (builder.number(ty, 0), builder.number(builder.ty(shared), 1));
    let successor = builder.binary(Binary::Add, shared, one);
    let is_special = builder.compare_with(Condition::Below, successor, 2);
    let divisor = builder.select(is_special, one, shared);
    let quotient = match (ty.is_vector, ty.scalar) {
        (true, Scalar::I32) => ints_by_doubles(builder, a, divisor),
        (true, _) if converts_longs => longs_by_doubles(builder, a, divisor),
        (true, _) => {
            let divisor = builder.splat(divisor);
            builder.binary(Binary::Div, a, divisor)
        }
        (false, _) => builder.binary(Binary::Div, a, divisor),
    };
    let negated = builder.binary(Binary::Sub, zero, a);
    builder.select(is_special, negated, quotient)
}

/// The scalar of a splat, or any other value as it is.
pub fn unsplat(function: &Function, value: Value) -> Value {
    if let (Op::Splat, &[scalar]) = function.parts(value) { scalar } else { value }
}

/// A vector of `scale / divisor`.
fn reciprocal(builder: &mut Builder, scale: f64, divisor: Value) -> Value {
    let divisor = builder.convert(Scalar::F64, divisor);
    let scale = builder.function.constant(builder.ty(divisor), scale.to_bits());
    let reciprocal = builder.binary(Binary::Div, scale, divisor);
    builder.splat(reciprocal)
}

/// The product of integers and doubles, rounded towards zero.
fn scaled(builder: &mut Builder, integers: Value, factors: Value) -> Value {
    let doubles = builder.convert(Scalar::F64, integers);
    let product = builder.binary(Binary::Mul, doubles, factors);
    builder.convert(builder.ty(integers).scalar, product)
}

/// A quotient of ints that is not whole is further than 2^-32 of itself from the next that is. So one that errs a
/// little upwards has the right whole part.
fn ints_by_doubles(builder: &mut Builder, a: Value, divisor: Value) -> Value {
    let factors = reciprocal(builder, 1.0 + MARGIN, divisor);
    // For the least int over 1 the product lies just beyond that int, and is rounded to it.
    scaled(builder, a, factors)
}

/// Two estimates that err downwards, the second from what the first leaves, fall short by at most one.
fn longs_by_doubles(builder: &mut Builder, a: Value, divisor: Value) -> Value {
    let (factors, divisor) = (reciprocal(builder, 1.0 - MARGIN, divisor), builder.splat(divisor));
    let (mut quotient, mut rest) = (builder.number(builder.ty(a), 0), a);
    for _ in 0..2 {
        let estimate = scaled(builder, rest, factors);
        let taken = builder.binary(Binary::Mul, estimate, divisor);
        (quotient, rest) = (builder.binary(Binary::Add, quotient, estimate), builder.binary(Binary::Sub, rest, taken));
    }
    let [rest, size] = [rest, divisor].map(|long| builder.unary(Unary::Abs, long));
    let (is_enough, signs) = (builder.compare(Condition::Below, rest, size), builder.binary(Binary::Xor, a, divisor));
    let unit = builder.chain(signs, &[(Binary::Shr, 63), (Binary::Or, 1)]);
    let more = builder.binary(Binary::Add, quotient, unit);
    builder.select(is_enough, quotient, more)
}

/// After Granlund and Montgomery, "Division by Invariant Integers using Multiplication" (1994), on the magnitude. The
/// divisor is no power of two.
fn longs_by_constant(builder: &mut Builder, a: Value, divisor: u64) -> Value {
    let shift = divisor.ilog2();
    let factor = (1u128 << (64 + shift)).div_ceil(divisor.into()) as u64;
    let magnitude = builder.unary(Unary::Abs, a);
    let product = high_product(builder, magnitude, factor);
    let quotient = builder.binary_with(Binary::Ushr, product, shift.into());
    let (is_negative, zero) = (builder.compare_with(Condition::Lt, a, 0), builder.number(builder.ty(a), 0));
    let negated = builder.binary(Binary::Sub, zero, quotient);
    builder.select(is_negative, negated, quotient)
}

/// The upper half of an unsigned product, from the products of 32-bit halves that vector units have.
fn high_product(builder: &mut Builder, a: Value, factor: u64) -> Value {
    let halves = |builder: &mut Builder, long| {
        (builder.binary_with(Binary::Ushr, long, 32), builder.binary_with(Binary::And, long, u32::MAX.into()))
    };
    let times_plus = |builder: &mut Builder, half, by: u64, addend| {
        let product = builder.binary_with(Binary::Mul, half, by as i64);
        builder.binary(Binary::Add, product, addend)
    };
    let ((high, low), (upper, lower)) = (halves(builder, a), (factor >> 32, factor & u64::from(u32::MAX)));
    let lowest = builder.binary_with(Binary::Mul, low, lower as i64);
    let carry = halves(builder, lowest).0;
    let first = times_plus(builder, high, lower, carry);
    let (first_carry, first) = halves(builder, first);
    let second = times_plus(builder, low, upper, first);
    let (second_carry, top) = (halves(builder, second).0, times_plus(builder, high, upper, first_carry));
    builder.binary(Binary::Add, top, second_carry)
}
