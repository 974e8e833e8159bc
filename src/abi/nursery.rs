//! The *nursery*: where a kernel that uses the heap in place puts its new objects, and logs the references that it
//! stores in old ones. They reach the heap only when their item has ended or deoptimised.
//!
//! Each worker has a nursery, and each running item a *share* of it. There are two *planes* of 64-bit words. One holds
//! new objects as the JVM would lay them out, so that a load need not ask whether its object is new. The other holds
//! their references, each at the shadow of a word of its object. Every word there is zero or a valid reference, so the
//! collector can be told of them without any knowledge of classes.
//!
//! An object's first int is the position of its class in [`Nursery::classes`]. A reference field's word is as far from
//! the object's reference, in words, as the field would be in references. So is an element's.

use std::collections::BTreeMap;

use super::Budget;
use crate::ir::{Element, HeapLayout};

/// The first word of a share.
pub mod share {
    /// Ints: the words in use, this one included, and the most that earlier items have used.
    pub const USED: i32 = 0;
    pub const REACH: i32 = 1;
    /// Its shadow: the latest entry of the item's log, or null.
    pub const LATEST: i32 = 0;
}

/// An entry of an item's log.
pub mod entry {
    pub const WORDS: i32 = 3;
    /// An int: an element's index, or the complement of a field's offset.
    pub const KEY: i32 = 0;
    /// Shadows.
    pub const EARLIER: i32 = 0;
    pub const HOLDER: i32 = 1;
    pub const VALUE: i32 = 2;
}

/// An array takes these, and at most a word for each element.
pub const HEADER_WORDS: i32 = 2;

/// How many words from an object's start the shadow of its reference field at this offset is.
pub fn shadow_distance(layout: HeapLayout, offset: i32) -> i32 {
    HEADER_WORDS + layout.shadow_index(offset)
}

/// What a kernel puts in the nursery.
#[derive(Clone, Debug, Default)]
pub struct Nursery {
    /// The offset and the type of each field, for each class that is allocated. An array's class has none.
    pub classes: BTreeMap<u32, Vec<(i32, Element)>>,
    /// The most that one unit of the budget of objects takes. An entry of the log is such a unit.
    pub object_words: usize,
    pub object_references: usize,
    pub has_arrays: bool,
    /// Whether references may be anywhere among an item's elements.
    pub has_dense_references: bool,
    /// Whether no new object or array holds a reference.
    pub has_only_leaves: bool,
    pub logs: bool,
    /// Whether a load may search the log.
    pub searches: bool,
    /// The inputs that hold the two budgets.
    pub budget_inputs: [u32; 2],
}

impl Nursery {
    pub fn budget(&self, inputs: &[u64]) -> Budget {
        let [objects, elements] = self.budget_inputs.map(|input| inputs[input as usize] as i32);
        Budget { objects, elements }
    }

    pub fn share_words(&self, budget: Budget) -> usize {
        1 + budget.objects as usize * self.object_words + if self.has_arrays { budget.elements as usize } else { 0 }
    }

    /// The most references to old objects that a share can hold.
    pub fn share_references(&self, budget: Budget) -> usize {
        match self.logs && !self.has_dense_references {
            true => budget.objects as usize * self.object_references,
            false => self.share_words(budget),
        }
    }
}

/// What a slice leaves to Java: stores, and copies of the shares whose objects are not on the heap yet.
///
/// Here null is 0, the object that starts at a position is `2 * position + 1`, and a root is `2 * index + 2`.
#[derive(Default)]
pub struct Survivors {
    pub words: Vec<u64>,
    pub shadows: Vec<u32>,
    /// The holder, the [key](entry::KEY) and the value of each store. Those of one item are in order.
    pub stores: Vec<[u32; 3]>,
    /// References to old objects.
    pub roots: Vec<usize>,
}
