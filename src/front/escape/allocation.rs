//! `new`, and allocation on the device's heap for what cannot be a virtual object.

use super::virtual_objects::{Layout, MAX_VIRTUAL_ELEMENTS};
use crate::bytecode::{ClassId, Kind};
use crate::front::parse::arrays::element;
use crate::front::parse::state::{Hidden, VirtualObject};
use crate::front::{Stop, Translator, scalar};
use crate::ir::{Binary, Builder, Cause, Condition, Function, ObjectOp, Op, Resource, Scalar, Value};

impl Translator<'_> {
    pub fn new_object(&mut self, name: &str) -> Result<(), Stop> {
        let class = self.ask(|program, from| program.resolve_class(from, name))?;
        let throwable = self.ask(|program, from| program.resolve_class(from, "java/lang/Throwable"))?;
        // An exception takes its trace from the frames in which it is made.
        if self.program.is_subtype(class, throwable) {
            return Err(self.leave(Cause::MayCatch, None));
        }
        if !self.is_allocatable(class)? {
            return Err(self.unsupported(format!("an allocation of {}", name.replace('/', "."))));
        }
        self.require_initialized(class)?;
        let object = self.new_virtual(class, 0)?;
        self.state.push(Kind::Reference, object);
        Ok(())
    }

    pub fn is_allocatable(&mut self, class: ClassId) -> Result<bool, Stop> {
        Ok(!crate::front::parse::calls::is_opaque(self.program.class_name(class))
            && self.ask(|program, _| program.is_plain(class))?)
    }

    /// The lengths are on top of the stack, and `operands` slots are popped in all.
    pub fn new_array(&mut self, class: ClassId, dimensions: usize, operands: usize) -> Result<(), Stop> {
        let lengths: Vec<Value> = (1..=dimensions).rev().map(|depth| self.state.peek(depth)).collect();
        let mut levels = Vec::new();
        let mut next = Some(class);
        for &length in &lengths {
            let is_negative = self.builder.compare_with(Condition::Lt, length, 0);
            let is_valid = self.builder.not(is_negative);
            self.check(is_valid)?;
            let class = next.expect("verified code makes no more dimensions than the class has");
            self.layout(class)?;
            levels.push((class, length));
            next = self.ask(|program, _| program.component(class))?;
        }
        let constant = |&length: &Value| self.builder.function.integer_of(length).map(|length| length.max(1) as usize);
        let size = lengths.iter().map(constant).try_fold(1usize, |size, length| size.checked_mul(length?));
        let is_small = size.is_some_and(|size| size <= MAX_VIRTUAL_ELEMENTS);
        let array = if is_small { self.virtual_array(&levels)? } else { self.real_array(&levels) };
        self.state.discard(operands);
        self.state.push(Kind::Reference, array);
        Ok(())
    }

    fn virtual_array(&mut self, levels: &[(ClassId, Value)]) -> Result<Value, Stop> {
        let (class, length) = levels[0];
        let length = self.builder.function.integer_of(length).expect("a virtual array's length is constant") as usize;
        let array = self.new_virtual(class, length)?;
        for position in (0..length).filter(|_| levels.len() > 1) {
            self.virtual_object_mut(array).parts[VirtualObject::FIELDS + position] =
                self.virtual_array(&levels[1..])?;
        }
        Ok(array)
    }

    fn real_array(&mut self, levels: &[(ClassId, Value)]) -> Value {
        let (class, length) = levels[0];
        let kind = self.layouts[&class].kind(0);
        self.filled_array(class, length, &mut |this, _| match &levels[1..] {
            [] => this.builder.number(scalar(kind), 0),
            deeper => this.real_array(deeper),
        })
    }

    /// Allocates an array whose layout is known, with each element from its index.
    pub fn filled_array(
        &mut self,
        class: ClassId,
        length: Value,
        element: &mut dyn FnMut(&mut Self, Value) -> Value,
    ) -> Value {
        self.reserve(1, length);
        let (array, kind) = (self.allocate(class, length), self.layouts[&class].kind(0));
        self.repeat(length, &mut |this, index| {
            let value = element(this, index);
            this.store_element(kind, array, index, value);
        });
        array
    }

    /// Emits a loop from 0 to below `count`. Its body may allocate, and otherwise leaves the state as it is.
    pub fn repeat(&mut self, count: Value, body: &mut dyn FnMut(&mut Self, Value)) {
        const CARRIED: [Hidden; 2] = [Hidden::Objects, Hidden::Elements];
        let builder = &mut self.builder;
        let (header, body_block, after, zero) =
            (builder.new_block(), builder.new_block(), builder.new_block(), builder.int(0));
        let [index, objects, elements] = [(); 3].map(|()| builder.function.add_param(header, Scalar::I32.into()));
        builder.jump(header, &[zero, self.state.get(CARRIED[0]), self.state.get(CARRIED[1])]);
        builder.block = header;
        let goes_on = builder.compare(Condition::Lt, index, count);
        builder.branch(goes_on, body_block, after);
        let enter = |this: &mut Self, block| {
            this.builder.block = block;
            CARRIED.into_iter().zip([objects, elements]).for_each(|(hidden, value)| this.state.set(hidden, value));
        };
        enter(self, body_block);
        body(self, index);
        let next = self.builder.binary_with(Binary::Add, index, 1);
        self.builder.jump(header, &[next, self.state.get(CARRIED[0]), self.state.get(CARRIED[1])]);
        enter(self, after);
    }

    pub fn budget(&mut self, resource: Resource) -> Value {
        Builder::new(self.builder.function, Function::ENTRY).push(
            Op::Object(ObjectOp::Budget(resource)),
            Scalar::I32,
            &[],
        )
    }

    /// The item deoptimises unless it may allocate so much more.
    pub fn reserve(&mut self, objects: usize, elements: Value) {
        let objects = self.builder.int(objects as i32);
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
        let (count, start) = (self.state.get(Hidden::Objects), self.state.get(Hidden::Elements));
        self.state.set(Hidden::Objects, self.builder.binary_with(Binary::Add, count, 1));
        let Layout::Array(kind) = self.layouts[&class] else {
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
        match self.layouts[&class].clone() {
            Layout::Object(fields) => self.store_field(object, fields[position], value),
            Layout::Array(kind) => {
                let index = self.builder.int(position as i32);
                self.store_element(kind, object, index, value);
            }
        }
    }
}
