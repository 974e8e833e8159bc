//! Arrays, fields and type tests.

use super::{Source, Stop, Translator};
use crate::bytecode::{Access, Kind, Member, Readiness};
use crate::ir::{Condition, Element, Op, Scalar, Value};

/// What to say of an object that differs from item to item.
pub const VARYING_OBJECT: &str = "an object that is not reached through captured values and fields alone";

fn element(kind: Kind) -> Element {
    match kind {
        Kind::Boolean | Kind::Byte => Element::I8,
        Kind::Char => Element::U16,
        Kind::Short => Element::I16,
        other => Element::holding(super::scalar(other)),
    }
}

impl Translator<'_> {
    /// Checks the array and index that lie under `above` slots, and returns the operands of an access.
    fn checked_place(&mut self, above: usize) -> Result<[Value; 3], Stop> {
        let (array, index) = (self.state().peek(above + 2), self.state().peek(above + 1));
        let data = self.builder.push(Op::Data, Scalar::Ptr, &[array]);
        let length = self.builder.push(Op::Length, Scalar::I32, &[array]);
        let in_bounds = self.builder.compare(Condition::Below, index, length);
        self.check(in_bounds)?;
        Ok([data, length, index])
    }

    fn drop_place(&mut self) {
        self.state().pop(Kind::Int);
        self.state().pop(Kind::Reference);
    }

    pub(super) fn array_load(&mut self, kind: Kind) -> Result<(), Stop> {
        let (array, place) = (self.state().peek(2), self.checked_place(0)?);
        self.drop_place();
        let op = Op::Load { element: element(kind), speculative: self.current().is_library, is_constant: false };
        let value = self.builder.push(op, super::scalar(kind), &place);
        if let Some(row_type) = self.types.get(&array).and_then(|descriptor| descriptor.strip_prefix('[')) {
            self.types.insert(value, row_type.into());
        }
        self.state().push(kind, value);
        Ok(())
    }

    pub(super) fn array_store(&mut self, kind: Kind) -> Result<(), Stop> {
        if kind == Kind::Reference {
            return Err(self.unsupported("a store of a reference into an array".into()));
        }
        let [data, length, index] = self.checked_place(1 + usize::from(kind.is_wide()))?;
        let value = self.state().pop(kind);
        self.drop_place();
        self.builder.effect(Op::Store(element(kind)), &[data, length, index, value]);
        Ok(())
    }

    pub(super) fn array_length(&mut self) -> Result<(), Stop> {
        let array = self.state().peek(1);
        self.check_nonzero(array)?;
        self.state().pop(Kind::Reference);
        let length = self.builder.push(Op::Length, Scalar::I32, &[array]);
        self.state().push(Kind::Int, length);
        Ok(())
    }

    pub(super) fn push_string(&mut self, text: &[u8]) -> Result<(), Stop> {
        let string = self.ask(|program, _| program.string(text))?;
        let value = self.input(Source::String(string), Kind::Reference, Some(string));
        self.state().push(Kind::Reference, value);
        Ok(())
    }

    pub(super) fn get_field(&mut self, name: &Member, is_static: bool) -> Result<(), Stop> {
        let field = self.ask(|program, from| program.resolve_field(from, name, is_static))?;
        if field.access.any(Access::VOLATILE) {
            return Err(self.unsupported(format!("the volatile field {}", name.name)));
        }
        let is_reference = field.kind == Kind::Reference;
        let (source, object) = if is_static {
            let readiness = self.require_initialized(field.owner)?;
            if !is_reference && field.access.any(Access::FINAL) && readiness == Readiness::Ready {
                let constant = self.program.read_number(field.id);
                self.push_number(constant);
                return Ok(());
            }
            (Source::Static(field.id), is_reference.then(|| self.program.read_reference(None, field.id)))
        } else {
            let holder = self.state().peek(1);
            self.check_nonzero(holder)?;
            let Some(holder) = self.as_input(holder) else {
                return Err(self.unsupported(format!("the field {} of {VARYING_OBJECT}", name.name)));
            };
            self.state().pop(Kind::Reference);
            let object = self.inputs.object(holder).filter(|_| is_reference);
            let object = object.map(|holder| self.program.read_reference(Some(holder), field.id));
            (Source::Field { holder, field: field.id }, object)
        };
        let value = self.input(source, field.kind, object.flatten());
        self.note_type(value, &name.descriptor);
        self.types.insert(value, name.descriptor.clone());
        self.state().push(field.kind, value);
        Ok(())
    }

    /// Whether the reference on top of the stack is an instance of a class whenever it is not null.
    fn is_instance(&mut self, class: &str) -> Result<bool, Stop> {
        let object = self.state().peek(1);
        // An array of primitives, to any depth, is the same class to every loader.
        let is_declared = !class.ends_with(';')
            && class.starts_with('[')
            && self.types.get(&object).is_some_and(|known| known == class);
        if is_declared || class == "java/lang/Object" || self.builder.function.bits_of(object).is_some() {
            return Ok(true);
        }
        let Some(input) = self.as_input(object) else {
            return Err(self.unsupported(format!("a cast or type test of {VARYING_OBJECT}")));
        };
        let wanted = self.ask(|program, from| program.resolve_class(from, class))?;
        Ok(self.assume_class(input)?.is_none_or(|actual| self.program.is_subtype(actual, wanted)))
    }

    pub(super) fn check_cast(&mut self, class: &str) -> Result<(), Stop> {
        if !self.is_instance(class)? {
            let object = self.state().peek(1);
            let is_null = self.builder.compare_with(Condition::Eq, object, 0);
            self.check(is_null)?;
            // Only null gets past, and what follows must not read the object as the class that it is not.
            let null = self.builder.number(Scalar::Ref, 0);
            self.state().pop(Kind::Reference);
            self.state().push(Kind::Reference, null);
        }
        let object = self.state().peek(1);
        self.note_type(object, class);
        Ok(())
    }

    pub(super) fn instance_of(&mut self, class: &str) -> Result<(), Stop> {
        let is_instance = self.is_instance(class)?;
        let object = self.state().pop(Kind::Reference);
        let builder = &mut self.builder;
        let (exists, answer, no) = (builder.is_nonzero(object), builder.int(is_instance.into()), builder.int(0));
        let result = builder.select(exists, answer, no);
        self.state().push(Kind::Int, result);
        Ok(())
    }
}
