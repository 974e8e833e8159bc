//! The key of a specialised variant: what a launcher can see of a launch, and a kernel may then assume.

use std::collections::{BTreeMap, BTreeSet};

/// The default is to know nothing. Keys are the numbers of inputs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Specialization {
    /// The values of int and long inputs.
    pub values: BTreeMap<u32, i64>,
    pub lengths: BTreeMap<u32, i32>,
    /// The arrays whose elements the kernel reaches in no other way than through that one input.
    pub alone: BTreeSet<u32>,
    /// No item is higher than this.
    pub last_item: Option<i32>,
}

impl Specialization {
    /// Drops what does not hold in another launch too.
    pub fn keep_common(&mut self, other: &Specialization) {
        self.values.retain(|input, value| other.values.get(input) == Some(value));
        self.lengths.retain(|input, length| other.lengths.get(input) == Some(length));
        self.alone.retain(|input| other.alone.contains(input));
        self.last_item = self.last_item.filter(|&last| other.last_item == Some(last));
    }
}
