//! Floating-point minima and maxima in a scalar kernel. One instruction does for operands that differ, so NaNs and ties
//! get a branch of their own, which keeps their handling out of the chain of dependences.

use super::Vectorizer;
use crate::ir::{Binary, Block, Condition, Op, Value};

impl Vectorizer<'_> {
    /// Not so in a counted loop, which LLVM may vectorise, nor against a constant, which is cheap anyway.
    pub(super) fn branches_on_ties(&self, inst: Value, home: Block) -> bool {
        let source = self.source;
        let is_counted = |inner| self.loops.is_innermost(inner) && self.evolution.header_test(source, inner).is_some();
        self.lanes() == 1
            && source.ty(inst).scalar.is_float()
            && source.values[inst].args.iter().all(|&operand| source.bits_of(operand).is_none())
            && self.loops.innermost(home).is_some_and(|inner| !is_counted(inner))
    }

    pub(super) fn extreme(&mut self, inst: Value, op: Binary) -> Value {
        let [a, b] = [0, 1].map(|side| self.scalar(self.source.values[inst].args[side]));
        let (is_less, is_greater) =
            (self.builder.compare(Condition::Lt, a, b), self.builder.compare(Condition::Lt, b, a));
        let differ = self.builder.binary(Binary::Or, is_less, is_greater);
        let result = self.either(differ, true, |this, differ| {
            let builder = &mut this.builder;
            if !differ {
                return Some(builder.push(Op::Binary(op), builder.ty(a), &[a, b]));
            }
            let wins = if op == Binary::Min {
                builder.compare(Condition::Lt, a, b)
            } else {
                builder.compare(Condition::Lt, b, a)
            };
            Some(builder.select(wins, a, b))
        });
        result.expect("both arms give a value")
    }
}
