//! Primitive values and Java's arithmetic on them.

use std::cmp::Ordering;

use super::{Arithmetic, Kind};

/// A primitive on the operand stack, where the types narrower than `int` are ints.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
}

macro_rules! integer {
    ($op:expr, $a:expr, $b:expr, $unsigned:ty) => {
        match $op {
            Arithmetic::Div | Arithmetic::Rem if $b == 0 => return None,
            Arithmetic::Add => $a.wrapping_add($b),
            Arithmetic::Sub => $a.wrapping_sub($b),
            Arithmetic::Mul => $a.wrapping_mul($b),
            Arithmetic::Div => $a.wrapping_div($b),
            Arithmetic::Rem => $a.wrapping_rem($b),
            Arithmetic::Shl => $a.wrapping_shl($b as u32),
            Arithmetic::Shr => $a.wrapping_shr($b as u32),
            Arithmetic::Ushr => ($a as $unsigned).wrapping_shr($b as u32) as _,
            Arithmetic::And => $a & $b,
            Arithmetic::Or => $a | $b,
            Arithmetic::Xor => $a ^ $b,
        }
    };
}

macro_rules! floating {
    ($op:expr, $a:expr, $b:expr) => {
        match $op {
            Arithmetic::Add => $a + $b,
            Arithmetic::Sub => $a - $b,
            Arithmetic::Mul => $a * $b,
            Arithmetic::Div => $a / $b,
            Arithmetic::Rem => $a % $b,
            op => unreachable!("{op:?} on floating-point values"),
        }
    };
}

/// Rust's casts saturate and round exactly as Java's do.
macro_rules! cast {
    ($value:expr, $kind:expr) => {
        match $kind {
            Kind::Boolean => Number::Int($value as i32 & 1),
            Kind::Byte => Number::Int(($value as i32 as i8).into()),
            Kind::Char => Number::Int(($value as i32 as u16).into()),
            Kind::Short => Number::Int(($value as i32 as i16).into()),
            Kind::Int | Kind::Reference => Number::Int($value as i32),
            Kind::Long => Number::Long($value as i64),
            Kind::Float => Number::Float($value as f32),
            Kind::Double => Number::Double($value as f64),
        }
    };
}

impl Number {
    pub fn kind(self) -> Kind {
        match self {
            Number::Int(_) => Kind::Int,
            Number::Long(_) => Kind::Long,
            Number::Float(_) => Kind::Float,
            Number::Double(_) => Kind::Double,
        }
    }

    /// The value's bits, padded with zeros.
    pub fn bits(self) -> u64 {
        match self {
            Number::Int(value) => (value as u32).into(),
            Number::Long(value) => value as u64,
            Number::Float(value) => value.to_bits().into(),
            Number::Double(value) => value.to_bits(),
        }
    }

    pub fn from_bits(kind: Kind, bits: u64) -> Number {
        match kind {
            Kind::Float => Number::Float(f32::from_bits(bits as u32)),
            Kind::Double => Number::Double(f64::from_bits(bits)),
            _ => Number::Long(bits as i64).convert(kind),
        }
    }

    /// Returns `None` for an integer division by zero.
    pub fn apply(self, op: Arithmetic, other: Number) -> Option<Number> {
        Some(match (self, other) {
            (Number::Int(a), Number::Int(b)) => Number::Int(integer!(op, a, b, u32)),
            (Number::Long(a), Number::Long(b)) => Number::Long(integer!(op, a, b, u64)),
            (Number::Long(a), Number::Int(count)) => Number::Long(integer!(op, a, i64::from(count), u64)),
            (Number::Float(a), Number::Float(b)) => Number::Float(floating!(op, a, b)),
            (Number::Double(a), Number::Double(b)) => Number::Double(floating!(op, a, b)),
            operands => unreachable!("{op:?} on {operands:?}"),
        })
    }

    pub fn negate(self) -> Number {
        match self {
            Number::Int(value) => Number::Int(value.wrapping_neg()),
            Number::Long(value) => Number::Long(value.wrapping_neg()),
            Number::Float(value) => Number::Float(-value),
            Number::Double(value) => Number::Double(-value),
        }
    }

    pub fn convert(self, kind: Kind) -> Number {
        match self {
            Number::Int(value) => cast!(i64::from(value), kind),
            Number::Long(value) => cast!(value, kind),
            Number::Float(value) => cast!(value, kind),
            Number::Double(value) => cast!(value, kind),
        }
    }

    /// Returns `None` if either operand is NaN.
    pub fn compare(self, other: Number) -> Option<Ordering> {
        match (self, other) {
            (Number::Int(a), Number::Int(b)) => a.partial_cmp(&b),
            (Number::Long(a), Number::Long(b)) => a.partial_cmp(&b),
            (Number::Float(a), Number::Float(b)) => a.partial_cmp(&b),
            (Number::Double(a), Number::Double(b)) => a.partial_cmp(&b),
            operands => unreachable!("comparing {operands:?}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Arithmetic::*, Number::*, *};

    #[test]
    fn integer_edges_are_javas() {
        assert_eq!(Int(i32::MIN).apply(Div, Int(-1)), Some(Int(i32::MIN)));
        assert_eq!(Long(i64::MIN).apply(Rem, Long(-1)), Some(Long(0)));
        assert_eq!(Int(1).apply(Rem, Int(0)), None);
        assert_eq!(Int(-1).apply(Ushr, Int(-4)), Some(Int(15)));
        assert_eq!(Long(1).apply(Shl, Int(65)), Some(Long(2)));
    }

    #[test]
    fn casts_saturate_before_they_narrow() {
        assert_eq!(Float(f32::NAN).convert(Kind::Long), Long(0));
        assert_eq!(Double(1e30).convert(Kind::Byte), Int(-1));
        assert_eq!(Int(-1).convert(Kind::Char), Int(0xffff));
    }
}
