//! Decoded Java methods, and the trait through which the compiler finds classes.
//!
//! Only code that the JVM has verified gets here, so nothing in this module checks operand types.

mod class_file;
mod constant;
mod continuation;
mod decode;
mod error;
#[cfg(test)]
mod fuzz;
mod ids;
mod instruction;
mod kind;
mod method;
pub mod names;
mod number;
mod pool;
mod probes;
mod program;
mod root;
pub mod sorts;
mod stacks;
mod views;

pub use class_file::ClassFile;
pub use constant::{Bootstrap, Constant, Dynamic, Handle, Member};
pub use continuation::{Continuation, Entry, Moment, hook_stack_walker};
pub use error::Malformed;
pub use ids::{ClassId, FieldId, MethodId, ObjectId};
pub use instruction::{Arithmetic, Dispatch, Instruction, Operands, Relation, Shuffle};
pub use kind::{Kind, Signature, named_classes};
pub use method::{Access, Code, Handler, Method};
pub use number::Number;
pub use pool::Pool;
pub use program::{Field, Label, Library, Linked, Piece, Program, Readiness, Unresolved};
pub use root::{Argument, Axis, Root, Sample};
pub use views::{Caution, Form, PAGE_BITS, View, ViewArray, ViewKey};
