//! `Math.exp` and its kin, where they must give the running JVM's own bits.

use crate::bytecode::{Dispatch, Instruction, Kind, Library, Member, Unresolved, names};
use crate::front::{Outcome, Translator};
use crate::ir::{Op, Routine, Scalar, Value};

/// The functions whose results the JDK only bounds.
const INEXACT: [&str; 18] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "exp", "expm1", "log", "log10", "log1p", "pow", "sinh",
    "cosh", "tanh", "cbrt", "hypot",
];

/// How the JVM computes one of them.
#[derive(Clone, Copy, Debug)]
pub enum Implementation {
    /// In the class `estimates`, the method's namesake gives the routine's result or NaN.
    Routine {
        routine: Routine,
        estimates: Option<&'static str>,
    },
    /// As its bytecode says.
    Bytecode,
    Unknown,
}

/// The methods are of `Math` or `StrictMath`, from one or two doubles to a double.
pub trait JvmMaths {
    fn implementation(&self, method: &Member) -> Result<Implementation, Unresolved>;

    /// A method of one operand ignores the second.
    fn apply(&self, method: &Member, operands: [f64; 2]) -> Result<f64, Unresolved>;
}

/// Which functions are to be the running JVM's own.
#[derive(Clone, Copy)]
pub enum JvmFunctions<'a> {
    All(&'a dyn JvmMaths),
    /// Only `StrictMath`'s, whose bits are the same everywhere. Some are native before JDK 21.
    Strict(&'a dyn JvmMaths),
    None,
}

impl<'a> JvmFunctions<'a> {
    pub fn source_of(self, method: &Member) -> Option<&'a dyn JvmMaths> {
        match self {
            _ if !is_inexact(method) => None,
            JvmFunctions::All(maths) => Some(maths),
            JvmFunctions::Strict(maths) => (method.class == names::STRICT_MATH).then_some(maths),
            JvmFunctions::None => None,
        }
    }
}

/// A call that only the host can make, for messages.
pub struct RoutineCall {
    pub routine: Routine,
    pub method: String,
    pub place: String,
}

fn is_inexact(method: &Member) -> bool {
    matches!(&*method.class, "java/lang/Math" | "java/lang/StrictMath")
        && matches!(&*method.descriptor, "(D)D" | "(DD)D")
        && INEXACT.contains(&&*method.name)
}

impl Translator<'_> {
    /// Translates a call of an inexact function. Returns false if its own bytecode is to be compiled.
    pub fn jvm_function(&mut self, maths: &dyn JvmMaths, method: &Member) -> Outcome<bool> {
        let slots = if method.descriptor == "(D)D" { 2 } else { 4 };
        let operands = self.state.top_values(slots);
        let constant = |operand: &Value| self.builder.function.float_of(*operand);
        let (first, last) = (operands.first().and_then(constant), operands.last().and_then(constant));
        let name = format!("{}.{}", method.class.trim_start_matches("java/lang/"), method.name);
        let (routine, estimates) = match self.ask(|_, _| maths.implementation(method))? {
            Implementation::Routine { routine, estimates } => (routine, estimates),
            Implementation::Bytecode => return Ok(false),
            Implementation::Unknown => {
                return Err(self.unsupported(format!("{name}, which this JVM computes in a way that is not known,")));
            }
        };
        if let (Some(x), Some(y)) = (first, last) {
            let result = self.ask(|_, _| maths.apply(method, [x, y]))?;
            self.state.finish(slots, Kind::Double, self.builder.function.constant(Scalar::F64, result.to_bits()));
            return Ok(true);
        }
        // To the JVM too, these are a product and a square root.
        if estimates.is_some() && method.name == "pow" && (last == Some(2.0) || last == Some(0.5)) {
            return self.call_library(&method.name, &method.descriptor).map(|()| true);
        }
        // An item that left within an estimate would take it for the result, so it leaves before the call.
        self.attempt(|this| {
            if this.is_narrowed_at_once() {
                this.call_library(&method.name, &method.descriptor)?;
                if method.name == "pow" {
                    this.state.push(Kind::Double, operands[1]);
                }
                let descriptor = if method.name == "pow" { "(DD)D" } else { "(D)D" };
                this.call_estimate(&Member::new(names::ESTIMATES, names::FOR_FLOAT, descriptor))?;
            } else if let Some(class) = estimates {
                this.call_estimate(&Member::new(class, &method.name, &method.descriptor))?;
            } else {
                let none = this.builder.function.constant(Scalar::F64, f64::NAN.to_bits());
                this.state.finish(slots, Kind::Double, none);
            }
            Ok(true)
        })?;
        let args = [&[self.state.pop(Kind::Double)], &operands[..]].concat();
        let result = self.builder.push(Op::Apply(routine), Scalar::F64, &args);
        self.state.push(Kind::Double, result);
        self.routine_calls.push(RoutineCall { routine, method: name, place: self.place() });
        Ok(true)
    }

    /// Whether the current call's result is cast to `float`, and has no other use.
    fn is_narrowed_at_once(&mut self) -> bool {
        let current = self.current();
        let next = current.method.code.as_ref().and_then(|code| code.instructions.get(current.pc + 1));
        matches!(next, Some(Instruction::Convert { from: Kind::Double, to: Kind::Float }))
    }

    fn call_estimate(&mut self, estimate: &Member) -> Outcome {
        let (estimate, _) = self.ask(|program, _| {
            // The user's class loader need not see the library, so its classes are found from within it.
            let within =
                program.library_method(Library::Maths, names::EXP, "(D)D")?.expect("the maths library has exp");
            program.resolve_method(within, Dispatch::Static, estimate)
        })?;
        self.call(estimate, true)
    }
}
