//! Objects and short arrays that live in SSA values until they escape, which they may never do.

use std::rc::Rc;

use crate::bytecode::{Access, ClassId, Field, Kind};
use crate::front::parse::state::{Hidden, VirtualObject};
use crate::front::views::buffers::is_buffer;
use crate::front::{Outcome, Translator, scalar};
use crate::ir::{Binary, Condition, Scalar, Value};

/// A longer array is allocated.
pub const MAX_VIRTUAL_ELEMENTS: usize = 32;
/// An access whose index is not constant chooses among all the elements, so an array that has one must be this short.
pub const MAX_CHOICES: usize = 16;

/// What the instances of a class are made of.
#[derive(Clone)]
pub enum Layout {
    Object(Rc<[Field]>),
    Array(Kind),
}

impl Layout {
    pub fn kind(&self, position: usize) -> Kind {
        match self {
            Layout::Object(fields) => fields[position].kind,
            Layout::Array(kind) => *kind,
        }
    }
}

impl Translator<'_> {
    pub fn layout(&mut self, class: ClassId) -> Outcome<Layout> {
        if !self.memory.layouts.contains_key(&class) {
            let layout = match self.array_kind(class) {
                Some(kind) => Layout::Array(kind),
                None => Layout::Object(self.ask(|program, _| program.instance_fields(class))?.into()),
            };
            self.memory.layouts.insert(class, layout);
        }
        Ok(self.memory.layouts[&class].clone())
    }

    pub fn array_kind(&self, class: ClassId) -> Option<Kind> {
        Kind::of(self.program.class_name(class).strip_prefix('[')?).ok()
    }

    /// Guesses whether a field changes. A buffer's address and order are not final, and yet they stay as they are.
    pub fn is_mutable(&self, class: ClassId, position: usize) -> bool {
        let is_final = |field: &Field| field.access.any(Access::FINAL);
        !is_buffer(self.program.class_name(class))
            && !matches!(&self.memory.layouts[&class], Layout::Object(fields) if is_final(&fields[position]))
    }

    pub fn new_name(&mut self) -> Value {
        self.builder.function.placeholder(Scalar::Ref.into())
    }

    /// The parts before the fields, for a reference that is real.
    pub fn head_of_real(&self, real: Value) -> [Value; VirtualObject::FIELDS] {
        [self.constants.no, real, self.constants.no_identity, self.constants.no]
    }

    /// A null that has the form of a virtual object. The class's layout must be known.
    pub fn blank(&mut self, class: ClassId, length: usize) -> VirtualObject {
        let (layout, mut parts) =
            (self.memory.layouts[&class].clone(), self.head_of_real(self.constants.null).to_vec());
        parts.extend((0..length).map(|position| self.builder.number(scalar(layout.kind(position)), 0)));
        VirtualObject { class, parts, is_shared: false }
    }

    /// A virtual object whose fields are all zero. `length` is for an array.
    pub fn new_virtual(&mut self, class: ClassId, length: usize) -> Outcome<Value> {
        let length = if let Layout::Object(fields) = self.layout(class)? { fields.len() } else { length };
        let (name, mut virtual_object) = (self.new_name(), self.blank(class, length));
        let identity = self.builder.binary_with(Binary::Add, self.state.get(Hidden::Identity), 1);
        self.state.set(Hidden::Identity, identity);
        virtual_object.parts[VirtualObject::IS_VIRTUAL] = self.constants.yes;
        virtual_object.parts[VirtualObject::IDENTITY] = identity;
        self.state.virtuals.insert(name, virtual_object);
        Ok(name)
    }

    /// Whether a value is a virtual object on every path.
    pub fn is_certain(&self, value: Value) -> bool {
        self.state.virtuals.get(&value).is_some_and(|it| it.parts[VirtualObject::IS_VIRTUAL] == self.constants.yes)
    }

    /// Whether a value is *mixed*: a virtual object on some paths, and on others perhaps an object of which nothing is
    /// known.
    pub fn is_mixed(&self, value: Value) -> bool {
        self.state.virtuals.get(&value).is_some_and(|VirtualObject { parts, .. }| {
            parts[VirtualObject::IS_VIRTUAL] != self.constants.yes
                && parts[VirtualObject::IS_DESCRIBED] != self.constants.yes
                && parts[VirtualObject::REAL] != self.constants.null
        })
    }

    /// Translates an instruction so that the reference at this depth of the stack is either real, or a virtual object
    /// whose class and fields hold unless it is null.
    pub fn unmixed(&mut self, depth: usize, instruction: &mut dyn FnMut(&mut Self) -> Outcome) -> Outcome {
        let name = self.state.peek(depth);
        if self.is_mixed(name) { self.split_on_virtual(name, instruction) } else { instruction(self) }
    }

    /// Translates an instruction for the paths on which a reference is a virtual object, and for the others.
    pub fn split_on_virtual(&mut self, name: Value, instruction: &mut dyn FnMut(&mut Self) -> Outcome) -> Outcome {
        let parts = self.state.virtuals[&name].parts.clone();
        self.either(parts[VirtualObject::IS_VIRTUAL], &mut |this, is_virtual| {
            if is_virtual {
                this.assume_virtual(name);
            } else {
                this.state.replace(name, parts[VirtualObject::REAL]);
            }
            instruction(this)
        })
    }

    pub fn assume_virtual(&mut self, name: Value) {
        let parts = &mut self.state.virtual_mut(name).parts;
        (parts[VirtualObject::IS_VIRTUAL], parts[VirtualObject::REAL]) = (self.constants.yes, self.constants.null);
    }

    /// The other virtual objects that may be the same object, each with the condition under which it is.
    fn twins(&mut self, name: Value) -> Vec<(Value, Value)> {
        let one = &self.state.virtuals[&name];
        let is_twin =
            |other: &VirtualObject| other.is_shared && (other.class, other.parts.len()) == (one.class, one.parts.len());
        let others = self.state.virtuals.iter().filter(|(other, it)| one.is_shared && **other != name && is_twin(it));
        let mut others: Vec<Value> = others.map(|(other, _)| *other).collect();
        others.sort_unstable();
        others.into_iter().map(|other| (other, self.are_one_virtual(name, other))).collect()
    }

    fn are_one_virtual(&mut self, a: Value, b: Value) -> Value {
        let [a, b] = [a, b].map(|name| &self.state.virtuals[&name].parts);
        let are_virtual = self.builder.and(a[VirtualObject::IS_VIRTUAL], b[VirtualObject::IS_VIRTUAL]);
        let are_alike = self.builder.compare(Condition::Eq, a[VirtualObject::IDENTITY], b[VirtualObject::IDENTITY]);
        self.builder.and(are_virtual, are_alike)
    }

    /// Whether [`Self::write_virtual`] would have to choose between references, which must then all be real.
    pub fn has_twins(&mut self, name: Value) -> bool {
        self.state.forget_unreachable();
        !self.twins(name).is_empty()
    }

    /// Sets a field or an element if the condition holds. Unless it is sure to, and to no twin, that must be a number.
    pub fn write_virtual(&mut self, name: Value, position: usize, value: Value, condition: Value) {
        for (target, is_target) in self.twins(name).into_iter().chain([(name, self.constants.yes)]) {
            let applies = self.builder.and(condition, is_target);
            let field = &mut self.state.virtual_mut(target).parts[VirtualObject::FIELDS + position];
            *field = self.builder.select(applies, value, *field);
        }
    }

    /// Java's `==` on references.
    pub fn are_same(&mut self, a: Value, b: Value) -> Value {
        let head = |value: Value| match self.state.virtuals.get(&value) {
            Some(it) => {
                (it.parts[VirtualObject::IS_VIRTUAL], it.parts[VirtualObject::REAL], it.is_shared.then_some(it.class))
            }
            None => (self.constants.no, value, None),
        };
        let ((a_is_virtual, real_a, a_shares), (b_is_virtual, real_b, b_shares)) = (head(a), head(b));
        let is_either_virtual = self.builder.binary(Binary::Or, a_is_virtual, b_is_virtual);
        let as_real = if a == b {
            return self.constants.yes;
        } else if is_either_virtual == self.constants.yes {
            self.constants.no
        } else {
            let (are_real, are_equal) = (self.builder.not(is_either_virtual), self.are_same_real(real_a, real_b));
            self.builder.and(are_real, are_equal)
        };
        let as_virtual =
            if a_shares.is_some() && a_shares == b_shares { self.are_one_virtual(a, b) } else { self.constants.no };
        self.builder.binary(Binary::Or, as_real, as_virtual)
    }

    fn are_same_real(&mut self, a: Value, b: Value) -> Value {
        // A buffer compares orders of bytes, which decide the classes of the views that it makes.
        if self.activations.last().is_some_and(|call| is_buffer(&call.method.class) && call.method.name == "order")
            && let Some(known) = self.specialize_sameness(a, b)
        {
            return known;
        }
        let null = self.constants.null;
        match (self.class_literal(a), self.class_literal(b)) {
            (Some(a), Some(b)) => self.builder.truth(a == b),
            _ if (b == null && self.is_never_null(a)) || (a == null && self.is_never_null(b)) => self.constants.no,
            _ => self.builder.compare(Condition::Eq, a, b),
        }
    }

    pub fn is_present(&mut self, reference: Value) -> Value {
        let is_described = |it: &VirtualObject| it.parts[VirtualObject::IS_DESCRIBED] == self.constants.yes;
        if self.state.virtuals.get(&reference).is_some_and(is_described) {
            return self.constants.yes;
        }
        let is_null = self.are_same(reference, self.constants.null);
        self.builder.not(is_null)
    }

    /// The reference at this depth of the stack, allocated if it was a virtual object.
    pub fn real_at(&mut self, depth: usize) -> Value {
        self.materialize(&[self.state.peek(depth)]);
        self.state.peek(depth)
    }

    /// Allocates those of the values that are virtual objects, with all that they hold. It takes no branch, so a
    /// virtual object that is real already on some path is allocated there too, in vain.
    pub fn materialize(&mut self, values: &[Value]) {
        let names = self.state.reachable(values.iter().copied());
        if names.is_empty() {
            return;
        }
        let is_array =
            |name: &&Value| matches!(self.memory.layouts[&self.state.virtuals[name].class], Layout::Array(_));
        let elements: usize = names.iter().filter(is_array).map(|name| self.state.virtuals[name].fields().len()).sum();
        Vec::from_iter(names.iter().filter(is_array)).into_iter().for_each(|&array| self.note_unless_short(array));
        let elements = self.builder.int(elements as i32);
        let objects = self.builder.int(names.len() as i32);
        self.reserve(objects, elements);
        let mut made = Vec::new();
        for &name in &names {
            let VirtualObject { class, parts, .. } = self.state.virtuals[&name].clone();
            let length = self.builder.int((parts.len() - VirtualObject::FIELDS) as i32);
            let object = self.allocate(class, length);
            let reference = self.builder.select(parts[VirtualObject::IS_VIRTUAL], object, parts[VirtualObject::REAL]);
            for (twin, is_it) in self.twins(name) {
                let (is_other, parts) = (self.builder.not(is_it), &mut self.state.virtual_mut(twin).parts);
                parts[VirtualObject::IS_VIRTUAL] = self.builder.and(parts[VirtualObject::IS_VIRTUAL], is_other);
                parts[VirtualObject::REAL] = self.builder.select(is_it, object, parts[VirtualObject::REAL]);
            }
            self.state.replace(name, reference);
            made.push((name, object, reference, class, parts));
        }
        let references: rustc_hash::FxHashMap<Value, Value> = made.iter().map(|each| (each.0, each.2)).collect();
        // A part that was cloned after another virtual object had been replaced holds the reference already.
        for (_, object, _, class, parts) in &made {
            for (position, part) in parts[VirtualObject::FIELDS..].iter().enumerate() {
                self.initialize(*object, *class, position, references.get(part).copied().unwrap_or(*part));
            }
        }
    }
}
