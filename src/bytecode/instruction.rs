//! The JVM's instruction set, with its families folded together and its constants looked up.

use super::{Constant, Dynamic, Kind, Member, Number};

/// Branch targets are indices into the method's instructions, not byte offsets.
#[derive(Clone, Debug, PartialEq)]
pub enum Instruction {
    Nop,
    Null,
    Number(Number),
    /// A string constant, in modified UTF-8.
    String(Vec<u8>),
    Class(String),
    Load(Kind, usize),
    Store(Kind, usize),
    Increment(usize, i32),
    Shuffle(Shuffle),
    Arithmetic(Kind, Arithmetic),
    Negate(Kind),
    Convert {
        from: Kind,
        to: Kind,
    },
    /// Pushes -1, 0 or 1, and `on_nan` if the operands are unordered.
    Compare {
        kind: Kind,
        on_nan: i32,
    },
    If {
        operands: Operands,
        relation: Relation,
        target: usize,
    },
    Goto(usize),
    /// The cases are sorted by key.
    Switch {
        cases: Vec<(i32, usize)>,
        default: usize,
    },
    Return(Option<Kind>),
    Throw,
    /// `Kind::Byte` serves boolean arrays too.
    ArrayLoad(Kind),
    ArrayStore(Kind),
    ArrayLength,
    GetField {
        field: Box<Member>,
        is_static: bool,
    },
    PutField {
        field: Box<Member>,
        is_static: bool,
    },
    Invoke(Dispatch, Box<Member>),
    New(String),
    /// `class` is the array's descriptor; `dimensions` lengths are on the stack.
    NewArray {
        class: String,
        dimensions: usize,
    },
    CheckCast(String),
    InstanceOf(String),
    Monitor {
        enters: bool,
    },
    InvokeDynamic(Box<Dynamic>),
    /// Loads a method type, a method handle or a dynamic constant.
    Constant(Box<Constant>),
    /// `jsr` or `ret`, which no compiler has emitted since Java 6.
    Subroutine,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

impl Arithmetic {
    /// A shift's right operand is an int, whatever the left one is.
    pub fn is_shift(self) -> bool {
        matches!(self, Arithmetic::Shl | Arithmetic::Shr | Arithmetic::Ushr)
    }
}

/// What a conditional branch compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operands {
    IntAndZero,
    Ints,
    ReferenceAndNull,
    References,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    Static,
    Special,
    /// `invokevirtual` or `invokeinterface`.
    Virtual,
}

/// The stack instructions. They count slots, and a long or a double takes two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    Pop(usize),
    /// Copies the top `count` slots to `under` slots beneath them.
    Duplicate {
        count: usize,
        under: usize,
    },
    Swap,
}

impl Shuffle {
    pub fn apply<T: Clone>(self, stack: &mut Vec<T>) {
        let top = stack.len();
        match self {
            Shuffle::Pop(count) => stack.truncate(top - count),
            Shuffle::Duplicate { count, under } => {
                stack.extend_from_within(top - count..);
                stack[top - count - under..].rotate_right(count);
            }
            Shuffle::Swap => stack.swap(top - 1, top - 2),
        }
    }
}

impl Instruction {
    /// Where control can go from this instruction, which is at `pc`, if it does not throw.
    pub fn successors(&self, pc: usize) -> Vec<usize> {
        match self {
            Instruction::If { target, .. } => vec![*target, pc + 1],
            Instruction::Goto(target) => vec![*target],
            Instruction::Switch { cases, default } => cases.iter().map(|case| case.1).chain([*default]).collect(),
            Instruction::Return(_) | Instruction::Throw | Instruction::Subroutine => vec![],
            _ => vec![pc + 1],
        }
    }

    /// The local variable that this instruction assigns.
    pub fn assigned_local(&self) -> Option<usize> {
        match self {
            Instruction::Store(_, local) | Instruction::Increment(local, _) => Some(*local),
            _ => None,
        }
    }

    /// The call site or constant that needs a bootstrap method, if there is one.
    pub fn dynamic(&self) -> Option<&Dynamic> {
        match self {
            Instruction::InvokeDynamic(site) => Some(site),
            Instruction::Constant(constant) => match &**constant {
                Constant::Dynamic(dynamic) => Some(dynamic),
                _ => None,
            },
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dup2_x1_puts_the_pair_under_the_third_slot() {
        let mut stack = vec![0, 1, 2, 3];
        Shuffle::Duplicate { count: 2, under: 1 }.apply(&mut stack);
        assert_eq!(stack, [0, 2, 3, 1, 2, 3]);
    }
}
