//! Appends instructions to a block, folding them as they come.

use super::{
    Args, Binary, Block, Condition, Edge, Function, Inst, Op, Scalar, Terminator, Type, Unary, Update, Value, Variable,
};

pub struct Builder<'f> {
    pub function: &'f mut Function,
    /// Where the next instruction goes.
    pub block: Block,
}

impl<'f> Builder<'f> {
    pub fn new(function: &'f mut Function, block: Block) -> Self {
        Builder { function, block }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    /// Returns a value equal to the operation's result, which may be an older value or a constant.
    pub fn push(&mut self, op: Op, ty: impl Into<Type>, args: &[Value]) -> Value {
        let ty = ty.into();
        self.fold(op, ty, args).unwrap_or_else(|| self.push_verbatim(op, ty, args))
    }

    pub fn push_verbatim(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.function.values.push(Inst { op, ty, args: Args::from_slice(args) });
        self.function.blocks[self.block].insts.push(value);
        value
    }

    pub fn effect(&mut self, op: Op, args: &[Value]) {
        self.push_verbatim(op, Scalar::Bool.into(), args);
    }

    /// A constant of any type, from an integer that it can hold.
    pub fn number(&mut self, ty: impl Into<Type>, value: i64) -> Value {
        let ty = ty.into();
        let bits = match ty.scalar {
            Scalar::F32 => (value as f32).to_bits().into(),
            Scalar::F64 => (value as f64).to_bits(),
            _ => value as u64,
        };
        self.function.constant(ty, bits)
    }

    pub fn int(&mut self, value: i32) -> Value {
        self.number(Scalar::I32, value.into())
    }

    pub fn truth(&mut self, value: bool) -> Value {
        self.number(Scalar::Bool, value.into())
    }

    pub fn unary(&mut self, op: Unary, a: Value) -> Value {
        self.push(Op::Unary(op), self.ty(a), &[a])
    }

    pub fn not(&mut self, condition: Value) -> Value {
        self.unary(Unary::Not, condition)
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.push(Op::Binary(op), self.ty(a), &[a, b])
    }

    /// `a op constant`.
    pub fn binary_with(&mut self, op: Binary, a: Value, constant: i64) -> Value {
        let b = self.number(self.ty(a), constant);
        self.binary(op, a, b)
    }

    /// `binary_with`, for each operation and constant in turn.
    pub fn chain(&mut self, a: Value, steps: &[(Binary, i64)]) -> Value {
        steps.iter().fold(a, |a, &(op, constant)| self.binary_with(op, a, constant))
    }

    /// The length that is left for the first of `count` elements in a row, or 0.
    pub fn room(&mut self, length: Value, count: i64) -> Value {
        self.chain(length, &[(Binary::Sub, count - 1), (Binary::Max, 0)])
    }

    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::And, a, b)
    }

    pub fn compare(&mut self, condition: Condition, a: Value, b: Value) -> Value {
        self.push(Op::Compare(condition), self.ty(a).with(Scalar::Bool), &[a, b])
    }

    /// `a condition constant`.
    pub fn compare_with(&mut self, condition: Condition, a: Value, constant: i64) -> Value {
        let b = self.number(self.ty(a), constant);
        self.compare(condition, a, b)
    }

    pub fn is_nonzero(&mut self, a: Value) -> Value {
        let is_zero = self.compare_with(Condition::Eq, a, 0);
        self.not(is_zero)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.push(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    /// What an atomic update, with these operands, leaves where `old` was.
    pub fn updated(&mut self, update: Update, old: Value, operands: &[Value]) -> Value {
        match (update.combiner(), operands) {
            (Some(combiner), _) => self.binary(combiner, old, operands[0]),
            (None, &[new, expected]) => {
                let is_expected = self.compare(Condition::Eq, old, expected);
                self.select(is_expected, new, old)
            }
            (None, _) => operands[0],
        }
    }

    pub fn convert(&mut self, to: Scalar, a: Value) -> Value {
        self.push(Op::Convert, self.ty(a).with(to), &[a])
    }

    pub fn bitcast(&mut self, to: Scalar, a: Value) -> Value {
        self.push(Op::Bitcast, self.ty(a).with(to), &[a])
    }

    /// A vector is returned as it is.
    pub fn splat(&mut self, a: Value) -> Value {
        if self.ty(a).is_vector { a } else { self.push(Op::Splat, Type::vector(self.ty(a).scalar), &[a]) }
    }

    pub fn variable(&mut self, initial: Value) -> Variable {
        let variable = self.function.variables.push(self.ty(initial));
        self.set(variable, initial);
        variable
    }

    pub fn get(&mut self, variable: Variable) -> Value {
        self.push(Op::Get(variable), self.function.variables[variable], &[])
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        self.effect(Op::Set(variable), &[value]);
    }

    /// A new block, cold if the current one is.
    pub fn new_block(&mut self) -> Block {
        let block = self.function.add_block();
        self.function.blocks[block].is_cold = self.function.blocks[self.block].is_cold;
        block
    }

    pub fn cold_block(&mut self) -> Block {
        let block = self.function.add_block();
        self.function.blocks[block].is_cold = true;
        block
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        self.function.blocks[self.block].terminator = terminator;
    }

    pub fn jump(&mut self, target: Block, args: &[Value]) {
        self.terminate(Terminator::Jump(Edge { target, args: args.to_vec() }));
    }

    /// Jumps to a block without parameters and goes on there.
    pub fn enter(&mut self, target: Block) {
        self.jump(target, &[]);
        self.block = target;
    }

    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.branch_along(condition, [if_true.into(), if_false.into()]);
    }

    /// Goes on in a new block where the condition holds.
    pub fn go_on_if(&mut self, condition: Value, otherwise: impl Into<Edge>) {
        let onward = self.new_block();
        self.branch_along(condition, [onward.into(), otherwise.into()]);
        self.block = onward;
    }

    /// The same, with another new block for where it fails, which is returned.
    pub fn fork(&mut self, condition: Value) -> Block {
        let [holds, fails] = [(); 2].map(|()| self.new_block());
        self.branch(condition, holds, fails);
        self.block = holds;
        fails
    }

    pub fn branch_along(&mut self, condition: Value, [if_true, if_false]: [Edge; 2]) {
        let terminator = match self.function.parts(condition) {
            (Op::Const(holds), _) => Terminator::Jump(if holds != 0 { if_true } else { if_false }),
            (Op::Unary(Unary::Not), &[opposite]) => Terminator::Branch(opposite, [if_false, if_true]),
            _ if if_true == if_false => Terminator::Jump(if_true),
            _ => Terminator::Branch(condition, [if_true, if_false]),
        };
        self.terminate(terminator);
    }
}
