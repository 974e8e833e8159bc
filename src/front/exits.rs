//! Checks and other exits, with the frames that an item has when it takes them.

use std::mem::discriminant;

use cranelift_entity::EntityRef;

use super::{Refusal, Source, Stop, Translator};
use crate::bytecode::{ClassId, MethodId, Program, Readiness, Unresolved};
use crate::ir::{Cause, Exit, Frame, Op, Resumption, Terminator, Value};

/// Of exits that together cut off every path, the cause and place that explain it.
///
/// Throwing needs no explanation. Nor is there one yet if some paths wait for a class while others are unsupported.
pub fn decisive<'a>(exits: impl Iterator<Item = &'a Exit>) -> Option<(Cause, String)> {
    let mut telling = exits.filter(|exit| !matches!(exit.cause, Cause::Throws | Cause::MayCatch));
    let first = telling.next()?;
    let are_alike = telling.all(|exit| discriminant(&exit.cause) == discriminant(&first.cause));
    are_alike.then(|| (first.cause.clone(), first.place.clone()))
}

impl Translator<'_> {
    /// The call chain to the current instruction, innermost first, less the class that the JVM made for the lambda.
    pub(super) fn place(&self) -> String {
        let outermost = usize::from(self.activations.len() > 1 && self.activations[0].method.source_file.is_none());
        let calls = self.activations[outermost..].iter().rev().map(|call| call.method.locate(call.pc));
        calls.collect::<Vec<_>>().join(", from ")
    }

    /// The current instruction throws unless the condition holds. Its operands must still be on the stack.
    pub(super) fn check(&mut self, condition: Value) -> Result<(), Stop> {
        match self.builder.function.bits_of(condition) {
            Some(0) => {
                self.guard(condition, Cause::Throws, None, true);
                self.builder.terminate(Terminator::Return(None));
                return Err(Stop::Exited);
            }
            None if !self.current().is_library => self.guard(condition, Cause::Throws, None, true),
            _ => {}
        }
        Ok(())
    }

    /// The current instruction throws if this divisor is zero, or this reference null.
    pub(super) fn check_nonzero(&mut self, value: Value) -> Result<(), Stop> {
        if self
            .as_input(value)
            .is_some_and(|input| self.inputs.assumptions.inputs[input as usize].source == Source::Body)
        {
            return Ok(());
        }
        let is_nonzero = self.builder.is_nonzero(value);
        self.check(is_nonzero)
    }

    /// Ends the path: every item that gets here leaves the device.
    pub(super) fn leave(&mut self, cause: Cause, place: Option<String>) -> Stop {
        let current = self.current();
        let may_return = current.outline.ahead[current.pc].may_return;
        let never = self.builder.truth(false);
        self.guard(never, if may_return { cause } else { Cause::Throws }, place, false);
        self.builder.terminate(Terminator::Return(None));
        Stop::Exited
    }

    pub(super) fn unsupported(&mut self, construct: String) -> Stop {
        self.leave(Cause::Unsupported(construct), None)
    }

    /// Asks the program about a name in the current method. One that leads nowhere is left to the JVM.
    pub(super) fn ask<T>(
        &mut self,
        question: impl FnOnce(&mut dyn Program, MethodId) -> Result<T, Unresolved>,
    ) -> Result<T, Stop> {
        let from = self.current().id;
        question(self.program, from).map_err(|missing| match missing {
            Unresolved::Exhausted => {
                self.inputs.assumptions.is_transient = true;
                Stop::Refused(Refusal::Unsupported { construct: missing.to_string(), place: self.place() })
            }
            _ => self.unsupported(missing.to_string()),
        })
    }

    pub(super) fn require_initialized(&mut self, class: ClassId) -> Result<Readiness, Stop> {
        let readiness = self.ask(|program, _| program.readiness(class))?;
        let watched = match readiness {
            Readiness::Ready => return Ok(readiness),
            Readiness::InProgress => &mut self.inputs.assumptions.initializing,
            Readiness::Pending => &mut self.inputs.assumptions.uninitialized,
        };
        if !watched.contains(&class) {
            watched.push(class);
        }
        if readiness == Readiness::Pending { Err(self.leave(Cause::Uninitialized, None)) } else { Ok(readiness) }
    }

    fn guard(&mut self, condition: Value, mut cause: Cause, place: Option<String>, throws_at_once: bool) {
        if cause == Cause::Throws && self.activations.iter().any(|call| call.outline.ahead[call.pc].is_in_try) {
            cause = Cause::MayCatch;
        }
        let mut args = vec![condition];
        let mut frames = Vec::new();
        let mut resumption = Resumption::Continue;
        for (depth, call) in self.activations.iter().enumerate() {
            let is_innermost = depth + 1 == self.activations.len();
            let ahead = &call.outline.ahead[call.pc];
            let (slots, local_count) = (&call.state.slots, ahead.live.len());
            // Nothing reads the slots of a frame that an exception is sure to unwind, bar the failing operands.
            let is_unwound = cause == Cause::Throws && (throws_at_once || !is_innermost);
            let is_read = |slot: usize| match slot < local_count {
                true => ahead.live[slot] && !is_unwound,
                false => is_innermost || !is_unwound,
            };
            let is_live = |&slot: &usize| slots[slot].is_some() && is_read(slot);
            let live: Vec<usize> = (0..slots.len()).filter(is_live).collect();
            args.extend(live.iter().filter_map(|&slot| slots[slot]));
            let (method, stack_depth) = (call.id.index() as u32, slots.len() - local_count);
            frames.push(Frame { method, pc: call.pc, local_count, stack_depth, live });

            if let Some(obstacle) = call.outline.obstacle {
                resumption = Resumption::Blocked(obstacle);
            }
        }
        self.spent += args.len();
        let place = place.unwrap_or_else(|| self.place());
        let exit = self.builder.function.exits.push(Exit { cause, place, resumption, frames });
        self.builder.effect(Op::Guard(exit), &args);
    }
}
