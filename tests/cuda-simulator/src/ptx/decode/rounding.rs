//! Arithmetic in the rounding modes that the host does not use, done in software.

use rustc_apfloat::ieee::{Double, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::ptx::types::Value;

/// An index into this travels as a const parameter, since ops are plain functions.
const MODES: [Round; 3] = [Round::TowardZero, Round::TowardNegative, Round::TowardPositive];

/// [`typed`] for the modifier `rz`, `rm` or `rp`, whose mode is `MODE` in the body.
macro_rules! directed {
    ($modifier:expr, $($rest:tt)*) => {
        match $modifier {
            "rz" => { const MODE: usize = 0; typed!($($rest)*) }
            "rm" => { const MODE: usize = 1; typed!($($rest)*) }
            _ => { const MODE: usize = 2; typed!($($rest)*) }
        }
    };
}

pub(super) use directed;

pub trait Directed: Value {
    type Soft: Float + FloatConvert<Quad>;

    fn soft(self) -> Self::Soft {
        Self::Soft::from_bits(self.slot().into())
    }

    fn hard(soft: Self::Soft) -> Self {
        Self::read(soft.to_bits() as u64)
    }

    fn sum(self, other: Self, mode: usize) -> Self {
        Self::hard(self.soft().add_r(other.soft(), MODES[mode]).value)
    }

    fn product(self, other: Self, mode: usize) -> Self {
        Self::hard(self.soft().mul_r(other.soft(), MODES[mode]).value)
    }

    fn quotient(self, other: Self, mode: usize) -> Self {
        Self::hard(self.soft().div_r(other.soft(), MODES[mode]).value)
    }

    fn fused(self, factor: Self, addend: Self, mode: usize) -> Self {
        Self::hard(self.soft().mul_add_r(factor.soft(), addend.soft(), MODES[mode]).value)
    }

    fn from_integer(value: i128, mode: usize) -> Self {
        Self::hard(Self::Soft::from_i128_r(value, MODES[mode]).value)
    }

    /// Corrects the nearest root, whose square is exact in quadruple precision.
    fn root(self, nearest: Self, mode: usize) -> Self {
        let widen = |value: Self| -> Quad { value.soft().convert(&mut false).value };
        let square = (widen(nearest) * widen(nearest)).value;
        match MODES[mode] {
            Round::TowardPositive if square < widen(self) => Self::hard(nearest.soft().next_up().value),
            Round::TowardZero | Round::TowardNegative if square > widen(self) => {
                Self::hard(nearest.soft().next_down().value)
            }
            _ => nearest,
        }
    }
}

impl Directed for f32 {
    type Soft = Single;
}

impl Directed for f64 {
    type Soft = Double;
}

pub fn narrow(value: f64, mode: usize) -> f32 {
    f32::hard(value.soft().convert_r(MODES[mode], &mut false).value)
}
