//! The one place where generated code and its launcher agree.
//!
//! A reference is a handle: an index into two tables. Handle 0 is null. Data is aligned to 4 bytes and padded to a
//! multiple of 4. The data pointer of a handle without elements leads to 8 zero bytes.

pub mod cpu;
pub mod formulas;
pub mod gpu;
pub mod heap;
pub mod nursery;
mod parameter;

use std::ops::Range;

pub use parameter::Parameter;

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

impl Location {
    /// `saved` is given a value's index and the bytes from one lane's to the next, and returns it in a word's low bits.
    fn read(self, inputs: &[u64], saved: impl Fn(usize, usize) -> u64) -> u64 {
        match self {
            Location::Constant(bits) => bits,
            Location::Input(input) => inputs[input as usize],
            Location::Saved { index, bytes, is_uniform } => {
                saved(index, if is_uniform { 0 } else { bytes }) & u64::MAX >> (64 - bytes * 8)
            }
        }
    }
}

/// An int that the launcher can work out from inputs and their lengths. It has the very value that the kernel computes.
pub type Offset = Polynomial<Parameter>;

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

/// What one item may allocate. An array takes one object, and its elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Budget {
    pub objects: i32,
    pub elements: i32,
}

impl Budget {
    /// The larger amount of each resource.
    pub fn max(self, other: Budget) -> Budget {
        Budget { objects: self.objects.max(other.objects), elements: self.elements.max(other.elements) }
    }
}
