//! The classes of `java.util.concurrent.atomic`. They are compiled from their own bytecode, down to the calls of
//! `Unsafe` and `VarHandle` with which they reach their values.

use crate::bytecode::{Dispatch, Field, Kind, Library, Member, Method, Signature, names};
use crate::front::{Outcome, Stop, Translator, element, scalar};
use crate::ir::{Action, Condition, ObjectOp, Op, Slot, Update, Value};

const PACKAGE: &str = "java/util/concurrent/atomic/";

#[derive(Clone, Copy)]
struct Atomic<'a> {
    /// The class that declares its field.
    class: &'a str,
    kind: Kind,
    descriptor: &'static str,
    is_array: bool,
}

/// The base of an adder or an accumulator.
const STRIPED: Atomic =
    Atomic { class: "java/util/concurrent/atomic/Striped64", kind: Kind::Long, descriptor: "J", is_array: false };

impl Atomic<'_> {
    fn of(class: &str) -> Option<Atomic<'_>> {
        let name = class.strip_prefix(PACKAGE)?.strip_prefix("Atomic")?;
        let (kind, descriptor) = match name.trim_end_matches("Array") {
            "Integer" | "Boolean" => (Kind::Int, "I"),
            "Long" => (Kind::Long, "J"),
            "Reference" => (Kind::Reference, "Ljava/lang/Object;"),
            _ => return None,
        };
        Some(Atomic { class, kind, descriptor, is_array: name.ends_with("Array") })
    }
}

/// The memory orders in these names are all weaker than the volatile one, which therefore serves.
fn action_of(method: &str) -> Option<Action> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| method.starts_with(prefix));
    Some(match () {
        () if starts(&["compareAnd", "weakCompareAnd"]) => Action::Update(Update::CompareExchange),
        () if starts(&["getAndSet"]) => Action::Update(Update::Exchange),
        () if starts(&["getAndAdd"]) => Action::Update(Update::Add),
        () if starts(&["getAnd"]) => return None,
        () if starts(&["get"]) => Action::Get { is_volatile: true },
        () if starts(&["set", "put"]) => Action::Set { is_volatile: true },
        () => return None,
    })
}

impl Translator<'_> {
    /// Translates a call, if it is one with which an atomic reaches its value.
    pub fn atomic_access(&mut self, callee: &Member) -> Outcome<bool> {
        if callee.class == names::ATOMICS {
            return self.access_base(&callee.name).map(|()| true);
        }
        let is_unsafe = callee.class == "jdk/internal/misc/Unsafe";
        let caller = self.current().method.clone();
        let is_access = is_unsafe || callee.class == "java/lang/invoke/VarHandle";
        let Some(atomic) = Atomic::of(&caller.class).filter(|_| is_access) else { return Ok(false) };
        let Some(action) = action_of(&callee.name) else { return Ok(false) };
        let Ok(signature) = Signature::parse(&callee.descriptor) else { return Ok(false) };
        let slots = signature.slots();
        let is_virtual_object =
            atomic.kind != Kind::Reference && !atomic.is_array && self.is_certain(self.state.peek(slots));
        if !is_virtual_object {
            self.materialize(&self.state.top_values(slots));
        }
        let mut operands = self.state.top_values(slots);
        // The IR has what is expected last.
        let values: Vec<Value> = operands.drain(1 + usize::from(is_unsafe || atomic.is_array)..).rev().collect();
        let found = if is_virtual_object {
            let field = self.value_field(atomic)?;
            self.access_virtual(operands[0], field, action, &values)
        } else {
            self.access_real(atomic, &operands, action, &values)?
        };
        self.state.discard(slots + 1);
        match signature.result {
            Some(_) if callee.name.contains("ompareAndSet") => {
                let has_swapped = self.builder.compare(Condition::Eq, found, values[1]);
                self.push_truth(has_swapped);
            }
            Some(_) => self.state.push(atomic.kind, found),
            None => {}
        }
        Ok(true)
    }

    pub fn note_volatile(&mut self, slot: Slot) {
        if !self.inputs.assumptions.volatile_places.contains_key(&slot) {
            let place = self.place();
            self.inputs.assumptions.volatile_places.insert(slot, place);
        }
    }

    fn value_field(&mut self, Atomic { class, descriptor, .. }: Atomic) -> Outcome<Field> {
        self.field_named(class, if class.ends_with("Striped64") { "base" } else { "value" }, descriptor)
    }

    fn array_field(&mut self, atomic: Atomic) -> Outcome<Field> {
        self.field_named(atomic.class, "array", &format!("[{}", atomic.descriptor))
    }

    /// Applies an action to the field of an atomic that is a virtual object. Returns what the field held.
    fn access_virtual(&mut self, atomic: Value, field: Field, action: Action, values: &[Value]) -> Value {
        let old = self.read_field(atomic, field);
        let new = match action {
            Action::Get { .. } => return old,
            Action::Set { .. } => values[0],
            Action::Update(update) => self.builder.updated(update, old, values),
        };
        self.write_virtual(atomic, self.position_in(atomic, field), new, self.constants.yes);
        old
    }

    /// The same for a real one. `place` is the atomic, or its array and an index, which is checked.
    fn access_real(&mut self, atomic: Atomic, place: &[Value], action: Action, values: &[Value]) -> Outcome<Value> {
        let is_read = matches!(action, Action::Get { .. });
        if matches!(action, Action::Update(Update::CompareExchange | Update::Exchange)) {
            self.check_spin_limit();
        }
        if !is_read {
            self.check_publication(place[0]);
        }
        let (slot, place) = if atomic.is_array {
            self.note_volatile(Slot::Element(element(atomic.kind)));
            if is_read {
                let array = self.array_field(atomic)?;
                self.inputs.assumptions.atomic_arrays.insert(array.id);
                self.note_read(true);
            }
            self.check_bounds(place[0], place[1])?;
            self.effects += usize::from(!is_read);
            (Slot::Element(element(atomic.kind)), &place[..2])
        } else {
            let field = self.value_field(atomic)?;
            if is_read {
                self.note_field_read(field);
            } else {
                self.note_write(place[0], field);
            }
            (Slot::Field(field.id.as_u32()), &place[..1])
        };
        let access = Op::Object(ObjectOp::Access(slot, action));
        Ok(self.builder.push(access, scalar(atomic.kind), &[place, values].concat()))
    }

    /// Translates a call, if it is of a method that loops in the JDK and can be one update here.
    pub fn atomic_method(&mut self, method: &Method) -> Outcome<bool> {
        if let (Some(class), "add" | "accumulate") = (method.class.strip_prefix(PACKAGE), &*method.name) {
            return self.update_striped(class, method);
        }
        let applies =
            matches!(&*method.name, "accumulateAndGet" | "getAndAccumulate" | "updateAndGet" | "getAndUpdate");
        let Some(atomic) = Atomic::of(&method.class).filter(|it| applies && it.kind != Kind::Reference) else {
            return Ok(false);
        };
        let slots = method.argument_slots();
        let mut found = None;
        self.real_at(slots);
        let is_one_update = self.attempt(|this| {
            found = this.as_update(atomic, method.name.contains("ccumulate"))?;
            Ok(found.is_some())
        });
        let Some((update, operand)) = found.filter(|_| matches!(is_one_update, Ok(true))) else { return is_one_update };
        let mut place = vec![self.state.peek(slots)];
        if atomic.is_array {
            let array = self.array_field(atomic)?;
            place = vec![self.read_field(place[0], array), self.state.peek(slots - 1)];
        }
        let old = self.access_real(atomic, &place, Action::Update(update), &[operand])?;
        let combiner = update.combiner().expect("only these are looked for");
        let result = if method.name.starts_with("get") { old } else { self.builder.binary(combiner, old, operand) };
        self.state.finish(slots, atomic.kind, result);
        Ok(true)
    }

    /// `class` is the simple name of an adder or an accumulator. The stack has that, and a long or a double.
    fn update_striped(&mut self, class: &str, method: &Method) -> Outcome<bool> {
        let (total, term, kind) = (self.real_at(3), self.state.peek(2), method.signature.parameters[0]);
        let operator = format!("Ljava/util/function/{kind:?}BinaryOperator;");
        let function = match class {
            "LongAccumulator" | "DoubleAccumulator" => {
                Some(self.read_named(total, &method.class, "function", &operator)?)
            }
            _ => None,
        };
        let mut update = (class == "LongAdder").then_some((Update::Add, term));
        if let Some(function) = function.filter(|_| kind == Kind::Long) {
            let is_one_update = self.attempt(|this| {
                this.state.push(Kind::Reference, function);
                update = this.as_update(STRIPED, true)?;
                this.state.discard(1);
                Ok(update.is_some())
            })?;
            update = update.filter(|_| is_one_update);
        }
        if let Some((update, operand)) = update {
            self.access_real(STRIPED, &[total], Action::Update(update), &[operand])?;
            self.state.discard(3);
            return Ok(true);
        }
        let descriptor =
            format!("(L{};{}{})V", method.class, kind.letter(), if function.is_some() { &operator } else { "" });
        let stand_in = self.ask(|program, _| program.library_method(Library::Atomics, &method.name, &descriptor))?;
        let is_translated = self.attempt(|this| {
            function.inspect(|&function| this.state.push(Kind::Reference, function));
            stand_in.map_or(Ok(false), |stand_in| this.call(stand_in, false).map(|()| true))
        })?;
        self.effects += 1;
        if is_translated {
            Ok(true)
        } else {
            Err(self.unsupported(format!("{}, whose function has an effect,", method.full_name())))
        }
    }

    /// An update that succeeds ends its stand-in, so it does not count as an effect there.
    fn access_base(&mut self, intrinsic: &str) -> Outcome {
        if intrinsic == names::BASE {
            let found = self.access_real(STRIPED, &[self.state.peek(1)], Action::Get { is_volatile: true }, &[])?;
            self.state.finish(1, Kind::Long, found);
            return Ok(());
        }
        let ([total, expected, bits], effects) = ([5, 4, 2].map(|depth| self.state.peek(depth)), self.effects);
        let found = self.access_real(STRIPED, &[total], Action::Update(Update::CompareExchange), &[bits, expected])?;
        let has_swapped = self.builder.compare(Condition::Eq, found, expected);
        self.effects = effects;
        self.state.discard(5);
        self.push_truth(has_swapped);
        Ok(())
    }

    /// Applies the function on top of the stack to an unknown value, to see whether it only adds to it or bounds it.
    fn as_update(&mut self, atomic: Atomic, is_binary: bool) -> Outcome<Option<(Update, Value)>> {
        let Atomic { kind, descriptor, .. } = atomic;
        let (block, start) = (self.builder.block, self.builder.function.blocks[self.builder.block].insts.len());
        let unknown = self.builder.function.placeholder(scalar(kind).into());
        let operand = is_binary.then(|| self.state.peek(1 + kind.slots()));
        self.state.push(Kind::Reference, self.state.peek(1));
        [unknown].into_iter().chain(operand).for_each(|argument| self.state.push(kind, argument));
        let (word, arity) =
            (if kind == Kind::Int { "Int" } else { "Long" }, if is_binary { "Binary" } else { "Unary" });
        let class = format!("java/util/function/{word}{arity}Operator");
        let descriptor = format!("({}){descriptor}", descriptor.repeat(1 + usize::from(is_binary)));
        let apply = Member::new(&class, &format!("applyAs{word}"), &descriptor);
        match self.invoke(Dispatch::Virtual, &apply) {
            Err(Stop::Deoptimized) => return Ok(None),
            outcome => outcome?,
        }
        let (result, function) = (self.state.pop(kind), &mut *self.builder.function);
        let (Op::Binary(op), &[a, b]) = function.parts(result) else { return Ok(None) };
        let mut updates = [Update::Add, Update::Min, Update::Max].into_iter();
        let Some(update) = updates.find(|update| update.combiner() == Some(op)) else { return Ok(None) };
        let is_unknown = |value: &Value| [unknown, result].contains(value);
        let depends = |&inst: &Value| inst != result && function.values[inst].args.iter().any(is_unknown);
        let mut kept = self.state.virtuals.values().flat_map(|virtual_object| &virtual_object.parts);
        if self.builder.block != block
            || kept.any(is_unknown)
            || (a == unknown) == (b == unknown)
            || function.blocks[block].insts[start..].iter().any(depends)
        {
            return Ok(None);
        }
        function.blocks[block].insts.retain(|&inst| inst != result);
        Ok(Some((update, if a == unknown { b } else { a })))
    }
}
