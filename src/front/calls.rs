//! Finds the one method that a call runs, and inlines it.

use super::memory::VARYING_OBJECT;
use super::state::State;
use super::{MAX_CALL_DEPTH, Refusal, Stop, Translator, exits};
use crate::bytecode::{Access, Dispatch, Member, Method, MethodId};
use crate::ir::Scalar;

/// What keeps a method from being inlined, whoever calls it.
pub fn obstacle(method: &Method) -> Option<String> {
    let flaws = [(Access::NATIVE, "native"), (Access::ABSTRACT, "abstract"), (Access::SYNCHRONIZED, "synchronized")];
    let (_, flaw) = flaws.into_iter().find(|(flag, _)| method.access.any(*flag))?;
    Some(format!("the {flaw} method {}", method.full_name()))
}

impl Translator<'_> {
    pub(super) fn invoke(&mut self, dispatch: Dispatch, name: &Member) -> Result<(), Stop> {
        if dispatch == Dispatch::Static && self.intrinsic(name)? {
            return Ok(());
        }
        let (mut callee, is_bound) = self.ask(|program, from| program.resolve_method(from, dispatch, name))?;
        let (method, owner) = self.program.method(callee);
        if dispatch == Dispatch::Static {
            self.require_initialized(owner)?;
        } else {
            let receiver = self.state().peek(method.signature.slots() + 1);
            self.check_nonzero(receiver)?;
            if !is_bound {
                let Some(input) = self.as_input(receiver) else {
                    return Err(self.unsupported(format!("a virtual call of {} on {VARYING_OBJECT}", method.name)));
                };
                let Some(class) = self.assume_class(input)? else {
                    let never = self.builder.truth(false);
                    return self.check(never);
                };
                callee = self.ask(|program, _| program.select_method(class, callee))?;
            }
        }
        let is_library = self.current().is_library;
        self.call(callee, is_library)
    }

    /// Inlines a method whose arguments are on the stack.
    pub(super) fn call(&mut self, callee: MethodId, is_library: bool) -> Result<(), Stop> {
        let (method, _) = self.program.method(callee);
        if let Some(construct) = obstacle(&method) {
            return Err(self.unsupported(construct));
        }
        let slot_count = method.signature.slots() + usize::from(!method.access.any(Access::STATIC));
        let first_argument = self.state().slots.len() - slot_count;
        // One method on other captured objects is no recursion: a composed function calls `apply` within `apply`.
        let subject = self
            .state()
            .slots
            .get(first_argument)
            .copied()
            .flatten()
            .filter(|&first| self.as_input(first).is_some() && self.builder.ty(first).scalar == Scalar::Ref);
        if self.activations.iter().any(|outer| outer.id == callee && outer.subject == subject) {
            return Err(self.unsupported(format!("a recursive call of {}", method.full_name())));
        }
        // The lambda's own method is the second activation, under the generated `accept`.
        if self.activations.len() > MAX_CALL_DEPTH + 1 && !is_library {
            let limit = format!("{MAX_CALL_DEPTH} nested calls");
            return Err(Stop::Refused(Refusal::Limit { limit, place: self.place() }));
        }

        self.ask(|program, _| program.check_stack())?;

        let arguments = self.state().slots.split_off(first_argument);
        let (block, random) = (self.builder.block, self.state().random);
        let inst_count = self.builder.function.blocks[block].insts.len();
        let exit_count = self.builder.function.exits.len();
        match self.inline(callee, State { slots: arguments.clone(), random }, subject, is_library) {
            Ok(returned) => {
                self.state().slots.extend(returned.slots);
                self.state().random = returned.random;
                Ok(())
            }
            Err(Stop::Exited) => {
                let Some((cause, place)) = exits::decisive(self.builder.function.exits.values().skip(exit_count))
                else {
                    return Err(Stop::Exited);
                };
                // No item gets through the callee, so leave before it: the JVM then runs it as one ordinary call.
                self.builder.block = block;
                self.builder.function.blocks[block].insts.truncate(inst_count);
                self.state().slots.extend(arguments);
                Err(self.leave(cause, Some(place)))
            }
            Err(refused) => Err(refused),
        }
    }
}
