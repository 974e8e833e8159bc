//! The methods on numbers that are not compiled from their own bytecode: the JDK's natives, those that are one
//! operation, and Sunda's own `Tree`.

use crate::bytecode::{Library, Member, Signature, names};
use crate::front::{Outcome, Translator, scalar};
use crate::ir::{Binary, Op, Scalar, Unary, Value};

pub fn operation(class: &str, name: &str) -> Option<Op> {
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
        ("Float", "float16ToFloat") => Op::FromHalf,
        ("Float", "floatToFloat16") => Op::ToHalf,
        _ => return None,
    })
}

impl Translator<'_> {
    /// Translates a static call, if it is of an intrinsic.
    pub fn intrinsic(&mut self, method: &Member) -> Outcome<bool> {
        let op = operation(&method.class, &method.name);
        if (op.is_some() || method.class == names::TREE)
            && let Ok(signature @ Signature { result: Some(result), .. }) = Signature::parse(&method.descriptor)
        {
            let args = self.state.top_values(signature.slots());
            let value = match op {
                Some(op @ (Op::Bitcast | Op::FromHalf | Op::ToHalf)) => self.builder.push(op, scalar(result), &args),
                Some(op) => self.builder.push(op, self.builder.ty(args[0]), &args),
                None => self.tree_operation(&method.name, scalar(result), &args),
            };
            self.state.finish(signature.slots(), result, self.builder.convert(scalar(result), value));
            return Ok(true);
        }
        self.inputs.assumptions.calls_strict_math |= method.class == names::STRICT_MATH;
        if let Some(maths) = self.maths.source_of(method) {
            return self.jvm_function(maths, method);
        }
        if method.class != "java/lang/Math" {
            // It is only a hint.
            return Ok(method.class == "java/lang/Thread" && method.name == "onSpinWait");
        }
        if method.name == "random" {
            self.push_draw();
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

    fn tree_operation(&mut self, name: &str, result: Scalar, args: &[Value]) -> Value {
        match name {
            names::FOLD => self.builder.push(Op::Fold, result, args),
            names::HAS_TOTAL => {
                let holds = self.builder.push(Op::HasTotal, Scalar::Bool, args);
                self.as_int(holds)
            }
            _ => {
                let side = usize::from(self.builder.function.integer_of(args[1]) == Some(1));
                self.builder.push(Op::Operand(side), result, &args[..1])
            }
        }
    }

    pub fn call_library(&mut self, name: &str, descriptor: &str) -> Outcome {
        let method = self.ask(|program, _| program.library_method(Library::Maths, name, descriptor))?;
        self.call(method.expect("the maths library has the methods that the front end names"), true)
    }
}
