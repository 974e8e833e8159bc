//! PTX's fundamental types, and which may stand for which.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Pred,
    B8,
    B16,
    B32,
    B64,
    U8,
    U16,
    U32,
    U64,
    S8,
    S16,
    S32,
    S64,
    F32,
    F64,
}

use Type::*;

impl Type {
    pub fn named(name: &str) -> Option<Type> {
        const NAMES: [&str; 15] =
            ["pred", "b8", "b16", "b32", "b64", "u8", "u16", "u32", "u64", "s8", "s16", "s32", "s64", "f32", "f64"];
        const TYPES: [Type; 15] = [Pred, B8, B16, B32, B64, U8, U16, U32, U64, S8, S16, S32, S64, F32, F64];
        NAMES.iter().position(|&known| known == name).map(|position| TYPES[position])
    }

    /// A predicate has none.
    pub fn bytes(self) -> usize {
        match self {
            Pred => 0,
            B8 | U8 | S8 => 1,
            B16 | U16 | S16 => 2,
            B32 | U32 | S32 | F32 => 4,
            B64 | U64 | S64 | F64 => 8,
        }
    }

    pub fn is_bits(self) -> bool {
        matches!(self, B8 | B16 | B32 | B64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, S8 | S16 | S32 | S64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, F32 | F64)
    }

    pub fn is_integer(self) -> bool {
        self.is_signed() || matches!(self, U8 | U16 | U32 | U64)
    }

    /// Whether an instruction of this type takes such a register.
    pub fn takes(self, register: Type) -> bool {
        self.bytes() == register.bytes() && self.takes_wider(register)
    }

    /// The same for `ld`, `st` and `cvt`, whose registers may be wider than their type.
    pub fn takes_wider(self, register: Type) -> bool {
        let kinds_agree = self.is_bits() || register.is_bits() || self.is_integer() && register.is_integer();
        self == register || self != Pred && register.bytes() >= self.bytes() && kinds_agree
    }
}

/// A Rust type as it is kept in a slot.
pub trait Value: Copy {
    fn read(slot: u64) -> Self;
    /// Integers are extended by their sign, as a wider destination of `cvt` needs.
    fn slot(self) -> u64;
}

macro_rules! integer_values {
    ($($ty:ty),*) => {$(
        impl Value for $ty {
            fn read(slot: u64) -> $ty {
                slot as $ty
            }

            fn slot(self) -> u64 {
                self as u64
            }
        }
    )*};
}

integer_values!(u8, u16, u32, u64, i8, i16, i32, i64);

impl Value for bool {
    fn read(slot: u64) -> bool {
        slot & 1 == 1
    }

    fn slot(self) -> u64 {
        self.into()
    }
}

impl Value for f32 {
    fn read(slot: u64) -> f32 {
        f32::from_bits(slot as u32)
    }

    /// The ISA leaves open which NaN single-precision arithmetic gives, so no payload survives it.
    fn slot(self) -> u64 {
        if self.is_nan() { 0x7FFF_FFFF } else { self.to_bits().into() }
    }
}

impl Value for f64 {
    fn read(slot: u64) -> f64 {
        f64::from_bits(slot)
    }

    fn slot(self) -> u64 {
        self.to_bits()
    }
}
