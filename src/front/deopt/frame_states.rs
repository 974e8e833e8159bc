//! Builds frame states: the item's Java frames, virtual objects included, from which the JVM's side can rebuild them.

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::front::Translator;
use crate::front::escape::virtual_objects::Layout;
use crate::front::parse::state::{State, VirtualObject};
use crate::ir::{Frame, FrameState, Operand, Scalar, StateValue, Value, VirtualState};

/// Which slots a frame state holds, and how much of their virtual objects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// An exception is sure to unwind every frame, so only the operands of the instruction that throws it matter.
    Operands,
    /// The same, though the last frame has yet to get there.
    LastFrame,
    Everything,
    /// Everything, with every virtual object's identity, for frames that are to go on running on the device.
    Suspension,
}

impl Translator<'_> {
    /// The frame state of the activations at these depths, and its operands. A condition among them has yet to be made
    /// an int. A suspension refers to so many pins, and any other frame state holds them.
    pub fn frame_state(
        &self,
        state: &State,
        depths: Range<usize>,
        extent: Extent,
        pins: usize,
    ) -> (FrameState, Vec<Value>) {
        let (mut frames, mut held) = (Vec::new(), Vec::new());
        for depth in depths.clone() {
            let (call, is_last) = (&self.activations[depth], depth + 1 == depths.end);
            let slots =
                &state.slots[call.base..if is_last { state.slots.len() } else { self.activations[depth + 1].base }];
            let live = &call.analysis.ahead[call.pc].live;
            let is_read = |slot: usize| match (extent, slot < live.len()) {
                (Extent::Operands | Extent::LastFrame, _) if !is_last => false,
                (Extent::Operands, is_local) => !is_local,
                (_, is_local) => !is_local || live[slot],
            };
            let kept: Vec<usize> = (0..slots.len()).filter(|&slot| slots[slot].is_some() && is_read(slot)).collect();
            held.extend(kept.iter().filter_map(|&slot| slots[slot]));
            let (local_count, stack_depth) = (live.len(), slots.len() - live.len());
            frames.push(Frame { method: call.id.as_u32(), pc: call.pc, local_count, stack_depth, live: kept });
        }

        let (known, pinned) = state.slots[..pins].split_at(if extent == Extent::Suspension { pins } else { 0 });
        let pinned = pinned.iter().flatten().copied();
        let names = state.reachable_before(held.iter().copied().chain(pinned.clone()), known);
        let mut values = IndexSet::<Value, FxBuildHasher>::default();
        let mut hold = |value: Value, may_be_pinned: bool| match (
            known.iter().position(|&pin| may_be_pinned && pin == Some(value)),
            names.get_index_of(&value),
        ) {
            (Some(pin), _) => StateValue::Pinned(pin),
            (_, Some(name)) => StateValue::Virtual(name),
            _ => StateValue::Operand(values.insert_full(value).0),
        };
        let slots = held.into_iter().map(|value| hold(value, true)).collect();
        let pinned = pinned.map(|value| hold(value, true)).collect();
        let describe = |name: &Value| {
            let virtual_object = &state.virtuals[name];
            let mut operand = |part: usize| match hold(virtual_object.parts[part], false) {
                StateValue::Operand(operand) => operand,
                _ => unreachable!("only fields hold virtual objects"),
            };
            VirtualState {
                class: virtual_object.class.as_u32(),
                is_virtual: operand(VirtualObject::IS_VIRTUAL),
                real: operand(VirtualObject::REAL),
                identity: (virtual_object.is_shared || extent == Extent::Suspension)
                    .then(|| operand(VirtualObject::IDENTITY)),
                fields: match &self.memory.layouts[&virtual_object.class] {
                    Layout::Object(fields) => Some(fields.iter().map(|field| field.id.as_u32()).collect()),
                    Layout::Array(_) => None,
                },
                values: virtual_object.fields().iter().map(|&field| hold(field, true)).collect(),
            }
        };
        let virtuals = names.iter().map(describe).collect();
        let scalars = values.iter().map(|&value| self.builder.ty(value).scalar);
        let operand =
            |scalar| Operand { scalar: if scalar == Scalar::Bool { Scalar::I32 } else { scalar }, zone: None };
        let operands = scalars.map(operand).collect();
        (FrameState { frames, slots, pinned, virtuals, operands }, values.into_iter().collect())
    }

    pub fn as_operand(&mut self, value: Value) -> Value {
        if self.builder.ty(value).scalar == Scalar::Bool { self.as_int(value) } else { value }
    }
}
