//! Arithmetic on a launch's inputs that the launcher does once, so that no item need do it.

use super::Parameter;
use crate::ir::{Op, Scalar, evaluate};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Constant(u64),
    /// An input or a length.
    Given(Parameter),
    /// The operands are earlier steps.
    Apply(Op, Vec<usize>),
}

#[derive(Clone, Debug, Default)]
pub struct Formulas {
    /// Each step, with the type of its value.
    pub steps: Vec<(Step, Scalar)>,
    /// The indices of the steps whose values the launcher needs.
    pub results: Vec<usize>,
}

impl Formulas {
    /// Whether a step may apply this operation to so many operands, of which the first has the type `from`.
    pub fn can_apply(op: Op, from: Scalar, to: Scalar, operands: usize) -> bool {
        op == Op::Select || evaluate(op, from, to, &vec![0; operands]).is_some()
    }

    /// The bits of the results.
    pub fn evaluate(&self, given: impl Fn(Parameter) -> u64) -> impl Iterator<Item = u64> {
        let mut values: Vec<u64> = Vec::with_capacity(self.steps.len());
        for (step, to) in &self.steps {
            let bits = match step {
                Step::Constant(bits) => *bits,
                Step::Given(parameter) => given(*parameter),
                Step::Apply(op, operands) => {
                    let args: smallvec::SmallVec<[u64; 3]> = operands.iter().map(|&step| values[step]).collect();
                    match op {
                        Op::Select => args[if args[0] != 0 { 1 } else { 2 }],
                        _ => evaluate(*op, self.steps[operands[0]].1, *to, &args).expect("the step can be applied"),
                    }
                }
            };
            values.push(bits & u64::MAX >> (64 - to.bits()));
        }
        self.results.iter().map(move |&step| values[step])
    }
}
