//! What a deopt must record, on any device, for its item to be finished on the JVM.

use crate::abi::Location;
use crate::ir::{Cause, Deopt, Flow, Function, Op, Resumption, Value};

/// An item that fails a check before any effect is simply run again, and which check it was does not matter.
pub fn needs_site(deopt: &Deopt) -> bool {
    deopt.resumption != Resumption::Restart || !matches!(deopt.cause, Cause::Throws | Cause::ThrowsLater)
}

/// The state of a guard that the launcher does not know by itself. Other instructions have none.
pub fn saved_values(function: &Function, inst: Value) -> impl Iterator<Item = Value> {
    let state = if let (Op::Guard(_), [_, state @ ..]) = function.parts(inst) { state } else { &[] };
    state.iter().copied().filter(|&value| !matches!(function.values[value].op, Op::Const(_) | Op::Input(_)))
}

pub fn most_saved(function: &Function, flow: &Flow) -> usize {
    flow.insts(function).map(|inst| saved_values(function, inst).count()).max().unwrap_or(0)
}

/// Saved values are numbered in the order of [`saved_values`].
pub fn locate(
    function: &Function,
    state: &[Value],
    as_input: impl Fn(Value) -> Option<u32>,
    is_uniform: impl Fn(Value) -> bool,
) -> Vec<Location> {
    let mut saved = 0;
    let locate = |&value: &Value| match (function.bits_of(value), as_input(value)) {
        (Some(bits), _) => Location::Constant(bits),
        (_, Some(input)) => Location::Input(input),
        _ => {
            let bytes = function.ty(value).scalar.bits() as usize / 8;
            saved += 1;
            Location::Saved { index: saved - 1, bytes, is_uniform: is_uniform(value) }
        }
    };
    state.iter().map(locate).collect()
}
