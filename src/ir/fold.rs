//! Constant folding and canonicalisation: local rewrites that are exact for every operand, and that put equal things in
//! one form.

use smallvec::SmallVec;

use super::evaluate::evaluate;
use super::{Binary, Builder, Condition, Op, Scalar, Type, Unary, Value};

impl Builder<'_> {
    /// A simpler equal of the operation, if there is one.
    pub(super) fn fold(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let from = self.ty(*args.first()?);
        let constants: Option<SmallVec<[u64; 4]>> = args.iter().map(|&arg| self.function.bits_of(arg)).collect();
        if let Some(bits) = constants.and_then(|bits| evaluate(op, from.scalar, ty.scalar, &bits)) {
            return Some(self.function.constant(ty, bits));
        }
        match (op, args) {
            (Op::Binary(op), &[a, b]) if ty.scalar.is_float() => self.fold_float(op, a, b),
            (Op::Binary(op), &[a, b]) => self.fold_integer(op, a, b),
            (Op::Compare(condition), &[a, b]) => self.fold_compare(condition, a, b),
            (Op::Select, &[condition, a, b]) => self.fold_select(condition, a, b),
            (Op::Convert | Op::Bitcast, &[a]) if from == ty => Some(a),
            (Op::FromHalf, &[a]) if self.function.bits_of(a).is_some() => Some(self.expand_from_half(a)),
            (Op::ToHalf, &[a]) if self.function.bits_of(a).is_some() => Some(self.expand_to_half(a)),
            (_, &[a]) => self.fold_chain(op, ty, a),
            _ => None,
        }
    }

    /// Two operations in a row that undo or absorb each other.
    fn fold_chain(&mut self, op: Op, ty: Type, a: Value) -> Option<Value> {
        let (inner, &[source]) = self.function.parts(a) else { return None };
        let is_round_trip = self.ty(source) == ty;
        match (op, inner) {
            (Op::Unary(Unary::Not | Unary::Neg) | Op::Bitcast, _) if op == inner && is_round_trip => Some(source),
            (Op::Convert, Op::Convert) if is_round_trip && ty.scalar == Scalar::I32 => {
                (self.ty(a).scalar != Scalar::F32).then_some(source)
            }
            // A double has over twice a float's digits, so rounding its root to float gives the float's root.
            (Op::Convert, Op::Unary(unary @ (Unary::Sqrt | Unary::Floor | Unary::Ceil | Unary::Rint | Unary::Abs))) => {
                let (Op::Convert, &[narrow]) = self.function.parts(source) else { return None };
                (ty.scalar == Scalar::F32 && self.ty(narrow) == ty && self.ty(a).scalar == Scalar::F64)
                    .then(|| self.unary(unary, narrow))
            }
            _ => None,
        }
    }

    /// Division by a power of two is multiplication by its reciprocal, if that is a normal number too.
    fn fold_float(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let (ty, divisor) = (self.ty(b), self.function.float_of(b)?);
        let is_power_of_two = divisor.to_bits() << 12 == 0 && (1e-30..1e30).contains(&divisor.abs());
        (op == Binary::Div && is_power_of_two).then(|| {
            let one = self.number(ty, 1);
            let reciprocal = self.binary(Binary::Div, one, b);
            self.binary(Binary::Mul, a, reciprocal)
        })
    }

    /// Conditions count as integers of one bit.
    fn fold_integer(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        use Binary::*;
        let ty = self.ty(a);
        if self.function.bits_of(a).is_some() && matches!(op, Add | Mul | And | Or | Xor | Min | Max) {
            return Some(self.binary(op, b, a));
        }
        if let (And | Or | Xor, Some(x), Some(y)) = (op, self.as_condition(a), self.as_condition(b)) {
            let (both, one, zero) = (self.binary(op, x, y), self.number(ty, 1), self.number(ty, 0));
            return Some(self.select(both, one, zero));
        }
        let Some(bits) = self.function.bits_of(b) else {
            return match op {
                And | Or | Min | Max if a == b => Some(a),
                Sub | Xor if a == b => Some(self.number(ty, 0)),
                _ => None,
            };
        };
        let ones = u64::MAX >> (64 - ty.scalar.bits());
        match op {
            Add | Sub | Or | Xor | Shl | Shr | Ushr if bits == 0 => Some(a),
            Mul | Div if bits == 1 => Some(a),
            Mul | And if bits == 0 => Some(b),
            Xor if ty.scalar == Scalar::Bool => Some(self.not(a)),
            And if bits == ones => Some(a),
            Or if bits == ones => Some(b),
            Sub => Some(self.binary_with(Add, a, (bits as i64).wrapping_neg())),
            Shl | Shr | Ushr if bits >= ty.scalar.bits().into() => {
                Some(self.binary_with(op, a, bits as i64 & i64::from(ty.scalar.bits() - 1)))
            }
            Add | Mul | And => match self.function.parts(a) {
                (inner, &[source, first]) if inner == Op::Binary(op) && self.function.bits_of(first).is_some() => {
                    let both = self.binary(op, first, b);
                    Some(self.binary(op, source, both))
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// The condition behind an int that stands for a Java boolean.
    fn as_condition(&mut self, value: Value) -> Option<Value> {
        let ty = self.ty(value);
        match self.function.parts(value) {
            _ if ty != Scalar::I32.into() => None,
            (Op::Const(1), _) => Some(self.truth(true)),
            (Op::Select, &[choice, a, b]) => match (self.function.bits_of(a)?, self.function.bits_of(b)?) {
                (1, 0) => Some(choice),
                (0, 1) => Some(self.not(choice)),
                _ => None,
            },
            _ => None,
        }
    }

    fn fold_compare(&mut self, condition: Condition, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        if ty.scalar.is_float() {
            return None;
        }
        if condition == Condition::Le {
            let greater = self.compare(Condition::Lt, b, a);
            return Some(self.not(greater));
        }
        if a == b {
            return Some(self.number(ty.with(Scalar::Bool), (condition == Condition::Eq).into()));
        }
        if self.function.bits_of(a).or(self.function.bits_of(b)).is_none()
            && let (Condition::Eq, Some(x), Some(y)) = (condition, self.as_condition(a), self.as_condition(b))
        {
            let differ = self.binary(Binary::Xor, x, y);
            return Some(self.not(differ));
        }
        let is_constant = |value| self.function.bits_of(value).is_some();
        let (subject, constant) = if is_constant(b) { (a, b) } else { (b, a) };
        if !is_constant(constant) {
            return None;
        }
        // Whether a number is a multiple of a power of two does not depend on its sign.
        if let Some(divisor @ 2..) =
            self.function.divisor_of_remainder(subject).and_then(|it| self.function.integer_of(it))
            && divisor.count_ones() == 1
            && (condition, self.function.bits_of(constant)) == (Condition::Eq, Some(0))
        {
            let low_bits = self.binary_with(Binary::And, self.function.values[subject].args[0], divisor - 1);
            return Some(self.compare(condition, low_bits, constant));
        }
        let test = |builder: &mut Self, value| {
            let (left, right) = if constant == b { (value, b) } else { (a, value) };
            builder.compare(condition, left, right)
        };
        match self.function.parts(subject) {
            (Op::Select, &[choice, x, y]) if is_constant(x) && is_constant(y) => {
                let (x, y) = (test(self, x), test(self, y));
                Some(self.select(choice, x, y))
            }
            (Op::ThreeWay { on_nan }, &[x, y]) => {
                let holds_for = [-1, 0, 1, on_nan].map(|outcome| {
                    let outcome = self.int(outcome);
                    let holds = test(self, outcome);
                    self.function.bits_of(holds) == Some(1)
                });
                self.compare_directly(holds_for, x, y)
            }
            _ => None,
        }
    }

    /// One comparison that holds for the marked outcomes: less, equal, greater and unordered.
    fn compare_directly(&mut self, holds_for: [bool; 4], x: Value, y: Value) -> Option<Value> {
        match holds_for {
            [true, false, false, false] => Some(self.compare(Condition::Lt, x, y)),
            [true, true, false, false] => Some(self.compare(Condition::Le, x, y)),
            [false, true, false, false] => Some(self.compare(Condition::Eq, x, y)),
            [false, true, true, false] => Some(self.compare(Condition::Le, y, x)),
            [false, false, true, false] => Some(self.compare(Condition::Lt, y, x)),
            [.., true] => self.compare_directly(holds_for.map(|holds| !holds), x, y).map(|opposite| self.not(opposite)),
            _ => None,
        }
    }

    fn fold_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let truths = (ty == self.ty(condition)).then(|| (self.function.bits_of(a), self.function.bits_of(b)));
        match (self.function.parts(condition), truths) {
            _ if a == b => Some(a),
            ((Op::Const(holds), _), _) => Some(if holds != 0 { a } else { b }),
            ((Op::Unary(Unary::Not), &[opposite]), _) => Some(self.select(opposite, b, a)),
            (_, Some((Some(1), Some(0)))) => Some(condition),
            (_, Some((Some(0), Some(1)))) => Some(self.not(condition)),
            ((Op::Compare(Condition::Lt), &[x, y]), _) if ty.scalar.is_integer() && (x, y) == (a, b) => {
                Some(self.binary(Binary::Min, a, b))
            }
            ((Op::Compare(Condition::Lt), &[x, y]), _) if ty.scalar.is_integer() && (x, y) == (b, a) => {
                Some(self.binary(Binary::Max, a, b))
            }
            _ => None,
        }
    }
}
