//! Structured code in which each pure value is computed once, in the outermost scope that has its operands.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::abi::gpu::VECTOR;
use crate::ir::{Binary, Block, Builder, Cell, Condition, Edge, Function, Inst, Native, Op, Scalar, Type, Value};

pub struct Code {
    pub function: Function,
    /// The whole kernel, and then each loop or branch that is open.
    scopes: Vec<Scope>,
    depths: SecondaryMap<Value, usize>,
}

struct Scope {
    /// Where its next instruction goes. While a scope inside it is open, this is the block before that one.
    block: Block,
    pure: FxHashMap<Inst, Value>,
    /// Where its end leads: a loop's header, or what follows a branch.
    target: Block,
    exit: Block,
}

impl Code {
    pub fn new() -> Code {
        let mut code = Code { function: Function::new(VECTOR), scopes: Vec::new(), depths: SecondaryMap::new() };
        let first = code.function.add_block();
        Builder::new(&mut code.function, Function::ENTRY).jump(first, &[]);
        code.scopes.push(Scope { block: first, pure: FxHashMap::default(), target: first, exit: first });
        code
    }

    /// The operation must be safe anywhere, and give the same each time.
    pub fn pure(&mut self, op: Op, scalar: Scalar, args: &[Value]) -> Value {
        let depth = args.iter().map(|&arg| self.depths[arg]).max().unwrap_or(0);
        let inst = Inst { op, ty: scalar.into(), args: args.into() };
        if let Some(&value) = self.scopes[depth].pure.get(&inst) {
            return value;
        }
        let value = self.at(depth, |builder| builder.push(op, scalar, args));
        self.scopes[depth].pure.insert(inst, value);
        value
    }

    /// Adds an operation where the code has got to.
    pub fn here(&mut self, op: Op, ty: impl Into<Type>, args: &[Value]) -> Value {
        self.at(self.scopes.len() - 1, |builder| builder.push_verbatim(op, ty.into(), args))
    }

    fn at<T>(&mut self, depth: usize, build: impl FnOnce(&mut Builder) -> T) -> T {
        let before = self.function.values.len();
        let built = build(&mut Builder::new(&mut self.function, self.scopes[depth].block));
        for value in (before..self.function.values.len()).map(|number| Value::from_u32(number as u32)) {
            self.depths[value] = if self.function.bits_of(value).is_some() { 0 } else { depth };
        }
        built
    }

    /// A block with parameters of these values' types, which belong to a scope.
    fn block_for(&mut self, values: &[Value], depth: usize) -> Block {
        let block = self.function.add_block();
        for &value in values {
            let param = self.function.add_param(block, self.function.ty(value));
            self.depths[param] = depth;
        }
        block
    }

    /// Opens a scope that runs if the condition holds. Otherwise its results are the defaults.
    pub fn begin_if(&mut self, condition: Value, defaults: &[Value]) {
        let depth = self.scopes.len() - 1;
        let (block, exit) = (self.function.add_block(), self.block_for(defaults, depth));
        self.at(depth, |it| it.branch_along(condition, [block.into(), Edge { target: exit, args: defaults.to_vec() }]));
        self.scopes.push(Scope { block, pure: FxHashMap::default(), target: exit, exit });
    }

    /// Opens a loop, and returns what it carries. It must have one [`Self::leave_unless`].
    pub fn begin_loop(&mut self, starts: &[Value]) -> Vec<Value> {
        let depth = self.scopes.len() - 1;
        let (header, exit) = (self.block_for(starts, depth + 1), self.block_for(starts, depth));
        self.at(depth, |builder| builder.jump(header, starts));
        self.scopes.push(Scope { block: header, pure: FxHashMap::default(), target: header, exit });
        self.function.blocks[header].params.clone()
    }

    pub fn leave_unless(&mut self, condition: Value, results: &[Value]) {
        let depth = self.scopes.len() - 1;
        let exit = Edge { target: self.scopes[depth].exit, args: results.to_vec() };
        self.scopes[depth].block = self.at(depth, |builder| {
            builder.go_on_if(condition, exit);
            builder.block
        });
    }

    /// Closes a scope with the values of its branch, or those for its next iteration. Returns its results.
    pub fn end(&mut self, values: &[Value]) -> Vec<Value> {
        let Scope { block, target, exit, .. } = self.scopes.pop().expect("a scope is open");
        Builder::new(&mut self.function, block).jump(target, values);
        self.scopes.last_mut().expect("the kernel's scope stays open").block = exit;
        self.function.blocks[exit].params.clone()
    }

    pub fn scalar(&self, value: Value) -> Scalar {
        self.function.ty(value).scalar
    }

    pub fn int(&mut self, number: impl Into<i64>) -> Value {
        self.function.constant(Scalar::I32, number.into() as u64)
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.pure(Op::Binary(op), self.scalar(a), &[a, b])
    }

    /// `a op constant`, for ints.
    pub fn with(&mut self, op: Binary, a: Value, constant: impl Into<i64>) -> Value {
        let b = self.int(constant);
        self.binary(op, a, b)
    }

    /// `a * factor + b`.
    pub fn scaled(&mut self, a: Value, factor: u32, b: Value) -> Value {
        let product = self.with(Binary::Mul, a, factor);
        self.binary(Binary::Add, product, b)
    }

    /// The quotient and the remainder of an int that is not negative, by a power of two.
    pub fn split(&mut self, a: Value, divisor: u32) -> [Value; 2] {
        [self.with(Binary::Ushr, a, divisor.ilog2()), self.with(Binary::And, a, divisor - 1)]
    }

    /// `a / divisor`, rounded up, for a power of two.
    pub fn parts(&mut self, a: Value, divisor: u32) -> Value {
        let raised = self.with(Binary::Add, a, divisor - 1);
        self.with(Binary::Shr, raised, divisor.ilog2())
    }

    pub fn less(&mut self, a: Value, b: Value) -> Value {
        self.pure(Op::Compare(Condition::Lt), Scalar::Bool, &[a, b])
    }

    /// Whether `start <= value < limit`.
    pub fn is_within(&mut self, value: Value, start: Value, limit: Value) -> Value {
        let before = self.with(Binary::Sub, start, 1);
        let (is_above, is_below) = (self.less(before, value), self.less(value, limit));
        self.binary(Binary::And, is_above, is_below)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.pure(Op::Select, self.scalar(if_true), &[condition, if_true, if_false])
    }

    pub fn barrier(&mut self) {
        self.here(Op::Native(Native::Barrier), Scalar::Bool, &[]);
    }

    /// A condition takes an int's room.
    pub fn write_cell(&mut self, cell: Cell, row: Value, mut value: Value) {
        if self.scalar(value) == Scalar::Bool {
            let [one, zero] = [1, 0].map(|number| self.int(number));
            value = self.select(value, one, zero);
        }
        self.here(Op::Native(Native::WriteCell(cell)), Scalar::Bool, &[row, value]);
    }

    pub fn read_cell(&mut self, cell: Cell, row: Value, scalar: Scalar) -> Value {
        if scalar != Scalar::Bool {
            return self.here(Op::Native(Native::ReadCell(cell)), scalar, &[row]);
        }
        let (zero, number) = (self.int(0), self.read_cell(cell, row, Scalar::I32));
        self.less(zero, number)
    }
}

/// The room that a value takes in shared memory.
pub fn cell_bytes(scalar: Scalar) -> u32 {
    scalar.bits().max(32) / 8
}
