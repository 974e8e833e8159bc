//! The elements of an array that exact writes have stored. They cost no more to add to as the array grows.

use std::collections::BTreeMap;

use rangemap::RangeSet;

use crate::abi::Items;
use crate::abi::gpu::Stride;

/// The elements of exact writes. By step and remainder, the ranges in which all elements of that remainder are meant.
#[derive(Clone, Default)]
pub struct Stores(BTreeMap<(usize, usize), RangeSet<usize>>);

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
    pub fn spans(&self) -> RangeSet<usize> {
        self.0
            .iter()
            .flat_map(|(&(step, _), ranges)| ranges.iter().map(move |it| it.start..it.end - step + 1))
            .collect()
    }

    /// Sets their marks, among those of the elements from `first` on.
    pub fn mark(&self, first: usize, dirty_map: &mut [u8]) {
        let end = first + dirty_map.len();
        for (&(step, remainder), ranges) in &self.0 {
            for range in ranges.overlapping(first..end).map(|it| it.start.max(first)..it.end.min(end)) {
                let skipped = (remainder + step - range.start % step) % step;
                let marks = &mut dirty_map[range.start - first..range.end - first];
                match step {
                    1 => marks.fill(1),
                    _ => marks.iter_mut().skip(skipped).step_by(step).for_each(|mark| *mark = 1),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stores_mark_their_own_elements_in_any_part() {
        let (mut stores, mut expected) = (Stores::default(), [0; 60]);
        for (step, offset, items) in [(3, 1, 0..4), (3, 1, 4..6), (3, 1, 7..9), (-5, 59, 0..5), (1, 30, 0..3)] {
            items.clone().for_each(|item| expected[(step * item + offset) as usize] = 1);
            stores.insert(Stride { step, offset }, &items);
        }
        for part in (0..60).flat_map(|start| (start..=60).map(move |end| start..end)) {
            let mut dirty_map = vec![0; part.len()];
            stores.mark(part.start, &mut dirty_map);
            assert_eq!(dirty_map, expected[part]);
        }
        assert_eq!(Vec::from_iter(stores.spans()), [1..17, 22..26, 30..33, 39..60]);
    }
}
