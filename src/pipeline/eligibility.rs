//! Refuses the kernels that compile, but whose items might behave otherwise than in a parallel stream.
//!
//! A kernel that copies its objects works on copies of volatile fields and atomics, which another thread could tell
//! from the real ones. Only a user who names a device has agreed to that. No kernel takes a lock, since an item might
//! leave the device while it holds one.
//!
//! This is part of every compilation, and so holds for each kernel that a lambda comes to have.

use super::{Error, Rules};
use crate::analysis::Zones;
use crate::front::{Assumptions, Refusal, Source};
use crate::ir::{Action, Flow, Function, Slot};

pub fn check(
    rules: Rules,
    assumptions: &Assumptions,
    function: &Function,
    zones: &Zones,
    is_in_place: bool,
) -> Result<(), Error> {
    let refuse = |construct: &str, slot: Slot| {
        let place = assumptions.volatile_places.get(&slot).map_or("a line that is not known", String::as_str);
        Err(Refusal::Unsupported { construct: construct.into(), place: place.into() }.into())
    };
    let forbids_copies = !is_in_place && (rules.is_auto || rules.is_stream);
    if let Some(slot) = shared_volatile(assumptions, function, zones).filter(|_| forbids_copies) {
        return refuse("an atomic or a volatile field that other threads could share", slot);
    }
    if let Some(slot) = zones.lock() {
        return refuse("an atomic as a lock", slot);
    }
    Ok(())
}

/// A volatile field or an atomic element of an object that the item did not make for itself.
pub fn shared_volatile(assumptions: &Assumptions, function: &Function, zones: &Zones) -> Option<Slot> {
    let as_input = assumptions.inputs.iter().find_map(|input| match input.source {
        Source::Field { field, .. } | Source::Static(field) => assumptions.volatile_fields.get(&field),
        _ => None,
    });
    let flow = Flow::of(function);
    let mut accesses = flow.insts(function).filter_map(|inst| zones.shared_access(function, inst));
    let is_plain = |action| matches!(action, Action::Get { is_volatile: false } | Action::Set { is_volatile: false });
    as_input
        .map(|field| Slot::Field(field.as_u32()))
        .or_else(|| accesses.find(|&(_, action)| !is_plain(action)).map(|(slot, _)| slot))
}
