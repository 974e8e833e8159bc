//! Recursion, as a loop over a stack of suspended calls. No device then needs calls, and lanes recurse together.
//!
//! The outermost call of a recursive method opens the loop, in which that method is translated once, as a *procedure*.
//! A call of it pushes what its frames hold and takes the back edge, to the procedure; a return pops and takes it too,
//! to the *landing* after the call. Another recursive method has a loop of its own within that one, unless the two call
//! each other. Where all calls are tail calls there are no landings, and a return leaves the loop.
//!
//! Arguments, results and the callers' objects cross the loop's header as they would any other, so they stay virtual.

mod ownership;
mod routing;
mod sharing;
mod stack;

use std::hash::BuildHasher;
use std::ops::Range;

pub use ownership::PINS;
use routing::Landing;
use rustc_hash::{FxBuildHasher, FxHashMap};
pub use sharing::Inlined;

use super::escape::merges::{Arrival, Join, Variance};
use super::parse::control_flow::Reentry;
use super::parse::state::{HIDDEN_COUNT, Hidden, Slot, State};
use super::{Activation, HOLDS_LOCK, Outcome, Site, Stop, Translator, scalar};
use crate::bytecode::{Instruction, Kind, Method, MethodId};
use crate::ir::{Binary, Block, Condition, Resumption, Scalar, Value};

/// The target of the way out. That of a landing is positive, and that of a procedure negative.
const END: i32 = i32::MIN;

/// A procedure is inlined into itself while that leaves it so many bytecode instructions, and at most so often.
const MAX_PEELED: usize = 400;
const MAX_LEVELS: usize = 2;
/// In fields.
const BULKY: usize = 6;

/// What the edges to the header pass for some of its parameters.
type Passed = FxHashMap<Value, Value>;

/// The form in which some slots cross the header.
#[derive(Clone)]
struct Passage {
    site: Site,
    join: Join,
    /// Those of the header that stand for the join's.
    params: Vec<Value>,
}

/// An argument that is the same in every call.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Invariant {
    Value(Value),
    Pinned(usize),
}

#[derive(Clone)]
struct Procedure {
    method: MethodId,
    /// By slot. The other arguments come through the passage.
    invariants: Vec<Option<Invariant>>,
    arguments: Passage,
}

pub struct Recursion {
    /// How many activations lie outside.
    pub depth: usize,
    /// Why one of the suspended frames could not be finished on the JVM, if that is so.
    pub obstacle: Option<&'static str>,
    /// How much of the stack the recursions around it use.
    pub bottom: Value,
    /// How many [`PINS`] it and those use.
    pub pins: usize,
    /// The calls so far that return to a landing.
    pub suspended: usize,
    site: Site,
    /// Earlier values are defined before the loop.
    first_value: usize,
    has_only_tail_calls: bool,
    /// The first procedure, if that only opens the loop for shared methods, and is taken not to be called within it.
    host: Option<MethodId>,
    has_returned: bool,
    /// The paths that have returned and need no landing, without their frames.
    exits: Vec<Arrival>,
    header: Block,
    hidden: [Value; HIDDEN_COUNT],
    /// How many slots the activations outside have, and their form.
    outer_slots: usize,
    callers: Passage,
    pool: Vec<Value>,
    procedures: Vec<Procedure>,
    /// By their descriptors.
    results: FxHashMap<String, Passage>,
    landings: Vec<Landing>,
    /// Blocks that are to jump to the header once all its parameters are known.
    jumps: Vec<(Block, Passed)>,
}

/// What [`Recursion::undo`] goes back to.
type Progress = (usize, usize, Option<&'static str>);

impl Recursion {
    pub fn mark(&self) -> Progress {
        (self.landings.len(), self.jumps.len(), self.obstacle)
    }

    pub fn undo(&mut self, (landings, jumps, obstacle): Progress) {
        self.obstacle = obstacle;
        self.landings.truncate(landings);
        self.jumps.truncate(jumps);
    }

    fn position_of(&self, method: MethodId) -> Option<usize> {
        self.procedures.iter().position(|procedure| procedure.method == method)
    }
}

fn result_type(method: &Method) -> &str {
    method.descriptor.rsplit(')').next().unwrap_or_default()
}

fn site_within(site: Site, detail: impl std::hash::Hash) -> Site {
    FxBuildHasher.hash_one((site, detail)) as Site
}

impl Translator<'_> {
    fn recursion(&mut self) -> &mut Recursion {
        self.recursions.last_mut().expect("the caller is within a recursion")
    }

    /// Whether a value is defined on every path to this point, and at every landing too.
    pub fn is_always_defined(&self, value: Value) -> bool {
        let is_outside = |recursion: &Recursion| (value.as_u32() as usize) < recursion.first_value;
        self.is_everywhere(value) || self.recursions.last().is_some_and(is_outside)
    }

    /// Whether the current method is a procedure.
    pub fn is_in_procedure(&self) -> bool {
        self.recursions.last().is_some_and(|recursion| recursion.depth + 1 == self.activations.len())
    }

    /// For a change of the log after which slots hold other things.
    fn start_again(&mut self) -> Stop {
        self.speculations.loops.clear();
        Stop::Invalidated
    }

    /// Calls a recursive method whose arguments take so many slots.
    pub fn recurse(&mut self, callee: MethodId, slots: usize) -> Outcome {
        let arguments = self.state.slots.len() - slots..self.state.slots.len();
        match self.recursions.iter().rposition(|recursion| recursion.position_of(callee).is_some()) {
            Some(level) if level + 1 < self.recursions.len() => {
                let inner = self.recursions[level + 1..].iter().flat_map(|recursion| &recursion.procedures);
                self.speculations.joined.extend(inner.map(|procedure| procedure.method));
                Err(self.start_again())
            }
            None if self.recursions.is_empty() || !self.speculations.joined.contains(&callee) => {
                self.open_recursion(callee, arguments)
            }
            Some(_) if self.is_peeled(callee) => self.inline(callee, slots, None, false),
            _ => self.suspend(callee, arguments),
        }
    }

    /// Whether this call of a procedure is inlined, so that fewer calls go through the stack.
    fn is_peeled(&mut self, callee: MethodId) -> bool {
        let depth = self.recursion().depth;
        let levels = self.activations[depth..].iter().filter(|call| call.id == callee).count();
        (1..=self.speculations.peeled.get(&callee).copied().unwrap_or(0)).contains(&levels)
    }

    fn open_recursion(&mut self, callee: MethodId, arguments: Range<usize>) -> Outcome {
        let (site, header) = (self.site(callee.as_u32() as usize), self.builder.new_block());
        let (first_pin, outer_slots) = (self.pins_in_use(), arguments.start);
        let first_deopt = self.builder.function.deopts.len();
        let pins = self.pin_arguments(callee, arguments.clone());
        let moved = self.moved_arguments(callee, arguments.clone(), pins);
        self.separate(outer_slots, outer_slots..outer_slots, &moved, pins);
        let callers = self.plan_passage(site, header, &Vec::from_iter((0..outer_slots).map(Some)), Variance::Nothing);
        let first_value = callers.params.iter().map(|it| it.as_u32() as usize).min();
        let first_value = first_value.unwrap_or(self.builder.function.values.len());
        let hidden = self.state.hidden.map(|value| self.builder.function.add_param(header, self.builder.ty(value)));
        let (procedures, results, landings, jumps) = Default::default();
        let host = Some(callee)
            .filter(|it| self.speculations.shared.contains(it) && !self.speculations.returning.contains(&site));
        self.recursions.push(Recursion {
            depth: self.activations.len(),
            obstacle: None,
            bottom: self.state.get(Hidden::Stack),
            pins,
            suspended: 0,
            site,
            first_value,
            has_only_tail_calls: host.is_none() && !self.speculations.returning.contains(&site),
            host,
            has_returned: false,
            exits: Vec::new(),
            header,
            hidden,
            outer_slots,
            callers,
            pool: Vec::new(),
            procedures,
            results,
            landings,
            jumps,
        });
        let (target, mut passed) = self.pass_arguments(callee, arguments)?;
        self.pass_callers(&mut passed);
        self.go_round(target, passed);

        let mut next = 0;
        while let Some(procedure) = self.recursion().procedures.get(next).cloned() {
            self.translate_procedure(next, &procedure)?;
            next += 1;
        }
        if self.recursion().has_returned && self.recursion().host.is_none() {
            self.land(END, Vec::new());
            self.receive_result(callee);
            let end = (self.builder.block, self.state.clone());
            self.recursion().exits.push(end);
        }
        let mut recursion = self.recursions.pop().expect("it was opened above");
        self.close(&recursion);
        if let Some(obstacle) = recursion.obstacle {
            let deopts = self.builder.function.deopts.values_mut().skip(first_deopt);
            let within = deopts.filter(|deopt| deopt.suspended_after.len() > self.recursions.len());
            within.for_each(|deopt| deopt.resumption = Resumption::Blocked(obstacle));
        }
        for (_, state) in &mut recursion.exits {
            state.set(Hidden::Stack, recursion.bottom);
            state.slots[first_pin..pins].fill(None);
            state.forget_unreachable();
        }
        self.merge_after(recursion.exits)
    }

    /// `positions` has those of the slots that are to cross, each in the place that it has among them.
    /// No two passages but the callers' are crossed at once, so they take their numbers from one `pool` of parameters.
    /// References would join their zones that way.
    fn plan_passage(&mut self, site: Site, header: Block, positions: &[Option<usize>], variance: Variance) -> Passage {
        let differences = self.speculations.loops.get(&site).cloned().unwrap_or_default();
        let join = self.plan_slots(positions, variance, &differences);
        let mut pool = self.recursions.last_mut().filter(|it| it.header == header).map(|it| &mut it.pool);
        let (function, mut params) = (&mut *self.builder.function, Vec::new());
        for own in function.blocks[join.block].params.clone() {
            let ty = function.ty(own);
            let spare =
                pool.iter().flat_map(|pool| pool.iter()).find(|&it| function.ty(*it) == ty && !params.contains(it));
            params.push(spare.copied().unwrap_or_else(|| {
                let param = function.add_param(header, ty);
                pool.iter_mut().filter(|_| ty.scalar != Scalar::Ref).for_each(|pool| pool.push(param));
                param
            }));
        }
        Passage { site, join, params }
    }

    fn pass(&mut self, passage: &Passage, positions: &[Option<usize>], passed: &mut Passed) {
        let mut differences = self.speculations.loops.remove(&passage.site).unwrap_or_default();
        match self.fit_slots(&passage.join, Some(positions), &mut differences) {
            Some(args) => passed.extend(passage.params.iter().copied().zip(args)),
            None => self.is_invalidated = true,
        }
        self.speculations.loops.insert(passage.site, differences);
    }

    /// Adds the slots to the state. Several calls may give their results through one passage, so its virtual objects
    /// get new names, unless they are the callers'.
    fn receive(&mut self, passage: &Passage, renames: bool) {
        let (slots, virtuals) = passage.join.with_params(self, &passage.params, renames);
        self.state.slots.extend(slots);
        self.state.virtuals.extend(virtuals);
    }

    /// It must come after whatever else may allocate.
    fn pass_callers(&mut self, passed: &mut Passed) {
        let (callers, count) = (self.recursion().callers.clone(), self.recursion().outer_slots);
        self.pass(&callers, &Vec::from_iter((0..count).map(Some)), passed);
    }

    /// Returns the procedure's target. Its arguments must share no virtual object with the other slots, but for pins.
    fn pass_arguments(&mut self, method: MethodId, arguments: Range<usize>) -> Outcome<(Value, Passed)> {
        let (site, header, pins) = (self.recursion().site, self.recursion().header, self.recursion().pins);
        let invariant = |slot: usize| {
            let outside = self.state.slots[slot]
                .filter(|it| !self.state.virtuals.contains_key(it) && self.is_always_defined(*it));
            let is_varying = self.speculations.varies(method, slot - arguments.start);
            outside
                .map(Invariant::Value)
                .or(self.pin_holding(slot, pins).map(Invariant::Pinned))
                .filter(|_| !is_varying)
        };
        let invariants = Vec::from_iter(arguments.clone().map(invariant));
        let positions =
            Vec::from_iter(arguments.clone().zip(&invariants).map(|(slot, it)| it.is_none().then_some(slot)));
        if self.recursion().position_of(method).is_none() {
            let arguments = self.plan_passage(site_within(site, method), header, &positions, Variance::Everything);
            self.recursion().procedures.push(Procedure { method, invariants: invariants.clone(), arguments });
        }
        let index = self.recursion().position_of(method).expect("it was just added");
        let procedure = self.recursion().procedures[index].clone();
        let differing =
            Vec::from_iter((0..invariants.len()).filter(|&slot| invariants[slot] != procedure.invariants[slot]));
        let (broken, is_broken) = (differing.iter().map(|&slot| (method, slot)), !differing.is_empty());
        self.speculations.varying.extend(broken);
        if is_broken {
            return Err(self.start_again());
        }
        let mut passed = Passed::default();
        self.pass(&procedure.arguments, &positions, &mut passed);
        Ok((self.builder.int(!(index as i32)), passed))
    }

    /// The state at a landing, with no frames yet.
    fn land(&mut self, target: i32, loops: Vec<Reentry>) {
        let block = self.builder.function.add_block();
        self.recursion().landings.push(Landing { target, block, loops });
        let (callers, hidden) = (self.recursion().callers.clone(), self.recursion().hidden);
        (self.builder.block, self.state) = (block, State { slots: Vec::new(), virtuals: FxHashMap::default(), hidden });
        self.receive(&callers, false);
        self.state.set(Hidden::Target, self.builder.int(0));
    }

    fn go_round(&mut self, target: Value, mut passed: Passed) {
        self.state.set(Hidden::Target, target);
        let (block, hidden) = (self.builder.block, self.state.hidden);
        passed.extend(self.recursion().hidden.into_iter().zip(hidden));
        self.recursion().jumps.push((block, passed));
    }

    fn translate_procedure(&mut self, index: usize, procedure: &Procedure) -> Outcome {
        self.land(!(index as i32), Vec::new());
        let first = self.state.slots.len();
        self.receive(&procedure.arguments, true);
        for (slot, invariant) in (first..).zip(&procedure.invariants) {
            self.state.slots[slot] = match *invariant {
                Some(Invariant::Value(value)) => Some(value),
                Some(Invariant::Pinned(pin)) => self.state.slots[pin],
                None => continue,
            };
        }
        let (spent, suspended) = (self.spent, self.recursion().suspended);
        let first_value = self.builder.function.values.len();
        match self.inline(procedure.method, procedure.invariants.len(), None, false) {
            Ok(()) | Err(Stop::Deoptimized) => {}
            stop => return stop,
        }
        let is_shared = self.speculations.shared.contains(&procedure.method);
        if is_shared && self.replay.is_none() {
            self.note_copy(procedure.method, self.builder.function.values.len() - first_value);
        }
        let calls = self.recursion().suspended - suspended;
        let has_loops = self.recursion().landings.iter().any(|landing| !landing.loops.is_empty());
        let may_peel = calls > 0 && !has_loops && !is_shared;
        let is_small = may_peel && (self.spent - spent) / 8 * (1 + calls) <= MAX_PEELED;
        let levels = self.speculations.peeled.get(&procedure.method).copied().unwrap_or(0);
        if is_small && levels < MAX_LEVELS && !self.is_invalidated {
            self.speculations.peeled.insert(procedure.method, levels + 1);
            return Err(self.start_again());
        }
        Ok(())
    }

    /// The form of a method's result, if it has one. Until a return has shown more, a reference is taken to be real.
    fn result_of(&mut self, method: &Method) -> Option<(Kind, Passage)> {
        let (kind, descriptor) = (method.signature.result?, result_type(method));
        if !self.recursion().results.contains_key(descriptor) {
            let (site, header) = (site_within(self.recursion().site, descriptor), self.recursion().header);
            let (slot, zero) = (self.state.slots.len(), self.builder.number(scalar(kind), 0));
            self.state.slots.push(Some(zero));
            let passage = self.plan_passage(site, header, &[Some(slot)], Variance::Everything);
            self.state.slots.pop();
            self.recursion().results.insert(descriptor.into(), passage);
        }
        Some((kind, self.recursion().results[descriptor].clone()))
    }

    fn receive_result(&mut self, callee: MethodId) {
        if let Some((kind, passage)) = self.result_of(&self.program.method(callee).0) {
            self.receive(&passage, true);
            self.state.slots.extend(kind.is_wide().then_some(None as Slot));
        }
    }

    /// Whether the current method is a procedure whose returns go to landings.
    pub fn returns_to_landing(&self) -> bool {
        let has_landings =
            |it: &Recursion| !it.has_only_tail_calls && it.host != self.activations.last().map(|call| call.id);
        self.is_in_procedure() && self.recursions.last().is_some_and(has_landings)
    }

    /// For any other procedure's path that has returned.
    pub fn leave_recursion(&mut self, arrival: Arrival) {
        self.recursion().exits.push(arrival);
    }

    /// Translates a return instruction that goes to a landing.
    pub fn return_to_landing(&mut self) {
        let (method, pc, mut passed) = (self.current().method.clone(), self.current().pc, Passed::default());
        self.drop_dead_locals(pc);
        if let Some((kind, passage)) = self.result_of(&method) {
            let (slot, outer_slots) = (self.state.slots.len() - kind.slots(), self.recursion().outer_slots);
            self.state.slots[slot] = Some(self.narrow(kind, self.state.peek(kind.slots())));
            self.separate(outer_slots, outer_slots..outer_slots, &[slot], 0);
            self.pass(&passage, &[Some(slot)], &mut passed);
        }
        self.pass_callers(&mut passed);
        let (top, bottom, end) = (self.state.get(Hidden::Stack), self.recursion().bottom, self.builder.int(END));
        let is_last = if self.recursion().host.is_some() {
            self.constants.no
        } else {
            self.builder.compare(Condition::Eq, top, bottom)
        };
        let number = self.latest_suspension();
        let landing = self.builder.binary_with(Binary::Add, number, 1);
        let target = self.builder.select(is_last, end, landing);
        self.recursion().has_returned = true;
        self.go_round(target, passed);
    }

    /// Whether the current procedure has nothing left to do but to return what this call does.
    fn is_tail_call(&self, callee: &Method, depth: usize) -> bool {
        let is_replayed = self.replay.as_ref().is_some_and(|replay| replay.depth > depth);
        let only_returns = |call: &Activation| {
            let code = &call.method.code.as_ref().expect("an inlined method has code").instructions;
            let jump =
                |&pc: &usize| if let Instruction::Goto(next) = code[pc] { (next > pc).then_some(next) } else { None };
            let next = std::iter::successors(Some(call.pc + 1), jump).last().expect("there is a first");
            matches!(code[call.pc], Instruction::Invoke(..))
                && matches!(code[next], Instruction::Return(_))
                && result_type(&call.method) == result_type(callee)
        };
        !is_replayed && self.activations[depth..].iter().all(only_returns)
    }

    /// Pushes the frames, calls, and goes on at the landing.
    fn suspend(&mut self, callee: MethodId, arguments: Range<usize>) -> Outcome {
        let &mut Recursion { depth, site, outer_slots, has_only_tail_calls, host, .. } = self.recursion();
        if host == Some(callee) || has_only_tail_calls && !self.is_tail_call(&self.program.method(callee).0, depth) {
            self.speculations.returning.insert(site);
            return Err(self.start_again());
        }
        if let Some(name) = self.bulky_optional(outer_slots..arguments.start).filter(|_| self.replay.is_none()) {
            return self.split_on_virtual(name, &mut |this| this.push_and_call(callee, arguments.clone()));
        }
        self.push_and_call(callee, arguments)
    }

    /// A virtual object in these slots that may be null or real, and is worth a branch that spares saving it then.
    fn bulky_optional(&self, slots: Range<usize>) -> Option<Value> {
        let (state, pins) = (&self.state, &self.state.slots[..self.pins_in_use()]);
        let size = |name| {
            state.reachable_before([name], pins).iter().map(|it| state.virtuals[it].fields().len()).sum::<usize>()
        };
        state.slots[slots].iter().flatten().copied().find(|&name| !self.is_certain(name) && size(name) >= BULKY)
    }

    fn push_and_call(&mut self, callee: MethodId, arguments: Range<usize>) -> Outcome {
        let &mut Recursion { depth, pins, outer_slots, has_only_tail_calls, .. } = self.recursion();
        let moved = self.moved_arguments(callee, arguments.clone(), pins);
        self.separate(outer_slots, outer_slots..arguments.start, &moved, pins);
        let (target, mut passed) = self.pass_arguments(callee, arguments.clone())?;
        self.pass_callers(&mut passed);

        let obstacle = |call: &Activation| call.holds_lock().then_some(HOLDS_LOCK).or(call.analysis.obstacle);
        self.recursion().obstacle = self.activations[depth..].iter().find_map(obstacle).or(self.recursion().obstacle);
        // Frames that wait within what is to be replayed could not be finished, unless the whole recursion is.
        self.effects += usize::from(self.replay.as_ref().is_none_or(|replay| replay.depth > depth));
        let pushed = self.push_frames(arguments.start, !has_only_tail_calls);
        self.go_round(target, passed);
        if has_only_tail_calls {
            self.kept += 1;
            return Err(Stop::Deoptimized);
        }
        let loops = self.loops_to_reenter(depth);
        self.recursion().suspended += 1;
        self.land(pushed.number as i32 + 1, loops);
        self.pop_frames(pushed);
        self.receive_result(callee);
        Ok(())
    }
}
