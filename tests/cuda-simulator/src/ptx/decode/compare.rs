//! Comparisons and selections.

use super::floats::flush;
use super::*;
use Type::{F32, Pred, S32, U32};

const RELATIONS: [&str; 18] = [
    "eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs", "equ", "neu", "ltu", "leu", "gtu", "geu", "num", "nan",
];

impl Instruction<'_, '_, '_> {
    pub(super) fn set_predicate(&mut self) -> Parsed {
        let ty = self.ty()?;
        let (compare, sources, combine) = self.comparison(ty)?;
        let (first, second) = match self.operands[0] {
            Operand::Pair(first, second) => (Operand::Name(first, 0), Operand::Name(second, 0)),
            _ if combine.is_none() => return self.finish(compare, Pred, &sources),
            Operand::Name(first, offset) => (Operand::Name(first, offset), Operand::Name("_", 0)),
            _ => return Err("arguments mismatch: expected a predicate".into()),
        };
        let (combine, other) = combine.unwrap_or((COPY, 0));
        let holds = self.body.step(compare, &sources);
        let fails = self.body.step(|a, _, _| !a, &[holds]);
        let results = [holds, fails].map(|outcome| self.body.step(combine, &[outcome, other]));
        for (operand, result) in [first, second].iter().zip(results) {
            let to = self.body.destination_or_sink(operand, Pred)?;
            self.body.compute(COPY, to, &[result]);
        }
        Ok(())
    }

    pub(super) fn set(&mut self) -> Parsed {
        let (result, ty) = (self.ty()?, self.ty()?);
        let (compare, sources, combine) = self.comparison(ty)?;
        let holds = self.body.step(compare, &sources);
        let holds = combine.map_or(holds, |(combine, other)| self.body.step(combine, &[holds, other]));
        let spell = match result {
            F32 => typed!(result, [F32 f32], |holds: bool| f32::from(holds)),
            _ => typed!(result, [U32 u32, S32 i32], |holds: bool| -i32::from(holds)),
        };
        self.finish(spell?, result, &[holds])
    }

    /// The comparison, its sources, and the logic that then combines it with a predicate.
    #[allow(clippy::type_complexity)]
    fn comparison(&mut self, ty: Type) -> Parsed<(Compute, Vec<Slot>, Option<(Compute, Slot)>)> {
        let compare = relation(self.required(&RELATIONS)?, ty)?;
        let combine = self.one_of(&["and", "or", "xor"]).map(|logic| -> Compute {
            match logic {
                "and" => |a, b, _| a & b,
                "or" => |a, b, _| a | b,
                _ => |a, b, _| a ^ b,
            }
        });
        let mut sources = self.sources(&[ty, ty, Pred][..2 + usize::from(combine.is_some())])?;
        let other = sources.split_off(2).pop();
        if ty == F32 && self.flag("ftz") {
            let flush = flush(F32)?;
            sources.iter_mut().for_each(|source| *source = self.body.step(flush, &[*source]));
        }
        Ok((compare, sources, combine.zip(other)))
    }

    pub(super) fn select(&mut self) -> Parsed {
        let ty = Some(self.ty()?).filter(|ty| ty.bytes() >= 2).ok_or("unexpected type")?;
        let selector = if self.name == "selp" { Pred } else { self.ty()? };
        let compute = match selector {
            Pred if self.name == "selp" => typed!(selector, [Pred bool], |a: u64, b: u64, c| if c { a } else { b }),
            S32 => typed!(selector, [S32 i32], |a: u64, b: u64, c| if c >= 0 { a } else { b }),
            _ => typed!(selector, [F32 f32], |a: u64, b: u64, c| if c >= 0.0 { a } else { b }),
        };
        self.simple(compute?, ty, &[ty, ty, selector])
    }

    pub(super) fn classify(&mut self) -> Parsed {
        let ty = self.ty()?;
        let compute = match self.required(&["finite", "infinite", "number", "notanumber", "normal", "subnormal"])? {
            "finite" => typed!(ty, Floats, |a| a.is_finite()),
            "infinite" => typed!(ty, Floats, |a| a.is_infinite()),
            "number" => typed!(ty, Floats, |a| !a.is_nan()),
            "notanumber" => typed!(ty, Floats, |a| a.is_nan()),
            // The ISA counts the zeros as normal.
            "normal" => typed!(ty, Floats, |a| a.is_normal() || a == 0.0),
            _ => typed!(ty, Floats, |a| a.is_subnormal()),
        };
        self.simple(compute?, Pred, &[ty])
    }
}

/// With a NaN, the relations that end in `u` hold and the others do not, not even `ne`.
fn relation(name: &str, ty: Type) -> Parsed<Compute> {
    macro_rules! numbers {
        ($($closure:tt)*) => {
            typed!(ty, [U16 u16, U32 u32, U64 u64, S16 i16, S32 i32, S64 i64, F32 f32, F64 f64], $($closure)*)
        };
    }
    let is_unsigned = matches!(ty, Type::U16 | U32 | Type::U64);
    match name {
        "eq" if ty.is_bits() => typed!(ty, [B16 u16, B32 u32, B64 u64], |a, b| a == b),
        "ne" if ty.is_bits() => typed!(ty, [B16 u16, B32 u32, B64 u64], |a, b| a != b),
        "eq" => numbers!(|a, b| a == b),
        "ne" => numbers!(|a, b| a.partial_cmp(&b).is_some_and(|order| order.is_ne())),
        "lo" | "ls" | "hi" | "hs" if !is_unsigned => Err(format!("unexpected type {ty:?}")),
        "lt" | "lo" => numbers!(|a, b| a < b),
        "le" | "ls" => numbers!(|a, b| a <= b),
        "gt" | "hi" => numbers!(|a, b| a > b),
        "ge" | "hs" => numbers!(|a, b| a >= b),
        "equ" => typed!(ty, Floats, |a, b| a.partial_cmp(&b).is_none_or(|order| order.is_eq())),
        "neu" => typed!(ty, Floats, |a, b| a != b),
        "ltu" => typed!(ty, Floats, |a, b| a.partial_cmp(&b).is_none_or(|order| order.is_lt())),
        "leu" => typed!(ty, Floats, |a, b| a.partial_cmp(&b).is_none_or(|order| order.is_le())),
        "gtu" => typed!(ty, Floats, |a, b| a.partial_cmp(&b).is_none_or(|order| order.is_gt())),
        "geu" => typed!(ty, Floats, |a, b| a.partial_cmp(&b).is_none_or(|order| order.is_ge())),
        "num" => typed!(ty, Floats, |a, b| a.partial_cmp(&b).is_some()),
        _ => typed!(ty, Floats, |a, b| a.partial_cmp(&b).is_none()),
    }
}
