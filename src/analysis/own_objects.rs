//! Finds the references that can only be to what the item itself has allocated.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Flow, Function, HeapOp, ObjectOp, Op, Scalar, Value};

/// For each reference that is an allocation, or that only chooses among others: those others.
pub fn sources_of_references(function: &Function, flow: &Flow) -> FxHashMap<Value, Vec<Value>> {
    let (mut sources, is_reference) = (FxHashMap::default(), |value: Value| function.ty(value).scalar == Scalar::Ref);
    for &block in &flow.order {
        let data = &function.blocks[block];
        for (position, &param) in data.params.iter().enumerate().filter(|(_, param)| is_reference(**param)) {
            sources.insert(param, flow.incoming(function, block, position).collect());
        }
        for &inst in data.insts.iter().filter(|&&inst| is_reference(inst)) {
            match function.parts(inst) {
                (Op::Object(ObjectOp::New(_) | ObjectOp::NewArray(..)), _) => sources.insert(inst, Vec::new()),
                (Op::Select, [_, arms @ ..]) | (Op::Heap(HeapOp::Narrow(_)), arms) => sources.insert(inst, arms.into()),
                _ => None,
            };
        }
    }
    sources
}

/// Those of these references whose sources, on every path, are among them too or are `harmless`.
pub fn made_only_of(mut sources: FxHashMap<Value, Vec<Value>>, harmless: impl Fn(Value) -> bool) -> FxHashSet<Value> {
    let mut users: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    for (&user, its) in &sources {
        its.iter().for_each(|&source| users.entry(source).or_default().push(user));
    }
    let mut foreign = Vec::from_iter(users.keys().copied().filter(|it| !sources.contains_key(it) && !harmless(*it)));
    while let Some(value) = foreign.pop() {
        foreign.extend(users.remove(&value).into_iter().flatten().filter(|user| sources.remove(user).is_some()));
    }
    sources.into_keys().collect()
}

/// Whether a reference is null or a constant empty array, so that no item gets to access a slot of it. Collections
/// start with such arrays.
pub fn has_no_slots(function: &Function, reference: Value) -> bool {
    function.bits_of(reference).is_some()
        || function.input_of(reference).is_some_and(|it| function.empty_arrays.contains(&it))
}
