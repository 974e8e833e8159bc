//! The pages that the earlier Okra has been told of. It cannot forget any, so it is not told of the same ones again.

use std::ops::Range;

use rangemap::RangeSet;

use crate::device::Error;

const PAGE: usize = 4096;

/// Calls `register` with the pages of `memory`, unless all of them are among those that have been registered.
pub fn cover(
    registered: &mut RangeSet<usize>,
    memory: &Range<usize>,
    register: impl FnOnce(&Range<usize>) -> Result<(), Error>,
) -> Result<(), Error> {
    let end = memory.end.next_multiple_of(PAGE);
    // An empty array ends an object, so the page before its address is mapped even if its own is not.
    let pages = (memory.start / PAGE * PAGE).min(end - PAGE)..end;
    if registered.gaps(&pages).next().is_some() {
        register(&pages)?;
        registered.insert(pages);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_registered_unless_earlier_calls_cover_it() {
        let (mut registry, mut registered) = (RangeSet::new(), Vec::new());
        for memory in [5000..5001, 4096..8192, 8192..8192, 13_000..14_000, 8000..9000, 4100..16_384, 0..5000] {
            let register = |pages: &Range<usize>| {
                registered.push(pages.clone());
                Ok(())
            };
            cover(&mut registry, &memory, register).unwrap();
        }
        assert_eq!(registered, [4096..8192, 12_288..16_384, 4096..12_288, 0..8192]);
    }
}
