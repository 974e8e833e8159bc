//! One array on the card: what a kernel does with it, and so which of its elements must travel.

use std::ops::Range;

use rangemap::RangeSet;

use super::Address;
use super::batch::WHOLE_BYTES;
use super::stores::Stores;
use crate::abi::gpu::{ALIGNED_BYTES, Interface, Stride, Transfer};
use crate::abi::{Items, Offset};
use crate::device::Shape;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Section {
    /// Uploaded chunk by chunk, which cannot overwrite what an earlier chunk stored.
    Streamed,
    /// No elements are touched, or they are in a device copy. The tables come here.
    #[default]
    Absent,
    Read,
    ReadAndWritten,
    /// Only written, with a dirty map, and cleared as a whole.
    Marked,
    Exact,
}

#[derive(Default)]
pub struct Placed {
    /// Of the first element of its extent, or of 8 zero bytes.
    pub offset: usize,
    /// The elements that have room on the GPU. They are all, unless it has been cropped.
    extent: Range<usize>,
    pub length: usize,
    pub element_bytes: usize,
    /// See [`Shape::is_scratch`].
    pub is_scratch: bool,
    /// Of all the inputs and rows that are this array.
    pub transfer: Transfer,
    /// What earlier launches wrote to a device copy without a dirty map, and must come back too.
    pub stores: Stores,
    /// Where its elements are, if they are not in the workspace.
    pub device_copy: Option<Address>,
    pub section: Section,
    /// The elements that have been uploaded, if it is streamed.
    uploaded: RangeSet<usize>,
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

impl Placed {
    fn new(shape: Shape, transfer: Transfer) -> Placed {
        let Shape { length, element_bytes, is_scratch, .. } = shape;
        let length = length as usize;
        Placed { length, extent: 0..length, element_bytes, is_scratch, transfer, ..Placed::default() }
    }

    /// For a layout of arrays that lie apart.
    pub fn apart(address: Address, shape: Shape, has_marks: bool) -> Placed {
        let transfer = Transfer { has_marks, ..Transfer::default() };
        Placed { offset: address as usize, section: Section::ReadAndWritten, ..Placed::new(shape, transfer) }
    }

    /// Takes it out of the workspace, so that none of it travels with the launch. Returns what the kernel does with it.
    pub fn move_to(&mut self, address: Address) -> Transfer {
        self.device_copy = Some(address);
        std::mem::take(&mut self.transfer)
    }

    pub fn is_read(&self) -> bool {
        self.transfer.reads_anywhere || !self.transfer.strided_reads.is_empty()
    }

    pub fn is_written(&self) -> bool {
        self.transfer.has_marks || !self.transfer.exact_writes.is_empty()
    }

    pub fn bytes(&self, elements: Range<usize>) -> Range<usize> {
        let offset = |element: usize| self.offset + (element - self.extent.start) * self.element_bytes;
        offset(elements.start)..offset(elements.end)
    }

    pub fn elements(&self, bytes: &Range<usize>) -> Range<usize> {
        self.on_host(bytes.start) / self.element_bytes..self.on_host(bytes.end) / self.element_bytes
    }

    /// Which of the host's bytes belongs at an offset.
    pub fn on_host(&self, offset: usize) -> usize {
        self.extent.start * self.element_bytes + (offset - self.offset)
    }

    /// Where a kernel takes element 0 to be. For a cropped array that may be outside the workspace.
    pub fn address(&self, workspace: Address) -> Address {
        let skipped = (self.extent.start * self.element_bytes) as u64;
        self.device_copy.unwrap_or((workspace + self.offset as u64).wrapping_sub(skipped))
    }

    /// Leaves room only for what these items touch, if all its indices are strided. They must also stay in bounds,
    /// since a speculative load that does not is sent to some other element.
    pub fn crop(&mut self, items: &Items) {
        let Transfer { strided_reads, exact_writes, reads_anywhere, has_marks } = &self.transfer;
        let spans = strided_reads.iter().chain(exact_writes).map(|stride| stride.span(items));
        let hull = spans.reduce(|(low, high), (from, to)| (low.min(from), high.max(to)));
        self.extent = match hull.filter(|_| !reads_anywhere && !has_marks) {
            // Each element keeps its place in a line.
            Some((low @ 0.., high)) if high < self.length as i64 => {
                low as usize / ALIGNED_BYTES * ALIGNED_BYTES..high as usize + 1
            }
            _ => 0..self.length,
        };
    }

    /// The bytes of the dirty map, which are none if it has none.
    pub fn dirty_map(&self) -> Range<usize> {
        let start = self.bytes(self.extent.clone()).end;
        start..start + if self.transfer.has_marks && self.section != Section::Absent { self.length } else { 0 }
    }

    /// Whether the dirty map comes back first, so that elements that are not near a marked one need not.
    pub fn has_large_dirty_map(&self) -> bool {
        !self.dirty_map().is_empty() && self.dirty_map().end - self.offset > WHOLE_BYTES
    }

    pub fn spans(&self, strides: &[Stride], items: &Items) -> RangeSet<usize> {
        strides.iter().map(|&stride| clamp(stride, items, self.length)).filter(|span| !span.is_empty()).collect()
    }

    pub fn choose_section(&self, items: &Items, may_stream: bool) -> Section {
        let (is_read, is_written) = (self.is_read(), self.is_written());
        let can_stream = may_stream && !self.transfer.reads_anywhere && (!is_written || self.has_private_ranges(items));
        match (is_read, is_written) {
            _ if self.length * self.element_bytes == 0 => Section::Absent,
            (false, false) => Section::Absent,
            (true, _) if can_stream => Section::Streamed,
            (true, false) => Section::Read,
            (true, true) => Section::ReadAndWritten,
            (false, true) if self.transfer.has_marks => Section::Marked,
            (false, true) => Section::Exact,
        }
    }

    /// Whether neighbouring items touch only neighbouring elements.
    pub fn is_contiguous(&self) -> bool {
        let Transfer { strided_reads, exact_writes, reads_anywhere, has_marks } = &self.transfer;
        let is_dense = |stride: &Stride| stride.step.unsigned_abs() <= 1;
        !reads_anywhere && !has_marks && strided_reads.iter().chain(exact_writes).all(is_dense)
    }

    /// Whether each item keeps to a range of elements that no other item's overlaps.
    fn has_private_ranges(&self, items: &Items) -> bool {
        let strides = || self.transfer.strided_reads.iter().chain(&self.transfer.exact_writes);
        let is_near = |one: &Stride, other: &Stride| {
            one.step == other.step && one.offset.abs_diff(other.offset) < one.step.unsigned_abs()
        };
        !self.transfer.has_marks
            && strides().all(|one| !wraps(*one, items) && strides().all(|other| is_near(one, other)))
    }

    /// The parts of the items' reads that have not been uploaded, which from now on count as uploaded.
    pub fn claim(&mut self, items: &Items) -> Vec<Range<usize>> {
        let wanted = self.spans(&self.transfer.strided_reads, items);
        let missing = wanted.iter().flat_map(|span| self.uploaded.gaps(span)).collect();
        self.uploaded.extend(wanted);
        missing
    }
}

/// What a GPU would be sent for these items, and the most that it would send back if none deoptimises.
pub fn most_bytes(interface: &Interface, inputs: &[u64], shapes: &[Shape], items: &Items) -> [u64; 2] {
    let mut sums = [0; 2];
    for array in describe(interface, inputs, shapes).iter().filter(|array| !array.is_scratch) {
        let Transfer { strided_reads, exact_writes, reads_anywhere, has_marks } = &array.transfer;
        for (sum, (strides, &is_whole)) in
            sums.iter_mut().zip([(strided_reads, reads_anywhere), (exact_writes, has_marks)])
        {
            let spans = array.spans(strides, items);
            let hull = spans.first().zip(spans.last()).map_or(0, |(first, last)| last.end - first.start);
            *sum += (array.element_bytes * if is_whole { array.length } else { hull }) as u64;
        }
    }
    sums
}

/// By handle, what a kernel does with each array under all its names.
pub fn describe(interface: &Interface, inputs: &[u64], shapes: &[Shape]) -> Vec<Placed> {
    let as_row = |shape: &Shape| Transfer {
        reads_anywhere: shape.is_read_as_row,
        has_marks: shape.is_written_as_row,
        ..Transfer::default()
    };
    let mut transfers: Vec<Transfer> = shapes.iter().map(as_row).collect();
    let fix = |stride: &Stride<Offset>| stride.fix(inputs, |handle| shapes[handle].length);
    for (&input, more) in &interface.transfers {
        let transfer = &mut transfers[inputs[input as usize] as usize];
        transfer.strided_reads.extend(more.strided_reads.iter().map(fix));
        transfer.exact_writes.extend(more.exact_writes.iter().map(fix));
        transfer.reads_anywhere |= more.reads_anywhere;
        transfer.has_marks |= more.has_marks;
    }
    shapes.iter().zip(transfers).map(|(&shape, transfer)| Placed::new(shape, transfer)).collect()
}
