//! Removes control flow that lanes would pay for. Short arms become selects (if-conversion), arms that only deoptimise
//! become guards, and chains of blocks become one.
//!
//! It takes any Java-level IR, and does not keep loop-simplify form.
//!
//! ```text
//!     branch c, b1, b2(x)        y = neg x
//! b1: y = neg x             =>   z = select c, y, x
//!     jump b2(y)                 ...
//! b2(z): ...
//! ```

use cranelift_entity::SecondaryMap;

use crate::ir::{Binary, Block, Builder, Edge, Flow, Function, Op, Terminator, Unary, Value};

/// The most operations that are run needlessly to save a branch.
const MAX_SPECULATED: usize = 4;

struct Simplifier<'f> {
    builder: Builder<'f>,
    edges_into: SecondaryMap<Block, usize>,
}

/// Returns whether anything changed. Afterwards no branch has one block for both its targets.
pub fn simplify_cfg(function: &mut Function) -> bool {
    let flow = Flow::of(function);
    let mut edges_into = SecondaryMap::new();
    flow.order.iter().for_each(|&block| edges_into[block] = flow.predecessors[block].len());
    let mut simplifier = Simplifier { builder: Builder::new(function, Function::ENTRY), edges_into };
    let mut changed = false;
    // Backwards, so that inner conditions are flattened before those around them. The entry block stays apart.
    for &block in flow.order[1..].iter().rev() {
        simplifier.builder.block = block;
        while simplifier.edges_into[block] > 0 && simplifier.step() {
            changed = true;
        }
    }
    changed
}

impl Simplifier<'_> {
    fn step(&mut self) -> bool {
        match self.builder.function.blocks[self.builder.block].terminator.clone() {
            Terminator::Jump(edge) => self.absorb(&edge),
            Terminator::Branch(condition, edges) => {
                self.make_guard(condition, &edges) || self.make_selects(condition, &edges)
            }
            Terminator::Return(_) => false,
        }
    }

    /// Moves the instructions of a block that only this one reaches into this one.
    fn take_insts(&mut self, edge: &Edge) -> Terminator {
        let function = &mut *self.builder.function;
        let params = std::mem::take(&mut function.blocks[edge.target].params);
        params.iter().zip(&edge.args).for_each(|(&param, &arg)| function.make_copy(param, arg));
        let insts = std::mem::take(&mut function.blocks[edge.target].insts);
        function.blocks[self.builder.block].insts.extend(params.into_iter().chain(insts));
        self.edges_into[edge.target] = 0;
        function.blocks[edge.target].terminator.clone()
    }

    fn absorb(&mut self, edge: &Edge) -> bool {
        let is_private = self.edges_into[edge.target] == 1;
        if is_private {
            let terminator = self.take_insts(edge);
            self.builder.terminate(terminator);
        }
        is_private
    }

    fn make_guard(&mut self, condition: Value, edges: &[Edge; 2]) -> bool {
        let function = &*self.builder.function;
        let only_deoptimizes =
            |edge: &Edge| matches!(function.blocks[edge.target].insts[..], [only] if function.always_deoptimizes(only));
        let Some(side) = edges.iter().position(only_deoptimizes) else { return false };
        let target = &function.blocks[edges[side].target];
        if !matches!(target.terminator, Terminator::Return(_)) {
            return false;
        }
        let mut guard = function.values[target.insts[0]].clone();
        for arg in &mut guard.args {
            *arg = target.params.iter().position(|param| param == arg).map_or(*arg, |index| edges[side].args[index]);
        }
        guard.args[0] = if side == 0 { self.builder.not(condition) } else { condition };
        self.builder.effect(guard.op, &guard.args);
        self.builder.terminate(Terminator::Jump(edges[1 - side].clone()));
        self.edges_into[edges[side].target] -= 1;
        true
    }

    /// Where an edge leads after a block that is cheap to run whether or not it is wanted.
    fn beyond_arm(&self, edge: &Edge) -> Option<Edge> {
        let function = &*self.builder.function;
        let arm = &function.blocks[edge.target];
        let Terminator::Jump(onward) = &arm.terminator else { return None };
        let is_cheap = |&inst: &Value| {
            let op = function.values[inst].op;
            op.is_pure() && !matches!(op, Op::Binary(Binary::Div) | Op::Unary(Unary::Sqrt) | Op::Apply(_))
        };
        let is_short = arm.insts.len() <= MAX_SPECULATED && arm.insts.iter().all(is_cheap);
        (self.edges_into[edge.target] == 1 && is_short).then(|| onward.clone())
    }

    fn make_selects(&mut self, condition: Value, edges: &[Edge; 2]) -> bool {
        let beyond = [self.beyond_arm(&edges[0]), self.beyond_arm(&edges[1])];
        let [if_true, if_false] = [0, 1].map(|side| beyond[side].as_ref().unwrap_or(&edges[side]));
        if if_true.target != if_false.target {
            return false;
        }
        for side in (0..2).filter(|&side| beyond[side].is_some()) {
            self.take_insts(&edges[side]);
        }
        let pairs = if_true.args.iter().zip(&if_false.args);
        let args: Vec<Value> = pairs.map(|(&yes, &no)| self.builder.select(condition, yes, no)).collect();
        self.builder.jump(if_true.target, &args);
        self.edges_into[if_true.target] -= 1;
        true
    }
}
