//! Instructions to ops, with a file for each family. An instruction must use up all its modifiers.

/// The function that computes `$body` for the type `$ty`, which must be one of those listed. In the body, `T` is the
/// Rust type, and the operands have it unless they name another.
macro_rules! typed {
    ($ty:expr, Integers, $($rest:tt)*) => {
        typed!($ty, [U16 u16, U32 u32, U64 u64, S16 i16, S32 i32, S64 i64], $($rest)*)
    };
    ($ty:expr, Signed, $($rest:tt)*) => { typed!($ty, [S16 i16, S32 i32, S64 i64], $($rest)*) };
    ($ty:expr, Words, $($rest:tt)*) => { typed!($ty, [U32 u32, U64 u64, S32 i32, S64 i64], $($rest)*) };
    ($ty:expr, BitWords, $($rest:tt)*) => { typed!($ty, [B32 u32, B64 u64], $($rest)*) };
    ($ty:expr, Floats, $($rest:tt)*) => { typed!($ty, [F32 f32, F64 f64], $($rest)*) };
    ($ty:expr, [$($name:ident $rust:ty),*], $($closure:tt)*) => {
        typed!(@each $ty, [$($name $rust),*], ($($closure)*))
    };
    (@each $ty:expr, [$($name:ident $rust:ty),*], $closure:tt) => {
        match $ty {
            $(Type::$name => {
                #[allow(dead_code)]
                type T = $rust;
                Ok::<Compute, String>(typed!(@one $closure))
            })*
            other => Err(format!("unexpected type {other:?}")),
        }
    };
    (@one (|$($operand:ident $(: $own:ty)?),*| $body:expr)) => {
        |a, b, c| {
            let mut slots = [a, b, c].into_iter();
            $(let $operand = <typed!(@type $($own)?) as Value>::read(slots.next().unwrap_or(0));)*
            Value::slot($body)
        }
    };
    (@type) => { T };
    (@type $own:ty) => { $own };
}

mod bits;
mod compare;
mod control;
mod convert;
mod floats;
mod integers;
mod memory;
mod rounding;

use super::Parsed;
use super::body::Body;
use super::operands::Operand;
use super::program::{Compute, Slot};
use super::types::{Type, Value};

struct Instruction<'i, 'p, 't> {
    body: &'i mut Body<'p, 't>,
    name: &'t str,
    /// Those that no one has taken yet.
    modifiers: Vec<&'t str>,
    operands: &'i [Operand<'t>],
}

pub fn instruction<'t>(body: &mut Body<'_, 't>, opcode: &'t str, operands: &[Operand<'t>]) -> Parsed {
    let mut parts = opcode.split('.');
    let name = parts.next().unwrap_or_default();
    let mut it = Instruction { body, name, modifiers: parts.collect(), operands };
    let is_float = matches!(it.modifiers.last(), Some(&("f32" | "f64")));
    match name {
        "add" | "sub" | "mul" | "mad" | "div" | "abs" | "neg" | "min" | "max" if is_float => it.float(),
        "fma" | "sqrt" | "rcp" | "rsqrt" | "sin" | "cos" | "lg2" | "ex2" => it.float(),
        "copysign" => it.copy_sign(),
        "add" | "sub" | "addc" | "subc" => it.add_or_subtract(),
        "dp4a" => it.dot_product(),
        "mul" | "mad" | "madc" | "mul24" | "mad24" => it.multiply(),
        "div" | "rem" | "abs" | "neg" | "min" | "max" | "sad" => it.integer(),
        "and" | "or" | "xor" | "not" | "cnot" | "shl" | "shr" | "popc" | "clz" | "brev" | "bfind" | "bfe" => it.bits(),
        "bfi" => it.insert_field(),
        "shf" => it.funnel_shift(),
        "prmt" => it.permute(),
        "lop3" => it.look_up_logic(),
        "setp" => it.set_predicate(),
        "set" => it.set(),
        "selp" | "slct" => it.select(),
        "testp" => it.classify(),
        "cvt" => it.convert(),
        "mov" => it.mov(),
        "cvta" => it.convert_address(),
        "isspacep" => it.test_space(),
        "ld" | "ldu" | "st" => it.load_or_store(),
        "atom" | "red" => it.atomic(),
        "bra" | "brx" => it.branch(),
        "call" => it.call(),
        "bar" | "barrier" => it.barrier(),
        "shfl" => it.shuffle(),
        "ret" | "exit" | "trap" | "membar" | "fence" => it.without_operands(),
        _ => Err("unknown instruction".into()),
    }?;
    it.modifiers.first().map_or(Ok(()), |modifier| Err(format!("unexpected modifier '.{modifier}'")))
}

impl<'i, 't> Instruction<'i, '_, 't> {
    /// Takes the first modifier that is among these.
    fn one_of(&mut self, choices: &[&str]) -> Option<&'t str> {
        let position = self.modifiers.iter().position(|modifier| choices.contains(modifier))?;
        Some(self.modifiers.remove(position))
    }

    fn required(&mut self, choices: &[&str]) -> Parsed<&'t str> {
        self.one_of(choices).ok_or_else(|| format!("one of the modifiers {choices:?} is required"))
    }

    fn flag(&mut self, modifier: &str) -> bool {
        self.one_of(&[modifier]).is_some()
    }

    /// Takes the first modifier that is a type.
    fn ty(&mut self) -> Parsed<Type> {
        let found = self.modifiers.iter().enumerate().find_map(|(position, it)| Some((position, Type::named(it)?)));
        let (position, ty) = found.ok_or("a known type is required")?;
        self.modifiers.remove(position);
        Ok(ty)
    }

    fn exactly<const COUNT: usize>(&self) -> Parsed<&'i [Operand<'t>; COUNT]> {
        self.operands.try_into().map_err(|_| format!("arguments mismatch: expected {COUNT}"))
    }

    /// The slots of all operands but the first, which must have these types.
    fn sources(&mut self, types: &[Type]) -> Parsed<Vec<Slot>> {
        if self.operands.len() != types.len() + 1 {
            return Err(format!("arguments mismatch: expected {}", types.len() + 1));
        }
        self.operands[1..].iter().zip(types).map(|(operand, &ty)| self.body.source(operand, ty)).collect()
    }

    /// Computes into the first operand.
    fn finish(&mut self, compute: Compute, ty: Type, sources: &[Slot]) -> Parsed {
        let to = self.body.destination(&self.operands[0], ty)?;
        self.body.compute(compute, to, sources);
        Ok(())
    }

    /// An instruction that is one op.
    fn simple(&mut self, compute: Compute, result: Type, sources: &[Type]) -> Parsed {
        let sources = self.sources(sources)?;
        self.finish(compute, result, &sources)
    }
}

const COPY: Compute = |a, _, _| a;
