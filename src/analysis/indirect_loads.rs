//! Finds the indirect loads that are likely to miss the cache.

use crate::ir::{Element, Function, Op, Value};

/// A smaller table stays near enough to the core.
pub const FAR_TABLE_BYTES: u64 = 4 << 20;

/// If `load` is `table[indices[k]]` for a table that is known to be large, the load from `indices`.
pub fn index_into_far_table(function: &Function, load: Value) -> Option<Value> {
    let (Op::Load { element, .. }, &[_, length, index]) = function.parts(load) else { return None };
    let is_far = function.bits_of(length)? * u64::from(element.bytes()) > FAR_TABLE_BYTES;
    (is_far && matches!(function.values[index].op, Op::Load { element: Element::I32, .. })).then_some(index)
}
