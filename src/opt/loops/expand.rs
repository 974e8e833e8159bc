//! Turns a loop's add-recurrences into code before the loop, and builds the tests that they keep within bounds.
//!
//! The tests compute in longs. A step is an int and a loop has fewer than 2^32 iterations, so `start + n * step` cannot
//! overflow there. If it is an int at both ends, the recurrence has not wrapped, and lies between its ends throughout.

use rustc_hash::FxHashMap;

use crate::analysis::{AddRec, Evolution, ExitTest, InductionVariable, Loop, step_operands};
use crate::ir::{Binary, Builder, Condition, Op, Scalar, Value};

/// For a loop whose header's test has an invariant limit. The builders that it is given must be in the preheader.
pub struct Expander<'a> {
    evolution: &'a Evolution<'a>,
    inner: Loop,
    /// The number of the last iteration, from zero, as a long.
    pub last_iteration: Value,
    /// The condition that there is such an iteration, and that the variable gets past it without wrapping. The other
    /// tests mean nothing without it.
    pub is_counted: Value,
    variable: InductionVariable,
    recurrences: FxHashMap<Value, Option<AddRec<Value>>>,
}

impl<'a> Expander<'a> {
    pub fn new(builder: &mut Builder, evolution: &'a Evolution, inner: Loop, test: ExitTest) -> Self {
        let ExitTest { variable: variable @ InductionVariable { start, step, .. }, limit, includes_limit } = test;
        let (low, high) = if step > 0 { (start, limit) } else { (limit, start) };
        let is_entered = builder.compare(if includes_limit { Condition::Le } else { Condition::Lt }, low, high);
        let [start, limit] = [start, limit].map(|bound| builder.convert(Scalar::I64, bound));
        let last = builder.binary_with(Binary::Sub, limit, if includes_limit { 0 } else { step.signum() });
        let distance = builder.binary(Binary::Sub, last, start);
        let ends = if step.abs() == 1 && !includes_limit { builder.truth(true) } else { has_room(builder, last, step) };
        let (last_iteration, is_counted) =
            (builder.binary_with(Binary::Div, distance, step), builder.and(is_entered, ends));
        Expander { evolution, inner, last_iteration, is_counted, variable, recurrences: FxHashMap::default() }
    }

    /// The start and the step of an int, if it is invariant or affine in the variable of the loop's test.
    pub fn recurrence(&mut self, builder: &mut Builder, value: Value) -> Option<AddRec<Value>> {
        if let Some(&known) = self.recurrences.get(&value) {
            return known;
        }
        let InductionVariable { param, start, step, .. } = self.variable;
        let recurrence = match builder.function.parts(value) {
            _ if builder.ty(value).scalar != Scalar::I32 => None,
            _ if self.invariant(value).is_some() => Some(AddRec { start: value, step: builder.int(0) }),
            _ if value == param => Some(AddRec { start, step: builder.int(step as i32) }),
            (Op::Binary(op), &[a, b]) => self.combine(builder, op, a, b),
            _ => None,
        };
        self.recurrences.insert(value, recurrence);
        recurrence
    }

    /// A condition that, when true, means that `a condition b` holds in every iteration. For `Below`, `b` is a length.
    pub fn always(&mut self, builder: &mut Builder, condition: Condition, [a, b]: [Value; 2]) -> Option<Value> {
        let bound = self.invariant(b).filter(|_| matches!(condition, Condition::Lt | Condition::Below))?;
        let AddRec { start, step } = self.recurrence(builder, a)?;
        let [long_start, long_step] = [start, step].map(|int| builder.convert(Scalar::I64, int));
        let distance = builder.binary(Binary::Mul, long_step, self.last_iteration);
        let last = builder.binary(Binary::Add, long_start, distance);
        let at_end = match (condition, builder.function.integer_of(step)) {
            // The usual case needs no longs, which matters where loops are short.
            (Condition::Below, Some(1)) => {
                vec![(builder.convert(Scalar::I32, self.last_iteration), builder.binary(Binary::Sub, bound, start))]
            }
            (Condition::Below, _) => vec![(last, builder.convert(Scalar::I64, bound))],
            _ => {
                let below_ints = builder.number(Scalar::I64, i64::from(i32::MIN) - 1);
                vec![(last, builder.convert(Scalar::I64, bound)), (below_ints, last)]
            }
        };
        let tests = [(start, bound)].into_iter().chain(at_end).map(|(a, b)| builder.compare(condition, a, b));
        Vec::from_iter(tests).into_iter().reduce(|all, test| builder.and(all, test))
    }

    fn invariant(&self, value: Value) -> Option<Value> {
        self.evolution.is_invariant(self.inner, value).then_some(value)
    }

    fn combine(&mut self, builder: &mut Builder, op: Binary, a: Value, b: Value) -> Option<AddRec<Value>> {
        let (left, right) = (self.recurrence(builder, a)?, self.recurrence(builder, b)?);
        let [x, y] = step_operands(op, [left.step, right.step], [a, b].map(|operand| self.invariant(operand)))?;
        Some(AddRec { step: builder.binary(op, x, y), start: builder.binary(op, left.start, right.start) })
    }
}

/// A long from 1 to `cap` that is at least the trip count of a test of order, unless it is `cap`. It is `cap` too if
/// the variable could wrap round its limit.
pub fn most_iterations(builder: &mut Builder, ExitTest { variable, limit, .. }: ExitTest, cap: i64) -> Value {
    let [start, limit] = [variable.start, limit].map(|bound| builder.convert(Scalar::I64, bound));
    let distance = builder.binary(Binary::Sub, limit, start);
    let steps = [(Binary::Div, variable.step), (Binary::Max, 0), (Binary::Add, 1), (Binary::Min, cap)];
    let most = builder.chain(distance, &steps);
    let (ends, endless) = (has_room(builder, limit, variable.step), builder.number(Scalar::I64, cap));
    builder.select(ends, most, endless)
}

/// Whether a long plus a step is an int.
fn has_room(builder: &mut Builder, long: Value, step: i64) -> Value {
    let above_least = builder.binary_with(Binary::Add, long, step - i64::from(i32::MIN));
    builder.compare_with(Condition::Below, above_least, 1 << 32)
}

#[cfg(test)]
mod tests;
