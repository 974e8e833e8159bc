//! A second mapping of the pages of a file, which only devices use.

use std::ops::Range;

use super::faults::Watch;
use super::{Extent, Refusal, pages_of};

/// It shows the same pages as the program's mapping, so each sees the other's stores at once. A page that faults reads
/// as zeros from then on, and stores to it are dropped.
pub struct Alias {
    /// What it shows of the program's memory lies here.
    memory: Range<usize>,
    extent: Extent,
    // It ends before the pages are unmapped.
    watch: Watch,
    _pages: Pages,
}

struct Pages(Range<usize>);

impl Alias {
    /// The memory must be a shared mapping of that extent.
    pub(super) fn new(memory: &Range<usize>, extent: Extent) -> Result<Alias, Refusal> {
        const REFUSED: Refusal = "a mapped file that cannot be mapped a second time";
        let own = pages_of(memory).ok_or(REFUSED)?;
        // SAFETY: with an old size of 0, the call leaves the mapping as it is and makes another in a free place.
        let start = unsafe { libc::mremap(own.start as *mut _, 0, own.len(), libc::MREMAP_MAYMOVE) };
        if start == libc::MAP_FAILED {
            return Err(REFUSED);
        }
        let pages = Pages(start as usize..start as usize + own.len());
        let (watch, start) = (Watch::new(&pages.0).ok_or(REFUSED)?, pages.0.start + (memory.start - own.start));
        Ok(Alias { memory: start..start + memory.len(), extent, watch, _pages: pages })
    }

    pub fn address(&self) -> usize {
        self.memory.start
    }

    /// Whether the two show some of the same bytes.
    pub fn overlaps(&self, other: &Alias) -> bool {
        self.extent.overlaps(&other.extent)
    }

    pub fn has_faulted(&self) -> bool {
        self.watch.has_faulted()
    }

    /// Whether it has never faulted, and its file still reaches its end.
    pub fn is_whole(&self) -> bool {
        // SAFETY: the byte is mapped and readable, and a fault is caught.
        unsafe { ((self.memory.end - 1) as *const u8).read_volatile() };
        !self.has_faulted()
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping is this one's own, and each launch that uses it holds its alias.
        unsafe { libc::munmap(self.0.start as *mut _, self.0.len()) };
    }
}
