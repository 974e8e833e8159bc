//! The elements and lengths of arrays.

use super::state::VirtualObject;
use crate::bytecode::Kind;
use crate::front::{Outcome, Translator, element, scalar};
use crate::ir::{Condition, ObjectOp, Op, Scalar, Value};

impl Translator<'_> {
    /// The length of an array, which must not be mixed. A real null has length 0.
    pub fn length_of(&mut self, array: Value) -> Value {
        match (self.state.virtuals.get(&array), self.builder.function.parts(array)) {
            (Some(virtual_object), _) => self.builder.int(virtual_object.fields().len() as i32),
            (_, (Op::Object(ObjectOp::NewArray(..)), &[_, _, length])) => length,
            _ => self.builder.push(Op::Length, Scalar::I32, &[array]),
        }
    }

    /// Checks the array and the index that lie under `above` slots.
    pub fn check_index(&mut self, above: usize) -> Outcome {
        let (array, index) = (self.state.peek(above + 2), self.state.peek(above + 1));
        if self.state.virtuals.contains_key(&array) {
            self.check_present(array)?;
        }
        self.note_index(array, index);
        self.check_bounds(array, index)
    }

    pub fn check_bounds(&mut self, array: Value, index: Value) -> Outcome {
        let length = self.length_of(array);
        let in_bounds = self.builder.compare(Condition::Below, index, length);
        self.check(in_bounds)
    }

    fn place_of(&mut self, array: Value, index: Value) -> [Value; 3] {
        [self.builder.push(Op::Data, Scalar::Ptr, &[array]), self.length_of(array), index]
    }

    /// Loads from a real array, at an index that has been checked.
    pub fn load_element(&mut self, kind: Kind, array: Value, index: Value) -> Value {
        let speculative = self.activations.last().is_some_and(|method| method.is_library);
        let op = Op::Load { element: element(kind), speculative, is_constant: false };
        let place = self.place_of(array, index);
        let value = self.builder.push(op, scalar(kind), &place);
        if let Some(row_type) = self.types.get(&array).and_then(|descriptor| descriptor.strip_prefix('[')) {
            self.types.insert(value, row_type.into());
        }
        value
    }

    pub fn store_element(&mut self, kind: Kind, array: Value, index: Value, value: Value) {
        let [data, length, index] = self.place_of(array, index);
        self.note_effect_on(array);
        self.builder.effect(Op::Store(element(kind)), &[data, length, index, value]);
    }

    pub fn array_load(&mut self, kind: Kind) -> Outcome {
        self.unmixed(2, &mut |this| {
            this.check_index(0)?;
            let index = this.state.peek(1);
            let elements = this.state.virtuals.get(&this.state.peek(2)).map(|array| array.fields().to_vec());
            let value = match (elements, this.builder.function.integer_of(index)) {
                (Some(elements), Some(position)) => elements[position as usize],
                (Some(elements), None) if !elements.iter().any(|it| this.state.virtuals.contains_key(it)) => {
                    this.choose(kind, &elements, index)
                }
                _ => {
                    let array = this.real_at(2);
                    this.load_element(kind, array, index)
                }
            };
            this.state.finish(2, kind, value);
            Ok(())
        })
    }

    fn choose(&mut self, kind: Kind, elements: &[Value], index: Value) -> Value {
        let first = elements.first().copied().unwrap_or_else(|| self.builder.number(scalar(kind), 0));
        elements.iter().zip(0..).skip(1).fold(first, |chosen, (&element, position)| {
            let is_here = self.builder.compare_with(Condition::Eq, index, position);
            self.builder.select(is_here, element, chosen)
        })
    }

    pub fn array_store(&mut self, kind: Kind) -> Outcome {
        let width = kind.slots();
        self.unmixed(width + 2, &mut |this| {
            this.check_index(width)?;
            if kind != Kind::Reference {
                return this.finish_store(kind, width);
            }
            let (array, index) = (this.state.peek(3), this.state.peek(2));
            let is_plain =
                this.builder.function.bits_of(index).is_some() && this.is_certain(array) && !this.has_twins(array);
            if !is_plain {
                this.materialize(&[array, this.state.peek(1)]);
            }
            this.unmixed(1, &mut |this| {
                this.check_array_store()?;
                this.finish_store(kind, width)
            })
        })
    }

    fn finish_store(&mut self, kind: Kind, width: usize) -> Outcome {
        let [array, index, value] = [width + 2, width + 1, width].map(|depth| self.state.peek(depth));
        if let Some(VirtualObject { class, parts, .. }) = self.state.virtuals.get(&array) {
            let (length, kind) = (parts.len() - VirtualObject::FIELDS, self.memory.layouts[class].kind(0));
            let value = self.narrow(kind, value);
            for position in 0..length {
                let is_here = self.builder.compare_with(Condition::Eq, index, position as i64);
                if is_here != self.constants.no {
                    self.write_virtual(array, position, value, is_here);
                }
            }
        } else {
            self.reserve_log(kind, array, None);
            self.store_element(kind, array, index, value);
        }
        self.state.discard(width + 2);
        Ok(())
    }

    pub fn array_length(&mut self) -> Outcome {
        self.unmixed(1, &mut |this| {
            this.check_present(this.state.peek(1))?;
            let length = this.length_of(this.state.peek(1));
            this.state.poke(1, length);
            Ok(())
        })
    }
}
