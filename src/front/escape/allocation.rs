//! `new`, and allocation on the device's heap for what cannot be a virtual object.

use super::virtual_objects::{Layout, MAX_CHOICES, MAX_VIRTUAL_ELEMENTS};
use crate::bytecode::{ClassId, Kind};
use crate::front::parse::calls::is_opaque;
use crate::front::parse::state::{Hidden, VirtualObject};
use crate::front::{Outcome, Translator, element, scalar};
use crate::ir::{Binary, Builder, Cause, Condition, Function, ObjectOp, Op, Resource, Scalar, Value};

impl Translator<'_> {
    pub fn new_object(&mut self, name: &str) -> Outcome {
        let class = self.ask(|program, from| program.resolve_class(from, name))?;
        let throwable = self.ask(|program, from| program.resolve_class(from, "java/lang/Throwable"))?;
        // An exception takes its trace from the frames in which it is made.
        if self.program.is_subtype(class, throwable) {
            return Err(self.leave(Cause::MayCatch, None));
        }
        if !self.is_allocatable(class)? || name == "java/lang/StringBuilder" && self.is_about_to_leave() {
            return Err(self.unsupported(format!("an allocation of {}", name.replace('/', "."))));
        }
        self.require_initialized(class)?;
        let object = self.new_virtual(class, 0)?;
        self.state.push(Kind::Reference, object);
        Ok(())
    }

    pub fn is_allocatable(&mut self, class: ClassId) -> Outcome<bool> {
        Ok(!is_opaque(self.program.class_name(class)) && self.ask(|program, _| program.is_plain(class))?)
    }

    /// The lengths are on top of the stack, and `operands` slots are popped in all.
    pub fn new_array(&mut self, class: ClassId, dimensions: usize, operands: usize) -> Outcome {
        let lengths: Vec<Value> = (1..=dimensions).rev().map(|depth| self.state.peek(depth)).collect();
        let mut levels = Vec::new();
        let mut next = Some(class);
        for &length in &lengths {
            let is_negative = self.builder.compare_with(Condition::Lt, length, 0);
            self.check_not(is_negative)?;
            let class = next.expect("verified code makes no more dimensions than the class has");
            self.layout(class)?;
            levels.push((class, length));
            next = self.ask(|program, _| program.component(class))?;
        }
        let constant = |&length: &Value| self.builder.function.integer_of(length).map(|length| length.max(1) as usize);
        let size = lengths.iter().map(constant).try_fold(1usize, |size, length| size.checked_mul(length?));
        let may_be_longer = |size| dimensions == 1 && !self.speculations.allocated.contains(&(class, size));
        let is_small =
            size.is_some_and(|size| size <= MAX_CHOICES || size <= MAX_VIRTUAL_ELEMENTS && may_be_longer(size));
        let array = if is_small { self.virtual_array(&levels)? } else { self.real_array(&levels) };
        self.state.finish(operands, Kind::Reference, array);
        Ok(())
    }

    fn virtual_array(&mut self, levels: &[(ClassId, Value)]) -> Outcome<Value> {
        let (class, length) = levels[0];
        let length = self.builder.function.integer_of(length).expect("a virtual array's length is constant") as usize;
        let array = self.new_virtual(class, length)?;
        for position in (0..length).filter(|_| levels.len() > 1) {
            self.state.virtual_mut(array).parts[VirtualObject::FIELDS + position] = self.virtual_array(&levels[1..])?;
        }
        Ok(array)
    }

    fn real_array(&mut self, levels: &[(ClassId, Value)]) -> Value {
        let (class, length) = levels[0];
        let kind = self.memory.layouts[&class].kind(0);
        self.filled_array(class, length, &|this, _| match &levels[1..] {
            [] => this.builder.number(scalar(kind), 0),
            deeper => this.real_array(deeper),
        })
    }

    /// Allocates an array whose layout is known, with each element from its index.
    pub fn filled_array(&mut self, class: ClassId, length: Value, fill: &dyn Fn(&mut Self, Value) -> Value) -> Value {
        let one = self.builder.int(1);
        self.reserve(one, length);
        let (array, kind) = (self.allocate(class, length), self.memory.layouts[&class].kind(0));
        self.repeat(length, &mut |this, index| {
            let value = fill(this, index);
            this.store_element(kind, array, index, value);
        });
        array
    }

    /// Emits a loop from 0 to below `count`. Its body may allocate, and otherwise leaves the state as it is.
    pub fn repeat(&mut self, count: Value, body: &mut dyn FnMut(&mut Self, Value)) {
        let (header, zero) = (self.builder.new_block(), self.builder.int(0));
        let [index, objects, elements] = [(); 3].map(|()| self.builder.function.add_param(header, Scalar::I32.into()));
        // What has been allocated is carried round too.
        let go_to_header = |this: &mut Self, index| {
            this.builder.jump(header, &[index, this.state.get(Hidden::Objects), this.state.get(Hidden::Elements)]);
            this.state.set(Hidden::Objects, objects);
            this.state.set(Hidden::Elements, elements);
        };
        go_to_header(self, zero);
        self.builder.block = header;
        let goes_on = self.builder.compare(Condition::Lt, index, count);
        let after = self.builder.fork(goes_on);
        body(self, index);
        let next = self.builder.binary_with(Binary::Add, index, 1);
        go_to_header(self, next);
        self.builder.block = after;
    }

    pub fn budget(&mut self, resource: Resource) -> Value {
        let budget = Op::Object(ObjectOp::Budget(resource));
        Builder::new(self.builder.function, Function::ENTRY).push(budget, Scalar::I32, &[])
    }

    /// The item deoptimises unless it may allocate so much more.
    pub fn reserve(&mut self, objects: Value, elements: Value) {
        for (resource, used, wanted) in
            [(Resource::Objects, Hidden::Objects, objects), (Resource::Elements, Hidden::Elements, elements)]
        {
            if self.builder.function.bits_of(wanted) != Some(0) {
                let budget = self.budget(resource);
                let remaining = self.builder.binary(Binary::Sub, budget, self.state.get(used));
                let fits = self.builder.compare(Condition::Le, wanted, remaining);
                self.guard(fits, Cause::Full(resource), None, false);
            }
        }
    }

    /// Takes what has been reserved. The caller sets every field or element. `length` is for an array.
    pub fn allocate(&mut self, class: ClassId, length: Value) -> Value {
        self.keep_locks_of(class);
        let (count, start) = (self.state.get(Hidden::Objects), self.state.get(Hidden::Elements));
        self.state.set(Hidden::Objects, self.builder.binary_with(Binary::Add, count, 1));
        let Layout::Array(kind) = self.memory.layouts[&class] else {
            return self.builder.push(Op::Object(ObjectOp::New(class.as_u32())), Scalar::Ref, &[count]);
        };
        self.state.set(Hidden::Elements, self.builder.binary(Binary::Add, start, length));
        let op = Op::Object(ObjectOp::NewArray(class.as_u32(), element(kind)));
        let array = self.builder.push(op, Scalar::Ref, &[count, start, length]);
        self.types.insert(array, self.program.class_name(class).into());
        array
    }

    /// The class of a reference that is the very result of an allocation.
    pub fn allocated_class(&self, value: Value) -> Option<ClassId> {
        match self.builder.function.parts(value).0 {
            Op::Object(ObjectOp::New(class) | ObjectOp::NewArray(class, _)) => Some(ClassId::from_u32(class)),
            _ => None,
        }
    }

    pub fn initialize(&mut self, object: Value, class: ClassId, position: usize, value: Value) {
        match self.memory.layouts[&class].clone() {
            Layout::Object(fields) => self.store_field(object, fields[position], value),
            Layout::Array(kind) => {
                let index = self.builder.int(position as i32);
                self.store_element(kind, object, index, value);
            }
        }
    }
}
