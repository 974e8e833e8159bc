//! The ways from a recursion's header to its landings. The way to one inside other loops leads through their headers,
//! so every loop keeps one entry.

use super::Recursion;
use crate::front::Translator;
use crate::front::parse::control_flow::Reentry;
use crate::front::parse::state::Hidden;
use crate::ir::{Binary, Block, Condition, Op, Scalar, Terminator, Value};

pub struct Landing {
    pub target: i32,
    pub block: Block,
    /// The loops that it is in, outermost first.
    pub loops: Vec<Reentry>,
}

impl Translator<'_> {
    /// The loops around the current instruction, from the activation at this depth inwards.
    pub(super) fn loops_to_reenter(&mut self, depth: usize) -> Vec<Reentry> {
        let mut found = Vec::new();
        for open in self.activations[depth..].iter().flat_map(|call| call.loops_around()) {
            found.extend(open.reentry);
            self.speculations.reentered.insert(open.site);
            self.is_invalidated |= open.reentry.is_none();
        }
        found
    }

    pub(super) fn close(&mut self, recursion: &Recursion) {
        for (block, passed) in &recursion.jumps {
            self.builder.block = *block;
            self.jump_with(recursion.header, |param| passed.get(&param).copied());
        }
        self.builder.block = recursion.header;
        self.route(recursion.hidden[Hidden::Target as usize], &recursion.landings.iter().collect::<Vec<_>>(), 0);
    }

    /// Parameters for which nothing is passed get null, or any number.
    fn jump_with(&mut self, target: Block, passed: impl Fn(Value) -> Option<Value>) {
        let params = self.builder.function.blocks[target].params.clone();
        let mut filler = |param: Value| match self.builder.ty(param).scalar {
            Scalar::Ref => self.constants.null,
            scalar => self.builder.push_verbatim(Op::Undefined, scalar.into(), &[]),
        };
        let args: Vec<Value> = params.iter().map(|&it| passed(it).unwrap_or_else(|| filler(it))).collect();
        self.builder.jump(target, &args);
    }

    /// Ends the builder's block with the way to the landing that `target` names. They share their first `level` loops.
    fn route(&mut self, target: Value, landings: &[&Landing], level: usize) {
        let Some(first) = landings.first() else { return self.builder.terminate(Terminator::Return(None)) };
        let header = |landing: &Landing| landing.loops.get(level).map_or(landing.block, |each| each.header);
        let (along, others): (Vec<&Landing>, Vec<&Landing>) =
            landings.iter().partition(|it| header(it) == header(first));
        if !others.is_empty() {
            let is_along = along.iter().fold(self.constants.no, |is_along, landing| {
                let is_it = self.builder.compare_with(Condition::Eq, target, landing.target.into());
                self.builder.binary(Binary::Or, is_along, is_it)
            });
            let other_way = self.builder.fork(is_along);
            let this_way = std::mem::replace(&mut self.builder.block, other_way);
            self.route(target, &others, level);
            self.builder.block = this_way;
        }
        let Some(&reentry) = first.loops.get(level) else { return self.builder.jump(first.block, &[]) };
        // The loop's own copies of the hidden variables mean nothing on this way: a landing takes the outermost.
        self.jump_with(reentry.header, |param| (param == reentry.target).then_some(target));
        self.builder.block = reentry.dispatch;
        self.route(reentry.target, &along, level + 1);
    }
}
