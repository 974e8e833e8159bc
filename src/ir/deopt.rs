//! Deoptimisation points, or *deopts*: where an item leaves the device for the JVM, and the frame state that it has
//! there.

use std::fmt;

use cranelift_entity::entity_impl;

use super::{Resource, Scalar, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DeoptId(u32);
entity_impl!(DeoptId, "deopt");

#[derive(Clone, Debug)]
pub struct Deopt {
    pub cause: Cause,
    /// The Java call chain, innermost first, for messages.
    pub place: String,
    pub resumption: Resumption,
    /// Its operands are those of the guard after the condition. The last frame is about to run the instruction at its
    /// `pc`.
    pub frame_state: FrameState,
    /// For each recursion around it, outermost first: after how many of the frames come those of its suspended calls.
    /// The guard's last operands are then the stack, a `long[]`, and where the calls of each recursion end in it.
    pub suspended_after: Vec<usize>,
}

impl Deopt {
    /// How many operands describe the stack.
    pub fn stack_operands(&self) -> usize {
        if self.suspended_after.is_empty() { 0 } else { 1 + self.suspended_after.len() }
    }

    /// The position of the operand whose class is new, if that is the cause. It is there even without frames.
    pub fn stranger(&self) -> Option<usize> {
        (self.cause == Cause::NewClass).then(|| self.frame_state.operands.len() - self.stack_operands() - 1)
    }
}

/// What a kernel does with its stack of suspended calls only so that a deopt can find the frames.
#[derive(Default)]
pub struct Snapshots {
    pub stores: Vec<Value>,
    /// The stack's size as each call tests it, unless some call reads the stack too.
    pub capacities: Vec<Value>,
    pub is_read: bool,
}

/// Java frames, in terms of a list of operands.
#[derive(Clone, Debug, Default)]
pub struct FrameState {
    /// Outermost first. A frame that is inside a call has popped the arguments.
    pub frames: Vec<Frame>,
    /// What the frames' live slots hold, in order.
    pub slots: Vec<StateValue>,
    /// The references that are the same in all the calls of a recursion, and so are not on its stack.
    pub pinned: Vec<StateValue>,
    pub virtuals: Vec<VirtualState>,
    pub operands: Vec<Operand>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateValue {
    Operand(usize),
    Virtual(usize),
    /// In a suspended call: one of those that the deopt has.
    Pinned(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub scalar: Scalar,
    /// The zone of a reference that is a number in one, and not a handle; see `abi::heap`.
    pub zone: Option<usize>,
}

/// A virtual object, which was never allocated. The indices are those of the frame state's operands.
#[derive(Clone, Debug)]
pub struct VirtualState {
    pub class: u32,
    /// This operand is an int. If it is 0, the reference is the operand `real` instead, and the rest means nothing.
    pub is_virtual: usize,
    pub real: usize,
    /// This operand is a long. Virtual objects that have the same identity are one object.
    pub identity: Option<usize>,
    /// The IDs of its fields, or `None` for an array.
    pub fields: Option<Vec<u32>>,
    /// The values of the fields or the elements.
    pub values: Vec<StateValue>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The item throws at once: a check failed, or it has reached `athrow`.
    Throws,
    /// The item is on a path that ends only in `athrow`, and may have effects on the way.
    ThrowsLater,
    /// Either of those, under a method that may catch the exception.
    MayCatch,
    /// The item needs the class of this name initialised, after which the kernel is worth compiling again.
    Uninitialized(String),
    /// The item has used up its share of this.
    Full(Resource),
    /// No object of the launch has a class that would do here, so only null arrives, and throws.
    NoClass,
    /// An object that is used in place has a class for which the code was not compiled; see [`Deopt::stranger`].
    NewClass,
    /// The item is at a block that was left out of the kernel. The method is named as in a [`Frame`].
    Unreached { method: u32, pc: usize },
    /// An object that is used in place has no identity hash in its header, since nobody has asked for it or it is
    /// locked.
    NoHash,
    /// The item is at a volatile write or an atomic update, by which other threads would expect to find a reference
    /// that is not on the heap yet.
    Publishes,
    /// The item reached this construct, which does not compile.
    Unsupported(String),
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Cause::Throws | Cause::ThrowsLater | Cause::MayCatch | Cause::NoClass => "code that throws",
            Cause::Full(Resource::Stack) => "the end of the device's stack",
            Cause::Full(Resource::Patience) => "a long wait on a volatile field",
            Cause::Full(_) => "the end of the device's heap",
            Cause::NewClass => "an object of a class that is new to the kernel",
            Cause::Unreached { .. } => "a path that is new to the kernel",
            Cause::NoHash => "an object that has no identity hash yet",
            Cause::Publishes => "a volatile write or an atomic update that publishes a reference",
            Cause::Uninitialized(class) => return write!(out, "the class {class} before it is initialised"),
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
    /// The frames cannot be finished outside the JVM for this reason, so the deopt must precede all effects.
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
