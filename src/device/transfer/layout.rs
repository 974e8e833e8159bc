//! Where each array lies in the workspace, and which of its bytes must travel.
//!
//! The sections come in the order of [`Section`], and then the deopt areas. So what a small launch uploads lies
//! together, and so does what it downloads.

use std::ops::Range;

use super::Address;
use super::batch::{GAP_BYTES, Piece, WHOLE_BYTES};
use super::placed::{Placed, Section};
use crate::abi::gpu::{Interface, Stride};
use crate::abi::{Items, Parameter};
use crate::device::grids::{self, WORD};

/// A warp's accesses to an array of this size or more start on a line of the card's cache.
pub const LINE_BYTES: usize = crate::abi::gpu::ALIGNED_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Elements(usize),
    Tables,
    Zeros,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sink {
    /// Elements among which are the exact writes of these items.
    Exact(usize, Items),
    /// All of a small array's elements, and then its dirty map.
    Marked(usize),
    /// Some of a large array's dirty map, in one piece.
    DirtyMap,
    /// Elements among which are those that the latest [`Sink::DirtyMap`] name.
    Dirty(usize),
    /// Elements among which are those of [`Placed::stores`].
    Stored(usize),
    /// The count of the step's deopt area.
    Deopts,
}

#[derive(Default)]
pub struct Layout {
    /// What offsets count from. It is 0 for arrays that lie apart.
    pub workspace: Address,
    /// By handle.
    pub arrays: Vec<Placed>,
    /// 8 zero bytes, then the data table and the length table if the kernel has them. Empty if it needs none of it.
    pub tables: Range<usize>,
    /// Where the kernel finds them, if not in the workspace.
    pub tables_apart: Option<Address>,
    has_tables: bool,
    marked: Range<usize>,
    pub end: usize,
}

impl Layout {
    /// `items` covers all that are pending. An array is streamed only if `may_stream`. Without `holds_tables`, the
    /// caller finds a place for them.
    pub fn new(
        interface: &Interface,
        inputs: &[u64],
        mut arrays: Vec<Placed>,
        items: &Items,
        may_stream: bool,
        holds_tables: bool,
    ) -> Layout {
        arrays.iter_mut().for_each(|array| array.section = array.choose_section(items, may_stream));

        let is_table = |parameter: &Parameter| matches!(parameter, Parameter::DataTable | Parameter::LengthTable);
        let is_absent = |parameter: &Parameter| match *parameter {
            Parameter::Data(input) => {
                let array = &arrays[inputs[input as usize] as usize];
                array.section == Section::Absent && array.device_copy.is_none()
            }
            _ => false,
        };
        let has_tables = interface.parameters.iter().any(is_table);
        let shared_bytes = match has_tables {
            true if !holds_tables => 0,
            true => grids::bytes_of_tables(arrays.len()),
            false => WORD * usize::from(interface.parameters.iter().any(is_absent)),
        };

        let mut layout = Layout { arrays, has_tables, ..Layout::default() };
        layout.place(Section::Streamed);
        layout.tables = layout.end..layout.end + shared_bytes;
        layout.place(Section::Absent);
        layout.end = layout.tables.end.next_multiple_of(WORD);
        layout.place(Section::Read);
        layout.place(Section::ReadAndWritten);
        layout.marked = layout.place(Section::Marked);
        layout.place(Section::Exact);
        layout
    }

    /// Of arrays that are in no workspace, and whose offsets are therefore addresses.
    pub fn apart(arrays: Vec<Placed>) -> Layout {
        Layout { arrays, ..Layout::default() }
    }

    /// From where an upload, and a download, may take in the gaps between its pieces. Gaps among streamed arrays may
    /// hold what other steps upload or store.
    pub fn first_gaps(&self) -> [usize; 2] {
        if self.workspace == 0 { [usize::MAX; 2] } else { [self.tables.start + 1, 0] }
    }

    fn place(&mut self, section: Section) -> Range<usize> {
        let start = self.end;
        for array in self.arrays.iter_mut().filter(|array| array.section == section) {
            array.offset = self.end;
            if section != Section::Absent {
                let is_long = array.length * array.element_bytes >= LINE_BYTES;
                array.offset = self.end.next_multiple_of(if is_long { LINE_BYTES } else { WORD });
                self.end = array.dirty_map().end.next_multiple_of(WORD);
            }
        }
        start..self.end
    }

    /// A handle's entries in the tables.
    pub fn entries(&self, handle: usize) -> (Address, i32) {
        let array = &self.arrays[handle];
        (array.address(self.workspace), array.length as i32)
    }

    /// The contents of [`Layout::tables`].
    pub fn write_tables(&self) -> Vec<u8> {
        grids::tables((0..if self.has_tables { self.arrays.len() } else { 0 }).map(|handle| self.entries(handle)))
    }

    /// Whether a kernel can work on the workspace where the host has it, for less than the calls that would copy it
    /// cost. Each of its accesses then crosses the bus.
    pub fn suits_the_bus(&self, interface: &Interface) -> bool {
        let suits = |array: &Placed| array.is_contiguous() && !(interface.has_loops && array.is_read());
        self.end <= WHOLE_BYTES && !interface.can_deoptimize() && !self.has_tables && self.arrays.iter().all(suits)
    }

    /// About how many bytes an item adds to its chunk's upload or to its download, whichever is more.
    pub fn streamed_bytes_per_item(&self) -> usize {
        let bytes = |array: &Placed, strides: &[Stride]| {
            strides.iter().map(|stride| stride.step.unsigned_abs() as usize).max().unwrap_or(0) * array.element_bytes
        };
        let streamed = self.arrays.iter().filter(|array| array.section == Section::Streamed);
        let up: usize = streamed.map(|array| bytes(array, &array.transfer.strided_reads)).sum();
        up.max(self.arrays.iter().map(|array| bytes(array, &array.transfer.exact_writes)).sum())
    }

    /// What must be on the card before any of these items runs.
    pub fn first_uploads(&self, items: &Items) -> Vec<Piece<Source>> {
        let mut pieces = vec![Piece { bytes: self.tables.clone(), what: Source::Tables }];
        for (handle, array) in self.arrays.iter().enumerate() {
            if matches!(array.section, Section::Read | Section::ReadAndWritten) {
                let piece = |elements| Piece { bytes: array.bytes(elements), what: Source::Elements(handle) };
                match array.transfer.reads_anywhere {
                    true => pieces.push(piece(0..if array.is_scratch { 1 } else { array.length })),
                    false => pieces.extend(array.spans(&array.transfer.strided_reads, items).into_iter().map(piece)),
                }
                pieces.push(Piece { bytes: array.dirty_map(), what: Source::Zeros });
            }
        }
        pieces.push(Piece { bytes: self.marked.clone(), what: Source::Zeros });
        pieces.retain(|piece| !piece.bytes.is_empty());
        pieces
    }

    /// What a chunk needs besides.
    pub fn uploads(&mut self, items: &Items, pieces: &mut Vec<Piece<Source>>) {
        let arrays = self.arrays.iter_mut().enumerate();
        for (handle, array) in arrays.filter(|(_, array)| array.section == Section::Streamed) {
            let missing = array.claim(items).into_iter();
            pieces.extend(missing.map(|span| Piece { bytes: array.bytes(span), what: Source::Elements(handle) }));
        }
    }

    pub fn exact_downloads(&self, items: &Items) -> impl Iterator<Item = Piece<Sink>> {
        self.arrays.iter().enumerate().flat_map(move |(handle, array)| {
            let spans = array.spans(&array.transfer.exact_writes, items).into_iter();
            spans.map(move |span| Piece { bytes: array.bytes(span), what: Sink::Exact(handle, items.clone()) })
        })
    }

    /// The arrays that have a small dirty map.
    pub fn marked_downloads(&self) -> impl Iterator<Item = Piece<Sink>> {
        let is_small = |array: &Placed| !array.dirty_map().is_empty() && !array.has_large_dirty_map();
        let small = self.arrays.iter().enumerate().filter(move |(_, array)| is_small(array));
        small.map(|(handle, array)| Piece { bytes: array.offset..array.dirty_map().end, what: Sink::Marked(handle) })
    }
}

impl Piece<Source> {
    /// Whether the card should write these zeros itself. They are then too many to lie in a gap of any copy.
    pub fn is_worth_clearing(&self) -> bool {
        self.what == Source::Zeros && self.bytes.len() > GAP_BYTES
    }
}

#[cfg(test)]
mod tests {
    use super::super::placed;
    use super::*;
    use crate::abi::Offset;
    use crate::abi::gpu::Transfer;
    use crate::device::Shape;

    fn strides(pairs: &[(i32, i32)]) -> Vec<Stride<Offset>> {
        pairs.iter().map(|&(step, offset)| Stride { step, offset: offset.into() }).collect()
    }

    /// One array of 1,000 bytes, read as one input and written as another.
    fn layout(reads: &[(i32, i32)], writes: &[(i32, i32)]) -> Layout {
        let transfers = [
            (0, Transfer { strided_reads: strides(reads), ..Transfer::default() }),
            (1, Transfer { exact_writes: strides(writes), ..Transfer::default() }),
        ];
        let interface = Interface { transfers: transfers.into(), ..Interface::default() };
        let shapes = [Shape::default(), Shape { length: 1000, element_bytes: 1, ..Shape::default() }];
        Layout::new(&interface, &[1, 1], placed::describe(&interface, &[1, 1], &shapes), &(0..100), true, true)
    }

    fn uploads(layout: &mut Layout, items: Items) -> Vec<(usize, usize)> {
        let mut pieces = Vec::new();
        layout.uploads(&items, &mut pieces);
        pieces.into_iter().map(|piece| (piece.bytes.start, piece.bytes.end)).collect()
    }

    #[test]
    fn each_element_that_is_read_is_uploaded_once() {
        let layout = &mut layout(&[(1, -1), (1, 1), (0, 15), (-1, 1004)], &[]);
        assert_eq!(uploads(layout, 0..10), [(0, 11), (15, 16), (995, 1000)]);
        assert_eq!(uploads(layout, 10..20), [(11, 15), (16, 21), (985, 995)]);
    }

    #[test]
    fn a_cropped_array_keeps_its_alignment_and_one_that_may_be_overrun_stays_whole() {
        let mut array = layout(&[(1, 0), (1, 2)], &[]).arrays.remove(1);
        array.crop(&(300..400));
        assert_eq!((array.bytes(300..402), array.elements(&(44..146))), (44..146, 300..402));
        assert_eq!((array.address(4096), array.dirty_map().end), (4096 - 256, 146));
        array.crop(&(900..999));
        assert_eq!((array.address(4096), array.dirty_map().end), (4096, 1000));
    }

    #[test]
    fn an_index_that_wraps_may_land_anywhere() {
        assert_eq!(uploads(&mut layout(&[(i32::MAX, 0)], &[]), 0..10), [(0, 1000)]);
    }

    #[test]
    fn a_written_array_is_streamed_only_if_no_chunk_reads_around_the_stores_of_another() {
        let section = |reads, writes| layout(reads, writes).arrays[1].section;
        assert_eq!(section(&[(2, 0), (2, 1)], &[(2, 1)]), Section::Streamed);
        assert_eq!(section(&[(2, 0)], &[(2, 101)]), Section::ReadAndWritten);
        assert_eq!(section(&[(2, 0)], &[(4, 1)]), Section::ReadAndWritten);
    }
}
