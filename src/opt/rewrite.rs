//! The loop that every instruction-by-instruction pass shares.

use cranelift_entity::SecondaryMap;

use crate::ir::{Builder, Flow, Function, Inst, Terminator, Value};

pub trait Rewriter {
    /// Called before the builder's block is refilled.
    fn enter(&mut self, _builder: &mut Builder) {}

    /// Emits an instruction's replacement, and returns its result if it has one. The operands are new already.
    fn replace(&mut self, builder: &mut Builder, inst: &Inst) -> Option<Value>;

    fn condition(&mut self, _builder: &mut Builder, condition: Value) -> Value {
        condition
    }
}

/// Rebuilds every reachable block through the folding builder, definitions before uses.
///
/// A rewriter that splits a block must move its terminator to the part where it leaves the builder.
pub fn rewrite(function: &mut Function, flow: &Flow, rewriter: &mut impl Rewriter) {
    let mut replacements: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    for &block in &flow.order {
        let old = std::mem::take(&mut function.blocks[block].insts);
        let builder = &mut Builder::new(function, block);
        rewriter.enter(builder);
        for value in old {
            let mut inst = builder.function.values[value].clone();
            inst.args.iter_mut().for_each(|arg| *arg = replacements[*arg].unwrap_or(*arg));
            replacements[value] = rewriter.replace(builder, &inst);
        }
        let mut terminator = builder.function.blocks[builder.block].terminator.clone();
        terminator.map_uses(|value| replacements[value].unwrap_or(value));
        match terminator {
            Terminator::Branch(condition, edges) => {
                let condition = rewriter.condition(builder, condition);
                builder.branch_along(condition, edges);
            }
            other => builder.terminate(other),
        }
    }
}

/// Emits an instruction as it is, folded if it can be.
pub fn copy(builder: &mut Builder, inst: &Inst) -> Option<Value> {
    let value = builder.push(inst.op, inst.ty, &inst.args);
    inst.op.has_result().then_some(value)
}
