//! Builds a loop's copies, each of which makes a stretch of the original's iterations at a time.

use rustc_hash::FxHashMap;

use super::early::{Early, Stage, all_hold};
use crate::analysis::InductionVariable;
use crate::ir::{Binary, Block, Builder, Condition, Edge, Op, Scalar, Value};
use crate::opt::loops::clone::clone_iteration;

/// By value of the original.
type Copies = FxHashMap<Value, Value>;

/// A load or store whose address moves by a fixed number of elements in each iteration.
pub struct Walk {
    pub access: Value,
    pub advance: Op,
    pub start: Value,
    pub step: Value,
}

/// A copy that runs so many iterations at a time, until the counter is at `stop`.
#[derive(Clone, Copy)]
pub struct Tier {
    pub rounds: i64,
    pub stop: Value,
}

pub struct Original<'a> {
    /// In order, so the header is first and the latch last.
    pub blocks: &'a [Block],
    pub counter: InductionVariable,
    /// The instructions that the copies leave out, beside the early guards.
    pub dropped: &'a [Value],
    pub early: &'a Early,
    pub walks: &'a [Walk],
}

impl Original<'_> {
    /// Returns the edge that enters the first tier, in place of one to the original with these arguments. Each tier
    /// leaves the rest to the next, and the last to the original.
    pub fn copy(&self, builder: &mut Builder, tiers: &[Tier], mut args: Vec<Value>) -> Edge {
        args.extend(self.walks.iter().map(|walk| walk.start));
        let mut next = None;
        for &tier in tiers.iter().rev() {
            let head = builder.new_block();
            let carried: Vec<Value> =
                args.iter().map(|&arg| builder.function.add_param(head, builder.ty(arg))).collect();
            self.copy_tier(&mut Builder::new(builder.function, head), tier, &carried, next.replace(head));
        }
        Edge { target: next.expect("there is a tier"), args }
    }

    /// The builder is in the tier's head. `carried` stand for the header's parameters, and then the walks' addresses.
    fn copy_tier(&self, builder: &mut Builder, Tier { rounds, stop }: Tier, carried: &[Value], next: Option<Block>) {
        let (head, params) = (builder.block, builder.function.blocks[self.blocks[0]].params.clone());
        let (state, pointers) = carried.split_at(params.len());
        let counter = state[params.iter().position(|&param| param == self.counter.param).expect("it is a parameter")];
        let (low, high) = if self.counter.step > 0 { (counter, stop) } else { (stop, counter) };
        let goes_on = builder.compare(Condition::Lt, low, high);
        let rest = match next {
            Some(target) => Edge { target, args: carried.to_vec() },
            None => Edge { target: self.blocks[0], args: state.to_vec() },
        };
        go_on_if(builder, goes_on, rest.clone());

        let mut stretch: Vec<Copies> = (0..rounds)
            .map(|round| (self.counter.param, builder.binary_with(Binary::Add, counter, round * self.counter.step)))
            .map(|counter| [counter].into_iter().collect())
            .collect();
        let mut skipped = [self.dropped, &self.early.guards].concat();
        for stage in &self.early.stages {
            let holds = self.copy_stage(builder, stage, &mut stretch, pointers.to_vec());
            // Nothing of the stretch has had an effect yet, so another copy can take over from its start.
            go_on_if(builder, holds, rest.clone());
            skipped.extend(&stage.insts);
        }
        let (mut state, mut pointers) = (state.to_vec(), pointers.to_vec());
        for mut copies in stretch {
            copies.extend(params.iter().copied().zip(state));
            state = clone_iteration(builder, self.blocks, copies, &skipped, &self.addresses(&pointers));
            self.advance(builder, &mut pointers);
        }
        builder.jump(head, &[state, pointers].concat());
    }

    /// Adds a stage's instructions to each iteration's copies, and returns whether its conditions hold in all the iterations.
    fn copy_stage(
        &self,
        builder: &mut Builder,
        stage: &Stage,
        stretch: &mut [Copies],
        mut pointers: Vec<Value>,
    ) -> Value {
        let mut conditions = Vec::new();
        for copies in stretch {
            let addresses = self.addresses(&pointers);
            for &value in &stage.insts {
                let mut inst = builder.function.values[value].clone();
                inst.args.iter_mut().for_each(|arg| *arg = copies.get(arg).copied().unwrap_or(*arg));
                match (&mut inst.op, addresses.get(&value)) {
                    (Op::Load { speculative, .. }, _) if self.early.unproved.contains(&value) => *speculative = true,
                    (_, Some(&pointer)) => (inst.args[0], inst.args[2]) = (pointer, builder.int(0)),
                    _ => {}
                }
                copies.insert(value, builder.push(inst.op, inst.ty, &inst.args));
            }
            conditions.extend(stage.conditions.iter().map(|condition| copies[condition]));
            self.advance(builder, &mut pointers);
        }
        all_hold(builder, &conditions)
    }

    fn addresses(&self, pointers: &[Value]) -> Copies {
        self.walks.iter().map(|walk| walk.access).zip(pointers.iter().copied()).collect()
    }

    fn advance(&self, builder: &mut Builder, pointers: &mut [Value]) {
        for (walk, pointer) in self.walks.iter().zip(pointers) {
            *pointer = builder.push(walk.advance, Scalar::Ptr, &[*pointer, walk.step]);
        }
    }
}

fn go_on_if(builder: &mut Builder, condition: Value, otherwise: Edge) {
    let onward = builder.new_block();
    builder.branch_along(condition, [onward.into(), otherwise]);
    builder.block = onward;
}
