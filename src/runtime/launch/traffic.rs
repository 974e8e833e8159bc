//! The bytes that a launch copies, worked out without running it.

use std::collections::{BTreeMap, BTreeSet};

use crate::abi::gpu::{Interface, Stride};
use crate::abi::heap::Supply;
use crate::abi::{Items, Offset};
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

/// What a card would be sent for these items, and the most that it would send back if none deoptimises.
pub fn card_bytes(interface: &Interface, marshalled: &Marshalled, items: &Items) -> [u64; 2] {
    let shapes: Vec<Shape> = marshalled.shapes().collect();
    let all = |handle: usize| (0, i64::from(shapes[handle].length));
    let span = |stride: &Stride<Offset>| {
        let (low, high) = stride.fix(&marshalled.inputs, |handle| shapes[handle].length).span(items);
        (low, high + 1)
    };
    // For each direction and handle, the elements from the first that is copied to the last.
    let mut hulls: [BTreeMap<usize, (i64, i64)>; 2] = Default::default();
    let mut add = |direction: usize, handle: usize, (start, end): (i64, i64)| {
        let hull = hulls[direction].entry(handle).or_insert((start, end));
        *hull = (hull.0.min(start), hull.1.max(end));
    };
    for (&input, transfer) in &interface.transfers {
        let handle = marshalled.inputs[input as usize] as usize;
        let reads = transfer.strided_reads.iter().map(span).chain(transfer.reads_anywhere.then(|| all(handle)));
        reads.for_each(|elements| add(0, handle, elements));
        let writes = transfer.exact_writes.iter().map(span).chain(transfer.has_marks.then(|| all(handle)));
        writes.for_each(|elements| add(1, handle, elements));
    }
    for (handle, shape) in shapes.iter().enumerate() {
        let directions = [shape.is_read_as_row, shape.is_written_as_row].into_iter().enumerate();
        directions.filter(|&(_, is_used)| is_used).for_each(|(direction, _)| add(direction, handle, all(handle)));
    }
    let bytes = |(handle, (start, end)): (usize, (i64, i64))| {
        (end.min(all(handle).1) - start.max(0)).max(0) as u64 * shapes[handle].element_bytes as u64
    };
    hulls.map(|hulls| hulls.into_iter().filter(|(handle, _)| !shapes[*handle].is_scratch).map(bytes).sum())
}
