//! Moves a floating-point minimum or maximum into the predecessors that give its operand, if one of them gives the
//! operation's identity, which is an infinity. The operation then vanishes on that path.
//!
//! This pays in any search whose candidate function returns infinity for "none": Java's `min` takes several
//! instructions for NaNs and signed zeros, and now runs only for a candidate, and not at all if no lane has one. An
//! operation that takes one instruction would gain little. The operand must have no other use.
//!
//! ```text
//! miss: jump join(Infinity)        miss: jump join(best)
//! hit:  jump join(t)          =>   hit:  jump join(min best, t)
//! join(d):                         join(best2):
//!       best2 = min best, d
//! ```

use cranelift_entity::SecondaryMap;

use crate::ir::{Binary, Block, Builder, Flow, Function, Op, Scalar, Terminator, Value};

/// Returns whether anything changed, in which case GVN must follow.
pub fn skip_identities(function: &mut Function) -> bool {
    let flow = &Flow::of(function);
    let (homes, mut use_counts) = (flow.homes(function), SecondaryMap::<Value, u32>::new());
    flow.order.iter().flat_map(|&block| function.uses(block)).for_each(|used| use_counts[used] += 1);
    let mover = Mover { flow, homes: &homes, use_counts: &use_counts };
    let mut has_changed = false;
    for inst in flow.insts(function).collect::<Vec<_>>() {
        let (Op::Binary(op @ (Binary::Min | Binary::Max)), &[a, b]) = function.parts(inst) else { continue };
        let (bound, block) = (if op == Binary::Min { f64::INFINITY } else { f64::NEG_INFINITY }, homes[inst]);
        let identity = match function.ty(inst).scalar {
            Scalar::F32 => (bound as f32).to_bits().into(),
            Scalar::F64 => bound.to_bits(),
            _ => continue,
        };
        let operation = Operation { op, other: a, identity };
        if homes[b] == block && mover.is_join(function, b, a) && mover.meets_identity(function, b, operation) {
            mover.push_back(function, b, operation);
            function.make_copy(inst, b);
            has_changed = true;
        }
    }
    has_changed
}

/// `other op _`, and the bits of the right operand for which that is `other`.
#[derive(Clone, Copy)]
struct Operation {
    op: Binary,
    other: Value,
    identity: u64,
}

struct Mover<'a> {
    flow: &'a Flow,
    homes: &'a SecondaryMap<Value, Option<Block>>,
    use_counts: &'a SecondaryMap<Value, u32>,
}

impl Mover<'_> {
    /// Whether a value is used once, and is the parameter of a block to which only jumps lead, forwards, from places
    /// where `other` is known.
    fn is_join(&self, function: &Function, value: Value, other: Value) -> bool {
        let (Op::Param, Some(block), 1) = (function.values[value].op, self.homes[value], self.use_counts[value]) else {
            return false;
        };
        let is_jump = |&from: &Block| {
            matches!(function.blocks[from].terminator, Terminator::Jump(_)) && !self.flow.dominates(block, from)
        };
        let is_known = |home| home != block && self.flow.dominates(home, block);
        self.flow.predecessors[block].iter().all(is_jump)
            && self.homes[other].map_or(function.bits_of(other).is_some(), is_known)
    }

    /// Each jump's block, with the place of the parameter among its arguments.
    fn sources(&self, function: &Function, param: Value) -> Vec<(Block, usize)> {
        let block = self.homes[param].expect("a parameter has a block");
        let index = function.blocks[block].params.iter().position(|&each| each == param).expect("it is among them");
        self.flow.predecessors[block].iter().map(|&from| (from, index)).collect()
    }

    fn meets_identity(&self, function: &Function, param: Value, operation: Operation) -> bool {
        self.sources(function, param).into_iter().any(|(from, index)| {
            let arg = function.blocks[from].terminator.edges()[0].args[index];
            function.bits_of(arg) == Some(operation.identity)
                || self.is_passed_on(function, from, arg, operation) && self.meets_identity(function, arg, operation)
        })
    }

    fn is_passed_on(&self, function: &Function, from: Block, arg: Value, operation: Operation) -> bool {
        self.homes[arg] == Some(from) && self.is_join(function, arg, operation.other)
    }

    fn push_back(&self, function: &mut Function, param: Value, operation: Operation) {
        for (from, index) in self.sources(function, param) {
            let arg = function.blocks[from].terminator.edges()[0].args[index];
            let result = if function.bits_of(arg) == Some(operation.identity) {
                operation.other
            } else if self.is_passed_on(function, from, arg, operation) {
                self.push_back(function, arg, operation);
                arg
            } else {
                Builder::new(function, from).binary(operation.op, operation.other, arg)
            };
            function.blocks[from].terminator.edges_mut()[0].args[index] = result;
        }
    }
}
