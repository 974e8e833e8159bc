//! The launch function's buffer: the receiver and the parameters, each aligned to its own size, padded to a whole
//! word, and then a word for the result's address if there is a result.

use std::fmt;

use crate::bytecode::Kind;
use crate::jvm::Object;

pub const WORD: usize = size_of::<u64>();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultType {
    Void,
    Primitive { bytes: usize },
    Reference,
}

pub struct Layout {
    pub slots: Vec<Slot>,
    pub bytes: usize,
    pub result: ResultType,
}

#[derive(Clone, Copy)]
pub struct Slot {
    pub kind: Kind,
    pub offset: usize,
}

/// What a caller of the launch function passed.
pub struct Arguments<'a, 'e> {
    pub bytes: &'a [u8],
    /// By offset, in order. They are aligned, inside the buffer, and clear of the result's word.
    pub references: Vec<(usize, Option<Object<'e>>)>,
    pub result: ResultType,
}

impl ResultType {
    pub fn decode(encoded: i32) -> Option<ResultType> {
        match encoded {
            ..0 => Some(ResultType::Reference),
            0 => Some(ResultType::Void),
            1 | 2 | 4 | 8 => Some(ResultType::Primitive { bytes: encoded as usize }),
            _ => None,
        }
    }

    pub fn encode(self) -> i32 {
        match self {
            ResultType::Void => 0,
            ResultType::Primitive { bytes } => bytes as i32,
            ResultType::Reference => -(WORD as i32),
        }
    }

    /// What it takes of the buffer's end.
    pub fn slot_bytes(self) -> usize {
        if self == ResultType::Void { 0 } else { WORD }
    }
}

impl fmt::Display for ResultType {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            ResultType::Void => write!(out, "no result"),
            ResultType::Primitive { bytes } => write!(out, "a result of {bytes} bytes"),
            ResultType::Reference => write!(out, "a reference as its result"),
        }
    }
}

impl Layout {
    pub fn new(kinds: impl IntoIterator<Item = Kind>, result: Option<Kind>) -> Layout {
        let mut end = 0usize;
        let place = |kind| {
            let slot = Slot { kind, offset: end.next_multiple_of(size_of_slot(kind)) };
            end = slot.offset + size_of_slot(kind);
            slot
        };
        let slots = kinds.into_iter().map(place).collect();
        let result = match result {
            None => ResultType::Void,
            Some(Kind::Reference) => ResultType::Reference,
            Some(kind) => ResultType::Primitive { bytes: kind.bytes() },
        };
        Layout { slots, bytes: end.next_multiple_of(WORD) + result.slot_bytes(), result }
    }

    pub fn reference_offsets(&self) -> impl Iterator<Item = usize> {
        self.slots.iter().filter(|slot| slot.kind == Kind::Reference).map(|slot| slot.offset)
    }
}

/// Hosts are little-endian, so a value's bytes are the first of its word.
impl Slot {
    pub fn read(self, buffer: &[u8]) -> u64 {
        let (mut word, size) = ([0; WORD], size_of_slot(self.kind));
        word[..size].copy_from_slice(&buffer[self.offset..][..size]);
        u64::from_le_bytes(word)
    }

    pub fn write(self, buffer: &mut [u8], bits: u64) {
        let size = size_of_slot(self.kind);
        buffer[self.offset..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
    }
}

fn size_of_slot(kind: Kind) -> usize {
    if kind == Kind::Reference { WORD } else { kind.bytes() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Kind::*;

    fn offsets_and_size(kinds: &[Kind], result: Option<Kind>) -> (Vec<usize>, usize) {
        let layout = Layout::new(kinds.iter().copied(), result);
        (layout.slots.iter().map(|slot| slot.offset).collect(), layout.bytes)
    }

    #[test]
    fn each_value_is_aligned_to_its_size_and_the_result_comes_last() {
        assert_eq!(offsets_and_size(&[Int, Short, Reference, Long], Some(Int)), (vec![0, 4, 8, 16], 32));
        assert_eq!(offsets_and_size(&[Boolean, Byte, Char, Byte, Float], None), (vec![0, 1, 2, 4, 8], 16));
        assert_eq!(offsets_and_size(&[], Some(Byte)), (vec![], 8));
        assert_eq!(offsets_and_size(&[], None), (vec![], 0));
    }
}
