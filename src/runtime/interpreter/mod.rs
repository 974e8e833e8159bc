//! Finishes an item from the frames with which it left the device, after it has had an effect.
//!
//! Only those frames are interpreted: every call goes to the JVM. The front end guarantees that they have no exception
//! handlers, and that no instruction ahead needs a real Java frame.

mod heap;

use std::sync::Arc;

use crate::bytecode::{Instruction, Kind, Method, MethodId, Number, Operands, Program, Unresolved};
use crate::ir;
use crate::jvm::{Body, Env, JavaValue, LiveProgram, Object, Symbols, Thrown};

pub struct Interpreter<'a, 'e> {
    env: Env<'e>,
    body: &'a Body<'e>,
    symbols: &'a Symbols,
    /// Made when first needed.
    program: Option<LiveProgram<'e>>,
}

struct Frame<'e> {
    id: MethodId,
    method: Arc<Method>,
    pc: usize,
    /// The locals, then the stack. A slot that is dead, or the upper half of a value, holds null.
    slots: Vec<JavaValue<'e>>,
}

/// One item on its way to its end.
struct Item<'a, 'e> {
    env: Env<'e>,
    program: &'a mut LiveProgram<'e>,
    frame: Frame<'e>,
    /// Outermost first.
    callers: Vec<Frame<'e>>,
    /// The exceptions whose traces have been given the interpreted frames.
    traced: Vec<Object<'e>>,
}

impl<'a, 'e> Interpreter<'a, 'e> {
    pub fn new(env: Env<'e>, body: &'a Body<'e>, symbols: &'a Symbols) -> Self {
        Interpreter { env, body, symbols, program: None }
    }

    /// `values` fill the live slots of the frames, in order. Returns the root's result, if any.
    pub fn finish(
        &mut self,
        frames: &[ir::Frame],
        values: Vec<JavaValue<'e>>,
    ) -> Result<Option<JavaValue<'e>>, Thrown<'e>> {
        let env = self.env;
        let program = match &mut self.program {
            Some(program) => program,
            none => none.insert(
                LiveProgram::resume(env, self.body.clone(), self.symbols).map_err(|cause| linkage_error(env, cause))?,
            ),
        };
        let mut values = values.into_iter();
        let mut callers: Vec<Frame> = Vec::new();
        for frame in frames {
            let mut slots = vec![JavaValue::Reference(None); frame.local_count + frame.stack_depth];
            frame.live.iter().zip(&mut values).for_each(|(&slot, value)| slots[slot] = value);
            let id = MethodId::from_u32(frame.method);
            callers.push(Frame { id, method: program.method(id).0, pc: frame.pc, slots });
        }
        let frame = callers.pop().expect("an exit has a frame");
        Item { env, program, frame, callers, traced: Vec::new() }.run()
    }
}

fn linkage_error(env: Env, cause: Unresolved) -> Thrown {
    match &cause {
        Unresolved::Class(name) => env.exception(c"java/lang/NoClassDefFoundError", name),
        Unresolved::Method(name) => env.exception(c"java/lang/NoSuchMethodError", name),
        Unresolved::Field(name) => env.exception(c"java/lang/NoSuchFieldError", name),
        Unresolved::Exhausted => {
            env.exception(c"java/lang/StackOverflowError", "no stack or memory left to load a class")
        }
        Unresolved::Unreadable(_) => env.exception(c"java/lang/LinkageError", &cause.to_string()),
    }
}

impl<'e> Item<'_, 'e> {
    fn run(mut self) -> Result<Option<JavaValue<'e>>, Thrown<'e>> {
        loop {
            let method = self.frame.method.clone();
            let instruction =
                &method.code.as_ref().expect("only methods with code are inlined").instructions[self.frame.pc];
            match instruction {
                Instruction::Return(kind) => {
                    let result = kind.map(|kind| self.pop(kind));
                    let Some(caller) = self.callers.pop() else { return Ok(result) };
                    self.frame = caller;
                    self.frame.pc += 1;
                    match (result, method.signature.result) {
                        (Some(JavaValue::Number(number)), Some(declared)) => self.push_number(number.convert(declared)),
                        (result, _) => result.into_iter().for_each(|result| self.push(result)),
                    }
                }
                // An exception's trace is that of where it was made, so throwing adds nothing.
                Instruction::Throw if self.frame.slots.last().and_then(JavaValue::object).is_some() => {
                    return Err(Thrown(self.pop_object()?));
                }
                _ => match self.step(instruction) {
                    Ok(target) => self.frame.pc = target.unwrap_or(self.frame.pc + 1),
                    Err(thrown) => return self.add_frames(&thrown.0).and(Err(thrown)),
                },
            }
        }
    }

    /// Returns the target, if the instruction jumps.
    fn step(&mut self, instruction: &Instruction) -> Result<Option<usize>, Thrown<'e>> {
        match instruction {
            Instruction::Nop => {}
            Instruction::Null => self.push(JavaValue::Reference(None)),
            Instruction::Number(number) => self.push_number(*number),
            Instruction::Load(_, local) => self.push(self.frame.slots[*local].clone()),
            Instruction::Store(kind, local) => self.frame.slots[*local] = self.pop(*kind),
            Instruction::Increment(local, step) => {
                self.frame.slots[*local] =
                    JavaValue::int((self.frame.slots[*local].number().bits() as i32).wrapping_add(*step));
            }
            Instruction::Shuffle(shuffle) => shuffle.apply(&mut self.frame.slots),
            Instruction::Arithmetic(kind, op) => {
                let right = self.pop(if op.is_shift() { Kind::Int } else { *kind }).number();
                let result = self.pop(*kind).number().apply(*op, right);
                self.push_number(
                    result.ok_or_else(|| self.env.exception(c"java/lang/ArithmeticException", "/ by zero"))?,
                );
            }
            Instruction::Negate(kind) => {
                let negated = self.pop(*kind).number().negate();
                self.push_number(negated);
            }
            Instruction::Convert { from, to } => {
                let converted = self.pop(*from).number().convert(*to);
                self.push_number(converted);
            }
            Instruction::Compare { kind, on_nan } => {
                let (right, left) = (self.pop(*kind).number(), self.pop(*kind).number());
                self.push(JavaValue::int(left.compare(right).map_or(*on_nan, |order| order as i32)));
            }
            Instruction::If { operands, relation, target } => {
                return Ok(relation.holds(self.compare(*operands)).then_some(*target));
            }
            Instruction::Goto(target) => return Ok(Some(*target)),
            Instruction::Switch { cases, default } => {
                let key = self.pop_int();
                return Ok(Some(cases.iter().find(|case| case.0 == key).map_or(*default, |case| case.1)));
            }
            _ => self.step_on_heap(instruction)?,
        }
        Ok(None)
    }

    /// References that differ are in some order.
    fn compare(&mut self, operands: Operands) -> std::cmp::Ordering {
        let right = match operands {
            Operands::IntAndZero => JavaValue::int(0),
            Operands::ReferenceAndNull => JavaValue::Reference(None),
            Operands::Ints | Operands::References => self.pop(Kind::Int),
        };
        match (self.pop(Kind::Int), right) {
            (JavaValue::Reference(Some(left)), JavaValue::Reference(Some(right))) => left.is(&right).cmp(&true),
            (JavaValue::Reference(left), JavaValue::Reference(right)) => left.is_some().cmp(&right.is_some()),
            (left, right) => (left.number().bits() as i32).cmp(&(right.number().bits() as i32)),
        }
    }

    /// Gives an exception that was just made the frames that a JVM would have had here.
    fn add_frames(&mut self, exception: &Object<'e>) -> Result<(), Thrown<'e>> {
        if self.traced.iter().any(|known| known.is(exception)) {
            return Ok(());
        }
        self.traced.push(exception.clone());
        for frame in [&self.frame].into_iter().chain(self.callers.iter().rev()) {
            let class = self.program.class_object(self.program.method(frame.id).1);
            self.env.insert_frame(exception, class, &frame.method, frame.pc)?;
        }
        Ok(())
    }

    fn push(&mut self, value: JavaValue<'e>) {
        let is_wide = matches!(value, JavaValue::Number(number) if number.kind().is_wide());
        self.frame.slots.push(value);
        self.frame.slots.extend(is_wide.then_some(JavaValue::Reference(None)));
    }

    fn push_number(&mut self, number: Number) {
        self.push(JavaValue::Number(number));
    }

    fn pop(&mut self, kind: Kind) -> JavaValue<'e> {
        let slots = &mut self.frame.slots;
        slots.truncate(slots.len() - usize::from(kind.is_wide()));
        slots.pop().expect("verified code does not pop an empty stack")
    }

    fn pop_int(&mut self) -> i32 {
        self.pop(Kind::Int).number().bits() as i32
    }

    /// Pops a reference that is about to be used.
    fn pop_object(&mut self) -> Result<Object<'e>, Thrown<'e>> {
        let object = self.pop(Kind::Reference).object().cloned();
        object.ok_or_else(|| {
            self.env.exception(c"java/lang/NullPointerException", "Cannot use a reference because it is null")
        })
    }
}
