//! Bytecode to SSA.
//!
//! The root method is interpreted over symbolic values, block by block, and every call is inlined as it is met.
//! Constants fold on the way, so code behind a constant condition is never read. Whatever does not compile becomes
//! an exit on its own path, and so costs nothing unless an item reaches it.

mod arithmetic;
mod calls;
mod exits;
mod graph;
mod inputs;
mod intrinsics;
mod memory;
mod outline;
mod root;
mod state;
mod walk;

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use inputs::{Assumption, Assumptions, Input, Source};
use outline::Outline;
use state::State;

use crate::bytecode::{Kind, Method, MethodId, Program, Unresolved};
use crate::ir::{Builder, Cause, Function, Op, Scalar, Value};

/// The most bytecode instructions that a kernel may have after inlining. A switch counts once for each range of keys, and
/// an instruction of the maths library, or a value in an exit's frames, counts an eighth.
pub const MAX_INSTRUCTIONS: usize = 20_000;
/// The deepest that calls may nest below the lambda's own method.
pub const MAX_CALL_DEPTH: usize = 64;

/// Why a whole body cannot be compiled.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Refusal {
    #[error("it uses {construct} at {place}")]
    Unsupported { construct: String, place: String },
    #[error("it is past the limit of {limit} at {place}")]
    Limit { limit: String, place: String },
}

/// Why the translation of one path ends early.
enum Stop {
    /// Every item that comes this way exits.
    Exited,
    Refused(Refusal),
}

/// A method that is being inlined.
struct Activation {
    id: MethodId,
    method: Arc<Method>,
    outline: Rc<Outline>,
    pc: usize,
    state: State,
    /// The first argument, if that is a reference input.
    subject: Option<Value>,
    /// Sunda's maths library is trusted to need no checks.
    is_library: bool,
}

struct Translator<'a> {
    program: &'a mut dyn Program,
    builder: Builder<'a>,
    inputs: inputs::Inputs<'a>,
    /// Outermost first.
    activations: Vec<Activation>,
    outlines: FxHashMap<MethodId, Rc<Outline>>,
    /// The descriptor of each reference whose declared type is known.
    types: FxHashMap<Value, String>,
    /// In eighths of an instruction.
    spent: usize,
}

/// Translates the body of the launch. `assumptions` says for which launches the outcome holds, even a refusal.
pub fn translate(program: &mut dyn Program, assumptions: &mut Assumptions) -> Result<Function, Refusal> {
    let root = program.check_stack().and_then(|()| program.root()).map_err(|missing| {
        assumptions.is_transient = matches!(missing, Unresolved::Exhausted);
        Refusal::Unsupported { construct: missing.to_string(), place: "its class".into() }
    })?;
    let mut function = Function::new(1);
    let mut translator = Translator {
        program,
        builder: Builder::new(&mut function, Function::ENTRY),
        inputs: inputs::Inputs::new(assumptions),
        activations: Vec::new(),
        outlines: FxHashMap::default(),
        types: FxHashMap::default(),
        spent: 0,
    };
    let (method, _) = translator.program.method(root.method);
    if let Some(construct) = calls::obstacle(&method) {
        return Err(Refusal::Unsupported { construct, place: method.full_name() });
    }
    let first = translator.builder.new_block();
    translator.builder.enter(first);
    let item = translator.builder.push(Op::Item, Scalar::I32, &[]);
    let (state, receiver) = translator.enter_root(&root, item);
    match translator.inline(root.method, state, receiver, false) {
        Ok(mut returned) => {
            if let Some(kind) = method.signature.result {
                translator.store_result(item, returned.pop(kind));
            }
            Ok(function)
        }
        Err(Stop::Refused(refusal)) => Err(refusal),
        Err(Stop::Exited) => match exits::decisive(function.exits.values()) {
            Some((Cause::Unsupported(construct), place)) => Err(Refusal::Unsupported { construct, place }),
            _ => Ok(function),
        },
    }
}

impl Translator<'_> {
    fn current(&mut self) -> &mut Activation {
        self.activations.last_mut().expect("instructions are translated inside a method")
    }

    fn state(&mut self) -> &mut State {
        &mut self.current().state
    }
}

/// The type that holds a value of this kind on the operand stack.
fn scalar(kind: Kind) -> Scalar {
    match kind {
        Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short | Kind::Int => Scalar::I32,
        Kind::Long => Scalar::I64,
        Kind::Float => Scalar::F32,
        Kind::Double => Scalar::F64,
        Kind::Reference => Scalar::Ref,
    }
}
