//! Builds structured code, and puts each pure value once at the outermost level at which its operands exist. The rest
//! of the emitter can then ask for a value wherever it needs one.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::ir::{Binary, Block, Builder, Condition, Function, Inst, Op, Scalar, Type, Unary, Value, Variable};

pub struct Code {
    pub function: Function,
    /// One for the kernel, and one for each loop and arm that is open.
    levels: Vec<Level>,
    depths: SecondaryMap<Value, usize>,
}

struct Level {
    /// Its last block, which dominates all the levels inside it.
    block: Block,
    pure: FxHashMap<Inst, Value>,
}

impl Code {
    pub fn new(function: Function) -> Code {
        let mut code = Code { function, levels: Vec::new(), depths: SecondaryMap::new() };
        code.open(Function::ENTRY);
        code
    }

    /// The caller sees to the edges into the block.
    pub fn open(&mut self, block: Block) {
        self.levels.push(Level { block, pure: FxHashMap::default() });
    }

    /// The level around the innermost goes on in `after`.
    pub fn close(&mut self, after: Block) {
        self.levels.pop();
        self.levels.last_mut().expect("the kernel's own level stays").block = after;
    }

    /// Builds at the point that has been reached.
    pub fn here<T>(&mut self, build: impl FnOnce(&mut Builder) -> T) -> T {
        self.at(self.levels.len() - 1, build)
    }

    fn at<T>(&mut self, depth: usize, build: impl FnOnce(&mut Builder) -> T) -> T {
        let first = self.function.values.len();
        let builder = &mut Builder::new(&mut self.function, self.levels[depth].block);
        let result = build(builder);
        self.levels[depth].block = builder.block;
        for value in (first..self.function.values.len()).map(Value::new) {
            self.depths[value] = if self.function.bits_of(value).is_some() { 0 } else { depth };
        }
        result
    }

    /// The operation must be safe wherever its operands exist, and give the same there.
    pub fn pure(&mut self, op: Op, ty: impl Into<Type>, args: &[Value]) -> Value {
        let inst = Inst { op, ty: ty.into(), args: args.into() };
        let depth = args.iter().map(|&arg| self.depths[arg]).max().unwrap_or(0);
        if let Some(&known) = self.levels[depth].pure.get(&inst) {
            return known;
        }
        let value = self.at(depth, |builder| builder.push(op, inst.ty, args));
        *self.levels[depth].pure.entry(inst).or_insert(value)
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn number(&mut self, ty: impl Into<Type>, number: i64) -> Value {
        self.here(|builder| builder.number(ty, number))
    }

    pub fn long(&mut self, number: i64) -> Value {
        self.number(Scalar::I64, number)
    }

    pub fn truth(&mut self, holds: bool) -> Value {
        self.number(Scalar::Bool, holds.into())
    }

    /// A vector is returned as it is.
    pub fn splat(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        if ty.is_vector { value } else { self.pure(Op::Splat, Type::vector(ty.scalar), &[value]) }
    }

    /// An operation that yields a vector if any operand is one.
    pub fn lanewise(&mut self, op: Op, scalar: Scalar, args: &[Value]) -> Value {
        let is_vector = args.iter().any(|&arg| self.ty(arg).is_vector);
        let kept = usize::from(op == Op::Select);
        let spread = |(at, &arg): (usize, &Value)| if is_vector && at >= kept { self.splat(arg) } else { arg };
        let args = Vec::from_iter(args.iter().enumerate().map(spread));
        self.pure(op, Type { scalar, is_vector }, &args)
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.lanewise(Op::Binary(op), self.ty(a).scalar, &[a, b])
    }

    pub fn binary_with(&mut self, op: Binary, a: Value, constant: i64) -> Value {
        let b = self.number(self.ty(a).scalar, constant);
        self.binary(op, a, b)
    }

    pub fn compare(&mut self, condition: Condition, a: Value, b: Value) -> Value {
        self.lanewise(Op::Compare(condition), Scalar::Bool, &[a, b])
    }

    pub fn less(&mut self, a: Value, b: Value) -> Value {
        self.compare(Condition::Lt, a, b)
    }

    pub fn not(&mut self, condition: Value) -> Value {
        self.lanewise(Op::Unary(Unary::Not), Scalar::Bool, &[condition])
    }

    pub fn all(&mut self, conditions: impl IntoIterator<Item = Value>) -> Value {
        let always = self.truth(true);
        conditions.into_iter().fold(always, |all, condition| self.binary(Binary::And, all, condition))
    }

    /// Whether any of the conditions holds in any lane.
    pub fn any(&mut self, conditions: impl IntoIterator<Item = Value>) -> Value {
        let never = self.truth(false);
        let any = conditions.into_iter().fold(never, |any, condition| self.binary(Binary::Or, any, condition));
        if self.ty(any).is_vector { self.pure(Op::Any, Scalar::Bool, &[any]) } else { any }
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.lanewise(Op::Select, self.ty(a).scalar, &[condition, a, b])
    }

    pub fn convert(&mut self, to: Scalar, value: Value) -> Value {
        if self.ty(value).scalar == to { value } else { self.lanewise(Op::Convert, to, &[value]) }
    }

    pub fn variable(&mut self, initial: Value) -> Variable {
        self.here(|builder| builder.variable(initial))
    }

    pub fn get(&mut self, variable: Variable) -> Value {
        self.here(|builder| builder.get(variable))
    }

    /// A scalar is spread over a vector's lanes.
    pub fn set(&mut self, variable: Variable, value: Value) {
        let value = if self.function.variables[variable].is_vector { self.splat(value) } else { value };
        self.here(|builder| builder.set(variable, value));
    }
}
