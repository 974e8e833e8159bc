//! A loop's induction variables, the tests of them that end it, and its trip count.
//!
//! ```text
//! loop(k):                       k is an induction variable that steps by 2, and `more` is its exit test.
//!     more = lt k, n             If n is the greatest int, k may wrap round and never get there.
//!     branch more, body, done
//! body:
//!     next = add k, 2
//!     jump loop(next)
//! ```

use super::{Evolution, Loop};
use crate::ir::{Binary, Block, Condition, Function, Op, Scalar, Terminator, Value};

/// An int parameter of a loop's header to which each iteration adds the same constant.
#[derive(Clone, Copy)]
pub struct InductionVariable {
    pub param: Value,
    /// Among the header's parameters.
    pub position: usize,
    pub start: Value,
    /// An int that is not zero.
    pub step: i64,
}

/// A branch that leaves a loop when an induction variable has got to a limit, or past it.
#[derive(Clone, Copy)]
pub struct ExitTest {
    pub variable: InductionVariable,
    /// It may change inside the loop.
    pub limit: Value,
    /// Whether the loop goes on when the variable equals the limit.
    pub includes_limit: bool,
}

impl Evolution<'_> {
    pub fn induction_variables(&self, function: &Function, inner: Loop) -> impl Iterator<Item = InductionVariable> {
        let header = self.loops.all[inner].header;
        function.blocks[header].params.iter().enumerate().filter_map(move |(position, &param)| {
            let [start, next] = self.flow.incoming(function, header, position).collect::<Vec<_>>()[..] else {
                return None;
            };
            let (Op::Binary(Binary::Add), &[base, step]) = function.parts(next) else { return None };
            let step = function.integer_of(step).filter(|&step| step != 0 && base == param)?;
            (function.ty(param).scalar == Scalar::I32).then_some(InductionVariable { param, position, start, step })
        })
    }

    /// The header's test, if it is one of order.
    pub fn header_test(&self, function: &Function, inner: Loop) -> Option<ExitTest> {
        self.test_of(function, inner, self.loops.all[inner].header)
    }

    /// The same for any block of the loop.
    pub fn test_of(&self, function: &Function, inner: Loop, block: Block) -> Option<ExitTest> {
        self.test_in(function, inner, block, false)
    }

    /// The header's test, which may also be an iterator's `k != limit`. That is a test of order only if `k` does not
    /// start past the limit, which the caller must make sure of.
    pub fn header_test_or_equality(&self, function: &Function, inner: Loop) -> Option<ExitTest> {
        self.test_in(function, inner, self.loops.all[inner].header, true)
    }

    /// A test that every iteration makes, and whose start and limit are known. It bounds the loop's trip count.
    pub fn bounding_test(&self, function: &Function, inner: Loop, knows: impl Fn(Value) -> bool) -> Option<ExitTest> {
        let (flow, header) = (self.flow, self.loops.all[inner].header);
        let certain = self.loops.own_blocks(inner).filter(|&it| flow.latches(header).all(|to| flow.dominates(it, to)));
        let mut tests = certain.filter_map(|block| self.test_in(function, inner, block, false));
        tests.find(|test| knows(test.variable.start) && knows(test.limit))
    }

    fn test_in(&self, function: &Function, inner: Loop, block: Block, takes_equality: bool) -> Option<ExitTest> {
        let Terminator::Branch(test, edges) = &function.blocks[block].terminator else { return None };
        let [stays_if_true, stays_if_false] = edges.each_ref().map(|edge| self.loops.contains(inner, edge.target));
        let (Op::Compare(condition), &[a, b]) = function.parts(*test) else { return None };
        self.induction_variables(function, inner).find_map(|variable| {
            let (is_on_left, includes_limit) = match condition {
                _ if stays_if_true == stays_if_false => return None,
                // Rising, the loop goes on while `k < limit`, or until `limit < k`. Falling is the reverse.
                Condition::Lt => ((variable.step > 0) == stays_if_true, stays_if_false),
                Condition::Eq if takes_equality && stays_if_false && variable.step == 1 => (a == variable.param, false),
                _ => return None,
            };
            let (tested, limit) = if is_on_left { (a, b) } else { (b, a) };
            (tested == variable.param).then_some(ExitTest { variable, limit, includes_limit })
        })
    }
}

impl ExitTest {
    /// How often a test of order passes, if both bounds are constants and the variable gets to the end without
    /// wrapping.
    pub fn trip_count(&self, function: &Function) -> Option<usize> {
        let InductionVariable { start, step, .. } = self.variable;
        let (start, limit) = (function.integer_of(start)?, function.integer_of(self.limit)?);
        let distance = (limit - start) * step.signum() + i64::from(self.includes_limit);
        let trips = (distance.max(0) as u64).div_ceil(step.unsigned_abs());
        i32::try_from(start + trips as i64 * step).is_ok().then_some(trips as usize)
    }

    /// At least as many times as a test of order is made between these ints. `None` if the variable could wrap round
    /// its limit, and so never get there.
    pub fn most_runs(&self, start: i64, limit: i64) -> Option<u64> {
        let step = self.variable.step;
        i32::try_from(limit + step).is_ok().then(|| ((limit - start) / step).max(0) as u64 + 2)
    }
}
