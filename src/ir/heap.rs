//! The Java heap, as a CPU kernel sees it when it uses objects in place. Each comment lists the operands in order.
//!
//! A reference is then a `Ptr` to [`BIAS`] bytes past the start of its object, and null points into a page of zeros. In
//! every lane, live or not, a reference is null or has the type that the verifier gives it. So no load can fault, and
//! the collector can be told of every pointer that a kernel holds.

use super::Element;

/// With this bias a reference and a pointer to its array's first element are at most 4 bytes apart, and both lead back
/// to the object.
pub const BIAS: i32 = 16;
/// The length of an access that needs no clamp, such as a field's. Its index may be negative.
pub const UNCHECKED: i32 = -1;
pub const UNLOCKED: i64 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HeapOp {
    /// `handle`: the reference to an input.
    Address,
    /// `array, length`: a pointer so many bytes on from the reference, or null if there are no elements.
    Elements(i32),
    /// `reference`: the same in the lanes that run this, and null in the others. It follows a test of a class, and so
    /// never moves. Those that promise the same type have the same number.
    Narrow(u32),
    /// `bits`, an int or a long as the heap holds them: the reference. It never moves, since the collector is not told
    /// of the bits.
    Decode,
    /// `item`: where its share of the nursery starts; see `abi::nursery`.
    Share,
    /// `pointer`: its shadow in the nursery's plane of references, or null if it points elsewhere.
    Shadow,
}

/// How the running JVM lays out objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HeapLayout {
    /// The address that stands for null.
    pub null: u64,
    /// Whether the heap holds a reference in 32 bits, as `(address - base) >> shift`.
    pub is_compressed: bool,
    pub base: u64,
    pub shift: u32,
    pub has_compact_headers: bool,
    /// Where an object's first word has its 31 bits of identity hash, while its lowest three bits are [`UNLOCKED`].
    pub hash_shift: u32,
}

/// Offsets are in bytes from the start of an object.
impl HeapLayout {
    /// How a field or an array holds a reference.
    pub fn reference(self) -> Element {
        if self.is_compressed { Element::CompressedOop } else { Element::Oop }
    }

    /// The offset of the int that tells an object's class, and how many of its low bits mean something else.
    pub fn class_word(self) -> (i32, u32) {
        if self.has_compact_headers { (4, 10) } else { (8, 0) }
    }

    pub fn length_offset(self) -> i32 {
        self.class_word().0 + 4
    }

    /// The word, from a new object's reference on, whose shadow holds the reference field at this offset.
    pub fn shadow_index(self, offset: i32) -> i32 {
        (offset - BIAS) / self.reference().bytes() as i32
    }

    pub fn elements_offset(self, element_bytes: u32) -> i32 {
        ((self.length_offset() + 4) as u32).next_multiple_of(element_bytes) as i32
    }
}
