//! Primitive values.

use super::Kind;

/// A primitive on the operand stack, where the types narrower than `int` are ints.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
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

    /// Bits beyond the kind's own are ignored.
    pub fn from_bits(kind: Kind, bits: u64) -> Number {
        match kind {
            Kind::Boolean => Number::Int(bits as i32 & 1),
            Kind::Byte => Number::Int((bits as i8).into()),
            Kind::Char => Number::Int((bits as u16).into()),
            Kind::Short => Number::Int((bits as i16).into()),
            Kind::Int | Kind::Reference => Number::Int(bits as i32),
            Kind::Long => Number::Long(bits as i64),
            Kind::Float => Number::Float(f32::from_bits(bits as u32)),
            Kind::Double => Number::Double(f64::from_bits(bits)),
        }
    }

    /// Casts an int or a long to another kind of integer. A float or a double must be of the kind already.
    pub fn convert(self, kind: Kind) -> Number {
        Number::from_bits(kind, if let Number::Int(value) = self { value as u64 } else { self.bits() })
    }
}

#[cfg(test)]
mod tests {
    use super::{Kind, Number};

    #[test]
    fn narrow_kinds_are_extended_as_on_the_stack() {
        let kinds = [Kind::Boolean, Kind::Byte, Kind::Char, Kind::Short, Kind::Int];
        let numbers = kinds.map(|kind| Number::from_bits(kind, 0x7_0001_fffe));
        assert_eq!(numbers, [0, -2, 0xfffe, -2, 0x1_fffe].map(Number::Int));
        assert_eq!(Number::Int(-2).convert(Kind::Long), Number::Long(-2));
    }
}
