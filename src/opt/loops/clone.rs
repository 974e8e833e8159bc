//! Copies of a loop's body.

use rustc_hash::FxHashMap;

use crate::ir::{Block, BlockData, Builder, Terminator, Value};

/// Appends one iteration of the loop, whose header's test is known to pass, and returns the next iteration's arguments.
///
/// `copies` has the header's parameters, and `walked` the address of each access that has its own.
pub fn clone_iteration(
    builder: &mut Builder,
    blocks: &[Block],
    mut copies: FxHashMap<Value, Value>,
    proved: &[Value],
    walked: &FxHashMap<Value, Value>,
) -> Vec<Value> {
    let twins: FxHashMap<Block, Block> = blocks[1..].iter().map(|&block| (block, builder.new_block())).collect();
    for &block in blocks {
        let BlockData { params, insts, mut terminator, is_cold } = builder.function.blocks[block].clone();
        if let Some(&twin) = twins.get(&block) {
            builder.block = twin;
            builder.function.blocks[twin].is_cold = is_cold;
            copies.extend(params.into_iter().map(|param| (param, builder.function.add_param(twin, builder.ty(param)))));
        } else if let Some(inward) = terminator.edges().iter().find(|edge| twins.contains_key(&edge.target)) {
            terminator = Terminator::Jump(inward.clone());
        }
        for value in insts.into_iter().filter(|inst| !proved.contains(inst)) {
            let mut inst = builder.function.values[value].clone();
            inst.args.iter_mut().for_each(|arg| *arg = copies.get(arg).copied().unwrap_or(*arg));
            if let Some(&pointer) = walked.get(&value) {
                (inst.args[0], inst.args[2]) = (pointer, builder.int(0));
            }
            copies.insert(value, builder.push(inst.op, inst.ty, &inst.args));
        }
        terminator.map_uses(|used| copies.get(&used).copied().unwrap_or(used));
        terminator
            .edges_mut()
            .iter_mut()
            .for_each(|edge| edge.target = twins.get(&edge.target).copied().unwrap_or(edge.target));
        builder.terminate(terminator);
    }
    builder.function.blocks[builder.block].terminator.edges()[0].args.clone()
}
