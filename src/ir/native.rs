//! Operations that an NVIDIA GPU has and Java does not. They exist only on the way to PTX.

use super::{Level, Region, Scalar, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Native {
    /// `a`, a float: its negation, except that the sign of a NaN may stay as it was.
    Neg,
    Abs,
    /// `a, b`, floats. A NaN loses to a number, and -0.0 is less than 0.0.
    Min,
    Max,
    /// Java's cast from a float to an integer, except that NaN gives any value unless both types have 32 bits.
    Truncate,
    /// `a, b`: the upper half of the signed product.
    MulHigh,
    /// `divisor`: the number whose `MulHigh` stands in for dividing by it; see `target::ptx::reciprocals`. No GPU has
    /// this one, so it must be folded or left to the launcher.
    Reciprocal,
    /// `bits, distance`: an `I32` rotated left, by the distance modulo 32.
    Rotate,
    /// `constant`: the same, read from the module's table of doubles.
    Pooled,
    /// `pointer, index`: a `Read` of a byte that is extended with zeros.
    ReadUnsignedByte(Region),
    /// `a, b, c`: the products of the four bytes of `a` and `b`, added to `c`. A byte that is masked has no sign.
    Dot4 {
        masks_left: bool,
        masks_right: bool,
    },
    ThreadInBlock,
    BlockInGrid,
    /// The number of threads in a block.
    BlockSize,
    /// `row, value`.
    WriteCell(Cell),
    /// Waits for all the block's threads, which then see each other's cells and stores.
    Barrier,
    /// `row`.
    ReadCell(Cell),
}

/// A column of a table in the block's shared memory: the bytes before its first cell, and from each to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    pub offset: u32,
    pub stride: u32,
}

impl Native {
    /// Whether a kernel at this level may get this result from these operands.
    pub(super) fn takes(self, args: &[Type], result: Type, level: Level) -> bool {
        let (scalar, are_alike) = (result.scalar, |count: usize| args == vec![result; count]);
        match self {
            Native::Neg | Native::Abs => scalar.is_float() && are_alike(1),
            Native::Min | Native::Max => scalar.is_float() && are_alike(2),
            Native::Truncate => scalar.is_integer() && matches!(args, [a] if a.scalar.is_float()),
            Native::MulHigh => scalar.is_integer() && are_alike(2),
            Native::Reciprocal => level == Level::Mixed && scalar.is_integer() && are_alike(1),
            Native::Rotate => scalar == Scalar::I32 && are_alike(2),
            Native::Pooled => scalar == Scalar::F64 && are_alike(1),
            Native::ReadUnsignedByte(_) => scalar == Scalar::I32 && args == [Scalar::Ptr.into(), result],
            Native::Dot4 { .. } => scalar == Scalar::I32 && are_alike(3),
            Native::ThreadInBlock | Native::BlockInGrid | Native::BlockSize => scalar == Scalar::I32 && args.is_empty(),
            Native::WriteCell(_) => {
                matches!(args, [row, value] if row.scalar == Scalar::I32 && value.scalar != Scalar::Bool)
            }
            Native::Barrier => args.is_empty(),
            Native::ReadCell(_) => scalar != Scalar::Bool && args == [Scalar::I32.into()],
        }
    }
}
