//! Operations on objects, which `lower::objects` turns into operations on arrays. Classes and fields are named by the
//! indices of the front end's IDs. Each comment lists the operands in order.

use super::{Element, Update};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectOp {
    /// `object`, which is not null; for an element the index, which is in bounds; then what the action takes.
    Access(Slot, Action),
    /// `object`: its class, or -1 for null. The code holds only for the classes that are known at the numbered site.
    ClassOf(Option<u32>),
    /// `object`: its identity hash, or 0 if it is new.
    HashOf,
    /// `count`: an object of this class, after the item has allocated so many. Its fields must all be set.
    New(u32),
    /// `count, start, length`: the same for an array, whose elements start so far into the item's budget.
    NewArray(u32, Element),
    /// How much one item may allocate.
    Budget(Resource),
    /// `reference`: a long that stands for it on the stack of suspended calls.
    Pack(Saved),
    /// `long`: the reverse.
    Unpack(Saved),
    /// `counter`: the same, where an item draws a random number from it. That is an effect, since an item that ran
    /// again because of what it drew would draw something else.
    Draw,
    /// Whether the item may make the volatile write or the atomic update that comes next in this block.
    MayPublish,
    /// An int: how far the item's allocation has come, at the start of a call or of a loop's iteration.
    Watermark { is_loop: bool },
    /// `watermark`, and then the references that are still held: whether all that was allocated since is given back.
    Release,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Slot {
    Field(u32),
    Element(Element),
}

/// Volatile and atomic actions take ints, longs and references alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Get {
        is_volatile: bool,
    },
    /// `value`.
    Set {
        is_volatile: bool,
    },
    /// As for `Op::Atomic`.
    Update(Update),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resource {
    Objects,
    Elements,
    /// The stack of suspended calls, which takes a share of the elements.
    Stack,
    /// Work in loops by which an item may be waiting for another thread. It has no budget of the launch's.
    Patience,
}

/// An operand of one of `Function::suspensions`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Saved {
    pub suspension: u32,
    pub operand: u32,
}

impl ObjectOp {
    pub fn has_result(self) -> bool {
        !matches!(self, ObjectOp::Access(_, Action::Set { .. }))
    }

    pub fn has_effect(self) -> bool {
        matches!(self, ObjectOp::Access(_, Action::Set { .. } | Action::Update(_)) | ObjectOp::ClassOf(Some(_)))
    }
}
