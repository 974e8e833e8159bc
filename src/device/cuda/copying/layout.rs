//! Where each array lies in the arena, and which of its bytes must travel.
//!
//! The sections come in the order of [`Section`], and then the exit areas. So what a small launch uploads lies
//! together, and so does what it downloads.

use std::ops::Range;

use super::batch::{GAP_BYTES, Piece, WHOLE_BYTES};
use crate::abi::gpu::{Interface, Parameter, Stride, Transfer};
use crate::abi::{Items, Offset};
use crate::device::Shape;

/// A warp's accesses to an array of this size or more start on a line of the card's cache.
const LINE_BYTES: usize = 128;
const WORD: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Section {
    /// Uploaded chunk by chunk, which cannot overwrite what an earlier chunk stored.
    Streamed,
    /// No elements are touched. The tables come here.
    Absent,
    Read,
    ReadAndWritten,
    /// Only written, with marks, and cleared as a whole.
    Marked,
    Exact,
}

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
    /// All of a small array's elements, and then its marks.
    Marked(usize),
    /// Some of a large array's marks.
    Marks,
    /// Elements among which are those that the latest [`Sink::Marks`] name.
    Dirty(usize),
    /// The count of the step's exit area.
    Exits,
}

pub struct Placed {
    /// Of its first element, or of 8 zero bytes.
    pub offset: usize,
    pub length: usize,
    pub element_bytes: usize,
    /// Of all the inputs and rows that are this array.
    pub transfer: Transfer,
    section: Section,
    /// The elements that have been uploaded, in order, if it is streamed.
    resident: Vec<Range<usize>>,
}

pub struct Layout {
    /// By handle.
    pub arrays: Vec<Placed>,
    /// 8 zero bytes, then the data table and the length table if the kernel has them. Empty if it needs none of it.
    pub tables: Range<usize>,
    has_tables: bool,
    marked: Range<usize>,
    pub end: usize,
}

/// The elements that some items can reach.
fn clamp(stride: Stride, items: &Items, length: usize) -> Range<usize> {
    let (low, high) = stride.span(items);
    if wraps(stride, items) {
        0..length
    } else {
        (low.max(0) as usize).min(length)..((high + 1).max(0) as usize).min(length)
    }
}

fn wraps(stride: Stride, items: &Items) -> bool {
    let (low, high) = stride.span(items);
    i32::try_from(low).is_err() || i32::try_from(high).is_err()
}

/// Sorts ranges, joins those that touch, and drops the empty.
fn join(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        last.end = if touches { last.end.max(next.end) } else { last.end };
        touches
    });
    ranges
}

impl Placed {
    pub fn bytes(&self, elements: Range<usize>) -> Range<usize> {
        self.offset + elements.start * self.element_bytes..self.offset + elements.end * self.element_bytes
    }

    pub fn elements(&self, bytes: &Range<usize>) -> Range<usize> {
        (bytes.start - self.offset) / self.element_bytes..(bytes.end - self.offset) / self.element_bytes
    }

    /// The bytes of the marks, which are none if it has none.
    pub fn marks(&self) -> Range<usize> {
        let start = self.bytes(0..self.length).end;
        start..start + if self.transfer.has_marks && self.section != Section::Absent { self.length } else { 0 }
    }

    /// Whether the marks come back first, so that elements that are not near a marked one need not.
    pub fn has_many_marks(&self) -> bool {
        !self.marks().is_empty() && self.marks().end - self.offset > WHOLE_BYTES
    }

    fn spans(&self, strides: &[Stride], items: &Items) -> Vec<Range<usize>> {
        join(strides.iter().map(|&stride| clamp(stride, items, self.length)).collect())
    }

    fn choose_section(&self, items: &Items, may_stream: bool) -> Section {
        let Transfer { strided_reads, reads_anywhere, exact_writes, has_marks } = &self.transfer;
        let (is_read, is_written) =
            (*reads_anywhere || !strided_reads.is_empty(), *has_marks || !exact_writes.is_empty());
        let can_stream = may_stream && !reads_anywhere && (!is_written || self.has_private_windows(items));
        match (is_read, is_written) {
            _ if self.length * self.element_bytes == 0 => Section::Absent,
            (false, false) => Section::Absent,
            (true, _) if can_stream => Section::Streamed,
            (true, false) => Section::Read,
            (true, true) => Section::ReadAndWritten,
            (false, true) if *has_marks => Section::Marked,
            (false, true) => Section::Exact,
        }
    }

    /// Whether each item keeps to a stretch of elements that no other item's overlaps.
    fn has_private_windows(&self, items: &Items) -> bool {
        let strides = || self.transfer.strided_reads.iter().chain(&self.transfer.exact_writes);
        let is_near = |one: &Stride, other: &Stride| {
            one.step == other.step && one.offset.abs_diff(other.offset) < one.step.unsigned_abs()
        };
        !self.transfer.has_marks
            && strides().all(|one| !wraps(*one, items) && strides().all(|other| is_near(one, other)))
    }

    /// The parts of the items' reads that have not been uploaded, which from now on count as uploaded.
    fn claim(&mut self, items: &Items) -> Vec<Range<usize>> {
        let (wanted, mut missing) = (self.spans(&self.transfer.strided_reads, items), Vec::new());
        for span in &wanted {
            let mut next = span.start;
            for resident in self.resident.iter().filter(|resident| resident.start < span.end) {
                missing.push(next..resident.start);
                next = next.max(resident.end);
            }
            missing.push(next..span.end);
        }
        self.resident = join([std::mem::take(&mut self.resident), wanted].concat());
        join(missing)
    }
}

impl Layout {
    /// `items` covers all that are pending. An array is streamed only if `may_stream`.
    pub fn new(interface: &Interface, inputs: &[u64], shapes: &[Shape], items: &Items, may_stream: bool) -> Layout {
        let place = |shape: &Shape| Placed {
            offset: 0,
            length: shape.length as usize,
            element_bytes: shape.element_bytes,
            transfer: Transfer {
                reads_anywhere: shape.is_read_as_row,
                has_marks: shape.is_written_as_row,
                ..Transfer::default()
            },
            section: Section::Absent,
            resident: Vec::new(),
        };
        let mut arrays: Vec<Placed> = shapes.iter().map(place).collect();
        let fix = |stride: &Stride<Offset>| stride.fix(inputs, |handle| shapes[handle].length);
        for (&input, more) in &interface.transfers {
            let transfer = &mut arrays[inputs[input as usize] as usize].transfer;
            transfer.strided_reads.extend(more.strided_reads.iter().map(fix));
            transfer.exact_writes.extend(more.exact_writes.iter().map(fix));
            transfer.reads_anywhere |= more.reads_anywhere;
            transfer.has_marks |= more.has_marks;
        }
        arrays.iter_mut().for_each(|array| array.section = array.choose_section(items, may_stream));

        let is_table = |parameter: &Parameter| matches!(parameter, Parameter::DataTable | Parameter::LengthTable);
        let is_absent = |parameter: &Parameter| match *parameter {
            Parameter::Data(input) => arrays[inputs[input as usize] as usize].section == Section::Absent,
            _ => false,
        };
        let has_tables = interface.parameters.iter().any(is_table);
        let table_bytes = match has_tables {
            true => WORD + arrays.len() * (size_of::<u64>() + size_of::<i32>()),
            false => WORD * usize::from(interface.parameters.iter().any(is_absent)),
        };

        let mut layout = Layout { arrays, tables: 0..0, has_tables, marked: 0..0, end: 0 };
        layout.place(Section::Streamed);
        layout.tables = layout.end..layout.end + table_bytes;
        layout.place(Section::Absent);
        layout.end = layout.tables.end.next_multiple_of(WORD);
        layout.place(Section::Read);
        layout.place(Section::ReadAndWritten);
        layout.marked = layout.place(Section::Marked);
        layout.place(Section::Exact);
        layout
    }

    fn place(&mut self, section: Section) -> Range<usize> {
        let start = self.end;
        for array in self.arrays.iter_mut().filter(|array| array.section == section) {
            array.offset = self.end;
            if section != Section::Absent {
                let is_long = array.length * array.element_bytes >= LINE_BYTES;
                array.offset = self.end.next_multiple_of(if is_long { LINE_BYTES } else { WORD });
                self.end = array.marks().end.next_multiple_of(WORD);
            }
        }
        start..self.end
    }

    pub fn data_table(&self) -> usize {
        self.tables.start + WORD
    }

    pub fn length_table(&self) -> usize {
        self.data_table() + self.arrays.len() * size_of::<u64>()
    }

    /// The contents of [`Layout::tables`], for an arena at this address.
    pub fn write_tables(&self, arena: u64) -> Vec<u8> {
        let arrays = if self.has_tables { &self.arrays[..] } else { &[] };
        let data = arrays.iter().flat_map(|array| (arena + array.offset as u64).to_le_bytes());
        let lengths = arrays.iter().flat_map(|array| (array.length as i32).to_le_bytes());
        [0; WORD].into_iter().chain(data).chain(lengths).collect()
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
                    true => pieces.push(piece(0..array.length)),
                    false => pieces.extend(array.spans(&array.transfer.strided_reads, items).into_iter().map(piece)),
                }
                pieces.push(Piece { bytes: array.marks(), what: Source::Zeros });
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

    /// The arrays that have marks, but not many.
    pub fn marked_downloads(&self) -> impl Iterator<Item = Piece<Sink>> {
        let small =
            self.arrays.iter().enumerate().filter(|(_, array)| !array.marks().is_empty() && !array.has_many_marks());
        small.map(|(handle, array)| Piece { bytes: array.offset..array.marks().end, what: Sink::Marked(handle) })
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
    use super::*;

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
        Layout::new(&interface, &[1, 1], &shapes, &(0..100), true)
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
