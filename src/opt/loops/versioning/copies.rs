//! Builds the unchecked copies of a loop, each of which runs a batch of the original's iterations at a time.

use super::early::{Early, all_hold};
use crate::analysis::InductionVariable;
use crate::ir::{Binary, Block, Builder, Edge, Op, Scalar, Value};
use crate::opt::loops::clone::{Cloner, begin_loop};

/// A strength-reduced address, which moves by `step` elements in each iteration.
pub struct Pointer {
    /// The loads and stores that use it, each so many elements further on. The first is at the pointer itself.
    pub accesses: Vec<(Value, i32)>,
    pub advance: Op,
    pub start: Value,
    pub step: Value,
}

/// A copy that is unrolled by `factor`, and runs until the induction variable is at `stop`.
#[derive(Clone, Copy)]
pub struct Tier {
    pub factor: i64,
    pub stop: Value,
}

pub struct Original<'a> {
    /// In order, so the header is first and the latch last.
    pub blocks: &'a [Block],
    pub variable: InductionVariable,
    /// The instructions that the copies leave out, beside the early guards.
    pub dropped: &'a [Value],
    pub early: &'a Early,
    pub pointers: &'a [Pointer],
}

impl Original<'_> {
    /// Returns the edge that enters the first tier, in place of one to the original with these arguments. Each tier
    /// leaves its remainder to the next, and the last to the original.
    pub fn copy(&self, builder: &mut Builder, tiers: &[Tier], mut args: Vec<Value>) -> Edge {
        args.extend(self.pointers.iter().map(|pointer| pointer.start));
        let mut next = None;
        for &tier in tiers.iter().rev() {
            let head = builder.new_block();
            self.copy_tier(&mut Builder::new(builder.function, head), tier, &args, next.replace(head));
        }
        Edge { target: next.expect("there is a tier"), args }
    }

    /// The builder is in the tier's header, which takes the original's arguments and then the pointers.
    fn copy_tier(&self, builder: &mut Builder, Tier { factor, stop }: Tier, args: &[Value], next: Option<Block>) {
        let (head, variable, own) = (builder.block, self.variable, args.len() - self.pointers.len());
        let remainder = |args: Vec<Value>| match next {
            Some(target) => Edge { target, args },
            None => Edge { target: self.blocks[0], args: args[..own].to_vec() },
        };
        let carried = begin_loop(builder, (variable, stop), args, remainder);
        let values =
            (0..factor).map(|n| builder.binary_with(Binary::Add, carried[variable.position], n * variable.step));
        let mut batch = Vec::from_iter(values.map(|value| Cloner::at(variable, value)));
        let mut skipped = [self.dropped, &self.early.guards].concat();
        for stage in &self.early.stages {
            let (mut conditions, mut pointers) = (Vec::new(), carried[own..].to_vec());
            for cloner in &mut batch {
                self.point(cloner, &pointers);
                stage.insts.iter().for_each(|&inst| cloner.inst(builder, inst, self.early.unproved.contains(&inst)));
                conditions.extend(stage.conditions.iter().map(|&condition| cloner.get(condition)));
                self.advance(builder, &mut pointers);
            }
            // Nothing of the batch has had an effect yet, so another copy can take over from its start.
            let holds = all_hold(builder, &conditions);
            builder.go_on_if(holds, remainder(carried.clone()));
            skipped.extend(&stage.insts);
        }
        let (mut state, mut pointers) = (carried[..own].to_vec(), carried[own..].to_vec());
        for mut cloner in batch {
            self.point(&mut cloner, &pointers);
            state = cloner.iteration(builder, self.blocks, &state, &skipped);
            self.advance(builder, &mut pointers);
        }
        builder.jump(head, &[state, pointers].concat());
    }

    fn point(&self, cloner: &mut Cloner, values: &[Value]) {
        for (pointer, &value) in self.pointers.iter().zip(values) {
            cloner.addresses.extend(pointer.accesses.iter().map(|&(access, distance)| (access, (value, distance))));
        }
    }

    fn advance(&self, builder: &mut Builder, values: &mut [Value]) {
        for (pointer, value) in self.pointers.iter().zip(values) {
            *value = builder.push(pointer.advance, Scalar::Ptr, &[*value, pointer.step]);
        }
    }
}
