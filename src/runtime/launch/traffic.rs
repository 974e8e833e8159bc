//! The bytes that a launch copies, worked out without running it.

use std::collections::BTreeSet;

use crate::abi::heap::Supply;
use crate::device::Shape;
use crate::ir::Element;
use crate::runtime::code::Code;
use crate::runtime::marshal::Marshalled;

/// So many of a zone's arrays are looked at, to tell the copies that hold many from the rows that stay in place.
const SAMPLES: usize = 64;

fn bytes_of(shape: &Shape) -> u64 {
    shape.length as u64 * shape.element_bytes as u64
}

/// The most that a card would be sent and would send back, if no item deoptimises.
pub fn most_moved(marshalled: &Marshalled) -> u64 {
    let both_ways = |(handle, shape)| bytes_of(&shape) * (1 + u64::from(marshalled.is_written(handle)));
    marshalled.shapes().enumerate().filter(|(_, shape)| !shape.is_scratch).map(both_ways).sum()
}

/// What has been copied out of objects and short rows, on any device.
pub fn marshalled_bytes(code: &Code, marshalled: &Marshalled) -> u64 {
    let shapes: Vec<Shape> = marshalled.shapes().collect();
    let supplies = code.analyzed.schema.supplies.iter();
    let words: Vec<_> =
        supplies.map(|(&input, &supply)| (supply, marshalled.inputs[input as usize] as usize)).collect();
    let word = |wanted: Supply| words.iter().find(|(supply, _)| *supply == wanted).map(|&(_, word)| word);
    let entry = |column: usize, number: usize| {
        let column = marshalled.object(None, column as u64).ok()??;
        Some(column.int_at(number as i32).ok()? as u32 as usize)
    };
    let (mut bytes, mut copies) = (0, BTreeSet::new());
    for &(supply, handle) in &words {
        use Supply::*;
        let (Field(zone, _) | Classes(zone) | Hashes(zone) | Lengths(zone) | Starts(zone) | Backing(zone, _)) = supply
        else {
            continue;
        };
        // The entries of new objects are only room.
        let entries = word(FirstNew(zone)).unwrap_or(usize::MAX).min(shapes[handle].length as usize);
        bytes += (entries.saturating_sub(1) * shapes[handle].element_bytes) as u64;
        if let Backing(_, element) = supply {
            for number in (1..entries).step_by(entries.div_ceil(SAMPLES).max(1)) {
                let Some(backing) = entry(handle, number).filter(|&backing| backing < shapes.len()) else { continue };
                let length = word(Lengths(zone)).and_then(|lengths| entry(lengths, number));
                if element == Element::Ref || length.is_some_and(|length| length != shapes[backing].length as usize) {
                    copies.insert(backing);
                }
            }
        }
    }
    bytes + copies.iter().map(|&handle| bytes_of(&shapes[handle])).sum::<u64>()
}
