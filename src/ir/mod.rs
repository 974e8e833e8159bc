//! The SSA form that every device shares.
//!
//! A function starts as the code of one item, in Java's terms: objects at first, then arrays alone, with checks and
//! frame states. Lowering turns it into a kernel, in the machine's terms: pointers, lanes and variables. Both use these
//! types; [`Op::level`] says which operations belong to which, and [`verify`] holds a function to one of them.

mod builder;
mod combiner;
mod deopt;
mod evaluate;
mod flow;
mod fold;
mod function;
mod half;
mod heap;
mod linear;
mod native;
mod object;
mod op;
mod text;
mod types;
mod verify;

pub use builder::Builder;
pub use combiner::{Combiner, Step};
pub use deopt::{Cause, Deopt, DeoptId, Frame, FrameState, Operand, Resumption, Snapshots, StateValue, VirtualState};
pub use evaluate::evaluate;
pub use flow::Flow;
pub use function::{Args, Block, BlockData, Edge, Function, Inst, Terminator, Value, Variable};
pub use heap::{BIAS, HeapLayout, HeapOp, UNCHECKED, UNLOCKED};
pub use linear::{Linear, Polynomial};
pub use native::{Cell, Native};
pub use object::{Action, ObjectOp, Resource, Saved, Slot};
pub use op::{Argument, Binary, Condition, Layout, Level, Op, Region, Routine, Unary, Update};
pub use text::ParseError;
pub use types::{Element, Scalar, Type};
pub use verify::{Invalid, Verified, verify};
