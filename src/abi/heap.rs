//! Objects, as a kernel and its launcher share them. To a device they are only more arrays.
//!
//! The compiler sorts a kernel's references into *zones*, so that two which may ever meet in one variable, field or
//! comparison are in one zone. Each zone numbers its own objects from 1, and 0 is null. A field is a *column*: an array
//! with an entry for each number, null's included. The launcher fills the columns by walking from the inputs along
//! what the kernel touches, and afterwards writes back the entries that changed.
//!
//! An input that is in no zone is used at most as an array of primitives, and is a handle.
//!
//! # Allocation
//!
//! Items run a *window* at a time. A window starts at a multiple of its size, which is a power of two and at least
//! [`INTERLEAVED`]. Each of its items has a [`Budget`](super::Budget) of its own, so allocating takes no
//! synchronisation. With `block = item % window / INTERLEAVED`, an item's `k`th unit of a budget of `b` is at the
//! *place* `(block * b + k) * INTERLEAVED + item % INTERLEAVED`. Neighbouring items thus touch neighbouring memory.
//!
//! A new object's number is [`Supply::FirstNew`] plus a place in the budget of objects. A new array's elements are at
//! consecutive units of the budget of elements, in [`Supply::NewElements`]. The kernel writes every entry of what it
//! allocates, so the launcher need clear nothing.

use std::collections::{BTreeMap, BTreeSet};

use super::nursery::Nursery;
use crate::ir::Element;

pub const INTERLEAVED: i32 = 16;
/// A recursion's stack takes half of an item's budget of elements, up to this many.
pub const MAX_STACK_WORDS: i32 = 1 << 16;

/// An index into [`Schema::zones`].
pub type ZoneId = usize;

/// Classes and fields are named by the indices of the front end's `ClassId` and `FieldId`.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    /// Empty if the kernel has no use for objects.
    pub zones: Vec<Zone>,
    /// The zone of each input that has one. Its word is then the object's number.
    pub roots: BTreeMap<u32, ZoneId>,
    /// The further inputs that the launcher makes. Arrays among them are handles.
    pub supplies: BTreeMap<u32, Supply>,
    /// Pairs of zones that share a written field or atomic element. Their old objects are roots alone, and the code
    /// holds only if none is in both.
    pub apart: BTreeSet<(ZoneId, ZoneId)>,
    /// The zone of the reference that the root method returns.
    pub result: Option<ZoneId>,
    /// What the kernel uses where it is. Those zones are blank among the ones above, or there are none above.
    pub in_place: Option<InPlace>,
}

/// The zones that a CPU kernel uses on the Java heap itself, and in its nursery.
#[derive(Clone, Debug, Default)]
pub struct InPlace {
    /// All the kernel's zones.
    pub zones: Vec<Zone>,
    /// The zone of each input that has one. Its word is a handle, whose data is the reference.
    pub roots: BTreeMap<u32, ZoneId>,
    /// The code holds only if no pair of these inputs is one object.
    pub apart: BTreeSet<(u32, u32)>,
    /// The classes that the code knows by their place in the JVM's memory. It must not run once one is unloaded.
    pub classes: BTreeSet<u32>,
    pub nursery: Option<Nursery>,
}

impl InPlace {
    /// Whether the kernel changes any object that existed before it.
    pub fn is_written(&self) -> bool {
        self.writes().next().is_some()
    }

    /// Whether it does so at once, and not through its log.
    pub fn stores_primitives(&self) -> bool {
        self.writes().any(|access| access.target.is_none())
    }

    fn writes(&self) -> impl Iterator<Item = &Access> {
        let accesses = self.zones.iter().flat_map(|zone| zone.fields.values().chain(zone.elements.values()));
        accesses.filter(|access| access.write_back.is_some())
    }

    /// Whether the kernel may reach old arrays of this element through its objects.
    pub fn reaches(&self, element: Element) -> bool {
        self.zones.iter().any(|zone| !zone.is_private && zone.elements.contains_key(&element))
    }
}

impl Schema {
    pub fn nursery(&self) -> Option<&Nursery> {
        self.in_place.as_ref()?.nursery.as_ref()
    }

    pub fn input_for(&self, supply: Supply) -> Option<u32> {
        self.supplies.iter().find(|(_, each)| **each == supply).map(|(&input, _)| input)
    }

    /// Whether an input is a column that says where arrays start, or how long they are.
    pub fn describes_rows(&self, input: u32) -> bool {
        matches!(self.supplies.get(&input), Some(Supply::Lengths(_) | Supply::Starts(_)))
    }

    /// Whether an input is an array of a private zone.
    pub fn is_scratch(&self, input: u32) -> bool {
        use Supply::*;
        match self.supplies.get(&input) {
            Some(
                &(Field(zone, _) | Classes(zone) | Hashes(zone) | Lengths(zone) | Starts(zone) | NewElements(zone, _)),
            ) => self.zones[zone].is_private,
            _ => false,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Zone {
    /// Whether one object must have one number: it is written, compared, or part of a cycle of zones.
    pub needs_identity: bool,
    /// Whether no input leads here, so that all its objects are new and only a deopt's frames can outlive their item.
    pub is_private: bool,
    /// If the code depends on its objects' classes, those that it was compiled for. Any other needs another kernel.
    pub classes: Option<BTreeSet<u32>>,
    /// The classes of the objects and arrays that the kernel allocates here. All their fields are among `fields`.
    pub allocated: BTreeSet<u32>,
    /// An object need not have all of these. A static field is a field of its declaring `Class` object.
    pub fields: BTreeMap<u32, Access>,
    /// An object need not be an array of any of these. `I8` serves bytes and booleans.
    pub elements: BTreeMap<Element, Access>,
}

/// What a kernel does with one field, or with one type of element, of objects that existed before it ran.
///
/// A field that is written in one zone is touched in no other, bar [`Schema::apart`]. For arrays the launcher must see
/// to aliases.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    /// If not, a reference that is there need not be followed, and its entry may hold anything.
    pub is_read: bool,
    pub write_back: Option<WriteBack>,
    /// The zone of what it holds, if that is references.
    pub target: Option<ZoneId>,
}

/// How an entry that changed gets back to its object, which other threads may have changed too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteBack {
    /// A store, which is volatile if the field is.
    Store,
    /// The difference is added atomically.
    Add,
    /// The value is merged atomically.
    Min,
    Max,
    /// Items used what they found there, so the launch fails unless it is still there.
    CompareAndSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Supply {
    /// A column of raw bits: a `long[]` for a long or a double, and otherwise an `int[]`. Narrow values are extended as
    /// on the operand stack.
    Field(ZoneId, u32),
    /// An `int` column of zeros. A kernel sets the entry of each object whose volatile field it stores or exchanges.
    /// That store is written back even if it left the value that was copied, since another thread may have changed it.
    FieldMarks(ZoneId, u32),
    /// The same for the elements of atomic arrays, in an `int[]`. It starts with an entry for each old object: the
    /// index of the mark of its element 0. Null's is that of a spare mark, which serves all new arrays.
    ElementMarks(ZoneId, Element),
    /// An `int` column of classes. Null's entry is -1.
    Classes(ZoneId),
    /// An `int` column of identity hashes. A new object has none yet, and its entry is 0.
    Hashes(ZoneId),
    /// An `int` column of array lengths, with 0 for anything else.
    Lengths(ZoneId),
    /// An `int` column: the index of an array's element 0 in its backing array, or among the new elements.
    Starts(ZoneId),
    /// An `int` column: the handle of the primitive array that holds an array's elements, one after another. That is
    /// the array itself, or a copy that may hold others too. References are numbers in an `int[]` that holds those of
    /// no other zone. The entry is 0 for anything but an array of this element that existed before.
    Backing(ZoneId, Element),
    /// The array in which new arrays have their elements: one for each place in the budget of elements.
    NewElements(ZoneId, Element),
    /// An int: the number of the first new object. Columns reach past it by every place in the budget of objects.
    FirstNew(ZoneId),
    /// Ints: the two budgets, and `window / INTERLEAVED - 1`.
    ObjectBudget,
    ElementBudget,
    BlockMask,
}
