//! Decoded Java methods, and the trait through which the compiler finds classes.
//!
//! Only code that the JVM has verified gets here, so nothing in this module checks operand types.

mod class_file;
mod constant;
mod continuation;
mod decode;
#[cfg(test)]
mod fuzz;
mod instruction;
mod kind;
mod method;
pub mod names;
mod number;
mod pool;
mod probes;
mod program;
mod reader;
mod root;
mod stacks;
mod views;

pub use class_file::ClassFile;
pub use constant::{Bootstrap, Constant, Dynamic, Handle};
pub use continuation::{Continuation, Entry, Moment};
pub use instruction::{Arithmetic, Dispatch, Instruction, Operands, Relation, Shuffle};
pub use kind::{Kind, Signature, named_classes};
pub use method::{Access, Code, Handler, Method};
pub use number::Number;
pub use pool::{Member, Pool};
pub use program::{
    ClassId, Field, FieldId, Label, Library, Linked, MethodId, ObjectId, Program, Readiness, Unresolved,
};
pub use reader::Malformed;
pub use root::{Argument, Axis, Root, Sample};
pub use views::{Caution, Form, PAGE_BITS, View, ViewArray, ViewKey};
