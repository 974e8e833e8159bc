//! `cvt`.

use rustc_apfloat::ieee::{Half, Single};
use rustc_apfloat::{Float, FloatConvert};

use super::floats::{ROUNDINGS, flush, saturate};
use super::rounding::{Directed, directed, narrow};
use super::*;
use Type::{F32, F64};

const INTEGER_ROUNDINGS: [&str; 4] = ["rni", "rzi", "rmi", "rpi"];

macro_rules! any_integer {
    ($ty:expr, $($closure:tt)*) => {
        typed!($ty, [U8 u8, U16 u16, U32 u32, U64 u64, S8 i8, S16 i16, S32 i32, S64 i64], $($closure)*)
    };
}

impl Instruction<'_, '_, '_> {
    pub(super) fn convert(&mut self) -> Parsed {
        match self.modifiers[..] {
            ["f32", "f16"] => return self.convert_half(from_half, F32, Type::B16),
            ["rn", "f16", "f32"] => return self.convert_half(to_half, Type::B16, F32),
            _ => {}
        }
        let (to, from, [destination, source]) = (self.ty()?, self.ty()?, self.exactly()?);
        let (flushes, saturates) = ((to == F32 || from == F32) && self.flag("ftz"), self.flag("sat"));
        let mut steps = Vec::new();
        if flushes && from == F32 {
            steps.push(flush(F32)?);
        }
        match (from.is_float(), to.is_float()) {
            (false, false) => steps.extend(between_integers(to, from, saturates)?),
            (false, true) => steps.extend(to_float(to, from, self.required(&ROUNDINGS)?)?),
            (true, false) => steps.extend(to_integer(to, from, self.required(&INTEGER_ROUNDINGS)?)?),
            _ if to == from => steps.push(self.one_of(&INTEGER_ROUNDINGS).map_or(Ok(COPY), |it| to_whole(to, it))?),
            _ if to == F64 => steps.push(typed!(from, [F32 f32], |a| f64::from(a))?),
            _ => steps.push(match self.required(&ROUNDINGS)? {
                "rn" => typed!(from, [F64 f64], |a| a as f32),
                modifier => directed!(modifier, from, [F64 f64], |a| narrow(a, MODE)),
            }?),
        }
        if flushes && to == F32 {
            steps.push(flush(F32)?);
        }
        if saturates && to.is_float() {
            steps.push(saturate(to)?);
        }
        let source = self.body.special(source, from).map_or_else(|| self.body.wide_source(source, from), Ok)?;
        let (destination, last) = (self.body.wide_destination(destination, to)?, steps.pop().unwrap_or(COPY));
        let value = steps.into_iter().fold(source, |value, step| self.body.step(step, &[value]));
        self.body.compute(last, destination, &[value]);
        Ok(())
    }

    /// A half is kept in an untyped register.
    fn convert_half(&mut self, compute: Compute, to: Type, from: Type) -> Parsed {
        let [destination, source] = self.exactly()?;
        let (source, destination) =
            (self.body.wide_source(source, from)?, self.body.wide_destination(destination, to)?);
        self.modifiers.clear();
        self.body.compute(compute, destination, &[source]);
        Ok(())
    }
}

fn from_half(half: u64, _: u64, _: u64) -> u64 {
    let single: Single = Half::from_bits((half as u16).into()).convert(&mut false).value;
    f32::from_bits(single.to_bits() as u32).slot()
}

/// No payload of a NaN survives.
fn to_half(single: u64, _: u64, _: u64) -> u64 {
    let half: Half = Single::from_bits((single as u32).into()).convert(&mut false).value;
    if half.is_nan() { 0x7FFF } else { half.to_bits() as u64 }
}

/// Extends a value to 64 bits, by its sign if it has one.
fn extend(ty: Type) -> Parsed<Compute> {
    any_integer!(ty, |a| a)
}

fn between_integers(to: Type, from: Type, saturates: bool) -> Parsed<Vec<Compute>> {
    let fits = if from.is_signed() == to.is_signed() {
        to.bytes() >= from.bytes()
    } else {
        to.is_signed() && to.bytes() > from.bytes()
    };
    let (widen, narrow) = (extend(from)?, extend(to)?);
    Ok(match (saturates, fits) {
        (true, true) => return Err("unexpected modifier '.sat'".into()),
        (false, true) => vec![widen],
        (false, false) if to.bytes() <= from.bytes() => vec![narrow],
        (false, false) => vec![widen, narrow],
        _ if from.is_signed() => {
            vec![widen, any_integer!(to, |a: i64| i128::from(a).clamp(T::MIN.into(), T::MAX.into()) as T)?]
        }
        _ => vec![widen, any_integer!(to, |a: u64| i128::from(a).min(T::MAX.into()) as T)?],
    })
}

fn to_float(to: Type, from: Type, rounding: &str) -> Parsed<Vec<Compute>> {
    Ok(match (rounding, to) {
        ("rn", F32) => vec![any_integer!(from, |a| a as f32)?],
        ("rn", _) => vec![any_integer!(from, |a| a as f64)?],
        _ if from.is_signed() => {
            vec![extend(from)?, directed!(rounding, to, Floats, |a: i64| T::from_integer(a.into(), MODE))?]
        }
        _ => vec![extend(from)?, directed!(rounding, to, Floats, |a: u64| T::from_integer(a.into(), MODE))?],
    })
}

/// It always saturates. NaN gives zero if neither type has 64 bits, and otherwise only the highest bit.
fn to_integer(to: Type, from: Type, rounding: &str) -> Parsed<Vec<Compute>> {
    let truncate = match from {
        F32 => any_integer!(to, |a: f32| if a.is_nan() && T::BITS == 64 { T::rotate_right(1, 1) } else { a as T }),
        _ => any_integer!(to, |a: f64| if a.is_nan() { T::rotate_right(1, 1) } else { a as T }),
    }?;
    Ok(if rounding == "rzi" { vec![truncate] } else { vec![to_whole(from, rounding)?, truncate] })
}

fn to_whole(ty: Type, rounding: &str) -> Parsed<Compute> {
    match rounding {
        "rni" => typed!(ty, Floats, |a| a.round_ties_even()),
        "rzi" => typed!(ty, Floats, |a| a.trunc()),
        "rmi" => typed!(ty, Floats, |a| a.floor()),
        _ => typed!(ty, Floats, |a| a.ceil()),
    }
}
