//! The one place where generated code and its launcher agree.
//!
//! A reference is a handle: an index into two tables. Handle 0 is null. Data is aligned to 4 bytes and padded to a
//! multiple of 4. The data pointer of a handle without elements leads to 8 zero bytes.

pub mod cpu;
pub mod formulas;
pub mod gpu;
pub mod heap;

use std::ops::Range;

use crate::ir::Polynomial;

/// The name of every kernel's function. No name of the user's reaches emitted code.
pub const ENTRY: &str = "kernel";

/// A kernel that folds combines the values of this many items, from each multiple of it on.
pub const FOLD: i32 = 256;

/// Where one value of a deopt's frames is to be found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Constant(u64),
    Input(u32),
    /// Among the record's values. On the CPU a uniform one is saved for lane 0 alone.
    Saved {
        index: usize,
        bytes: usize,
        is_uniform: bool,
    },
}

/// An int in a form that the launcher can work out. It has the very value that the kernel computes.
pub type Offset = Polynomial<Factor>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Factor {
    /// The item's index.
    Item,
    /// An input that is an int.
    Input(u32),
    /// The length of an input that is an array, and 0 if it is null.
    Length(u32),
}

/// An item that left the device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeoptRecord {
    pub item: i32,
    /// `None` if it failed a check before any effect.
    pub site: Option<usize>,
    /// The bits of each live slot of its frames.
    pub state: Vec<u64>,
}

/// What a handle stands for while a slice runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Buffer {
    /// Of the elements in the host's memory, or 0 if the kernel touches none.
    pub address: usize,
    pub length: i32,
    pub element_bytes: usize,
    pub is_written: bool,
}

impl Buffer {
    /// The addresses that the elements take, if the kernel touches any.
    pub fn elements(&self) -> Range<usize> {
        self.address..self.address + self.length as usize * self.element_bytes
    }
}

/// Items that have not been started.
pub type Items = Range<i32>;
