//! Jump threading: an edge goes past the blocks that do nothing on its way but to choose what it has decided already.
//! Java's `&&`, `||` and methods that return a boolean leave many such blocks.
//!
//! It takes any Java-level IR. `simplify_cfg` must follow, since a branch may be left with one block for both targets.
//!
//! ```text
//!     branch c, b1(1), b2            branch c, yes, b2
//! b1(flag):                  =>  b1(flag):
//!     is_set = lt 0, flag            is_set = lt 0, flag
//!     branch is_set, yes, no         branch is_set, yes, no
//! ```

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::ir::{Block, Edge, Flow, Function, Terminator, Value, evaluate};

const MAX_INSTRUCTIONS: usize = 8;

/// Returns whether anything changed.
pub fn thread_jumps(function: &mut Function) -> bool {
    let flow = Flow::of(function);
    let (homes, mut must_run) = (flow.homes(function), SecondaryMap::<Block, bool>::new());
    for &block in &flow.order {
        let data = &function.blocks[block];
        must_run[block] |= data.is_cold
            || flow.latches(block).next().is_some()
            || data.insts.len() > MAX_INSTRUCTIONS
            || !data.insts.iter().all(|&inst| function.values[inst].op.is_pure());
        function
            .uses(block)
            .filter_map(|used| homes[used])
            .filter(|&home| home != block)
            .for_each(|home| must_run[home] = true);
    }
    let mut has_changed = false;
    // Backwards, so that each edge is followed only once. The entry block stays apart.
    for &block in flow.order[1..].iter().rev() {
        for position in 0..function.blocks[block].terminator.edges().len() {
            let mut edge = function.blocks[block].terminator.edges()[position].clone();
            while let Some(onward) = (!must_run[edge.target]).then(|| beyond(function, &edge)).flatten() {
                (edge, has_changed) = (onward, true);
            }
            function.blocks[block].terminator.edges_mut()[position] = edge;
        }
    }
    has_changed
}

/// The edge by which its target is left, if that and its arguments follow from this one's.
fn beyond(function: &mut Function, edge: &Edge) -> Option<Edge> {
    let data = function.blocks[edge.target].clone();
    let mut known = FxHashMap::from_iter(data.params.iter().copied().zip(edge.args.iter().copied().map(Some)));
    let get = |known: &FxHashMap<Value, Option<Value>>, value: Value| known.get(&value).copied().unwrap_or(Some(value));
    for &inst in &data.insts {
        let ((op, args), ty) = (function.parts(inst), function.ty(inst));
        let bits = args.iter().map(|&arg| function.bits_of(get(&known, arg)?)).collect::<Option<Vec<_>>>();
        let result = bits.and_then(|bits| evaluate(op, function.ty(*args.first()?).scalar, ty.scalar, &bits));
        known.insert(inst, result.map(|bits| function.constant(ty, bits)));
    }
    let onward = match &data.terminator {
        Terminator::Jump(onward) => onward,
        Terminator::Branch(condition, edges) => &edges[usize::from(function.bits_of(get(&known, *condition)?)? == 0)],
        Terminator::Return(_) => return None,
    };
    Some(Edge { target: onward.target, args: onward.args.iter().map(|&arg| get(&known, arg)).collect::<Option<_>>()? })
}
