//! Offsets as linear forms, so that dividing one by the size of an element leaves an index that is still affine.

use crate::ir::{Binary, Builder, Flow, Function, Linear, Op, Scalar, Value};

/// How far down an expression is narrowed.
const MAX_DEPTH: u32 = 8;
/// How many values are examined to prove one multiple.
const MAX_STEPS: u32 = 2000;

impl Linear {
    /// The int of which this is so many times the long.
    pub fn as_widened(&self, function: &Function, times: i64) -> Option<Value> {
        let (&[(value, factor)], 0) = (&self.terms[..], self.constant) else { return None };
        let (Op::Convert, &[int]) = function.parts(value) else { return None };
        (factor == times && function.ty(int).scalar == Scalar::I32).then_some(int)
    }

    /// The quotient of what is plainly a multiple of `unit`, and the rest.
    pub fn split(&self, unit: i64) -> (Linear, Linear) {
        let (mut whole, mut rest) = (self.clone(), self.clone());
        (whole.terms, rest.terms) = self.terms.iter().partition(|(_, factor)| factor % unit == 0);
        whole.terms.iter_mut().for_each(|(_, factor)| *factor /= unit);
        (whole.constant, rest.constant) = (self.constant.div_euclid(unit), self.constant.rem_euclid(unit));
        (whole, rest)
    }

    /// Its value, or for a narrower type than its own, its low bits.
    pub fn emit(&self, builder: &mut Builder, scalar: Scalar) -> Value {
        let mut total = builder.number(scalar, 0);
        for &(value, factor) in &self.terms {
            let value = truncate(builder, value, scalar, MAX_DEPTH);
            let term = builder.binary_with(Binary::Mul, value, factor);
            total = builder.binary(Binary::Add, total, term);
        }
        builder.binary_with(Binary::Add, total, self.constant)
    }
}

/// Reckons in the narrower type from as early as it can.
fn truncate(builder: &mut Builder, value: Value, to: Scalar, depth: u32) -> Value {
    match builder.function.parts(value) {
        (Op::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul)), &[a, b])
            if depth > 0 && builder.ty(value).scalar != to =>
        {
            let [a, b] = [a, b].map(|operand| truncate(builder, operand, to, depth - 1));
            builder.binary(op, a, b)
        }
        _ => builder.convert(to, value),
    }
}

/// Proves that values are multiples of powers of two, provided that some inputs are.
pub struct Multiples<'a> {
    function: &'a Function,
    flow: &'a Flow,
    /// What is being proved of parameters, and so may be taken for granted round their loops.
    supposed: Vec<(Value, u64)>,
    steps: u32,
    pub preconditions: Vec<(u32, u64)>,
}

impl<'a> Multiples<'a> {
    pub fn new(function: &'a Function, flow: &'a Flow) -> Self {
        Multiples { function, flow, supposed: Vec::new(), steps: 0, preconditions: Vec::new() }
    }

    pub fn proves_sum(&mut self, sum: &Linear, unit: u64) -> bool {
        (sum.constant as u64).is_multiple_of(unit)
            && sum.terms.iter().all(|&(value, factor)| self.proves(value, unit >> factor.trailing_zeros()))
    }

    fn proves(&mut self, value: Value, unit: u64) -> bool {
        if unit <= 1 || self.supposed.contains(&(value, unit)) {
            return true;
        }
        let (function, known) = (self.function, self.preconditions.len());
        self.steps += 1;
        let holds = match function.parts(value) {
            _ if self.steps > MAX_STEPS || !function.ty(value).scalar.is_integer() => false,
            (Op::Const(bits), _) => bits.is_multiple_of(unit),
            (Op::Input(input), _) => {
                self.preconditions.push((input, unit));
                true
            }
            (Op::Convert, &[a]) => self.proves(a, unit),
            (Op::Select, &[_, a, b]) => self.proves(a, unit) && self.proves(b, unit),
            (Op::Binary(op), &[a, b]) => match (op, function.bits_of(b)) {
                (Binary::Mul, Some(factor)) => self.proves(a, unit.unbounded_shr(factor.trailing_zeros())),
                (Binary::Shl, Some(count)) => self.proves(a, unit >> count),
                (Binary::Mul | Binary::And, _) => self.proves(b, unit) || self.proves(a, unit),
                (Binary::Add | Binary::Sub | Binary::Or | Binary::Xor | Binary::Min | Binary::Max, _) => {
                    self.proves(a, unit) && self.proves(b, unit)
                }
                _ => false,
            },
            (Op::Param, _) => self.proves_parameter(value, unit),
            _ => false,
        };
        if !holds {
            self.preconditions.truncate(known);
        }
        holds
    }

    /// One that no reachable block has is in code that never runs.
    fn proves_parameter(&mut self, param: Value, unit: u64) -> bool {
        let (function, flow) = (self.function, self.flow);
        let position_in = |&block| Some((block, function.blocks[block].params.iter().position(|&it| it == param)?));
        let Some((block, index)) = flow.order.iter().find_map(position_in) else { return true };
        self.supposed.push((param, unit));
        let holds = flow.incoming(function, block, index).all(|arg| self.proves(arg, unit));
        self.supposed.pop();
        holds
    }
}
