//! Backward slices: all that some values are computed from.

use cranelift_entity::SecondaryMap;

use crate::ir::{Flow, Function, Op, Value};

/// Marks `roots`, the operands of every terminator, and what those come from, through block parameters too. It does not
/// look behind the values for which `stops` holds.
pub fn backward_slice(
    function: &Function,
    flow: &Flow,
    roots: impl Iterator<Item = Value>,
    stops: impl Fn(Value) -> bool,
) -> SecondaryMap<Value, bool> {
    let (homes, mut is_marked) = (flow.homes(function), SecondaryMap::new());
    let operands = flow.order.iter().filter_map(|&block| function.blocks[block].terminator.operand());
    let mut pending: Vec<Value> = roots.chain(operands).collect();
    while let Some(value) = pending.pop() {
        match (function.parts(value), homes[value]) {
            _ if std::mem::replace(&mut is_marked[value], true) || stops(value) => {}
            ((Op::Param, _), Some(block)) => {
                let index = function.blocks[block].params.iter().position(|&param| param == value);
                pending.extend(flow.incoming(function, block, index.expect("a parameter is among its block's")));
            }
            ((_, args), _) => pending.extend(args),
        }
    }
    is_marked
}
