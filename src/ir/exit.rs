//! The points where an item leaves the device, and the Java frames that it has there.

use std::fmt;

use cranelift_entity::entity_impl;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ExitId(u32);
entity_impl!(ExitId, "exit");

#[derive(Clone, Debug)]
pub struct Exit {
    pub cause: Cause,
    /// The Java call chain, innermost first, for messages.
    pub place: String,
    pub resumption: Resumption,
    /// Outermost first. The last is about to run the instruction at its `pc`; the others are inside the call at
    /// theirs, with the arguments popped. The guard's state operands fill the live slots in order.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The item is bound to throw: a check failed, or it is on a path that ends only in `athrow`.
    Throws,
    /// The same, under a method that may catch the exception.
    MayCatch,
    /// The item needs a class initialised, after which the kernel is worth compiling again.
    Uninitialized,
    /// The item reached this construct, which does not compile.
    Unsupported(String),
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Cause::Throws | Cause::MayCatch => "code that throws",
            Cause::Uninitialized => "a class that is not initialised yet",
            Cause::Unsupported(construct) => construct,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resumption {
    /// The item has had no effect yet, so it can be run again from its start and needs no state.
    Restart,
    /// The item is finished from its frames.
    Continue,
    /// The frames cannot be finished outside the JVM for this reason, so the exit must precede all effects.
    Blocked(&'static str),
}

#[derive(Clone, Debug)]
pub struct Frame {
    /// The index of the front end's `MethodId`.
    pub method: u32,
    pub pc: usize,
    pub local_count: usize,
    pub stack_depth: usize,
    /// The slots that hold a live value, where the stack's are numbered after the locals.
    pub live: Vec<usize>,
}
