//! What depends on an object's class: type tests, casts, array store checks and dispatch.
//!
//! The world is closed. The code covers the classes that have been seen at each site, and a launch that brings another
//! gets another kernel. A launch that copies its objects finds that out beforehand. Where they are used in place, a
//! guard does.

use std::hash::Hash;

use indexmap::IndexMap;

use crate::bytecode::{ClassId, Kind};
use crate::front::{Outcome, Source, Translator};
use crate::ir::{Binary, Cause, Condition, HeapOp, ObjectOp, Op, Operand, Scalar, Value};

/// The classes that a `Class` may be, each with the condition under which it is.
pub type Choices = Vec<(Value, Option<ClassId>)>;

/// The classes that a reference may have.
pub struct Classes {
    reference: Value,
    pub candidates: Vec<ClassId>,
    /// Which of them it has, if there are several.
    class: Option<Value>,
}

impl Translator<'_> {
    /// The classes that a reference may have. It must not be mixed. `detail` tells apart the references of one
    /// instruction.
    pub fn classes_of(&mut self, reference: Value, detail: usize) -> Outcome<Classes> {
        let exact = self.state.virtuals.get(&reference).map(|it| it.class).or(self.allocated_class(reference));
        let (candidates, site) = match (exact, self.builder.function.input_of(reference)) {
            _ if reference == self.constants.null => (Vec::new(), None),
            (Some(class), _) => (vec![class], None),
            (_, Some(input)) => (self.assume_class(input)?.into_iter().collect(), None),
            _ => match self.narrowed.get(&reference) {
                Some(known) => (known.clone(), None),
                None => (self.speculations.classes_at(self.site(detail)).collect(), Some(self.site(detail))),
            },
        };
        self.kept += usize::from(site.is_some());
        let class = (site.is_some() || candidates.len() > 1)
            .then(|| self.builder.push(Op::Object(ObjectOp::ClassOf(site)), Scalar::I32, &[reference]));
        let classes = Classes { reference, candidates, class };
        if site.is_some() && self.speculations.is_in_place() {
            self.guard_class(&classes);
        }
        Ok(classes)
    }

    fn guard_class(&mut self, classes: &Classes) {
        let (is_present, is_known) = (self.is_present(classes.reference), self.has_class(classes, &classes.candidates));
        let is_null = self.builder.not(is_present);
        let passes = self.builder.binary(Binary::Or, is_known, is_null);
        self.guard(passes, Cause::NewClass, None, false);
        let function = &mut *self.builder.function;
        let guard = *function.blocks[self.builder.block].insts.last().expect("the guard was just emitted");
        let Op::Guard(deopt) = function.values[guard].op else { unreachable!("the guard was just emitted") };
        let deopt = &mut function.deopts[deopt];
        let position = deopt.frame_state.operands.len() - deopt.stack_operands();
        deopt.frame_state.operands.insert(position, Operand { scalar: Scalar::Ref, zone: None });
        function.values[guard].args.insert(1 + position, classes.reference);
    }

    /// Whether the reference is present, and of one of the `chosen` candidates.
    pub fn is_among(&mut self, classes: &Classes, chosen: &[ClassId]) -> Value {
        if !chosen.is_empty() && chosen.len() == classes.candidates.len() {
            return self.is_present(classes.reference);
        }
        self.has_class(classes, chosen)
    }

    fn has_class(&mut self, classes: &Classes, chosen: &[ClassId]) -> Value {
        self.spent += 8 * chosen.len();
        chosen.iter().fold(self.constants.no, |found, class| {
            let actual = classes.class.expect("there are several candidates");
            let is_it = self.builder.compare_with(Condition::Eq, actual, class.as_u32().into());
            self.builder.binary(Binary::Or, found, is_it)
        })
    }

    /// Notes that the reference at this depth of the stack is null or has one of these classes, on this path.
    pub fn narrow_classes(&mut self, depth: usize, classes: &Classes, chosen: &[ClassId]) {
        let reference = classes.reference;
        if chosen.is_empty() {
            // What follows must not read the object as the class that it is not.
            self.state.poke(depth, self.constants.null);
        } else if classes.class.is_some() {
            let copy = if self.speculations.is_in_place() {
                let promise = 1 + self.promises.insert_full(chosen.to_vec()).0 as u32;
                self.builder.push(Op::Heap(HeapOp::Narrow(promise)), Scalar::Ref, &[reference])
            } else {
                // A select of equal values is a copy, which folds away later.
                self.builder.push_verbatim(Op::Select, Scalar::Ref.into(), &[self.constants.yes, reference, reference])
            };
            self.narrowed.insert(copy, chosen.to_vec());
            self.state.poke(depth, copy);
        }
    }

    /// Translates an instruction once for each set of classes that the reference at this depth of the stack may have.
    /// It must be present, and not mixed. Classes with one `key` go together, and `None` says that one cannot arrive.
    pub fn dispatch<K: Eq + Hash>(
        &mut self,
        depth: usize,
        key: &mut impl FnMut(&mut Self, ClassId) -> Option<K>,
        instruction: &mut impl FnMut(&mut Self, &K, &[ClassId]) -> Outcome,
    ) -> Outcome {
        let classes = self.classes_of(self.state.peek(depth), depth)?;
        let mut sets: IndexMap<K, Vec<ClassId>> = IndexMap::new();
        for &class in &classes.candidates {
            key(self, class).into_iter().for_each(|key| sets.entry(key).or_default().push(class));
        }
        // The last set needs no test.
        sets.sort_by(|_, one, _, other| one.len().cmp(&other.len()));
        let Some(last) = sets.len().checked_sub(1) else { return Err(self.leave(Cause::NoClass, None)) };
        let tests: Vec<Value> = sets[..last].values().map(|members| self.is_among(&classes, members)).collect();
        self.first_of(&tests, &mut |this, arm| {
            let (key, members) = sets.get_index(arm).expect("each set has an arm");
            this.narrow_classes(depth, &classes, members);
            instruction(this, key, members)
        })
    }

    /// A virtual object's name has no lasting type, since a join may give it to a reference that is other things too.
    pub fn note_type(&mut self, value: Value, descriptor: &str) {
        if descriptor.starts_with('[') && value != self.constants.null && !self.state.virtuals.contains_key(&value) {
            self.types.insert(value, descriptor.into());
        }
    }

    /// An array of primitives, to any depth, is the same class to every loader.
    fn is_declared_as(&self, reference: Value, class: &str) -> bool {
        class == "java/lang/Object"
            || !class.ends_with(';') && self.types.get(&reference).is_some_and(|known| known == class)
    }

    pub fn check_cast(&mut self, name: &str) -> Outcome {
        if self.is_declared_as(self.state.peek(1), name) || self.state.peek(1) == self.constants.null {
            return Ok(());
        }
        let wanted = self.ask(|program, from| program.resolve_class(from, name))?;
        self.unmixed(1, &mut |this| {
            this.cast_to(wanted)?;
            this.note_type(this.state.peek(1), name);
            Ok(())
        })
    }

    /// Checks and narrows the reference on top of the stack, which must not be mixed.
    fn cast_to(&mut self, wanted: ClassId) -> Outcome {
        let classes = self.classes_of(self.state.peek(1), 1)?;
        let (passing, failing): (Vec<ClassId>, Vec<ClassId>) =
            classes.candidates.iter().partition(|&&class| self.program.is_subtype(class, wanted));
        let fails = self.is_among(&classes, &failing);
        self.check_not(fails)?;
        self.narrow_classes(1, &classes, &passing);
        Ok(())
    }

    pub fn instance_of(&mut self, name: &str) -> Outcome {
        let reference = self.state.peek(1);
        if self.is_declared_as(reference, name) || reference == self.constants.null {
            let is_present = self.is_present(reference);
            self.state.discard(1);
            self.push_truth(is_present);
            return Ok(());
        }
        let wanted = self.ask(|program, from| program.resolve_class(from, name))?;
        self.instance_of_class(wanted)
    }

    pub fn instance_of_class(&mut self, wanted: ClassId) -> Outcome {
        self.unmixed(1, &mut |this| {
            let classes = this.classes_of(this.state.peek(1), 1)?;
            let mut subtypes = classes.candidates.clone();
            subtypes.retain(|&class| this.program.is_subtype(class, wanted));
            let is_instance = this.is_among(&classes, &subtypes);
            this.state.discard(1);
            this.push_truth(is_instance);
            Ok(())
        })
    }

    pub fn push_truth(&mut self, condition: Value) {
        let truth = self.as_int(condition);
        self.state.push(Kind::Int, truth);
    }

    pub fn as_int(&mut self, condition: Value) -> Value {
        let (one, zero) = (self.builder.int(1), self.builder.int(0));
        self.builder.select(condition, one, zero)
    }

    /// As [`Self::check_store`], for the operands on the stack. A load from a virtual array gives the stored value
    /// itself, which must therefore be narrowed as by a cast.
    pub fn check_array_store(&mut self) -> Outcome {
        let (array, value) = (self.state.peek(3), self.state.peek(1));
        let Some(class) = self.state.virtuals.get(&array).map(|it| it.class) else {
            return self.check_store(array, value);
        };
        let component = self.ask(|program, _| program.component(class))?.expect("the array holds references");
        if value == self.constants.null || self.is_declared_as(value, self.program.class_name(component)) {
            return Ok(());
        }
        self.cast_to(component)
    }

    /// What `aastore` checks, of an array that is present. Neither reference is mixed.
    pub fn check_store(&mut self, array: Value, value: Value) -> Outcome {
        if value == self.constants.null {
            return Ok(());
        }
        let (arrays, mut values) = (self.classes_of(array, 3)?, None);
        for &class in &arrays.candidates {
            let component = self.ask(|program, _| program.component(class))?;
            let is_in_doubt = |&class: &ClassId| !self.is_declared_as(value, self.program.class_name(class));
            let Some(component) = component.filter(is_in_doubt) else { continue };
            let values = match &mut values {
                Some(known) => known,
                none => none.insert(self.classes_of(value, 1)?),
            };
            let mut refused = values.candidates.clone();
            refused.retain(|&class| !self.program.is_subtype(class, component));
            if !refused.is_empty() {
                let (is_array, is_refused) = (self.is_among(&arrays, &[class]), self.is_among(values, &refused));
                let fails = self.builder.and(is_array, is_refused);
                self.check_not(fails)?;
            }
        }
        Ok(())
    }

    pub fn class_object(&mut self, class: ClassId) -> Value {
        let object = self.program.class_as_object(class);
        self.input(Source::Class(class), Kind::Reference, Some(object))
    }

    pub fn get_class(&mut self) -> Outcome {
        self.unmixed(1, &mut |this| {
            let classes = this.classes_of(this.state.peek(1), 1)?;
            if classes.candidates.is_empty() {
                return Err(this.leave(Cause::NoClass, None));
            }
            let choices =
                classes.candidates.iter().map(|&class| (this.is_among(&classes, &[class]), Some(class))).collect();
            this.poke_class(choices);
            Ok(())
        })
    }

    /// Replaces a `Class` on top of the stack with its superclass, or returns false if too little is known of it.
    pub fn get_superclass(&mut self) -> Outcome<bool> {
        let literal = self.class_literal(self.state.peek(1)).map(|class| vec![(self.constants.yes, Some(class))]);
        let Some(mut choices) = literal.or_else(|| self.literals.get(&self.state.peek(1)).cloned()) else {
            return Ok(false);
        };
        for (_, class) in &mut choices {
            *class = class.map(|class| self.ask(|program, _| program.superclass(class))).transpose()?.flatten();
        }
        self.poke_class(choices);
        Ok(true)
    }

    /// Replaces the top of the stack with the `Class` whose condition holds. Exactly one does, and `None` is null.
    fn poke_class(&mut self, choices: Choices) {
        let literals: Vec<Value> =
            choices.iter().map(|choice| choice.1.map_or(self.constants.null, |it| self.class_object(it))).collect();
        let pairs = choices.iter().zip(&literals).skip(1);
        let chosen = pairs.fold(literals[0], |other, (choice, &literal)| self.builder.select(choice.0, literal, other));
        self.literals.insert(chosen, choices);
        self.state.poke(1, chosen);
    }

    /// The reverse of [`Self::class_object`].
    pub fn class_literal(&self, value: Value) -> Option<ClassId> {
        if let Some(Source::Class(class)) = self.source_of(value) { Some(class) } else { None }
    }
}
