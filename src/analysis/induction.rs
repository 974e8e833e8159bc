//! The ints that count the iterations of loops.

use super::{Loop, Loops};
use crate::ir::{Binary, Block, Condition, Flow, Function, Op, Scalar, Terminator, Value};

/// A parameter of a loop's header that moves by a constant, and ends the loop when it gets past a limit.
#[derive(Clone, Copy)]
pub struct InductionVariable {
    pub param: Value,
    pub start: Value,
    pub step: i64,
    /// It may change inside the loop.
    pub limit: Value,
    pub includes_limit: bool,
}

impl InductionVariable {
    /// The counter that the branch of one of the loop's blocks tests. The function must be in loop-simplify form.
    pub fn tested_in(
        function: &Function,
        flow: &Flow,
        loops: &Loops,
        inner: Loop,
        block: Block,
    ) -> Option<InductionVariable> {
        let header = loops.all[inner].header;
        let Terminator::Branch(test, edges) = &function.blocks[block].terminator else { return None };
        let [stays_if_true, stays_if_false] = edges.each_ref().map(|edge| loops.contains(inner, edge.target));
        let (Op::Compare(Condition::Lt), &[low, high]) = function.parts(*test) else { return None };
        let counter = |(index, &param): (usize, &Value)| {
            let [start, next] = flow.incoming(function, header, index).collect::<Vec<_>>()[..] else { return None };
            let (Op::Binary(Binary::Add), &[base, step]) = function.parts(next) else { return None };
            let step = function
                .integer_of(step)
                .filter(|&step| step != 0 && base == param && function.ty(param).scalar == Scalar::I32)?;
            // Rising, the loop goes on while `counter < limit`, or until `limit < counter`. Falling is the reverse.
            let (tested, limit) = if (step > 0) == stays_if_true { (low, high) } else { (high, low) };
            (tested == param).then_some(InductionVariable { param, start, step, limit, includes_limit: stays_if_false })
        };
        function.blocks[header].params.iter().enumerate().find_map(counter).filter(|_| stays_if_true != stays_if_false)
    }

    /// How many iterations there are, if both bounds are constants and the counter gets past its limit without wrapping.
    pub fn rounds(&self, function: &Function) -> Option<usize> {
        let (start, limit) = (function.integer_of(self.start)?, function.integer_of(self.limit)?);
        let distance = (limit - start) * self.step.signum() + i64::from(self.includes_limit);
        let rounds = (distance.max(0) as u64).div_ceil(self.step.unsigned_abs());
        i32::try_from(start + rounds as i64 * self.step).is_ok().then_some(rounds as usize)
    }
}
