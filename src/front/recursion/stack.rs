//! The stack of suspended calls: a `long[]` with the operands of each call's frame state, and then the number of that.

use rustc_hash::FxHashMap;

use crate::bytecode::Kind;
use crate::front::Translator;
use crate::front::deopt::frame_states::Extent;
use crate::front::parse::state::{Hidden, State, VirtualObject};
use crate::ir::{Binary, Cause, Condition, ObjectOp, Op, Resource, Saved, Scalar, Value};

/// The frames of one call.
pub struct Pushed {
    pub number: u32,
    waiting: State,
    values: Vec<Value>,
}

impl Translator<'_> {
    /// Pushes the frames within the recursion, whose slots end at `end`.
    pub(super) fn push_frames(&mut self, end: usize, will_return: bool) -> Pushed {
        let (depth, mut waiting) = (self.recursion().depth, self.state.clone());
        waiting.slots.truncate(end);
        let (frame_state, values) =
            self.frame_state(&waiting, depth..self.activations.len(), Extent::Suspension, self.pins_in_use());
        let number = self.builder.function.suspensions.len() as u32;
        self.builder.function.suspensions.push(frame_state);

        let (bottom, capacity) = (self.state.get(Hidden::Stack), self.budget(Resource::Stack));
        let top = self.builder.binary_with(Binary::Add, bottom, values.len() as i64 + 1);
        let fits = self.builder.compare(Condition::Le, top, capacity);
        self.guard(fits, Cause::Full(Resource::Stack), None, false);
        for (operand, value) in values.iter().copied().chain([self.builder.int(number as i32)]).enumerate() {
            let store = self.write_stack(bottom, value, Saved { suspension: number, operand: operand as u32 });
            if !will_return || operand < values.len() && self.is_always_defined(value) {
                self.snapshots.stores.push(store);
            }
        }
        self.snapshots.capacities.push(capacity);
        self.snapshots.is_read |= will_return;
        self.state.set(Hidden::Stack, top);
        Pushed { number, waiting, values }
    }

    /// Adds the frames to the state of their landing.
    pub(super) fn pop_frames(&mut self, Pushed { number, waiting, values }: Pushed) {
        let bottom = self.builder.binary_with(Binary::Sub, self.state.get(Hidden::Stack), values.len() as i64 + 1);
        self.state.set(Hidden::Stack, bottom);
        let mut restored = FxHashMap::default();
        for (operand, value) in (0..).zip(values) {
            if !self.is_always_defined(value) {
                let index = self.builder.binary_with(Binary::Add, bottom, operand.into());
                restored.insert(
                    value,
                    self.read_stack(index, self.builder.ty(value).scalar, Saved { suspension: number, operand }),
                );
            }
        }
        let (pins, frames) = (&waiting.slots[..self.pins_in_use()], &waiting.slots[self.state.slots.len()..]);
        restored.extend(pins.iter().zip(&self.state.slots).filter_map(|(then, now)| then.zip(*now)));
        let names = waiting.reachable_before(frames.iter().flatten().copied(), pins);
        // The callers' objects have their first names again, which one of these may have come to have.
        restored.extend(Vec::from_iter(names.iter().map(|&name| (name, self.new_name()))));
        let restore = |value: Value| restored.get(&value).copied().unwrap_or(value);
        self.state.slots.extend(frames.iter().map(|slot| slot.map(restore)));
        for name in names {
            let mut object = waiting.virtuals[&name].clone();
            object.parts.iter_mut().for_each(|part| *part = restore(*part));
            if object.parts[VirtualObject::IS_DESCRIBED] != self.constants.yes {
                object.parts[VirtualObject::IS_DESCRIBED] = self.constants.no;
            }
            self.state.virtuals.insert(restore(name), object);
        }
    }

    /// Its number. That of an empty stack means nothing.
    pub(super) fn latest_suspension(&mut self) -> Value {
        let index = self.builder.chain(self.state.get(Hidden::Stack), &[(Binary::Add, -1), (Binary::Max, 0)]);
        self.read_stack(index, Scalar::I32, Saved { suspension: 0, operand: 0 })
    }

    /// Returns the store.
    fn write_stack(&mut self, bottom: Value, value: Value, saved: Saved) -> Value {
        let value = self.as_operand(value);
        let word = match self.builder.ty(value).scalar {
            Scalar::Ref => self.builder.push(Op::Object(ObjectOp::Pack(saved)), Scalar::I64, &[value]),
            number => {
                let bits = self.builder.bitcast(number.as_integer(), value);
                self.builder.convert(Scalar::I64, bits)
            }
        };
        let index = self.builder.binary_with(Binary::Add, bottom, saved.operand.into());
        self.store_element(Kind::Long, self.stack.expect("a recursion has a stack"), index, word);
        *self.builder.function.blocks[self.builder.block].insts.last().expect("the store was just emitted")
    }

    /// `saved` matters only to a reference.
    fn read_stack(&mut self, index: Value, scalar: Scalar, saved: Saved) -> Value {
        let word = self.load_element(Kind::Long, self.stack.expect("a recursion has a stack"), index);
        match scalar {
            Scalar::Ref => self.builder.push(Op::Object(ObjectOp::Unpack(saved)), scalar, &[word]),
            Scalar::Bool => self.builder.is_nonzero(word),
            _ => {
                let bits = self.builder.convert(scalar.as_integer(), word);
                self.builder.bitcast(scalar, bits)
            }
        }
    }
}
