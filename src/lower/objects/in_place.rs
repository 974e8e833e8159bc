//! The other way to reach a field: where it is, on the Java heap. `ir::heap` says what a reference then is.
//!
//! ```text
//! m = get body.mass   =>   m = load(f64) body, unchecked, 1
//! ```

use std::collections::BTreeMap;

use super::{Lowering, Place};
use crate::abi::heap::ZoneId;
use crate::analysis::{Exit, HeapPlan, as_access};
use crate::ir::{
    Action, BIAS, Binary, Condition, Element, Flow, HeapLayout, HeapOp, ObjectOp, Op, Scalar, Slot, UNCHECKED,
    UNLOCKED, Value,
};

/// All that the pass must know to use objects in place. Classes and fields go by their IDs.
pub struct Heap {
    pub layout: HeapLayout,
    pub plan: HeapPlan,
    /// The offset and the type of each field.
    pub fields: BTreeMap<u32, (i32, Element)>,
    /// What stands for each class in its objects' headers.
    pub class_words: BTreeMap<u32, u32>,
    /// The fields of each class that is allocated in the nursery.
    pub allocated: BTreeMap<u32, Vec<u32>>,
}

impl<'a> Lowering<'a> {
    pub(super) fn heap(&self) -> &'a Heap {
        self.heap.expect("only a kernel that uses the heap in place asks")
    }

    fn is_in_place(&self, value: Value) -> bool {
        self.heap().plan.has(self.zones.zone_of(value))
    }

    pub(super) fn null(&mut self) -> Value {
        self.builder.function.constant(Scalar::Ptr, self.heap().layout.null)
    }

    /// A reference that belongs in a zone that is in place. Only null still has its old type.
    pub(super) fn pointer(&mut self, reference: Value) -> Value {
        if self.builder.ty(reference).scalar == Scalar::Ref { self.null() } else { reference }
    }

    /// Must come before any instruction is lowered.
    pub(super) fn retype_references(&mut self, flow: &Flow) {
        let (plan, zones) = (&self.heap().plan, self.zones);
        self.builder.function.heap = Some(self.heap().layout);
        for (value, inst) in &mut self.builder.function.values {
            if inst.ty.scalar == Scalar::Ref && plan.has(zones.zone_of(value)) {
                inst.ty = Scalar::Ptr.into();
            }
        }
        let operands = self.builder.function.suspensions.iter_mut().flat_map(|state| &mut state.operands);
        operands.filter(|operand| plan.has(operand.zone)).for_each(|operand| operand.scalar = Scalar::Ptr);
        let null = self.null();
        let function = &mut *self.builder.function;
        for &block in &flow.order {
            let mut terminator = function.blocks[block].terminator.clone();
            for edge in terminator.edges_mut() {
                let pairs = edge.args.iter_mut().zip(&function.blocks[edge.target].params);
                pairs
                    .filter(|(arg, param)| function.ty(**arg) != function.ty(**param))
                    .for_each(|(arg, _)| *arg = null);
            }
            function.blocks[block].terminator = terminator;
        }
    }

    /// `None` if the instruction has to do with no zone that is in place. Otherwise as for [`Self::lower`].
    pub(super) fn lower_in_place(&mut self, inst: Value) -> Option<Option<Value>> {
        if let Some((slot, action, args)) = as_access(self.builder.function, inst) {
            return match self.zones.zone_of(args[0]) {
                Some(zone) if self.is_in_place(args[0]) => {
                    Some(Some(self.access_in_place(inst, zone, slot, action, &args)))
                }
                // The object is null, so no item gets here.
                None if args.iter().chain([&inst]).any(|&it| self.is_in_place(it)) => Some(Some(self.null())),
                _ => None,
            };
        }
        let (op, args) = (self.builder.function.values[inst].op, self.builder.function.values[inst].args.clone());
        let is_concerned = args.iter().chain([&inst]).any(|&value| self.is_in_place(value));
        Some(Some(match (op, &args[..]) {
            (Op::Compare(Condition::Eq), &[class_of, id]) if self.is_class_word(class_of) => {
                let id = self.builder.function.bits_of(id).expect("a class is compared with a constant") as u32;
                self.builder.compare_with(Condition::Eq, class_of, self.heap().class_words[&id].into())
            }
            (Op::Heap(HeapOp::Narrow(_)), &[reference]) if !is_concerned => reference,
            (Op::Object(ObjectOp::MayPublish), _) => match self.heap().plan.exits.get(&inst) {
                Some(Exit::IfLogged) => self.has_empty_log(),
                exit => self.builder.truth(exit.is_none()),
            },
            _ if !is_concerned => return None,
            (Op::Input(input), _) => {
                self.roots_in_place.extend(self.zones.zone_of(inst).map(|zone| (input, zone)));
                let handle = self.builder.push(op, Scalar::Ref, &[]);
                self.builder.push(Op::Heap(HeapOp::Address), Scalar::Ptr, &[handle])
            }
            (Op::Guard(deopt), [_, state @ ..]) => {
                for (position, &value) in state.iter().enumerate() {
                    let scalar = self.builder.ty(value).scalar;
                    self.builder.function.deopts[deopt].frame_state.operands[position].scalar = scalar;
                }
                return None;
            }
            // Its users find the array through it, and then no longer need it.
            (Op::Data, &[array]) => array,
            (Op::Object(ObjectOp::ClassOf(_)), &[object]) => {
                let (offset, shift) = self.heap().layout.class_word();
                let place = self.field_place(object, offset, Element::I32);
                let word = self.load(Element::I32, place, true);
                self.builder.binary_with(Binary::Ushr, word, shift.into())
            }
            (Op::Object(ObjectOp::HashOf), &[object]) => self.hash_of(object),
            (Op::Object(ObjectOp::Pack(_)), _) => self.builder.number(self.builder.ty(inst), 0),
            (Op::Object(ObjectOp::Unpack(_)), &[word]) => self.unpack(word),
            (Op::Object(ObjectOp::New(class)), _) => self.new_object(class),
            (Op::Object(ObjectOp::NewArray(class, element)), &[_, _, length]) => self.new_array(class, element, length),
            _ => {
                let args = args.iter().map(|&arg| self.pointer(arg)).collect();
                self.builder.function.values[inst].args = args;
                return Some(None);
            }
        }))
    }

    /// It is 0 unless the object is old and its header holds one.
    fn hash_of(&mut self, object: Value) -> Value {
        let (place, shift) = (self.field_place(object, 0, Element::I64), self.heap().layout.hash_shift);
        let (mark, is_old) = (self.load(Element::I64, place, false), self.is_old(object));
        let builder = &mut self.builder;
        let state = builder.binary_with(Binary::And, mark, 7);
        let is_unlocked = builder.compare_with(Condition::Eq, state, UNLOCKED);
        let hash = builder.chain(mark, &[(Binary::Ushr, shift.into()), (Binary::And, i32::MAX.into())]);
        let (is_there, hash, none) =
            (builder.and(is_old, is_unlocked), builder.convert(Scalar::I32, hash), builder.int(0));
        builder.select(is_there, hash, none)
    }

    fn is_class_word(&self, value: Value) -> bool {
        matches!(self.builder.function.parts(value), (Op::Object(ObjectOp::ClassOf(_)), &[it]) if self.is_in_place(it))
    }

    /// The word at this index from a pointer.
    pub(super) fn unchecked_place(&mut self, pointer: Value, index: i32) -> Place {
        [pointer, self.builder.int(UNCHECKED), self.builder.int(index)]
    }

    pub(super) fn field_place(&mut self, object: Value, offset: i32, element: Element) -> Place {
        self.unchecked_place(object, (offset - BIAS) / element.bytes() as i32)
    }

    /// The place of a slot as the JVM lays it out. `index` is an element's.
    pub(super) fn place_in(&mut self, object: Value, slot: Slot, element: Element, index: Option<Value>) -> Place {
        if let Slot::Field(field) = slot {
            return self.field_place(object, self.heap().fields[&field].0, element);
        }
        let length = self.builder.push(Op::Length, Scalar::I32, &[object]);
        let elements = HeapOp::Elements(self.heap().layout.elements_offset(element.bytes()) - BIAS);
        let data = self.builder.push(Op::Heap(elements), Scalar::Ptr, &[object, length]);
        [data, length, index.expect("an element has an index")]
    }

    pub(super) fn load(&mut self, element: Element, place: Place, is_constant: bool) -> Value {
        self.builder.push(Op::Load { element, speculative: false, is_constant }, element.scalar(), &place)
    }

    pub(super) fn store(&mut self, element: Element, place: Place, value: Value) {
        self.builder.effect(Op::Store(element), &[&place[..], &[value]].concat());
    }

    fn access_in_place(&mut self, inst: Value, zone: ZoneId, slot: Slot, action: Action, args: &[Value]) -> Value {
        let (set, function) = (self.zones.get(zone), &*self.builder.function);
        let (object, index) = (args[0], matches!(slot, Slot::Element(_)).then(|| args[1]));
        let values = &args[1 + usize::from(index.is_some())..];
        let may_be_old = !set.is_private && !self.zones.is_own(object);
        let typical = values.first().copied().unwrap_or(inst);
        if let (Op::Object(ObjectOp::Pack(saved)), &[reference]) = function.parts(typical)
            && self.heap().plan.has(self.zones.zone_of_saved(saved))
        {
            let (place, reference) = (self.shadow_place(object, slot, index), self.pointer(reference));
            self.store(Element::Ptr, place, reference);
            return reference;
        }
        let is_volatile =
            may_be_old && matches!(action, Action::Get { is_volatile: true } | Action::Set { is_volatile: true });
        let declared = match slot {
            Slot::Field(field) => self.heap().fields[&field].1,
            Slot::Element(element) => element,
        };
        // A volatile float is accessed as an int.
        let element = if declared.is_narrow() { declared } else { Element::holding(function.ty(typical).scalar) };
        let speculative = matches!(function.parts(inst).0, Op::Load { speculative: true, .. });
        if is_volatile && !values.is_empty() {
            self.builder.effect(Op::Fence { is_full: false }, &[]);
        }
        let result = if declared == Element::Ref {
            let values: Vec<Value> = values.iter().map(|&value| self.pointer(value)).collect();
            let holder =
                super::nursery::Holder { object, slot, index, may_be_old, may_be_new: !set.allocated.is_empty() };
            self.access_reference(inst, holder, action, &values)
        } else {
            let operands = [&self.place_in(object, slot, element, index)[..], values].concat();
            match action {
                Action::Get { .. } => {
                    let is_written = self.zones.all().any(|set| set.slots.get(&slot).is_some_and(|it| it.is_written()));
                    // An array may also be written as an input.
                    let is_constant =
                        index.is_none() && !is_written && set.allocated.is_empty() && !self.heap().plan.acquires;
                    self.builder.push(Op::Load { element, speculative, is_constant }, element.scalar(), &operands)
                }
                Action::Set { .. } => self.builder.push(Op::Store(element), Scalar::Bool, &operands),
                Action::Update(update) if may_be_old => {
                    self.builder.push(Op::Atomic { element, update, orders: true }, element.scalar(), &operands)
                }
                Action::Update(update) => self.update_privately(element, update, &operands),
            }
        };
        if is_volatile {
            self.builder.effect(Op::Fence { is_full: !values.is_empty() }, &[]);
        }
        result
    }

    /// `word` is the load from the stack that an `Unpack` takes.
    fn unpack(&mut self, word: Value) -> Value {
        let (slot, _, args) = as_access(self.builder.function, word).expect("a saved reference is loaded");
        let place = self.shadow_place(args[0], slot, Some(args[1]));
        self.load_shadow(place)
    }
}
