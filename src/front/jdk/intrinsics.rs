//! The methods on numbers that are not compiled from their own bytecode: the JDK's natives, those that are one
//! operation, and Sunda's own `Tree`.

use super::maths::is_inexact;
use crate::bytecode::{Kind, Library, Member, Signature, names};
use crate::front::parse::state::Hidden;
use crate::front::{Source, Stop, Translator, scalar};
use crate::ir::{Binary, ObjectOp, Op, Scalar, Unary, Value};

/// An odd step, so that the counter behind `Math.random` takes all 2^64 values: 2^64 over the golden ratio.
const RANDOM_STEP: i64 = 0x9E37_79B9_7F4A_7C15_u64 as i64;

fn operation(class: &str, name: &str) -> Option<Op> {
    Some(match (class.strip_prefix("java/lang/")?, name) {
        ("Math" | "StrictMath", "abs") => Op::Unary(Unary::Abs),
        ("Math" | "StrictMath", "sqrt") => Op::Unary(Unary::Sqrt),
        ("Math" | "StrictMath", "floor") => Op::Unary(Unary::Floor),
        ("Math" | "StrictMath", "ceil") => Op::Unary(Unary::Ceil),
        ("Math" | "StrictMath", "rint") => Op::Unary(Unary::Rint),
        ("Math" | "StrictMath", "min") => Op::Binary(Binary::Min),
        ("Math" | "StrictMath", "max") => Op::Binary(Binary::Max),
        ("Math" | "StrictMath", "fma") => Op::Fma,
        ("Integer" | "Long", "bitCount") => Op::Unary(Unary::BitCount),
        ("Integer" | "Long", "numberOfLeadingZeros") => Op::Unary(Unary::LeadingZeros),
        ("Integer" | "Long", "numberOfTrailingZeros") => Op::Unary(Unary::TrailingZeros),
        ("Float", "floatToRawIntBits" | "intBitsToFloat") => Op::Bitcast,
        ("Double", "doubleToRawLongBits" | "longBitsToDouble") => Op::Bitcast,
        _ => return None,
    })
}

impl Translator<'_> {
    /// Translates a static call, if it is of an intrinsic.
    pub fn intrinsic(&mut self, method: &Member) -> Result<bool, Stop> {
        if let (Some(op), Ok(Signature { parameters, result: Some(result) })) =
            (operation(&method.class, &method.name), Signature::parse(&method.descriptor))
        {
            let mut args: Vec<Value> = parameters.iter().rev().map(|&kind| self.state.pop(kind)).collect();
            args.reverse();
            let ty = if op == Op::Bitcast { scalar(result) } else { scalar(parameters[0]) };
            let value = self.builder.push(op, ty, &args);
            let value = self.builder.convert(scalar(result), value);
            self.state.push(result, value);
            return Ok(true);
        }
        if method.class == names::TREE {
            self.tree_operation(method);
            return Ok(true);
        }
        if let Some(maths) = self.maths.filter(|_| is_inexact(method)) {
            return self.jvm_function(maths, method);
        }
        if method.class != "java/lang/Math" {
            return Ok(false);
        }
        if method.name == "random" {
            let old = self.state.get(Hidden::Random);
            let new = self.builder.binary_with(Binary::Add, old, RANDOM_STEP);
            self.state.set(Hidden::Random, new);
            let drawn = self.builder.push(Op::Object(ObjectOp::Draw), Scalar::I64, &[new]);
            self.effects += 1;
            self.state.push(Kind::Long, drawn);
            return self.call_library(names::RANDOM, "(J)D").map(|()| true);
        }
        match self.ask(|program, _| program.library_method(Library::Maths, &method.name, &method.descriptor))? {
            // The JVM applies a fold's operator too, and would round differently.
            Some(_) if self.builder.function.values.values().any(|inst| matches!(inst.op, Op::Operand(_))) => {
                Err(self.unsupported(format!("Math.{} in a fold's operator", method.name)))
            }
            Some(replacement) => self.call(replacement, true).map(|()| true),
            None => Ok(false),
        }
    }

    fn tree_operation(&mut self, method: &Member) {
        let Ok(Signature { parameters, result: Some(result) }) = Signature::parse(&method.descriptor) else {
            unreachable!("the methods of Tree have results")
        };
        let mut args: Vec<Value> = parameters.iter().rev().map(|&kind| self.state.pop(kind)).collect();
        args.reverse();
        let value = match &*method.name {
            names::FOLD => self.builder.push(Op::Fold, scalar(result), &args),
            names::HAS_TOTAL => {
                let (holds, [no, yes]) =
                    (self.builder.push(Op::HasTotal, Scalar::Bool, &args), [0, 1].map(|bit| self.builder.int(bit)));
                self.builder.select(holds, yes, no)
            }
            _ => {
                let side = usize::from(self.builder.function.integer_of(args[1]) == Some(1));
                self.builder.push(Op::Operand(side), scalar(result), &args[..1])
            }
        };
        self.state.push(result, value);
    }

    pub fn call_library(&mut self, name: &str, descriptor: &str) -> Result<(), Stop> {
        let method = self.ask(|program, _| program.library_method(Library::Maths, name, descriptor))?;
        self.call(method.expect("the maths library has the methods that the front end names"), true)
    }

    /// Items start 2^32 steps apart, so their sequences do not meet.
    pub fn first_random_state(&mut self, item: Value) -> Value {
        let seed = self.input(Source::Seed, Kind::Long, None);
        let item = self.builder.convert(Scalar::I64, item);
        let start = self.builder.binary_with(Binary::Mul, item, RANDOM_STEP << 32);
        self.builder.binary(Binary::Add, seed, start)
    }
}
