//! Writes to the host's arrays the elements that a kernel stored, and no others, which other threads may be writing.

use std::ops::Range;

use crate::abi::gpu::Stride;
use crate::abi::{DeoptRecord, Items};
use crate::device::Elements;

/// Marks are looked at in blocks of this many, since most blocks are all set or all clear.
const BLOCK: usize = 64;

/// An array of the host's, or what holds its stores meanwhile.
pub trait Destination {
    fn store(&mut self, elements: Range<usize>, element_bytes: usize, bytes: &[u8]);
}

impl Destination for &Elements {
    #[inline]
    fn store(&mut self, elements: Range<usize>, element_bytes: usize, bytes: &[u8]) {
        self.write(elements.start * element_bytes, bytes);
    }
}

/// Some of an array's elements, as they came from the card.
pub struct Staged<'a> {
    pub bytes: &'a [u8],
    pub elements: Range<usize>,
    pub element_bytes: usize,
}

impl Staged<'_> {
    fn write(&self, to: &mut impl Destination, elements: Range<usize>) {
        let (first, size) = (self.elements.start, self.element_bytes);
        let bytes = &self.bytes[(elements.start - first) * size..(elements.end - first) * size];
        to.store(elements, size, bytes);
    }

    /// The strides must stay inside the array for all the items. `deoptimized` is in order, and may hold other items
    /// too.
    pub fn merge_exact(
        &self,
        to: &mut impl Destination,
        strides: &[Stride],
        items: &Items,
        deoptimized: &[DeoptRecord],
    ) {
        let runs = |stride: Stride| runs_that_ended(&self.items_near(stride, items), deoptimized);
        if let Some([first, last]) = whole_records(strides) {
            return runs(first).for_each(|run| self.merge_run(to, (first.span(&run).0, last.span(&run).1), 1));
        }
        for &stride in strides {
            runs(stride).for_each(|run| self.merge_run(to, stride.span(&run), stride.step.unsigned_abs() as usize));
        }
    }

    /// Those of the items that the stride takes to within a step of the staged elements.
    fn items_near(&self, Stride { step, offset }: Stride, items: &Items) -> Items {
        let item_at = |element: usize| (element as i64 - i64::from(offset)) / i64::from(step);
        let (one, other) = (item_at(self.elements.start), item_at(self.elements.end));
        let clamp = |item: i64| item.clamp(items.start.into(), items.end.into()) as i32;
        clamp(one.min(other) - 1)..clamp(one.max(other) + 2)
    }

    fn merge_run(&self, to: &mut impl Destination, (low, high): (i64, i64), step: usize) {
        let first = low as usize + self.elements.start.saturating_sub(low as usize).next_multiple_of(step);
        let elements = first..self.elements.end.min(high as usize + 1);
        if step > 1 {
            elements.step_by(step).for_each(|element| self.write(to, element..element + 1));
        } else if !elements.is_empty() {
            self.write(to, elements);
        }
    }

    /// There is a mark for each of the staged elements.
    pub fn merge_marked(&self, to: &mut impl Destination, dirty_map: &[u8]) {
        let mut solid = self.elements.start..self.elements.start;
        for (block, first) in dirty_map.chunks(BLOCK).zip(self.elements.clone().step_by(BLOCK)) {
            let end = first + block.len();
            if block == [1; BLOCK] {
                solid.end = end;
                continue;
            }
            self.write(to, std::mem::replace(&mut solid, end..end));
            // A branch on each mark would be mispredicted wherever stores depend on the data.
            let mut marked = if block == [0; BLOCK] { 0 } else { bits_of(block) };
            while marked != 0 {
                let element = first + marked.trailing_zeros() as usize;
                self.write(to, element..element + 1);
                marked &= marked - 1;
            }
        }
        self.write(to, solid);
    }
}

/// A bit for each mark of a block, the first lowest.
fn bits_of(block: &[u8]) -> u64 {
    /// Multiplying by this gathers the low bit of each byte in the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let (words, rest) = block.as_chunks();
    let last = rest.iter().rfold(0, |bits, &mark| bits << 1 | u64::from(mark));
    words.iter().rfold(last, |bits, &word| bits << 8 | u64::from_le_bytes(word).wrapping_mul(GATHER) >> 56)
}

/// The first and the last of strides that between them leave no element out, as `3 * i`, `3 * i + 1` and `3 * i + 2`
/// do.
fn whole_records(strides: &[Stride]) -> Option<[Stride; 2]> {
    let (&first, &last) = (strides.iter().min()?, strides.iter().max()?);
    let has = |offset| strides.contains(&Stride { offset, ..first });
    let is_record = first.step == last.step && first.offset.abs_diff(last.offset) == first.step.unsigned_abs() - 1;
    (is_record && (first.offset..last.offset).all(has)).then_some([first, last])
}

/// The items that did not deopt. `deoptimized` is in order, and may hold other items too.
pub fn runs_that_ended<'e>(items: &Items, deoptimized: &'e [DeoptRecord]) -> impl Iterator<Item = Items> + use<'e> {
    let (mut next, last) = (items.start, items.end);
    let deoptimized = deoptimized[deoptimized.partition_point(|each| each.item < next)..].iter().map(|each| each.item);
    let ends = deoptimized.take_while(move |&item| item < last).chain([last]);
    ends.map(move |end| std::mem::replace(&mut next, end.saturating_add(1))..end).filter(|run| !run.is_empty())
}

/// Ranges that cover all the marks that are set.
pub fn dirty_ranges(dirty_map: &[u8]) -> Vec<Range<usize>> {
    let is_dirty = |block: &[u8]| *block != [0; BLOCK][..block.len()];
    let (mut ranges, mut end) = (Vec::new(), 0);
    while let Some(clean) = dirty_map[end..].chunks(BLOCK).position(is_dirty) {
        let start = end + clean * BLOCK;
        end = start;
        // Nearby blocks share a range, so that they share a copy. Looking from afar skips most of a dense one.
        while let Some(last) = dirty_map[end..].chunks(BLOCK).take(BLOCK + 1).rposition(is_dirty) {
            end = dirty_map.len().min(end + (last + 1) * BLOCK);
        }
        ranges.push(start..end);
    }
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stages bytes 2 to 199 of an array of 200, and returns the indices that `merge` writes.
    fn written(merge: impl FnOnce(&Staged, &mut &Elements)) -> Vec<usize> {
        let (mut array, from_card) = ([0u8; 200], Vec::from_iter(2..200));
        // SAFETY: the array outlives the elements.
        let elements = unsafe { Elements::new(array.as_mut_ptr() as usize, array.len()) };
        merge(&Staged { bytes: &from_card, elements: 2..200, element_bytes: 1 }, &mut &elements);
        assert!(array.iter().zip(0..).all(|(&value, index)| value == 0 || value == index));
        (0..200).filter(|&index| array[index] != 0).collect()
    }

    #[test]
    fn exact_writes_leave_out_exited_items_and_what_is_not_staged() {
        let deoptimized = [0, 3, 9].map(|item| DeoptRecord { item, site: None, state: Vec::new() });
        let of = |step, offset| {
            written(|staged, to| staged.merge_exact(to, &[Stride { step, offset }], &(1..6), &deoptimized))
        };
        assert_eq!(of(1, 0), [2, 4, 5]);
        assert_eq!(of(3, -2), [4, 10, 13]);
        assert_eq!(of(-10, 51), [11, 31, 41]);
    }

    #[test]
    fn a_record_is_written_whole_only_if_every_member_was_stored() {
        let deoptimized = [DeoptRecord { item: 2, site: None, state: Vec::new() }];
        let of = |step, offsets: &[i32]| {
            let strides = Vec::from_iter(offsets.iter().map(|&offset| Stride { step, offset }));
            written(|staged, to| staged.merge_exact(to, &strides, &(0..4), &deoptimized))
        };
        assert_eq!(of(3, &[2, 0, 1]), [2, 3, 4, 5, 9, 10, 11]);
        assert_eq!(of(3, &[2, 0, 0]), [2, 3, 5, 9, 11]);
        assert_eq!(of(3, &[1, 0]), [3, 4, 9, 10]);
        assert_eq!(of(-2, &[20, 21]), [14, 15, 18, 19, 20, 21]);
    }

    #[test]
    fn exact_writes_are_the_same_however_the_elements_are_cut() {
        let (mut random, from_card) = (fastrand::Rng::with_seed(1), [1; 200]);
        for _ in 0..2000 {
            let (step, start) = (random.choice([-4, -3, -1, 1, 2, 3]).unwrap(), random.i32(0..5));
            let (items, size) = (start..random.i32(start + 1..20), random.usize(1..12));
            let strides = Vec::from_iter((95..99).filter(|_| random.u8(..4) > 0).map(|offset| Stride { step, offset }));
            let (left, ended): (Vec<_>, Vec<_>) = items.clone().partition(|_| random.u8(..5) == 0);
            let deoptimized =
                Vec::from_iter(left.into_iter().map(|item| DeoptRecord { item, site: None, state: Vec::new() }));
            let (mut array, mut expected) = ([0u8; 200], [0; 200]);
            for item in ended {
                strides.iter().for_each(|stride| expected[(step * item + stride.offset) as usize] = 1);
            }
            // SAFETY: the array outlives the elements.
            let to = unsafe { Elements::new(array.as_mut_ptr() as usize, array.len()) };
            for (bytes, first) in from_card.chunks(size).zip((0..).step_by(size)) {
                let staged = Staged { bytes, elements: first..first + bytes.len(), element_bytes: 1 };
                staged.merge_exact(&mut &to, &strides, &items, &deoptimized);
            }
            assert_eq!(array, expected, "{strides:?} for {items:?}, in parts of {size}");
        }
    }

    #[test]
    fn only_marked_elements_are_written() {
        let expected: Vec<usize> = [3].into_iter().chain(60..135).chain([199]).collect();
        let dirty_map: Vec<u8> = (2..200).map(|index| expected.contains(&index).into()).collect();
        assert_eq!(written(|staged, to| staged.merge_marked(to, &dirty_map)), expected);
    }

    #[test]
    fn dirty_ranges_skip_long_clean_runs() {
        let mut dirty_map = vec![0; 10_000];
        [70, 300, 9999].into_iter().for_each(|index| dirty_map[index] = 1);
        assert_eq!(dirty_ranges(&dirty_map), [64..320, 9984..10_000]);
    }
}
