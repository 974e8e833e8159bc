//! A reduction's operator, apart from the item's code, so that a device can apply it at each node of the tree.

use super::{Args, Binary, Builder, Op, Scalar, Type, Value};

/// Arithmetic without branches, which is safe on any operands.
#[derive(Clone, Debug)]
pub struct Combiner {
    /// The last step gives the result.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// The left operand, the right one, and then the fold's inputs.
    Argument(usize),
    /// Its operands are earlier steps.
    Apply(Op, Scalar, Vec<usize>),
}

impl Binary {
    /// Whether combining such numbers gives the same in any order, but for which NaN it is.
    pub fn is_orderless(self, scalar: Scalar) -> bool {
        use Binary::*;
        matches!(self, Min | Max) || scalar.is_integer() && matches!(self, Add | Mul | And | Or | Xor)
    }
}

impl Combiner {
    /// The operator, if it is one orderless operation.
    pub fn as_orderless(&self) -> Option<Binary> {
        let [Step::Argument(a), Step::Argument(b), Step::Apply(Op::Binary(op), scalar, _)] = self.steps[..] else {
            return None;
        };
        (op.is_orderless(scalar) && a + b == 1).then_some(op)
    }

    /// The arguments are all scalars or all vectors.
    pub fn apply(&self, builder: &mut Builder, left: Value, right: Value, inputs: &[Value]) -> Value {
        let (arguments, is_vector) = ([&[left, right], inputs].concat(), builder.ty(left).is_vector);
        let mut values: Vec<Value> = Vec::new();
        for step in &self.steps {
            values.push(match *step {
                Step::Argument(position) => arguments[position],
                Step::Apply(Op::Const(bits), scalar, _) => builder.function.constant(Type { scalar, is_vector }, bits),
                Step::Apply(op, scalar, ref operands) => {
                    let operands: Args = operands.iter().map(|&step| values[step]).collect();
                    builder.push(op, Type { scalar, is_vector }, &operands)
                }
            });
        }
        values[values.len() - 1]
    }
}
