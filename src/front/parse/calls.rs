//! Finds the methods that a call may run, and inlines them.

use super::nesting::{is_of_tree, may_nest};
use super::state::State;
use crate::bytecode::sorts::sort_stand_in;
use crate::bytecode::{Access, Dispatch, Instruction, Member, Method, MethodId, names};
use crate::front::deopt::guards;
use crate::front::views::buffers::is_buffer;
use crate::front::views::segments::is_segment;
use crate::front::{MAX_CALL_DEPTH, MAX_INSTRUCTIONS, Outcome, Refusal, Site, Stop, Translator};
use crate::ir::{Block, Scalar};

/// A method is taken to be recursive when it is called within so many calls of itself: on one object, or on any. Below
/// that it may be a composed function, or a collection of collections.
const RECURSIVE_AFTER: usize = 3;
const RECURSIVE_ON_OTHERS_AFTER: usize = 8;
/// The most calls that are left out of one kernel for their size.
const MAX_SKIPPED: usize = 8;

/// Code that is there for its dealings with the JVM or the outside world. No path through it would stay on a device for
/// long, and to compile it would only make every launch marshal its objects. Each is the start of a class's name.
const OPAQUE: [&str; 22] = [
    "java/io/",
    "java/lang/Class",
    "java/lang/Module",
    "java/lang/Runtime",
    "java/lang/StackWalker",
    "java/lang/Thread",
    "java/lang/invoke/",
    "java/lang/ref/",
    "java/lang/reflect/",
    "java/net/",
    "java/nio/",
    "java/security/",
    "java/text/",
    "java/util/Formatter",
    "java/util/concurrent/ForkJoin",
    "java/util/concurrent/locks/",
    "java/util/logging/",
    "jdk/internal/math/DoubleToDecimal",
    "jdk/internal/math/FloatToDecimal",
    "jdk/internal/math/FloatingDecimal",
    "jdk/internal/misc/",
    "sun/misc/",
];

pub fn is_opaque(class: &str) -> bool {
    // Arithmetic code asks for the byte order, which is a constant.
    class == names::SUNDA
        || (class != "java/nio/ByteOrder" && !is_buffer(class) && OPAQUE.iter().any(|prefix| class.starts_with(prefix)))
}

/// What keeps a method from being inlined, whoever calls it.
pub fn obstacle(method: &Method) -> Option<String> {
    let flaws = [(Access::NATIVE, "native"), (Access::ABSTRACT, "abstract"), (Access::SYNCHRONIZED, "synchronized")];
    match flaws.into_iter().find(|(flag, _)| method.access.any(*flag)) {
        Some((_, flaw)) => Some(format!("the {flaw} method {}", method.full_name())),
        None if method.class == names::AGENT_BRIDGE => Some("another parallel stream".into()),
        None => (is_opaque(&method.class) && !may_nest(method)).then(|| format!("the method {}", method.full_name())),
    }
}

/// Whether a method could be inlined, were it not for the lock on its receiver.
fn has_only_a_lock(method: &Method) -> bool {
    method.access.any(Access::SYNCHRONIZED)
        && !method.access.any(Access::NATIVE | Access::STATIC)
        && !is_opaque(&method.class)
}

/// What a virtual call does for some class of receiver.
#[derive(PartialEq, Eq, Hash)]
enum Selection {
    Method(MethodId),
    /// Why it is left to the JVM.
    Unknown(String),
    /// It throws, since the class lacks the interface.
    Incompatible,
}

/// A point to which the translation can go back.
pub struct Mark {
    block: Block,
    inst_count: usize,
    state: State,
    recursion: (usize, usize, Option<&'static str>),
}

impl Translator<'_> {
    pub fn mark(&self) -> Mark {
        let block = self.builder.block;
        let recursion = self.recursions.last().map_or((0, 0, None), |recursion| recursion.mark());
        let inst_count = self.builder.function.blocks[block].insts.len();
        Mark { block, inst_count, state: self.state.clone(), recursion }
    }

    pub fn undo(&mut self, mark: Mark) {
        self.builder.function.blocks[mark.block].insts.truncate(mark.inst_count);
        (self.builder.block, self.state) = (mark.block, mark.state);
        self.recursions.last_mut().into_iter().for_each(|recursion| recursion.undo(mark.recursion));
    }

    pub fn invoke(&mut self, dispatch: Dispatch, name: &Member) -> Outcome {
        let is_intrinsic = dispatch == Dispatch::Static && (self.nested_call(name)? || self.intrinsic(name)?);
        if is_intrinsic || self.atomic_access(name)? || self.uninitialized_bytes(name)? || self.address_size(name) {
            return Ok(());
        }
        if let Some(stand_in) = self.ask(|program, from| sort_stand_in(program, from, name))? {
            return self.call(stand_in, false);
        }
        // These have no descriptor of their own to be found by.
        if name.class.starts_with("java/lang/invoke/") {
            return Err(self.unsupported(format!("the method {}.{}", name.class.replace('/', "."), name.name)));
        }
        let (callee, is_bound) = self.ask(|program, from| program.resolve_method(from, dispatch, name))?;
        let (method, owner) = self.program.method(callee);
        if dispatch == Dispatch::Static {
            self.require_initialized(owner)?;
            return self.call_selected(callee);
        }
        if is_opaque(&method.class) && method.class != "java/lang/Class" {
            return Err(self.unsupported(format!("the method {}", method.full_name())));
        }
        let depth = method.argument_slots();
        if is_buffer(&method.class) || is_segment(&method.class) {
            if self.call_on_choice(depth, dispatch, name)? {
                return Ok(());
            }
            self.assume_present(self.state.peek(depth));
        }
        // The verifier lets any object pass for an interface, so the call itself tests the class.
        let interface = name.is_of_interface && dispatch == Dispatch::Virtual;
        let interface =
            interface.then(|| self.ask(|program, from| program.resolve_class(from, &name.class))).transpose()?;
        if is_bound && interface.is_none() {
            self.check_present(self.state.peek(depth))?;
            return self.call_selected(callee);
        }
        self.unmixed(depth, &mut |this| {
            this.check_present(this.state.peek(depth))?;
            // A method that cannot be selected is left to the JVM, for those classes alone.
            let mut select = |this: &mut Self, class| match this.program.is_subtype(class, interface.unwrap_or(owner)) {
                true if is_bound => Some(Selection::Method(callee)),
                true => Some(match this.program.select_method(class, callee) {
                    Ok(selected) => Selection::Method(selected),
                    Err(missing) => Selection::Unknown(missing.to_string()),
                }),
                false => interface.map(|_| Selection::Incompatible),
            };
            this.dispatch(depth, &mut select, &mut |this, selected, _| match selected {
                Selection::Method(selected) => this.call_selected(*selected),
                Selection::Unknown(missing) => Err(this.unsupported(missing.clone())),
                Selection::Incompatible => this.check(this.constants.no),
            })
        })
    }

    fn call_selected(&mut self, callee: MethodId) -> Outcome {
        let (method, _) = self.program.method(callee);
        if self.native(callee, &method)? || self.atomic_method(&method)? || self.generator_method(callee, &method)? {
            return Ok(());
        }
        if self.buffer_access(&method)? || self.segment_access(&method)? {
            return Ok(());
        }
        let is_library = self.current().is_library;
        self.call(callee, is_library)
    }

    /// Inlines a method whose arguments are on the stack.
    pub fn call(&mut self, callee: MethodId, is_library: bool) -> Outcome {
        let (method, _) = self.program.method(callee);
        let Some(construct) = obstacle(&method) else { return self.call_inlinable(callee, &method, is_library) };
        if has_only_a_lock(&method) && self.is_certain(self.state.peek(method.argument_slots())) {
            // An effect fails the attempt around this call, which then elides the locks.
            if self.replay.is_some() && !self.speculations.keeps_locks {
                return self.call_inlinable(callee, &method, is_library);
            }
            // If the JVM can make the whole call again, an item may leave within it even after an effect.
            if self.attempt(|this| this.call_inlinable(callee, &method, is_library).map(|()| true))? {
                return Ok(());
            }
            // A procedure's receiver may be allocated on the way in.
            let receiver = self.state.peek(method.argument_slots());
            if !self.speculations.recursive.contains(&callee) && self.elide_lock(receiver) {
                return self.call_inlinable(callee, &method, is_library);
            }
        }
        Err(self.unsupported(construct))
    }

    /// Translates an instruction with `steps`. If they pass a limit and not every item comes this way, the next
    /// translation leaves the instruction to the JVM.
    pub fn unless_too_large<T>(&mut self, site: Site, steps: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        if let Some(limit) = self.speculations.skipped.get(&site) {
            return Err(self.unsupported(format!("a call that is past the limit of {limit}")));
        }
        let (depth, spent) = (self.activations.len(), self.spent);
        let outcome = steps(self);
        if let Err(Stop::Refused(Refusal::Limit { limit, .. })) = &outcome {
            self.activations.truncate(depth);
            // Leave out the innermost call that took a quarter of the limit, and a larger one each time that was not
            // enough.
            let eighths = (2 + self.speculations.skipped.len()).min(6);
            let is_to_blame = self.spent - spent > eighths * MAX_INSTRUCTIONS && self.ahead().is_conditional;
            if is_to_blame && self.speculations.skipped.len() < MAX_SKIPPED {
                self.speculations.skipped.insert(site, limit.clone());
                return Err(Stop::Invalidated);
            }
        }
        outcome
    }

    fn call_inlinable(&mut self, callee: MethodId, method: &Method, is_library: bool) -> Outcome {
        self.ask(|program, _| program.check_stack())?;
        let pc = self.current().pc;
        self.drop_dead_locals(pc);

        let (mark, site, spent) = (self.mark(), self.site(callee.as_u32() as usize), self.spent);
        let (deopt_count, kept, region) = (self.builder.function.deopts.len(), self.kept, self.open_region(false));
        match self.unless_too_large(site, |this| this.enter(callee, method, is_library)) {
            Ok(()) => {
                self.close_region(region);
                Ok(())
            }
            Err(Stop::Deoptimized) if self.kept == kept => {
                let deopts = self.builder.function.deopts.values().skip(deopt_count);
                let (cause, place) = guards::decisive(deopts).ok_or(Stop::Deoptimized)?;
                // No item gets through the callee, so leave before it: the JVM then runs it as one ordinary call.
                self.undo(mark);
                self.spent = spent + (self.spent - spent) / 8;
                Err(self.leave(cause, Some(place)))
            }
            outcome => outcome,
        }
    }

    fn enter(&mut self, callee: MethodId, method: &Method, is_library: bool) -> Outcome {
        let slots = method.argument_slots();
        // The frames of what is to be replayed cannot wait for a call.
        let is_shared = self.speculations.shared.contains(&callee);
        let is_inlined = is_shared && self.replay.is_some() && self.activations.iter().all(|call| call.id != callee);
        if self.speculations.recursive.contains(&callee) && !is_inlined {
            // What the JDK makes for a record has no frame to wait in, so such a recursion is replayed as a whole.
            let is_generated = matches!(method.code.as_ref().map(|code| &code.instructions[..]),
                Some([.., Instruction::InvokeDynamic(site), Instruction::Return(_)]) if site.name == method.name);
            let recurse = |this: &mut Self| this.recurse(callee, slots);
            let is_replayed =
                is_generated && self.recursions.is_empty() && self.attempt(|it| recurse(it).map(|()| true))?;
            return if is_replayed { Ok(()) } else { recurse(self) };
        }
        let first = (slots > 0).then(|| self.state.peek(slots));
        let subject = first.filter(|&first| self.builder.ty(first).scalar == Scalar::Ref && self.is_everywhere(first));
        // A recursion through the API passes through a method of the user's too.
        let is_api = may_nest(method) || method.class == names::NESTED_LOOPS || is_of_tree(method);
        let outer = || self.activations.iter().filter(|outer| outer.id == callee && !is_api);
        if outer().filter(|outer| outer.subject == subject).count() >= RECURSIVE_AFTER
            || outer().count() >= RECURSIVE_ON_OTHERS_AFTER
        {
            self.speculations.recursive.insert(callee);
            return Err(Stop::Invalidated);
        }
        // The lambda's own method is the second activation, under the generated `accept`.
        if self.activations.len() > MAX_CALL_DEPTH + 1 && !is_library {
            let limit = format!("{MAX_CALL_DEPTH} nested calls");
            return Err(Stop::Refused(Refusal::Limit { limit, place: self.place() }));
        }
        let first_value = self.builder.function.values.len();
        self.inline(callee, slots, subject, is_library)?;
        // The maths has no frames that could wait, a procedure can hold no lock, and a fold must stay outside all
        // loops.
        if !is_library
            && !is_api
            && !method.access.any(Access::SYNCHRONIZED)
            && self.replay.is_none()
            && !self.activations.last().is_some_and(|it| is_of_tree(&it.method))
        {
            self.note_copy(callee, self.builder.function.values.len() - first_value);
        }
        Ok(())
    }
}
