//! Recursion, as one loop over a stack of suspended calls. No device then needs calls, and lanes recurse together.
//!
//! The outermost call of a recursive method opens the loop. Within it each recursive method is translated once. A call
//! of one pushes what its frames hold and takes the back edge, to that method; a return pops and takes it too, to the
//! *landing* after the call. The way to a landing inside other loops leads through their headers, so every loop keeps
//! one entry.

use rustc_hash::FxHashMap;

use super::state::{HIDDEN_COUNT, Hidden, Slot, State, VirtualObject};
use crate::bytecode::{Kind, MethodId};
use crate::front::deopt::frame_states::Extent;
use crate::front::{Outcome, Stop, Translator, scalar};
use crate::ir::{Binary, Block, Cause, Condition, ObjectOp, Op, Resource, Saved, Scalar, Terminator, Value};

/// A loop that a landing is in. Its header goes to `dispatch` if `target` is not zero.
#[derive(Clone, Copy)]
pub struct Reentry {
    pub header: Block,
    pub target: Value,
    pub dispatch: Block,
}

struct Landing {
    /// Positive after a call, and negative at the start of a method.
    target: i32,
    block: Block,
    /// The loops that it is in, outermost first.
    loops: Vec<Reentry>,
}

#[derive(Clone)]
struct Procedure {
    method: MethodId,
    /// Parameters of the loop, but for those that are the same in every call.
    arguments: Vec<Slot>,
    result: Option<(Kind, Value)>,
}

pub struct Recursion {
    /// How many activations lie outside.
    pub depth: usize,
    /// Why one of the suspended frames could not be finished on the JVM, if that is so.
    pub obstacle: Option<&'static str>,
    /// What the activations outside hold. Nothing inside can reach it, so it is kept out of the state.
    callers: State,
    header: Block,
    hidden: [Value; HIDDEN_COUNT],
    procedures: Vec<Procedure>,
    landings: Vec<Landing>,
    /// Blocks that are to jump to the header once all its parameters are known, with what they pass for some.
    jumps: Vec<(Block, FxHashMap<Value, Value>)>,
}

impl Recursion {
    pub fn restore_callers(&self, state: &mut State) {
        state.slots[..self.callers.slots.len()].copy_from_slice(&self.callers.slots);
        state.virtuals.extend(self.callers.virtuals.clone());
    }

    pub fn mark(&self) -> (usize, usize) {
        (self.landings.len(), self.jumps.len())
    }

    pub fn undo(&mut self, (landings, jumps): (usize, usize)) {
        self.landings.truncate(landings);
        self.jumps.truncate(jumps);
    }
}

impl Translator<'_> {
    fn recursion(&mut self) -> &mut Recursion {
        self.recursion.as_mut().expect("the caller is within a recursion")
    }

    /// Calls a recursive method whose arguments take so many slots.
    pub fn recurse(&mut self, callee: MethodId, slots: usize) -> Outcome {
        let first = self.state.slots.len() - slots;
        self.materialize(&self.state.top_values(slots));
        if self.recursion.is_some() {
            return self.suspend(callee, first);
        }
        let (arguments, header) = (self.state.slots.split_off(first), self.builder.new_block());
        let hidden = self.state.hidden.map(|value| self.builder.function.add_param(header, self.builder.ty(value)));
        let (depth, callers, (procedures, landings, jumps)) =
            (self.activations.len(), self.state.clone(), Default::default());
        self.recursion =
            Some(Recursion { depth, obstacle: None, callers, header, hidden, procedures, landings, jumps });
        self.go_to_procedure(callee, arguments);

        let (mut next, mut end) = (0, None);
        while let Some(procedure) = self.recursion().procedures.get(next).cloned() {
            match self.translate_procedure(next, &procedure) {
                Ok(last) => end = end.or(last),
                Err(Stop::Deoptimized) => {}
                Err(stop) => return Err(stop),
            }
            next += 1;
        }
        let recursion = self.recursion.take().expect("it was opened above");
        self.close(&recursion);
        (self.builder.block, self.state) = end.ok_or(Stop::Deoptimized)?;
        recursion.restore_callers(&mut self.state);
        self.state.set(Hidden::Stack, self.builder.int(0));
        Ok(())
    }

    /// The state at a landing, with no frames yet.
    fn land(&mut self, target: i32, loops: Vec<Reentry>) {
        let block = self.builder.function.add_block();
        let recursion = self.recursion();
        recursion.landings.push(Landing { target, block, loops });
        let (slots, hidden) = (vec![None; recursion.callers.slots.len()], recursion.hidden);
        (self.builder.block, self.state) = (block, State { slots, virtuals: FxHashMap::default(), hidden });
        self.state.set(Hidden::Target, self.builder.int(0));
    }

    fn go_round(&mut self, target: Value, mut passed: FxHashMap<Value, Value>) {
        self.state.set(Hidden::Target, target);
        let (block, hidden) = (self.builder.block, self.state.hidden);
        passed.extend(self.recursion().hidden.into_iter().zip(hidden));
        self.recursion().jumps.push((block, passed));
    }

    /// Returns the parameter in which the method's result will come.
    fn go_to_procedure(&mut self, method: MethodId, arguments: Vec<Slot>) -> Option<(Kind, Value)> {
        let header = self.recursion().header;
        let index = self.recursion().procedures.iter().position(|each| each.method == method).unwrap_or_else(|| {
            let parameter = |(slot, value): (usize, &Slot)| {
                let is_same = self.is_everywhere((*value)?) && !self.speculations.varying.contains(&(method, slot));
                if is_same { *value } else { Some(self.builder.function.add_param(header, self.builder.ty((*value)?))) }
            };
            let arguments = arguments.iter().enumerate().map(parameter).collect();
            let result = self.program.method(method).0.signature.result;
            let result = result.map(|kind| (kind, self.builder.function.add_param(header, scalar(kind).into())));
            self.recursion().procedures.push(Procedure { method, arguments, result });
            self.recursion().procedures.len() - 1
        });
        let (procedure, mut passed) = (self.recursion().procedures[index].clone(), FxHashMap::default());
        for (slot, (parameter, argument)) in procedure.arguments.into_iter().zip(arguments).enumerate() {
            let Some((parameter, argument)) = parameter.zip(argument) else { continue };
            if self.is_everywhere(parameter) && parameter != argument {
                self.speculations.varying.insert((method, slot));
                self.is_invalidated = true;
            }
            passed.insert(parameter, argument);
        }
        let target = self.builder.int(!(index as i32));
        self.go_round(target, passed);
        procedure.result
    }

    /// For the first procedure, returns where the recursion ends.
    fn translate_procedure(&mut self, index: usize, procedure: &Procedure) -> Outcome<Option<(Block, State)>> {
        self.land(!(index as i32), Vec::new());
        self.state.slots.extend(&procedure.arguments);
        self.inline(procedure.method, procedure.arguments.len(), None, false)?;
        let top = self.state.get(Hidden::Stack);
        let end = (index == 0).then(|| {
            let is_empty = self.builder.compare_with(Condition::Eq, top, 0);
            let onward = self.builder.fork(is_empty);
            (std::mem::replace(&mut self.builder.block, onward), self.state.clone())
        });
        let passed = procedure.result.map(|(kind, parameter)| (parameter, self.state.pop(kind))).into_iter().collect();
        let suspension = self.read_stack(top, -1, Scalar::I32, None);
        let target = self.builder.binary_with(Binary::Add, suspension, 1);
        self.go_round(target, passed);
        Ok(end)
    }

    /// Pushes the operands of the frame state and then its number, calls, and goes on at the landing.
    fn suspend(&mut self, callee: MethodId, first_argument: usize) -> Outcome {
        let (depth, mut waiting) = (self.recursion().depth, self.state.clone());
        let arguments = waiting.slots.split_off(first_argument);
        waiting.forget_unreachable();
        let (frame_state, values) = self.frame_state(&waiting, depth..self.activations.len(), Extent::Suspension);
        let (number, size) = (self.builder.function.suspensions.len() as u32, values.len() as i64 + 1);
        self.builder.function.suspensions.push(frame_state);
        self.recursion().obstacle =
            self.activations[depth..].iter().find_map(|call| call.analysis.obstacle).or(self.recursion().obstacle);
        // Frames that wait within what is to be replayed could not be finished, unless the whole recursion is.
        self.effects += usize::from(self.replay.as_ref().is_none_or(|replay| replay.depth > depth));

        let (bottom, capacity) = (self.state.get(Hidden::Stack), self.budget(Resource::Stack));
        let top = self.builder.binary_with(Binary::Add, bottom, size);
        let fits = self.builder.compare(Condition::Le, top, capacity);
        self.guard(fits, Cause::Full(Resource::Stack), None, false);
        let saved = |operand: usize| Saved { suspension: number, operand: operand as u32 };
        for (operand, value) in values.iter().copied().chain([self.builder.int(number as i32)]).enumerate() {
            self.write_stack(bottom, value, saved(operand));
        }
        self.state.set(Hidden::Stack, top);
        let result = self.go_to_procedure(callee, arguments);

        let loops = self.loops_to_reenter(depth);
        self.land(number as i32 + 1, loops);
        let bottom = self.builder.binary_with(Binary::Sub, self.state.get(Hidden::Stack), size);
        self.state.set(Hidden::Stack, bottom);
        let mut restored = FxHashMap::default();
        for (operand, &value) in values.iter().enumerate() {
            if !self.is_everywhere(value) {
                let scalar = self.builder.ty(value).scalar;
                restored.insert(value, self.read_stack(bottom, operand as i64, scalar, Some(saved(operand))));
            }
        }
        let restore = |value: &mut Value| *value = restored.get(value).copied().unwrap_or(*value);
        waiting.slots.iter_mut().flatten().for_each(restore);
        for virtual_object in waiting.virtuals.values_mut() {
            virtual_object.parts.iter_mut().for_each(restore);
            if virtual_object.parts[VirtualObject::IS_DESCRIBED] != self.constants.yes {
                virtual_object.parts[VirtualObject::IS_DESCRIBED] = self.constants.no;
            }
        }
        self.state = State { hidden: self.state.hidden, ..waiting };
        result.inspect(|&(kind, value)| self.state.push(kind, value));
        Ok(())
    }

    fn write_stack(&mut self, bottom: Value, value: Value, saved: Saved) {
        let value = self.as_operand(value);
        let word = match self.builder.ty(value).scalar {
            Scalar::Ref => self.builder.push(Op::Object(ObjectOp::Pack(saved)), Scalar::I64, &[value]),
            number => {
                let bits = self.builder.bitcast(number.as_integer(), value);
                self.builder.convert(Scalar::I64, bits)
            }
        };
        let index = self.builder.binary_with(Binary::Add, bottom, saved.operand.into());
        self.store_element(Kind::Long, self.stack.expect("a recursion has a stack"), index, word);
    }

    fn read_stack(&mut self, base: Value, offset: i64, scalar: Scalar, saved: Option<Saved>) -> Value {
        let index = self.builder.binary_with(Binary::Add, base, offset);
        let word = self.load_element(Kind::Long, self.stack.expect("a recursion has a stack"), index);
        match (scalar, saved) {
            (Scalar::Ref, Some(saved)) => self.builder.push(Op::Object(ObjectOp::Unpack(saved)), scalar, &[word]),
            (Scalar::Bool, _) => self.builder.is_nonzero(word),
            _ => {
                let bits = self.builder.convert(scalar.as_integer(), word);
                self.builder.bitcast(scalar, bits)
            }
        }
    }

    /// The loops around the current instruction, from the activation at this depth inwards.
    fn loops_to_reenter(&mut self, depth: usize) -> Vec<Reentry> {
        let mut found = Vec::new();
        for open in self.activations[depth..].iter().flat_map(|call| call.loops_around()) {
            found.extend(open.reentry);
            self.speculations.reentered.insert(open.site);
            self.is_invalidated |= open.reentry.is_none();
        }
        found
    }

    fn close(&mut self, recursion: &Recursion) {
        for (block, passed) in &recursion.jumps {
            self.builder.block = *block;
            self.jump_with(recursion.header, |param| passed.get(&param).copied());
        }
        self.builder.block = recursion.header;
        self.route(recursion.hidden[Hidden::Target as usize], &recursion.landings.iter().collect::<Vec<_>>(), 0);
    }

    /// Parameters for which nothing is passed get zero.
    fn jump_with(&mut self, target: Block, passed: impl Fn(Value) -> Option<Value>) {
        let params = self.builder.function.blocks[target].params.clone();
        let args: Vec<Value> = params.iter().map(|&it| passed(it).unwrap_or_else(|| self.zero_like(it))).collect();
        self.builder.jump(target, &args);
    }

    /// Ends the builder's block with the way to the landing that `target` names. They share their first `level` loops.
    fn route(&mut self, target: Value, landings: &[&Landing], level: usize) {
        let Some(first) = landings.first() else { return self.builder.terminate(Terminator::Return(None)) };
        let header = |landing: &Landing| landing.loops.get(level).map_or(landing.block, |each| each.header);
        let (along, others): (Vec<&Landing>, Vec<&Landing>) =
            landings.iter().partition(|it| header(it) == header(first));
        if !others.is_empty() {
            let is_along = along.iter().fold(self.constants.no, |is_along, landing| {
                let is_it = self.builder.compare_with(Condition::Eq, target, landing.target.into());
                self.builder.binary(Binary::Or, is_along, is_it)
            });
            let other_way = self.builder.fork(is_along);
            let this_way = std::mem::replace(&mut self.builder.block, other_way);
            self.route(target, &others, level);
            self.builder.block = this_way;
        }
        let Some(&reentry) = first.loops.get(level) else { return self.builder.jump(first.block, &[]) };
        // The loop's own copies of the hidden variables mean nothing on this way: a landing takes the outermost.
        self.jump_with(reentry.header, |param| (param == reentry.target).then_some(target));
        self.builder.block = reentry.dispatch;
        self.route(reentry.target, &along, level + 1);
    }
}
