//! Sets of an array's elements, which cost no more to add to as the array grows.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::abi::Items;
use crate::abi::gpu::Stride;

/// The end of each range by its start. No two touch.
#[derive(Clone, Default)]
pub struct Ranges(BTreeMap<usize, usize>);

/// The elements of exact writes. By step and remainder, the ranges in which all elements of that remainder are meant.
#[derive(Clone, Default)]
pub struct Stores(BTreeMap<(usize, usize), Ranges>);

impl Ranges {
    pub fn insert(&mut self, Range { mut start, mut end }: Range<usize>) {
        while let Some((&first, &last)) = self.0.range(..=end).next_back().filter(|(_, last)| **last >= start) {
            self.0.remove(&first);
            (start, end) = (start.min(first), end.max(last));
        }
        self.0.insert(start, end);
    }

    pub fn iter(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().map(|(&start, &end)| start..end)
    }

    /// What is missing below `length`.
    pub fn gaps(&self, length: usize) -> impl Iterator<Item = Range<usize>> {
        let (starts, ends) = ([0].into_iter().chain(self.0.values().copied()), self.0.keys().copied().chain([length]));
        starts.zip(ends).map(|(start, end)| start..end).filter(|gap| !gap.is_empty())
    }

    /// The parts that lie inside `bounds`, last first.
    fn within(&self, bounds: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let overlapping = self.0.range(..bounds.end).rev().take_while(move |(_, end)| **end > bounds.start);
        overlapping.map(move |(&start, &end)| start.max(bounds.start)..end.min(bounds.end))
    }
}

impl Stores {
    /// The stride must stay inside the array for all the items, of which there is at least one.
    pub fn insert(&mut self, stride: Stride, items: &Items) {
        let ((low, high), step) = (stride.span(items), stride.step.unsigned_abs() as usize);
        // The range goes on to where the next item's would start, so that the two join.
        self.0.entry((step, low as usize % step)).or_default().insert(low as usize..high as usize + step);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Ranges that cover them all.
    pub fn spans(&self) -> Ranges {
        let mut spans = Ranges::default();
        for (&(step, _), ranges) in &self.0 {
            ranges.iter().for_each(|range| spans.insert(range.start..range.end - step + 1));
        }
        spans
    }

    /// Sets their marks, among those of the elements from `first` on.
    pub fn mark(&self, first: usize, dirty_map: &mut [u8]) {
        for (&(step, remainder), ranges) in &self.0 {
            for range in ranges.within(first..first + dirty_map.len()) {
                let (skipped, dirty_map) =
                    ((remainder + step - range.start % step) % step, &mut dirty_map[range.start - first..]);
                match step {
                    1 => dirty_map[..range.len()].fill(1),
                    _ => dirty_map[..range.len()].iter_mut().skip(skipped).step_by(step).for_each(|mark| *mark = 1),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_join_when_they_touch() {
        let mut ranges = Ranges::default();
        [10..12, 2..4, 20..30, 4..5, 14..15, 11..20].into_iter().for_each(|range| ranges.insert(range));
        assert_eq!(Vec::from_iter(ranges.iter()), [2..5, 10..30]);
        assert_eq!(Vec::from_iter(ranges.gaps(30)), [0..2, 5..10]);
    }

    #[test]
    fn stores_mark_their_own_elements_in_any_window() {
        let (mut stores, mut expected) = (Stores::default(), [0; 60]);
        for (step, offset, items) in [(3, 1, 0..4), (3, 1, 4..6), (3, 1, 7..9), (-5, 59, 0..5), (1, 30, 0..3)] {
            items.clone().for_each(|item| expected[(step * item + offset) as usize] = 1);
            stores.insert(Stride { step, offset }, &items);
        }
        for window in (0..60).flat_map(|start| (start..=60).map(move |end| start..end)) {
            let mut dirty_map = vec![0; window.len()];
            stores.mark(window.start, &mut dirty_map);
            assert_eq!(dirty_map, expected[window]);
        }
        assert_eq!(Vec::from_iter(stores.spans().iter()), [1..17, 22..26, 30..33, 39..60]);
    }
}
