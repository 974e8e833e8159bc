//! The JDK's native methods on objects and arrays, and the few others that rest on its internals.

use crate::bytecode::{ClassId, Kind, Library, Member, Method, MethodId};
use crate::front::escape::virtual_objects::Layout;
use crate::front::parse::state::VirtualObject;
use crate::front::{Arm, Outcome, Stop, Translator};
use crate::ir::{Binary, Cause, Condition, ObjectOp, Op, Scalar, Value};

fn is_generic_copy(method: &Method) -> bool {
    method.descriptor.starts_with("([Ljava/lang/Object;") && !method.descriptor.contains("Class")
}

/// Whether a method's first parameter is an array of longs or doubles.
fn is_wide(method: &Method) -> bool {
    method.descriptor.starts_with("([J") || method.descriptor.starts_with("([D")
}

fn is_one_number(method: &Method) -> bool {
    matches!(method.signature.parameters[..], [kind] if kind != Kind::Reference)
}

impl<'p> Translator<'p> {
    /// Translates a call whose receiver, if it has one, is present. Returns false if it is not one of these.
    pub fn native(&mut self, id: MethodId, method: &Method) -> Outcome<bool> {
        match (&*method.class, &*method.name) {
            ("java/lang/Object", "getClass") => self.get_class()?,
            ("java/lang/Object", "clone") => self.for_each_class(1, &mut Self::clone_as)?,
            ("java/lang/Object" | "java/lang/Enum", "hashCode") | ("java/lang/System", "identityHashCode") => {
                self.identity_hash()?
            }
            ("java/util/concurrent/ConcurrentHashMap", "tabAt") => {
                self.note_read(true);
                self.array_load(Kind::Reference)?
            }
            ("jdk/internal/util/DecimalDigits", "uncheckedPutCharLatin1") => self.array_store(Kind::Byte)?,
            ("java/lang/System", "arraycopy") => self.array_copy()?,
            ("java/lang/Class", "getSuperclass") => return self.get_superclass(),
            ("java/lang/Class", "getComponentType") => {
                let Some(class) = self.class_literal(self.state.peek(1)) else { return Ok(false) };
                let Some(component) = self.ask(|program, _| program.component(class))? else { return Ok(false) };
                let literal = self.class_object(component);
                self.state.poke(1, literal);
            }
            ("java/lang/reflect/Array", "newInstance") if method.signature.parameters[1] == Kind::Int => {
                let Some(component) = self.class_literal(self.state.peek(2)) else { return Ok(false) };
                let class = self.ask(|program, _| program.array_of(component))?;
                self.new_array(class, 1, 2)?;
            }
            // Within them the copy's class must be a constant.
            ("java/util/Arrays", "copyOf" | "copyOfRange") if is_generic_copy(method) => {
                let depth = method.signature.slots();
                self.for_each_class(depth, &mut |this, _| this.call(id, false))?
            }
            ("jdk/internal/util/ArraysSupport", "mismatch") if is_wide(method) => {
                return self.call_device_arrays(method);
            }
            ("jdk/internal/util/DecimalDigits", "uncheckedPutCharUTF16") => return self.call_device_arrays(method),
            // It may leave any number of narrower elements to its caller's own loop, and says how many.
            ("jdk/internal/util/ArraysSupport", "vectorizedMismatch")
                if self.current().method.name == "mismatch" && !is_wide(&self.current().method) =>
            {
                let unchecked = self.builder.binary_with(Binary::Xor, self.state.peek(2), -1);
                self.state.finish(method.signature.slots(), Kind::Int, unchecked);
            }
            ("java/lang/Integer" | "java/lang/Long" | "java/lang/Short" | "java/lang/Character", "valueOf")
                if is_one_number(method) =>
            {
                self.box_number(id, method.signature.slots())?
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Returns false if `DeviceArrays` has no such method.
    fn call_device_arrays(&mut self, method: &Method) -> Outcome<bool> {
        let stand_in =
            self.ask(|program, _| program.library_method(Library::Arrays, &method.name, &method.descriptor))?;
        stand_in.map_or(Ok(false), |stand_in| self.call(stand_in, false).map(|()| true))
    }

    /// Translates a call, if it is the one by which a string's code gets room for its characters.
    pub fn uninitialized_bytes(&mut self, callee: &Member) -> Outcome<bool> {
        if callee.name != "allocateUninitializedArray" || self.current().method.class != "java/lang/StringConcatHelper"
        {
            return Ok(false);
        }
        let bytes = self.ask(|program, from| program.resolve_class(from, "[B"))?;
        self.new_array(bytes, 1, 3).map(|()| true)
    }

    /// The JVM gives an object its hash when it is first asked, and so must make a new one before it can.
    fn identity_hash(&mut self) -> Outcome {
        let object = self.real_at(1);
        let hash = self.builder.push(Op::Object(ObjectOp::HashOf), Scalar::I32, &[object]);
        let (has_one, is_present) = (self.builder.is_nonzero(hash), self.is_present(object));
        let is_null = self.builder.not(is_present);
        let is_known = self.builder.binary(Binary::Or, has_one, is_null);
        let cause = match self.speculations.is_in_place() {
            true => Cause::NoHash,
            false => Cause::Unsupported("the identity hash of an object that the lambda made".into()),
        };
        self.guard(is_known, cause, None, false);
        let none = self.builder.int(0);
        self.state.poke(1, self.builder.select(is_null, none, hash));
        Ok(())
    }

    /// A box has its number whether it is new or from the JDK's cache, so reading that needs neither.
    fn box_number(&mut self, value_of: MethodId, slots: usize) -> Outcome {
        let number = self.state.peek(slots);
        self.call(value_of, false)?;
        if let Some(boxed) = self.state.virtuals.get_mut(&self.state.peek(1)) {
            (boxed.parts[VirtualObject::IS_DESCRIBED], boxed.parts[VirtualObject::FIELDS]) =
                (self.constants.yes, number);
        }
        Ok(())
    }

    pub fn for_each_class(&mut self, depth: usize, step: Arm<'_, 'p, ClassId>) -> Outcome {
        self.unmixed(depth, &mut |this| {
            this.check_present(this.state.peek(depth))?;
            this.dispatch(depth, &mut |_, class| Some(class), &mut |this, &class, _| step(this, class))
        })
    }

    fn clone_as(&mut self, class: ClassId) -> Outcome {
        let cloneable = self.ask(|program, from| program.resolve_class(from, "java/lang/Cloneable"))?;
        if !self.program.is_subtype(class, cloneable) {
            return self.check(self.constants.no);
        }
        let (original, layout) = (self.state.peek(1), self.layout(class)?);
        let values: Vec<Value> = match (self.state.virtuals.get(&original).map(|it| it.fields().to_vec()), layout) {
            (Some(values), _) => values,
            (None, Layout::Array(kind)) => {
                let length = self.length_of(original);
                let copy = self.filled_array(class, length, &|this, index| this.load_element(kind, original, index));
                self.state.poke(1, copy);
                return Ok(());
            }
            (None, Layout::Object(fields)) if self.is_allocatable(class)? => {
                fields.iter().map(|&field| self.read_field(original, field)).collect()
            }
            _ => {
                let name = self.program.class_name(class).replace('/', ".");
                return Err(self.unsupported(format!("a clone of {name}")));
            }
        };
        let copy = self.new_virtual(class, values.len())?;
        self.state.virtual_mut(copy).parts[VirtualObject::FIELDS..].copy_from_slice(&values);
        self.state.poke(1, copy);
        Ok(())
    }

    /// Translates `System.arraycopy`. The stack has the source, a position in it, the target, a position in that, and
    /// the count.
    fn array_copy(&mut self) -> Outcome {
        self.materialize(&[self.state.peek(5), self.state.peek(3)]);
        let [source, target] = [5, 3].map(|depth| self.state.peek(depth));
        self.check_present(source)?;
        self.check_present(target)?;
        let declared = |array| self.types.get(&array).filter(|descriptor| descriptor.len() == 2);
        if let Some(kind) =
            declared(source).filter(|&it| Some(it) == declared(target)).and_then(|it| Kind::of(&it[1..]).ok())
        {
            self.check_ranges()?;
            return self.copy_elements(kind);
        }
        self.dispatch(5, &mut |this, class| Some(this.array_kind(class)), &mut |this, &kind, sources| {
            let Some(kind) = kind else { return this.check(this.constants.no) };
            let targets = this.classes_of(target, 3)?;
            let mut alike = targets.candidates.clone();
            alike.retain(|&class| this.array_kind(class) == Some(kind));
            if targets.candidates.is_empty() {
                return Err(this.leave(Cause::NoClass, None));
            }
            let is_alike = this.is_among(&targets, &alike);
            this.check(is_alike)?;
            this.narrow_classes(3, &targets, &alike);
            this.check_ranges()?;
            if alike.iter().any(|&to| sources.iter().any(|&from| !this.program.is_subtype(from, to))) {
                this.check_each_store()?;
            }
            this.copy_elements(kind)
        })
    }

    fn check_ranges(&mut self) -> Outcome {
        let [source, from, target, to, count] = [5, 4, 3, 2, 1].map(|depth| self.state.peek(depth));
        let (source_length, target_length) = (self.length_of(source), self.length_of(target));
        let builder = &mut self.builder;
        let (source_room, target_room) =
            (builder.binary(Binary::Sub, source_length, from), builder.binary(Binary::Sub, target_length, to));
        let (least, room) =
            (builder.binary(Binary::Min, from, to), builder.binary(Binary::Min, source_room, target_room));
        let least = builder.binary(Binary::Min, least, count);
        let (is_negative, fits) =
            (builder.compare_with(Condition::Lt, least, 0), builder.compare(Condition::Le, count, room));
        let is_positive = builder.not(is_negative);
        let is_valid = builder.and(is_positive, fits);
        self.check(is_valid)
    }

    /// Checks every element's class before any is stored, since the JVM is to make the whole call if one is refused.
    fn check_each_store(&mut self) -> Outcome {
        let [source, from, target, count] = [5, 4, 3, 1].map(|depth| self.state.peek(depth));
        let mut outcome = Ok(());
        self.repeat(count, &mut |this, step| {
            let index = this.builder.binary(Binary::Add, from, step);
            let element = this.load_element(Kind::Reference, source, index);
            outcome = this.check_store(target, element);
        });
        outcome.or_else(|stop| if matches!(stop, Stop::Deoptimized) { Ok(()) } else { Err(stop) })
    }

    /// Copies between ranges that have been checked.
    fn copy_elements(&mut self, kind: Kind) -> Outcome {
        let [source, from, target, to, count] = [5, 4, 3, 2, 1].map(|depth| self.state.peek(depth));
        self.reserve_log(kind, target, Some(count));
        // The two may be one array, so a copy upwards starts at the top.
        let (is_upwards, last) =
            (self.builder.compare(Condition::Lt, from, to), self.builder.binary_with(Binary::Sub, count, 1));
        self.repeat(count, &mut |this, step| {
            let backwards = this.builder.binary(Binary::Sub, last, step);
            let offset = this.builder.select(is_upwards, backwards, step);
            let [from, to] = [from, to].map(|start| this.builder.binary(Binary::Add, start, offset));
            let element = this.load_element(kind, source, from);
            this.store_element(kind, target, to, element);
        });
        self.state.discard(5);
        Ok(())
    }
}
