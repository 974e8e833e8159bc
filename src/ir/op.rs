//! The operations. Each comment lists the operands in order.

use super::{DeoptId, Element, HeapOp, Native, ObjectOp, Variable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// These bits, padded with zeros, in every lane. Constants belong to no block.
    Const(u64),
    /// A block's parameter.
    Param,
    Unary(Unary),
    Binary(Binary),
    Compare(Condition),
    /// `condition, if_true, if_false`. A scalar condition may choose between vectors.
    Select,
    /// `a, b, c`: `a * b + c`, rounded once.
    Fma,
    /// A numeric cast. Before lowering it saturates as Java's does; afterwards a float must fit its integer.
    Convert,
    Bitcast,
    /// `bits`: the float that equals the binary16 number in the low half of this int.
    FromHalf,
    /// `float`: the bits of the nearest binary16 number, as a `short` widened to an int.
    ToHalf,
    /// `pointer, count`: the address so many elements on.
    Offset(Element),

    /// The index of the item.
    Item,
    /// That of the first of the consecutive items which the thread is running. Only the CPU has it.
    FirstItem,
    /// Any number, for a parameter that nothing will read.
    Undefined,
    /// A value that is fixed for the launch.
    Input(u32),
    /// `a, b`: -1, 0 or 1, and `on_nan` if they are unordered.
    ThreeWay {
        on_nan: i32,
    },
    /// `array`. Null has length 0, so an index check is a null check too.
    Length,
    /// `array`: where its elements start. Element 0 can be read even if the array is empty or null.
    Data,
    /// `data, length, index`. A speculative load may be given any index, and then yields any element.
    Load {
        element: Element,
        speculative: bool,
        /// Known to be written by nobody while the kernel runs.
        is_constant: bool,
    },
    /// `data, length, index, value`.
    Store(Element),
    /// `data, length, index, value`, and for a `CompareExchange` what it expects. Yields what the element held, which
    /// is an `I32`, an `I64` or, for the exchanges, a `Ref`.
    Atomic {
        element: Element,
        update: Update,
        /// Whether it is ordered with all the item's accesses, as a volatile one is. If not, and its result is unused,
        /// the item is sure to see it only through the same input.
        orders: bool,
    },
    /// `condition, state...`: unless the condition holds, the item leaves the device with that state.
    Guard(DeoptId),
    Object(ObjectOp),
    Heap(HeapOp),
    /// No access moves across it, but for an earlier store and a later load unless it is full.
    Fence {
        is_full: bool,
    },
    /// A safepoint poll: the innermost loop around it may run for long, and so must stop for the collector now and
    /// then.
    Poll,
    /// `item`: the left (0) or right (1) operand of a fold's operator, until that has become a [`super::Combiner`].
    /// Even if it is unused, it marks where the operator begins.
    Operand(usize),
    /// `value`, and then the operator's result or, once it is a combiner, that one's inputs. Every item that does not
    /// deoptimise runs it once. It yields the values of a block of `abi::FOLD` items combined, where `HasTotal` holds.
    Fold,
    /// `item`: whether the fold has yielded its block's total. That is so for at least one item of each block.
    HasTotal,
    /// Whether the item has a team of a GPU's threads. A nested reduction has code for either answer, until the pass
    /// `choose_teams` gives one.
    HasTeam,
    /// `value`: the same, as the left (0) or right (1) operand of a nested reduction's operator. The loop around it
    /// stands for the API's tree, in which any node may take that place.
    Leaf(usize),
    /// `estimate, operands...`, all doubles: the routine's result. An estimate that is not NaN may stand for that.
    Apply(Routine),

    Argument(Argument),
    Get(Variable),
    /// `value`.
    Set(Variable),
    /// `scalar`.
    Splat,
    /// Each lane's number.
    Iota,
    /// `mask`: whether any lane is set.
    Any,
    /// `vector`: its integer lanes, combined by `Add`, `Min` or `Max`.
    Reduce(Binary),
    /// `mask`: an `I64` with a bit for each lane.
    MaskToBits,
    /// `bits`.
    BitsToMask,
    /// `pointer, index`, and for a masked read the mask. Lanes that are off read nothing and yield zero.
    Read(Element, Region, Layout),
    /// `pointer, index, value`, and for a masked write the mask.
    Write(Element, Region, Layout),
    /// `pointer, index, value`, and for a `CompareExchange` what it expects: one lane's `Atomic`.
    Modify {
        element: Element,
        update: Update,
        orders: bool,
    },
    /// `function, arguments...`: calls the launcher, which may write any memory, and yields an `I64`.
    Call,
    /// `operands...`: one lane's `Apply`.
    CallRoutine(Routine),
    /// `target, rows...`, all pointers, with a power of two of rows. Reads a square of elements from the heap, and
    /// writes element `c` of row `r` to the worker's memory at `target[c * lanes + r]`.
    Transpose(Element),
    /// `pieces...`, pointers into arrays of this element: the vector that is made of an equal part from each.
    /// Narrow elements stay packed in `I32` lanes.
    ReadPieces(Element),
    /// `vector, pieces...`: the reverse.
    WritePieces(Element),
    /// `pointer, vectors...`: writes lane 0 of each vector, then lane 1 of each, and so on.
    Weave(Element),
    /// `a, b`, vectors that are cut into spans and those into units, both counted in lanes. Each span of the result has
    /// every other unit of that span of `a`, and then of `b`, from the first unit on or from the second.
    Unzip {
        span: u32,
        unit: u32,
        first: u32,
    },
    /// `pointer, index, pointer, index`: reads twice the lanes of narrow elements from each place, and multiplies them.
    /// Each `I32` lane is the sum of two neighbouring products. A byte that is masked has no sign.
    Dot {
        left: Element,
        right: Element,
        masks_left: bool,
        masks_right: bool,
    },
    /// `vector`: this lane of it.
    Lane(u32),
    /// `pointer`: asks for its line, which need not exist, in the cache of this level. For a line that comes from main
    /// memory, the second is the faster.
    Prefetch(u32),
    /// `value`: that of the thread so many further on in the warp. If there is none, any value.
    Shuffle(i32),
    /// `value`: waits for the whole block. Thread `t` gets the value of the first thread of warp `t`, if there is one.
    FromWarps,
    Native(Native),
}

/// Machine code of the JVM's that gives a double from one or two. It has C's calling convention and no effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Routine {
    pub address: usize,
    /// It first takes two pointers, which it ignores.
    pub is_jni: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Negates a condition.
    Not,
    /// Negates a float. Integers are subtracted from zero.
    Neg,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Rint,
    BitCount,
    LeadingZeros,
    TrailingZeros,
}

/// Both operands have the result's type.
///
/// Before lowering these are Java's operations, except that division by zero yields some value. Afterwards a shift
/// count is below the width, a division neither overflows nor divides by zero, and `Min` and `Max` take integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Ushr,
    Min,
    Max,
    UnsignedMin,
}

/// What an atomic operation leaves in its element. `Min` and `Max` are signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Update {
    Add,
    Min,
    Max,
    Exchange,
    CompareExchange,
}

impl Update {
    /// The operation that makes two such updates into one, if there is any.
    pub fn combiner(self) -> Option<Binary> {
        match self {
            Update::Add => Some(Binary::Add),
            Update::Min => Some(Binary::Min),
            Update::Max => Some(Binary::Max),
            Update::Exchange | Update::CompareExchange => None,
        }
    }
}

/// Only `Unordered` holds when an operand is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Lt,
    /// It takes only floats. For integers it is the negation of `Lt` reversed.
    Le,
    /// Unsigned less-than.
    Below,
    Unordered,
}

/// What a kernel is given; see `abi`. The first two are the CPU's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    Launch,
    Worker,
    Begin,
    End,
    /// A GPU kernel's parameter at this position.
    Parameter(u32),
    /// The thread's number in the grid.
    Thread,
}

/// Memory in one region never overlaps memory in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Region {
    /// The elements of Java arrays.
    Heap,
    /// What no one writes while the kernel runs: inputs, lengths, and arrays known to be only read.
    Constant,
    /// The memory of one worker thread, or a GPU's deopt area.
    Worker,
    /// Written by another thread, so read afresh every time.
    Clock,
}

/// Which element each lane touches. Indices are signed and count elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// The one at its own index, from its own pointer if that is a vector. Scalar accesses are all like this.
    Indexed,
    /// The one at `index + lane * stride`, for a scalar index. The stride is -1 or positive, and a read
    /// touches all of `lanes * stride` elements.
    Strided(i32),
}

/// The stage of compilation at which an operation may appear.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// All of the next, and operations on objects.
    Objects,
    Java,
    /// Any operation, as in a kernel that is not lowered yet.
    Mixed,
    Machine,
}

impl Level {
    /// Whether a function at this level may have an operation that belongs to `other`.
    pub fn admits(self, other: Level) -> bool {
        self == other || self == Level::Mixed || (self, other) == (Level::Objects, Level::Java)
    }
}

impl Op {
    /// `None` for operations that belong to both levels.
    pub fn level(self) -> Option<Level> {
        use Op::*;
        match self {
            Const(_) | Param | Unary(_) | Binary(_) | Compare(_) | Select | Fma | Convert | Bitcast | Offset(_) => None,
            Fence { .. } | FromHalf | ToHalf => None,
            Item | Input(_) | ThreeWay { .. } | Length | Data | Load { .. } | Store(_) | Guard(_) => Some(Level::Java),
            Argument(_) | Get(_) | Set(_) | Splat | Iota | Any | MaskToBits | BitsToMask => Some(Level::Machine),
            Atomic { .. } | Poll | Operand(_) | Fold | HasTotal | Apply(_) | Heap(_) => Some(Level::Java),
            Unzip { .. } | Lane(_) | Prefetch(_) | Shuffle(_) | FromWarps | Native(_) => Some(Level::Machine),
            Read(..) | Write(..) | Modify { .. } | Reduce(_) | Call | Transpose(_) => Some(Level::Machine),
            ReadPieces(_) | WritePieces(_) | Weave(_) | CallRoutine(_) | Dot { .. } => Some(Level::Machine),
            FirstItem | Undefined | HasTeam | Leaf(_) => Some(Level::Java),
            Object(_) => Some(Level::Objects),
        }
    }

    /// Whether the operation must run even if nothing uses it.
    pub fn has_effect(self) -> bool {
        match self {
            Op::Object(op) => op.has_effect(),
            Op::Operand(_) | Op::Fold | Op::Shuffle(_) | Op::FromWarps => true,
            _ => !self.has_result() || matches!(self, Op::Atomic { .. } | Op::Modify { .. } | Op::Call),
        }
    }

    pub fn has_result(self) -> bool {
        match self {
            Op::Object(op) => op.has_result(),
            Op::Native(Native::WriteCell(_) | Native::Barrier) => false,
            Op::Prefetch(_) | Op::WritePieces(_) | Op::Weave(_) | Op::Fence { .. } => false,
            _ => {
                !matches!(self, Op::Store(_) | Op::Guard(_) | Op::Poll | Op::Set(_) | Op::Write(..) | Op::Transpose(_))
            }
        }
    }

    /// Whether this Java-level operation may change an element, or let another thread's change be seen.
    pub fn writes(self) -> bool {
        matches!(self, Op::Store(_) | Op::Atomic { .. } | Op::Fence { .. })
    }

    /// By element: whether a load that is not constant may yield something else after this Java-level operation.
    pub fn clobbers(self) -> [bool; Element::COUNT] {
        std::array::from_fn(|each| match self {
            Op::Atomic { orders: true, .. } | Op::Fence { .. } => true,
            Op::Store(element) | Op::Atomic { element, .. } => each == element as usize,
            _ => false,
        })
    }

    /// Whether the result depends on the operands alone and computing it is always safe.
    pub fn is_pure(self) -> bool {
        !self.has_effect()
            && !matches!(self, Op::Native(Native::ReadUnsignedByte(_) | Native::ReadCell(_)))
            && !matches!(self, Op::Heap(HeapOp::Narrow(_) | HeapOp::Decode))
            && !matches!(
                self,
                Op::Param
                    | Op::Object(_)
                    | Op::Load { .. }
                    | Op::Get(_)
                    | Op::Read(..)
                    | Op::ReadPieces(_)
                    | Op::Dot { .. }
            )
    }
}
