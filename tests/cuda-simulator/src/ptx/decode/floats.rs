//! Floating-point arithmetic.
//!
//! The `.approx` forms give the host's result, which is within their error bounds but is not a card's.

use super::rounding::{Directed, directed};
use super::*;

pub const ROUNDINGS: [&str; 4] = ["rn", "rz", "rm", "rp"];

/// Subnormals become zeros of the same sign.
pub fn flush(ty: Type) -> Parsed<Compute> {
    typed!(ty, Floats, |a| if a.is_subnormal() { T::copysign(0.0, a) } else { a })
}

/// To between 0 and 1, with NaN as 0.
pub fn saturate(ty: Type) -> Parsed<Compute> {
    typed!(ty, Floats, |a| if a > 0.0 { a.min(1.0) } else { 0.0 })
}

impl Instruction<'_, '_, '_> {
    pub(super) fn float(&mut self) -> Parsed {
        let (name, ty) = (self.name, self.ty()?);
        let is_single = ty == Type::F32;
        let arity = match name {
            "fma" | "mad" => 3,
            "add" | "sub" | "mul" | "div" | "min" | "max" => 2,
            _ => 1,
        };
        let flushes = (is_single || self.modifiers.contains(&"approx")) && self.flag("ftz");
        let saturates = is_single && matches!(self.name, "add" | "sub" | "mul" | "fma" | "mad") && self.flag("sat");
        let rounding = match name {
            "abs" | "neg" | "min" | "max" => None,
            "add" | "sub" | "mul" => self.one_of(&ROUNDINGS),
            "rsqrt" => self.required(&["approx"]).map(|_| None)?,
            "sin" | "cos" | "lg2" | "ex2" if is_single => self.required(&["approx"]).map(|_| None)?,
            "div" if is_single && self.one_of(&["approx", "full"]).is_some() => None,
            "sqrt" if is_single && self.flag("approx") => None,
            "rcp" if (is_single || flushes) && self.flag("approx") => None,
            "fma" | "mad" | "div" | "sqrt" | "rcp" => Some(self.required(&ROUNDINGS)?),
            _ => return Err(format!("unexpected type {ty:?}")),
        };
        let mut compute = match rounding {
            None | Some("rn") => nearest(self.name, ty),
            Some(modifier) => rounded(self.name, ty, modifier),
        }?;
        let mut sources = self.sources(&[ty; 3][..arity])?;
        if flushes {
            let flush = flush(ty)?;
            sources.iter_mut().for_each(|source| *source = self.body.step(flush, &[*source]));
            (sources, compute) = (vec![self.body.step(compute, &sources)], flush);
        }
        if saturates {
            (sources, compute) = (vec![self.body.step(compute, &sources)], saturate(ty)?);
        }
        self.finish(compute, ty, &sources)
    }

    /// The sign comes from the first operand, unlike in C.
    pub(super) fn copy_sign(&mut self) -> Parsed {
        let ty = self.ty()?;
        self.simple(typed!(ty, Floats, |sign, magnitude| magnitude.copysign(sign).to_bits())?, ty, &[ty, ty])
    }
}

fn nearest(name: &str, ty: Type) -> Parsed<Compute> {
    match name {
        "add" => typed!(ty, Floats, |a, b| a + b),
        "sub" => typed!(ty, Floats, |a, b| a - b),
        "mul" => typed!(ty, Floats, |a, b| a * b),
        "div" => typed!(ty, Floats, |a, b| a / b),
        "fma" | "mad" => typed!(ty, Floats, |a, b, c| a.mul_add(b, c)),
        "sqrt" => typed!(ty, Floats, |a| a.sqrt()),
        "rcp" => typed!(ty, Floats, |a| a.recip()),
        "rsqrt" => typed!(ty, Floats, |a| a.sqrt().recip()),
        "sin" => typed!(ty, Floats, |a| a.sin()),
        "cos" => typed!(ty, Floats, |a| a.cos()),
        "lg2" => typed!(ty, Floats, |a| a.log2()),
        "ex2" => typed!(ty, Floats, |a| a.exp2()),
        "neg" => typed!(ty, Floats, |a| -a),
        "abs" => typed!(ty, Floats, |a| if a.is_nan() { a } else { a.abs() }),
        // A NaN loses to a number, and -0.0 is below 0.0.
        "min" => typed!(ty, Floats, |a, b| if b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_le() { a } else { b }),
        _ => typed!(ty, Floats, |a, b| if b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_ge() { a } else { b }),
    }
}

fn rounded(name: &str, ty: Type, modifier: &str) -> Parsed<Compute> {
    match name {
        "add" => directed!(modifier, ty, Floats, |a, b| a.sum(b, MODE)),
        "sub" => directed!(modifier, ty, Floats, |a, b| a.sum(-b, MODE)),
        "mul" => directed!(modifier, ty, Floats, |a, b| a.product(b, MODE)),
        "div" => directed!(modifier, ty, Floats, |a, b| a.quotient(b, MODE)),
        "rcp" => directed!(modifier, ty, Floats, |a| T::quotient(1.0, a, MODE)),
        "sqrt" => directed!(modifier, ty, Floats, |a| a.root(a.sqrt(), MODE)),
        _ => directed!(modifier, ty, Floats, |a, b, c| a.fused(b, c, MODE)),
    }
}
