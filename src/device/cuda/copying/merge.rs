//! Writes to the host's arrays the elements that a kernel stored, and no others, which other threads may be writing.

use std::ops::Range;

use crate::abi::gpu::Stride;
use crate::abi::{Exited, Items};
use crate::device::Elements;

/// Marks are looked at in blocks of this many, since most blocks are all set or all clear.
const BLOCK: usize = 64;

/// Some of an array's elements, as they came from the card.
pub struct Staged<'a> {
    pub bytes: &'a [u8],
    pub elements: Range<usize>,
    pub element_bytes: usize,
}

impl Staged<'_> {
    fn write(&self, to: &Elements, elements: Range<usize>) {
        let (first, size) = (self.elements.start, self.element_bytes);
        to.write(elements.start * size, &self.bytes[(elements.start - first) * size..(elements.end - first) * size]);
    }

    /// The stride must stay inside the array for all the items. `exited` is in order, and may hold other items too.
    pub fn merge_exact(&self, to: &Elements, stride: Stride, items: &Items, exited: &[Exited]) {
        runs_that_ended(items, exited).for_each(|run| self.merge_run(to, stride, &run));
    }

    fn merge_run(&self, to: &Elements, stride: Stride, items: &Items) {
        let ((low, high), step) = (stride.span(items), stride.step.unsigned_abs() as usize);
        let first = low as usize + self.elements.start.saturating_sub(low as usize).next_multiple_of(step);
        let elements = first..self.elements.end.min(high as usize + 1);
        if step > 1 {
            elements.step_by(step).for_each(|element| self.write(to, element..element + 1));
        } else if !elements.is_empty() {
            self.write(to, elements);
        }
    }

    /// There is a mark for each of the staged elements.
    pub fn merge_marked(&self, to: &Elements, marks: &[u8]) {
        for (block, first) in marks.chunks(BLOCK).zip(self.elements.clone().step_by(BLOCK)) {
            if block == [1; BLOCK] {
                self.write(to, first..first + BLOCK);
            } else if block != [0; BLOCK] {
                let marked = block.iter().zip(first..).filter(|(mark, _)| **mark != 0);
                marked.for_each(|(_, element)| self.write(to, element..element + 1));
            }
        }
    }
}

/// The items that did not exit. `exited` is in order, and may hold other items too.
pub fn runs_that_ended(items: &Items, exited: &[Exited]) -> impl Iterator<Item = Items> {
    let (mut next, last) = (items.start, items.end);
    let exited = exited[exited.partition_point(|each| each.item < next)..].iter().map(|each| each.item);
    let ends = exited.take_while(move |&item| item < last).chain([last]);
    ends.map(move |end| std::mem::replace(&mut next, end.saturating_add(1))..end).filter(|run| !run.is_empty())
}

/// Stretches that cover all the marks that are set.
pub fn dirty_stretches(marks: &[u8]) -> Vec<Range<usize>> {
    let mut stretches: Vec<Range<usize>> = Vec::new();
    let blocks = marks.chunks(BLOCK).zip((0..).step_by(BLOCK));
    for (block, first) in blocks.filter(|(block, _)| **block != [0; BLOCK][..block.len()]) {
        match stretches.last_mut() {
            // Nearby blocks share a stretch, so that they share a copy.
            Some(last) if first - last.end <= BLOCK * BLOCK => last.end = first + block.len(),
            _ => stretches.push(first..first + block.len()),
        }
    }
    stretches
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stages bytes 2 to 199 of an array of 200, and returns the indices that `merge` writes.
    fn written(merge: impl FnOnce(&Staged, &Elements)) -> Vec<usize> {
        let (mut array, from_card) = ([0u8; 200], Vec::from_iter(2..200));
        // SAFETY: the array outlives the elements.
        let elements = unsafe { Elements::new(array.as_mut_ptr() as usize, array.len()) };
        merge(&Staged { bytes: &from_card, elements: 2..200, element_bytes: 1 }, &elements);
        assert!(array.iter().zip(0..).all(|(&value, index)| value == 0 || value == index));
        (0..200).filter(|&index| array[index] != 0).collect()
    }

    #[test]
    fn exact_writes_leave_out_exited_items_and_what_is_not_staged() {
        let exited = [0, 3, 9].map(|item| Exited { item, site: None, state: Vec::new() });
        let of = |step, offset| written(|staged, to| staged.merge_exact(to, Stride { step, offset }, &(1..6), &exited));
        assert_eq!(of(1, 0), [2, 4, 5]);
        assert_eq!(of(3, -2), [4, 10, 13]);
        assert_eq!(of(-10, 51), [11, 31, 41]);
    }

    #[test]
    fn only_marked_elements_are_written() {
        let expected: Vec<usize> = [3].into_iter().chain(60..135).chain([199]).collect();
        let marks: Vec<u8> = (2..200).map(|index| expected.contains(&index).into()).collect();
        assert_eq!(written(|staged, to| staged.merge_marked(to, &marks)), expected);
    }

    #[test]
    fn stretches_skip_long_runs_of_clear_marks() {
        let mut marks = vec![0; 10_000];
        [70, 300, 9999].into_iter().for_each(|index| marks[index] = 1);
        assert_eq!(dirty_stretches(&marks), [64..320, 9984..10_000]);
    }
}
