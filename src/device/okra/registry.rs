//! The pages that the earlier Okra has been told of. It cannot forget any, so it is not told of the same ones again.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::device::Error;

const PAGE: usize = 4096;

/// The end of each run of pages, by its start. Runs neither overlap nor touch.
#[derive(Default)]
pub struct Registry(BTreeMap<usize, usize>);

impl Registry {
    /// Calls `register` with the pages of `memory`, unless all of them have been registered.
    pub fn cover(
        &mut self,
        memory: &Range<usize>,
        register: impl FnOnce(&Range<usize>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut pages = memory.start / PAGE * PAGE..memory.end.next_multiple_of(PAGE);
        // An empty array ends an object, so the page before its address is mapped even if its own is not.
        pages.start = pages.start.min(pages.end - PAGE);
        if self.0.range(..=pages.start).next_back().is_some_and(|(_, &end)| end >= pages.end) {
            return Ok(());
        }
        register(&pages)?;
        while let Some((&start, &end)) = self.0.range(..=pages.end).next_back().filter(|(_, end)| **end >= pages.start)
        {
            self.0.remove(&start);
            pages = pages.start.min(start)..pages.end.max(end);
        }
        self.0.insert(pages.start, pages.end);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_registered_unless_earlier_calls_cover_it() {
        let (mut registry, mut registered) = (Registry::default(), Vec::new());
        for memory in [5000..5001, 4096..8192, 8192..8192, 13_000..14_000, 8000..9000, 4100..16_384, 0..5000] {
            let register = |pages: &Range<usize>| {
                registered.push(pages.clone());
                Ok(())
            };
            registry.cover(&memory, register).unwrap();
        }
        assert_eq!(registered, [4096..8192, 12_288..16_384, 4096..12_288, 0..8192]);
    }
}
