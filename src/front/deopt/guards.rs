//! Emits guards: the checks that Java demands, and the deopts that stand for code that is not compiled.

use std::mem::discriminant;

use super::frame_states::Extent;
use crate::bytecode::{ClassId, Instruction, MethodId, Program, Readiness, Unresolved, names};
use crate::front::parse::state::{Hidden, State, VirtualObject};
use crate::front::{Activation, HOLDS_LOCK, Outcome, Refusal, Source, Stop, Translator};
use crate::ir::{Cause, Deopt, Op, Operand, Resumption, Terminator, Value};

/// What comes between the calls of a place.
pub const WITHIN: &str = ", in ";
/// The start of a place that has no line, which the name of a class follows.
pub const REFERENCE: &str = "a method reference of ";
const JDK: [&str; 5] = ["java.", "javax.", "jdk.", "sun.", "com.sun."];

/// The start of an instruction that is made of calls which its frame cannot be inside.
pub struct Replay {
    /// How many activations there were.
    pub depth: usize,
    state: State,
    /// The values that there were by then.
    value_count: usize,
}

/// Given deopts that together cut off every path, the cause and place that explain it.
///
/// Throwing needs no explanation. Nor is there one yet if some paths wait for a class while others are unsupported.
pub fn decisive<'a>(deopts: impl Iterator<Item = &'a Deopt>) -> Option<(Cause, String)> {
    let mut telling = deopts
        .filter(|deopt| !matches!(deopt.cause, Cause::Throws | Cause::ThrowsLater | Cause::MayCatch | Cause::Full(_)));
    let first = telling.next()?;
    let are_alike = telling.all(|deopt| discriminant(&deopt.cause) == discriminant(&first.cause));
    are_alike.then(|| (first.cause.clone(), first.place.clone()))
}

/// Whether a call of a place is in code that someone wrote, and not in Sunda's or in a lambda's generated class.
pub fn is_users(call: &str) -> bool {
    let is_api = call.split('.').take(3).eq(names::SUNDA.split('/'));
    !is_api && !call.starts_with(names::INTERNAL_DOTTED) && !call.contains("$$Lambda")
}

impl Translator<'_> {
    /// Where the current instruction is, in at most three calls: the lambda's own line, the last line outside the JDK,
    /// and its own.
    pub fn place(&self) -> String {
        let calls = Vec::from_iter(self.activations.iter().map(|call| call.method.locate(call.pc)));
        let is_outside_jdk = |call: &str| is_users(call) && !JDK.iter().any(|it| call.starts_with(it));
        let mut written = calls.iter().filter(|call| is_outside_jdk(call));
        let (first, last, own) = (written.next(), written.next_back(), calls.last());
        // A method reference has no line, and only a generated class.
        let host =
            |call: &String| call.split_once("$$Lambda").map(|it| it.0.to_owned()).filter(|it| is_outside_jdk(it));
        let reference = calls.iter().find_map(host).filter(|_| first.is_none());
        let reference = reference.map(|host| format!("{REFERENCE}{host}"));
        let first = first.or(reference.as_ref());
        let mut shown =
            Vec::from_iter([first, last, own.filter(|it| is_users(it) || first.is_none())].into_iter().flatten());
        shown.dedup();
        Vec::from_iter(shown.into_iter().map(String::as_str)).join(WITHIN)
    }

    /// The current instruction throws unless the condition holds. Its operands must still be on the stack.
    pub fn check(&mut self, condition: Value) -> Outcome {
        match self.builder.function.bits_of(condition) {
            Some(0) => {
                self.kept += usize::from(self.is_in_try());
                self.guard(condition, Cause::Throws, None, true);
                self.builder.terminate(Terminator::Return(None));
                return Err(Stop::Deoptimized);
            }
            None if !self.current().is_library => self.guard(condition, Cause::Throws, None, true),
            _ => {}
        }
        Ok(())
    }

    fn is_in_try(&self) -> bool {
        self.activations.iter().any(|call| call.analysis.ahead[call.pc].is_in_try)
    }

    /// The current instruction throws if the condition holds.
    pub fn check_not(&mut self, fails: Value) -> Outcome {
        let passes = self.builder.not(fails);
        self.check(passes)
    }

    /// The current instruction throws if this reference is null.
    pub fn check_present(&mut self, reference: Value) -> Outcome {
        let is_present = self.is_present(reference);
        self.check(is_present)?;
        let is_virtual_or_null = |it: &VirtualObject| it.parts[VirtualObject::REAL] == self.constants.null;
        if self.state.virtuals.get(&reference).is_some_and(is_virtual_or_null) {
            self.assume_virtual(reference);
        }
        Ok(())
    }

    /// Whether a reference, which must not be virtual, is known not to be null.
    pub fn is_never_null(&self, reference: Value) -> bool {
        let input = self.builder.function.input_of(reference);
        matches!(self.source_of(reference), Some(Source::Body | Source::Constant(_) | Source::Class(_)))
            || self.allocated_class(reference).is_some()
            || input.is_some_and(|input| self.inputs.assumptions.inputs[input as usize].is_present)
    }

    /// Ends the path: every item that gets here deoptimises.
    pub fn leave(&mut self, cause: Cause, place: Option<String>) -> Stop {
        let (may_return, current) = (self.ahead().may_return, self.current());
        let code = current.method.code.as_ref().expect("an inlined method has code");
        let cause = match code.instructions[current.pc] {
            Instruction::Throw => Cause::Throws,
            _ if cause == Cause::Throws || !may_return => Cause::ThrowsLater,
            _ => cause,
        };
        self.guard(self.constants.no, cause, place, false);
        self.builder.terminate(Terminator::Return(None));
        Stop::Deoptimized
    }

    pub fn unsupported(&mut self, construct: String) -> Stop {
        self.leave(Cause::Unsupported(construct), None)
    }

    /// Asks the program about a name in the current method. One that leads nowhere is left to the JVM.
    pub fn ask<T>(&mut self, query: impl FnOnce(&mut dyn Program, MethodId) -> Result<T, Unresolved>) -> Outcome<T> {
        let from = self.current().id;
        query(self.program, from).map_err(|missing| match missing {
            Unresolved::Exhausted => {
                self.inputs.assumptions.is_transient = true;
                Stop::Refused(Refusal::Unsupported { construct: missing.to_string(), place: self.place() })
            }
            _ => self.unsupported(missing.to_string()),
        })
    }

    pub fn require_initialized(&mut self, class: ClassId) -> Outcome<Readiness> {
        let readiness = self.ask(|program, _| program.readiness(class))?;
        let watched = match readiness {
            Readiness::Ready => return Ok(readiness),
            Readiness::InProgress => &mut self.inputs.assumptions.initializing,
            Readiness::Pending => &mut self.inputs.assumptions.uninitialized,
        };
        if !watched.contains(&class) {
            watched.push(class);
        }
        if readiness == Readiness::Pending {
            return Err(self.leave(Cause::Uninitialized(self.program.class_name(class).replace('/', ".")), None));
        }
        Ok(readiness)
    }

    /// Translates the current instruction with `steps`, any deopt from which makes the JVM run it from its start.
    ///
    /// So they must have no effect. If they have one, or give false, they are undone and the result is false.
    pub fn attempt(&mut self, steps: impl FnOnce(&mut Self) -> Outcome<bool>) -> Outcome<bool> {
        let (mark, effects, is_outermost) = (self.mark(), self.effects, self.replay.is_none());
        let (deopt_count, spent) = (self.builder.function.deopts.len(), self.spent);
        if is_outermost {
            let (depth, value_count) = (self.activations.len(), self.builder.function.values.len());
            self.replay = Some(Replay { depth, state: self.state.clone(), value_count });
        }
        let outcome = steps(self);
        if is_outermost {
            self.replay = None;
        }
        let has_effect = self.effects != effects && matches!(outcome, Ok(true) | Err(Stop::Deoptimized));
        if has_effect || matches!(outcome, Ok(false)) {
            self.undo(mark);
            (self.effects, self.spent) = (effects, spent + (self.spent - spent) / 8);
            // Their guards are gone, so they explain nothing.
            self.builder.function.deopts.values_mut().skip(deopt_count).for_each(|it| it.cause = Cause::Throws);
            return Ok(false);
        }
        outcome
    }

    /// For a write to an object, which counts unless a replay would make that object anew, or it is the stack.
    pub fn note_effect_on(&mut self, object: Value) {
        let is_later = self.replay.as_ref().is_none_or(|replay| object.as_u32() as usize >= replay.value_count);
        self.effects +=
            usize::from(self.stack != Some(object) && !(is_later && self.allocated_class(object).is_some()));
    }

    pub fn guard(&mut self, condition: Value, mut cause: Cause, place: Option<String>, throws_at_once: bool) {
        let (depth, state) =
            self.replay.as_ref().map_or((self.activations.len(), &self.state), |it| (it.depth, &it.state));
        // A recursion that began within what is to be replayed has no frames here.
        let recursions = &self.recursions[..self.recursions.partition_point(|recursion| recursion.depth < depth)];
        let may_catch = || self.is_in_try() || !recursions.is_empty() || self.replay.is_some();
        if matches!(cause, Cause::Throws | Cause::ThrowsLater) && may_catch() {
            cause = Cause::MayCatch;
        }
        // The frames from the depth `running` on may have more to run.
        let (extent, running) = match cause {
            Cause::Throws if throws_at_once => (Extent::Operands, depth),
            Cause::Throws | Cause::ThrowsLater => (Extent::LastFrame, depth - 1),
            _ => (Extent::Everything, 0),
        };
        let obstacle = self.activations[running..depth].iter().find_map(|call| call.analysis.obstacle);
        let obstacle = self.activations[..depth].iter().any(Activation::holds_lock).then_some(HOLDS_LOCK).or(obstacle);
        let resumption = obstacle.map_or(Resumption::Continue, Resumption::Blocked);
        let pins = recursions.last().map_or(0, |recursion| recursion.pins);
        let (mut frame_state, mut values) = self.frame_state(state, 0..depth, extent, pins);
        if let [_, inner @ ..] = recursions {
            let tops = inner.iter().map(|recursion| recursion.bottom).chain([state.get(Hidden::Stack)]);
            for value in [self.stack.expect("a recursion has a stack")].into_iter().chain(tops) {
                frame_state.operands.push(Operand { scalar: self.builder.ty(value).scalar, zone: None });
                values.push(value);
            }
        }
        let suspended_after = recursions.iter().map(|recursion| recursion.depth).collect();

        let mut args = vec![condition];
        args.extend(values.into_iter().map(|value| self.as_operand(value)));
        self.spent += args.len();
        let place = place.unwrap_or_else(|| self.place());
        let deopt = self.builder.function.deopts.push(Deopt { cause, place, resumption, frame_state, suspended_after });
        self.builder.effect(Op::Guard(deopt), &args);
    }
}
