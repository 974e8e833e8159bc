//! Constants, arithmetic, casts and comparisons.

use crate::bytecode::{Arithmetic, Kind, Number, names};
use crate::front::{Outcome, Translator, scalar};
use crate::ir::{Binary, Condition, Op, Scalar, Unary, Value};

/// `None` for the remainder, which the IR lacks.
pub fn binary_of(op: Arithmetic) -> Option<Binary> {
    Some(match op {
        Arithmetic::Add => Binary::Add,
        Arithmetic::Sub => Binary::Sub,
        Arithmetic::Mul => Binary::Mul,
        Arithmetic::Div => Binary::Div,
        Arithmetic::Shl => Binary::Shl,
        Arithmetic::Shr => Binary::Shr,
        Arithmetic::Ushr => Binary::Ushr,
        Arithmetic::And => Binary::And,
        Arithmetic::Or => Binary::Or,
        Arithmetic::Xor => Binary::Xor,
        Arithmetic::Rem => return None,
    })
}

impl Translator<'_> {
    pub fn push_number(&mut self, number: Number) {
        let value = self.builder.function.constant(scalar(number.kind()), number.bits());
        self.state.push(number.kind(), value);
    }

    pub fn increment(&mut self, local: usize, step: i32) {
        let old = self.local(local).expect("a local that is read is live");
        *self.local(local) = Some(self.builder.binary_with(Binary::Add, old, step.into()));
    }

    pub fn arithmetic(&mut self, kind: Kind, op: Arithmetic) -> Outcome {
        match (op, kind) {
            (Arithmetic::Rem, Kind::Float) => return self.call_library(names::REMAINDER, "(FF)F"),
            (Arithmetic::Rem, Kind::Double) => return self.call_library(names::REMAINDER, "(DD)D"),
            (Arithmetic::Div | Arithmetic::Rem, Kind::Int | Kind::Long) => {
                let is_zero = self.builder.compare_with(Condition::Eq, self.state.peek(kind.slots()), 0);
                self.check_not(is_zero)?;
            }
            _ => {}
        }
        let right = self.state.pop(if op.is_shift() { Kind::Int } else { kind });
        let left = self.state.pop(kind);
        let builder = &mut self.builder;
        let mut right = builder.convert(scalar(kind), right);
        let binary = binary_of(op).unwrap_or_else(|| {
            // As `a - a / b * b`, so that it shares its quotient with a division of the same operands.
            let quotient = builder.binary(Binary::Div, left, right);
            right = builder.binary(Binary::Mul, quotient, right);
            Binary::Sub
        });
        let result = builder.binary(binary, left, right);
        self.state.push(kind, result);
        Ok(())
    }

    pub fn negate(&mut self, kind: Kind) {
        let value = self.state.pop(kind);
        let negated = if scalar(kind).is_float() {
            self.builder.unary(Unary::Neg, value)
        } else {
            let zero = self.builder.number(scalar(kind), 0);
            self.builder.binary(Binary::Sub, zero, value)
        };
        self.state.push(kind, negated);
    }

    pub fn convert(&mut self, from: Kind, to: Kind) {
        let value = self.state.pop(from);
        let converted = self.builder.convert(scalar(to), value);
        let narrowed = self.narrow(to, converted);
        self.state.push(to, narrowed);
    }

    /// Cuts an int down to a narrower kind. Values of other kinds stay as they are.
    pub fn narrow(&mut self, kind: Kind, value: Value) -> Value {
        let builder = &mut self.builder;
        match kind {
            Kind::Boolean => builder.binary_with(Binary::And, value, 1),
            Kind::Char => builder.binary_with(Binary::And, value, 0xffff),
            Kind::Byte => builder.chain(value, &[(Binary::Shl, 24), (Binary::Shr, 24)]),
            Kind::Short => builder.chain(value, &[(Binary::Shl, 16), (Binary::Shr, 16)]),
            _ => value,
        }
    }

    pub fn three_way(&mut self, kind: Kind, on_nan: i32) {
        let order = self.builder.push(Op::ThreeWay { on_nan }, Scalar::I32, &self.state.top_values(2 * kind.slots()));
        self.state.finish(2 * kind.slots(), Kind::Int, order);
    }
}
