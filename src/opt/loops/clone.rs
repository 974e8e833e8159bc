//! Clones a loop's instructions and iterations, for unrolling, versioning and staging in shared memory.
//!
//! The loop must be in loop-simplify form and LCSSA, so that only the edges out of it carry its values any further.

use rustc_hash::FxHashMap;

use crate::analysis::InductionVariable;
use crate::ir::{Block, BlockData, Builder, Condition, Edge, Op, Terminator, Value};

/// Makes the clones of one iteration. They go through the folding builder.
#[derive(Default)]
pub struct Cloner {
    /// What stands for each value of the original. One that is missing stands for itself.
    clones: FxHashMap<Value, Value>,
    /// The loads and stores whose clones use these pointers and distances, in place of an array and an index.
    pub addresses: FxHashMap<Value, (Value, i32)>,
}

impl Cloner {
    /// For the iteration in which the induction variable has this value.
    pub fn at(variable: InductionVariable, value: Value) -> Cloner {
        Cloner { clones: [(variable.param, value)].into_iter().collect(), ..Cloner::default() }
    }

    pub fn get(&self, value: Value) -> Value {
        self.clones.get(&value).copied().unwrap_or(value)
    }

    /// Appends a clone. `is_unguarded` makes a load speculative, for a place where its bounds check has not run.
    pub fn inst(&mut self, builder: &mut Builder, value: Value, is_unguarded: bool) {
        let mut inst = builder.function.values[value].clone();
        inst.args.iter_mut().for_each(|arg| *arg = self.get(*arg));
        match (&mut inst.op, self.addresses.get(&value)) {
            (Op::Load { speculative, .. }, _) if is_unguarded => *speculative = true,
            (_, Some(&(pointer, distance))) => (inst.args[0], inst.args[2]) = (pointer, builder.int(distance)),
            _ => {}
        }
        self.clones.insert(value, builder.push(inst.op, inst.ty, &inst.args));
    }

    /// Appends an iteration whose header's test is known to pass, given the header's arguments, and returns those of
    /// the next. `blocks` are in order, so the header is first and the latch last. `skip` are the instructions to leave
    /// out.
    pub fn iteration(mut self, builder: &mut Builder, blocks: &[Block], args: &[Value], skip: &[Value]) -> Vec<Value> {
        self.clones.extend(builder.function.blocks[blocks[0]].params.iter().copied().zip(args.iter().copied()));
        let twins: FxHashMap<Block, Block> = blocks[1..].iter().map(|&block| (block, builder.new_block())).collect();
        for &block in blocks {
            let BlockData { params, insts, mut terminator, is_cold } = builder.function.blocks[block].clone();
            if let Some(&twin) = twins.get(&block) {
                builder.block = twin;
                builder.function.blocks[twin].is_cold = is_cold;
                self.clones.extend(params.into_iter().map(|it| (it, builder.function.add_param(twin, builder.ty(it)))));
            } else if let Some(inward) = terminator.edges().iter().find(|edge| twins.contains_key(&edge.target)) {
                terminator = Terminator::Jump(inward.clone());
            }
            insts.into_iter().filter(|inst| !skip.contains(inst)).for_each(|inst| self.inst(builder, inst, false));
            terminator.map_uses(|used| self.get(used));
            for edge in terminator.edges_mut() {
                edge.target = twins.get(&edge.target).copied().unwrap_or(edge.target);
            }
            builder.terminate(terminator);
        }
        builder.function.blocks[builder.block].terminator.edges()[0].args.clone()
    }
}

/// Makes the builder's empty block the header of a loop that runs until the variable is at `stop`, which it must get to
/// without wrapping, and then takes the edge that `exit` makes of its parameters. Those have the types of `args`, and
/// are returned. The builder goes on in the body.
pub fn begin_loop(
    builder: &mut Builder,
    (variable, stop): (InductionVariable, Value),
    args: &[Value],
    exit: impl Fn(Vec<Value>) -> Edge,
) -> Vec<Value> {
    let params: Vec<Value> =
        args.iter().map(|&arg| builder.function.add_param(builder.block, builder.ty(arg))).collect();
    let (low, high) =
        if variable.step > 0 { (params[variable.position], stop) } else { (stop, params[variable.position]) };
    let goes_on = builder.compare(Condition::Lt, low, high);
    builder.go_on_if(goes_on, exit(params.clone()));
    params
}
