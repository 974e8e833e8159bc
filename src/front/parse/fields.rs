//! Fields. One that no item writes, of an object that is an input, is an input itself.

use super::state::{Hidden, VirtualObject};
use crate::bytecode::{Access, Field, Kind, Member, Readiness};
use crate::front::escape::virtual_objects::Layout;
use crate::front::views::buffers::{MOVED_BUFFER, is_buffer};
use crate::front::{Outcome, Source, Translator, Way, scalar};
use crate::ir::{Action, Binary, ObjectOp, Op, Scalar, Slot, Value};

impl Translator<'_> {
    pub fn position_in(&self, virtual_object: Value, field: Field) -> usize {
        let Layout::Object(fields) = &self.memory.layouts[&self.state.virtuals[&virtual_object].class] else {
            unreachable!("verified code reads no field of an array")
        };
        fields.iter().position(|each| each.id == field.id).expect("verified code reads the fields that an object has")
    }

    pub fn get_static(&mut self, name: &Member) -> Outcome {
        let field = self.ask(|program, from| program.resolve_field(from, name, true))?;
        self.get_resolved_static(field, &name.descriptor)
    }

    pub fn get_resolved_static(&mut self, field: Field, descriptor: &str) -> Outcome {
        let readiness = self.require_initialized(field.owner)?;
        if field.kind != Kind::Reference && field.access.any(Access::FINAL) && readiness == Readiness::Ready {
            self.push_number(self.program.read_number(field.id));
            return Ok(());
        }
        self.note_field_read(field);
        let value = if self.may_change(field) {
            let holder = self.class_object(field.owner);
            self.load_field(holder, field)
        } else {
            let object = (field.kind == Kind::Reference).then(|| self.program.read_reference(None, field.id));
            self.fixed.insert(field.id);
            let value = self.input(Source::Static(field.id), field.kind, object.flatten());
            let is_constant =
                descriptor.starts_with('[') && field.access.any(Access::FINAL) && readiness == Readiness::Ready;
            if object.flatten().is_some_and(|array| is_constant && self.program.length_of(array) == 0) {
                self.assume_empty(value);
            }
            value
        };
        self.push_typed(field.kind, value, descriptor);
        Ok(())
    }

    pub fn get_field(&mut self, name: &Member) -> Outcome {
        let field = self.ask(|program, from| program.resolve_field(from, name, false))?;
        self.get_resolved(field, &name.descriptor)?;
        self.fix_layout_size(name);
        // A buffer's flags decide the classes of the views that it makes.
        if field.kind == Kind::Boolean && is_buffer(&name.class) {
            let flag = self.specialize(self.state.peek(1));
            self.state.poke(1, flag);
        }
        Ok(())
    }

    /// An instance field of one of the JDK's classes. On a JDK that lacks it, the instruction is left to the JVM.
    pub fn field_named(&mut self, class: &str, name: &str, descriptor: &str) -> Outcome<Field> {
        self.ask(|program, from| program.resolve_field(from, &Member::new(class, name, descriptor), false))
    }

    /// Reads a field that [`Self::field_named`] finds, on the terms of [`Self::read_field`].
    pub fn read_named(&mut self, holder: Value, class: &str, name: &str, descriptor: &str) -> Outcome<Value> {
        self.field_named(class, name, descriptor).map(|field| self.read_field(holder, field))
    }

    /// The same for a reference, which is allocated if it was a virtual object.
    pub fn real_field(&mut self, holder: Value, name: &Member) -> Outcome<Value> {
        let field = self.field_named(&name.class, &name.name, &name.descriptor)?;
        let held = self.read_field(holder, field);
        if !self.state.virtuals.contains_key(&held) {
            return Ok(held);
        }
        self.materialize(&[held]);
        Ok(self.read_field(holder, field))
    }

    pub fn get_resolved(&mut self, field: Field, descriptor: &str) -> Outcome {
        if self.is_mixed(self.state.peek(1)) && !field.access.any(Access::VOLATILE) {
            return self.get_from_mixed(field, descriptor);
        }
        self.unmixed(1, &mut |this| {
            this.check_present(this.state.peek(1))?;
            if !this.is_certain(this.state.peek(1)) {
                this.note_field_read(field);
            }
            let holder = this.state.pop(Kind::Reference);
            let value = this.read_field(holder, field);
            this.push_typed(field.kind, value, descriptor);
            Ok(())
        })
    }

    /// The two sides learn nothing of the holder, so it keeps its values after them. A loop can then hoist the read.
    fn get_from_mixed(&mut self, field: Field, descriptor: &str) -> Outcome {
        let name = self.state.peek(1);
        self.check_present(name)?;
        let parts = self.state.virtuals[&name].parts.clone();
        self.either(parts[VirtualObject::IS_VIRTUAL], &mut |this, is_virtual| {
            let value = this.read_field(if is_virtual { name } else { parts[VirtualObject::REAL] }, field);
            this.state.pop(Kind::Reference);
            this.push_typed(field.kind, value, descriptor);
            Ok(())
        })
    }

    pub fn push_string(&mut self, text: &[u8]) -> Outcome {
        let string = self.ask(|program, _| program.string(text))?;
        let value = self.input(Source::Constant(string), Kind::Reference, Some(string));
        self.state.push(Kind::Reference, value);
        Ok(())
    }

    /// JaCoCo's array for the current class. Its probes are then stores like any others.
    pub fn push_probes(&mut self, fetcher: &Member) -> Outcome {
        let from = self.current().id;
        self.require_initialized(self.program.method(from).1)?;
        let probes = self.ask(|program, from| program.probes(from, fetcher))?;
        let value = self.input(Source::Constant(probes), Kind::Reference, Some(probes));
        self.push_typed(Kind::Reference, value, "[Z");
        Ok(())
    }

    pub fn push_typed(&mut self, kind: Kind, value: Value, descriptor: &str) {
        self.note_type(value, descriptor);
        self.state.push(kind, value);
    }

    /// Reads a field of a holder that is neither null nor mixed.
    pub fn read_field(&mut self, holder: Value, field: Field) -> Value {
        if let Some(virtual_object) = self.state.virtuals.get(&holder) {
            return virtual_object.fields()[self.position_in(holder, field)];
        }
        match self.builder.function.input_of(holder).filter(|_| !self.may_change(field)) {
            Some(holder) => {
                let object = self.inputs.object(holder).filter(|_| field.kind == Kind::Reference);
                let object = object.and_then(|holder| self.program.read_reference(Some(holder), field.id));
                self.fixed.insert(field.id);
                self.input(Source::Field { holder, field: field.id }, field.kind, object)
            }
            None => self.load_field(holder, field),
        }
    }

    /// Whether an item could see a field change during the launch.
    fn may_change(&self, field: Field) -> bool {
        let is_watched = |acquires| field.access.any(Access::VOLATILE) || acquires && !field.access.any(Access::FINAL);
        self.speculations.written.contains(&field.id)
            || matches!(self.speculations.way, Way::InPlace { acquires, .. } if is_watched(acquires))
    }

    /// Must precede stores of this kind to a real object, while the instruction's operands are on the stack. There is
    /// one unless `count` says otherwise.
    pub fn reserve_log(&mut self, kind: Kind, holder: Value, count: Option<Value>) {
        let logs = matches!(self.speculations.way, Way::InPlace { logs: true, .. });
        if logs && kind == Kind::Reference && self.allocated_class(holder).is_none() {
            let (count, none) = (count.unwrap_or_else(|| self.builder.int(1)), self.builder.int(0));
            self.reserve(count, none);
            let used = self.builder.binary(Binary::Add, self.state.get(Hidden::Objects), count);
            self.state.set(Hidden::Objects, used);
        }
    }

    /// The same for a store to a field.
    fn prepare_store(&mut self, holder: Value, field: Field) {
        self.reserve_log(field.kind, holder, None);
        if field.access.any(Access::VOLATILE) {
            self.check_publication(holder);
        }
    }

    pub fn note_read(&mut self, is_volatile: bool) {
        if is_volatile {
            self.inputs.assumptions.reads_volatile = true;
            self.check_spin_limit();
        }
    }

    /// Notes a read of a field that other threads may reach. It must precede the read.
    pub fn note_field_read(&mut self, field: Field) {
        if field.access.any(Access::VOLATILE) {
            self.inputs.assumptions.volatile_fields.insert(field.id);
            self.note_volatile(Slot::Field(field.id.as_u32()));
            self.note_read(true);
        }
    }

    /// The type in which a field is accessed: atomic instructions take no floats.
    fn form_of(field: Field) -> Scalar {
        let plain = scalar(field.kind);
        if plain.is_float() && field.access.any(Access::VOLATILE) { plain.as_integer() } else { plain }
    }

    fn load_field(&mut self, holder: Value, field: Field) -> Value {
        let action = Action::Get { is_volatile: field.access.any(Access::VOLATILE) };
        let op = Op::Object(ObjectOp::Access(Slot::Field(field.id.as_u32()), action));
        let bits = self.builder.push(op, Self::form_of(field), &[holder]);
        self.builder.bitcast(scalar(field.kind), bits)
    }

    /// Neither the holder nor the value may be a virtual object.
    pub fn store_field(&mut self, holder: Value, field: Field, value: Value) {
        let is_old = self.note_write(holder, field);
        let action = Action::Set { is_volatile: is_old && field.access.any(Access::VOLATILE) };
        let bits = self.builder.bitcast(Self::form_of(field), value);
        self.builder.effect(Op::Object(ObjectOp::Access(Slot::Field(field.id.as_u32()), action)), &[holder, bits]);
    }

    /// Returns whether the holder may be older than the item.
    pub fn note_write(&mut self, holder: Value, field: Field) -> bool {
        let is_old = self.allocated_class(holder).is_none();
        self.note_effect_on(holder);
        if is_old && field.access.any(Access::VOLATILE) {
            self.note_volatile(Slot::Field(field.id.as_u32()));
        }
        if is_old {
            self.is_invalidated |= self.speculations.written.insert(field.id) && self.fixed.contains(&field.id);
        }
        is_old
    }

    pub fn put_static(&mut self, name: &Member) -> Outcome {
        let field = self.ask(|program, from| program.resolve_field(from, name, true))?;
        self.require_initialized(field.owner)?;
        self.real_at(field.kind.slots());
        let holder = self.class_object(field.owner);
        self.prepare_store(holder, field);
        let value = self.state.pop(field.kind);
        let value = self.narrow(field.kind, value);
        self.store_field(holder, field, value);
        Ok(())
    }

    pub fn put_field(&mut self, name: &Member) -> Outcome {
        let field = self.ask(|program, from| program.resolve_field(from, name, false))?;
        let width = field.kind.slots();
        // A String works out its hash again if it has not kept it, and keeping it would make every String a written
        // one.
        let is_hash = name.class == "java/lang/String" && matches!(&*name.name, "hash" | "hashIsZero");
        if is_hash && self.current().method.name == "hashCode" {
            self.state.discard(width + 1);
            return Ok(());
        }
        self.unmixed(width + 1, &mut |this| {
            let holder = this.state.peek(width + 1);
            this.check_present(holder)?;
            let is_virtual = this.is_certain(holder) && (field.kind != Kind::Reference || !this.has_twins(holder));
            if !is_virtual && is_buffer(&name.class) {
                return Err(this.unsupported(MOVED_BUFFER.into()));
            } else if !is_virtual {
                this.materialize(&[holder, this.state.peek(width)]);
                this.prepare_store(this.state.peek(width + 1), field);
            }
            let (value, holder) = (this.state.pop(field.kind), this.state.pop(Kind::Reference));
            let value = this.narrow(field.kind, value);
            if is_virtual {
                this.write_virtual(holder, this.position_in(holder, field), value, this.constants.yes);
            } else {
                this.store_field(holder, field, value);
            }
            Ok(())
        })
    }
}
