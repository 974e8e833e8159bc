//! Applies the identities of costly floating-point operations across a join of control flow.
//!
//! | Operation | Equals `x` |
//! |---|---|
//! | minimum | `min(x, Infinity)`, `min(Infinity, x)` |
//! | maximum | `max(x, -Infinity)`, `max(-Infinity, x)` |
//! | division | `x / 1` |
//!
//! If one predecessor passes the identity element for such an operand, the operation moves into the other predecessors,
//! and vanishes on that path. It then does not run at all if no lane takes the others. Java's `min` and `max` take
//! several instructions for NaNs and signed zeros, and a division is slow. An operation that takes one quick
//! instruction would lose more by being copied than it gains, and so is left. The operand must have no other use.
//!
//! ```text
//! miss: jump join(Infinity)        miss: jump join(best)
//! hit:  jump join(t)          =>   hit:  jump join(min best, t)
//! join(d):                         join(best2):
//!       best2 = min best, d
//! ```

use cranelift_entity::SecondaryMap;

use crate::ir::{Binary, Block, Builder, Flow, Function, Op, Terminator, Value};

/// The identity element of an operation, as its left (0) or right (1) operand.
fn identity(op: Op, side: usize) -> Option<f64> {
    match (op, side) {
        (Op::Binary(Binary::Min), _) => Some(f64::INFINITY),
        (Op::Binary(Binary::Max), _) => Some(f64::NEG_INFINITY),
        (Op::Binary(Binary::Div), 1) => Some(1.0),
        _ => None,
    }
}

/// Returns whether anything changed, in which case GVN must follow.
pub fn skip_identities(function: &mut Function) -> bool {
    let flow = &Flow::of(function);
    let (homes, use_counts, mut has_changed) = (&flow.homes(function), &mut SecondaryMap::new(), false);
    flow.order.iter().flat_map(|&block| function.uses(block)).for_each(|used| use_counts[used] += 1);
    for (inst, side) in Vec::from_iter(flow.insts(function)).into_iter().flat_map(|inst| [(inst, 1), (inst, 0)]) {
        let (op, args) = function.parts(inst);
        let Some(identity) = identity(op, side) else { continue };
        let (param, mover) = (args[side], Mover { flow, homes, use_counts, op, side, other: args[1 - side], identity });
        if let Some(block) = homes[inst].filter(|&block| mover.meets_identity(function, block, param)) {
            mover.push_back(function, block, param);
            function.make_copy(inst, param);
            has_changed = true;
        }
    }
    has_changed
}

/// Moves `op`, whose operand on one `side` comes from a join, and whose other operand is `other`.
struct Mover<'a> {
    flow: &'a Flow,
    homes: &'a SecondaryMap<Value, Option<Block>>,
    use_counts: &'a SecondaryMap<Value, u32>,
    op: Op,
    side: usize,
    other: Value,
    identity: f64,
}

impl Mover<'_> {
    /// A value's position among a block's parameters, if it is used once, and only jumps lead to that block, forwards,
    /// from places where `other` is known.
    fn position(&self, function: &Function, block: Block, value: Value) -> Option<usize> {
        let index = function.blocks[block].params.iter().position(|&param| param == value)?;
        let is_jump = |&from: &Block| matches!(function.blocks[from].terminator, Terminator::Jump(_));
        let is_known = |home| home != block && self.flow.dominates(home, block);
        let is_join = self.flow.predecessors[block].iter().all(is_jump) && self.flow.latches(block).next().is_none();
        let has_other = self.homes[self.other].map_or(function.bits_of(self.other).is_some(), is_known);
        (is_join && has_other && self.use_counts[value] == 1).then_some(index)
    }

    fn meets_identity(&self, function: &Function, block: Block, param: Value) -> bool {
        let Some(index) = self.position(function, block, param) else { return false };
        let mut sources = self.flow.incoming(function, block, index).zip(&self.flow.predecessors[block]);
        sources.any(|(arg, &from)| {
            function.float_of(arg) == Some(self.identity) || self.meets_identity(function, from, arg)
        })
    }

    /// Returns the operation's result for a value, as that is at the end of a block.
    fn push_back(&self, function: &mut Function, block: Block, value: Value) -> Value {
        if function.float_of(value) == Some(self.identity) {
            return self.other;
        }
        let Some(index) = self.position(function, block, value) else {
            let operands = if self.side == 0 { [value, self.other] } else { [self.other, value] };
            let ty = function.ty(value);
            return Builder::new(function, block).push(self.op, ty, &operands);
        };
        for &from in &self.flow.predecessors[block] {
            let result = self.push_back(function, from, function.blocks[from].terminator.edges()[0].args[index]);
            function.blocks[from].terminator.edges_mut()[0].args[index] = result;
        }
        value
    }
}
