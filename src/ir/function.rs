//! Flat tables of values and blocks. Entries that no reachable block mentions are garbage, and are ignored.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Binary, Combiner, Deopt, DeoptId, FrameState, HeapLayout, Op, Resumption, Scalar, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

/// A mutable local of machine-level code. It must be set before it is read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable(u32);
entity_impl!(Variable, "var");

pub type Args = SmallVec<[Value; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    /// Meaningless for an operation that has no result.
    pub ty: Type,
    pub args: Args,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub target: Block,
    pub args: Vec<Value>,
}

impl From<Block> for Edge {
    fn from(target: Block) -> Edge {
        Edge { target, args: Vec::new() }
    }
}

#[derive(Clone, Debug)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge if the condition holds.
    Branch(Value, [Edge; 2]),
    /// An item returns nothing; a CPU kernel returns how far it came.
    Return(Option<Value>),
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch(_, edges) => edges,
            Terminator::Return(_) => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_mut(edge),
            Terminator::Branch(_, edges) => edges,
            Terminator::Return(_) => &mut [],
        }
    }

    /// The condition or the result.
    pub fn operand(&self) -> Option<Value> {
        match self {
            Terminator::Jump(_) => None,
            Terminator::Branch(condition, _) => Some(*condition),
            Terminator::Return(result) => *result,
        }
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operand().into_iter().chain(self.edges().iter().flat_map(|edge| edge.args.iter().copied()))
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        if let Terminator::Branch(operand, _) | Terminator::Return(Some(operand)) = self {
            *operand = map(*operand);
        }
        self.edges_mut().iter_mut().flat_map(|edge| &mut edge.args).for_each(|arg| *arg = map(*arg));
    }
}

#[derive(Clone, Debug)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub terminator: Terminator,
    /// Rarely run, so best placed out of the way.
    pub is_cold: bool,
}

/// At the Java level the entry block holds only what is the same for every item, and jumps to the item's code.
#[derive(Clone, Debug)]
pub struct Function {
    pub values: PrimaryMap<Value, Inst>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub deopts: PrimaryMap<DeoptId, Deopt>,
    /// The frames that wait at each recursive call, whose operands are on the item's stack.
    pub suspensions: Vec<FrameState>,
    /// The operator of the function's fold, if it has one.
    pub combiner: Option<Combiner>,
    /// Whether an item may draw a random number, an effect that no instruction shows once objects are lowered.
    pub draws: bool,
    /// The inputs that are always arrays of no elements.
    pub empty_arrays: Vec<u32>,
    /// Those that hold only what items allocate for themselves, each element being one item's.
    pub scratch: Vec<u32>,
    /// The layout of the Java heap, if the function uses objects where they are.
    pub heap: Option<HeapLayout>,
    pub variables: PrimaryMap<Variable, Type>,
    /// The number of lanes in a vector.
    pub lanes: u32,
    constants: FxHashMap<(Type, u64), Value>,
}

impl Function {
    pub const ENTRY: Block = Block(0);

    pub fn new(lanes: u32) -> Function {
        let mut function = Function {
            values: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            deopts: PrimaryMap::new(),
            suspensions: Vec::new(),
            combiner: None,
            draws: false,
            empty_arrays: Vec::new(),
            scratch: Vec::new(),
            heap: None,
            variables: PrimaryMap::new(),
            lanes,
            constants: FxHashMap::default(),
        };
        function.add_block();
        function
    }

    /// A new block, which returns until it is given another terminator.
    pub fn add_block(&mut self) -> Block {
        let terminator = Terminator::Return(None);
        self.blocks.push(BlockData { params: Vec::new(), insts: Vec::new(), terminator, is_cold: false })
    }

    /// A value that no block defines.
    pub fn placeholder(&mut self, ty: Type) -> Value {
        self.values.push(Inst { op: Op::Param, ty, args: Args::new() })
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.placeholder(ty);
        self.blocks[block].params.push(param);
        param
    }

    /// Equal constants are one value. Bits beyond the type's width are dropped.
    pub fn constant(&mut self, ty: impl Into<Type>, bits: u64) -> Value {
        let ty = ty.into();
        let bits = bits & (u64::MAX >> (64 - ty.scalar.bits()));
        let inst = || Inst { op: Op::Const(bits), ty, args: Args::new() };
        *self.constants.entry((ty, bits)).or_insert_with(|| self.values.push(inst()))
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// A value's operation and operands, for matching.
    pub fn parts(&self, value: Value) -> (Op, &[Value]) {
        (self.values[value].op, &self.values[value].args)
    }

    pub fn bits_of(&self, value: Value) -> Option<u64> {
        if let Op::Const(bits) = self.values[value].op { Some(bits) } else { None }
    }

    pub fn input_of(&self, value: Value) -> Option<u32> {
        if let Op::Input(input) = self.values[value].op { Some(input) } else { None }
    }

    /// The value of a floating-point constant.
    pub fn float_of(&self, value: Value) -> Option<f64> {
        let scalar = self.ty(value).scalar;
        self.bits_of(value).filter(|_| scalar.is_float()).map(|bits| scalar.float(bits))
    }

    /// The value of an integer constant.
    pub fn integer_of(&self, value: Value) -> Option<i64> {
        match self.ty(value).scalar {
            Scalar::I32 => self.bits_of(value).map(|bits| (bits as i32).into()),
            Scalar::I64 => self.bits_of(value).map(|bits| bits as i64),
            _ => None,
        }
    }

    /// Whether this length belongs to a place that has no bounds, such as a field of an object in place.
    pub fn is_unchecked(&self, length: Value) -> bool {
        self.integer_of(length) == Some(super::UNCHECKED.into())
    }

    /// The `b` of a value that is `a % b`, which is spelled `a - a / b * b`.
    pub fn divisor_of_remainder(&self, value: Value) -> Option<Value> {
        let (Op::Binary(Binary::Sub), &[a, product]) = self.parts(value) else { return None };
        let (Op::Binary(Binary::Mul), &[quotient, b]) = self.parts(product) else { return None };
        (self.ty(value).scalar.is_integer() && self.parts(quotient) == (Op::Binary(Binary::Div), &[a, b])).then_some(b)
    }

    /// Makes a value stand for another, as a select of equal values. That needs no uses renamed, and folds away later.
    pub fn make_copy(&mut self, value: Value, of: Value) {
        let always = self.constant(Scalar::Bool, 1);
        self.redefine(value, Op::Select, &[always, of, of]);
    }

    /// Gives a value another operation of the same type, and leaves it in its place.
    pub fn redefine(&mut self, value: Value, op: Op, args: &[Value]) {
        (self.values[value].op, self.values[value].args) = (op, args.into());
    }

    /// Whether this loads what nobody writes while the kernel runs.
    pub fn is_constant_load(&self, inst: Value) -> bool {
        matches!(self.values[inst].op, Op::Load { is_constant: true, .. })
    }

    pub fn is_guard(&self, inst: Value) -> bool {
        matches!(self.values[inst].op, Op::Guard(_))
    }

    pub fn deopt_of(&self, inst: Value) -> Option<&Deopt> {
        if let Op::Guard(deopt) = self.values[inst].op { Some(&self.deopts[deopt]) } else { None }
    }

    /// Whether this is a guard whose item is finished from its frame state, and not run again.
    pub fn resumes(&self, inst: Value) -> bool {
        self.deopt_of(inst).is_some_and(|deopt| deopt.resumption != Resumption::Restart)
    }

    /// Whether this is a guard that no item passes.
    pub fn always_deoptimizes(&self, inst: Value) -> bool {
        matches!(self.parts(inst), (Op::Guard(_), args) if self.bits_of(args[0]) == Some(0))
    }

    pub fn insts_in<'a>(&'a self, blocks: &'a [Block]) -> impl Iterator<Item = Value> + 'a {
        blocks.iter().flat_map(|&block| self.blocks[block].insts.iter().copied())
    }

    /// Where the edges from these blocks lead.
    pub fn successors(&self, blocks: &[Block]) -> impl Iterator<Item = Block> {
        blocks.iter().flat_map(|&block| self.blocks[block].terminator.edges()).map(|edge| edge.target)
    }

    /// Every use in one block, in order.
    pub fn uses(&self, block: Block) -> impl Iterator<Item = Value> {
        let block = &self.blocks[block];
        block.insts.iter().flat_map(|&inst| self.values[inst].args.iter().copied()).chain(block.terminator.uses())
    }

    /// Replaces every use in one block.
    pub fn map_uses(&mut self, block: Block, mut map: impl FnMut(Value) -> Value) {
        let block = &mut self.blocks[block];
        for &inst in &block.insts {
            self.values[inst].args.iter_mut().for_each(|arg| *arg = map(*arg));
        }
        block.terminator.map_uses(map);
    }
}
